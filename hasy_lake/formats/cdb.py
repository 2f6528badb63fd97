"""Hoda's .cdb files: a header of 1,024 bytes, then labelled records of run lengths or gray bytes, little-endian."""

import struct
from collections.abc import Iterator
from typing import IO, ClassVar

import numpy as np

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.sets import Rows, SetReader
from hasy_lake.imaging.gray import Pixels
from hasy_lake.params import Ink
from hasy_lake.records.record import Record

_RUNS, _GRAY = 0, 1
"""The values of the header's byte 522, which says whether images are stored as run lengths or as gray bytes."""
_COPY_AGAIN = "Download or copy it again."


class CdbReader(SetReader):
    ink: Ink = "light"

    labelled_by: ClassVar[str] = "each record"
    file_name: ClassVar[str] = r"\.cdb$"
    labels_may_be_apart: ClassVar[bool] = False

    @property
    def may_name_writers(self) -> bool:
        return False

    def read(self, member: Member) -> Iterator[Record]:
        rows = self.rows_of(member)
        return rows.settle_labels(self._read_samples(member, rows))

    def _read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        stream = member.stream
        header = _take(stream, 1024, "its header")
        fixed_height, fixed_width, count = struct.unpack_from("<BBI", header, 4)
        if (kind := header[522]) not in (_RUNS, _GRAY):
            raise LakeError(f"it is not a .cdb file: its type is {kind}", _COPY_AGAIN)
        decode = _from_runs if kind == _RUNS else _from_columns
        for number in range(count):
            where = f"record {number:,} of {count:,}"
            mark, label = _take(stream, 2, where)
            if mark != 0xFF:
                raise LakeError(f"{where} does not start with 0xFF", _COPY_AGAIN)
            if fixed_width and fixed_height:
                width, height = fixed_width, fixed_height
            else:
                width, height = _take(stream, 2, where)
            payload = _take(stream, int.from_bytes(_take(stream, 2, where), "little"), where)
            image = decode(payload, height, width)
            if image is None or not image.size:
                yield rows.reject(f"its {len(payload)} bytes do not fill {width} x {height} pixels")
            else:
                yield rows.pixels(image, str(label))
        if stream.read(1):
            raise LakeError(f"its header states {count:,} records, but its length holds more", _COPY_AGAIN)


def _take(stream: IO[bytes], size: int, where: str) -> bytes:
    """Read exactly `size` bytes. `where` names the part of the file, for the error if it ends there."""
    if len(data := stream.read(size)) < size:
        raise LakeError(f"it is truncated: it ends in {where}", _COPY_AGAIN)
    return data


def _from_runs(payload: bytes, height: int, width: int) -> Pixels | None:
    """Decode a run-length image, or return None if the runs do not fill it.

    Each row is alternating runs of background and ink, starting with background, that add up to the width.
    """
    runs = np.frombuffer(payload, np.uint8).astype(np.int32)
    if not width or runs.sum() != height * width:
        return None
    row, column = np.divmod(runs.cumsum() - runs, width)  # This is where each run starts.
    if (column + runs > width).any():
        return None
    place_in_row = np.arange(len(runs)) - row.searchsorted(row)
    return (place_in_row % 2 * 255).astype(np.uint8).repeat(runs).reshape(height, width)


def _from_columns(payload: bytes, height: int, width: int) -> Pixels | None:
    """Decode gray bytes that are stored column by column, or return None if they do not fill the image."""
    return np.frombuffer(payload, np.uint8).reshape(width, height).T if len(payload) == height * width else None


READER = CdbReader
