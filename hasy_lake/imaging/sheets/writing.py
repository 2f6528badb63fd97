"""Rows and columns from the handwriting alone, for a page that has no ruling."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from hasy_lake.imaging.sheets.page import Array

_ASTRAY = 0.36
"""A glyph this share of a cell from the cell's middle might belong to the next."""


@dataclass(frozen=True)
class Glyphs:
    """The separate marks on a page, less specks and whatever is much larger than a glyph."""

    centres: Array
    weights: Array
    size: float
    marks: Array

    @classmethod
    def of(cls, marks: Array) -> Self:
        joined = cv2.morphologyEx(marks, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(joined)
        boxes, areas = stats[:, 2:4], stats[:, 4].astype(float)
        sides = boxes.max(axis=1)
        usable = (areas >= 12) & (sides < max(marks.shape) / 3) & (sides < 25 * boxes.min(axis=1))
        usable[0] = False
        if not usable.any():
            return cls(np.empty((0, 2)), np.empty(0), 1, np.zeros_like(marks))
        # By ink and not by count, so that dust has no say.
        size, area = (_median(values[usable], areas[usable] ** 0.75) for values in (sides, areas))
        single = usable & (areas > 0.04 * area) & (sides < 2 * size)
        # Glyphs that touch make a long mark too, but one that is no thinner than a glyph.
        narrow = boxes.min(axis=1)
        usable = (areas > 0.01 * area) & ((sides < 4 * size) | ((narrow > 0.6 * size) & (narrow < 6 * size)))
        usable[0] = False
        centres = stats[single, :2] + boxes[single] / 2
        return cls(centres, (areas[single] / area).clip(0.1, 1) ** 0.5, size, usable[pieces].view(np.uint8))


def bands(places: Array, weights: Array, size: float) -> Array:
    """The middles of the clusters among places along one axis."""
    if not len(places):
        return places
    start = places.min() - 2 * size
    density = np.bincount((places - start).astype(int), weights, int(places.max() - start + 2 * size))
    density = gaussian_filter1d(density, 0.24 * size)
    peaks, found = find_peaks(density, prominence=0)
    peaks = peaks[found["prominences"] > 0.3 * density[peaks]]
    masses = np.array([weights[abs(places - start - peak) < 0.6 * size].sum() for peak in peaks])
    return peaks[masses > 0.3 * _median(masses, masses)] + start


def is_even(middles: Array) -> bool:
    """A gap of two rows means that one is empty, and which one is the first can then not be told."""
    gaps = np.diff(middles)
    return not len(gaps) or bool(gaps.max() < 1.65 * np.median(gaps) and gaps.min() > 0.5 * np.median(gaps))


def edges(middles: Array, size: float) -> Array:
    half = np.median(np.diff(middles)) / 2 if len(middles) > 1 else size
    return np.r_[middles[0] - 1.2 * half, (middles[1:] + middles[:-1]) / 2, middles[-1] + 1.2 * half]


def astray(places: Array, weights: Array, bounds: Array) -> float:
    """The share of the glyphs within `bounds` that sit on one of them."""
    inside = (places > bounds[0]) & (places < bounds[-1])
    offsets = abs(np.interp(places[inside], bounds, np.arange(len(bounds))) % 1 - 0.5)
    return float(np.average(offsets > _ASTRAY, weights=weights[inside] ** 2)) if inside.any() else 0.0


def fits_evenly(places: Array, weights: Array, bounds: Array) -> bool:
    """Whether the glyphs keep time with equal cells, better than with any other number of them."""
    count, turns = len(bounds) - 1, (places - bounds[0]) / (bounds[-1] - bounds[0])
    beats = -np.cos(2 * np.pi * np.arange(1, 3 * count + 2)[:, None] * turns) @ weights / weights.sum()
    return bool(beats[count - 1] > max(0.4, 0.95 * beats.max()))


def through_gaps(marks: Array, ys: Array, xs: Array) -> Array:
    """Move each horizontal bound, between each two of `xs`, to where it cuts the least ink."""
    reach = max(1, int(0.3 * np.diff(ys).min()))
    offsets = np.arange(-reach, reach + 1)
    rows = (np.rint(ys).astype(int)[:, None] + offsets).clip(0, len(marks) - 1)
    paths = []
    for left, right in pairwise(np.rint(xs).astype(int).clip(0)):
        cut = gaussian_filter1d(marks[:, left:right].sum(axis=1, dtype=np.float32), 1.5)
        paths.append(ys + offsets[(cut[rows] + 2 * (offsets / reach) ** 2).argmin(axis=1)])
    return np.array(paths).T


def _median(values: Array, weights: Array) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
