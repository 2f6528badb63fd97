"""Pen strokes: one drawing a line, as in HWRT's table or Quick Draw's JSON Lines, or one drawing a JSON file."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, ClassVar, Literal

from hasy_lake.archives.members import Member
from hasy_lake.errors import DataWarning
from hasy_lake.formats.base.drawings import DrawingsReader, StrokesSettings
from hasy_lake.formats.base.files import FilesReader
from hasy_lake.formats.base.globs import matches
from hasy_lake.formats.base.reader import Listing, Reader
from hasy_lake.labels import naming, text
from hasy_lake.labels.classes import read_classes
from hasy_lake.labels.spelling import is_text, label_of, without_zero_fraction
from hasy_lake.records.record import Kind, Record, observation


class StrokesReader(DrawingsReader):
    @classmethod
    def class_for(cls, settings: Mapping[str, Any]) -> type[Reader]:
        return DrawingFilesReader if "labels" in settings else cls

    @property
    def lists_classes(self) -> bool:
        return "classes" in self.model_fields_set

    def expects(self) -> str:
        return super().expects() + ("" if self.sets else ", or a .json for each drawing")

    def survey_files(self, listing: Listing) -> Reader:
        """Go on as a `DrawingFilesReader` if there is no file of lines, and there are several JSON files."""
        settings = self.model_dump(exclude_unset=True)
        fits_settings = settings.keys() <= DrawingFilesReader.model_fields.keys()
        if fits_settings and not any(self.wants(member.path) for member in listing()):
            of_files = DrawingFilesReader.model_validate(settings)
            if sum(of_files.wants(member.path) for member in listing()) > 1:
                return of_files.survey_files(listing)
        return super().survey_files(listing)

    def read(self, member: Member) -> Iterator[Record]:
        if matches(self.classes, member.path):
            return iter([read_classes(member)])
        return self.read_drawings(member)


class DrawingFilesReader(FilesReader, StrokesSettings):
    """A reader of JSON files, each of which is a list of strokes, or an object that has one.

    A label in such an object counts, unless the setting `labels` says where the labels are.
    """

    ink: Literal["dark"] = "dark"
    max_value: None = None

    extension: ClassVar[re.Pattern[str]] = re.compile(r"\.json$", re.IGNORECASE)
    file_kind: ClassVar[str] = ".json"
    is_for_models: ClassVar[bool] = False
    has_strokes: ClassVar[bool] = True

    @property
    def full_extent(self) -> float | None:
        return self.full_size

    @property
    def may_name_writers(self) -> bool:
        return True

    def warnings(self, folders: Collection[str], splits: Collection[str]) -> Iterator[DataWarning]:
        return super().warnings(folders, splits) if folders else iter(())

    def read_sample_file(self, member: Member) -> Iterator[Record]:
        key, name = self.key_and_name(member)
        sample = self.described_by_path(Record(Kind.SAMPLE, key, name, member.origin), member.path)
        fields = self._fields(member)
        if fields is None:
            sample.reason = f"it is not one JSON value, or is past the limit of {text.MAX_LINE >> 20} MiB"
        elif (strokes_key := text.key_among(fields, self.strokes_column)) is None:
            sample.reason = f"it has no `{self.strokes_column[0]}`; name its key with `strokes_column`"
        else:
            strokes = fields[strokes_key] if isinstance(fields[strokes_key], str) else json.dumps(fields[strokes_key])
            sample.encoding = "strokes"
            sample.data = self.as_points(strokes, strokes_key).encode(errors="replace")
            sample.writer = sample.writer or _stated(fields, ["writer", "writer_id", "user_id"])
            sample.split = self.split or naming.split_stated(_stated(fields, ["split"]) or "") or sample.split
            label = None if "labels" in self.model_fields_set else _stated(fields, self.label_column)
            if label:
                sample.label = label
                sample.path = None  # Its folders give no label, and so need no warning.
            yield observation("labels", "each file" if label else self.labelled_by)
        yield sample

    def _fields(self, member: Member) -> dict[str, Any] | None:
        """Parse a file into an object, in which a bare list is the strokes. Return None if it is no JSON."""
        data = member.stream.read(text.MAX_LINE + 1)
        try:
            value = json.loads(data if len(data) <= text.MAX_LINE else "")
        except (ValueError, RecursionError):
            return None
        return value if isinstance(value, dict) else {self.strokes_column[0]: value}


def _stated(fields: dict[str, Any], keys: list[str]) -> str | None:
    """Return the text or the number that an object has under one of `keys`."""
    value = fields.get(text.key_among(fields, keys) or "")
    stated = None if isinstance(value, list | dict) else label_of(value)
    if stated and isinstance(value, float):
        stated = without_zero_fraction(stated)
    return stated if stated and is_text(stated) else None


READER = StrokesReader
