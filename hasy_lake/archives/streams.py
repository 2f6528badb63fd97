"""Compressed streams, read forwards and within a limit."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, Any

import indexed_bzip2
import pyarrow as pa

from hasy_lake.errors import LakeError

MAX_MEMBER_BYTES = 4 << 30


def check_size(size: int, name: str) -> None:
    """Refuse a member whose unpacked size is past the limit."""
    if size > MAX_MEMBER_BYTES:
        raise LakeError(f"{name} is past the limit of {MAX_MEMBER_BYTES >> 30} GiB for one member", "Split it.")


@contextmanager
def on_disk(stream: IO[bytes]) -> Iterator[str]:
    """Copy a stream to a temporary file and give its path, for a library that has to seek."""
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield copy.name


def is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


class _ReadAhead:
    """A bzip2 stream that a thread decompresses ahead of its reader.

    Decompressing bzip2 takes as long as everything that is done with its output.
    """

    PIECE_BYTES = 4 << 20
    PIECES_AHEAD = 8

    def __init__(self, file: IO[bytes]) -> None:
        self.stream = _open_bzip2(file)
        self.thread = ThreadPoolExecutor(1)
        self.piece = io.BytesIO()
        self.pending = deque(self.thread.submit(self.stream.read, self.PIECE_BYTES) for _ in range(self.PIECES_AHEAD))

    def read(self, size: int) -> bytes:
        if data := self.piece.read(size):
            return data
        try:
            self.piece = io.BytesIO(self.pending.popleft().result())
        except (RuntimeError, ValueError):  # indexed_bzip2 has no errors of its own.
            raise EOFError("its bzip2 data is cut or corrupt") from None
        self.pending.append(self.thread.submit(self.stream.read, self.PIECE_BYTES))
        return self.piece.read(size)

    def close(self) -> None:
        self.thread.shutdown(cancel_futures=True)
        self.stream.close()


def _open_bzip2(file: IO[bytes]) -> Any:
    """Open a bzip2 stream with the fastest decompressor that is safe for it."""
    # indexed_bzip2 uses several cores, but needs a file on disk, and may mistake damaged data for the end of the file.
    # So it is used only for a tar, whose reader notices an early end.
    if isinstance(getattr(file, "raw", None), io.FileIO) and isinstance(file.name, str):
        with bz2.open(file.name) as start:
            if is_tar(start.read(512)):
                return indexed_bzip2.open(file.name, parallelization=min(os.cpu_count() or 1, 4))
    # Python's own bz2 would wait for the interpreter's lock after every 8 KiB.
    return pa.CompressedInputStream(pa.BufferedInputStream(pa.PythonFile(file, "r"), 1 << 20), "bz2")


_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": _ReadAhead,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
COMPRESSED = tuple(_OPENERS)
"""The bytes with which a gzip, bzip2, xz or zstd file begins."""


class Decompressed(io.RawIOBase):
    """The content of a compressed file, which can be read forwards only.

    Such a file states no length up front. So while `limited` is set, the size is checked as the content is read.
    """

    def __init__(self, file: IO[bytes], head: bytes) -> None:
        magic = next(magic for magic in _OPENERS if head.startswith(magic))
        self.stream = _OPENERS[magic](file)
        self.position = 0
        self.limited = False

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        target = offset if whence == io.SEEK_SET else self.position + offset
        if whence == io.SEEK_END or target < self.position:
            raise io.UnsupportedOperation("a compressed stream is read forwards")
        while self.position < target and self.read(min(target - self.position, 1 << 20)):
            pass
        return self.position

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer))
        buffer[: len(data)] = data
        self.position += len(data)
        if self.limited:
            check_size(self.position, "decompressed, it")
        return len(data)

    def close(self) -> None:
        self.stream.close()
        super().close()
