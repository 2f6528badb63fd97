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
    """Return every row with its split or fold and its duplicate flags, without its pixels."""
    return tasks.spread(spark, rows.shards, lambda number: [rows.read(number, _COLUMNS)], rows.schema(_COLUMNS))


def blank(spark: SparkSession, images: Images) -> DataFrame:
    """Return the rows whose image is blank."""

    def find(number: int) -> Iterator[pa.Table]:
        rows, light = images.read(number, schemas.FINDINGS["blank"].names)
        yield rows.filter(is_blank(light))

    return tasks.spread(spark, images.rows.shards, find, schemas.FINDINGS["blank"])


def duplicates(rows: DataFrame) -> DataFrame:
    """Return the rows that have an exact copy, with whether their copies differ in label or in source."""
    repeated = rows.where(F.col("copies") > 1)
    groups = repeated.groupBy("duplicate_group").agg(
        _varies("label").alias("conflicting"), _varies("source").alias("across_sources")
    )
    return repeated.join(groups, "duplicate_group")


def near_duplicates(rows: DataFrame, pairs: DataFrame) -> DataFrame:
    """Add the id, label, split and source of both images to each pair of hashes, and flags for what differs.

    An image that has exact copies is represented by the copy with the lowest id.
    """
    firsts = rows.groupBy("duplicate_group").agg(F.min(F.struct("id", "label", "side", "source")).alias("row"))
    for end in ("1", "2"):
        named = [F.col(f"row.{name}").alias(name + end) for name in ("id", "label", "side", "source")]
        pairs = pairs.join(firsts.select(F.col("duplicate_group").alias(f"hash{end}"), *named), f"hash{end}")
    differing = {"conflicting": "label", "leaked": "side", "across_sources": "source"}
    return pairs.withColumns({flag: F.col(f"{name}1") != F.col(f"{name}2") for flag, name in differing.items()})


def writers(rows: DataFrame) -> DataFrame:
    """Return each known writer, with the number of their rows and the splits or folds that those are in."""
    assignments = F.array_sort(F.collect_set("side")).alias("sides")
    return rows.where(F.col("writer").isNotNull()).groupBy("writer").agg(F.count("*").alias("rows"), assignments)


def counts(part: str, findings: pa.Table) -> dict[str, int]:
    """Return what one shard of findings adds to the fields of `FindingCounts`. `part` is the kind of finding."""
    rows = findings.to_pandas()
    if part == "duplicates":
        groups = rows.drop_duplicates("duplicate_group")
        totals = {
            "duplicated": len(rows),
            "groups": len(groups),
            "groups_across_sources": groups["across_sources"].sum(),
            "leaked_test": (rows["leaked"] & (rows["side"] == "test")).sum(),
            "leaked": rows["leaked"].sum(),
            "leaked_groups": groups["leaked"].sum(),
            "conflicting": rows["conflicting"].sum(),
            "conflicting_groups": groups["conflicting"].sum(),
        }
    elif part == "near-duplicates":
        totals = {
            "near_pairs": len(rows),
            "leaked_near_pairs": rows["leaked"].sum(),
            "conflicting_near_pairs": rows["conflicting"].sum(),
        }
    elif part == "writers":
        totals = {"writers": len(rows), "shared_writers": (rows["sides"].map(len) > 1).sum()}
    else:
        totals = {part: len(rows)}
    return {name: int(count) for name, count in totals.items()}


def _varies(column: str) -> Column:
    """Return an aggregate that is true where a group's rows have more than one value in `column`."""
    return F.min(column) != F.max(column)
