"""`Page`, which measures how much ink lies at each pixel of a scan or photo, whatever the light and the paper."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.paper import absorbed, closed, sheet_outline

Array = NDArray[Any]
Pen = Literal["black", "red", "green", "blue"]

SIDE = 2400
"""Every page is resized to this many pixels along its longer side. Lengths in this package are in those pixels."""
_LEAST_NOISE = 24
"""The darkness, out of 255, under which nothing counts as ink, however clean the paper is."""
_COLOURS = ("red", "green", "blue")


class Refusal(ValueError):
    """The page cannot be cut with confidence. `lines` are the rows and columns that were found, as pairs of points."""

    def __init__(self, cause: str, lines: Array | None = None) -> None:
        super().__init__(cause)
        self.lines = np.empty((0, 2, 2)) if lines is None else lines


@dataclass(frozen=True)
class Page:
    """A page at the working size, and the measures of its ink, each computed when it is first needed."""

    rgb: Pixels
    scale: float
    """The factor from the file's pixels to those of `rgb`."""

    @classmethod
    def of(cls, rgb: Pixels) -> Self:
        """Make a page by resizing an image of any size to `SIDE`."""
        scale = SIDE / max(rgb.shape)
        size = [max(1, round(side * scale)) for side in rgb.shape[1::-1]]
        resized: Array = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        return cls(resized, scale)

    @cached_property
    def gray(self) -> Array:
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def darkness(self) -> Array:
        """How much more light each pixel absorbs than the median one, from 0 to 255. Off the sheet it is 0."""
        darkness = _absorbed(cv2.GaussianBlur(self.gray, (0, 0), 0.6)) * self._sheet_mask()
        return cv2.subtract(darkness, np.full_like(darkness, np.median(darkness[::4, ::4])))

    @cached_property
    def noise(self) -> float:
        """The darkness that the grain of the paper stays under, which is five standard deviations of that grain."""
        # Most pixels are paper, and a normal distribution's 65th percentile lies 0.39 deviations above its median.
        return max(_LEAST_NOISE, 5 * float(np.percentile(self.darkness[::4, ::4], 65)) / 0.39)

    def ink_level(self, darkness: Array) -> float:
        """Return how dark the middle of a stroke is, among these values of darkness."""
        inked = darkness[darkness > self.noise]
        return float(np.percentile(inked, 80)) if inked.size else 255.0

    @cached_property
    def marks(self) -> Array:
        """A mask that is 1 wherever anything is written or printed.

        Black ruling must not hide pencil, so the threshold is low.
        """
        threshold = max(self.noise, min(0.35 * self.ink_level(self.darkness), 55))
        return (self.darkness > threshold).view(np.uint8)

    def written_with(self, pen: Pen) -> Array:
        """Return a mask of the ink that has the pen's colour. An ink's colour is the one that it absorbs least."""
        taken = cv2.GaussianBlur(_absorbed(self.rgb), (0, 0), 2).astype(np.int16)
        red, green, blue = np.moveaxis(taken, 2, 0)
        most, least = np.maximum(np.maximum(red, green), blue), np.minimum(np.minimum(red, green), blue)
        is_coloured = 5 * (most - least) > most  # The channels differ by over a fifth.
        if pen == "black":
            return ~is_coloured
        return is_coloured & (taken[..., _COLOURS.index(pen)] == least)

    def _sheet_mask(self) -> Array:
        """Return a mask that is 1 on the sheet of paper, and 0 on a darker table around it."""
        # The sheet is looked for at an eighth of the size, with its writing closed over.
        outline = sheet_outline(closed(self.rgb[::8, ::8].min(axis=2), 5))
        if outline is None:
            return np.ones_like(self.gray)
        sheet = cv2.fillConvexPoly(np.zeros_like(self.gray), outline * 8, (1,))
        return cv2.erode(sheet, np.ones((25, 25), np.uint8))  # The sheet's own edge must not pass for ink.


def _absorbed(image: Array) -> Array:
    """Return how much darker each pixel is than the paper near it, from 0 to 255.

    The paper is estimated by closing over everything that is narrower than a thirtieth of the page.
    """
    small = cv2.resize(
        cv2.dilate(image, np.ones((3, 3), np.uint8)), None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA
    )
    return absorbed(image, closed(small, 21))
