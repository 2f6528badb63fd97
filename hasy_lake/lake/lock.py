"""A lake has one writer at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from hasy_lake.errors import LakeError
from hasy_lake.lake.layout import Lake


@contextmanager
def sole_writer(lake: Lake) -> Iterator[None]:
    # The system frees this lock when its process dies, so a killed build never blocks the next.
    lock = FileLock(lake.scratch / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise LakeError("another build is writing this lake", "Wait for it to end.", str(lake.root)) from None
    try:
        yield
    finally:
        lock.release()
