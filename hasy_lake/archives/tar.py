"""Tar archives, read forwards.

`tarfile` is too slow for a great many small files, so the plainest headers are parsed here. It reads the others.
"""

import io
import re
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO

from hasy_lake.archives.streams import check_size

_BLOCK = 512
_SMALL_BYTES = 1 << 16
# A plain header is that of a regular file whose whole name is ASCII and in the header.
# The groups are the name, the size, the checksum's digits and the checksum's whole field.
_PLAIN_HEADER = re.compile(
    rb"(?=([ -~]{1,99})(?<!/)\0).{124}([0-7]{11})[\0 ].{12}(?=([0-7]{6,7})[\0 ])(.{8})0.{100}ustar.{83}\0.{166}",
    re.DOTALL,
)


def members(stream: IO[bytes], encoding: str) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the name and content of each file in a tar. `encoding` is the encoding of the names."""
    # Plain mode reads headers twice as fast as stream mode, and seeks only forwards when read in order.
    with tarfile.open(fileobj=stream, mode="r:", encoding=encoding, errors="surrogateescape") as archive:
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # The list would grow with the archive.
            if info.isfile():
                check_size(info.size, info.name)
                if info.size <= _SMALL_BYTES and not info.issparse():
                    yield info.name, io.BytesIO(stream.read(info.size))
                else:
                    yield info.name, archive.extractfile(info) or io.BytesIO()
            elif not info.isdir():
                yield info.name, io.BytesIO()  # A link has no bytes of its own. As an empty file it is still counted.
            # The plain members that follow are read straight from the stream's buffer, and `tarfile` is moved past
            # them. Peeking copies the whole buffer, so it is done only after a small member with a single header.
            may_be_plain = info.size <= _SMALL_BYTES and info.offset_data == info.offset + _BLOCK
            if may_be_plain and isinstance(stream, io.BufferedReader) and stream.seek(archive.offset) == archive.offset:
                for name, data, length in _plain_members(stream.peek()):
                    archive.offset += length
                    yield name, io.BytesIO(data)
    _check_end(stream)


def _check_end(stream: IO[bytes]) -> None:
    """Raise `EOFError` unless the rest of the stream is zeros, as the true end of a tar is.

    `tarfile` takes a missing or corrupt header for the end. Reading on to the last byte also makes the decompressor
    compare its checksum.
    """
    rest = stream.read(1 << 20)
    if not rest:
        raise EOFError("the archive has no end mark")
    while rest:
        if rest.strip(b"\0"):
            raise EOFError("a member's header is corrupt")
        rest = stream.read(1 << 20)


def _plain_members(buffered: bytes) -> Iterator[tuple[str, bytes, int]]:
    """Yield the members with plain headers that lie whole at the start of `buffered`.

    Each comes as its name, its content, and the bytes that it takes up with its header and padding.
    """
    start = 0
    while header := _PLAIN_HEADER.match(buffered, start):
        name, size, checksum = header[1], int(header[2], 8), header[3]
        length = _BLOCK + size + -size % _BLOCK
        # Adler's low half is one more than the bytes' sum. The checksum counts its own field as eight spaces.
        total = (zlib.adler32(header[0]) & 0xFFFF) - 1 - sum(header[4]) + 8 * 32
        if start + length > len(buffered) or total != int(checksum, 8):
            return
        yield name.decode(), buffered[start + _BLOCK : start + _BLOCK + size], length
        start += length
