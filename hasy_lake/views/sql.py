"""A lake's tables as DataFrames, and queries over them. Nothing here takes the lock or writes to the lake."""

import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, from_arrow_type

from hasy_lake import conditions
from hasy_lake.engine import tasks
from hasy_lake.engine.session import root_cause
from hasy_lake.errors import LakeError
from hasy_lake.lake.inventory import Inventory, Listed
from hasy_lake.storage import Location

_BULKY = ("image", "original", "strokes", "data", "pixels")
_READS = re.compile(
    r"(\s|\(|--.*|/\*.*?\*/)*(select|with|values|table|from|describe|desc|explain|show)\b", re.IGNORECASE
)
_WRITES = re.compile(r"\b(insert\s+(into|overwrite)|merge\s+into|delete\s+from)\b", re.IGNORECASE)


def table(spark: SparkSession, listed: Listed) -> DataFrame:
    by_split: dict[str | None, list[Location]] = {}
    for file, split in listed.files.items():
        by_split.setdefault(split, []).append(file)
    if not by_split:
        rows = spark.range(0).select([F.lit(None).cast(from_arrow_type(f.type)).alias(f.name) for f in listed.schema])
    elif listed.names:
        parts = (_read(spark, files, listed.schema).withColumn("split", F.lit(s)) for s, files in by_split.items())
        names = F.element_at(F.array(*map(F.lit, listed.names)), F.col("label").cast("int") + 1)
        rows = reduce(lambda first, second: first.union(second), parts).withColumn("label_name", names)
    else:
        rows = _read(spark, by_split[None], listed.schema)
    if "id" in listed.schema.names:
        return rows
    # A pair joins by its first image. A reject never got an id.
    return rows.withColumn("id", F.col("id1") if "id1" in listed.schema.names else F.lit(None).cast("string"))


def query(spark: SparkSession, inventory: Inventory, text: str) -> DataFrame:
    bare = conditions.without_literals(text)
    if not _READS.match(text) or _WRITES.search(bare):
        raise LakeError("a lake is only read by a query", "Start it with `select` or `with`.")
    if lost := conditions.lost_backslash(text):
        raise LakeError(lost, "For example: label_name = '\\\\alpha'.")
    # Only the tables that it names are opened, so one that is damaged stops no other's query.
    words = inventory.names if bare.lower().split() == ["show", "tables"] else re.findall(r"\w+", bare)
    used = {name: table(spark, inventory.open(name)) for name in set(map(inventory.resolve, words)) if name}
    for name, rows in used.items():
        rows.createOrReplaceTempView(f"`{name}`" if name[0].isdigit() else name)
    try:
        result = spark.sql(text.strip().removesuffix(";"))
        assert result.schema is not None  # This has the query checked now, and not at its first use.
    except PySparkException as error:
        known = " ".join(f"{name} has {', '.join(used[name].columns)}." for name in sorted(used))
        raise LakeError(f"the query cannot be run: {root_cause(error)}", f"{known} {inventory.fix}".strip()) from None
    return result


def _read(spark: SparkSession, files: list[Location], schema: pa.Schema) -> DataFrame:
    if not (files[0].bucket or re.search(r"[][{}*?\\%#,]", files[0].path)):  # An engine takes those for a pattern.
        return spark.read.schema(from_arrow_schema(schema)).parquet(*(f"file://{file.path}" for file in files))

    # Apache Spark needs further jars for S3, and each engine has its own credentials. So tasks read the small columns,
    # and a bulky one is a function of the row's place, which the engine leaves out unless it is used.
    small = [name for name in schema.names if name not in _BULKY]

    def read(number: int) -> Iterator[pa.Table]:
        rows = _columns(files[number], tuple(small))
        yield rows.append_column("_file", pa.repeat(number, len(rows))).append_column("_row", pa.arange(0, len(rows)))

    def bulky(name: str) -> Any:
        fetch = F.udf(lambda n, row: _column(files[n], name)[row].as_py(), from_arrow_type(schema.field(name).type))
        return fetch("_file", "_row").alias(name)

    placed = pa.schema([*map(schema.field, small), ("_file", pa.int64()), ("_row", pa.int64())])
    rows = tasks.spread(spark, range(len(files)), read, placed)
    return rows.select(*(bulky(name) if name in _BULKY else name for name in schema.names))


def _columns(file: Location, names: tuple[str, ...]) -> pa.Table:
    with pq.ParquetFile(file.path, filesystem=file.fs) as parquet:
        return parquet.read(list(names))


@lru_cache(4)
def _column(file: Location, name: str) -> pa.ChunkedArray:
    return _columns(file, (name,))[name]
