"""A lake has one writer at a time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake


@contextmanager
def sole_writer(lake: Lake) -> Iterator[None]:
    """Hold the lake's lock for the length of the block, or fail at once if another build holds it."""
    busy = LakeError("another build is writing this lake", "Wait for it to end.", str(lake.root))
    with ExitStack() as held:
        try:
            # The system frees this lock when its process dies, so a killed build never blocks the next.
            held.enter_context(FileLock(lake.scratch / "lock", blocking=False))
        except Timeout:
            raise busy from None
        if lake.root.bucket:
            from hasy_lake.lake import lease  # boto3 is slow to import.

            try:
                held.enter_context(lease.leased(lake.root / ".work" / "lease", lake.scratch / "lease-holder"))
            except lease.Taken:
                raise busy from None
        lake.remove_unfinished_files()
        yield
