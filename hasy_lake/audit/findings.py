"""Each kind of finding as a table, and the counts that sum it up."""

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from hasy_lake.audit.images import Images
from hasy_lake.engine import tasks
from hasy_lake.lake import schemas
from hasy_lake.lake.rows import DatasetRows


def rows_of(spark: SparkSession, rows: DatasetRows) -> DataFrame:
    """Return every row with its split or fold and its duplicate flags, without its pixels."""
    columns = ["id", "source", rows.target.column, "writer", "side", "duplicate_group", "copies", "leaked"]
    return tasks.spread(spark, rows.shards, lambda number: [rows.read(number, columns)], rows.schema(columns))


def of_any_dataset(spark: SparkSession, images: Images, rows: DataFrame) -> dict[str, DataFrame]:
    """Return the parts that an audit has whatever the dataset's shape and target. `rows` come from `rows_of`."""
    return {
        "duplicates": duplicates(rows, images.rows.target.column),
        "writers": writers(rows),
        "blank": blank(spark, images),
    }


def blank(spark: SparkSession, images: Images) -> DataFrame:
    """Return the rows whose image is blank."""
    schema = schemas.FINDINGS_BY_TARGET[images.rows.target.column]["blank"]
    return tasks.spread(spark, images.rows.shards, lambda number: [images.blank(number, schema.names)], schema)


def duplicates(rows: DataFrame, target: str) -> DataFrame:
    """Return the rows that have an exact copy, with whether their copies differ in `target` or in source."""
    repeated = rows.where(F.col("copies") > 1)
    groups = repeated.groupBy("duplicate_group").agg(
        _varies(target).alias("conflicting"), _varies("source").alias("across_sources")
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
    elif part == "misfits":
        totals = {"misfit": len(rows)}
    elif part == "odd-characters":
        totals = {f"{kind}_characters": (rows[kind] != "").sum() for kind in ("unseen", "rare")}
    else:
        totals = {part: len(rows)}
    return {name: int(count) for name, count in totals.items()}


def _varies(column: str) -> Column:
    """Return an aggregate that is true where a group's rows have more than one value in `column`."""
    return F.min(column) != F.max(column)
