"""The one record that every format yields."""

import re
import zlib
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import pyarrow as pa

from hasy_lake.archives.members import Member
from hasy_lake.storage import Location

NO_LABEL = "it has no label"
MAX_IMAGE_BYTES = 128 << 20
REFUSAL_FIX = "Check `grid` and `labels`, give the grid's four `corners`, scan the page again, or `exclude` it."


class Kind(IntEnum):
    SAMPLE = 0
    NOTE = 1
    """A line of a label file: what it says is merged into the sample that it names."""
    IGNORED = 2
    TABLE = 3
    """A small table that belongs to the whole source, such as its list of classes."""
    PICTURE = 4
    """A PNG of how a page was cut. With a reason, the page was refused, and the source fails."""
    REMARK = 5
    """Something that was inferred. Its name is a `Topic`, and its reason says what."""
    WRITER = 6
    """A note from another release, which may have more rows. It has to agree with its sample's label."""


Topic = Literal["labels", "values", "class names", "other columns", "delimited text"]


@dataclass(slots=True)
class Record:
    kind: int
    key: str
    """Records with equal keys meet in one task. A note has the key of its sample."""
    name: str
    """A sample's name within its source, or the name by which a note refers to it."""
    origin: str
    path: str | None = None
    """Of a sample that is a file, or of the file that a note would mean if relative to itself."""
    label: str | None = None
    split: str | None = None
    fold: int | None = None
    writer: str | None = None
    encoding: str | None = None
    data: bytes | None = None
    height: int | None = None
    width: int | None = None
    pixels: bytes | None = None
    """A small image as it was decoded to be checked, so that it need not be decoded again."""
    columns: str | None = None
    """The further columns of its table that are carried along, as JSON."""
    reason: str | None = None
    """Why it was ignored or, on a sample, rejected."""


STATED = ("label", "split", "fold", "writer", "columns")
"""The fields that a note may state of its sample."""


def image_file(key: str, name: str, member: Member) -> Record:
    sample = Record(Kind.SAMPLE, key, name, member.origin, encoding="image")
    sample.data = member.stream.read(MAX_IMAGE_BYTES + 1)
    if len(sample.data) > MAX_IMAGE_BYTES:
        sample.data, sample.reason = None, f"the file is past the limit of {MAX_IMAGE_BYTES >> 20} MiB"
    return sample


def ignored(origin: str, reason: str) -> Record:
    return Record(Kind.IGNORED, origin, origin, origin, reason=reason)


def remark(topic: Topic, text: str) -> Record:
    return Record(Kind.REMARK, topic, topic, "", reason=text)


def save_page(picture: Record, folder: Location, source: str) -> Location:
    # The checksum tells apart names that differ only in what a path cannot hold.
    plain = re.sub(r"[^A-Za-z0-9]+", "-", picture.name)[-60:].strip("-")
    file = folder / source / f"{plain}-{zlib.crc32(picture.name.encode()):08x}.png"
    file.write(picture.data or b"")
    return file


def side_table(name: str, origin: str, table: pa.Table) -> Record:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return Record(Kind.TABLE, name, name, origin, data=sink.getvalue().to_pybytes())


def open_side_table(record: Record) -> pa.Table:
    return pa.ipc.open_stream(record.data).read_all()
