"""Running plain Python over Arrow batches in Spark's tasks, with errors that stay readable."""

import io
import json
import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import cloudpickle
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel
from pyspark.resource import ResourceProfile
from pyspark.sql import DataFrame, GroupedData, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.utils import is_remote

from hasy_lake.engine.embedded import workers_of
from hasy_lake.engine.items import distribute
from hasy_lake.engine.progress import Round
from hasy_lake.engine.workers import Work, Workers
from hasy_lake.errors import LakeError

Item = TypeVar("Item")
Result = TypeVar("Result", bound=BaseModel)

_RESULT = pa.schema([("number", pa.int64()), ("result", pa.binary())])
_MOST_TERMS = 16
"""The most partial sums that `total` brings to the driver from Apache Spark."""
_MARK = "hasy-lake-error:"


def spread(
    spark: SparkSession,
    items: Sequence[Item],
    produce: Callable[[Item], Iterable[pa.Table]],
    schema: pa.Schema,
    needs: ResourceProfile | None = None,
) -> DataFrame:
    """Return a DataFrame of the rows that `produce` gives for each item.

    Each item is a task of its own, which is sent that item and `produce`. So whatever only one task needs belongs in
    its item, and not in what `produce` closes over. `needs` asks a cluster for more than a core, such as a GPU.
    """
    cells, pickled_item = distribute(spark, items)
    code = cloudpickle.dumps(produce)
    progress = Round(len(items))

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with _sent_to_driver():
            for batch in batches:
                for cell in batch.column(0).to_pylist():
                    progress.advance(0)
                    for rows in _run_in_worker(partial(_call, code, pickled_item(cell))):
                        # Spark matches columns by position, and casts nothing.
                        yield from rows.select(schema.names).cast(schema).to_batches()
                    progress.advance()

    return cells.mapInArrow(task, from_arrow_schema(schema), profile=needs)


def by_group(
    rows: DataFrame, key: str, tasks: int, work: Callable[[pa.Table], pa.Table], schema: pa.Schema
) -> DataFrame:
    """Group the rows by `key`, a column of whole numbers, and return a DataFrame of what `work` makes of each group."""

    def task(group: pa.Table) -> pa.Table:
        with _sent_to_driver():
            return work(group)

    if workers_of(rows.sparkSession):
        return _by_group_on_workers(rows.groupBy(key), lambda group: [task(group)], schema, Round(max(tasks, 1)))
    if not is_remote():  # Apache Spark would hash the keys and merge small tasks, and so leave cores idle.
        rows = rows.repartitionById(max(tasks, 2), key)
    return rows.groupBy(key).applyInArrow(task, from_arrow_schema(schema))


def _by_group_on_workers(groups: GroupedData, work: Work, schema: pa.Schema, progress: Round) -> DataFrame:
    """Run `work` on each group in the worker processes, side by side.

    Sail takes the groups of one partition in turn. So a first function only starts each group's work, and a second one
    waits for the results.
    """

    def start(group: pa.Table) -> pa.Table:
        assert Workers.running
        progress.advance(0)
        return pa.table({"ticket": [Workers.running.start(work, group, progress.advance)]})

    def finish(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        assert Workers.running
        with _sent_to_driver():
            for ticket in [ticket for batch in batches for ticket in batch["ticket"].to_pylist()]:
                yield from (batch for rows in Workers.running.finish(ticket) for batch in rows.to_batches())

    return groups.applyInArrow(start, "ticket long").mapInArrow(finish, from_arrow_schema(schema))


def for_each(
    spark: SparkSession,
    items: Sequence[Item],
    work: Callable[[Item], Result],
    result: type[Result],
    needs: ResourceProfile | None = None,
) -> list[Result]:
    """Run `work` on each item in a task of its own, and return the results in the items' order."""
    answers = _bytes_for_each(spark, items, lambda item: work(item).model_dump_json().encode(), needs)
    return [result.model_validate_json(answer) for answer in answers]


def for_each_shard(
    rows: DataFrame, count: int, work: Callable[[int, pa.Table], Result], result: type[Result]
) -> list[Result]:
    """Bring together the rows of each `shard`, a column that runs from 0 to `count`, and run `work` on them."""

    def task(shard: pa.Table) -> pa.Table:
        number = shard["shard"][0].as_py()
        return pa.table([[number], [work(number, shard.drop_columns("shard")).model_dump_json()]], _RESULT)

    return list(map(result.model_validate_json, _collect(by_group(rows, "shard", count, task, _RESULT))))


def arrays(spark: SparkSession, items: Sequence[Item], work: Callable[[Item], NDArray[Any]]) -> list[NDArray[Any]]:
    """Run `work` on each item in a task of its own, and return the arrays in the items' order."""

    def saved(item: Item) -> bytes:
        file = io.BytesIO()
        np.save(file, work(item))
        return file.getvalue()

    return [np.load(io.BytesIO(data), allow_pickle=False) for data in _bytes_for_each(spark, items, saved)]


def total(spark: SparkSession, items: Sequence[Item], work: Callable[[Item], NDArray[Any]]) -> NDArray[Any]:
    """Return the sum of what `work` gives for each item.

    Tasks add up most of it, so the driver holds only a few terms.
    """
    workers = workers_of(spark)
    terms = min(len(items), workers.count if workers else _MOST_TERMS)
    shares = [items[start::terms] for start in range(terms)]
    return np.sum(arrays(spark, shares, lambda share: np.asarray(sum(map(work, share)))), axis=0)


def failure_in(error: BaseException) -> LakeError | None:
    """Recover the LakeError that a task raised from the error that Spark makes of it, or return None."""
    match = re.search(f"{_MARK}([0-9a-f]+)", str(error))
    return LakeError(*json.loads(bytes.fromhex(match[1]))) if match else None


def _call(function: bytes, item: bytes) -> Iterable[pa.Table]:
    """Call a function with an item. The driver has pickled both, as Spark does with every function that it sends."""
    tables: Iterable[pa.Table] = pickle.loads(function)(pickle.loads(item))
    return tables


def _run_in_worker(work: Work) -> Iterable[pa.Table]:
    """Run `work` in a worker process on the embedded engine. On Apache Spark, the task is in one already."""

    def guarded() -> Iterator[pa.Table]:
        with _sent_to_driver():
            yield from work()

    return Workers.running.run(guarded) if Workers.running else work()


def _bytes_for_each(
    spark: SparkSession, items: Sequence[Item], work: Callable[[Item], bytes], needs: ResourceProfile | None = None
) -> list[bytes]:
    def produce(numbered: tuple[int, Item]) -> list[pa.Table]:
        number, item = numbered
        return [pa.table([[number], [work(item)]], _RESULT)]

    return _collect(spread(spark, list(enumerate(items)), produce, _RESULT, needs))


def _collect(results: DataFrame) -> list[bytes]:
    """Bring the tasks' results to the driver, in the order of their numbers."""
    try:
        return [bytes(row.result) for row in sorted(results.collect())]
    except Exception as error:
        raise (failure_in(error) or error) from None


@contextmanager
def _sent_to_driver() -> Iterator[None]:
    """Encode a LakeError or OSError of the block, so that `failure_in` can recover it on the driver.

    Spark passes a task's exception on as text, wrapped in two tracebacks. Hexadecimal digits survive that intact.
    """
    try:
        yield
    except (LakeError, OSError) as error:
        known = error if isinstance(error, LakeError) else LakeError.from_system(error)
        fields = json.dumps([known.cause, known.fix, known.file, known.source])
        raise RuntimeError(_MARK + fields.encode().hex()) from error
