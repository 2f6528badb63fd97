"""Drawing the pen strokes of a whole word, line or formula at a fixed height."""

import math
from itertools import accumulate

import cv2
import numpy as np

from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.strokes import Drawing

PENS_IN_HEIGHT = 64
"""The pen is this many times thinner than the image is high. Its soft edges add about a pixel to that."""
FLATTEST_STROKE = 12
"""The longest stroke is drawn at most this many times as long as the ink may be high, so a lone dash stays a dash."""
_MARGIN = 1 / 16
"""The paper on each side of the ink, as a share of the height."""
_FRACTION_BITS = 4
"""OpenCV takes whole numbers, of which this many bits are fractions of a pixel."""


def line_width(drawing: Drawing, height: int) -> int:
    """Return how wide `render_line` would draw the strokes, without drawing them."""
    if not drawing.lengths:
        return height
    return _width(float(np.ptp(drawing.points[:, 0])) * _scale(drawing, height), height)


def render_line(drawing: Drawing, height: int) -> Pixels:
    """Draw the strokes in black on white, `height` pixels high and as wide as they need. Check `line_width` first."""
    if not drawing.lengths:
        return np.full((height, height), 255, np.uint8)
    xy = (drawing.points[:, :2] - drawing.points[:, :2].min(axis=0)) * _scale(drawing, height)
    size = xy.max(axis=0)
    width = _width(size[0], height)
    # OpenCV puts a pixel's centre at whole coordinates.
    xy += (np.array([width, height]) - 1 - size) / 2
    points = np.rint(xy * (1 << _FRACTION_BITS)).astype(np.int32)
    strokes = np.split(points, list(accumulate(drawing.lengths))[:-1])
    pen = max(1, round(height / PENS_IN_HEIGHT))
    image = np.full((height, width), 255, np.uint8)
    cv2.polylines(image, strokes, False, (0,), pen, cv2.LINE_AA, _FRACTION_BITS)
    # A full stop is often a single point, which would leave no mark or a fainter one than a pen does.
    pen_in_fractions = pen << _FRACTION_BITS
    for stroke in strokes:
        if np.ptp(stroke, axis=0).max() < pen_in_fractions:
            cv2.circle(image, stroke[0].tolist(), pen_in_fractions, (0,), cv2.FILLED, cv2.LINE_AA, _FRACTION_BITS)
    return image


def _scale(drawing: Drawing, height: int) -> float:
    """Return the pixels for each unit of the drawing."""
    x, y = drawing.points[:, 0], drawing.points[:, 1]
    starts = list(accumulate(drawing.lengths, initial=0))[:-1]
    longest_stroke = (np.maximum.reduceat(x, starts) - np.minimum.reduceat(x, starts)).max()
    # Nothing but dots in a row have neither a height nor a stroke to go by.
    span = max(np.ptp(y), longest_stroke / FLATTEST_STROKE) or np.ptp(x) / 2 or 1
    # The least span keeps the width a finite number.
    return height * (1 - 2 * _MARGIN) / max(float(span), 1e-100)


def _width(ink_width: float, height: int) -> int:
    return math.ceil(ink_width + 2 * _MARGIN * height)
