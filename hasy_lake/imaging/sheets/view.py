"""Looking at a page so that its rows run level and its columns upright."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from hasy_lake.imaging.sheets.page import SIDE, Array

_STEEPEST_SLOPE = 0.4
_MOST_CONVERGENCE = 0.24


@dataclass(frozen=True)
class View:
    """A change of perspective from the page to an image of `size`, which is its width and height."""

    matrix: Array
    """The homography from the page to the view."""
    size: tuple[int, int]

    @classmethod
    def around(cls, points: Array, matrix: Array, margin: float) -> Self:
        """Make a view through `matrix` that is just large enough for these points of the page and a margin."""
        moved = _transform(matrix, points)
        low, high = moved.min(axis=0) - margin, moved.max(axis=0) + margin
        width, height = np.minimum(high - low, 2 * SIDE).astype(int) + 1
        return cls(np.array([[1, 0, -low[0]], [0, 1, -low[1]], [0, 0, 1]]) @ matrix, (int(width), int(height)))

    def warp(self, image: Array, smooth: bool = False) -> Array:
        """Return an image of the page as it looks in this view. `smooth` interpolates, and so is not for masks."""
        return cv2.warpPerspective(
            image, self.matrix, self.size, flags=cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
        )

    def from_page(self, points: Array) -> Array:
        return _transform(self.matrix, points)

    def to_page(self, points: Array) -> Array:
        return _transform(np.linalg.inv(self.matrix), points)

    def lines(self, ys: Array, xs: Array) -> Array:
        """Return the ends, as points on the page, of the lines that cross the whole view at `ys` and at `xs`."""
        width, height = self.size
        ends = [[(0, y), (width, y)] for y in ys] + [[(x, 0), (x, height)] for x in xs]
        return self.to_page(np.array(ends, float).reshape(-1, 2, 2))


def squaring(corners: Array, aspect: float | None = None) -> Array:
    """Return the homography that makes a rectangle of four corners, given clockwise from the top left.

    `aspect` is the rectangle's width over its height, if that is known.
    """
    sides = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    height = sides[1::2].mean()
    width = height * aspect if aspect else sides[::2].mean()
    rectangle = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * [width, height]
    return cv2.getPerspectiveTransform(corners.astype(np.float32), rectangle.astype(np.float32))


def leveling(points: Array, finest: float, shape: tuple[int, int] | None = None) -> Array:
    """Return the homography under which points stand most sharply in rows and columns, to within `finest` pixels.

    Each direction has a vanishing point of its own, which covers rotation, shear and perspective. If `shape` is that of
    a small grid, its few points cannot tell perspective or shear, and those are not corrected.
    """
    low, high = np.percentile(points, [1, 99], axis=0)
    centre = (low + high) / 2
    radius = max(float((high - low).max()) / 2, 1)
    x, y = ((points - centre) / radius).clip(-1.5, 1.5).T
    rows, columns = shape or (4, 4)
    slope, row_convergence = _sharpest_direction(x, y, finest / radius, converges=min(rows, columns) > 3)
    lean, column_convergence = _sharpest_direction(y, x, finest / radius, converges=min(rows, columns) > 3)
    if min(rows, columns) < 3:
        slope, lean = (slope, -slope) if columns >= rows else (-lean, lean)
    to_unit = np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, radius]])
    distortion = [[1, lean, 0], [slope, 1, 0], [-row_convergence, -column_convergence, 1]]
    return np.diag([radius, radius, 1]) @ np.linalg.inv(distortion) @ to_unit / radius


def _sharpest_direction(along: Array, across: Array, finest: float, converges: bool) -> tuple[float, float]:
    """Find the lines on which points lie most sharply, by a search from coarse to fine.

    Return the slope of the middle line, and the convergence, which is how the slope changes from line to line. The
    convergence is 0 unless `converges` is set.
    """

    def sharpness(slope: float, convergence: float, step: float, stride: int) -> float:
        u, v = along[::stride], across[::stride]
        positions = ((v - slope * u) / (1 + convergence * u) + 4) / step
        bins = positions.astype(int)
        # Each point is shared between two bins, or the score would jump as a line crosses from one to the next.
        profile = np.bincount(np.r_[bins, bins + 1], np.r_[bins + 1 - positions, positions - bins])
        energy = np.square(profile - uniform_filter1d(profile, 7, mode="constant")).sum()
        return float(energy) * (1 - 0.2 * abs(slope) - 0.3 * abs(convergence))

    step = max(0.012, finest)
    most_points = 3000
    # Each of these three has a value for the slope and one for the convergence.
    best = np.zeros(2)
    reach = np.array([_STEEPEST_SLOPE, _MOST_CONVERGENCE])
    spacing = step * np.array([0.8, 1.6])
    for _ in range(4):
        slopes = _multiples(spacing[0], reach[0])
        convergences = _multiples(spacing[1], reach[1]) if converges else np.zeros(1)
        tried = [np.add(best, (slope, convergence)) for slope in slopes for convergence in convergences]
        best = max(tried, key=lambda pair: sharpness(pair[0], pair[1], step, 1 + len(along) // most_points))
        step = max(step / 2, finest)
        reach = spacing * 1.6
        spacing = spacing / 2
        most_points = 20_000
    return float(best[0]), float(best[1])


def _multiples(spacing: float, reach: float) -> Array:
    """Return the multiples of `spacing` from `-reach` to `reach`."""
    count = reach // spacing
    return np.arange(-count, count + 1) * spacing


def _transform(matrix: Array, points: Array) -> Array:
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return moved[..., :2] / moved[..., 2:]
