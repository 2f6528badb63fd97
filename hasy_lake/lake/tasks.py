"""Running plain Python over Arrow batches in Spark's tasks, with errors that stay readable."""

import json
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import pyarrow as pa
from py4j.protocol import Py4JError
from pydantic import BaseModel
from pyspark import TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from hasy_lake.errors import LakeError

Item = TypeVar("Item")
Summand = TypeVar("Summand")
Result = TypeVar("Result", bound=BaseModel)

_RESULT = pa.schema([("result", pa.string())])
_TERMS_PER_TASK = 2
_MARK = "hasy-lake-error:"


def spread(
    spark: SparkSession, items: Sequence[Item], produce: Callable[[Item], Iterable[pa.Table]], schema: pa.Schema
) -> DataFrame:
    """The rows that `produce` gives for each item, one task an item."""

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with _sent_to_driver():
            for batch in batches:
                for index in batch["id"].to_pylist():
                    for rows in produce(items[index]):
                        # Spark matches columns by position, and casts nothing.
                        yield from rows.select(schema.names).cast(schema).to_batches()

    return spark.range(len(items), numPartitions=len(items)).mapInArrow(task, from_arrow_schema(schema))


def for_each(
    spark: SparkSession, items: Sequence[Item], work: Callable[[Item], Result], result: type[Result]
) -> list[Result]:
    """Run `work` on each item, one task an item."""
    return _collect(spread(spark, items, lambda item: [_as_row(work(item))], _RESULT), result)


def for_each_shard(
    rows: DataFrame, count: int, work: Callable[[int, pa.Table], Result], result: type[Result]
) -> list[Result]:
    """Bring together the rows of each `shard`, a column that runs from 0 to `count`, and run `work` on them."""

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context is not None
        if held := list(batches):
            with _sent_to_driver():
                shard = pa.Table.from_batches(held).drop_columns("shard")
                yield from _as_row(work(context.partitionId(), shard)).to_batches()

    return _collect(rows.repartitionById(count, "shard").mapInArrow(task, from_arrow_schema(_RESULT)), result)


def total(spark: SparkSession, items: Sequence[Item], work: Callable[[Item], Summand]) -> Summand:
    """The sum of what `work` gives for each item. Executors add up most of it, so the driver holds a few terms."""

    def task(item: Item) -> Summand:
        with _sent_to_driver():
            return work(item)

    with _from_tasks():
        return (
            spark.sparkContext.parallelize(items, math.ceil(len(items) / _TERMS_PER_TASK))
            .map(task)
            .treeReduce(operator.add)
        )


def _as_row(result: BaseModel) -> pa.Table:
    return pa.table([[result.model_dump_json()]], _RESULT)


def _collect(results: DataFrame, result: type[Result]) -> list[Result]:
    with _from_tasks():
        return [result.model_validate_json(row.result) for row in results.collect()]


@contextmanager
def _from_tasks() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        if found := re.search(f"{_MARK}([0-9a-f]+)", str(error)):
            raise LakeError(*json.loads(bytes.fromhex(found[1]))) from None
        raise


@contextmanager
def _sent_to_driver() -> Iterator[None]:
    """Spark passes a task's exception on as text, wrapped in two tracebacks. Hex survives that intact."""
    try:
        yield
    except (LakeError, OSError) as error:
        known = error if isinstance(error, LakeError) else LakeError.from_system(error)
        fields = json.dumps([known.cause, known.fix, known.file, known.source])
        raise RuntimeError(_MARK + fields.encode().hex()) from error
