"""The Spark session, which is imported and started only when a step has work to do."""

import os
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hasy_lake.engine import embedded, progress
from hasy_lake.engine.settings import NO_BLIND_BROADCAST, overriding
from hasy_lake.engine.workers import Workers
from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"
"""The variable that an embedded session sets for this process and its children.

Apache Spark does not start under it.
"""


class Engine:
    """The Spark session of one run, which is started at its first use.

    It is the embedded engine, unless a master is named, `spark-submit` started the program, or the program has a
    session already. Leaving the `with` block stops an Apache Spark session that was started here, and gives a
    caller's session its own settings back. Unless `writes`, the engine writes nothing to the lake.
    """

    def __init__(
        self, lake: Lake, master: str | None = None, session: "SparkSession | None" = None, writes: bool = True
    ) -> None:
        is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
        self._lake = lake
        self._master = master or (None if is_submitted else os.environ.get("MASTER"))
        self._session = session or (None if self._master else _callers_session())
        self.is_embedded = not (self._session or self._master or is_submitted)
        self._owns_session = not (self._session or self.is_embedded)
        self._writes = writes
        self._is_prepared = False
        self._changes = ExitStack()
        self._starting = threading.Lock()
        self._failure: BaseException | None = None
        self._log: Path | None = None
        """Apache Spark's log, if it was started here."""

    @property
    def steps_at_once(self) -> int:
        """How many steps may run side by side. One task streams an archive, so a single step would leave cores idle."""
        return max(2, embedded.CORES) if self.is_embedded else 8

    def __enter__(self) -> Self:
        self._connect_mode = os.environ.pop(_CONNECT_MODE, None) if self._owns_session else None
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with suppress(Exception):  # The session may have died, which is then the error to show.
            self._changes.close()
        if self._session and self._owns_session:
            with suppress(Exception):
                self._session.stop()
        if self._log and not self._writes and error is None:
            shutil.rmtree(self._log.parent, ignore_errors=True)
        if self._connect_mode:
            os.environ[_CONNECT_MODE] = self._connect_mode

    def expect_tasks(self) -> None:
        """Start the embedded engine's workers early, so that they get ready while the driver imports pyspark."""
        with self._starting:
            if self.is_embedded and not self._failure:
                embedded.start_workers()

    @property
    def spark(self) -> "SparkSession":
        """The session. If starting it has failed once, every later use raises that same error."""
        with self._starting:
            if self._failure:
                raise self._failure
            try:
                self._session = self._session or self._start()
                if not self.is_embedded:
                    self._prepare(self._session)
            except BaseException as error:
                self._failure = error
                raise
            return self._session

    def cancel(self) -> None:
        """Stop the tasks that are running, and let no further ones start."""
        self._failure = KeyboardInterrupt()
        if self.is_embedded and Workers.running:
            Workers.running.stop()
        elif self._session and self._owns_session:
            with suppress(Exception):
                self._session.interruptAll()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn a failure of Spark in the block into a LakeError of a few lines."""
        try:
            yield
        except Exception as error:
            is_sparks = type(error).__module__.startswith(("pyspark", "py4j")) or isinstance(error, ConnectionError)
            if not is_sparks or os.environ.get("HASY_LAKE_TRACEBACK"):
                raise
            from hasy_lake.engine.tasks import failure_in

            if not failure_in(error) and re.search("No space left on device|Disk quota exceeded", root_cause(error)):
                raise self._full_scratch_folder() from None
            log = str(self._log) if self._log else None
            fix = "Run the command again: finished steps are kept. HASY_LAKE_TRACEBACK=1 shows more."
            raise failure_in(error) or LakeError(f"Spark failed: {root_cause(error)}", fix, log) from None

    def _full_scratch_folder(self) -> LakeError:
        """Return the error for a full disk.

        Tasks report their own writes to the lake, so this is about temporary files.
        """
        if self.is_embedded:
            return LakeError.full_temporary_folder()
        fix = "Free some space there, or set SPARK_LOCAL_DIRS on each machine to a folder on a larger disk."
        return LakeError("Spark's folder for temporary files is full", fix, os.environ.get("SPARK_LOCAL_DIRS"))

    def _start(self) -> "SparkSession":
        if self.is_embedded:
            return embedded.session()
        from hasy_lake.engine import apache, cluster

        if self._master and self._master.startswith("sc://"):
            return cluster.connect(self._master)
        folder = self._lake.scratch if self._writes else Path(tempfile.mkdtemp(prefix="hasy-lake-log-"))
        self._log = folder / "spark.log"
        return apache.start(self._master, self._log)

    def _prepare(self, spark: "SparkSession") -> None:
        """Get a session other than the embedded one ready for the tasks of the step that asks for it."""
        from pyspark.sql.utils import is_remote

        from hasy_lake.engine import cluster

        if not is_remote():
            progress.follow_jobs(spark.sparkContext)
        if self._is_prepared:
            return
        if self._writes and not self._owns_session:
            self._changes.enter_context(overriding(spark, NO_BLIND_BROADCAST))
        if self._writes and is_remote():
            handler: Any = progress.note_stages  # pyspark documents a plain function here, but declares a class.
            spark.registerProgressHandler(handler)
            self._changes.callback(spark.removeProgressHandler, handler)
        if cluster.has_executors(spark):
            if self._writes:
                cluster.prepare_to_write(spark, self._lake)
            elif self._owns_session or not can_read(self._lake.root):
                # A caller's session that reads the files by itself needs no Python on its executors.
                cluster.prepare_to_read(spark, self._lake)
        self._is_prepared = True


def can_read(place: Location) -> bool:
    """Whether an engine can read the files at this place by itself. Otherwise tasks read them.

    An engine needs further setup for S3, and takes some characters of a path for a pattern.
    """
    return not (place.bucket or re.search(r"[][{}*?\\%#,]", place.path))


def _callers_session() -> "SparkSession | None":
    """Return the Spark session that the calling program has started, if it has one.

    pyspark's functions serve one kind of session in a process, so the embedded one could not be started beside it.
    """
    if "pyspark.sql" in sys.modules and not embedded.has_session():
        with suppress(Exception):  # `active` raises if there is no session.
            return sys.modules["pyspark.sql"].SparkSession.active()
    return None


def root_cause(error: Exception) -> str:
    """Return the message of the last exception in Spark's error text, which nests Java's and Python's stack traces."""
    text = ""
    with suppress(Exception):  # Py4J asks the JVM for the text.
        text = str(error)
    causes = re.findall(r"^(?:Caused by: |: )?[\w.]*(?:Exception|Error): (.+)$", text, re.MULTILINE)
    if causes:
        return str(causes[-1][:300])
    if type(error).__module__.startswith("pyspark"):
        return text.partition("\n")[0][:300]
    return "its Java process ended"
