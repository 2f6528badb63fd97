"""One writer on S3: an object that is taken, renewed and taken over by conditional puts.

No clock is compared. A lease is alive while it keeps changing, and dead once it has stood still for `EXPIRY` seconds.
"""

import logging
import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError

from hasy_lake.errors import LakeError
from hasy_lake.storage import Location, s3_client

log = logging.getLogger(__name__)

RENEWAL = 2.0
EXPIRY = 30.0
_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


class Taken(Exception):
    """Another writer holds the lease."""


@contextmanager
def leased(file: Location, memo: Path) -> Iterator[None]:
    """`memo` names this machine's last holder. The caller's file lock proves that one dead, which spares the wait."""
    lease = _Lease(file)
    try:
        lease.take(dead_holder=memo.read_text() if memo.exists() else None, memo=memo)
    except (BotoCoreError, ClientError) as error:
        fix = "Check the bucket, the region and your AWS credentials."
        raise LakeError(f"S3 did not grant the lake's lease ({error})", fix, str(file)) from None
    done = threading.Event()
    renewer = threading.Thread(target=lease.keep, args=[done], daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
        lease.release()


class _Lease:
    def __init__(self, file: Location) -> None:
        bucket, _, key = file.path.partition("/")
        self.object = {"Bucket": bucket, "Key": key}
        self.client = s3_client(file.bucket or "")[0]
        self.holder = uuid.uuid4().hex
        self.etag = ""

    def take(self, dead_holder: str | None, memo: Path) -> None:
        seen = self._look()
        if seen and seen[0] != dead_holder:
            deadline = time.monotonic() + EXPIRY
            while (now := self._look()) == seen and time.monotonic() < deadline:
                time.sleep(RENEWAL / 2)
            if now and now != seen:
                raise Taken
            seen = now
        memo.write_text(self.holder)
        if not self._put(seen[1] if seen else None):
            raise Taken

    def keep(self, done: threading.Event) -> None:
        # A put may hang for longer than the lease lasts, so the time is kept on another thread.
        watchdog = _watchdog()
        while not done.wait(RENEWAL):
            with suppress(BotoCoreError, ClientError):
                if not self._put(self.etag):
                    _stop("Another build took this lake over.")
                watchdog.cancel()
                watchdog = _watchdog()
        watchdog.cancel()

    def release(self) -> None:
        with suppress(BotoCoreError, ClientError):  # Then it expires.
            self.client.delete_object(**self.object, IfMatch=self.etag)

    def _look(self) -> tuple[str, str] | None:
        """The holder and the ETag."""
        try:
            found = self.client.get_object(**self.object)
        except self.client.exceptions.NoSuchKey:
            return None
        return found["Body"].read().decode().partition(" ")[0], found["ETag"]

    def _put(self, replacing: str | None) -> bool:
        condition = {"IfMatch": replacing} if replacing else {"IfNoneMatch": "*"}
        try:
            body = f"{self.holder} {uuid.uuid4().hex}".encode()
            self.etag = self.client.put_object(**self.object, Body=body, **condition)["ETag"]
        except ClientError as error:
            if error.response["Error"]["Code"] not in _CONFLICTS:
                raise
            # A put whose answer was lost is sent again, and then conflicts with itself.
            if (seen := self._look()) is None or seen[0] != self.holder:
                return False
            self.etag = seen[1]
        return True


def _watchdog() -> threading.Timer:
    timer = threading.Timer(EXPIRY - RENEWAL, _stop, ["The lake's lease could not be renewed on S3."])
    timer.daemon = True
    timer.start()
    return timer


def _stop(cause: str) -> None:
    # Even tidying up could now delete another writer's shards. Dying is safe at any moment.
    log.error("%s Stopping.", cause)
    os._exit(1)
