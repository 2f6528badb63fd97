"""Writing a split table: each row's assignment, with what is known of the rows that have the same pixels."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import pyarrow as pa
from pydantic import BaseModel
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from hasy_lake.engine import tasks
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.summaries import SplitSource, SplitSummary
from hasy_lake.lake.table import Table


class _Written(BaseModel):
    """What one task has written. `rows` and `leaked` are counted by assignment."""

    shard: Shard
    rows: Counter[str]
    leaked: Counter[str]
    duplicated: int


def flag_duplicates(rows: DataFrame, *kept: str) -> DataFrame:
    """Add `copies`, which counts the rows with the same pixels, and `leaked`, if any of those has another assignment.

    The result has the split table's columns, `shard`, and the columns that `kept` names.
    """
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


def store(
    rows: DataFrame, table: Table[SplitSummary], normalized: list[Shard], schema: pa.Schema, methods: Mapping[str, str]
) -> tuple[list[Shard], dict[str, SplitSource]]:
    """Write a shard for each normalized shard that has rows. Return those shards, and each source's counts."""
    write = partial(_write, table, normalized, schema)
    written = tasks.for_each_shard(rows.select(*schema.names, "shard"), len(normalized), write, _Written)
    counts = {name: _counts(name, method, written) for name, method in methods.items()}
    return [result.shard for result in written], {name: source for name, source in counts.items() if source.rows}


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
    """Add up what the tasks have counted of one source."""
    results = [result for result in written if result.shard.source == source]
    rows = sum((result.rows for result in results), Counter[str]())
    leaked = sum((result.leaked for result in results), Counter[str]())
    order = schemas.in_order(rows)
    return SplitSource(
        method=method,
        rows={name: rows[name] for name in order},
        leaked={name: leaked[name] for name in order},
        duplicated=sum(result.duplicated for result in results),
    )
