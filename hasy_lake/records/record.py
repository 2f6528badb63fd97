"""The record, which is all that a format yields: a sample, a line of a label file, an ignored file and so on."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import pyarrow as pa

from hasy_lake.archives.members import Member
from hasy_lake.storage import Location

NO_LABEL = "it has no label"
NO_TEXT = "it has no text"
NO_REGIONS = "no annotation is about this image"
MAX_IMAGE_BYTES = 128 << 20
REFUSAL_FIX = "Check `grid` and `labels`, give the grid's four `corners`, scan the page again, or `exclude` it."


class Kind(IntEnum):
    SAMPLE = 0
    ANNOTATION = 1
    """An annotation: a line of a label file, whose statements are merged into the sample that it names."""
    IGNORED = 2
    """A file, or a part of one, that was not read."""
    TABLE = 3
    """A small table that belongs to the whole source, such as its list of classes."""
    PICTURE = 4
    """A PNG that shows how a page was cut. If it has a reason, the page was refused, and the source fails."""
    OBSERVATION = 5
    """An observation that a reader made about a file. Its `name` is a `Topic`, and its `reason` is the text."""
    WRITER = 6
    """A sample's writer, from a second collection, as QMNIST names MNIST's. Its label must agree with the sample's."""
    PAGE = 7
    """A scan, from which the regions that share its key are cut."""
    REGION = 8
    """A part of a page, which becomes a sample once it is cut."""


Topic = Literal["labels", "splits", "values", "class names", "other columns", "delimited text", "rescaled"]


@dataclass(slots=True)
class Record:
    """One thing that was read from a source. Its `Kind` says which of the fields are filled in."""

    kind: int
    key: str
    """Records with equal keys meet in one task. An annotation has the key of its sample."""
    name: str
    """A sample's name within its source, or the name by which an annotation refers to it."""
    origin: str
    """Where the record came from, through every archive, for messages and for the column `origin`."""
    path: str | None = None
    """The path of a sample that is a file. For an annotation, the path that it names, taken from its table's folder."""
    label: str | None = None
    split: str | None = None
    fold: int | None = None
    writer: str | None = None
    encoding: str | None = None
    """What a sample's `data` is: `image`, `pixels`, `crop` or `strokes`, as in `Encoded`."""
    data: bytes | None = None
    height: int | None = None
    width: int | None = None
    pixels: bytes | None = None
    """The gray bytes of a small image file, kept from when it was checked, so that it need not be decoded again."""
    columns: str | None = None
    """The further columns of its table that are carried along, as JSON."""
    reason: str | None = None
    """Why a file was ignored or a sample rejected."""
    text: str | None = None
    """The sample's transcription, in a source that gives texts and no labels."""
    page: str | None = None
    """The name, within the source, of the page that the sample was cut from."""
    box: Sequence[int] | None = None
    """The sample's left, top, right and bottom on that page, in the scan's pixels."""
    region_type: str | None = None
    """The kind of region that the sample lies in, such as a heading or a margin."""
    reading_order: int | None = None
    """The sample's place among those of its page, counted from 0."""


STATED = ("label", "split", "fold", "writer", "columns", "text", "page")
"""The fields that an annotation may state of its sample."""


def image_file(key: str, name: str, member: Member) -> Record:
    """Return the sample for an image file, with its bytes undecoded. A file that is too large is rejected."""
    sample = Record(Kind.SAMPLE, key, name, member.origin, encoding="image")
    sample.data = member.stream.read(MAX_IMAGE_BYTES + 1)
    if len(sample.data) > MAX_IMAGE_BYTES:
        sample.data = None
        sample.reason = f"the file is past the limit of {MAX_IMAGE_BYTES >> 20} MiB"
    return sample


def ignored(origin: str, reason: str) -> Record:
    """Return the record for something that was not read."""
    return Record(Kind.IGNORED, origin, origin, origin, reason=reason)


def observation(topic: Topic, text: str) -> Record:
    """Return the record of an observation, such as which column held the labels."""
    return Record(Kind.OBSERVATION, topic, topic, "", reason=text)


def save_page(picture: Record, folder: Location, source: str) -> Location:
    """Write the picture of how a page was cut into the source's folder of previews, and return its place."""
    # The checksum tells apart names that differ only in what a path cannot hold.
    plain = re.sub(r"[^A-Za-z0-9]+", "-", picture.name)[-60:].strip("-")
    file = folder / source / f"{plain}-{zlib.crc32(picture.name.encode()):08x}.png"
    file.write(picture.data or b"")
    return file


def side_table(name: str, origin: str, table: pa.Table) -> Record:
    """Wrap a small table that belongs to the whole source in a record."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return Record(Kind.TABLE, name, name, origin, data=sink.getvalue().to_pybytes())


def open_side_table(record: Record) -> pa.Table:
    """Return the table that `side_table` wrapped."""
    return pa.ipc.open_stream(record.data).read_all()


def table_folder(annotation: Record) -> str:
    """Return the folder from which a line of a table names its file. It ends in a slash, or is empty at the top."""
    return (annotation.path or "").removesuffix(annotation.name)
