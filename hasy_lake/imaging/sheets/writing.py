"""Rows and columns from the handwriting alone, for a page that has no ruling."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from hasy_lake.imaging.sheets.page import Array

_STRAY_OFFSET = 0.36
"""A glyph that is further than this share of a cell from the cell's middle might belong to the next cell."""


@dataclass(frozen=True)
class Glyphs:
    """The separate marks on a page, less specks and whatever is much larger than a glyph."""

    centres: Array
    """The x and y of each mark that is about as large as one glyph."""
    weights: Array
    """How much each centre counts, which is less for a mark with little ink."""
    size: float
    """The longer side of a typical glyph."""
    marks: Array
    """A mask of the writing, which also has the glyphs that touch each other."""

    @classmethod
    def of(cls, marks: Array) -> Self:
        """Find the glyphs in a mask of the marks on a page."""
        joined = cv2.morphologyEx(marks, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(joined)
        boxes = stats[:, 2:4]  # These are each mark's width and height.
        areas = stats[:, cv2.CC_STAT_AREA].astype(float)
        sides = boxes.max(axis=1)
        # Specks, marks that span a third of the page, and thin lines say nothing of a glyph's size.
        usable = (areas >= 12) & (sides < max(marks.shape) / 3) & (sides < 25 * boxes.min(axis=1))
        usable[0] = False  # Piece 0 is the paper.
        if not usable.any():
            return cls(np.empty((0, 2)), np.empty(0), 1, np.zeros_like(marks))
        # The medians are weighted by ink, so that dust has no say.
        size, typical_area = (_weighted_median(values[usable], areas[usable] ** 0.75) for values in (sides, areas))
        is_one_glyph = usable & (areas > 0.04 * typical_area) & (sides < 2 * size)
        # Glyphs that touch make a long mark too, but one that is no thinner than a glyph.
        shorter_sides = boxes.min(axis=1)
        is_writing = (areas > 0.01 * typical_area) & (
            (sides < 4 * size) | ((shorter_sides > 0.6 * size) & (shorter_sides < 6 * size))
        )
        is_writing[0] = False
        centres = stats[is_one_glyph, :2] + boxes[is_one_glyph] / 2
        weights = (areas[is_one_glyph] / typical_area).clip(0.1, 1) ** 0.5
        return cls(centres, weights, size, is_writing[pieces].view(np.uint8))


def cluster_middles(positions: Array, weights: Array, size: float) -> Array:
    """Return the middles of the clusters among positions along one axis, which are the rows or the columns.

    `size` is the side of a typical glyph.
    """
    if not len(positions):
        return positions
    start = positions.min() - 2 * size
    density = np.bincount((positions - start).astype(int), weights, int(positions.max() - start + 2 * size))
    density = gaussian_filter1d(density, 0.24 * size)
    peaks, properties = find_peaks(density, prominence=0)
    # A cluster has to stand clear of its neighbours, and to hold a fair part of the usual cluster's glyphs.
    peaks = peaks[properties["prominences"] > 0.3 * density[peaks]]
    masses = np.array([weights[abs(positions - start - peak) < 0.6 * size].sum() for peak in peaks])
    return peaks[masses > 0.3 * _weighted_median(masses, masses)] + start


def is_even(middles: Array) -> bool:
    """Return whether rows or columns with these middles are about evenly spaced.

    A gap of two rows means that one is empty, and which one is the first can then not be told.
    """
    gaps = np.diff(middles)
    return not len(gaps) or bool(gaps.max() < 1.65 * np.median(gaps) and gaps.min() > 0.5 * np.median(gaps))


def bounds_around(middles: Array, size: float) -> Array:
    """Return the bounds of the rows or columns with these middles: one between each two, and one at either end.

    `size` is the side of a typical glyph, which stands in for half the spacing if there is only one middle.
    """
    half = np.median(np.diff(middles)) / 2 if len(middles) > 1 else size
    return np.r_[middles[0] - 1.2 * half, (middles[1:] + middles[:-1]) / 2, middles[-1] + 1.2 * half]


def stray_share(positions: Array, weights: Array, bounds: Array) -> float:
    """Return the share of the glyphs within `bounds` that sit on or near a bound, and not in the middle of a cell."""
    inside = (positions > bounds[0]) & (positions < bounds[-1])
    offsets = abs(np.interp(positions[inside], bounds, np.arange(len(bounds))) % 1 - 0.5)
    return float(np.average(offsets > _STRAY_OFFSET, weights=weights[inside] ** 2)) if inside.any() else 0.0


def fits_evenly(positions: Array, weights: Array, bounds: Array) -> bool:
    """Return whether the glyphs fit the equal cells within `bounds`, and no other number of cells much better."""
    count = len(bounds) - 1
    fractions = (positions - bounds[0]) / (bounds[-1] - bounds[0])
    # Each number of cells, from 1 up, scores 1 if all glyphs are in the middles of cells, and -1 if all are on bounds.
    scores = -np.cos(2 * np.pi * np.arange(1, 3 * count + 2)[:, None] * fractions) @ weights / weights.sum()
    return bool(scores[count - 1] > max(0.4, 0.95 * scores.max()))


def through_gaps(marks: Array, ys: Array, xs: Array) -> Array:
    """Move each horizontal bound in `ys`, between each two of `xs`, to where it cuts the least ink.

    The result has a row for each bound and a column for each strip between two of `xs`. A bound moves by at most 30% of
    the least height of a cell, and among equally clear places it takes the nearest.
    """
    reach = max(1, int(0.3 * np.diff(ys).min()))
    offsets = np.arange(-reach, reach + 1)
    rows = (np.rint(ys).astype(int)[:, None] + offsets).clip(0, len(marks) - 1)
    paths = []
    for left, right in pairwise(np.rint(xs).astype(int).clip(0)):
        ink_per_row = gaussian_filter1d(marks[:, left:right].sum(axis=1, dtype=np.float32), 1.5)
        paths.append(ys + offsets[(ink_per_row[rows] + 2 * (offsets / reach) ** 2).argmin(axis=1)])
    return np.array(paths).T


def _weighted_median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
