"""Files on a disk or on S3, behind one small interface that executors can be sent."""

import hashlib
import io
import os
import shutil
import tempfile
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from operator import attrgetter
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import Any, BinaryIO, NamedTuple, Self, cast
from urllib.parse import parse_qsl, urlsplit

import pyarrow.fs

from hasy_lake.errors import LakeError

BROKEN_LINK = "a link that leads nowhere"
REPEATED_FOLDER = "a link to a folder that is read already, or that lies above the source"
_PYARROWS: dict[str, Callable[[str], object]] = {
    "allow_bucket_creation": lambda text: text.lower() in ("true", "1"),
    "tls_ca_file_path": str,
}


@cache
def s3_client(bucket: str) -> tuple[Any, Any]:
    """boto3's client and credentials for a bucket's URI. pyarrow gets the same, since it ignores a profile's role."""
    import boto3  # It is slow to import.
    from botocore.config import Config

    options = dict(parse_qsl(urlsplit(bucket).query))
    if unknown := sorted(options.keys() - {"region", "endpoint_override", "scheme"} - _PYARROWS.keys()):
        fix = "After `?` an s3:// URI takes `region`, `endpoint_override` and `scheme`."
        raise LakeError(f"the URI is not usable: it has `{unknown[0]}`", fix, bucket.partition("?")[0])
    if (endpoint := options.get("endpoint_override")) and "://" not in endpoint:
        endpoint = f"{options.get('scheme', 'https')}://{endpoint}"
    session = boto3.Session(region_name=options.get("region"))
    config = Config(connect_timeout=5, read_timeout=10, retries={"mode": "standard"})
    return session.client("s3", endpoint_url=endpoint, config=config), session.get_credentials()


def _filesystem(bucket: str | None) -> pyarrow.fs.FileSystem:
    if bucket is None:
        return pyarrow.fs.LocalFileSystem()
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        credentials = s3_client(bucket)[1]
        # A role's keys expire. boto3 renews them here, and new keys make a new file system.
        return _s3(bucket, *(credentials.get_frozen_credentials()[:3] if credentials else ()))
    except (BotoCoreError, ClientError) as error:
        fix = "Check your AWS profile and credentials."
        raise LakeError(f"AWS gave no credentials ({error})", fix, bucket.partition("?")[0]) from None


@cache
def _s3(bucket: str, *keys: str | None) -> pyarrow.fs.FileSystem:
    uri, client = urlsplit(bucket), s3_client(bucket)[0].meta
    options = dict(parse_qsl(uri.query))
    is_amazons = urlsplit(client.endpoint_url).netloc.endswith(".amazonaws.com")
    is_known = "region" in options or not is_amazons
    return pyarrow.fs.S3FileSystem(
        **(
            dict(zip(("access_key", "secret_key", "session_token"), keys, strict=True)) if keys else {"anonymous": True}
        ),
        **{name: read(options[name]) for name, read in _PYARROWS.items() if name in options},
        region=client.region_name if is_known else pyarrow.fs.resolve_s3_region(uri.netloc),
        endpoint_override=None if is_amazons else client.endpoint_url,
        allow_delayed_open=True,  # A small file is then one request, and a killed writer leaves no half-open upload.
    )


class _S3Object(io.RawIOBase):
    """pyarrow repeats a failed request, unless the read is shorter than the error message. So this does too."""

    def __init__(self, file: pyarrow.NativeFile, name: str) -> None:
        self._file, self._name = file, name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readall(self) -> bytes:
        return self.read(max(self._file.size() - self._file.tell(), 0)) or b""

    def readinto(self, buffer: Any) -> int:
        for _ in range(3):
            try:
                return int(self._file.readinto(buffer))
            except OSError as error:
                cause = f"S3 failed ({error})"
        # An OSError would pass for a damaged file in `zipfile`.
        raise LakeError(cause, "Check your access, and run the command again.", self._name)


class Listing(NamedTuple):
    sizes: dict[str, int]
    skipped: dict[str, str]
    """Links that were not followed, each with the reason."""


def _walk(top: str) -> Listing:
    """No folder is entered twice. Links wait for the real folders, so a link never renames what lies in those."""
    listing, root = Listing({}, {}), Path(top).resolve()
    entered, waiting = set(root.parents), deque([("", root)] if root.is_dir() else [])
    while waiting:
        prefix, folder = waiting.popleft()
        if folder in entered:
            listing.skipped[prefix.rstrip("/")] = REPEATED_FOLDER
            continue
        entered.add(folder)
        for entry in sorted(os.scandir(folder), key=attrgetter("name")):
            if (name := prefix + entry.name) != (shown := os.fsencode(name).decode(errors="backslashreplace")):
                raise LakeError("the file's name is not UTF-8", "Rename it.", f"{top}/{shown}")
            try:
                status = entry.stat()
            except OSError:  # A link that leads nowhere or to itself, or a file that has just been deleted.
                listing.skipped.update({name: BROKEN_LINK} if entry.is_symlink() else {})
                continue
            if S_ISDIR(status.st_mode):
                (waiting.append if entry.is_symlink() else waiting.appendleft)((f"{name}/", Path(entry).resolve()))
            elif S_ISREG(status.st_mode):
                listing.sizes[name] = status.st_size
    return Listing(dict(sorted(listing.sizes.items())), dict(sorted(listing.skipped.items())))


@dataclass(frozen=True)
class Location:
    """A file or folder. `bucket` is the URI of its S3 bucket with any options, or None on a disk."""

    path: str
    bucket: str | None = None

    @classmethod
    def parse(cls, text: str, base: Path = Path()) -> Self:
        """Read an `s3://` URI, or a path that is relative to `base`."""
        if text.startswith("s3://"):
            path, mark, options = text.removeprefix("s3://").partition("?")
            return cls(path.rstrip("/"), f"s3://{path.partition('/')[0]}{mark}{options}")
        if "://" in text:
            raise LakeError(f"{text} is neither a path nor an s3:// URI", "For a download, use `url`.")
        return cls(os.path.normpath(base.absolute() / Path(text).expanduser()))

    def __truediv__(self, name: str) -> Self:
        return replace(self, path=f"{self.path}/{name}")

    def __str__(self) -> str:
        return f"s3://{self.path}" if self.bucket else self.path

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> Self:
        return replace(self, path=self.path.rpartition("/")[0])

    @property
    def fs(self) -> pyarrow.fs.FileSystem:
        return _filesystem(self.bucket)

    def exists(self) -> bool:
        return self.fs.get_file_info(self.path).type != pyarrow.fs.FileType.NotFound

    def size(self) -> int | None:
        """The length of a file; None for a folder, or if nothing is there."""
        return self.fs.get_file_info(self.path).size

    def files(self) -> dict[str, int]:
        """The size of every file below this folder, by relative path, in order."""
        return self.listing().sizes

    def listing(self) -> Listing:
        if not self.bucket:
            return _walk(self.path)
        found = self.fs.get_file_info(pyarrow.fs.FileSelector(self.path, allow_not_found=True, recursive=True))
        return Listing(dict(sorted((info.path[len(self.path) + 1 :], info.size) for info in found if info.is_file)), {})

    def open(self) -> BinaryIO:
        if self.bucket:
            # Without a buffer, each of an archive reader's small reads would be a request.
            return io.BufferedReader(_S3Object(self.fs.open_input_file(self.path), str(self)), buffer_size=4 << 20)
        return Path(self.path).open("rb")

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def fetch(self, name: str) -> bytes | None:
        """The file of that name in this folder, if there is one."""
        try:
            return (self / name).read()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def touched(self) -> object:
        """Differs after any write. A program can set a file's time of modification back, but not its time of change."""
        return self.fs.get_file_info(self.path).mtime_ns if self.bucket else Path(self.path).stat().st_ctime_ns

    def sha256(self) -> str:
        with self.open() as file:
            return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        """Open for writing. Readers see the old file or the whole new one."""
        if self.bucket:
            # Closing pyarrow's stream completes the upload, even after an error, so it is opened only for a whole file.
            with tempfile.TemporaryFile() as whole:
                yield whole
                whole.seek(0)
                with self.fs.open_output_stream(self.path, compression=None) as upload:
                    shutil.copyfileobj(whole, upload)
            return
        target = Path(self.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def write(self, data: bytes) -> None:
        with self.create() as file:
            file.write(data)

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            self.fs.delete_file(self.path)

    def prune(self) -> None:
        """Remove the empty folders below this one, hidden ones aside."""
        if not self.bucket:
            for folder, _, _ in os.walk(self.path, topdown=False):
                if folder != self.path and "/." not in folder[len(self.path) :]:
                    with suppress(OSError):
                        Path(folder).rmdir()
