"""Looking at a page so that its rows run level and its columns upright."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from hasy_lake.imaging.sheets.page import SIDE, Array

_STEEPEST = 0.4
_MOST_CONVERGENCE = 0.24


@dataclass(frozen=True)
class View:
    matrix: Array
    """The homography from the page."""
    size: tuple[int, int]

    @classmethod
    def around(cls, points: Array, matrix: Array, margin: float) -> Self:
        """Through `matrix`, and just large enough for these points of the page."""
        moved = _apply(matrix, points)
        low, high = moved.min(axis=0) - margin, moved.max(axis=0) + margin
        width, height = np.minimum(high - low, 2 * SIDE).astype(int) + 1
        return cls(np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1]]) @ matrix, (int(width), int(height)))

    def of(self, image: Array, smooth: bool = False) -> Array:
        return cv2.warpPerspective(
            image, self.matrix, self.size, flags=cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
        )

    def from_page(self, points: Array) -> Array:
        return _apply(self.matrix, points)

    def to_page(self, points: Array) -> Array:
        return _apply(np.linalg.inv(self.matrix), points)

    def lines(self, ys: Array, xs: Array) -> Array:
        """On the page, those that cross the whole view at `ys` and at `xs`."""
        width, height = self.size
        ends = [[(0, y), (width, y)] for y in ys] + [[(x, 0), (x, height)] for x in xs]
        return self.to_page(np.array(ends, float).reshape(-1, 2, 2))


def squaring(corners: Array, aspect: float | None = None) -> Array:
    """The homography that makes a rectangle of four corners, given clockwise from the top left."""
    sides = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    height = sides[1::2].mean()
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * [height * aspect if aspect else sides[::2].mean(), height]
    return cv2.getPerspectiveTransform(corners.astype(np.float32), square.astype(np.float32))


def leveling(points: Array, finest: float, shape: tuple[int, int] | None = None) -> Array:
    """The homography under which points stand most sharply in rows and columns, to within `finest` pixels.

    Each direction has a vanishing point of its own, which covers rotation, shear and perspective.
    With the `shape` of a small grid, what so few points cannot tell is left square.
    """
    low, high = np.percentile(points, [1, 99], axis=0)
    centre, radius = (low + high) / 2, max(float((high - low).max()) / 2, 1)
    x, y = ((points - centre) / radius).clip(-1.5, 1.5).T
    rows, columns = shape or (4, 4)
    slope, p = _vanishing(x, y, finest / radius, converges=min(rows, columns) > 3)
    lean, q = _vanishing(y, x, finest / radius, converges=min(rows, columns) > 3)
    if min(rows, columns) < 3:
        slope, lean = (slope, -slope) if columns >= rows else (-lean, lean)
    to_unit = np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, radius]])
    return np.diag([radius, radius, 1]) @ np.linalg.inv([[1, lean, 0], [slope, 1, 0], [-p, -q, 1]]) @ to_unit / radius


def _vanishing(along: Array, across: Array, finest: float, converges: bool) -> tuple[float, float]:
    """The slope of the middle line, and how it changes from line to line: a search from coarse to fine."""

    def sharpness(slope: float, convergence: float, step: float, every: int) -> float:
        u, v = along[::every], across[::every]
        places = ((v - slope * u) / (1 + convergence * u) + 4) / step
        bins = places.astype(int)
        # Each point is shared between two bins, or the score would jump as a line crosses from one to the next.
        profile = np.bincount(np.r_[bins, bins + 1], np.r_[bins + 1 - places, places - bins])
        energy = np.square(profile - uniform_filter1d(profile, 7, mode="constant")).sum()
        return float(energy) * (1 - 0.2 * abs(slope) - 0.3 * abs(convergence))

    step, best, reach, most = max(0.012, finest), np.zeros(2), np.array([_STEEPEST, _MOST_CONVERGENCE]), 3000
    spacing = step * np.array([0.8, 1.6])
    for _ in range(4):
        slopes, changes = (np.arange(-(r // s), r // s + 1) * s for r, s in zip(reach, spacing, strict=True))
        tried = [np.add(best, (slope, change)) for slope in slopes for change in (changes if converges else [0])]
        best = max(tried, key=lambda pair: sharpness(pair[0], pair[1], step, 1 + len(along) // most))
        step, reach, spacing, most = max(step / 2, finest), spacing * 1.6, spacing / 2, 20_000
    return float(best[0]), float(best[1])


def _apply(matrix: Array, points: Array) -> Array:
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return moved[..., :2] / moved[..., 2:]
