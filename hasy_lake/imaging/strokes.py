"""Pen strokes, and drawing them as HASY's images were drawn."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import orjson
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from hasy_lake.imaging.gray import BadSample, Pixels

Points = NDArray[np.float64]
"""A row for each point: x, y and the time, which is NaN if it is not known."""

MAX_POINTS = 100_000
MAX_COORDINATE = 1e9
HASY_SIZE = 32
TOO_MANY = f"the strokes are past the limit of {MAX_POINTS:,} points"
_COLUMNS = b'{"lengths":'


@dataclass(frozen=True)
class Drawing:
    points: Points
    lengths: list[int]
    """How many of the points each stroke has. None is empty."""
    full_size: float | None = None
    """The extent from which it fills its image, where that differs within a source."""

    def __post_init__(self) -> None:
        if len(self.points) > MAX_POINTS:
            raise BadSample(TOO_MANY)
        if not np.abs(self.points[:, :2]).max(initial=0) < MAX_COORDINATE:
            raise BadSample(f"a coordinate is no number, or is past the limit of {MAX_COORDINATE:g}")

    @classmethod
    def of(cls, strokes: Iterable[Sequence[Sequence[float]] | Points]) -> Self:
        drawn = [stroke for stroke in strokes if len(stroke)]
        return cls(np.concatenate([np.empty((0, 3)), *drawn]), list(map(len, drawn)))

    @property
    def strokes(self) -> list[Points]:
        return [self.points[start:end] for start, end in pairwise(accumulate(self.lengths, initial=0))]

    @property
    def extent(self) -> float:
        """The longer side of its box."""
        return float(np.ptp(self.points[:, :2], axis=0).max()) if self.lengths else 0

    def as_json(self, **more: str) -> bytes:
        """By column, which is several times quicker to read than by point."""
        x, y, t = np.ascontiguousarray(self.points.T)
        fields = {"lengths": self.lengths, "x": x, "y": y, "t": None if np.isnan(t).all() else t}
        return orjson.dumps(fields | {"full_size": self.full_size} | more, option=orjson.OPT_SERIALIZE_NUMPY)


def parse(data: bytes) -> Drawing:
    """JSON: a list of strokes, each a list of `{"x": ..., "y": ...}` or of `[x, y]`, with or without a time.

    What `Drawing.as_json` wrote is read too.
    """
    # Every point opens a bracket, so this bounds the parser's memory before it starts.
    if data.count(b"{") + data.count(b"[") > 2 * MAX_POINTS + 1:
        raise BadSample(TOO_MANY)
    try:
        if data.startswith(_COLUMNS):
            return _by_column(orjson.loads(data))
        return Drawing.of([_point(point) for point in _listed(stroke)] for stroke in _listed(json.loads(data)))
    except BadSample:
        raise
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        raise BadSample("the strokes are not JSON lists of points with a finite x and y; see `points`") from None


def _by_column(fields: dict[str, Any]) -> Drawing:
    points, lengths = np.empty((len(fields["x"]), 3)), list(map(int, fields["lengths"]))
    points[:, 0], points[:, 1], points[:, 2] = fields["x"], fields["y"], fields["t"]
    full_size = None if fields["full_size"] is None else float(fields["full_size"])
    if sum(lengths) != len(points) or min(lengths, default=1) < 1:
        raise ValueError
    return Drawing(points, lengths, full_size)


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


def _point(point: Any) -> tuple[float, float, float]:
    if isinstance(point, dict):
        x, y, time = point["x"], point["y"], point.get("time", point.get("t"))
    else:
        x, y, time = point if len(_listed(point)) == 3 else (*point, None)
    if time is not None:
        with suppress(ValueError, TypeError, OverflowError):  # A time that is no number spoils no picture.
            return float(x), float(y), float(time)
    return float(x), float(y), np.nan


def render(drawing: Drawing, size: int, enlarge: bool = False, full_size: float = HASY_SIZE) -> Pixels:
    """Black on white. At 32 pixels this is HASY's image; at another size, the same picture scaled.

    HASY does not `enlarge` a drawing that is under `full_size` units across, whatever its paper says.
    """
    image = Image.new("L", (size, size), 255)
    if not drawing.lengths:
        return np.asarray(image)
    xy = np.ascontiguousarray(drawing.points[:, :2].T)
    xy -= xy.min(axis=1, keepdims=True)
    box = xy.max(axis=1, keepdims=True)
    side = (box.max() or 1) if enlarge else max(drawing.full_size or full_size, box.max())
    xy = (xy + (side - box) / 2) / side * size
    unit = size / HASY_SIZE
    pen, dot = max(1, round(2 * unit)), 2 * unit
    moves, flat = (np.abs(xy[:, 1:] - xy[:, :-1]).max(axis=0) >= unit).tolist(), xy.T.ravel().tolist()
    draw = ImageDraw.Draw(image)
    for start, end in pairwise(accumulate(drawing.lengths, initial=0)):
        if end - start > 1:
            draw.line(flat[2 * start : 2 * end], fill=0, width=pen)
        if not any(moves[start : end - 1]):
            x, y = flat[2 * start : 2 * start + 2]
            draw.ellipse((x - dot, y - dot, x + dot, y + dot), fill=0)
    if pen > 2:  # A wider pen would show notches where two segments meet.
        for point in xy.T.tolist():
            draw.circle(point, (pen - 1) / 2, fill=0)
    return np.asarray(image)
