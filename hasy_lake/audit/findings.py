"""Each kind of finding as a table, and the counts that sum it up."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from hasy_lake.audit.images import Images, is_blank
from hasy_lake.lake import schemas, tasks
from hasy_lake.lake.facts import SplitFacts
from hasy_lake.lake.table import Shard, Table

_OWN = ["id", "source", "label", "writer"]
_FLAGS = ["side", "duplicate_group", "copies", "leaked"]
_ROWS = pa.schema([*map(schemas.NORMALIZED.field, _OWN), *map(schemas.SPLITS.field, _FLAGS), ("blank", pa.bool_())])


def rows_of(
    spark: SparkSession, images: Images, splits: Table[SplitFacts], twins: list[tuple[Shard, Shard]]
) -> DataFrame:
    """Every row with its side and flags, and no pixels."""
    return tasks.spread(spark, twins, partial(_read, images, splits), _ROWS)


def duplicates(rows: DataFrame) -> DataFrame:
    repeated = rows.where(F.col("copies") > 1)
    groups = repeated.groupBy("duplicate_group").agg(
        _varies("label").alias("conflicting"), _varies("source").alias("across_sources")
    )
    return repeated.join(groups, "duplicate_group")


def near_duplicates(rows: DataFrame, pairs: DataFrame) -> DataFrame:
    """An image that has exact copies stands under the first of their ids."""
    firsts = rows.groupBy("duplicate_group").agg(F.min(F.struct("id", "label", "side", "source")).alias("row"))
    for end in ("1", "2"):
        named = [F.col(f"row.{name}").alias(name + end) for name in ("id", "label", "side", "source")]
        pairs = pairs.join(firsts.select(F.col("duplicate_group").alias(f"hash{end}"), *named), f"hash{end}")
    differing = {"conflicting": "label", "leaked": "side", "across_sources": "source"}
    return pairs.withColumns({flag: F.col(f"{name}1") != F.col(f"{name}2") for flag, name in differing.items()})


def writers(rows: DataFrame) -> DataFrame:
    sides = F.array_sort(F.collect_set("side")).alias("sides")
    return rows.where(F.col("writer").isNotNull()).groupBy("writer").agg(F.count("*").alias("rows"), sides)


def counts(tables: dict[str, DataFrame]) -> dict[str, int]:
    """One number for each field of `Counts`."""

    def groups(flag: str) -> Column:
        return F.count_distinct(F.when(F.col(flag), F.col("duplicate_group")))

    wanted = {
        "duplicates": {
            "duplicated": F.count("*"),
            "leaked": F.count_if("leaked"),
            "leaked_test": F.count_if(F.col("leaked") & (F.col("side") == "test")),
            "conflicting": F.count_if("conflicting"),
            "groups": F.count_distinct("duplicate_group"),
            "conflicting_groups": groups("conflicting"),
            "leaked_groups": groups("leaked"),
            "groups_across_sources": groups("across_sources"),
        },
        "near-duplicates": {
            "near_pairs": F.count("*"),
            "leaked_near_pairs": F.count_if("leaked"),
            "conflicting_near_pairs": F.count_if("conflicting"),
        },
        "writers": {"writers": F.count("*"), "shared_writers": F.count_if(F.size("sides") > 1)},
    }
    totals = (
        tables[table].agg(*(value.alias(name) for name, value in asked.items())) for table, asked in wanted.items()
    )
    return {name: value for total in totals for name, value in total.collect()[0].asDict().items()}


def _varies(column: str) -> Column:
    return F.min(column) != F.max(column)


def _read(images: Images, splits: Table[SplitFacts], twins: tuple[Shard, Shard]) -> Iterator[pa.Table]:
    rows, flags = images.table.read(twins[0], [*_OWN, "pixels"]), splits.read(twins[1], _FLAGS)
    columns = {name: rows[name] for name in _OWN} | {name: flags[name] for name in _FLAGS}
    yield pa.table(columns | {"blank": is_blank(images.light(rows["pixels"]))})
