"""The work of split: each source's rows keep their official split or fold, or are drawn into one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.engine import tasks
from hasy_lake.engine.spill import Spill, spilling
from hasy_lake.errors import blame
from hasy_lake.formats.base.reader import too_few_writers
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.snapshot import TableFiles
from hasy_lake.lake.summaries import NormalizedSummary, RawSummary, SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.reuse import Reuse
from hasy_lake.pipeline.step import Inputs
from hasy_lake.steps.split.draw import Draw, fold, join_small, test_if
from hasy_lake.steps.split.rules import BY_ROW_ALONE, Method, method_for
from hasy_lake.steps.split.table import Written, flag_duplicates, store, total, write_shards

_COLUMNS = [name for name in schemas.NORMALIZED.names if name not in ("origin", "pixels", "columns")]
_ROWS = pa.schema([*map(schemas.NORMALIZED.field, _COLUMNS), ("shard", pa.int32())])
_ROWS_WITH_PAGES = pa.schema([("page", pa.string()), *_ROWS])
_HASHES = pa.schema([("content_hash", pa.string()), ("shard", pa.int32())])


def split(
    spark: SparkSession, dataset: Dataset, inputs: Inputs, table: Table[SplitSummary], reuse: Reuse | None = None
) -> Contents:
    """Write the split table of a dataset's normalized rows.

    With `reuse`, a batch's shard is kept if no other shard bears on it: its rows are assigned each on its own, and none
    of their images is in another shard.
    """
    normalized = inputs.table("normalized", NormalizedSummary)
    shards = normalized.manifest.part()
    methods = {
        source.name: method_for(dataset, source, normalized.summary.sources[source.name]) for source in dataset.sources
    }
    run = partial(_split_shards, spark, dataset, inputs, methods, table)
    written: dict[str, Written] = {}
    apart = [shard for shard in shards if shard.batch and methods[shard.source] in BY_ROW_ALONE]
    if reuse and apart:
        sharing = _sharing_images(spark, normalized.files, shards)
        alone = [(shard, methods[shard.source], _draw_of(dataset)) for shard in apart if shard.path not in sharing]
        results = reuse.results(alone, lambda undone: run([shard for shard, _, _ in undone]), Written)
        written = {shard.path: result for (shard, _, _), result in zip(alone, results, strict=True)}
    if others := [shard for shard in shards if shard.path not in written]:
        written |= zip((shard.path for shard in others), run(others), strict=True)
    stored, counts = total([written[shard.path] for shard in shards], methods)
    return Contents(SplitSummary(sources=counts), stored, task_results=reuse.to_keep if reuse else {})


def _sharing_images(spark: SparkSession, files: TableFiles, shards: Sequence[Shard]) -> set[str]:
    """Return the paths of the shards that have an image which another shard has too."""
    hashes = tasks.spread(spark, list(enumerate(shards)), partial(_read_hashes, files), _HASHES)
    groups = hashes.groupBy("content_hash").agg(F.collect_list("shard").alias("shards"))
    sharing = groups.where(F.size("shards") > 1).select(F.explode("shards").alias("shard")).distinct()
    return {shards[row["shard"]].path for row in sharing.collect()}


def _split_shards(
    spark: SparkSession,
    dataset: Dataset,
    inputs: Inputs,
    methods: Mapping[str, Method],
    table: Table[SplitSummary],
    shards: Sequence[Shard],
) -> list[Written]:
    """Write a split shard for each of these normalized shards. No shard outside them may bear on their rows."""
    files = inputs.table("normalized", NormalizedSummary).files
    # Sources of one method share a pass over their rows, except that each source's groups are drawn on their own.
    passes: defaultdict[tuple[Method, str], list[Source]] = defaultdict(list)
    for source in dataset.sources:
        method = methods[source.name]
        passes[method, source.name if method in ("by writer", "by page") else ""].append(source)

    assigned = []
    with spilling(spark, _ROWS_WITH_PAGES) as spill:
        for (method, _), sources in passes.items():
            names = {source.name for source in sources}
            numbered = [(number, shard) for number, shard in enumerate(shards) if shard.source in names]
            if numbered:
                if method == "by page":
                    rows = tasks.spread(spark, numbered, partial(_read_with_pages, files, spill), _ROWS_WITH_PAGES)
                else:
                    rows = tasks.spread(spark, numbered, partial(_read, files, _ROWS), _ROWS)
                rows = _assign(rows, method, sources, dataset, inputs)
                assigned.append(rows.select("id", "shard", "content_hash", "side"))
        flagged = flag_duplicates(reduce(lambda first, second: first.union(second), assigned))
        return write_shards(flagged, table, shards, schemas.SPLITS)


def keep_split(spark: SparkSession, inputs: Inputs, methods: Mapping[str, str], table: Table[SplitSummary]) -> Contents:
    """Write the split table of a dataset that combines others. Each row keeps the assignment that it came with."""
    normalized = inputs.table("normalized", NormalizedSummary)
    shards = normalized.manifest.part()
    rows = tasks.spread(spark, list(enumerate(shards)), partial(_read, normalized.files, _ROWS), _ROWS)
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

    draw = _draw_of(dataset)
    if method == "by writer":
        [source] = sources
        writers = [
            {"writer": number, "_group": name} for number, name in writers_of(source, inputs, draw.stable).items()
        ]
        if len(writers) < (draw.folds or 2):
            with blame(source=source.name):
                raise too_few_writers(len(writers))
        rows = draw.by_group(join_small(rows, writers, ["writer"]), weighing="groups")
    elif method == "by page":
        # A row whose page is not known is a group of its own.
        rows = draw.by_group(rows.withColumn("_group", F.coalesce("page", "id")), weighing="rows")
    else:
        summary = inputs.table("normalized", NormalizedSummary).summary
        rows = draw.by_class(
            rows, F.col("source"), {source.name: summary.sources[source.name].labels for source in sources}
        )
    return rows.withColumnRenamed("_drawn", "side")


def _draw_of(dataset: Dataset) -> Draw:
    return Draw(dataset.split.seed, dataset.split.test_share, dataset.spec.folds, dataset.split.stable)


def _read_hashes(normalized: TableFiles, numbered: tuple[int, Shard]) -> Iterator[pa.Table]:
    number, shard = numbered
    hashes = pc.unique(normalized.read(shard, ["content_hash"])["content_hash"])
    yield pa.table([hashes, pa.repeat(number, len(hashes))], _HASHES)


def _read_with_pages(normalized: TableFiles, spill: Spill, numbered: tuple[int, Shard]) -> Iterator[pa.Table]:
    """Read a shard's rows only once. A draw by page uses them seven times, and the shard is nearly all images."""
    yield spill.once(f"shard-{numbered[0]}", lambda: next(_read(normalized, _ROWS_WITH_PAGES, numbered)))


def _read(normalized: TableFiles, schema: pa.Schema, numbered: tuple[int, Shard]) -> Iterator[pa.Table]:
    number, shard = numbered
    columns = [name for name in schema.names if name != "shard"]
    yield normalized.read(shard, columns).select(columns).append_column("shard", pa.repeat(number, shard.rows))
