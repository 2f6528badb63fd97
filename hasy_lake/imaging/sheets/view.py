"""Homographies that straighten a tilted or photographed page, and `View`, which applies one to images and points."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from hasy_lake.imaging.sheets.page import SIDE, Array

_STEEPEST_SLOPE = 0.4
"""The steepest tilt that the first round of the search tries, which is about 22 degrees."""
_MOST_CONVERGENCE = 0.24
"""The strongest perspective that it tries, as the change in slope from the middle line to the outermost one."""
_SLOPE_PENALTY, _CONVERGENCE_PENALTY = 0.2, 0.3
"""The share of its score that a direction loses for each unit of these, so that the smaller correction wins a tie."""
_FARTHEST = 1.5
"""How far from the middle a point may lie in the search, where most points run from -1 to 1."""
_POSITION_OFFSET = 4
"""What is added to each line's position, which may be negative, so that it can be the index of a bin."""
_BACKGROUND_BINS = 7
"""The number of neighbouring bins above whose mean a bin has to stand out."""
_FIRST_BIN_WIDTH = 0.012
"""The width of a bin in the first round, where the points run from about -1 to 1."""
_POINTS_BY_ROUND = (3000, 20_000, 20_000, 20_000)
"""The most points that each round of the search scores. The first tries the most directions, and so takes fewer."""
_FEWEST_LINES_FOR_SHEAR, _FEWEST_LINES_FOR_PERSPECTIVE = 3, 4
"""The number of rows, and of columns, that a grid needs before its points can show each distortion."""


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

    Rows and columns each have a vanishing point of their own, which covers rotation, shear and perspective. `shape` is
    the grid's number of rows and of columns, if the points are its glyphs. With under four of either, perspective is
    not corrected. With under three, shear is not corrected either, and the page is only rotated.
    """
    low, high = np.percentile(points, [1, 99], axis=0)
    centre = (low + high) / 2
    radius = max(float((high - low).max()) / 2, 1)
    x, y = ((points - centre) / radius).clip(-_FARTHEST, _FARTHEST).T
    rows, columns = shape or (_FEWEST_LINES_FOR_PERSPECTIVE, _FEWEST_LINES_FOR_PERSPECTIVE)
    shows_perspective = min(rows, columns) >= _FEWEST_LINES_FOR_PERSPECTIVE
    slope, row_convergence = _sharpest_direction(x, y, finest / radius, converges=shows_perspective)
    lean, column_convergence = _sharpest_direction(y, x, finest / radius, converges=shows_perspective)
    if min(rows, columns) < _FEWEST_LINES_FOR_SHEAR:
        # The longer lines, rows or columns, give the angle. The others are taken to be at right angles to them.
        slope, lean = (slope, -slope) if columns >= rows else (-lean, lean)
    to_unit = np.array([[1, 0, -centre[0]], [0, 1, -centre[1]], [0, 0, radius]])
    distortion = [[1, lean, 0], [slope, 1, 0], [-row_convergence, -column_convergence, 1]]
    return np.diag([radius, radius, 1]) @ np.linalg.inv(distortion) @ to_unit / radius


def _sharpest_direction(along: Array, across: Array, finest: float, converges: bool) -> tuple[float, float]:
    """Find the lines on which points lie most sharply, by a search from coarse to fine.

    Return the slope of the middle line, and the convergence, which is how the slope changes from line to line. The
    convergence is 0 unless `converges` is set. `along` and `across` are the points' coordinates along the lines and
    across them, from about -1 to 1. `finest` is the narrowest bin in which points are counted, in the same unit.
    """

    def sharpness(slope: float, convergence: float, bin_width: float, stride: int) -> float:
        """Score how well every `stride`th point lies on a few lines of this slope and convergence.

        Each point is slid along its line to the middle, and counted in a bin there. If the lines are the right ones,
        a row's points fall into one bin, which stands far above its neighbours.
        """
        u, v = along[::stride], across[::stride]
        positions = ((v - slope * u) / (1 + convergence * u) + _POSITION_OFFSET) / bin_width
        bins = positions.astype(int)
        # Each point is shared between two bins, or the score would jump as a line crosses from one to the next.
        profile = np.bincount(np.r_[bins, bins + 1], np.r_[bins + 1 - positions, positions - bins])
        energy = np.square(profile - uniform_filter1d(profile, _BACKGROUND_BINS, mode="constant")).sum()
        return float(energy) * (1 - _SLOPE_PENALTY * abs(slope) - _CONVERGENCE_PENALTY * abs(convergence))

    bin_width = max(_FIRST_BIN_WIDTH, finest)
    # Each of these three has a value for the slope and one for the convergence.
    best = np.zeros(2)
    reach = np.array([_STEEPEST_SLOPE, _MOST_CONVERGENCE])
    spacing = bin_width * np.array([0.8, 1.6])
    for most_points in _POINTS_BY_ROUND:
        slopes = _multiples(spacing[0], reach[0])
        convergences = _multiples(spacing[1], reach[1]) if converges else np.zeros(1)
        tried = [np.add(best, (slope, convergence)) for slope in slopes for convergence in convergences]
        # A few glyphs make wide bins and so long steps, which may reach a view that folds the page over.
        tried = [pair for pair in tried if _keeps_in_range(*pair)]
        stride = 1 + len(along) // most_points
        best = max(tried, key=lambda pair: sharpness(pair[0], pair[1], bin_width, stride))
        # The next round looks twice as closely, and only a little beyond the best direction's neighbours in this one.
        bin_width = max(bin_width / 2, finest)
        reach = spacing * 1.6
        spacing = spacing / 2
    return float(best[0]), float(best[1])


def _keeps_in_range(slope: float, convergence: float) -> bool:
    """Return whether every point, slid along such lines to the middle, lands within `_POSITION_OFFSET` of 0."""
    return _FARTHEST * (1 + abs(slope)) < _POSITION_OFFSET * (1 - _FARTHEST * abs(convergence))


def _multiples(spacing: float, reach: float) -> Array:
    """Return the multiples of `spacing` from `-reach` to `reach`."""
    count = reach // spacing
    return np.arange(-count, count + 1) * spacing


def _transform(matrix: Array, points: Array) -> Array:
    """Apply a homography to points, whose last axis is x and y."""
    moved = points @ matrix[:, :2].T + matrix[:, 2]
    return moved[..., :2] / moved[..., 2:]
