"""Detexify's layout: JSON Lines of recordings that run from 0 to 1, and a `symbols.json` that names their symbols."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pydantic import Field

from hasy_lake.errors import LakeError
from hasy_lake.formats.core.containers import Member
from hasy_lake.formats.core.labels import is_text, label_of
from hasy_lake.formats.core.reader import matches
from hasy_lake.formats.core.record import Kind, Record, side_table
from hasy_lake.formats.strokes import StrokesReader
from hasy_lake.imaging import strokes
from hasy_lake.imaging.gray import BadSample
from hasy_lake.params import Texts


class DetexifyReader(StrokesReader):
    label_column: Texts = Field(default=["symbolId"])
    classes: str = "symbols.json"

    @property
    def lists_classes(self) -> bool:
        return True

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
