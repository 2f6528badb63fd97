"""Handing each task its own item.

A function that closed over the list of items would carry the whole list to every task.
"""

import itertools
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.utils import is_remote

from hasy_lake.engine.embedded import CORES, is_its_session, workers_of
from hasy_lake.engine.settings import overriding

_MOST_THREADS = 4 * CORES
"""The most partitions to ask of Sail. It gives each a thread at once, with some megabytes, for each use in a query."""
_STRIDE_BITS = 24
"""With so many numbers for each item, Spark expects a task to give 128 MB, which is about the largest shard."""
_PARTITION_FOR_EACH_BATCH = {"spark.sql.execution.arrow.localRelationThreshold": "0"}
"""With this, Apache Spark makes a partition of each Arrow batch, and assumes nothing about the size of what follows."""
_changing_settings = Lock()


def distribute(spark: SparkSession, items: Sequence[Any]) -> tuple[DataFrame, Callable[[Any], bytes]]:
    """Return a DataFrame with one cell for each item, and a function that turns a cell into the pickled item."""
    # A range takes a few bytes, however long it is. So it can travel with the function, and may outlive this call in a
    # view that only the engine holds.
    if not items or (is_remote() and isinstance(items, range)):
        return _numbers(spark, len(items)), lambda number: cloudpickle.dumps(items[number])
    if workers_of(spark):
        kept = _KeptItems(items)
        return _numbers(spark, len(items)), lambda number: cloudpickle.dumps(kept.items[number])
    table = pa.Table.from_batches([pa.record_batch({"item": [cloudpickle.dumps(item)]}) for item in items])
    if is_remote():  # A Spark Connect server does not keep the batches apart.
        return spark.createDataFrame(table).repartition(len(items)), bytes
    with _changing_settings, overriding(spark, _PARTITION_FOR_EACH_BATCH):
        return spark.createDataFrame(table), bytes


def _numbers(spark: SparkSession, count: int) -> DataFrame:
    """Return a DataFrame of the numbers below `count`, each in a partition of its own if there may be so many."""
    if is_its_session(spark):
        return spark.range(0, count, 1, min(count, _MOST_THREADS))
    if not count or spark.conf.get("spark.sql.autoBroadcastJoinThreshold", None) == "-1":
        return spark.range(0, count, 1, count)
    # This is a caller's session, which runs the query later and with its own settings. Spark judges the size of the
    # tasks' rows by that of the range, whatever a filter leaves of it. So a long range prevents a broadcast.
    long_range = spark.range(0, count << _STRIDE_BITS, 1, count)
    return long_range.where(F.col("id") % (1 << _STRIDE_BITS) == 0).select(F.shiftright("id", _STRIDE_BITS))


class _KeptItems:
    """Items that stay in this process, where the embedded engine's functions run. Only their key is ever pickled.

    They are kept for as long as a DataFrame that was made from them.
    """

    _keys = itertools.count()
    _by_key: "WeakValueDictionary[int, _KeptItems]" = WeakValueDictionary()

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = list(items)
        self._key = next(self._keys)
        self._by_key[self._key] = self

    def __reduce__(self) -> tuple[Callable[[int], "_KeptItems"], tuple[int]]:
        return _kept_under, (self._key,)


def _kept_under(key: int) -> _KeptItems:
    return _KeptItems._by_key[key]
