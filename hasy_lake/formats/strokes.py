"""Pen strokes, one drawing a line: a table such as HWRT's, or JSON Lines such as Quick Draw's."""

from collections.abc import Iterator

from hasy_lake.archives.members import Member
from hasy_lake.formats.base.drawings import DrawingsReader
from hasy_lake.formats.base.globs import matches
from hasy_lake.labels.classes import read_classes
from hasy_lake.records.record import Record


class StrokesReader(DrawingsReader):
    @property
    def lists_classes(self) -> bool:
        return "classes" in self.model_fields_set

    def read(self, member: Member) -> Iterator[Record]:
        if matches(self.classes, member.path):
            return iter([read_classes(member)])
        return self.read_drawings(member)


READER = StrokesReader
