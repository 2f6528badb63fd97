"""An audit's table, with a part for each kind of finding."""

import math
from collections import Counter
from functools import partial

import pyarrow as pa
from pydantic import BaseModel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from hasy_lake.audit import balance, findings, near, suspects
from hasy_lake.audit.images import Images
from hasy_lake.audit.statistics import Moments
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.engine.spill import spilling
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary, ClassSummary, FindingCounts, GuessSummary
from hasy_lake.lake.table import Table

SHARD_ROWS = 1_000_000


def audit(
    spark: SparkSession,
    stored: DatasetRows,
    dataset: Dataset,
    guesses: Snapshot[GuessSummary] | None,
    table: Table[AuditSummary],
) -> Contents:
    """Audit a dataset's rows, write the findings into `table`, and return the contents for its manifest.

    Suspects are listed only if there are a model's `guesses`.
    """
    images = Images(stored, dataset.spec.ink)
    names = stored.names
    moments = Moments(tasks.total(spark, stored.shards, partial(Moments.sums_of, images, len(names))), len(names))
    rows = findings.rows_of(spark, stored)
    parts = {
        "duplicates": findings.duplicates(rows),
        "writers": findings.writers(rows),
        "blank": findings.blank(spark, images),
    }
    if guesses:
        parts["suspects"] = suspects.suspects(spark, guesses)

    total = int(moments.rows.sum())
    store = partial(_store, table, dataset.name, math.ceil(total / SHARD_ROWS))
    with spilling(spark, near.ROUTED, "block") as spill:
        parts["near-duplicates"] = findings.near_duplicates(rows, near.pairs(spark, images, spill))
        written = [result for part in schemas.FINDINGS if part in parts for result in store(part, parts[part])]
    counts = sum((result.counts for result in written), Counter[str]())
    sizes = {(side, label): count for side, label, count in rows.groupBy("side", "label").count().collect()}
    labels = {label for _, label in sizes}
    sources = stored.splits.summary.sources
    summary = AuditSummary(
        rows=total,
        ink=moments.ink.sum() / total,
        classes=[
            ClassSummary(label=label, name=names[label], rows=int(count), ink=moments.ink[label] / count)
            for label, count in enumerate(moments.rows)
            if count
        ],
        components=moments.components(),
        counts=FindingCounts(**{name: counts[name] for name in FindingCounts.model_fields}),
        model=guesses.summary.model if guesses else None,
        judged=guesses.summary.judged if guesses else 0,
        doubted=guesses.summary.doubted if guesses else 0,
        judge=guesses.summary.judge if guesses else None,
        balance=list(balance.Balance(dataset, sources, names, labels, balance.missing_classes(sizes)).warnings()),
    )
    picture = table.attach(encode_png(moments.correlation_picture()), "correlation", ".png")
    return Contents(summary, [result.shard for result in written], picture)


class _Written(BaseModel):
    """A shard of findings that a task has written, with what it adds to the audit's counts."""

    shard: Shard
    counts: Counter[str]


def _store(table: Table[AuditSummary], dataset: str, shard_count: int, part: str, rows: DataFrame) -> list[_Written]:
    """Write one kind of finding into at most `shard_count` shards.

    Rows that share their first column share a shard, so the counts of groups add up over the shards.
    """
    schema = schemas.FINDINGS[part]

    def write(number: int, shard_rows: pa.Table) -> _Written:
        shard_rows = shard_rows.cast(schema).sort_by([(name, "ascending") for name in schema.names[:2]])
        shard = table.write(shard_rows, f"{part}-{number:05d}", dataset, part)
        return _Written(shard=shard, counts=Counter(findings.counts(part, shard_rows)))

    shard = F.pmod(F.xxhash64(schema.names[0]), F.lit(shard_count)).cast("int")
    return tasks.for_each_shard(rows.select(*schema.names, shard.alias("shard")), shard_count, write, _Written)
