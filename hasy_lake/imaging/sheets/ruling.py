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
"""The thickness of the thickest line, in pixels."""
_WANDER = 4
"""The number of pixels by which a line may stray from level."""
_STRIPS = 8
"""The number of upright strips in which a line is looked for, since a line that wanders is level only within one."""
_PITCH_TOLERANCE = 0.27
"""The share of a cell by which a line may be off its evenly spaced position."""
_MOST_MISSING = 3
"""The number of lines in a row that may be missing from a grid."""
SOLID = 0.5
"""The share of its length that a line has to cover to count as solid."""


@dataclass(frozen=True)
class Lattice:
    """The positions of a ruled grid's horizontal lines, `ys`, and of its vertical lines, `xs`."""

    ys: Array
    xs: Array
    seen: float
    """The share of these lines that are on the page. The others follow from the spacing."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1


def line_candidates(marks: Array, span: Array | None = None) -> tuple[Array, Array]:
    """Return the y of each possible thin line, and the share of the columns in `span` that it covers."""
    left, right = (0, marks.shape[1]) if span is None else span[[0, -1]]
    thin = _thin_ink(marks, np.linspace(left, right, _STRIPS + 1))
    cover = maximum_filter1d(thin, 2 * _WANDER + 1, axis=0).mean(axis=1)
    # `cover` is flat around a line, so a little of `thin` marks its middle. The zeros let a peak lie at the very edge.
    peaks = find_peaks(np.r_[0, cover + 0.05 * thin.mean(axis=1), 0], height=0.1, distance=_THICKEST)[0] - 1
    return peaks, cover[peaks]


def find_lattice(marks: Array) -> Lattice | None:
    """Return the evenly spaced lines that cross each other, however many they are, or None if there are none."""
    transposed = cv2.transpose(marks)
    ys, xs = (np.array([0, side]) for side in marks.shape)
    # Each round looks only within the lines that the last one found, and so sees more clearly.
    for least_cover in (0.15, 0.15, 0.4):
        horizontal = line_candidates(marks, xs)
        vertical = line_candidates(transposed, ys)
        ys = _evenly_spaced(*horizontal, least_cover)
        xs = _evenly_spaced(*vertical, least_cover)
        if len(ys) < 2 or len(xs) < 2:
            return None
    ys, xs = _as_far_as_crossed(transposed, ys, xs), _as_far_as_crossed(marks, xs, ys)
    if len(ys) < 2 or len(xs) < 2:
        return None
    return Lattice(ys, xs, min(_share_seen(marks, ys, xs), _share_seen(transposed, xs, ys)))


def _share_seen(marks: Array, ys: Array, xs: Array) -> float:
    """Return the share of the lines at `ys` that are really on the page, between the first and the last of `xs`."""
    is_seen = _cover_at(marks, ys, xs[[0, -1]]).mean(axis=1) > 0.4
    return float(np.mean(is_seen))


def follow(marks: Array, ys: Array, xs: Array, reach: float) -> Array:
    """Return the y at which each line runs between each two of `xs`.

    The result has a row for each line and a column for each strip between two of `xs`. Paper curls, so a line may run
    up to `reach` pixels from its value in `ys`.
    """
    pad = int(reach) + 1
    thin = np.pad(_thin_ink(marks, xs), ((pad, pad), (0, 0)))
    offsets = np.arange(1 - pad, pad)
    paths = []
    for y in np.rint(ys).astype(int).clip(0, len(marks) - 1):
        near = thin[y + pad + offsets]
        # In each strip, the line is the row with the most thin ink, less a penalty for lying far from `y`.
        strongest = (near - 0.4 * abs(offsets[:, None]) / pad).argmax(axis=0)
        # A weighted mean finds the middle of a thick line, and not its nearer edge.
        weights = near**2 * (abs(offsets[:, None] - offsets[strongest]) < _THICKEST / 2)
        seen_strips = np.flatnonzero(near[strongest, np.arange(near.shape[1])] > 0.35)
        if len(seen_strips):
            middles = offsets @ weights[:, seen_strips] / weights[:, seen_strips].sum(axis=0)
            # A strip that is 2 pixels off its neighbours has followed a stroke, and takes their median instead.
            steady = median_filter(middles, 5, mode="nearest")
            middles = np.where(abs(middles - steady) < 2, middles, steady)
            deviations = np.interp(np.arange(len(xs) - 1), seen_strips, middles)
        else:
            deviations = np.zeros(len(xs) - 1)
        paths.append(y + deviations)
    return np.array(paths).reshape(len(ys), len(xs) - 1)


def erase(marks: Array, paths: Array, xs: Array) -> Array:
    """Rub the lines on `paths` out of `marks`, in place, and return a mask of where they ran.

    `paths` is what `follow` returned for `xs`. Where a stroke meets a line, its ink stays.
    """
    height, width = marks.shape
    offsets = np.arange(-_THICKEST, _THICKEST + 1)[:, None]
    columns = np.arange(width)
    within = (columns >= xs[0]) & (columns <= xs[-1])
    ruled = np.zeros_like(marks)
    for number, path in enumerate(paths):
        rows = (np.rint(np.interp(columns, (xs[1:] + xs[:-1]) / 2, path)).astype(int) + offsets).clip(0, height - 1)
        strip = marks[rows, columns]
        cover = strip[:, within].mean(axis=1)
        line_cover = cover[_THICKEST - 2 : _THICKEST + 3].max()
        if line_cover < 0.15:  # This line is not on the page.
            continue
        background = np.median(cover)
        thickness = np.count_nonzero(cover > (line_cover + background) / 2) if background < line_cover else _THICKEST
        band = abs(offsets) <= thickness / 2 + 2
        # Only ink that is taller than the line survives this opening, whose height has to be odd.
        crossing_strokes = cv2.morphologyEx(strip, cv2.MORPH_OPEN, np.ones(((thickness + 3) | 1, 1), np.uint8))
        # A thick outer line is erased whole, or a stroke that touches it would keep a piece of it as a blob.
        is_frame = thickness > 6 and number in (0, len(paths) - 1)
        marks[rows, columns] = np.where(band, 0 if is_frame else crossing_strokes, strip)
        ruled[rows[band[:, 0]], columns] = 1
    return ruled


def _thin_ink(marks: Array, xs: Array) -> Array:
    """Return how much of each row of pixels is inked, in each strip between two of `xs`.

    Ink that the rows near by have too is taken off, so that only thin lines are left.
    """
    edges = np.rint(xs).astype(int).clip(0, marks.shape[1])
    strips = [
        marks[:, left:right].sum(axis=1, dtype=np.float32) / max(right - left, 1) for left, right in pairwise(edges)
    ]
    return white_tophat(np.stack(strips, axis=1), size=(_THICKEST + 4, 1), mode="constant")


def _cover_at(marks: Array, ys: Array, xs: Array) -> Array:
    """Return the share of each strip between two of `xs` that a line near each of `ys` covers."""
    thin = maximum_filter1d(_thin_ink(marks, xs), 4 * _WANDER + 1, axis=0)
    return thin[np.rint(ys).astype(int).clip(0, len(thin) - 1)]


def _evenly_spaced(peaks: Array, cover: Array, least_cover: float) -> Array:
    """Return the best run of evenly spaced peaks, with the missing ones filled in.

    `peaks` and `cover` are what `line_candidates` returned, and a peak under `least_cover` is left out. Each likely
    pitch, or distance between lines, is tried. A run gains by the cover of its peaks, and loses for each missing line.
    """
    if not len(peaks):
        return np.array([])
    is_strong = cover >= max(least_cover, 0.5 * np.percentile(cover, 85))
    peaks, cover = peaks[is_strong], cover[is_strong] ** 2
    # The pitch may be the gap to the next peak, to the one after it, or from first to last. Each is rounded to 6%.
    gaps = np.r_[np.diff(peaks), peaks[2:] - peaks[:-2], peaks[-1:] - peaks[:1]]
    best: tuple[list[float], float] = ([], 0)
    for pitch in 1.06 ** np.unique(np.rint(np.log(gaps[gaps > 0]) / np.log(1.06))):
        # `gains[end, start]` is what a run gains by going from the peak `start` straight on to the peak `end`.
        cells = (peaks[:, None] - peaks) / pitch
        steps = np.rint(cells).astype(int)
        error = abs(cells - np.rint(cells))
        gains = cover[:, None] * (1 - error) - 0.4 * cover.max() * (steps - 1)
        gains[(steps < 1) | (steps > _MOST_MISSING + 1) | (error > _PITCH_TOLERANCE)] = -np.inf
        # These are the best run that ends at each peak, and its score.
        runs = [[float(peak)] for peak in peaks]
        scores = cover.copy()
        for end in range(1, len(peaks)):
            start = int((scores + gains[end]).argmax())
            if scores[start] + gains[end, start] > scores[end]:
                scores[end] = scores[start] + gains[end, start]
                runs[end] = [*runs[start], *np.linspace(peaks[start], peaks[end], steps[end, start] + 1)[1:]]
        best = max(best, (runs[scores.argmax()], scores.max()), key=lambda run: run[1])
    return np.array(best[0])


def _as_far_as_crossed(transposed: Array, ys: Array, xs: Array) -> Array:
    """Extend or trim the lines `ys` to the rows that the vertical lines run through.

    So a lost outer line counts, and the rule under a title does not. `transposed` is the transposed mask of marks, and
    `xs` are the vertical lines.
    """
    pitch = np.median(np.diff(ys))
    beyond = np.arange(1, _MOST_MISSING + 1)
    before = ys[0] - pitch * beyond[::-1]
    after = ys[-1] + pitch * beyond
    wider = np.r_[before[before > -0.4 * pitch], ys, after[after < transposed.shape[1] + 0.4 * pitch]]
    crossed = _cover_at(transposed, xs, wider).mean(axis=0)
    is_within_ys = (wider[:-1] >= ys[0]) & (wider[1:] <= ys[-1])
    # A row counts if it is crossed about half as well as the usual one. A row beyond `ys` needs a little more.
    rows = np.flatnonzero(crossed > np.median(crossed[is_within_ys]) * np.where(is_within_ys, 0.45, 0.6))
    return wider[rows[0] : rows[-1] + 2] if len(rows) else wider[:0]
