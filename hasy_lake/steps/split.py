"""Split: the side that each row is on, and the rows that share its pixels. No pixel is read.

Shard for shard and row for row, the table lines up with the normalized one, so publish joins them without a shuffle.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial, reduce
from itertools import accumulate

import pyarrow as pa
from pydantic import BaseModel
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.lake import schemas, tasks
from hasy_lake.lake.code import code_digest
from hasy_lake.lake.engine import Engine
from hasy_lake.lake.facts import NormalizedFacts, SplitFacts, SplitSource
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.table import Manifest, Provenance, Shard, Table
from hasy_lake.steps import normalize, sides

_COLUMNS = [name for name in schemas.NORMALIZED.names if name not in ("origin", "pixels")]
_ROWS = pa.schema([*map(schemas.NORMALIZED.field, _COLUMNS), ("shard", pa.int32())])
_KEPT = ("id", "shard", "content_hash")


class _Written(BaseModel):
    shard: Shard
    rows: Counter[str]
    leaked: Counter[str]
    duplicated: int


def plan(dataset: Dataset) -> Provenance:
    sources = {s.name: s.params.model_dump(include={"resplit", "split_by"}) for s in dataset.sources}
    return Provenance(
        settings=dataset.split.model_dump() | {"folds": dataset.spec.folds, "sources": sources},
        inputs={},
        code=code_digest("steps/split.py", "steps/sides.py"),
    )


def split(dataset: Dataset, lake: Lake, engine: Engine) -> bool:
    """Write `splits/<dataset>`, unless it is up to date. Returns whether it did."""
    table, normalized = lake.splits(dataset.name), lake.normalized(dataset.name)
    manifest = normalize.current(dataset, lake)
    provenance = plan(dataset).reading({"normalized": manifest.digest})
    with table.tidy():
        if table.is_current(provenance):
            return False
        facts, shards = manifest.facts, manifest.part()
        methods = {s.name: sides.method_for(dataset, s, facts.sources[s.name]) for s in dataset.sources}

        placed = []
        for method in dict.fromkeys(methods.values()):
            names = [name for name in methods if methods[name] == method]
            work = [(number, shard) for number, shard in enumerate(shards) if shard.source in names]
            rows = tasks.spread(engine.spark, work, partial(_read, normalized), _ROWS)
            placed.append(_place(rows, method, names, dataset, facts))
        flagged = flag_duplicates(reduce(DataFrame.union, placed))
        written = tasks.for_each_shard(flagged, len(shards), partial(_write, table, shards), _Written)

        sources = {name: _summary(name, method, written) for name, method in methods.items()}
        table.commit(SplitFacts(sources=sources), [result.shard for result in written], provenance)
    return True


def current(dataset: Dataset, lake: Lake, normalized: Manifest[NormalizedFacts]) -> Manifest[SplitFacts]:
    return lake.splits(dataset.name).made_from(plan(dataset).reading({"normalized": normalized.digest}))


def _place(
    rows: DataFrame, method: sides.Method, sources: list[str], dataset: Dataset, facts: NormalizedFacts
) -> DataFrame:
    def lookup(entries: list[Mapping[str, object]]) -> DataFrame:
        return F.broadcast(rows.sparkSession.createDataFrame(pa.Table.from_pylist(entries)))

    folds = dataset.spec.folds
    if method == "official":
        side = F.col("official_split")
    elif method == "official folds":
        side = _fold(F.col("official_fold"))
    elif method == "first fold":
        side = _test_if(F.col("official_fold") == 1)
    elif method == "by writer":
        writers = (
            sides.sides_of_writers(dataset, s, facts.sources[s.name]) for s in dataset.sources if s.name in sources
        )
        rows = rows.join(lookup([{"writer": w, "side": s} for of in writers for w, s in of.items()]), "writer", "left")
        side = F.coalesce("side", F.lit("fold-1" if folds else "train"))
    else:
        classes = [entry for name in sources for entry in _classes(name, facts, dataset.split.test_share)]
        rows = rank_in_class(rows, dataset.split.seed).join(lookup(classes), ["source", "label"])
        # Each class deals on from where the last one stopped, so the folds differ by one row at most.
        dealt = (F.col("rank") + F.col("rows_before")) % (folds or 1) + 1
        side = _fold(dealt) if folds else _test_if(F.col("rank") < F.col("quota"))
    return rows.select(*_KEPT, side.alias("side"))


def _classes(source: str, facts: NormalizedFacts, test_share: float) -> Iterator[Mapping[str, object]]:
    counts = facts.sources[source].labels
    quotas = sides.quotas(counts, test_share)
    for label, before in zip(counts, accumulate(counts.values(), initial=0), strict=False):
        yield {"source": source, "label": label, "quota": quotas[label], "rows_before": before}


def _fold(number: Column) -> Column:
    return F.concat(F.lit("fold-"), number.cast("string"))


def _test_if(condition: Column) -> Column:
    return F.when(condition, "test").otherwise("train")


def rank_in_class(rows: DataFrame, seed: int) -> DataFrame:
    """Add `rank`: each row's place, from 0, among its source's class in the order of SHA-256("seed:id").

    A window over a whole class would give a large class to one task. So rows are ranked within slices of the hash's
    range, and the sizes of the slices before are added.
    """
    rows = rows.withColumn("draw", F.sha2(F.concat(F.lit(f"{seed}:"), F.col("id")), 256))
    rows = rows.withColumn("slice", F.substring("draw", 1, 2))
    keys = ["source", "label", "slice"]
    so_far = F.sum("count").over(Window.partitionBy("source", "label").orderBy("slice"))
    starts = rows.groupBy(keys).count().select(*keys, (so_far - F.col("count")).alias("start"))
    within = F.row_number().over(Window.partitionBy(*keys).orderBy("draw")) - 1
    return rows.join(starts, keys).withColumn("rank", F.col("start") + within).drop("draw", "slice", "start")


def flag_duplicates(rows: DataFrame) -> DataFrame:
    """Add `copies`, the rows with the same pixels, and `leaked`, whether any of them is on another side."""
    # A group is summed up within each shard first, and joined back by shard, so no task gets all of a huge one.
    keys, group = ["content_hash", "shard"], Window.partitionBy("content_hash")
    parts = rows.groupBy(keys).agg(F.count("*").alias("rows"), F.min("side").alias("low"), F.max("side").alias("high"))
    leaked = F.min("low").over(group) != F.max("high").over(group)
    groups = parts.select(*keys, F.sum("rows").over(group).alias("copies"), leaked.alias("leaked"))
    return rows.join(groups.where(F.col("copies") > 1), keys, "left").select(
        "id",
        "side",
        F.col("content_hash").alias("duplicate_group"),
        F.coalesce("copies", F.lit(1)).alias("copies"),
        F.coalesce("leaked", F.lit(False)).alias("leaked"),
        "shard",
    )


def _read(normalized: Table[NormalizedFacts], numbered: tuple[int, Shard]) -> Iterator[pa.Table]:
    number, shard = numbered
    yield normalized.read(shard, _COLUMNS).append_column("shard", pa.repeat(number, shard.rows))


def _write(table: Table[SplitFacts], twins: list[Shard], number: int, rows: pa.Table) -> _Written:
    rows = rows.cast(schemas.SPLITS).sort_by("id")
    return _Written(
        shard=table.write(rows, twins[number].stem, twins[number].source),
        rows=Counter(rows["side"].to_pylist()),
        leaked=Counter(rows.filter(rows["leaked"])["side"].to_pylist()),
        duplicated=int((rows["copies"].to_numpy() > 1).sum()),
    )


def _summary(source: str, method: str, written: list[_Written]) -> SplitSource:
    own = [result for result in written if result.shard.source == source]
    rows = sum((result.rows for result in own), Counter[str]())
    leaked = sum((result.leaked for result in own), Counter[str]())
    order = schemas.in_order(rows)
    return SplitSource(
        method=method,
        rows={side: rows[side] for side in order},
        leaked={side: leaked[side] for side in order},
        duplicated=sum(result.duplicated for result in own),
    )
