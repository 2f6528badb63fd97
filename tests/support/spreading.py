"""Small jobs for the tests of the engine. They are in a module of their own so that another process can import them."""

import gc

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.engine import tasks

NUMBERS = pa.schema([("n", pa.int64())])


def numbers(items, spark=None):
    return tasks.spread(spark or SparkSession.active(), items, lambda number: [pa.table({"n": [number]})], NUMBERS)


def items_unpickled(folder, spark=None):
    """Spread five items, and return the rows and how often any process has unpickled an item."""

    def arrive(number):
        with (folder / "arrivals").open("a") as arrivals:
            arrivals.write("x")
        return number

    class Item(int):
        def __reduce__(self):
            return arrive, (int(self),)

    rows = numbers(list(map(Item, range(5))), spark).select("n")
    gc.collect()  # The items have to last as long as a DataFrame that was derived from theirs.
    return sorted(row.n for row in rows.collect()), len((folder / "arrivals").read_text())


def partitions_of(items):
    return [row[0] for row in numbers(items).select(F.spark_partition_id()).collect()]
