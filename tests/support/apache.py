"""One session of Apache Spark for many tests, because starting a JVM takes longer than any test's work."""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from hasy_lake.engine.session import Engine
from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location


@contextmanager
def apache_session(folder):
    """Yield `call(function, *arguments)`, which runs a function in a process whose session is Apache Spark's.

    It takes another process because pyspark serves only one kind of session in each.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:

        def call(function, *arguments, **options):
            return process.submit(function, *arguments, **options).result()

        call(_start, folder)
        yield call


def _start(folder):
    """Start the session as `--master local[2]` does. Commands then find it as the process's active session."""
    sys.modules["pysail"] = None  # A command that turned to the embedded engine would fail.
    os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)
    lake = Lake(Location(str(folder)))
    assert Engine(lake, "local[2]").spark.sparkContext.master == "local[2]"
