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
from operator import attrgetter
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import BinaryIO, NamedTuple, Self, TypeVar, cast

import pyarrow.fs

from hasy_lake.errors import LakeError, blame_temporary_folder, is_out_of_space

Result = TypeVar("Result")

BROKEN_LINK = "a link that leads nowhere"
REPEATED_FOLDER = "a link to a folder that is read already, or that lies above the source"


Marker = tuple[int, int, int, int]
"""Numbers that differ after a write to a file, unless its clock has not ticked since the write before.

The first is the time of that write in nanoseconds. On a disk it is the time of change, which a program cannot set back
as it can the time of modification.
"""


def _marker_on_disk(status: os.stat_result) -> Marker:
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def _marker_on_s3(info: pyarrow.fs.FileInfo) -> Marker:
    return info.mtime_ns, info.mtime_ns, info.size, 0


class Listing(NamedTuple):
    """What lies below a folder."""

    sizes: dict[str, int]
    """The size of every file, by relative path."""
    skipped: dict[str, str]
    """Links that were not followed, each with the reason."""
    markers: dict[str, Marker]
    """The change marker of every file, by relative path."""


def _walk(top: str) -> Listing:
    """List a folder on a disk, following links but entering no folder twice.

    Real folders are walked before linked ones, so a file that can be reached both ways is listed under its real path.
    """
    listing = Listing({}, {}, {})
    root = Path(top).resolve()
    entered = set(root.parents)
    waiting = deque([("", root)] if root.is_dir() else [])
    while waiting:
        prefix, folder = waiting.popleft()
        if folder in entered:
            listing.skipped[prefix.rstrip("/")] = REPEATED_FOLDER
            continue
        entered.add(folder)
        for entry in sorted(os.scandir(folder), key=attrgetter("name")):
            name = prefix + entry.name
            if not name.isascii() and name != (shown := os.fsencode(name).decode(errors="backslashreplace")):
                raise LakeError("the file's name is not UTF-8", "Rename it.", f"{top}/{shown}")
            try:
                status = entry.stat()
            except OSError:  # This is a link that leads nowhere or to itself, or a file that has just been deleted.
                if entry.is_symlink():
                    listing.skipped[name] = BROKEN_LINK
                continue
            if S_ISDIR(status.st_mode):
                subfolder = (f"{name}/", Path(entry).resolve())
                if entry.is_symlink():
                    waiting.append(subfolder)
                else:
                    waiting.appendleft(subfolder)
            elif S_ISREG(status.st_mode):
                listing.sizes[name] = status.st_size
                listing.markers[name] = _marker_on_disk(status)
    return Listing(dict(sorted(listing.sizes.items())), dict(sorted(listing.skipped.items())), listing.markers)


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

    def with_filesystem(self, action: Callable[[pyarrow.fs.FileSystem], Result]) -> Result:
        """Run `action` on the file system that holds this path. While S3 is busy, it is run again."""
        if self.bucket is None:
            return action(pyarrow.fs.LocalFileSystem())
        from hasy_lake.storage import s3  # boto3 is slow to import.

        return s3.request(self.bucket, lambda bucket: action(bucket.filesystem))

    def _info(self) -> pyarrow.fs.FileInfo:
        return self.with_filesystem(lambda fs: fs.get_file_info(self.path))

    def exists(self) -> bool:
        return self._info().type != pyarrow.fs.FileType.NotFound

    def size(self) -> int | None:
        """Return the length of a file, or None for a folder or if nothing is there."""
        return self._info().size

    def files(self) -> dict[str, int]:
        """Return the size of every file below this folder, by relative path, in sorted order."""
        return self.listing().sizes

    def listing(self) -> Listing:
        """List the files below this folder, and the links that were not followed."""
        if not self.bucket:
            return _walk(self.path)
        below = pyarrow.fs.FileSelector(self.path, allow_not_found=True, recursive=True)
        entries = self.with_filesystem(lambda fs: fs.get_file_info(below))
        files = {entry.path[len(self.path) + 1 :]: entry for entry in entries if entry.is_file}
        sizes = {name: files[name].size for name in sorted(files)}
        return Listing(sizes, {}, {name: _marker_on_s3(entry) for name, entry in files.items()})

    def open(self) -> BinaryIO:
        if self.bucket:
            from hasy_lake.storage.s3 import OpenObject

            file = self.with_filesystem(lambda fs: fs.open_input_file(self.path))
            # Without a buffer, each of an archive reader's small reads would be a request.
            return io.BufferedReader(OpenObject(file, str(self)), buffer_size=4 << 20)
        return Path(self.path).open("rb")

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def fetch(self, name: str) -> bytes | None:
        """Return the bytes of the file of that name in this folder, or None if there is none."""
        try:
            return (self / name).read()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def change_marker(self) -> Marker:
        return _marker_on_s3(self._info()) if self.bucket else _marker_on_disk(Path(self.path).stat())

    def sha256(self) -> str:
        with self.open() as file:
            return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        """Open for writing. Readers see the old file or the whole new one."""
        if self.bucket:
            # Closing pyarrow's stream completes the upload, even after an error, so it is opened only for a whole file.
            with blame_temporary_folder(), tempfile.TemporaryFile() as whole:
                yield whole
                self.with_filesystem(lambda fs: self._upload(whole, fs))
            return
        target = Path(self.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with temporary.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        except OSError as error:
            if is_out_of_space(error):  # The system does not say which file could not be written.
                raise OSError(error.errno, os.strerror(error.errno or 0), self.path) from None
            raise
        finally:
            temporary.unlink(missing_ok=True)

    def _upload(self, whole: BinaryIO, fs: pyarrow.fs.FileSystem) -> None:
        whole.seek(0)
        with fs.open_output_stream(self.path, compression=None) as upload:
            shutil.copyfileobj(whole, upload)

    def write(self, data: bytes) -> None:
        with self.create() as file:
            file.write(data)

    def delete(self) -> None:
        with suppress(FileNotFoundError):
            self.with_filesystem(lambda fs: fs.delete_file(self.path))

    def prune(self) -> None:
        """Remove the empty folders below this one, hidden ones aside."""
        if not self.bucket:
            for folder, _, _ in os.walk(self.path, topdown=False):
                if folder != self.path and "/." not in folder[len(self.path) :]:
                    with suppress(OSError):
                        Path(folder).rmdir()
