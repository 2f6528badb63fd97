"""SQL queries over a lake's tables. Nothing here takes the lock or writes to the lake."""

from contextlib import suppress
from fnmatch import fnmatchcase
from weakref import WeakKeyDictionary

import pyarrow as pa
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.utils import is_remote

from hasy_lake.engine import tasks
from hasy_lake.engine.session import root_cause
from hasy_lake.errors import LakeError
from hasy_lake.lake.inventory import Inventory
from hasy_lake.lake.manifest import digest
from hasy_lake.sql import statements
from hasy_lake.views import frames

_views_left_in: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()
"""The names, in lower case, under which `_leave_view` has put tables into each session."""


def query(spark: SparkSession, inventory: Inventory, text: str) -> DataFrame:
    """Check a user's SQL and return its result, which is not computed until it is used."""
    try:
        statement = statements.read(text)
    except ValueError as error:
        raise LakeError(str(error), f"Write one `select` over the lake's tables. {inventory.advice}") from None
    if isinstance(statement, statements.TableList):
        return _table_list(spark, inventory, statement.pattern)
    for qualified in statement.session_tables:
        if not _session_has(spark, qualified):
            raise LakeError(f"there is no table {qualified} in the session", inventory.advice)

    views, columns = _register_tables(spark, inventory, statement.tables)
    try:
        result = spark.sql(statement.for_engine(views))
        assert result.schema is not None  # This has the query checked now, and not at its first use.
    except PySparkException as error:
        known = [f"{table} has {', '.join(names)}." for table, names in sorted(columns.items())]
        raise _failure(error, text, *known, inventory.advice) from None
    return result


def _register_tables(
    spark: SparkSession, inventory: Inventory, typed_names: list[str]
) -> tuple[dict[str, str], dict[str, list[str]]]:
    """Make a view of each table that a statement names. Return the views by typed name, and each table's columns.

    No other table is opened, so one that is damaged stops only the queries that use it.
    """
    views: dict[str, str] = {}
    columns: dict[str, list[str]] = {}
    for typed in typed_names:
        name = inventory.resolve(typed)
        # A view that was left for another lake's table is not the caller's, and the next query may replace it.
        may_be_callers = name is None and typed.lower() not in _views_left_in.get(spark, ())
        if may_be_callers and _session_has(spark, statements.as_name(typed)):
            views[typed] = statements.as_name(typed)
            continue
        version = inventory.open(typed)
        rows = frames.table(spark, version)
        # A DataFrame may look its views up again at each use, so a view's name must never come to mean other files.
        views[typed] = f"hasy_lake_{digest([name, str(version.marker), version.marker_sha256])[:16]}"
        rows.createOrReplaceTempView(views[typed])
        _leave_view(rows, name or typed)
        columns[name or typed] = rows.columns
    if len({name.lower() for name in columns}) < len(columns):
        raise LakeError("two of its tables have names that differ only in case", "Rename one in the params file.")
    return views, columns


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
    """Compute what `query` returned for `text`: its first `most` rows, or all of them."""
    try:
        return (result.limit(most) if most else result).toArrow()
    except PySparkException as error:
        raise _failure(error, text) from None


def _failure(error: PySparkException, text: str, *hints: str) -> LakeError:
    """Return the error to show when the engine cannot plan or run the query `text`."""
    if task_error := tasks.failure_in(error):
        return task_error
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
                _leave_view(frames.table(spark, inventory.open(name)), name)
    alternatives = pattern.lower().split("|")
    names = [name for name in inventory.names if any(fnmatchcase(name.lower(), wanted) for wanted in alternatives)]
    listed = F.explode(F.array(*map(F.lit, names)).cast("array<string>"))
    return spark.range(1).select(F.lit(""), listed, F.lit(True)).toDF(*spark.sql("show tables").columns)
