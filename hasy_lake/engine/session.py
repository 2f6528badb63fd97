"""The Spark session, which is imported and started only when a step has work to do."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Self

from hasy_lake.errors import LakeError
from hasy_lake.lake.layout import Lake

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Engine:
    # One task streams a compressed archive, so one step at a time would leave most cores idle.
    steps_at_once = 8

    def __init__(self, lake: Lake, master: str | None = None) -> None:
        self._lake = lake
        self._master = master
        self._session: SparkSession | None = None
        self._is_own = False
        self._starting = threading.Lock()
        self._failure: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._session and self._is_own:
            with suppress(Exception):  # It may have died, which is then the error to show.
                self._session.stop()

    @property
    def spark(self) -> "SparkSession":
        with self._starting:
            if self._failure:
                raise self._failure
            try:
                self._session = self._session or self._start()
            except BaseException as error:
                self._failure = error
                raise
            return self._session

    def cancel(self) -> None:
        if self._session:
            with suppress(Exception):
                self._session.sparkContext.cancelAllJobs()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Put a failure of Spark itself into a few lines."""
        try:
            yield
        except Exception as error:
            is_sparks = type(error).__module__.startswith(("pyspark", "py4j")) or isinstance(error, ConnectionError)
            if not is_sparks or os.environ.get("HASY_LAKE_TRACEBACK"):
                raise
            fix = "See Spark's log, and run the command again: finished steps are kept."
            raise LakeError(f"Spark failed: {_root_cause(error)}", fix, str(self._lake.scratch / "spark.log")) from None

    def _start(self) -> "SparkSession":
        from pyspark.sql import SparkSession

        from hasy_lake.engine import apache

        if active := SparkSession._instantiatedSession:
            return active
        self._is_own = True
        return apache.start(self._master, self._lake, self._lake.scratch / "spark.log")


def _root_cause(error: Exception) -> str:
    """The last exception that Spark's text names. It nests Java's and Python's stack traces."""
    text = ""
    with suppress(Exception):  # Py4J asks the JVM for the text.
        text = str(error)
    causes = re.findall(r"^(?:Caused by: |: )?[\w.]*(?:Exception|Error): (.+)$", text, re.MULTILINE)
    if causes or type(error).__module__.startswith("pyspark"):
        return (causes[-1] if causes else text.partition("\n")[0])[:300]
    return "its Java process ended"
