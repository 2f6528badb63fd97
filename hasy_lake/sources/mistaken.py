"""Reading a file that may be of another kind than its format takes it for, such as boxes that are named as labels."""

import io
import re
from collections.abc import Iterator

from hasy_lake.archives.members import Member, head_of
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.box_files import BOXES_IN_CELL, box_columns
from hasy_lake.formats.base.globs import matches
from hasy_lake.formats.base.reader import Reader
from hasy_lake.labels.naming import words
from hasy_lake.records.record import Kind, Record
from hasy_lake.sources import kinds, unread
from hasy_lake.sources.kinds import FileKind

_TABLE_OF_BOXES = kinds.BOXES["table"]
_OF_A_PLACE = re.compile(r"([xy](min|max|pos)?|left|top|right|bottom|width|height|[whltrbc]|row|col|column)\d*")
"""A word in the heading of a column that may hold a coordinate."""


def read_with_care(member: Member, reader: Reader) -> Iterator[Record]:
    """Read a file. If it is of a kind that this format cannot read, say so in place of the format's own complaint."""
    if reader.takes_whole_images and reader.label_table and matches(reader.label_table, member.path):
        return _read_label_table(member, reader)
    if member.path.lower().endswith((".txt", ".dat", ".data")) and not reader.gives_texts:
        kind = kinds.kind_of(member, head_of(member.stream))
        if kind in (kinds.LIBSVM, kinds.UNIPEN):
            return _read_or_name(member, reader, kind)
    return reader.read(member)


def _read_or_name(member: Member, reader: Reader, kind: FileKind) -> Iterator[Record]:
    yield unread.note(member, kind, b"")
    try:
        yield from reader.read(member)
    except LakeError:
        raise _mistaken(kind, reader) from None


def _read_label_table(member: Member, reader: Reader) -> Iterator[Record]:
    """Read the table that is to give each image one label, and note if it gives boxes."""
    stream = io.BufferedReader(member.stream, kinds.HEAD_BYTES)  # type: ignore[type-var]
    try:
        head = stream.peek()
        kind = kinds.kind_of(member, head)
        has_boxes = kind is not None and kind.role == "annotations"
        left_out: list[str] = []
        labels: dict[str | None, str | None] = {}
        has_places = False
        try:
            for record in reader.read(member._replace(stream=stream)):
                if record.kind == Kind.OBSERVATION and record.name == "other columns":
                    left_out.append(record.reason or "")
                elif record.kind == Kind.ANNOTATION:
                    # A workbook shows its boxes only once it is read.
                    if not (has_boxes or labels) and _shows_boxes(left_out, record):
                        kind, has_boxes = _TABLE_OF_BOXES, True
                    if not labels:
                        has_places = sum(any(map(_OF_A_PLACE.fullmatch, words(name))) for name in left_out) >= 4
                    elif has_places and not has_boxes and record.path in labels:
                        kind, has_boxes = kinds.UNUSUAL_BOXES, True
                    is_watched = has_boxes or has_places or not labels
                    if is_watched and labels.setdefault(record.path, record.label) != record.label:
                        raise LakeError("an image has several labels", "")
                yield record
        except LakeError:
            if kind and (has_boxes or kind == kinds.WEBDATASET_LABELS):
                raise _mistaken(kind, reader) from None
            raise
        if kind and has_boxes:
            yield unread.note(member, kind, head, is_named=True)
    finally:
        stream.detach()


def _shows_boxes(headings: list[str], first: Record) -> bool:
    return box_columns(headings) is not None or BOXES_IN_CELL.fullmatch(first.label or "") is not None


def _mistaken(kind: FileKind, reader: Reader) -> LakeError:
    readers = f"`format: {reader.format}` does not read" if kind.format else "no format reads"
    fix = kind.fix()
    if reader.label_table and kind.format not in (None, "boxes"):
        fix += " Take `labels` out."
    return LakeError(f"it is of a kind that {readers}: {kind.name}", fix)
