"""Pen strokes, one drawing a line: a table such as HWRT's, or JSON Lines such as Quick Draw's."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, Literal

from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.formats.base.reader import matches
from hasy_lake.formats.base.sets import Rows, SetReader
from hasy_lake.labels import naming, text
from hasy_lake.labels.carried import Carrier, delimited, left_out, packed
from hasy_lake.labels.classes import read_classes
from hasy_lake.labels.spelling import is_text, label_of, whole
from hasy_lake.params import Texts
from hasy_lake.records.record import Record

_EXTRAS = {"writer": ["writer", "writer_id", "user_id"], "split": ["split"]}


class StrokesReader(SetReader, Carrier):
    ink: Literal["dark"] = "dark"
    label_column: Texts = Field(default=["label", "symbol_id", "class", "word"])
    strokes_column: Texts = Field(default=["strokes", "data", "drawing"])
    points: Literal["pairs", "lists"] | None = None
    """`lists` is a list of xs and a list of ys for each stroke. It is the default under the name `drawing`."""
    full_size: float | None = Field(default=None, gt=0)
    max_value: None = None
    classes: str = "symbols.csv"
    """If it is there, it names the labels."""

    labelled_by: ClassVar[str] = "each line"
    file_name: ClassVar[str] = r"\.(csv|tsv|jsonl|ndjson)$"
    labels_may_be_apart: ClassVar[bool] = False
    has_strokes: ClassVar[bool] = True

    def wants(self, path: str) -> bool:
        return matches(self.classes, path) or super().wants(path)

    def holds_samples(self, path: str) -> bool:
        return not matches(self.classes, path) and super().holds_samples(path)

    @property
    def lists_classes(self) -> bool:
        return "classes" in self.model_fields_set

    @property
    def full_extent(self) -> float | None:
        return self.full_size

    def expects(self) -> str:
        return super().expects() if self.sets else "a .csv, or a .jsonl with one object a line and not a JSON array"

    def read(self, member: Member) -> Iterator[Record]:
        return iter([read_classes(member)]) if matches(self.classes, member.path) else super().read(member)

    def read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        if re.search(r"\.(jsonl|ndjson|json)$", member.path, re.IGNORECASE):
            roles = (self.strokes_column, self.label_column, *_EXTRAS.values())
            for place, (number, fields) in enumerate(text.objects(text.lines(member.stream))):
                sample, fields = self._from_json(number, fields, rows), fields or {}
                if self.columns or not place:
                    carried = self.find(fields, keys := [text.key_among(fields, n) for n in roles], required=False)
                    sample.columns = packed({name: fields[key] for name, key in carried.items()})
                    yield from () if place else left_out(fields, keys, carried.values())
                yield sample
            return
        required = {"strokes": self.strokes_column} | ({} if rows.label_of_all else {"label": self.label_column})
        table = text.Table(text.lines(member.stream), required, _quote_of)
        named = {"strokes": self.strokes_column, "label": self.label_column, **_EXTRAS}
        places = [table.position(role, names) for role, names in named.items()]
        carried = self.find(table.header, used := [table.header[place] for place in places if place >= 0])
        yield delimited()
        yield from left_out(table.header, used, carried.values())
        for _, (strokes, label, writer, split, *cells) in table.pick(
            [*places, *map(table.header.index, carried.values())]
        ):
            sample = _sample(rows, self._as_points(strokes, table.header[places[0]]), label, writer, split)
            sample.columns = packed(dict(zip(carried, cells, strict=True)))
            yield sample

    def _from_json(self, number: int, fields: dict[str, Any] | None, rows: Rows) -> Record:
        if fields is None:
            return rows.reject(f"line {number} is not a JSON object, or is past the limit of a million values")
        if (key := text.key_among(fields, self.strokes_column)) is None:
            return rows.reject(f"line {number} has no `{self.strokes_column[0]}`; name its key with `strokes_column`")
        label, *others = (fields.get(text.key_among(fields, n) or "") for n in (self.label_column, *_EXTRAS.values()))
        if isinstance(label, list | dict):
            return rows.reject(f"the label on line {number} is neither text nor a number")
        strokes = fields[key] if isinstance(fields[key], str) else json.dumps(fields[key])
        stated = [strokes, label_of(label) or "", *(whole(label_of(value) or "") for value in others)]
        if not all(map(is_text, stated)):
            return rows.reject(f"line {number} has half of a surrogate pair, which is not text")
        return _sample(rows, self._as_points(strokes, key), *stated[1:])

    def _as_points(self, strokes: str, column: str) -> str:
        """Two points and two lists of two numbers look alike, so the shape cannot tell which is meant."""
        if self.points == "pairs" or (self.points is None and text.heading(column) != "drawing"):
            return strokes
        with suppress(ValueError, TypeError, RecursionError):
            return json.dumps([list(zip(*stroke, strict=True)) for stroke in json.loads(strokes)])
        return "null"


def _sample(rows: Rows, strokes: str, label: str, writer: str, split: str) -> Record:
    sample = rows.sample("strokes", strokes.encode(), label_of(label))
    sample.writer, sample.split = writer or None, naming.split_stated(split) or sample.split
    return sample


def _quote_of(line: str) -> str:
    """HWRT quotes with ', and leaves its JSON bare. A spreadsheet or a CSV library quotes with "."""
    return "'" if "'" in line and '"[' not in line else '"'


READER = StrokesReader
