"""Writing a split table: each row's assignment, with what is known of the rows that have the same pixels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from hasy_lake.engine import tasks
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.summaries import SplitSource, SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.reuse import TaskResult


class Written(TaskResult):
    """The one shard that a task has written. `rows` and `leaked` are counted by assignment."""

    rows: Counter[str]
    leaked: Counter[str]
    duplicated: int


def flag_duplicates(rows: DataFrame, *kept: str) -> DataFrame:
    """Add `copies`, which counts the rows with the same pixels, and `leaked`, if any of those has another assignment.

    The result has the split table's columns, `shard`, and the columns that `kept` names.
    """
    # A group is summed up within each shard first, and joined back by shard, so no task gets all of a huge one.
    keys = ["content_hash", "shard"]
    parts = rows.groupBy(keys).agg(F.count("*").alias("rows"), F.min("side").alias("low"), F.max("side").alias("high"))
    groups = parts.groupBy("content_hash").agg(
        F.sum("rows").alias("copies"),
        (F.min("low") != F.max("high")).alias("_leaked"),
        F.collect_list("shard").alias("shards"),
    )
    duplicates = groups.where(F.col("copies") > 1)
    by_shard = duplicates.select("content_hash", F.explode("shards").alias("shard"), "copies", "_leaked")
    return rows.join(by_shard, keys, "left").select(
        "id",
        "side",
        F.col("content_hash").alias("duplicate_group"),
        F.coalesce("copies", F.lit(1)).alias("copies"),
        F.coalesce("_leaked", F.lit(False)).alias("leaked"),
        "shard",
        *kept,
    )


def store(
    rows: DataFrame, table: Table[SplitSummary], normalized: list[Shard], schema: pa.Schema, methods: Mapping[str, str]
) -> tuple[list[Shard], dict[str, SplitSource]]:
    """Write a shard for each normalized shard that has rows. Return those shards, and each source's counts."""
    return total(write_shards(rows, table, normalized, schema), methods)


def write_shards(
    rows: DataFrame, table: Table[SplitSummary], normalized: Sequence[Shard], schema: pa.Schema
) -> list[Written]:
    """Write a shard for each normalized shard that has rows. The column `shard` holds its place in `normalized`."""
    write = partial(_write, table, [(shard.stem, shard.source) for shard in normalized], schema)
    return tasks.for_each_shard(rows.select(*schema.names, "shard"), len(normalized), write, Written)


def total(written: Sequence[Written], methods: Mapping[str, str]) -> tuple[list[Shard], dict[str, SplitSource]]:
    """Return the shards that were written, and the counts of each source that has rows."""
    counts = {name: _counts(name, method, written) for name, method in methods.items()}
    return [result.shards[0] for result in written], {name: source for name, source in counts.items() if source.rows}


def _write(
    table: Table[SplitSummary], names: list[tuple[str, str]], schema: pa.Schema, number: int, rows: pa.Table
) -> Written:
    """Write one shard. `names` has the stem and the source of each."""
    rows = rows.cast(schema).sort_by("id")
    return Written(
        shards=[table.write(rows, *names[number])],
        rows=Counter(rows["side"].to_pylist()),
        leaked=Counter(rows.filter(rows["leaked"])["side"].to_pylist()),
        duplicated=int((rows["copies"].to_numpy() > 1).sum()),
    )


def _counts(source: str, method: str, written: Sequence[Written]) -> SplitSource:
    """Add up what the tasks have counted of one source."""
    results = [result for result in written if result.shards[0].source == source]
    rows = sum((result.rows for result in results), Counter[str]())
    leaked = sum((result.leaked for result in results), Counter[str]())
    order = schemas.in_order(rows)
    return SplitSource(
        method=method,
        rows={name: rows[name] for name in order},
        leaked={name: leaked[name] for name in order},
        duplicated=sum(result.duplicated for result in results),
    )
