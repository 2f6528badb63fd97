"""Pen strokes, one drawing a line: HWRT's CSV, or JSON Lines."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, ClassVar, Literal

from pydantic import Field

from hasy_lake.formats.core import naming, text
from hasy_lake.formats.core.classes import read_classes
from hasy_lake.formats.core.containers import Member
from hasy_lake.formats.core.reader import matches
from hasy_lake.formats.core.record import Record
from hasy_lake.formats.core.sets import Rows, SetReader
from hasy_lake.params import Texts

_STROKES = ["strokes", "data"]
_EXTRAS = {"writer": ["writer", "writer_id", "user_id"], "split": ["split"]}


class StrokesReader(SetReader):
    ink: Literal["dark"] = "dark"
    label_column: Texts = Field(default=["label", "symbol_id", "class"])
    classes: str = "symbols.csv"
    """If it is there, it names the labels."""

    file_name: ClassVar[str] = r"\.(csv|tsv|jsonl|ndjson)$"
    labels_may_be_apart: ClassVar[bool] = False

    def wants(self, path: str) -> bool:
        return matches(self.classes, path) or super().wants(path)

    def holds_samples(self, path: str) -> bool:
        return not matches(self.classes, path) and super().holds_samples(path)

    @property
    def lists_classes(self) -> bool:
        return "classes" in self.model_fields_set

    def read(self, member: Member) -> Iterator[Record]:
        return iter([read_classes(member)]) if matches(self.classes, member.path) else super().read(member)

    def read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        if re.search(r"\.(jsonl|ndjson|json)$", member.path, re.IGNORECASE):
            for _, line in text.lines(member.stream):
                yield self._from_json(line, rows)
        else:
            columns = {"strokes": _STROKES, "label": self.label_column}
            for _, cells in text.rows(member.stream, columns, _EXTRAS, _quote_of):
                yield _sample(rows, *cells)

    def _from_json(self, line: str, rows: Rows) -> Record:
        if line.count("{") + line.count("[") > 1_000_000:
            return rows.reject("the line is past the limit of a million values")
        try:
            fields = {text.heading(key): value for key, value in json.loads(line).items() if value is not None}
        except (ValueError, AttributeError, RecursionError):
            return rows.reject("the line is not a JSON object")

        def field(names: list[str]) -> Any:
            return next((fields[key] for key in map(text.heading, names) if key in fields), "")

        if (strokes := field(_STROKES)) == "":
            return rows.reject("the line has no `strokes`")
        if isinstance(field(self.label_column), list | dict):
            return rows.reject("its label is neither text nor a number")
        stated = (_as_cell(field(names)) for names in (self.label_column, *_EXTRAS.values()))
        return _sample(rows, strokes if isinstance(strokes, str) else json.dumps(strokes), *stated)


def _as_cell(value: Any) -> str:
    """JSON has one kind of number, so 3.0 is 3; pandas writes it so in a column that has a gap."""
    if isinstance(value, float):
        return "" if math.isnan(value) else str(int(value) if value.is_integer() else value)
    return str(value).strip()


def _sample(rows: Rows, strokes: str, label: str, writer: str, split: str) -> Record:
    sample = rows.sample("strokes", strokes.encode(), label or None)
    sample.writer, sample.split = writer or None, naming.split_stated(split) or sample.split
    return sample


def _quote_of(line: str) -> str:
    """HWRT quotes with ', and leaves its JSON bare. A spreadsheet or a CSV library quotes with "."""
    return "'" if "'" in line and '"[' not in line else '"'


READER = StrokesReader
