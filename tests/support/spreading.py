"""Small jobs for the tests of the engine. They are in a module of their own so that another process can import them."""

import gc
import time
from unittest.mock import patch

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.engine import progress, tasks
from hasy_lake.engine.session import Engine
from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location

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


def run_until_reported(folder, text, spark=None):
    """Run three tasks as a step, the last of which waits until a report of progress holds `text`. Return the report."""
    seen = folder / "seen"

    def work(number):
        deadline = time.monotonic() + 60
        while number == 2 and not seen.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return number

    def note(template, line, **_):
        if text in line:
            seen.write_text(line)

    with patch.object(progress, "INTERVAL", 0.05), patch.object(progress.log, "debug", note):
        engine = Engine(Lake(Location(str(folder))), session=spark)
        with engine, progress.reporting("publish mine"):
            tasks.arrays(engine.spark, [0, 1, 2], work)
    return seen.read_text()
