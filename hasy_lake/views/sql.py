"""A lake's tables as DataFrames, and queries over them. Nothing here takes the lock or writes to the lake."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import FileSystem
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, from_arrow_type
from pyspark.sql.types import StructType
from pyspark.sql.utils import is_remote

from hasy_lake.engine import tasks
from hasy_lake.engine.session import root_cause
from hasy_lake.errors import LakeError
from hasy_lake.lake.inventory import MISSING, REPLACED, Inventory, Listed
from hasy_lake.lake.manifest import digest
from hasy_lake.sql import statements
from hasy_lake.storage import Location

_BULKY = ("image", "original", "strokes", "data", "pixels")
_views_left_in: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()
"""The names, in lower case, under which `_leave_view` has put tables into each session."""


def table(spark: SparkSession, listed: Listed) -> DataFrame:
    """The rows of one version of a table. Each use of them fails if that version is replaced or lacks a file."""
    by_split: dict[str | None, list[Location]] = {}
    for file, split in listed.files.items():
        by_split.setdefault(split, []).append(file)
    if not by_split:
        rows = _without_rows(spark.range(0), from_arrow_schema(listed.schema))
    elif listed.names:
        parts = (_read(spark, listed, files).withColumn("split", F.lit(split)) for split, files in by_split.items())
        names = F.element_at(F.array(*map(F.lit, listed.names)), F.col("label").cast("int") + 1)
        rows = reduce(lambda first, second: first.union(second), parts).withColumn("label_name", names)
    else:
        rows = _read(spark, listed, by_split[None])
    if _engine_can_read(listed):
        rows = _guarded(rows, listed)
    if "id" in listed.schema.names:
        return rows
    # A pair joins by its first image. A reject never got an id.
    return rows.withColumn("id", F.col("id1") if "id1" in listed.schema.names else F.lit(None).cast("string"))


def query(spark: SparkSession, inventory: Inventory, text: str) -> DataFrame:
    try:
        statement = statements.read(text)
    except ValueError as error:
        raise LakeError(str(error), f"Write one `select` over the lake's tables. {inventory.fix}") from None
    if isinstance(statement, statements.TableList):
        return _table_list(spark, inventory, statement.pattern)
    for qualified in statement.session_tables:
        if not _session_has(spark, qualified):
            raise LakeError(f"there is no table {qualified} in the session", inventory.fix)

    # Only the tables that it names are opened, so one that is damaged stops no other's query.
    views: dict[str, str] = {}
    used: dict[str, list[str]] = {}
    for typed in statement.tables:
        name = inventory.resolve(typed)
        # A view that was left for another lake's table is not the caller's, and the next query may replace it.
        may_be_callers = name is None and typed.lower() not in _views_left_in.get(spark, ())
        if may_be_callers and _session_has(spark, statements.as_name(typed)):
            views[typed] = statements.as_name(typed)
            continue
        rows = table(spark, listed := inventory.open(typed))
        # A DataFrame may look its views up again at each use, so a view's name must never come to mean other files.
        views[typed] = f"hasy_lake_{digest([name, str(listed.marker), listed.version])[:16]}"
        rows.createOrReplaceTempView(views[typed])
        _leave_view(rows, name or typed)
        used[name or typed] = rows.columns
    if len({name.lower() for name in used}) < len(used):
        raise LakeError("two of its tables have names that differ only in case", "Rename one in the params file.")
    try:
        result = spark.sql(statement.for_engine(views))
        assert result.schema is not None  # This has the query checked now, and not at its first use.
    except PySparkException as error:
        known = [f"{name} has {', '.join(columns)}." for name, columns in sorted(used.items())]
        raise _failure(error, text, *known, inventory.fix) from None
    return result


def _session_has(spark: SparkSession, name: str) -> bool:
    """Whether the session's catalog has a table or a view of this name, which is written as SQL."""
    try:
        return spark.catalog.tableExists(name)
    except PySparkException:  # An engine may fail on a database that it lacks, or on a name that no table can have.
        return False


def _leave_view(rows: DataFrame, name: str) -> None:
    """Put a table into the session under its own name, for the caller's `spark.sql`. No query here reads that view."""
    rows.createOrReplaceTempView(f"`{name}`" if name[0].isdigit() else name)
    _views_left_in.setdefault(rows.sparkSession, set()).add(name.lower())


def answer(result: DataFrame, text: str, most: int | None) -> pa.Table:
    """The first rows, or all, of what `query` gave for `text`."""
    try:
        return (result.limit(most) if most else result).toArrow()
    except PySparkException as error:
        raise _failure(error, text) from None


def _failure(error: PySparkException, text: str, *hints: str) -> LakeError:
    """What to tell the user when the engine cannot plan or run the query `text`."""
    if own := tasks.failure_in(error):
        return own
    cause = root_cause(error)
    statement = statements.read(text)
    if is_remote() and isinstance(statement, statements.Query):
        hints = (*(f"The embedded engine cannot run {part}." for part in statement.sail_lacks), *hints)
    if is_remote():
        hints = (*hints, "Apache Spark, which `--master local` starts, knows more SQL than the embedded engine.")
    return LakeError(f"the query cannot be run: {cause}", " ".join(["Correct the query.", *hints]))


def _table_list(spark: SparkSession, inventory: Inventory, pattern: str) -> DataFrame:
    """Answer `show tables`, under the engine's own headings. With no pattern, every table is left in the session."""
    if pattern == "*":
        for name in inventory.names:
            with suppress(LakeError, OSError, pa.ArrowException):  # A damaged table is listed all the same.
                _leave_view(table(spark, inventory.open(name)), name)
    forms = pattern.lower().split("|")
    names = [name for name in inventory.names if any(fnmatchcase(name.lower(), form) for form in forms)]
    listed = F.explode(F.array(*map(F.lit, names)).cast("array<string>"))
    return spark.range(1).select(F.lit(""), listed, F.lit(True)).toDF(*spark.sql("show tables").columns)


def _engine_can_read(listed: Listed) -> bool:
    """An engine needs further setup for S3, and takes some characters of a path for a pattern."""
    return not (listed.marker.bucket or re.search(r"[][{}*?\\%#,]", listed.marker.path))


def _guarded(rows: DataFrame, listed: Listed) -> DataFrame:
    """Add a part with no rows, which the engine has to run at each use, and which fails if the files have changed."""
    spark, marker, version = rows.sparkSession, Path(listed.marker.path), listed.version
    replaced = f"{marker.parent}: {REPLACED[0]}. {REPLACED[1]}"
    missing = {Path(file.path): f"{file}: {MISSING[0]}. {MISSING[1]}" for file in listed.files}

    def check(_: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        if not marker.exists() or hashlib.sha256(marker.read_bytes()).hexdigest() != version:
            raise RuntimeError(replaced)
        for file, message in missing.items():
            if not file.exists():
                raise RuntimeError(message)
        yield from ()

    if is_remote():  # Sail passes over a file that is missing, and would count the rest.
        return spark.range(0, 1, 1, 1).mapInArrow(check, rows.schema).union(rows)
    # Apache Spark fails on a missing file by itself, and would take seconds to start Python for the check above.
    found = spark.read.format("binaryFile").load(f"file://{marker}")
    failing = found.where(F.assert_true(F.sha2("content", 256) == version, replaced).isNotNull())
    return _without_rows(failing, rows.schema).union(rows)


def _without_rows(empty: DataFrame, schema: StructType) -> DataFrame:
    return empty.select([F.lit(None).cast(field.dataType).alias(field.name) for field in schema])


def _read(spark: SparkSession, listed: Listed, files: list[Location]) -> DataFrame:
    schema = listed.schema
    if _engine_can_read(listed):
        reader = spark.read.schema(from_arrow_schema(schema))
        if not is_remote():  # A caller's session may have been told to pass over such files.
            reader = reader.options(ignoreMissingFiles=False, ignoreCorruptFiles=False)
        return reader.parquet(*(f"file://{file.path}" for file in files))

    # Apache Spark needs further jars for S3, and each engine has its own credentials. So tasks read the small columns,
    # and a bulky one is a function of the row's place, which the engine leaves out unless it is used.
    small = [name for name in schema.names if name not in _BULKY]

    def read(number: int) -> Iterator[pa.Table]:
        listed.require([files[number]])
        rows = _columns(files[number], tuple(small))
        yield rows.append_column("_file", pa.repeat(number, len(rows))).append_column("_row", pa.arange(0, len(rows)))

    def bulky(name: str) -> Any:
        fetch = F.udf(lambda n, row: _column(files[n], name)[row].as_py(), from_arrow_type(schema.field(name).type))
        return fetch("_file", "_row").alias(name)

    placed = pa.schema([*map(schema.field, small), ("_file", pa.int64()), ("_row", pa.int64())])
    rows = tasks.spread(spark, range(len(files)), read, placed)
    return rows.select(*(bulky(name) if name in _BULKY else name for name in schema.names))


def _columns(file: Location, names: tuple[str, ...]) -> pa.Table:
    def read(filesystem: FileSystem) -> pa.Table:
        with pq.ParquetFile(file.path, filesystem=filesystem) as parquet:
            return parquet.read(list(names))

    return file.with_filesystem(read)


@lru_cache(4)
def _column(file: Location, name: str) -> pa.ChunkedArray:
    return _columns(file, (name,))[name]
