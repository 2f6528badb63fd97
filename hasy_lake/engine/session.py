"""The Spark session, which is imported and started only when a step has work to do."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hasy_lake.engine import embedded
from hasy_lake.engine.workers import Workers
from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"
"""An embedded session sets it for this process and its children. Apache Spark does not start under it."""


class Engine:
    """The embedded engine, unless a master is named, `spark-submit` started the program, or it has a session."""

    def __init__(self, lake: Lake, master: str | None = None, session: "SparkSession | None" = None) -> None:
        is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
        self._lake = lake
        self._master = master or (None if is_submitted else os.environ.get("MASTER"))
        self._session = session or (None if self._master else _callers_session())
        self.is_embedded = not (self._session or self._master or is_submitted)
        self._is_own = not (self._session or self.is_embedded)
        self._starting = threading.Lock()
        self._failure: BaseException | None = None

    @property
    def steps_at_once(self) -> int:
        """One task streams a compressed archive, so one step at a time would leave most cores idle."""
        return max(2, embedded.CORES) if self.is_embedded else 8

    def __enter__(self) -> Self:
        self._connect_mode = os.environ.pop(_CONNECT_MODE, None) if self._is_own else None
        return self

    def __exit__(self, *_: object) -> None:
        if self._session and self._is_own:
            with suppress(Exception):  # It may have died, which is then the error to show.
                self._session.stop()
        if self._connect_mode:
            os.environ[_CONNECT_MODE] = self._connect_mode

    def expect_tasks(self) -> None:
        """The workers then start while the driver imports pyspark."""
        with self._starting:
            if self.is_embedded and not self._failure:
                embedded.start_workers()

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
        self._failure = KeyboardInterrupt()
        if self.is_embedded and Workers.running:
            Workers.running.stop()
        elif self._session and self._is_own:
            with suppress(Exception):
                self._session.interruptAll()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Put a failure of Spark itself into a few lines."""
        try:
            yield
        except Exception as error:
            is_sparks = type(error).__module__.startswith(("pyspark", "py4j")) or isinstance(error, ConnectionError)
            if not is_sparks or os.environ.get("HASY_LAKE_TRACEBACK"):
                raise
            from hasy_lake.engine.tasks import failure_in

            if not failure_in(error) and re.search("No space left on device|Disk quota exceeded", root_cause(error)):
                raise self._full_scratch_folder() from None
            log = str(self._log) if self._is_own and self._log.exists() else None
            fix = "Run the command again: finished steps are kept. HASY_LAKE_TRACEBACK=1 shows more."
            raise failure_in(error) or LakeError(f"Spark failed: {root_cause(error)}", fix, log) from None

    def _full_scratch_folder(self) -> LakeError:
        """Tasks write the lake and report their own errors, so an engine itself writes nothing but temporary files."""
        if self.is_embedded:
            return LakeError.full_temporary_folder()
        fix = "Free some space there, or set SPARK_LOCAL_DIRS on each machine to a folder on a larger disk."
        return LakeError("Spark's folder for temporary files is full", fix, os.environ.get("SPARK_LOCAL_DIRS"))

    @property
    def _log(self) -> Path:
        return self._lake.scratch / "spark.log"

    def _start(self) -> "SparkSession":
        if self.is_embedded:
            return embedded.session()
        from hasy_lake.engine import apache, cluster

        if self._master and self._master.startswith("sc://"):
            return cluster.connect(self._master, self._lake)
        return apache.start(self._master, self._lake, self._log)


def _callers_session() -> "SparkSession | None":
    """pyspark's functions serve one kind of session in a process, so the embedded one cannot stand beside another."""
    if "pyspark.sql" in sys.modules and not embedded.session.cache_info().currsize:
        with suppress(Exception):  # It raises if there is none.
            return sys.modules["pyspark.sql"].SparkSession.active()
    return None


def root_cause(error: Exception) -> str:
    """The last exception that Spark's text names. It nests Java's and Python's stack traces."""
    text = ""
    with suppress(Exception):  # Py4J asks the JVM for the text.
        text = str(error)
    causes = re.findall(r"^(?:Caused by: |: )?[\w.]*(?:Exception|Error): (.+)$", text, re.MULTILINE)
    if causes or type(error).__module__.startswith("pyspark"):
        return (causes[-1] if causes else text.partition("\n")[0])[:300]
    return "its Java process ended"
