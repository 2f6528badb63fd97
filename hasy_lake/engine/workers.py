"""Python processes for the embedded engine's tasks, as Apache Spark has for its own.

Sail runs Python on threads of one interpreter, which would keep all the decoding to one core.
"""

import gc
import itertools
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
from queue import SimpleQueue
from threading import Semaphore

import cloudpickle
import pyarrow as pa

from hasy_lake.errors import LakeError

Work = Callable[..., Iterable[pa.Table]]

_SHARED_IMPORTS = ("pandas", "pyarrow.parquet", "hasy_lake.engine.tasks", "hasy_lake.formats.core.assemble")


class Workers:
    running: "Workers | None" = None
    """Set only in the process that holds the embedded engine."""

    def __init__(self, count: int) -> None:
        ours, theirs = zip(*(Pipe() for _ in range(count)), strict=True)
        numbers = [end.fileno() for end in theirs]
        self.folder = tempfile.mkdtemp(prefix="hasy-lake-spill-")
        code = (
            f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve({numbers}, {self.folder!r})"
        )
        threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")
        # In a session of their own, Ctrl-C reaches the driver alone.
        self._process = subprocess.Popen(
            [sys.executable, "-c", code],
            stdin=subprocess.PIPE,
            pass_fds=numbers,
            env=os.environ | threads,
            start_new_session=True,
        )
        self.count, self.is_broken = count, False
        self._free = Semaphore(count)
        self._tickets = itertools.count()
        self._started: dict[int, Future[list[pa.Table]]] = {}
        self._threads = ThreadPoolExecutor(count)
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        for own, other in zip(ours, theirs, strict=True):
            other.close()
            self._idle.put(own)

    def run(self, work: Work, given: pa.Table | None = None) -> Iterator[pa.Table]:
        """The tables wait in a file until the work has ended, so a slow consumer never keeps a worker from others."""
        with tempfile.SpooledTemporaryFile(1 << 20) as spool:
            sizes, worker = [], self._idle.get()
            try:
                worker.send_bytes(cloudpickle.dumps(work))
                worker.send_bytes(b"" if given is None else _packed(given))
                while message := worker.recv_bytes():
                    sizes.append(spool.write(message))
                failure = worker.recv_bytes()
            except (EOFError, OSError) as error:
                self.stop()
                if isinstance(error, EOFError | ConnectionError):
                    raise LakeError("a worker process was killed", "See that each core has 1 GB of memory.") from None
                raise
            finally:
                self._idle.put(worker)
            if failure:
                raise RuntimeError(failure.decode())
            spool.seek(0)
            yield from (_unpacked(spool.read(size)) for size in sizes)

    def start(self, work: Work, given: pa.Table) -> int:
        """Return a ticket for `finish` as soon as a worker is free, without waiting for the work."""
        self._free.acquire()
        self._started[ticket := next(self._tickets)] = self._threads.submit(lambda: list(self.run(work, given)))
        self._started[ticket].add_done_callback(lambda _: self._free.release())
        return ticket

    def finish(self, ticket: int) -> list[pa.Table]:
        return self._started.pop(ticket).result()

    def stop(self) -> None:
        if not self.is_broken:
            self.is_broken = True
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.communicate()
            shutil.rmtree(self.folder, ignore_errors=True)


def serve(numbers: list[int], folder: str) -> None:
    """Import once, fork a worker for each connection, and end them all when the driver ends, however it does."""
    # Imports and tasks make millions of small objects and few cycles.
    gc.set_threshold(1_000_000)
    for module in _SHARED_IMPORTS:
        import_module(module)
    gc.freeze()
    for place, number in enumerate(numbers):
        if os.fork() == 0:
            for later in numbers[place + 1 :]:
                os.close(later)
            with suppress(EOFError, ConnectionError):
                _work(Connection(number))
            os._exit(0)
        os.close(number)
    sys.stdin.buffer.read()
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _work(driver: Connection) -> None:
    while True:
        request, given, failure = driver.recv_bytes(), driver.recv_bytes(), ""
        try:
            work = pickle.loads(request)  # It is the driver's own code, from a pipe that only the two hold.
            for table in work(_unpacked(given)) if given else work():
                driver.send_bytes(_packed(table))
        except Exception:
            failure = traceback.format_exc()
        work, table, given = None, None, b""
        pa.default_memory_pool().release_unused()
        driver.send_bytes(b"")
        driver.send_bytes(failure.encode(errors="backslashreplace"))


def _packed(table: pa.Table) -> pa.Buffer:
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def _unpacked(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()
