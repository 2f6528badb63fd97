"""The connected pieces of ink in an image, and simple measures of ink."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from hasy_lake.imaging.paper import Array

Mask = NDArray[np.bool_]
Box = tuple[int, int, int, int]
"""The left, top, right and bottom of something. The right column and the bottom row lie just outside it."""


def box_of(inked: Mask) -> Box:
    """Return the box around the ink. It has no width or height if there is none."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(inked).view(np.uint8))
    return left, top, left + width, top + height


def within(image: Array, box: Box) -> Array:
    left, top, right, bottom = box
    return image[top:bottom, left:right]


def stroke_width(inked: Mask) -> float:
    """Estimate the pen's width in pixels, as the area of the strokes over their length, which is half their outline."""
    outline = np.count_nonzero(inked[1:] != inked[:-1]) + np.count_nonzero(inked[:, 1:] != inked[:, :-1])
    return 2 * int(np.count_nonzero(inked)) / max(int(outline), 1)


@dataclass(frozen=True)
class Pieces:
    """The connected pieces of a mask. Each array has a value or a row for each piece."""

    numbers: Array
    """An image that has the number of its piece, from 1, at each pixel of the mask, and 0 elsewhere."""
    boxes: Array
    areas: Array

    @classmethod
    def of(cls, inked: Mask) -> Self:
        _, numbers, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(inked).view(np.uint8))
        corners, sides = stats[1:, :2], stats[1:, 2:4]
        return cls(numbers, np.hstack([corners, corners + sides]), stats[1:, cv2.CC_STAT_AREA])

    def __len__(self) -> int:
        return len(self.areas)

    @property
    def extents(self) -> Array:
        """The longer side of each piece's box."""
        return (self.boxes[:, 2:] - self.boxes[:, :2]).max(axis=1)

    def are_dots(self) -> Mask:
        """Return whether each piece is small beside the largest, both across and in its area."""
        return (self.extents < 0.3 * self.extents.max(initial=0)) & (self.areas < 0.3 * self.areas.max(initial=0))

    def sums(self, values: Array) -> Array:
        """Return the sum of an image's values over each piece."""
        inked = self.numbers > 0
        return np.bincount(self.numbers[inked], values[inked], len(self) + 1)[1:]

    def mask(self, chosen: Mask) -> Mask:
        """Return a mask of the pixels of the chosen pieces."""
        return np.r_[False, chosen].take(self.numbers)


def box_gaps(boxes: Array, others: Array) -> Array:
    """Return the gaps in x and in y between each of `boxes` and each of `others`. An overlap is a negative gap."""
    return np.maximum(boxes[:, None, :2], others[:, :2]) - np.minimum(boxes[:, None, 2:], others[:, 2:])


def box_around(boxes: Array) -> Array:
    return np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]
