"""The work of split, as DataFrame programs."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial, reduce
from itertools import accumulate

import pyarrow as pa
from pydantic import BaseModel
from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.engine import tasks
from hasy_lake.errors import blame
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import NormalizedSummary, RawSummary, SplitSource, SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.step import Inputs
from hasy_lake.steps.split import rules

_COLUMNS = [name for name in schemas.NORMALIZED.names if name not in ("origin", "pixels", "columns")]
_ROWS = pa.schema([*map(schemas.NORMALIZED.field, _COLUMNS), ("shard", pa.int32())])


class _Written(BaseModel):
    shard: Shard
    rows: Counter[str]
    leaked: Counter[str]
    duplicated: int


def split(spark: SparkSession, dataset: Dataset, inputs: Inputs, table: Table[SplitSummary]) -> Contents:
    normalized = inputs.table("normalized", NormalizedSummary)
    summary, shards = normalized.summary, normalized.manifest.part()
    methods = {s.name: rules.method_for(dataset, s, summary.sources[s.name]) for s in dataset.sources}

    assigned = []
    for method in dict.fromkeys(methods.values()):
        sources = [source for source in dataset.sources if methods[source.name] == method]
        work = [(number, shard) for number, shard in enumerate(shards) if methods[shard.source] == method]
        rows = tasks.spread(spark, work, partial(_read, normalized), _ROWS)
        assigned.append(_assign(rows, method, sources, dataset, summary, inputs))
    flagged = flag_duplicates(reduce(lambda first, second: first.union(second), assigned))
    written, counts = store(flagged, table, shards, schemas.SPLITS, methods)
    return Contents(SplitSummary(sources=counts), written)


def store(
    rows: DataFrame, table: Table[SplitSummary], normalized: list[Shard], schema: pa.Schema, methods: Mapping[str, str]
) -> tuple[list[Shard], dict[str, SplitSource]]:
    """A shard for each normalized one that has rows, and the counts of each source that has."""
    write = partial(_write, table, normalized, schema)
    written = tasks.for_each_shard(rows.select(*schema.names, "shard"), len(normalized), write, _Written)
    counts = {name: _counts(name, method, written) for name, method in methods.items()}
    return [result.shard for result in written], {name: source for name, source in counts.items() if source.rows}


def _assign(
    rows: DataFrame,
    method: rules.Method,
    sources: list[Source],
    dataset: Dataset,
    summary: NormalizedSummary,
    inputs: Inputs,
) -> DataFrame:
    def lookup(entries: list[Mapping[str, object]]) -> DataFrame:
        return F.broadcast(rows.sparkSession.createDataFrame(pa.Table.from_pylist(entries)))

    folds = dataset.spec.folds
    if method == "official":
        assignment = F.col("official_split")
    elif method == "official folds":
        assignment = fold(F.col("official_fold"))
    elif method == "first fold":
        assignment = test_if(F.col("official_fold") == 1)
    elif method == "by writer":
        writers = [entry for source in sources for entry in _writers(source, dataset, inputs)]
        rows = rows.join(lookup(writers), "writer", "left")
        assignment = F.coalesce("drawn", F.lit("fold-1" if folds else "train"))
    else:
        classes = [entry for source in sources for entry in _classes(source.name, summary, dataset.split.test_share)]
        rows = running_total(rows.withColumn("draw", draw(dataset.split.seed, F.col("id"))), ["source", "label"])
        rows = rows.join(lookup(classes), ["source", "label"])
        # Each class is dealt on from where the last one stopped, so the folds differ by one row at most.
        dealt = (F.col("before") + F.col("rows_before")) % (folds or 1) + 1
        assignment = fold(dealt) if folds else test_if(F.col("before") < F.col("quota"))
    return rows.select("id", "shard", "content_hash", assignment.alias("side"))


def _writers(source: Source, dataset: Dataset, inputs: Inputs) -> list[Mapping[str, object]]:
    people = writers_of(source, inputs)
    with blame(source=source.name):
        drawn = rules.assign_writers(people.values(), dataset.split.seed, dataset.split.test_share, dataset.spec.folds)
    return [{"writer": pseudonym, "drawn": drawn[writer]} for pseudonym, writer in people.items()]


def writers_of(source: Source, inputs: Inputs) -> dict[str, str]:
    """What each writer's split is drawn from, by their pseudonym, which changes when the source gains writers.

    It is their own name. In a private source it is their first id, since the split would tell of a guessed name.
    """
    raw = inputs.table(f"raw/{source.name}", RawSummary).summary
    summary = inputs.table("normalized", NormalizedSummary).summary
    people = [raw.first_ids.get(writer, writer) for writer in raw.writers if writer not in source.entry.shared_writers]
    return dict(zip(summary.sources[source.name].writers, people, strict=True))


def _classes(source: str, summary: NormalizedSummary, test_share: float) -> Iterator[Mapping[str, object]]:
    counts = summary.sources[source].labels
    quotas = rules.quotas(counts, test_share)
    for label, before in zip(counts, accumulate(counts.values(), initial=0), strict=False):
        yield {"source": source, "label": label, "quota": quotas[label], "rows_before": before}


def fold(number: Column) -> Column:
    return F.concat(F.lit("fold-"), number.cast("string"))


def test_if(condition: Column) -> Column:
    return F.when(condition, "test").otherwise("train")


def draw(seed: int | str, key: Column) -> Column:
    return F.sha2(F.concat(F.lit(f"{seed}:"), key), 256)


def running_total(rows: DataFrame, within: list[str], weight: Column | None = None) -> DataFrame:
    """Add `before`: among the rows that agree in `within`, how many have a lower `draw`, or how much they weigh.

    A window over a whole class would give a large class to one task. So rows are ranked within slices of the hash's
    range, and the sizes of the slices before are added.
    """
    weight = F.lit(1) if weight is None else weight
    rows, keys = rows.withColumn("_slice", F.substring("draw", 1, 2)), [*within, "_slice"]
    so_far = F.sum("_size").over(Window.partitionBy(*within).orderBy("_slice"))
    starts = (
        rows.groupBy(keys).agg(F.sum(weight).alias("_size")).select(*keys, (so_far - F.col("_size")).alias("_start"))
    )
    inside = F.sum(weight).over(Window.partitionBy(*keys).orderBy("draw").rowsBetween(Window.unboundedPreceding, 0))
    rows = rows.join(starts, keys).withColumn("before", F.col("_start") + inside - weight)
    return rows.drop("draw", "_slice", "_start")


def flag_duplicates(rows: DataFrame, *kept: str) -> DataFrame:
    """Add `copies`, the rows with the same pixels, and `leaked`, whether any of them has another assignment."""
    # A group is summed up within each shard first, and joined back by shard, so no task gets all of a huge one.
    keys, group = ["content_hash", "shard"], Window.partitionBy("content_hash")
    parts = rows.groupBy(keys).agg(F.count("*").alias("rows"), F.min("side").alias("low"), F.max("side").alias("high"))
    leaked = F.min("low").over(group) != F.max("high").over(group)
    groups = parts.select(*keys, F.sum("rows").over(group).alias("copies"), leaked.alias("_leaked"))
    return rows.join(groups.where(F.col("copies") > 1), keys, "left").select(
        "id",
        "side",
        F.col("content_hash").alias("duplicate_group"),
        F.coalesce("copies", F.lit(1)).alias("copies"),
        F.coalesce("_leaked", F.lit(False)).alias("leaked"),
        "shard",
        *kept,
    )


def _read(normalized: Snapshot[NormalizedSummary], numbered: tuple[int, Shard]) -> Iterator[pa.Table]:
    number, shard = numbered
    yield normalized.read(shard, _COLUMNS).append_column("shard", pa.repeat(number, shard.rows))


def _write(
    table: Table[SplitSummary], normalized: list[Shard], schema: pa.Schema, number: int, rows: pa.Table
) -> _Written:
    rows = rows.cast(schema).sort_by("id")
    return _Written(
        shard=table.write(rows, normalized[number].stem, normalized[number].source),
        rows=Counter(rows["side"].to_pylist()),
        leaked=Counter(rows.filter(rows["leaked"])["side"].to_pylist()),
        duplicated=int((rows["copies"].to_numpy() > 1).sum()),
    )


def _counts(source: str, method: str, written: list[_Written]) -> SplitSource:
    own = [result for result in written if result.shard.source == source]
    rows = sum((result.rows for result in own), Counter[str]())
    leaked = sum((result.leaked for result in own), Counter[str]())
    order = schemas.in_order(rows)
    return SplitSource(
        method=method,
        rows={name: rows[name] for name in order},
        leaked={name: leaked[name] for name in order},
        duplicated=sum(result.duplicated for result in own),
    )
