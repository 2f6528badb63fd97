"""The work of split: each source's rows keep their official split or fold, or are drawn into one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial, reduce

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.engine import tasks
from hasy_lake.errors import blame
from hasy_lake.formats.base.reader import too_few_writers
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import NormalizedSummary, RawSummary, SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.step import Inputs
from hasy_lake.steps.split.draw import Draw, fold, join_small, test_if
from hasy_lake.steps.split.rules import Method, method_for
from hasy_lake.steps.split.table import flag_duplicates, store

_COLUMNS = [name for name in schemas.NORMALIZED.names if name not in ("origin", "pixels", "columns")]
_ROWS = pa.schema([*map(schemas.NORMALIZED.field, _COLUMNS), ("shard", pa.int32())])


def split(spark: SparkSession, dataset: Dataset, inputs: Inputs, table: Table[SplitSummary]) -> Contents:
    """Write the split table of a dataset's normalized rows."""
    normalized = inputs.table("normalized", NormalizedSummary)
    shards = normalized.manifest.part()
    methods = {
        source.name: method_for(dataset, source, normalized.summary.sources[source.name]) for source in dataset.sources
    }

    # Sources of one method share a pass over their rows, except that each source's writers are drawn on their own.
    passes: defaultdict[tuple[Method, str], list[Source]] = defaultdict(list)
    for source in dataset.sources:
        method = methods[source.name]
        passes[method, source.name if method == "by writer" else ""].append(source)

    assigned = []
    for (method, _), sources in passes.items():
        names = {source.name for source in sources}
        numbered = [(number, shard) for number, shard in enumerate(shards) if shard.source in names]
        rows = tasks.spread(spark, numbered, partial(_read, normalized), _ROWS)
        assigned.append(_assign(rows, method, sources, dataset, inputs).select("id", "shard", "content_hash", "side"))
    flagged = flag_duplicates(reduce(lambda first, second: first.union(second), assigned))
    written, counts = store(flagged, table, shards, schemas.SPLITS, methods)
    return Contents(SplitSummary(sources=counts), written)


def keep_split(spark: SparkSession, inputs: Inputs, methods: Mapping[str, str], table: Table[SplitSummary]) -> Contents:
    """Write the split table of a dataset that combines others. Each row keeps the assignment that it came with."""
    normalized = inputs.table("normalized", NormalizedSummary)
    shards = normalized.manifest.part()
    rows = tasks.spread(spark, list(enumerate(shards)), partial(_read, normalized), _ROWS)
    flagged = flag_duplicates(rows.withColumnRenamed("official_split", "side"))
    written, counts = store(flagged, table, shards, schemas.SPLITS, methods)
    return Contents(SplitSummary(sources=counts), written)


def writers_of(source: Source, inputs: Inputs, stable: bool) -> dict[str, str]:
    """Map each writer's published number to the text that their split is drawn from.

    That text is the writer's own name, because their number changes when the source gains other writers. In a private
    source the split would then let a reader test a guessed name. There it is their first id, or their `stable` number.
    """
    raw = inputs.table(f"raw/{source.name}", RawSummary).summary
    described = inputs.table("normalized", NormalizedSummary).summary.sources
    if source.name not in described:  # A dataset that combines others may have none of this source's rows.
        return {}
    numbers = described[source.name].writers
    if stable and raw.first_ids:
        return {number: number for number in numbers}
    people = [raw.first_ids.get(writer, writer) for writer in raw.writers if writer not in source.entry.shared_writers]
    return dict(zip(numbers, people, strict=True))


def _assign(rows: DataFrame, method: Method, sources: list[Source], dataset: Dataset, inputs: Inputs) -> DataFrame:
    """Add `side`, which is the stored name of a row's assignment."""
    if method == "official":
        return rows.withColumn("side", F.col("official_split"))
    if method == "official folds":
        return rows.withColumn("side", fold(F.col("official_fold")))
    if method == "first fold":
        return rows.withColumn("side", test_if(F.col("official_fold") == 1))

    draw = Draw(dataset.split.seed, dataset.split.test_share, dataset.spec.folds, dataset.split.stable)
    if method == "by writer":
        [source] = sources
        writers = [
            {"writer": number, "_group": name} for number, name in writers_of(source, inputs, draw.stable).items()
        ]
        if len(writers) < (draw.folds or 2):
            with blame(source=source.name):
                raise too_few_writers(len(writers))
        rows = draw.by_group(join_small(rows, writers, ["writer"]), weighing="groups")
    else:
        summary = inputs.table("normalized", NormalizedSummary).summary
        rows = draw.by_class(
            rows, F.col("source"), {source.name: summary.sources[source.name].labels for source in sources}
        )
    return rows.withColumnRenamed("_drawn", "side")


def _read(normalized: Snapshot[NormalizedSummary], numbered: tuple[int, Shard]) -> Iterator[pa.Table]:
    number, shard = numbered
    yield normalized.read(shard, _COLUMNS).append_column("shard", pa.repeat(number, shard.rows))
