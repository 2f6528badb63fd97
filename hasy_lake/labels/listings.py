"""Tables that list image files with their labels: delimited text, JSON Lines, or bare lines of a path and a label."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.labels import text
from hasy_lake.labels.carried import Carrier, delimited, left_out, packed
from hasy_lake.labels.naming import IMAGE_EXTENSIONS
from hasy_lake.labels.spelling import label_of
from hasy_lake.params import Settings, Texts
from hasy_lake.records.record import Record

_FILE = rf'"?(?P<file>.*?\.(?:{IMAGE_EXTENSIONS}))"?'
_LABEL = r'(?P<label>[^\s,;|]+|"[^"]+"|\S)'
_GAP = r"(?: *[,;|\t] *| +)"
_BARE = [re.compile(f"{line}[\\s,;]*", re.IGNORECASE) for line in (_FILE + _GAP + _LABEL, _LABEL + _GAP + _FILE)]


class Line(NamedTuple):
    number: int
    file: str
    label: str | None
    split: str = ""
    writer: str = ""
    columns: str | None = None
    fault: str | None = None


class Listing(Settings):
    file_column: Texts = Field(
        # `id` is last: beside any of the others, it is a row number.
        ["file", "filename", "path", "filepath", "image", "imagepath", "imagename", "img", "imageid", "name", "id"]
    )
    label_column: Texts = Field(["label", "class", "digit", "category", "target", "labels", "text"])
    writer_column: Texts = Field(["writer", "writer_id"])
    one_hot: bool = False
    """Every column but those of the file, the split and the writer is a class."""

    def lines(self, member: Member, carrier: Carrier) -> Iterator[Line | Record]:
        """Its lines, and remarks on the columns that are left out."""
        numbered = text.lines(member.stream)
        if member.path.lower().endswith((".jsonl", ".ndjson", ".json")):
            return self._from_json(numbered, carrier)
        top = list(islice(numbered, text.TITLE_LINES))
        try:
            table = text.Table(chain(top, numbered), {"file": self.file_column} | self._label_column)
        except LakeError as error:
            if top and (pattern := next((bare for bare in _BARE if bare.fullmatch(top[0][1].strip())), None)):
                return _bare(chain(top, numbered), pattern)
            error.fix = (
                "Add a header, or name your columns with `labels.file_column` and `labels.label_column`. "
                "For a column of 0 and 1 for each class, set `one_hot: true` under `labels`."
            )
            raise
        return self._from_table(table, carrier)

    @property
    def _label_column(self) -> dict[str, list[str]]:
        return {} if self.one_hot else {"label": self.label_column}

    def _from_table(self, table: text.Table, carrier: Carrier) -> Iterator[Line | Record]:
        roles = {"file": self.file_column, "split": ["split"], "writer": self.writer_column} | self._label_column
        places = [table.position(role, names) for role, names in roles.items()]
        if places[2] < 0 and "writer_column" in self.model_fields_set:
            raise LakeError(f"it has no column `{self.writer_column[0]}`", "Correct `labels.writer_column`.")
        used = [table.header[place] for place in places if place >= 0]
        carried = carrier.find(table.header, used)
        further = list(map(table.header.index, carried.values()))
        classes = [
            n for n, heading in enumerate(table.header) if self.one_hot and heading and n not in places + further
        ]
        yield delimited()
        yield from () if self.one_hot else left_out(table.header, used, carried.values())
        for number, row in table.pick(further + places + classes):
            (file, split, writer, *cells), columns = row[len(further) :], packed(dict(zip(carried, row, strict=False)))
            if not self.one_hot:
                yield Line(number, file, label_of(cells[0]), split, writer, columns)
                continue
            marks = {place: cell for place, cell in zip(classes, cells, strict=True) if not _is_zero(cell)}
            if len(marks) > 1 or not all(
                re.fullmatch(r"1(\.0*)?|true", mark, re.IGNORECASE) for mark in marks.values()
            ):
                yield Line(
                    number, file, None, split, writer, columns, f"line {number} of its table is not a one-hot row"
                )
            else:
                yield Line(number, file, label_of(table.header[min(marks)]) if marks else None, split, writer, columns)

    def _from_json(self, numbered: text.Lines, carrier: Carrier) -> Iterator[Line | Record]:
        for place, (number, fields) in enumerate(text.objects(numbered)):
            if fields is None:
                raise LakeError(f"line {number} is not a JSON object", "Correct or remove the line.")
            roles = (self.file_column, self.label_column, ["split"], self.writer_column)
            used = [text.key_among(fields, names) for names in roles]
            file, label, split, writer = (fields.get(key or "", "") for key in used)
            carried = carrier.find(fields, used, required=False)
            yield from () if place else left_out(fields, used, carried.values())
            columns = packed({name: fields[key] for name, key in carried.items()})
            if not file:
                raise LakeError(f"line {number} names no file", "Name its key with `labels.file_column`.")
            fault = "its label is neither text nor a number" if isinstance(label, list | dict) else None
            yield Line(number, str(file), None if fault else label_of(label), str(split), str(writer), columns, fault)


def _is_zero(cell: str) -> bool:
    return re.fullmatch(r"0?(\.0*)?|false", cell, re.IGNORECASE) is not None


def _bare(numbered: text.Lines, pattern: re.Pattern[str]) -> Iterator[Line]:
    for number, line in numbered:
        if not (found := pattern.fullmatch(line.strip())):
            raise LakeError(f"line {number} is not a file and one label", "Correct it, or give the table a header.")
        yield Line(number, found["file"], label_of(text.cells(found["label"], "\0")[0]))
