"""The text of a `trace`: points parted by commas, each with a value for each channel."""

import re
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from hasy_lake.formats.inkml.units import Step
from hasy_lake.imaging.gray import BadSample
from hasy_lake.imaging.strokes import MAX_POINTS, TOO_MANY, Points

# No space is needed between two values if the second starts with a sign or a prefix, as in `'23'-4`.
_VALUE = re.compile(r"""\s*([!'"]?)\s*(-?\s*#[0-9A-Fa-f]+|[-+]?\s*(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[TF*?])""")
_ORDERS = {"!": 0, "'": 1, '"': 2}
_MOST_CHANNELS = 64


@dataclass(frozen=True)
class Channels:
    names: tuple[str, ...] = ("X", "Y")
    regular: int = 2
    """Those after so many are intermittent: a point may leave them out."""
    flipped: tuple[str, ...] = ()
    declared: dict[str, Step] = field(default_factory=dict)
    """The step of each channel by its `units` alone."""
    steps: dict[str, Step] = field(default_factory=dict)
    """The same, with the resolutions of the ink source."""
    has_own_clock: bool = False
    """Times count from a timestamp that the channel names, and not from the start of each trace."""

    def read(self, text: str) -> Points:
        """A row for each point: X, Y, the time T and the tip switch S. What a trace does not state is NaN."""
        if not {"X", "Y"} <= set(self.names):
            raise BadSample("its traceFormat has no X and Y")
        if text.count(",") >= MAX_POINTS:
            raise BadSample(TOO_MANY)
        if not (text := text.strip().removesuffix(",")):
            return np.empty((0, 4))
        values = self._values(text.split(","))
        points = np.full((len(values), 4), np.nan)
        for column, name in enumerate("XYTS"):
            if name in self.names[: values.shape[1]]:
                points[:, column] = values[:, self.names.index(name)] * (-1 if name in self.flipped else 1)
        return points

    def _values(self, points: list[str]) -> Points:
        # Files declare channels that they lack, and have some that they do not declare. Only X and Y have to be there.
        least, most = max(map(self.names.index, "XY")) + 1, _MOST_CHANNELS if len(points) > 1 else len(self.names) + 1
        with suppress(ValueError):
            values = np.loadtxt(points, comments=None, ndmin=2)
            if len(values) == len(points) and least <= values.shape[1] <= most:
                return values
        rows = list(map(_tokens, points))
        widths = {min(len(row), self.regular if len(self.names) > self.regular else most + 1) for row in rows}
        if len(widths) > 1 or not least <= min(widths) <= most:
            raise BadSample(f"a trace's points do not each have the values {' '.join(self.names[: self.regular])}")
        channels = range(min(len(self.names), max(map(len, rows))))
        return np.array([_channel([row[n] if n < len(row) else ("", "*") for row in rows]) for n in channels]).T


def touching(points: Points) -> list[tuple[int, int]]:
    """The start and the end of each run of points in which the pen does not hover."""
    is_down = points[:, 3] != 0
    if is_down.all():
        return [(0, len(points))] if len(points) else []
    edges = np.flatnonzero(np.diff(is_down, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _tokens(point: str) -> list[tuple[str, str]]:
    tokens: list[tuple[str, str]] = []
    place, point = 0, " ".join(point.split())
    while place < len(point) and len(tokens) <= _MOST_CHANNELS:
        if not (found := _VALUE.match(point, place)):
            raise BadSample(f"a trace has `{point[place:][:20].strip()}`, which is not a value")
        tokens.append((found[1], found[2].replace(" ", "")))
        place = found.end()
    return tokens


def _channel(tokens: list[tuple[str, str]]) -> list[float]:
    """`'` starts first differences, `"` second ones and `!` plain values, each until the next such prefix."""
    values: list[float] = []
    order, last, step, bend = 0, np.nan, np.nan, np.nan
    for prefix, text in tokens:
        order = _ORDERS.get(prefix, order)
        if order > len(values):
            raise BadSample("a trace starts with differences, and no value for them to add to")
        if text == "?":
            values.append(np.nan)
            continue
        stated = (last, step, bend)[order] if text == "*" else _number(text)
        value = stated + (0, last, last + step)[order]
        last, step, bend = value, value - last, value - last - step
        values.append(value)
    return values


def _number(text: str) -> float:
    if "#" in text:
        return float.fromhex(text.replace("#", "")) if len(text) < 100 else np.inf
    return float(text == "T") if text in "TF" else float(text)
