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
"""The order of difference that each prefix starts: plain values, first differences or second differences."""
_MOST_CHANNELS = 64
_UNCHANGED = ("", "*")
"""The token that stands for a value which a point leaves out."""


@dataclass(frozen=True)
class Channels:
    """The channels of a trace, such as X, Y and T, in the order in which each point gives their values."""

    names: tuple[str, ...] = ("X", "Y")
    regular: int = 2
    """The number of channels that every point has. The later ones are intermittent: a point may leave them out."""
    flipped: tuple[str, ...] = ()
    """The channels whose axis runs the other way, so that their values are negated."""
    declared: dict[str, Step] = field(default_factory=dict)
    """The step of each channel by its `units` alone."""
    steps: dict[str, Step] = field(default_factory=dict)
    """The step of each channel once the resolutions of the ink source are applied."""
    has_own_clock: bool = False
    """Whether times count from a timestamp that the channel names, and not from the start of each trace."""

    def read(self, text: str) -> Points:
        """Parse a trace into a row for each point, with X, Y, the time T and the tip switch S.

        What the trace does not state is NaN.
        """
        if not {"X", "Y"} <= set(self.names):
            raise BadSample("its traceFormat has no X and Y")
        if text.count(",") >= MAX_POINTS:
            raise BadSample(TOO_MANY)
        text = text.strip().removesuffix(",")
        if not text:
            return np.empty((0, 4))
        values = self._values(text.split(","))
        points = np.full((len(values), 4), np.nan)
        for column, name in enumerate("XYTS"):
            if name in self.names[: values.shape[1]]:
                points[:, column] = values[:, self.names.index(name)] * (-1 if name in self.flipped else 1)
        return points

    def _values(self, points: list[str]) -> Points:
        """Parse the text of each point into a row with a value for each channel."""
        # Files declare channels that they lack, and have some that they do not declare. Only X and Y have to be there.
        # `least` and `most` bound the values in a point. A lone point with many is a trace that lacks its commas.
        least = max(map(self.names.index, "XY")) + 1
        most = _MOST_CHANNELS if len(points) > 1 else len(self.names) + 1
        with suppress(ValueError):  # Most traces are plain numbers, which NumPy reads at once.
            values = np.loadtxt(points, comments=None, ndmin=2)
            if len(values) == len(points) and least <= values.shape[1] <= most:
                return values
        rows = list(map(_tokens, points))
        has_intermittent = len(self.names) > self.regular
        # All points must have equally many values, apart from those of intermittent channels.
        counted = self.regular if has_intermittent else most + 1
        widths = {min(len(row), counted) for row in rows}
        if len(widths) > 1 or not least <= min(widths) <= most:
            raise BadSample(f"a trace's points do not each have the values {' '.join(self.names[: self.regular])}")
        columns = []
        for channel in range(min(len(self.names), max(map(len, rows)))):
            tokens = [row[channel] if channel < len(row) else _UNCHANGED for row in rows]
            columns.append(_decode_channel(tokens))
        return np.array(columns).T


def pen_down_runs(points: Points) -> list[tuple[int, int]]:
    """Return the start and the end of each run of points in which the pen does not hover."""
    is_down = points[:, 3] != 0
    if is_down.all():
        return [(0, len(points))] if len(points) else []
    edges = np.flatnonzero(np.diff(is_down, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _tokens(point: str) -> list[tuple[str, str]]:
    """Split the text of one point into the prefix and the text of each value."""
    tokens: list[tuple[str, str]] = []
    point = " ".join(point.split())
    position = 0
    while position < len(point) and len(tokens) <= _MOST_CHANNELS:
        if not (match := _VALUE.match(point, position)):
            raise BadSample(f"a trace has `{point[position:][:20].strip()}`, which is not a value")
        tokens.append((match[1], match[2].replace(" ", "")))
        position = match.end()
    return tokens


def _decode_channel(tokens: list[tuple[str, str]]) -> list[float]:
    """Return the values of one channel, adding up those that are written as differences.

    The prefix `'` starts first differences, `"` second differences and `!` plain values, each until the next prefix. A
    `*` repeats the last value or difference, and a `?` is an unknown value.
    """
    values: list[float] = []
    order = 0
    last = velocity = acceleration = np.nan
    for prefix, text in tokens:
        order = _ORDERS.get(prefix, order)
        if order > len(values):
            raise BadSample("a trace starts with differences, and no value for them to add to")
        if text == "?":
            values.append(np.nan)
            continue
        stated = (last, velocity, acceleration)[order] if text == "*" else _number(text)
        value = stated + (0, last, last + velocity)[order]
        last, velocity, acceleration = value, value - last, value - last - velocity
        values.append(value)
    return values


def _number(text: str) -> float:
    """Parse a decimal number, a hexadecimal one such as `#1F`, or `T` and `F` as 1 and 0."""
    if "#" in text:
        return float.fromhex(text.replace("#", "")) if len(text) < 100 else np.inf
    return float(text == "T") if text in "TF" else float(text)
