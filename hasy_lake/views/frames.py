"""A lake's tables as Spark DataFrames. Nothing here takes the lock or writes to the lake."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileSystem
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, from_arrow_type
from pyspark.sql.types import StructType
from pyspark.sql.utils import is_remote

from hasy_lake.engine import tasks
from hasy_lake.engine.session import can_read
from hasy_lake.lake.inventory import MISSING, REPLACED, TableVersion
from hasy_lake.storage import Location

_BULKY = ("image", "original", "strokes", "data", "pixels")
"""The columns that are so large that tasks read them only if a query uses them."""


def table(spark: SparkSession, version: TableVersion) -> DataFrame:
    """Return the rows of one version of a table. Each use of them fails if that version is replaced or lacks a file."""
    by_split: dict[str | None, list[Location]] = {}
    for file, split in version.files.items():
        by_split.setdefault(split, []).append(file)
    if not by_split:
        rows = _without_rows(spark.range(0), from_arrow_schema(version.schema))
    elif None in by_split:
        rows = _read(spark, version, by_split[None])
    else:
        parts = (_read(spark, version, files).withColumn("split", F.lit(split)) for split, files in by_split.items())
        rows = reduce(lambda first, second: first.union(second), parts)
    if version.names:
        names = F.element_at(F.array(*map(F.lit, version.names)), F.col("label").cast("int") + 1)
        rows = rows.withColumn("label_name", names)
    if can_read(version.marker):
        rows = _guarded(rows, version)
    if "id" in version.schema.names:
        return rows
    # A pair joins by its first image. A reject never got an id.
    return rows.withColumn("id", F.col("id1") if "id1" in version.schema.names else F.lit(None).cast("string"))


def _guarded(rows: DataFrame, version: TableVersion) -> DataFrame:
    """Add a part with no rows, which the engine has to run at each use, and which fails if the files have changed."""
    spark = rows.sparkSession
    marker = Path(version.marker.path)
    checksum = version.marker_sha256
    replaced = f"{marker.parent}: {REPLACED[0]}. {REPLACED[1]}"
    missing = {Path(file.path): f"{file}: {MISSING[0]}. {MISSING[1]}" for file in version.files}

    def check(_: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if not marker.exists() or hashlib.sha256(marker.read_bytes()).hexdigest() != checksum:
            raise RuntimeError(replaced)
        for file, message in missing.items():
            if not file.exists():
                raise RuntimeError(message)
        yield from ()

    if is_remote():  # Sail passes over a file that is missing, and would count the rest.
        return spark.range(0, 1, 1, 1).mapInArrow(check, rows.schema).union(rows)
    # Apache Spark fails on a missing file by itself, and would take seconds to start Python for the check above.
    marker_file = spark.read.format("binaryFile").load(f"file://{marker}")
    failing = marker_file.where(F.assert_true(F.sha2("content", 256) == checksum, replaced).isNotNull())
    return _without_rows(failing, rows.schema).union(rows)


def _without_rows(empty: DataFrame, schema: StructType) -> DataFrame:
    """Give a DataFrame that has no rows the columns of `schema`."""
    return empty.select([F.lit(None).cast(field.dataType).alias(field.name) for field in schema])


def _read(spark: SparkSession, version: TableVersion, files: list[Location]) -> DataFrame:
    if not can_read(version.marker):
        return _read_in_tasks(spark, version, files)
    reader = spark.read.schema(from_arrow_schema(version.schema))
    if not is_remote():  # A caller's session may have been told to pass over such files.
        reader = reader.options(ignoreMissingFiles=False, ignoreCorruptFiles=False)
    return reader.parquet(*(f"file://{file.path}" for file in files))


def _read_in_tasks(spark: SparkSession, version: TableVersion, files: list[Location]) -> DataFrame:
    """Read the files with pyarrow, which needs neither Apache Spark's jars for S3 nor an engine's own credentials.

    Tasks read the small columns. A bulky column is a function of the row's place, and the engine leaves that function
    out unless the column is used.
    """
    schema = version.schema
    small = [name for name in schema.names if name not in _BULKY]

    def read(number: int) -> Iterator[pa.Table]:
        version.require([files[number]])
        rows = _read_columns(files[number], tuple(small))
        yield rows.append_column("_file", pa.repeat(number, len(rows))).append_column("_row", pa.arange(0, len(rows)))

    def bulky(name: str) -> Any:
        kind = from_arrow_type(schema.field(name).type)
        fetch = F.udf(lambda number, row: _cached_column(files[number], name)[row].as_py(), kind)
        return fetch("_file", "_row").alias(name)

    placed = pa.schema([*map(schema.field, small), ("_file", pa.int64()), ("_row", pa.int64())])
    rows = tasks.spread(spark, range(len(files)), read, placed)
    return rows.select(*(bulky(name) if name in _BULKY else name for name in schema.names))


def _read_columns(file: Location, names: tuple[str, ...]) -> pa.Table:
    def read(filesystem: FileSystem) -> pa.Table:
        with pq.ParquetFile(file.path, filesystem=filesystem) as parquet:
            return parquet.read(list(names))

    return file.with_filesystem(read)


@lru_cache(4)
def _cached_column(file: Location, name: str) -> pa.ChunkedArray:
    return _read_columns(file, (name,))[name]
