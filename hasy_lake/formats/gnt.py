"""CASIA's .gnt files, one for each writer. A record is its size, a GBK code, a width, a height, and gray bytes."""

import re
import struct
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import PurePosixPath
from typing import ClassVar, Self

import numpy as np

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.sets import Rows, SetReader
from hasy_lake.imaging.gray import MAX_PIXELS
from hasy_lake.labels.spelling import label_of
from hasy_lake.params import Ink
from hasy_lake.records.record import Record

_HEADER = struct.Struct("<I2sHH")
_NUMBERED_WRITER = re.compile(r"[A-Za-z]?\d+(-[A-Za-z]){0,2}")
"""The names that CASIA gives to files, such as `1001-c` and `C001-f-f`."""
_SPLITS = {"train": re.compile(r"\d(trn|train)"), "test": re.compile(r"\d(tst|test)")}
"""How CASIA's folders name a split, as `HWDB1.1trn_gnt` and `Gnt1.0TrainPart1` do."""
_COPY_AGAIN = "Download or copy it again."


class GntReader(SetReader):
    ink: Ink = "dark"

    labelled_by: ClassVar[str] = "each record"
    file_name: ClassVar[str] = r"\.gnt$"
    labels_may_be_apart: ClassVar[bool] = False

    def survey(self, paths: Iterable[str]) -> Self:
        """Find the sets. Each writer is in its file's name, but CASIA's numbers give nobody away, and stay in ids."""
        paths = list(filter(self.wants, paths))
        surveyed = super().survey(paths)
        if self.private is None and all(_NUMBERED_WRITER.fullmatch(PurePosixPath(path).stem) for path in paths):
            return surveyed.model_copy(update={"private": False})
        return surveyed

    def read(self, member: Member) -> Iterator[Record]:
        rows = self.rows_of(member)
        rows.split = rows.split or next((split for split, word in _SPLITS.items() if word.search(rows.name)), None)
        return rows.settle_labels(_read_samples(member, rows))


def _read_samples(member: Member, rows: Rows) -> Iterator[Record]:
    writer = PurePosixPath(member.path).stem
    for number in count():
        header = member.stream.read(_HEADER.size)
        if number and not header:
            return
        if len(header) < _HEADER.size:
            raise LakeError(f"it is truncated: it ends in record {number:,}", _COPY_AGAIN)
        size, code, width, height = _HEADER.unpack(header)
        if size != _HEADER.size + width * height:
            cause = f"it is damaged or no .gnt file: record {number:,} has {size:,} bytes for {width} x {height} pixels"
            raise LakeError(cause, _COPY_AGAIN)
        if width * height > MAX_PIXELS:
            raise LakeError(f"record {number:,} is past the limit of {MAX_PIXELS:,} pixels", "Scale it down.")
        if len(pixels := member.stream.read(width * height)) < width * height:
            raise LakeError(f"it is truncated: it ends in record {number:,}", _COPY_AGAIN)
        if not pixels:
            sample = rows.reject("the image has no pixels")
        elif (label := _character(code)) is None:
            sample = rows.reject(f"its code {code.hex().upper()} is no character of GBK")
        else:
            sample = rows.pixels(np.frombuffer(pixels, np.uint8).reshape(height, width), label)
        sample.writer = writer
        yield sample


def _character(code: bytes) -> str | None:
    """Decode a record's code. A character of ASCII has one byte, which is padded with a zero."""
    try:
        character = code.strip(b"\0").decode("gbk")
    except UnicodeDecodeError:
        return None
    return label_of(character) if len(character) == 1 and character.isprintable() else None


READER = GntReader
