"""Pen strokes, and drawing them as HASY's images were drawn."""

import json
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from hasy_lake.imaging.gray import BadSample, Pixels

Strokes = list[list[tuple[float, float]]]

MAX_POINTS = 100_000
MAX_COORDINATE = 1e9
HASY_SIZE = 32


def parse(data: bytes) -> Strokes:
    """JSON: a list of strokes, each a list of `{"x": ..., "y": ...}` or of `[x, y]`, with or without a time."""
    # Every point opens a bracket, so this bounds the parser's memory before it starts.
    if data.count(b"{") + data.count(b"[") > 2 * MAX_POINTS + 1:
        raise BadSample(f"the strokes are past the limit of {MAX_POINTS:,} points")
    try:
        strokes = [[_point(point) for point in _listed(stroke)] for stroke in _listed(json.loads(data))]
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        raise BadSample("the strokes are not JSON lists of points with a finite x and y; see `points`") from None
    if sum(map(len, strokes)) > MAX_POINTS:
        raise BadSample(f"the strokes are past the limit of {MAX_POINTS:,} points")
    return [stroke for stroke in strokes if stroke]


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


def _point(point: Any) -> tuple[float, float]:
    if isinstance(point, dict):
        x, y = float(point["x"]), float(point["y"])
    elif len(_listed(point)) in (2, 3):
        x, y = float(point[0]), float(point[1])
    else:
        raise TypeError
    if not (abs(x) < MAX_COORDINATE and abs(y) < MAX_COORDINATE):
        raise ValueError
    return x, y


def extent(strokes: Strokes) -> float:
    """The longer side of the drawing's box."""
    points = [point for stroke in strokes for point in stroke]
    return float(np.ptp(points, axis=0).max()) if points else 0


def render(strokes: Strokes, size: int, enlarge: bool = False, full_size: float = HASY_SIZE) -> Pixels:
    """Black on white. At 32 pixels this is HASY's image; at another size, the same picture scaled.

    HASY does not `enlarge` a drawing that is under `full_size` units across, whatever its paper says.
    """
    image = Image.new("L", (size, size), 255)
    if not strokes:
        return np.asarray(image)
    xs, ys = zip(*(point for stroke in strokes for point in stroke), strict=True)
    left, top = min(xs), min(ys)
    width, height = max(xs) - left, max(ys) - top
    side = (max(width, height) or 1) if enlarge else max(full_size, width, height)
    unit = size / HASY_SIZE
    pen, dot = max(1, round(2 * unit)), 2 * unit
    draw = ImageDraw.Draw(image)
    for stroke in strokes:
        points = [
            ((x - left + (side - width) / 2) / side * size, (y - top + (side - height) / 2) / side * size)
            for x, y in stroke
        ]
        moved = False
        for start, end in pairwise(points):
            draw.line((start, end), fill=0, width=pen)
            moved = moved or abs(start[0] - end[0]) >= unit or abs(start[1] - end[1]) >= unit
        if not moved:
            x, y = points[0]
            draw.ellipse((x - dot, y - dot, x + dot, y + dot), fill=0)
        if pen > 2:  # A wider pen would show notches where two segments meet.
            for point in points:
                draw.circle(point, (pen - 1) / 2, fill=0)
    return np.asarray(image)
