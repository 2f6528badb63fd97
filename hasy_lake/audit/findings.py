"""Each kind of finding as a table, and the counts that sum it up."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from hasy_lake.audit.images import Images, is_blank
from hasy_lake.engine import tasks
from hasy_lake.lake import schemas
from hasy_lake.lake.rows import DatasetRows

_COLUMNS = ["id", "source", "label", "writer", "side", "duplicate_group", "copies", "leaked"]


def rows_of(spark: SparkSession, rows: DatasetRows) -> DataFrame:
    """Every row with its assignment and flags, and no pixels."""
    return tasks.spread(spark, rows.shards, lambda number: [rows.read(number, _COLUMNS)], rows.schema(_COLUMNS))


def blank(spark: SparkSession, images: Images) -> DataFrame:
    def find(number: int) -> Iterator[pa.Table]:
        rows, light = images.read(number, schemas.FINDINGS["blank"].names)
        yield rows.filter(is_blank(light))

    return tasks.spread(spark, images.rows.shards, find, schemas.FINDINGS["blank"])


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
    assignments = F.array_sort(F.collect_set("side")).alias("sides")
    return rows.where(F.col("writer").isNotNull()).groupBy("writer").agg(F.count("*").alias("rows"), assignments)


def counts(part: str, findings: pa.Table) -> dict[str, int]:
    """What one shard of findings adds to the fields of `Counts`."""
    rows = findings.to_pandas()
    if part == "duplicates":
        groups = rows.drop_duplicates("duplicate_group")
        found = {
            "duplicated": len(rows),
            "groups": len(groups),
            "groups_across_sources": groups["across_sources"].sum(),
        }
        found["leaked_test"] = (rows["leaked"] & (rows["side"] == "test")).sum()
        for flag in ("leaked", "conflicting"):
            found |= {flag: rows[flag].sum(), f"{flag}_groups": groups[flag].sum()}
    elif part == "near-duplicates":
        found = {"near_pairs": len(rows)} | {
            f"{flag}_near_pairs": rows[flag].sum() for flag in ("leaked", "conflicting")
        }
    elif part == "writers":
        found = {"writers": len(rows), "shared_writers": (rows["sides"].map(len) > 1).sum()}
    else:
        found = {part: len(rows)}
    return {name: int(count) for name, count in found.items()}


def _varies(column: str) -> Column:
    return F.min(column) != F.max(column)
