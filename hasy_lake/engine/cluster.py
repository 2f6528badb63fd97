"""Executors on other machines: sending them the package, and checking them before they get any work."""

import atexit
import logging
import shutil
import socket
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit
from weakref import WeakSet

import cloudpickle
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from hasy_lake.engine import embedded
from hasy_lake.engine.settings import NO_BLIND_BROADCAST
from hasy_lake.errors import LakeError, blame_temporary_folder
from hasy_lake.lake.manifest import MANIFEST
from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

Check = Callable[[], tuple[str, str] | None]
"""A function for an executor to run, which returns the cause and the fix of a fault if it finds one."""

PATIENCE = 45
"""The seconds after which the user is told that no executor has answered."""
SETTLING = 2.0
"""Executors are taken to have registered once no new one has come for this many seconds."""
_CONNECT_TASKS = 8
"""The number of tasks that check a Spark Connect server, which does not say how many cores it has."""
# pyarrow writes its version into a footer, and the others decode, compute and encode pixels.
BYTE_DECIDING_LIBRARIES = (
    "pyarrow",
    "numpy",
    "pillow",
    "opencv-python-headless",
    "scikit-image",
    "pypdfium2",
    "pi-heif",
)
_PYTHON_FIX = "Install requirements.txt on every worker, and name that Python in PYSPARK_PYTHON. See docs/cluster.md."
_shipped_to: WeakSet[object] = WeakSet()


def connect(url: str) -> SparkSession:
    """Connect to a Spark Connect server that somebody else runs."""
    address = urlsplit(url.partition(";")[0])
    try:  # pyspark would go on trying for ten minutes, and say nothing.
        socket.create_connection((address.hostname, address.port or 15002), timeout=10).close()
    except (OSError, ValueError) as error:
        fix = "Start the server, or correct --master or MASTER."
        raise LakeError(f"no Spark Connect server answers ({error})", fix, f"sc://{address.netloc}") from None
    spark = embedded.remote_session(url)
    for key, value in NO_BLIND_BROADCAST.items():
        spark.conf.set(key, value)
    return spark


def has_executors(spark: SparkSession) -> bool:
    """Whether the session's tasks may run on other machines."""
    if is_remote():
        return not embedded.is_its_session(spark)
    return (spark.sparkContext.master or "local").partition("[")[0] != "local"


def prepare_to_write(spark: SparkSession, lake: Lake) -> None:
    """Send hasy-lake to the executors, and check that they would write the driver's bytes, and into this lake."""
    question, answer = lake.root / ".work" / "probe", lake.root / ".work" / "probe-answer"
    text = uuid.uuid4().hex.encode()
    try:
        question.write(text)
        _prepare(spark, BYTE_DECIDING_LIBRARIES, partial(_fault_copying, lake.root, question, answer, text))
    finally:
        with suppress(OSError):  # Storage that has just failed may fail again, and the first error says more.
            question.delete()
            answer.delete()


def prepare_to_read(spark: SparkSession, lake: Lake) -> None:
    """Send hasy-lake to the executors, and check that they can read the lake. Nothing is written to it."""
    files = (lake.root / layer / name for layer in ("published", "raw") for name in (lake.root / layer).files())
    manifest = next((file for file in files if file.name == MANIFEST), None)
    _prepare(spark, (), lambda: _fault_reading(lake.root, manifest) if manifest else None)


def _prepare(spark: SparkSession, libraries: Iterable[str], check_lake: Check) -> None:
    _ship(spark)
    check = _with_python_check(libraries, check_lake)
    # Spark waits for executors for ever, and says so only in its log.
    notice = threading.Timer(PATIENCE, log.warning, ["No executor has answered yet. Has the cluster free cores?"])
    notice.daemon = True
    notice.start()
    try:
        for tasks in _rounds(spark):
            _run_on_executors(spark, tasks, check)
            notice.cancel()
    finally:
        notice.cancel()


def _ship(spark: SparkSession) -> None:
    """Have the executors run the driver's code, whether or not they have a hasy-lake of their own."""
    receiver = spark if is_remote() else spark.sparkContext
    if receiver in _shipped_to or (archive := _zipped_package()) is None:
        return
    if is_remote():
        with suppress(Exception):  # Sail takes no files. The check then tells if it lacks hasy-lake.
            spark.addArtifact(archive, pyfile=True)
    else:
        spark.sparkContext.addPyFile(archive)
    _shipped_to.add(receiver)


@cache
def _zipped_package() -> str | None:
    """Return the path of a zip of this package, which lasts as long as the process, since executors may come late."""
    package = Path(__file__).parents[1]
    if not package.is_dir():  # It came through --py-files, and Spark has shipped it.
        return None
    with blame_temporary_folder():
        folder = tempfile.mkdtemp(prefix="hasy-lake-package-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        # Spark refuses a second file of one name, and the caller may have added a hasy_lake.zip.
        return shutil.make_archive(str(Path(folder, Path(folder).name)), "zip", package.parent, package.name)


def _rounds(spark: SparkSession) -> Iterator[int]:
    """Yield the number of tasks for each round of the check, until a round has had a task for every registered core.

    Waiting before the first round would not do, because a cluster may start no executor until there is a task for it.
    """
    if is_remote():
        yield _CONNECT_TASKS
        return
    context = spark.sparkContext

    def executors() -> int:
        return len(context.statusTracker().getExecutorInfos()) - 1  # The list includes the driver.

    checked = executors()
    yield max(context.defaultParallelism, checked)
    while (registered := executors()) > checked:
        checked, deadline = registered, time.monotonic() + SETTLING
        yield max(context.defaultParallelism, checked)
        time.sleep(max(0, deadline - time.monotonic()))


def _with_python_check(libraries: Iterable[str], check_lake: Check) -> Check:
    """Return a check that an executor can run hasy-lake and has the driver's `libraries`, and then of the lake."""
    wanted = {name: version(name) for name in libraries}
    pickled_check = cloudpickle.dumps(check_lake)

    # Spark sends a nested function by value, so this runs even where the package cannot be imported.
    def check() -> tuple[str, str] | None:
        import pickle
        from importlib import import_module, metadata

        try:
            import_module("hasy_lake.engine.tasks")
            installed = {name: metadata.version(name) for name in wanted}
        except ImportError as error:
            return f"the executors' Python cannot run hasy-lake: {error}", _PYTHON_FIX
        if differing := [name for name in wanted if installed[name] != wanted[name]]:
            listed = "; ".join(f"{name} {installed[name]}, not {wanted[name]}" for name in differing)
            return f"the executors' Python would write other bytes than the driver's: it has {listed}", _PYTHON_FIX
        of_lake: Check = pickle.loads(pickled_check)  # It is the driver's own code, which needs the package.
        return of_lake()

    return check


def _fault_reading(root: Location, file: Location, expected: bytes | None = None) -> tuple[str, str] | None:
    """Say why this machine cannot read a file of the lake at `root`, or finds other bytes in it than `expected`."""
    try:
        found = file.read()
        if expected is None or found == expected:
            return None
        reason = "they have another folder at its path"
    except (OSError, LakeError) as error:
        reason = _reason(error)
    fix = "Put it on S3, or on a file system that every machine mounts at this path."
    if root.bucket:
        fix = "Give them credentials and the endpoint. They do not inherit the driver's environment."
    return f"the executors cannot see the lake at {root} ({reason})", fix


def _fault_copying(root: Location, source: Location, target: Location, text: bytes) -> tuple[str, str] | None:
    """Say why this machine cannot read `text` from one file of the lake at `root`, or cannot write it to another."""
    if fault := _fault_reading(root, source, text):
        return fault
    try:
        target.write(text)
    except (OSError, LakeError) as error:
        fix = "Let the user that they run as write to that folder, and mount it for writing."
        if root.bucket:
            fix = "Give them credentials that may write to the bucket."
        return f"the executors cannot write to the lake at {root} ({_reason(error)})", fix
    return None


def _reason(error: OSError | LakeError) -> str:
    return error.cause if isinstance(error, LakeError) else error.strerror or str(error)


def _run_on_executors(spark: SparkSession, tasks: int, check: Check) -> None:
    """Run `check` in this many tasks, and fail with the first fault that it reports and the hosts that have it."""

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for _ in batches:
            if fault := check():
                yield pa.record_batch({"cause": [fault[0]], "fix": [fault[1]], "host": [socket.gethostname()]})

    faults = spark.range(0, tasks, 1, tasks).mapInArrow(task, "cause string, fix string, host string").collect()
    if faults:
        hosts = sorted({fault.host for fault in faults if fault.cause == faults[0].cause})
        raise LakeError(f"on {', '.join(hosts)}, {faults[0].cause}", faults[0].fix)
