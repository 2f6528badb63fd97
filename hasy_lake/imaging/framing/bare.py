"""Telling a picture of bare paper from one with writing.

`find_writing` returns whatever stands out the most. On bare paper that is a shadow's corner, the noise or the ruling.
"""

import cv2
import numpy as np

from hasy_lake.imaging.framing.pieces import Mask, Pieces, box_of, stroke_width, within
from hasy_lake.imaging.framing.ruling import without_ruling
from hasy_lake.imaging.framing.writing import Writing
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.paper import closed

_PEN = 3
"""Strokes are judged on a copy in which they are this many pixels wide, so that noise is averaged away."""
_LEAST_DEPTH = 12
"""The fewest grays by which a stroke is darker than the paper on both its sides."""
_LEAST_RULES = 4
"""Fewer lines from edge to edge may be a tightly cropped symbol, such as `\\equiv`."""
_LARGEST_SPECK = 8


def is_bare(image: Pixels, writing: Writing, dots_count: bool) -> bool:
    """Return whether what was found in a gray image is no writing. Unless `dots_count`, tiny marks are dust."""
    inked = writing.light > 63
    if not inked.any():
        return True
    if not dots_count and Pieces.of(inked).extents.max() <= min(_LARGEST_SPECK, max(inked.shape) / 50):
        return True
    return _is_ruling(inked) or _depth(image if writing.ink == "dark" else ~image, inked) < _LEAST_DEPTH


def _is_ruling(inked: Mask) -> bool:
    """Return whether the marks are several lines that run across the picture, and hardly anything else."""
    crossings = (np.median(np.count_nonzero(each[1:] > each[:-1], axis=0)) for each in (inked, inked.T))
    if max(crossings) < _LEAST_RULES:
        return False
    others = without_ruling(inked.view(np.uint8) * 255, inked, np.ones_like(inked))
    return bool(np.count_nonzero(others) < 0.1 * np.count_nonzero(inked))


def _depth(image: Pixels, inked: Mask) -> float:
    """Return by how many grays the marks are darker than the paper on both their sides. A shadow has paper on one."""
    # In a tight crop the picture's edge stands for the paper. Elsewhere, what is dark at an edge goes on beyond it.
    is_long = Pieces.of(inked).extents.max() > 0.75 * min(inked.shape)
    is_tight = is_long and within(inked, box_of(inked)).size > 0.75 * inked.size
    scale = min(1, _PEN / stroke_width(np.pad(inked, 1)))
    size = [max(1, round(length * scale)) for length in inked.shape[::-1]]
    small, cover = (
        cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (image, inked.view(np.uint8) * 255)
    )
    on_marks = cover > cover.max() / 2
    widest = 2 * cv2.distanceTransform(np.pad(on_marks, 1).view(np.uint8), cv2.DIST_C, 3).max()
    paper = closed(small, max(3.5 * _PEN, widest + _PEN), continues=not is_tight)
    return float(np.percentile((paper - small)[on_marks], 75))
