"""Pen strokes, and drawing them as HASY's images were drawn."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, Self

import cv2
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
"""The side of HASY's images, in pixels."""
TOO_MANY = f"the strokes are past the limit of {MAX_POINTS:,} points"
_START_OF_COLUMN_JSON = b'{"lengths":'


@dataclass(frozen=True)
class Drawing:
    """The pen strokes of one sample, with the points of all strokes in one array."""

    points: Points
    lengths: list[int]
    """The number of points in each stroke. No stroke is empty."""
    full_size: float | None = None
    """The extent at which this drawing fills its image, if that differs from drawing to drawing in its source."""

    def __post_init__(self) -> None:
        if len(self.points) > MAX_POINTS:
            raise BadSample(TOO_MANY)
        if not np.abs(self.points[:, :2]).max(initial=0) < MAX_COORDINATE:
            raise BadSample(f"a coordinate is no number, or is past the limit of {MAX_COORDINATE:g}")

    @classmethod
    def of(cls, strokes: Iterable[Sequence[Sequence[float]] | Points]) -> Self:
        """Make a drawing of the strokes that are not empty."""
        drawn = [stroke for stroke in strokes if len(stroke)]
        return cls(np.concatenate([np.empty((0, 3)), *drawn]), list(map(len, drawn)))

    @property
    def strokes(self) -> list[Points]:
        return [self.points[start:end] for start, end in pairwise(accumulate(self.lengths, initial=0))]

    @property
    def extent(self) -> float:
        """The longer side of the box around the points."""
        return float(np.ptp(self.points[:, :2], axis=0).max()) if self.lengths else 0

    def as_json(self, **more: str) -> bytes:
        """Return JSON with a list for each of x, y and t, and with the fields `more`.

        Such columns are several times quicker to read than a list of points.
        """
        x, y, t = np.ascontiguousarray(self.points.T)
        fields = {"lengths": self.lengths, "x": x, "y": y, "t": None if np.isnan(t).all() else t}
        return orjson.dumps(fields | {"full_size": self.full_size} | more, option=orjson.OPT_SERIALIZE_NUMPY)


def parse(data: bytes) -> Drawing:
    """Parse a drawing from JSON, which is either what `Drawing.as_json` wrote or a list of strokes.

    A stroke is a list of `{"x": ..., "y": ...}` or of `[x, y]`, with or without a time. It may also be an object
    that has such a list under `points`, or that has a list of numbers under each of `x` and `y`.
    """
    # Every point opens a bracket, so this bounds the parser's memory before it starts.
    if data.count(b"{") + data.count(b"[") > 2 * MAX_POINTS + 1:
        raise BadSample(TOO_MANY)
    try:
        if data.startswith(_START_OF_COLUMN_JSON):
            return _from_columns(orjson.loads(data))
        return Drawing.of(list(map(_point, _points_of(stroke))) for stroke in _require_list(json.loads(data)))
    except BadSample:
        raise
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        # The setting `points` does nothing for objects, which name their x and y.
        advice = ", nor objects with `points`, or with the lists `x` and `y`" if b"{" in data else "; see `points`"
        raise BadSample(f"the strokes are not JSON lists of points with a finite x and y{advice}") from None


def _from_columns(fields: dict[str, Any]) -> Drawing:
    """Return the drawing from the fields that `Drawing.as_json` wrote."""
    points = np.empty((len(fields["x"]), 3))
    lengths = list(map(int, fields["lengths"]))
    points[:, 0], points[:, 1], points[:, 2] = fields["x"], fields["y"], fields["t"]
    full_size = None if fields["full_size"] is None else float(fields["full_size"])
    if sum(lengths) != len(points) or min(lengths, default=1) < 1:
        raise ValueError
    return Drawing(points, lengths, full_size)


def _points_of(stroke: Any) -> Iterable[Any]:
    """Return the points of a stroke in JSON."""
    if not isinstance(stroke, dict):
        return _require_list(stroke)
    if stroke.get("compositeOperation") == "destination-out":  # This is how signature_pad marks its eraser.
        raise BadSample("one of its strokes erases, and would be drawn as ink")
    stroke = _in_lower_case(stroke)
    if "points" in stroke:
        return _require_list(stroke["points"])
    x, y, times = _require_list(stroke["x"]), _require_list(stroke["y"]), stroke.get("time", stroke.get("t"))
    if not (isinstance(times, list) and len(times) == len(x)):
        times = [None] * len(x)
    return map(list, zip(x, y, times, strict=True))


def _in_lower_case(fields: dict[str, Any]) -> dict[str, Any]:
    """Return an object with `x` for `X` and `points` for `Points`, as programs in C# write them."""
    return fields if "x" in fields else {key.lower(): value for key, value in fields.items()}


def _require_list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


def _point(point: Any) -> tuple[float, float, float]:
    """Return the x, y and time of a point in JSON. A missing time is NaN."""
    if isinstance(point, dict):
        point = _in_lower_case(point)
        x, y, time = point["x"], point["y"], point.get("time", point.get("t"))
    else:
        x, y, time = point if len(_require_list(point)) == 3 else (*point, None)
    if time is not None:
        with suppress(ValueError, TypeError, OverflowError):  # A time that is no number spoils no picture.
            return float(x), float(y), float(time)
    return float(x), float(y), np.nan


def sketch(drawing: Drawing, side: int) -> tuple[Pixels, Points, float]:
    """Draw the strokes with a fine pen, light on black, with `side` pixels along the longer side of their box.

    Return the image, the point of the drawing that lies at its top left corner, and its pixels for each unit.
    """
    scale = side / (drawing.extent or side)
    origin = drawing.points[:, :2].min(axis=0) - 4 / scale
    width, height = (np.ptp(drawing.points[:, :2], axis=0) * scale + 9).astype(int).tolist()
    image = np.zeros((height, width), np.uint8)
    # A stroke's last point is repeated, so that a single point leaves a dot.
    lines = [(np.vstack([stroke, stroke[-1:]])[:, :2] - origin) * scale for stroke in drawing.strokes]
    cv2.polylines(image, [line.round().astype(np.int32) for line in lines], False, (255,), 5)
    return image, origin, scale


def render(drawing: Drawing, size: int, enlarge: bool = False, full_size: float = HASY_SIZE) -> Pixels:
    """Draw the strokes in black on white. At 32 pixels this is HASY's image, and other sizes are that picture scaled.

    A drawing under `full_size` units across stays smaller than its image, unless `enlarge` is set. HASY does not
    enlarge such a drawing, although the article on HASY says so. A drawing's own `full_size` overrides the argument.
    """
    image = Image.new("L", (size, size), 255)
    if not drawing.lengths:
        return np.asarray(image)
    xy = np.ascontiguousarray(drawing.points[:, :2].T)
    xy -= xy.min(axis=1, keepdims=True)
    box = xy.max(axis=1, keepdims=True)
    longest = box.max()
    side = (longest or 1) if enlarge else max(drawing.full_size or full_size, longest)
    xy = (xy + (side - box) / 2) / side * size
    unit = size / HASY_SIZE
    pen_width = max(1, round(2 * unit))
    dot_radius = 2 * unit
    # A stroke is drawn as a dot if none of its steps is as long as one of HASY's pixels.
    is_long_step = (np.abs(xy[:, 1:] - xy[:, :-1]).max(axis=0) >= unit).tolist()
    coordinates = xy.T.ravel().tolist()
    draw = ImageDraw.Draw(image)
    for start, end in pairwise(accumulate(drawing.lengths, initial=0)):
        if end - start > 1:
            draw.line(coordinates[2 * start : 2 * end], fill=0, width=pen_width)
        if not any(is_long_step[start : end - 1]):
            x, y = coordinates[2 * start : 2 * start + 2]
            draw.ellipse((x - dot_radius, y - dot_radius, x + dot_radius, y + dot_radius), fill=0)
    if pen_width > 2:  # A wider pen would show notches where two segments meet.
        for point in xy.T.tolist():
            draw.circle(point, (pen_width - 1) / 2, fill=0)
    return np.asarray(image)
