"""Detexify's layout: JSON Lines of recordings that run from 0 to 1, and a `symbols.json` that names their symbols."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
import pyarrow as pa
from pydantic import Field

from hasy_lake.archives.members import FAULTS, Member, Part, fault_of, walk
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import matches
from hasy_lake.formats.base.sets import Rows
from hasy_lake.formats.strokes import StrokesReader
from hasy_lake.imaging import strokes
from hasy_lake.imaging.gray import BadSample
from hasy_lake.labels.spelling import is_text, label_of
from hasy_lake.params import AnyCase, Texts
from hasy_lake.records.record import Kind, Record, side_table

REVIEWS = "reviews/rejected-samples.json"
_OLD_DATABASE = "sample:legacy-detexify-db:"
_UNLICENSED = "it is not from the old database, and has no stated licence; `newer_recordings: keep` reads it"


@dataclass(frozen=True)
class _ReviewedPart(Part):
    """The list of rejected samples lies in one part, and the task of every part needs it."""

    rejected: frozenset[str] = frozenset()


class DetexifyReader(StrokesReader):
    label_column: Texts = Field(default=["symbolId"])
    classes: str = "symbols.json"
    newer_recordings: Annotated[Literal["keep", "reject"], AnyCase] = "keep"
    """What becomes of the recordings that are not from Detexify's old database, whose licence does not cover them."""
    _rejected: frozenset[str] = frozenset()
    """The ids of the recordings that Detexify's reviewers found to be bad."""

    @property
    def lists_classes(self) -> bool:
        return True

    def why_not(self, path: str) -> str:
        return "it lists the samples to reject" if matches(REVIEWS, path) else super().why_not(path)

    def share_out(self, parts: list[Part]) -> list[Part]:
        members = (member for part in parts for member in walk(part, self.name_encoding))
        reviews = (member for member in members if matches(REVIEWS, member.path) and not self.passes_over(member))
        rejected = frozenset(id for member in reviews for id in _read_rejected(member))
        return [_ReviewedPart(**vars(part), rejected=rejected) for part in parts]

    def scan(self, part: Part) -> Iterator[Record]:
        reader = self.model_copy()
        reader._rejected = part.rejected if isinstance(part, _ReviewedPart) else frozenset()
        return reader.scan_with(part, reader.read, others=True)

    def read(self, member: Member) -> Iterator[Record]:
        if matches(self.classes, member.path):
            yield _read_commands(member)
            return
        for record in super().read(member):
            if record.kind == Kind.SAMPLE and record.data and not self.full_size:
                with suppress(BadSample):  # It is rejected later, as in any source of strokes.
                    drawing = strokes.parse(record.data)
                    record.data = replace(drawing, full_size=_full_size(drawing)).as_json()
            yield record

    def _from_json(self, number: int, fields: dict[str, Any] | None, rows: Rows) -> Record:
        # A reject keeps its number, so the ids of the recordings after it do not move.
        if isinstance(id := (fields or {}).get("id"), str):
            if id in self._rejected:
                return rows.reject(f"Detexify lists it as a bad sample, in {REVIEWS}")
            if self.newer_recordings == "reject" and not id.startswith(_OLD_DATABASE):
                return rows.reject(_UNLICENSED)
        return super()._from_json(number, fields, rows)


def _read_rejected(member: Member) -> list[str]:
    try:
        return list(json.load(member.stream)["rejected"].keys())
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise LakeError("it has no table of `rejected` samples", "Use the released file.", member.origin) from None
    except FAULTS as error:
        raise fault_of(error, member.origin) from None


def _read_commands(member: Member) -> Record:
    try:
        commands = {label_of(each["id"]): label_of(each["command"]) for each in json.load(member.stream)["symbols"]}
    except (ValueError, TypeError, KeyError, RecursionError):
        commands = {}
    if not (commands and all(text and is_text(text) for pair in commands.items() for text in pair)):
        raise LakeError("it is no list of `symbols`, each with an `id` and a `command`", "Use the released file.")
    return side_table("classes", member.origin, pa.table({"label": list(commands), "name": list(commands.values())}))


def _full_size(drawing: strokes.Drawing) -> float:
    """HASY does not enlarge what was under 32 pixels across, but this release has stretched everything to 1.

    The points were whole pixels. So those of a drawing that was 5 across are all fifths, and that gives the 5 back.
    """
    if not (extent := drawing.extent):
        return 1
    xy = drawing.points[:, :2]
    widths = np.arange(1, strokes.HASY_SIZE)
    pixels = np.outer(widths, np.unique(xy - xy.min(axis=0)) / extent)
    width = min(widths[np.abs(pixels - pixels.round()).max(axis=1) < 1e-6], default=strokes.HASY_SIZE)
    # Taps that are evenly spaced, as a colon's are, would fit any size.
    return extent if width < 2 * len(drawing.lengths) - 1 else extent * strokes.HASY_SIZE / int(width)


READER = DetexifyReader
