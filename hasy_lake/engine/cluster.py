"""Executors on other machines: sending them the package, and checking them before they get any work."""

import logging
import shutil
import socket
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa
from pyspark.sql import SparkSession

from hasy_lake.engine.embedded import remote_session
from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

PATIENCE = 45
"""The seconds after which the user is told that no executor has answered."""
# pyarrow writes its version into a footer, and the others decode and encode.
BYTE_DECIDING_LIBRARIES = ("pyarrow", "pillow", "opencv-python-headless")
_PYTHON_FIX = "Install requirements.txt on every worker, and name that Python in PYSPARK_PYTHON. See docs/cluster.md."


def connect(url: str, lake: Lake) -> SparkSession:
    """Connect to a Spark Connect server that somebody else runs, and prepare its executors."""
    address = urlsplit(url.partition(";")[0])
    try:  # pyspark would go on trying for ten minutes, and say nothing.
        socket.create_connection((address.hostname, address.port or 15002), timeout=10).close()
    except (OSError, ValueError) as error:
        fix = "Start the server, or correct --master or MASTER."
        raise LakeError(f"no Spark Connect server answers ({error})", fix, f"sc://{address.netloc}") from None
    spark = remote_session(url)

    def ship(archive: str) -> None:
        with suppress(Exception):  # Sail takes no files. The check below then tells if it lacks hasy-lake.
            spark.addArtifact(archive, pyfile=True)

    prepare(spark, lake, ship, tasks=8)
    return spark


def prepare(spark: SparkSession, lake: Lake, ship: Callable[[str], None], tasks: int) -> None:
    """Send hasy-lake to the executors with `ship`, and check that they can run it and can see the lake.

    Executors then run the driver's code, whether or not they have a hasy-lake of their own. Each check is made in
    `tasks` tasks.
    """
    package = Path(__file__).parents[1]
    if package.is_dir():  # Otherwise it came through --py-files, and Spark has shipped it.
        ship(shutil.make_archive(str(lake.scratch / "hasy_lake"), "zip", package.parent, package.name))
    # Spark waits for executors for ever, and says so only in its log.
    notice = threading.Timer(PATIENCE, log.warning, ["No executor has answered yet. Has the cluster free cores?"])
    notice.daemon = True
    notice.start()
    probe = lake.root / ".work" / "probe"
    try:
        _check_libraries(spark, tasks)
        text = uuid.uuid4().hex.encode()
        probe.write(text)
        if fault := _on_executors(spark, tasks, lambda: _fault_reading(probe, text)):
            fix = "Put it on S3, or on a file system that every machine mounts at this path."
            if lake.root.bucket:
                fix = "Give them credentials and the endpoint. They do not inherit the driver's environment."
            raise LakeError(f"the executors cannot see the lake ({fault})", fix, str(lake.root))
    finally:
        notice.cancel()
        probe.delete()


def _check_libraries(spark: SparkSession, tasks: int) -> None:
    """Fail unless the executors have the driver's versions of the libraries that decide a shard's bytes."""
    wanted = {name: version(name) for name in BYTE_DECIDING_LIBRARIES}

    # Spark sends a nested function by value, so this runs even where the package cannot be imported.
    def fault() -> str | None:
        from importlib import import_module, metadata

        try:
            import_module("hasy_lake.engine.tasks")
            installed = {name: metadata.version(name) for name in wanted}
        except ImportError as error:
            return f"cannot run hasy-lake: {error}"
        differing = [
            f"{name} {installed[name]}, not {wanted[name]}" for name in wanted if installed[name] != wanted[name]
        ]
        return f"would write other bytes than the driver's: it has {differing[0]}" if differing else None

    if problem := _on_executors(spark, tasks, fault):
        raise LakeError(f"the executors' Python {problem}", _PYTHON_FIX)


def _fault_reading(file: Location, expected: bytes) -> str | None:
    """Return why this machine cannot read `expected` from `file`, or None if it can."""
    try:
        return None if file.read() == expected else "they have another folder at its path"
    except OSError as error:
        return error.strerror or str(error)


def _on_executors(spark: SparkSession, tasks: int, check: Callable[[], str | None]) -> str | None:
    """Run `check` in this many tasks, and return the first fault that it reports."""

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (pa.record_batch({"fault": [check() or ""]}) for _ in batches)

    faults = spark.range(0, tasks, 1, tasks).mapInArrow(task, "fault string").collect()
    return next((row.fault for row in faults if row.fault), None)
