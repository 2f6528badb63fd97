"""Tar archives, read forwards. `tarfile` reads every header but the plainest, for which it is too slow."""

import io
import re
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO

from hasy_lake.archives.streams import check_size

_BLOCK = 512
_SMALL = 1 << 16
# A regular file whose whole name is ASCII and in the header: the name, the size and the checksum.
_PLAIN = re.compile(
    rb"(?=([ -~]{1,99})(?<!/)\0).{124}([0-7]{11})[\0 ].{12}(?=([0-7]{6,7})[\0 ])(.{8})0.{100}ustar.{83}\0.{166}",
    re.DOTALL,
)


def members(stream: IO[bytes], encoding: str) -> Iterator[tuple[str, IO[bytes]]]:
    # Plain mode reads headers twice as fast as stream mode, and seeks only forwards when read in order.
    with tarfile.open(fileobj=stream, mode="r:", encoding=encoding, errors="backslashreplace") as archive:
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would grow with the archive.
            if info.isfile():
                check_size(info.size, info.name)
                is_small = info.size <= _SMALL and not info.issparse()
                yield (
                    info.name,
                    io.BytesIO(stream.read(info.size)) if is_small else archive.extractfile(info) or io.BytesIO(),
                )
            elif not info.isdir():
                yield info.name, io.BytesIO()  # A link has no bytes of its own. As an empty file it is still counted.
            # Peeking copies the whole buffer, so it is done only where the headers are likely to be plain.
            is_likely = info.size <= _SMALL and info.offset_data == info.offset + _BLOCK
            if is_likely and isinstance(stream, io.BufferedReader) and stream.seek(archive.offset) == archive.offset:
                for name, data, length in _plain_members(stream.peek()):
                    archive.offset += length
                    yield name, io.BytesIO(data)
    # tarfile takes a missing or corrupt header for the end. A true end is zeros, and reading on to the last
    # byte also makes the decompressor compare its checksum.
    rest = stream.read(1 << 20)
    if not rest:
        raise EOFError("the archive has no end mark")
    while rest:
        if rest.strip(b"\0"):
            raise EOFError("a member's header is corrupt")
        rest = stream.read(1 << 20)


def _plain_members(buffered: bytes) -> Iterator[tuple[str, bytes, int]]:
    """Those that lie whole at the start of these bytes, each with the length that it takes up."""
    start = 0
    while header := _PLAIN.match(buffered, start):
        name, size, checksum = header[1], int(header[2], 8), header[3]
        length = _BLOCK + size + -size % _BLOCK
        # Adler's low half is one more than the bytes' sum. The checksum counts its own field as eight spaces.
        total = (zlib.adler32(header[0]) & 0xFFFF) - 1 - sum(header[4]) + 8 * 32
        if start + length > len(buffered) or total != int(checksum, 8):
            return
        yield name.decode(), buffered[start + _BLOCK : start + _BLOCK + size], length
        start += length
