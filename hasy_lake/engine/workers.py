"""Python processes for the embedded engine's tasks, as Apache Spark has for its own.

Sail runs Python on threads of one interpreter, which would keep all the decoding to one core.
"""

import gc
import itertools
import logging
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Semaphore
from typing import IO

import cloudpickle
import pyarrow as pa

from hasy_lake.errors import LakeError, blame_temporary_folder

log = logging.getLogger(__name__)

Work = Callable[..., Iterable[pa.Table]]

ATTEMPTS = 3
"""A task that has lost this many workers is taken to be the cause of their death."""
_SHARED_IMPORTS = ("pandas", "pyarrow.parquet", "hasy_lake.engine.tasks", "hasy_lake.sources.assemble")


class Workers:
    """A pool of worker processes. A worker that is killed is replaced, and its task is run again."""

    running: "Workers | None" = None
    """The pool of this process. It is set only in the process that holds the embedded engine."""

    def __init__(self, count: int) -> None:
        self.folder = _make_spill_folder()
        self.count = count
        self.is_stopped = False
        self._free = Semaphore(count)
        self._tickets = itertools.count()
        self._started: dict[int, Future[list[pa.Table]]] = {}
        self._threads = ThreadPoolExecutor(count)
        self._changing = Lock()
        self._parents: dict[Connection, subprocess.Popen[bytes]] = {}
        """The process that forked each worker. It leads the worker's process group."""
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        for worker in self._launch(count):
            self._idle.put(worker)

    def run(self, work: Work, given: pa.Table | None = None) -> Iterator[pa.Table]:
        """Run `work` in a worker, with `given` as its argument if there is one, and yield the tables that it gives.

        The tables wait in a file until the work has ended. So a slow consumer never keeps a worker from others, and
        nobody has seen the rows of an attempt that failed.
        """
        request = [cloudpickle.dumps(work), b"" if given is None else _packed(given)]
        with blame_temporary_folder(), tempfile.SpooledTemporaryFile(1 << 20) as spool:
            sizes, failure = self._complete(request, spool)
            if failure:
                raise RuntimeError(failure)
            spool.seek(0)
            yield from (_unpacked(spool.read(size)) for size in sizes)

    def _complete(self, request: list[bytes], spool: IO[bytes]) -> tuple[list[int], str]:
        """Have a worker answer the request, and put a new one in the place of each that is killed."""
        worker = self._idle.get()
        try:
            for attempt in range(1, ATTEMPTS + 1):
                try:
                    return _exchange(worker, request, spool)
                except (EOFError, ConnectionError):
                    worker = self._replace(worker)
                except BaseException:
                    worker = self._replace(worker)  # The next task would get the rest of this one's answer.
                    raise
                if attempt < ATTEMPTS:
                    log.warning("A worker process was killed. Its task is run again.")
        finally:
            self._idle.put(worker)
        cause = f"a worker process was killed in each of {ATTEMPTS} attempts at one task"
        raise LakeError(cause, "See that each core has 1 GB of memory.")

    def _launch(self, count: int) -> tuple[Connection, ...]:
        """Start a process that forks `count` workers, and return the connections to them."""
        ours, theirs = zip(*(Pipe() for _ in range(count)), strict=True)
        descriptors = [end.fileno() for end in theirs]
        call = f"serve({descriptors}, {self.folder!r})"
        code = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; {call}"
        threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")
        # The workers get a session of their own, so that Ctrl-C reaches the driver alone.
        parent = subprocess.Popen(
            [sys.executable, "-c", code],
            stdin=subprocess.PIPE,
            pass_fds=descriptors,
            env=os.environ | threads,
            start_new_session=True,
        )
        for end in theirs:
            end.close()
        self._parents.update(dict.fromkeys(ours, parent))
        return ours

    def _replace(self, worker: Connection) -> Connection:
        """Start a new worker in the place of this one, and return the connection to it."""
        with self._changing:
            if self.is_stopped:
                raise LakeError("the workers were stopped", "Run the command again.")
            (replacement,) = self._launch(1)
            worker.close()
            if (parent := self._parents.pop(worker)) not in self._parents.values():
                _kill_group(parent)
            return replacement

    def start(self, work: Work, given: pa.Table, when_done: Callable[[], None]) -> int:
        """Start `work` as soon as a worker is free, and return a ticket for `finish` without waiting for the result."""
        self._free.acquire()
        ticket = next(self._tickets)
        self._started[ticket] = self._threads.submit(lambda: list(self.run(work, given)))
        self._started[ticket].add_done_callback(lambda _: self._free.release())
        self._started[ticket].add_done_callback(lambda _: when_done())
        return ticket

    def finish(self, ticket: int) -> list[pa.Table]:
        """Wait for the work that `start` gave this ticket for, and return its tables."""
        return self._started.pop(ticket).result()

    def stop(self) -> None:
        with self._changing:
            if not self.is_stopped:
                self.is_stopped = True
                for parent in set(self._parents.values()):
                    _kill_group(parent)
                shutil.rmtree(self.folder, ignore_errors=True)


def _make_spill_folder() -> str:
    chosen, used = os.environ.get("TMPDIR"), tempfile.gettempdir()
    if chosen and Path(chosen).resolve() != Path(used).resolve():  # Python passes over such a folder without a word.
        log.warning("TMPDIR is %s, which is full, missing or read-only. Temporary files go to %s.", chosen, used)
    with blame_temporary_folder():
        return tempfile.mkdtemp(prefix="hasy-lake-spill-")


def _exchange(worker: Connection, request: list[bytes], spool: IO[bytes]) -> tuple[list[int], str]:
    """Send a request, and write the worker's tables to `spool`. Return their sizes, and the traceback of a failure."""
    spool.seek(0)
    for part in request:
        worker.send_bytes(part)
    sizes = [spool.write(message) for message in iter(worker.recv_bytes, b"")]
    return sizes, worker.recv_bytes().decode()


def _kill_group(parent: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(parent.pid, signal.SIGKILL)
    parent.communicate()


def serve(descriptors: list[int], folder: str) -> None:
    """Import once, fork a worker for each connection, and end them all when the driver ends, however it does."""
    # Left to choose when TMPDIR is already full, a worker would take another folder, and blame that one.
    tempfile.tempdir = str(Path(folder).parent)
    # Imports and tasks make millions of small objects and few cycles.
    gc.set_threshold(1_000_000)
    for module in _SHARED_IMPORTS:
        import_module(module)
    gc.freeze()
    for place, descriptor in enumerate(descriptors):
        if os.fork() == 0:
            for later in descriptors[place + 1 :]:
                os.close(later)
            with suppress(EOFError, ConnectionError):
                _answer_requests(Connection(descriptor))
            os._exit(0)
        os.close(descriptor)
    sys.stdin.buffer.read()
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _answer_requests(driver: Connection) -> None:
    """Be a worker: for each request, send back its tables, an empty message, and the traceback if the work failed."""
    while True:
        request = driver.recv_bytes()
        given = driver.recv_bytes()
        failure = ""
        try:
            work = pickle.loads(request)  # It is the driver's own code, from a pipe that only the two hold.
            for table in work(_unpacked(given)) if given else work():
                driver.send_bytes(_packed(table))
        except Exception:
            failure = traceback.format_exc()
        work, table, given = None, None, b""  # An idle worker should hold none of its last task's memory.
        pa.default_memory_pool().release_unused()
        driver.send_bytes(b"")
        driver.send_bytes(failure.encode(errors="backslashreplace"))


def _packed(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _unpacked(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()
