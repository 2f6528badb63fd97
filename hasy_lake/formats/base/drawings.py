"""The base of formats that hold one drawing of pen strokes a line, in a table or as JSON Lines."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, ClassVar, Literal

from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.formats.base.globs import matches
from hasy_lake.formats.base.sets import Rows, SetReader
from hasy_lake.labels import naming, text
from hasy_lake.labels.carried import CarriedColumns, delimited, left_out, pack_values
from hasy_lake.labels.spelling import is_text, label_of, without_zero_fraction
from hasy_lake.params import Settings, Texts
from hasy_lake.records.record import Record

_OPTIONAL_COLUMNS = {"writer": ["writer", "writer_id", "user_id"], "split": ["split"]}

Veto = Callable[[dict[str, Any]], str | None]
"""A function that is given a line's JSON object, and returns a reason to reject it or None."""


class StrokesSettings(Settings):
    """The settings that say how a drawing is written, in a line or in a file."""

    label_column: Texts = Field(default=["label", "symbol_id", "class", "word"])
    strokes_column: Texts = Field(default=["strokes", "data", "drawing", "ink"])
    points: Literal["pairs", "lists"] | None = None
    """How a stroke is written: as `pairs` of x and y, or as `lists`, one of xs and one of ys.

    The default is `lists` for a column named `drawing`, as Quick Draw's is, and for one named `ink`, as in Google's
    handwriting input, unless `strokes_column` chose that. It is `pairs` for any other.
    """
    full_size: float | None = Field(default=None, gt=0)

    def as_points(self, strokes: str, column: str) -> str:
        """Return the strokes as JSON in which no stroke is a list of xs and a list of ys.

        Two points and two lists of two numbers look alike, so the settings and the column's name decide which is meant.
        An object names its x and y, and stays as it is. Strokes that cannot be converted become `null`, which is
        rejected when the drawing is parsed.
        """
        columns_of_lists = ("drawing",) if "strokes_column" in self.model_fields_set else ("drawing", "ink")
        points = self.points or ("lists" if text.heading(column) in columns_of_lists else "pairs")
        if points == "pairs" or "{" in strokes:
            return strokes
        with suppress(ValueError, TypeError, RecursionError):
            return json.dumps([list(zip(*stroke, strict=True)) for stroke in json.loads(strokes)])
        return "null"


class DrawingsReader(SetReader, StrokesSettings, CarriedColumns):
    """A reader of one drawing a line. A format's `read` calls `read_drawings` for each file of samples."""

    ink: Literal["dark"] = "dark"
    max_value: None = None
    classes: str = "symbols.csv"
    """A glob for the file that gives each label a name, if the source has one."""

    labelled_by: ClassVar[str] = "each line"
    file_name: ClassVar[str] = r"\.(csv|tsv|jsonl|ndjson)$"
    labels_may_be_apart: ClassVar[bool] = False
    has_strokes: ClassVar[bool] = True

    def wants(self, path: str) -> bool:
        return matches(self.classes, path) or super().wants(path)

    def holds_samples(self, path: str) -> bool:
        return not matches(self.classes, path) and super().holds_samples(path)

    @property
    def classes_file(self) -> str:
        return self.classes

    @property
    def carrier(self) -> CarriedColumns:
        return self

    @property
    def full_extent(self) -> float | None:
        return self.full_size

    def expects(self) -> str:
        return super().expects() if self.sets else "a .csv, or a .jsonl with one object a line and not a JSON array"

    def read_drawings(self, member: Member, veto: Veto | None = None) -> Iterator[Record]:
        """Yield a sample for each line of a file. `veto` can reject lines of JSON."""
        rows = self.rows_of(member)
        if re.search(r"\.(jsonl|ndjson|json)$", member.path, re.IGNORECASE):
            return rows.settle_labels(self._read_json_lines(member, rows, veto))
        return rows.settle_labels(self._read_table(member, rows))

    def _read_json_lines(self, member: Member, rows: Rows, veto: Veto | None) -> Iterator[Record]:
        roles = (self.strokes_column, self.label_column, *_OPTIONAL_COLUMNS.values())
        for index, (line, fields) in enumerate(text.objects(text.lines(member.stream))):
            sample = self._json_sample(line, fields, rows, veto)
            if self.columns or index == 0:
                fields = fields or {}
                used = [text.key_among(fields, names) for names in roles]
                carried = self.find(fields, used, required=False)
                sample.columns = pack_values({name: fields[key] for name, key in carried.items()})
                if index == 0:
                    yield from left_out(fields, used, carried.values())
            yield sample

    def _read_table(self, member: Member, rows: Rows) -> Iterator[Record]:
        required = {"strokes": self.strokes_column}
        if not rows.label_of_all:
            required["label"] = self.label_column
        table = text.Table(text.lines(member.stream), required, _quote_of)
        roles = {"strokes": self.strokes_column, "label": self.label_column, **_OPTIONAL_COLUMNS}
        places = [table.position(role, names) for role, names in roles.items()]
        used = [table.header[place] for place in places if place >= 0]
        carried = self.find(table.header, used)
        carried_places = [table.header.index(heading) for heading in carried.values()]
        yield delimited()
        yield from left_out(table.header, used, carried.values())
        for _, (strokes, label, writer, split, *cells) in table.pick(places + carried_places):
            sample = _sample(rows, self.as_points(strokes, table.header[places[0]]), label, writer, split)
            sample.columns = pack_values(dict(zip(carried, cells, strict=True)))
            yield sample

    def _json_sample(self, number: int, fields: dict[str, Any] | None, rows: Rows, veto: Veto | None) -> Record:
        """Return the sample on line `number`. A reject takes a row too, so that the ids after it do not move."""
        if fields is None:
            return rows.reject(f"line {number} is not a JSON object, or is past the limit of a million values")
        if veto and (reason := veto(fields)):
            return rows.reject(reason)
        if (key := text.key_among(fields, self.strokes_column)) is None:
            return rows.reject(f"line {number} has no `{self.strokes_column[0]}`; name its key with `strokes_column`")
        roles = (self.label_column, *_OPTIONAL_COLUMNS.values())
        label, *others = (fields.get(text.key_among(fields, names) or "") for names in roles)
        if isinstance(label, list | dict):
            return rows.reject(f"the label on line {number} is neither text nor a number")
        strokes = fields[key] if isinstance(fields[key], str) else json.dumps(fields[key])
        stated = [strokes, label_of(label) or "", *(without_zero_fraction(label_of(value) or "") for value in others)]
        if not all(map(is_text, stated)):
            return rows.reject(f"line {number} has half of a surrogate pair, which is not text")
        return _sample(rows, self.as_points(strokes, key), *stated[1:])


def _sample(rows: Rows, strokes: str, label: str, writer: str, split: str) -> Record:
    sample = rows.sample("strokes", strokes.encode(), label_of(label))
    sample.writer = writer or None
    sample.split = naming.split_stated(split) or sample.split
    return sample


def _quote_of(line: str) -> str:
    """Return a line's quote character. HWRT uses single quotes and bare JSON, and CSV libraries use double quotes."""
    return "'" if "'" in line and '"[' not in line else '"'
