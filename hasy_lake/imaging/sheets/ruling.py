"""Printed lines on a levelled page: which of them make a grid, where each runs, and rubbing them out.

Every function here is about horizontal lines. Vertical ones are those of the transposed image.
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, white_tophat
from scipy.signal import find_peaks

from hasy_lake.imaging.sheets.page import Array

_THICKEST = 17
_WANDER = 4
_STRIPS = 8
_PITCH_TOLERANCE = 0.27
_MOST_MISSING = 3
SOLID = 0.5
"""The share of its length that a line has to cover."""


@dataclass(frozen=True)
class Lattice:
    ys: Array
    xs: Array
    seen: float
    """The share of these lines that are on the page. The others follow from the spacing."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1


def lines(marks: Array, span: Array | None = None) -> tuple[Array, Array]:
    """Where thin lines may lie, and how much each covers of the `span` of columns."""
    left, right = (0, marks.shape[1]) if span is None else span[[0, -1]]
    thin = _thin(marks, np.linspace(left, right, _STRIPS + 1))
    cover = maximum_filter1d(thin, 2 * _WANDER + 1, axis=0).mean(axis=1)
    peaks = find_peaks(np.r_[0, cover + 0.05 * thin.mean(axis=1), 0], height=0.1, distance=_THICKEST)[0] - 1
    return peaks, cover[peaks]


def lattice(marks: Array) -> Lattice | None:
    """The evenly spaced lines that cross each other, however many they are."""
    turned = cv2.transpose(marks)
    ys, xs = (np.array([0, side]) for side in marks.shape)
    for least in (0.15, 0.15, 0.4):  # Each round looks only within what the last found, and so sees more clearly.
        ys, xs = _chain(*lines(marks, xs), least), _chain(*lines(turned, ys), least)
        if len(ys) < 2 or len(xs) < 2:
            return None
    ys, xs = _as_far_as_crossed(turned, ys, xs), _as_far_as_crossed(marks, xs, ys)
    if len(ys) < 2 or len(xs) < 2:
        return None
    seen = [
        _cover(image, own, other[[0, -1]]).mean(axis=1) > 0.4
        for image, own, other in ((marks, ys, xs), (turned, xs, ys))
    ]
    return Lattice(ys, xs, float(min(map(np.mean, seen))))


def follow(marks: Array, ys: Array, xs: Array, reach: float) -> Array:
    """Where each line runs between each two of `xs`. Paper curls, so that may be up to `reach` from its `ys`."""
    thin = np.pad(_thin(marks, xs), ((pad := int(reach) + 1, pad), (0, 0)))
    offsets = np.arange(1 - pad, pad)
    paths = []
    for y in np.rint(ys).astype(int).clip(0, len(marks) - 1):
        near = thin[y + pad + offsets]
        strongest = (near - 0.4 * abs(offsets[:, None]) / pad).argmax(axis=0)
        # The middle of a thick line, and not its nearer edge.
        weights = near**2 * (abs(offsets[:, None] - offsets[strongest]) < _THICKEST / 2)
        found = np.flatnonzero(near[strongest, np.arange(near.shape[1])] > 0.35)
        middles = offsets @ weights[:, found] / weights[:, found].sum(axis=0)
        steady = median_filter(middles, 5, mode="nearest") if len(found) else middles
        middles = np.where(abs(middles - steady) < 2, middles, steady)
        paths.append(y + (np.interp(np.arange(len(xs) - 1), found, middles) if len(found) else np.zeros(len(xs) - 1)))
    return np.array(paths).reshape(len(ys), len(xs) - 1)


def erase(marks: Array, paths: Array, xs: Array) -> Array:
    """Rub lines out of `marks`, in place, and return where they ran. Where a stroke meets one, its ink stays."""
    height, width = marks.shape
    offsets, columns = np.arange(-_THICKEST, _THICKEST + 1)[:, None], np.arange(width)
    within = (columns >= xs[0]) & (columns <= xs[-1])
    ruled = np.zeros_like(marks)
    for number, path in enumerate(paths):
        rows = (np.rint(np.interp(columns, (xs[1:] + xs[:-1]) / 2, path)).astype(int) + offsets).clip(0, height - 1)
        strip = marks[rows, columns]
        cover = strip[:, within].mean(axis=1)
        middle = cover[_THICKEST - 2 : _THICKEST + 3].max()
        if middle < 0.15:
            continue
        thickness = (
            np.count_nonzero(cover > (middle + np.median(cover)) / 2) if np.median(cover) < middle else _THICKEST
        )
        band = abs(offsets) <= thickness / 2 + 2
        tall = cv2.morphologyEx(strip, cv2.MORPH_OPEN, np.ones(((thickness + 3) | 1, 1), np.uint8))
        # What a stroke kept of a thick frame would be a stub wider than itself.
        is_frame = thickness > 6 and number in (0, len(paths) - 1)
        marks[rows, columns] = np.where(band, 0 if is_frame else tall, strip)
        ruled[rows[band[:, 0]], columns] = 1
    return ruled


def _thin(marks: Array, xs: Array) -> Array:
    """For each strip between two of `xs`, how much of each row is inked, less what rows near by have too."""
    edges = np.rint(xs).astype(int).clip(0, marks.shape[1])
    strips = [marks[:, a:b].sum(axis=1, dtype=np.float32) / max(b - a, 1) for a, b in pairwise(edges)]
    return white_tophat(np.stack(strips, axis=1), size=(_THICKEST + 4, 1), mode="constant")


def _cover(marks: Array, ys: Array, xs: Array) -> Array:
    thin = maximum_filter1d(_thin(marks, xs), 4 * _WANDER + 1, axis=0)
    return thin[np.rint(ys).astype(int).clip(0, len(thin) - 1)]


def _chain(peaks: Array, cover: Array, least: float) -> Array:
    """The best run of evenly spaced peaks, with the missing ones filled in."""
    is_strong = cover >= max(least, 0.5 * np.percentile(cover, 85)) if len(peaks) else np.zeros(0, bool)
    peaks, cover = peaks[is_strong], cover[is_strong] ** 2
    gaps = np.r_[np.diff(peaks), peaks[2:] - peaks[:-2], peaks[-1:] - peaks[:1]]
    best: tuple[list[float], float] = ([], 0)
    for pitch in 1.06 ** np.unique(np.rint(np.log(gaps[gaps > 0]) / np.log(1.06))):
        cells = (peaks[:, None] - peaks) / pitch
        steps, error = np.rint(cells).astype(int), abs(cells - np.rint(cells))
        gains = cover[:, None] * (1 - error) - 0.4 * cover.max() * (steps - 1)
        gains[(steps < 1) | (steps > _MOST_MISSING + 1) | (error > _PITCH_TOLERANCE)] = -np.inf
        scores, runs = cover.copy(), [[float(peak)] for peak in peaks]
        for end in range(1, len(peaks)):
            start = int((scores + gains[end]).argmax())
            if scores[start] + gains[end, start] > scores[end]:
                scores[end] = scores[start] + gains[end, start]
                runs[end] = [*runs[start], *np.linspace(peaks[start], peaks[end], steps[end, start] + 1)[1:]]
        best = max(best, (runs[scores.argmax()], scores.max()), key=lambda run: run[1])
    return np.array(best[0])


def _as_far_as_crossed(turned: Array, ys: Array, xs: Array) -> Array:
    """A row is one that the vertical lines run through. So a lost outer line counts, and the rule under a title not."""
    pitch, beyond = np.median(np.diff(ys)), np.arange(1, _MOST_MISSING + 1)
    before = ys[0] - pitch * beyond[::-1]
    after = ys[-1] + pitch * beyond
    wider = np.r_[before[before > -0.4 * pitch], ys, after[after < turned.shape[1] + 0.4 * pitch]]
    crossed = _cover(turned, xs, wider).mean(axis=0)
    is_own = (wider[:-1] >= ys[0]) & (wider[1:] <= ys[-1])
    rows = np.flatnonzero(crossed > np.median(crossed[is_own]) * np.where(is_own, 0.45, 0.6))
    return wider[rows[0] : rows[-1] + 2] if len(rows) else wider[:0]
