"""Audit: a dataset's statistics and findings, as one table with a part for each kind of finding."""

import math
from collections.abc import Sequence
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from hasy_lake.audit import findings, limits, near, suspects
from hasy_lake.audit.images import Images
from hasy_lake.audit.statistics import Moments
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake import schemas, tasks
from hasy_lake.lake.code import code_digest
from hasy_lake.lake.engine import Engine
from hasy_lake.lake.facts import AuditFacts, ClassFacts, Counts, NormalizedFacts, SplitFacts
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.loose import read_parquet
from hasy_lake.lake.table import Manifest, Provenance, Shard, Table
from hasy_lake.steps import normalize, split
from hasy_lake.storage import Location
from hasy_lake.training.finished import Finished, best_for

SHARD_ROWS = 1_000_000


def plan(dataset: Dataset) -> Provenance:
    """For DVC, which has to run the stage again when a limit changes. The table does not depend on the limits."""
    return _provenance().model_copy(update={"settings": dataset.limits.model_dump()})


def audit(dataset: Dataset, lake: Lake, engine: Engine, model: Location | None = None) -> bool:
    """Write `reports/audits/<dataset>`, unless it is up to date, and hold it against the limits."""
    table, normalized = lake.audit(dataset.name), normalize.current(dataset, lake)
    splits = split.current(dataset, lake, normalized)
    trained = best_for(dataset.name, normalized.facts.names, lake, model)
    read = {"normalized": normalized.digest, "splits": splits.digest}
    provenance = _provenance().reading(read | ({trained.name: trained.predictions.sha256()} if trained else {}))
    with table.tidy():
        if is_due := not table.is_current(provenance):
            _write(dataset, lake, engine, normalized, splits, trained, provenance)
    limits.enforce(dataset.limits, table.manifest().facts, table.folder)
    return is_due


def _provenance() -> Provenance:
    return Provenance(settings={}, inputs={}, code=code_digest("steps/audit.py", "audit", "imaging/likeness.py"))


def _write(
    dataset: Dataset,
    lake: Lake,
    engine: Engine,
    normalized: Manifest[NormalizedFacts],
    splits: Manifest[SplitFacts],
    trained: Finished | None,
    provenance: Provenance,
) -> None:
    spark, table, names = engine.spark, lake.audit(dataset.name), normalized.facts.names
    images = Images(lake.normalized(dataset.name), normalized.facts.size, dataset.spec.ink)
    moments = tasks.total(spark, normalized.part(), partial(Moments.of, images, len(names)))
    twins = list(zip(normalized.part(), splits.part(), strict=True))
    rows = findings.rows_of(spark, images, lake.splits(dataset.name), twins).persist()
    found = {
        "duplicates": findings.duplicates(rows).persist(),
        "near-duplicates": findings.near_duplicates(rows, near.pairs(spark, images, normalized.part())).persist(),
        "writers": findings.writers(rows),
        "blank": rows.where("blank"),
    }
    judged = 0
    if trained:
        predictions = read_parquet(trained.predictions)
        judged = len(predictions)
        # The join drops a row that has gone or has another label since the model was trained.
        found["suspects"] = spark.createDataFrame(suspects.rank(predictions, len(names))).join(rows, ["id", "label"])
    total = int(moments.rows.sum())
    try:
        shards = _store(table, dataset.name, found, math.ceil(total / SHARD_ROWS))
        sizes = {part: sum(shard.rows for shard in shards if shard.part == part) for part in ("blank", "suspects")}
        counts = Counts(**findings.counts(found), **sizes)
    finally:
        for held in (rows, *found.values()):
            held.unpersist()

    full = 255 * images.size**2
    facts = AuditFacts(
        rows=total,
        ink=moments.ink.sum() / total / full,
        classes=[
            ClassFacts(label=label, name=names[label], rows=int(count), ink=moments.ink[label] / count / full)
            for label, count in enumerate(moments.rows)
            if count
        ],
        components=moments.components(),
        counts=counts,
        model=trained.name if trained else None,
        judged=judged,
    )
    table.commit(
        facts, shards, provenance, table.attach(encode_png(moments.correlation_picture()), "correlation", ".png")
    )


def _store(table: Table[AuditFacts], dataset: str, found: dict[str, DataFrame], count: int) -> Sequence[Shard]:
    def write(part: str, number: int, rows: pa.Table) -> Shard:
        schema = schemas.FINDINGS[part]
        ordered = rows.cast(schema).sort_by([(name, "ascending") for name in schema.names[:2]])
        return table.write(ordered, f"{part}-{number:05d}", dataset, part)

    shards = []
    for part, rows in found.items():
        columns = schemas.FINDINGS[part].names
        sharded = rows.select(*columns, F.pmod(F.xxhash64(columns[0]), F.lit(count)).cast("int").alias("shard"))
        shards += tasks.for_each_shard(sharded, count, partial(write, part), Shard)
    return shards
