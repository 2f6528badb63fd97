"""The lease that gives a lake on S3 one writer: an object that is taken, renewed and taken over by conditional puts.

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
from typing import NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from hasy_lake.errors import LakeError, blame_temporary_folder
from hasy_lake.storage import Location, s3

log = logging.getLogger(__name__)

RENEWAL = 2.0
"""The seconds between two renewals of a lease."""
EXPIRY = 120.0
"""A lease has to outlast the time for which a build waits for a busy S3, since it cannot be renewed meanwhile."""
_SAFE_SHARE = 0.85
"""A holder stops after this share of `EXPIRY`, which leaves its last requests the time to arrive."""
_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


class Taken(Exception):
    """Another writer holds the lease."""


@contextmanager
def leased(file: Location, memo: Path) -> Iterator[None]:
    """Hold the lease in `file` for the length of the block, or raise `Taken`.

    `memo` is a local file that names this machine's last holder. The caller's file lock proves that holder dead, so its
    lease is taken over without waiting for it to expire.
    """
    lease = _Lease(file)
    try:
        lease.take(dead_holder=memo.read_text() if memo.exists() else None, memo=memo)
    except (BotoCoreError, ClientError) as error:
        fix = "Check the bucket, the region and your AWS credentials."
        raise LakeError(f"S3 did not grant the lake's lease ({error})", fix, str(file)) from None
    done = threading.Event()
    renewer = threading.Thread(target=lease.keep_renewing, args=[done], daemon=True)
    renewer.start()
    has_succeeded = False
    try:
        yield
        has_succeeded = True
    finally:
        done.set()
        renewer.join()
        lease.release(patiently=has_succeeded)  # Nobody should have to wait for S3 after an error or Ctrl-C.


class _State(NamedTuple):
    """The lease object as it was read from S3. Each renewal changes its ETag."""

    holder: str
    etag: str


class _Lease:
    def __init__(self, file: Location) -> None:
        bucket, _, key = file.path.partition("/")
        self.object = {"Bucket": bucket, "Key": key}
        self.uri = file.bucket or ""
        self.holder = uuid.uuid4().hex
        self.etag = ""
        self.renewed = 0.0
        """When the last successful put was sent. No other machine can have seen it any earlier."""

    def take(self, dead_holder: str | None, memo: Path) -> None:
        """Take the lease if it is free, belongs to `dead_holder` or expires while it is watched. Else raise `Taken`."""
        seen = s3.request(self.uri, self._read)
        if seen and seen.holder != dead_holder:
            latest = self._wait_for_change(seen)
            if latest and latest != seen:
                raise Taken
            seen = latest
        with blame_temporary_folder():
            memo.write_text(self.holder)
        if not s3.request(self.uri, lambda bucket: self._put(bucket, seen.etag if seen else None)):
            raise Taken

    def _wait_for_change(self, seen: _State) -> _State | None:
        """Return the lease's state as soon as it differs from `seen`, or after `EXPIRY` seconds if it never does."""
        deadline = time.monotonic() + EXPIRY
        while True:
            latest = s3.request(self.uri, self._read)
            seconds_left = deadline - time.monotonic()
            if latest != seen or seconds_left <= 0:
                return latest
            log.debug("Another build's lease on the lake expires in %.0f s, unless it is renewed", seconds_left)
            time.sleep(RENEWAL / 2)

    def keep_renewing(self, done: threading.Event) -> None:
        """Renew the lease until `done` is set. If the lease is lost, end the process."""
        # A put may hang for longer than the lease lasts, so the time is kept on another thread.
        watchdog = self._watchdog()
        while not done.wait(RENEWAL):
            with suppress(BotoCoreError, ClientError):
                if not self._put(s3.bucket_at(self.uri), self.etag):
                    _stop("Another build took this lake over.")
                watchdog.cancel()
                watchdog = self._watchdog()
        watchdog.cancel()

    def release(self, patiently: bool) -> None:
        def delete() -> None:
            s3.bucket_at(self.uri).client.delete_object(**self.object, IfMatch=self.etag)

        with suppress(BotoCoreError, ClientError):  # A lease that cannot be deleted expires by itself.
            if patiently:
                s3.patiently(delete)
            else:
                delete()

    def _read(self, bucket: s3.Bucket) -> _State | None:
        try:
            response = bucket.client.get_object(**self.object)
        except bucket.client.exceptions.NoSuchKey:
            return None
        return _State(response["Body"].read().decode().partition(" ")[0], response["ETag"])

    def _put(self, bucket: s3.Bucket, replacing: str | None) -> bool:
        """Write the lease if its ETag is still `replacing`, or if it does not exist. Return whether that worked."""
        condition = {"IfMatch": replacing} if replacing else {"IfNoneMatch": "*"}
        sent = time.monotonic()
        try:
            body = f"{self.holder} {uuid.uuid4().hex}".encode()
            self.etag = bucket.client.put_object(**self.object, Body=body, **condition)["ETag"]
        except ClientError as error:
            if error.response["Error"]["Code"] not in _CONFLICTS:
                raise
            # A put whose answer was lost makes the next one conflict. Its time is unknown, so it is no renewal.
            seen = self._read(bucket)
            return seen is not None and seen.holder == self.holder and self._put(bucket, seen.etag)
        self.renewed = sent
        return True

    def _watchdog(self) -> threading.Timer:
        """Start a timer that ends the process shortly before the lease would expire."""
        left = self.renewed + EXPIRY * _SAFE_SHARE - time.monotonic()
        timer = threading.Timer(left, _stop, ["The lake's lease could not be renewed on S3."])
        timer.daemon = True
        timer.start()
        return timer


def _stop(cause: str) -> None:
    # Even tidying up could now delete another writer's shards. Dying is safe at any moment.
    log.error("%s Stopping.", cause)
    os._exit(1)
