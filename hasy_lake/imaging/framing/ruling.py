"""Taking the printed lines of ruled or squared paper out of a picture."""

import cv2
import numpy as np

from hasy_lake.imaging.framing.pieces import Mask, stroke_width
from hasy_lake.imaging.paper import Array, square

_SEARCH_SIDE = 400
"""Lines are looked for in a copy with this many pixels along its longer side."""
_MOST_TILT = np.radians(20)
_MOST_LINES = 200


def without_ruling(darkness: Array, marks: Mask, on_paper: Mask) -> Array:
    """Return `darkness` without the printed lines that run across the paper, or `darkness` itself if it has none.

    `marks` is a mask of all that is darker than the paper's grain. A stroke that crosses a line stays whole.
    """
    scale = min(1, _SEARCH_SIDE / max(darkness.shape))
    lines = (_lines(_reduced(marks, scale), _reduced(on_paper, scale)) + 0.5) / scale
    if not len(lines):
        return darkness
    levels = _medians_along(cv2.dilate(darkness, square(3 / scale)), lines)
    # The straight strokes of a tightly cropped symbol also run from edge to edge.
    is_printed = (levels < 0.65 * darkness.max()) | _are_repeated(lines, marks)
    if not is_printed.any():
        return darkness
    ruled = np.zeros_like(darkness)
    width = round(5 / scale)
    for line in sorted(np.flatnonzero(is_printed), key=lambda line: levels[line]):
        start, end = lines[line].astype(int).tolist()
        cv2.line(ruled, start, end, (levels[line],), width)
    # Where two lines cross, they are darker than either.
    remaining = np.where(darkness > 1.5 * ruled, darkness, 0).astype(np.uint8)
    bridged = cv2.morphologyEx(remaining, cv2.MORPH_CLOSE, square(1.5 * width + 2))
    return np.minimum(darkness, bridged)


def _are_repeated(lines: Array, marks: Mask) -> Mask:
    """Return whether each line is long and fine, and has another that runs beside it at a distance."""
    side = max(marks.shape)
    ways = lines[:, 1] - lines[:, 0]
    lengths = np.hypot(*ways.T).clip(1)
    normals = ways[:, ::-1] * (1, -1) / lengths[:, None]
    is_parallel = abs(normals @ normals.T) > np.cos(np.radians(4))
    offsets = normals @ lines.mean(axis=1).T
    is_apart = abs(offsets - offsets.diagonal()[:, None]) > 0.04 * side
    return (is_parallel & is_apart).any(axis=1) & (lengths > 0.3 * side) & (stroke_width(marks) < 0.025 * side)


def _reduced(mask: Mask, scale: float) -> Mask:
    """Shrink a mask so that a thin line in it stays unbroken."""
    size = [max(1, round(side * scale)) for side in mask.shape[::-1]]
    return cv2.resize(mask.view(np.uint8) * 255, size, interpolation=cv2.INTER_AREA) > 0


def _lines(marks: Mask, on_paper: Mask) -> Array:
    """Return the two ends of each nearly level or upright line that is marked all the way across the paper."""
    level = _level_lines(marks, on_paper)
    upright = _level_lines(np.ascontiguousarray(marks.T), on_paper.T)
    return np.concatenate([level, upright[..., ::-1]])


def _level_lines(marks: Mask, on_paper: Mask) -> Array:
    height, width = marks.shape
    least = max(12, int(0.4 * on_paper.any(axis=0).sum()))
    angles = {"min_theta": np.pi / 2 - _MOST_TILT, "max_theta": np.pi / 2 + _MOST_TILT}
    found = cv2.HoughLines(marks.view(np.uint8), 1, np.pi / 720, least, **angles)
    if found is None:
        return np.empty((0, 2, 2))
    # Each of these arrays has a row for each line, and a column for each x.
    distances, normals = found.reshape(-1, 2)[:_MOST_LINES].T[..., None]
    y, x = np.broadcast_arrays((distances - np.arange(width) * np.cos(normals)) / np.sin(normals), np.arange(width))
    rows = np.rint(y).astype(int).clip(0, height - 1)
    is_on_paper = on_paper[rows, x] & (abs(y - rows) < 1)
    is_missing = is_on_paper & (cv2.dilate(marks.view(np.uint8), square(3))[rows, x] == 0)
    first, last = is_on_paper.argmax(axis=1), width - 1 - is_on_paper[:, ::-1].argmax(axis=1)
    lengths = is_on_paper.sum(axis=1)
    # A straight stroke of a large drawing stops short of the edges.
    is_tip = np.minimum(x - first[:, None], last[:, None] - x) <= lengths[:, None] // 25
    has_tips = (is_missing & is_tip).sum(axis=1) < 0.2 * (is_on_paper & is_tip).sum(axis=1)
    is_line = has_tips & (is_missing.sum(axis=1) < 0.15 * lengths)
    ends = np.stack([first, last], axis=1)
    return np.stack([ends, np.take_along_axis(y, ends, axis=1)], axis=2)[is_line]


def _medians_along(image: Array, lines: Array) -> Array:
    """Return the median of an image's pixels on each line."""
    points = np.linspace(lines[:, 0], lines[:, 1], 100).astype(int).clip(0, np.array(image.shape[::-1]) - 1)
    return np.median(image[points[..., 1], points[..., 0]], axis=0)
