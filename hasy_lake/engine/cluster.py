"""Executors on other machines: sending them the package, and checking them before any work is."""

import logging
import shutil
import threading
import uuid
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

from pyspark.sql import SparkSession

from hasy_lake.errors import LakeError
from hasy_lake.lake.layout import Lake
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

PATIENCE = 45
# pyarrow writes its version into a footer, and the others decode and encode.
BYTE_DECIDING_LIBRARIES = ("pyarrow", "pillow", "opencv-python-headless")
_PYTHON_FIX = "Install requirements.txt on every worker, and name that Python in PYSPARK_PYTHON. See docs/cluster.md."


def prepare(spark: SparkSession, lake: Lake) -> None:
    _ship_package(spark, lake.scratch)
    # Spark waits for executors for ever, and says so only in its log.
    notice = threading.Timer(PATIENCE, log.warning, ["No executor has answered yet. Has the cluster free cores?"])
    notice.daemon = True
    notice.start()
    token = lake.root / ".work" / "probe"
    try:
        _check_libraries(spark)
        text = uuid.uuid4().hex.encode()
        token.write(text)
        if blind := _on_executors(spark, lambda: _fault_reading(token, text)):
            fix = "Put it on S3, or on a file system that every machine mounts at this path."
            if lake.root.bucket:
                fix = "Give them credentials and the endpoint. They do not inherit the driver's environment."
            raise LakeError(f"the executors cannot see the lake ({blind})", fix, str(lake.root))
    finally:
        notice.cancel()
        token.delete()


def _ship_package(spark: SparkSession, scratch: Path) -> None:
    """Executors run the driver's code, whether or not they have a hasy-lake of their own."""
    package = Path(__file__).parents[1]
    if package.is_dir():  # Otherwise it came through --py-files, and Spark has shipped it.
        spark.sparkContext.addPyFile(
            shutil.make_archive(str(scratch / "hasy_lake"), "zip", package.parent, package.name)
        )


def _check_libraries(spark: SparkSession) -> None:
    wanted = {name: version(name) for name in BYTE_DECIDING_LIBRARIES}

    # Spark sends a nested function by value, so this runs even where the package cannot be imported.
    def fault() -> str | None:
        from importlib import import_module, metadata

        try:
            import_module("hasy_lake.engine.tasks")
            found = {name: metadata.version(name) for name in wanted}
        except ImportError as error:
            return f"cannot run hasy-lake: {error}"
        differing = [f"{name} {found[name]}, not {wanted[name]}" for name in wanted if found[name] != wanted[name]]
        return f"would write other bytes than the driver's: it has {differing[0]}" if differing else None

    if found := _on_executors(spark, fault):
        raise LakeError(f"the executors' Python {found}", _PYTHON_FIX)


def _fault_reading(file: Location, expected: bytes) -> str | None:
    try:
        return None if file.read() == expected else "they have another folder at its path"
    except OSError as error:
        return error.strerror or str(error)


def _on_executors(spark: SparkSession, check: Callable[[], str | None]) -> str | None:
    """The first fault that `check` finds, in a task on every core."""

    def task(_: object) -> Iterator[str | None]:
        yield check()

    context = spark.sparkContext
    faults = context.parallelize([], context.defaultParallelism).mapPartitions(task).collect()
    return next(filter(None, faults), None)
