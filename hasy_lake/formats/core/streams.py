"""Compressed streams, read forwards and within a limit."""

import gzip
import io
import lzma
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import pyarrow as pa

from hasy_lake.errors import LakeError

MAX_MEMBER_BYTES = 4 << 30


def check_size(size: int, name: str) -> None:
    if size > MAX_MEMBER_BYTES:
        raise LakeError(f"{name} is past the limit of {MAX_MEMBER_BYTES >> 30} GiB for one member", "Split it.")


class _ReadAhead:
    """bzip2 takes as long as all that is done with its output, so it works on the next piece in a thread."""

    PIECE = 4 << 20

    def __init__(self, file: IO[bytes]) -> None:
        # Python's own bz2 would wait for the interpreter's lock after every 8 KiB.
        self.stream = pa.CompressedInputStream(pa.BufferedInputStream(pa.PythonFile(file, "r"), 1 << 20), "bz2")
        self.thread = ThreadPoolExecutor(1)
        self.piece = io.BytesIO()
        self.next = self.thread.submit(self.stream.read, self.PIECE)

    def read(self, size: int) -> bytes:
        if data := self.piece.read(size):
            return data
        self.piece = io.BytesIO(self.next.result())
        self.next = self.thread.submit(self.stream.read, self.PIECE)
        return self.piece.read(size)

    def close(self) -> None:
        self.thread.shutdown()


_OPENERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": _ReadAhead,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
COMPRESSED = tuple(_OPENERS)


class Decompressed(io.RawIOBase):
    """It states no length up front, so while `limited` it is measured as it is read."""

    def __init__(self, file: IO[bytes], head: bytes) -> None:
        self.stream = next(opener for magic, opener in _OPENERS.items() if head.startswith(magic))(file)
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
