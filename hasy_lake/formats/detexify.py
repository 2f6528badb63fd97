"""Detexify's layout: JSON Lines of recordings that run from 0 to 1, and a `symbols.json` that names their symbols."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
import pyarrow as pa
from pydantic import Field

from hasy_lake.archives.members import READ_ERRORS, Member, fault_of
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.drawings import DrawingsReader
from hasy_lake.formats.base.globs import matches
from hasy_lake.imaging import strokes
from hasy_lake.imaging.gray import BadSample
from hasy_lake.labels.spelling import is_text, label_of
from hasy_lake.params import AnyCase, Texts
from hasy_lake.records.record import Kind, Record, side_table

REVIEWS = "reviews/rejected-samples.json"
_OLD_DATABASE = "sample:legacy-detexify-db:"
_UNLICENSED = "it is not from the old database, and has no stated licence; `newer_recordings: keep` reads it"


class DetexifyReader(DrawingsReader):
    label_column: Texts = Field(default=["symbolId"])
    classes: str = "symbols.json"
    newer_recordings: Annotated[Literal["keep", "reject"], AnyCase] = "keep"
    """What becomes of the recordings that are not from Detexify's old database, and so are not under its licence."""
    _rejected: frozenset[str] = frozenset()
    """The ids of the recordings that Detexify's reviewers found to be bad."""

    read_ahead: ClassVar[str] = REVIEWS

    @property
    def lists_classes(self) -> bool:
        return True

    def why_not(self, path: str) -> str:
        return "it lists the samples to reject" if matches(REVIEWS, path) else super().why_not(path)

    def having_read(self, member: Member) -> Self:
        reader = self.model_copy()
        reader._rejected = self._rejected | frozenset(_read_rejected(member))
        return reader

    def read(self, member: Member) -> Iterator[Record]:
        if matches(self.classes, member.path):
            yield _read_commands(member)
            return
        for record in self.read_drawings(member, self._why_rejected):
            if record.kind == Kind.SAMPLE and record.data and not self.full_size:
                with suppress(BadSample):  # A bad drawing is rejected later, as in any source of strokes.
                    drawing = strokes.parse(record.data)
                    record.data = replace(drawing, full_size=_full_size(drawing)).as_json()
            yield record

    def _why_rejected(self, recording: dict[str, Any]) -> str | None:
        """Return the reason to reject a recording for its review or its licence, or None if there is none."""
        id = recording.get("id")
        if not isinstance(id, str):
            return None
        if id in self._rejected:
            return f"Detexify lists it as a bad sample, in {REVIEWS}"
        if self.newer_recordings == "reject" and not id.startswith(_OLD_DATABASE):
            return _UNLICENSED
        return None


def _read_rejected(member: Member) -> list[str]:
    """Return the ids that the reviewers' file lists."""
    try:
        return list(json.load(member.stream)["rejected"].keys())
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise LakeError("it has no table of `rejected` samples", "Use the released file.", member.origin) from None
    except READ_ERRORS as error:
        raise fault_of(error, member.origin) from None


def _read_commands(member: Member) -> Record:
    """Return the table of classes from `symbols.json`, in which a symbol's name is its LaTeX command."""
    try:
        symbols = json.load(member.stream)["symbols"]
        commands = {label_of(symbol["id"]): label_of(symbol["command"]) for symbol in symbols}
    except (ValueError, TypeError, KeyError, RecursionError):
        commands = {}
    if not (commands and all(text and is_text(text) for pair in commands.items() for text in pair)):
        raise LakeError("it is no list of `symbols`, each with an `id` and a `command`", "Use the released file.")
    return side_table("classes", member.origin, pa.table({"label": list(commands), "name": list(commands.values())}))


def _full_size(drawing: strokes.Drawing) -> float:
    """Return the extent at which this drawing should fill its image, so that small symbols stay small.

    HASY does not enlarge what was under 32 pixels across, but this release has stretched every drawing to 1. The points
    were whole pixels, so those of a drawing that was 5 across are all fifths, and that gives the 5 back.
    """
    if not (extent := drawing.extent):
        return 1
    xy = drawing.points[:, :2]
    widths = np.arange(1, strokes.HASY_SIZE)
    # Each row of `pixels` has the coordinates at one of `widths`. The least width that makes them all whole is taken.
    pixels = np.outer(widths, np.unique(xy - xy.min(axis=0)) / extent)
    width = min(widths[np.abs(pixels - pixels.round()).max(axis=1) < 1e-6], default=strokes.HASY_SIZE)
    # A width with no room for a gap between strokes is chance: a colon's two taps are whole at a width of 1.
    if width < 2 * len(drawing.lengths) - 1:
        return extent
    return extent * strokes.HASY_SIZE / int(width)


READER = DetexifyReader
