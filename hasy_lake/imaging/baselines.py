"""What a text line's baseline tells: which way up the line is, and where its writing lies if it has no outline.

A baseline runs from the left of the upright line to its right, as kraken has it. Some corpora draw it in the direction
of the script instead, so a baseline that runs leftwards does not by itself show that a line is upside down.
"""

from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from hasy_lake.imaging.regions import Outline

ABOVE, BELOW = 0.75, 0.35
"""How far the band around a baseline reaches, in shares of the distance between the page's lines."""
_MOST_MEASURED = 100
"""The distance between lines is measured at about this many of them, since each is compared with all the others."""


def line_spacing(baselines: Sequence[Outline], page_size: tuple[float, float] | None) -> float:
    """Return the usual distance from a baseline to the next, or a guess from their length if none has a neighbour."""
    starts, ends = (np.array([baseline[end] for baseline in baselines]) for end in (0, -1))
    middles = (starts + ends) / 2
    lengths = np.hypot(*(ends - starts).T)
    distances = []
    for line in range(0, len(baselines), len(baselines) // _MOST_MEASURED + 1):
        x, y = (ends[line] - starts[line]) / lengths[line]
        along, across = np.abs((middles - middles[line]) @ [[x, -y], [y, x]]).T
        is_neighbour = (along < (lengths + lengths[line]) * 0.45) & (across > lengths[line] / 200)
        if is_neighbour.any():
            distances.append(float(across[is_neighbour].min()))
    guess = max(max(page_size or [0]) / 25, float(lengths.max()) / 10)
    # A page's only lines may be a heading and a signature, which are no neighbours.
    return min(median(distances), 3 * guess) if distances else guess


def band(baseline: Outline, spacing: float) -> Outline:
    """Return a polygon around a baseline that holds its writing, on a page whose lines are `spacing` apart."""
    x, y = (baseline[-1] - baseline[0]) / np.hypot(*(baseline[-1] - baseline[0]))
    up = np.array([y, -x]) * spacing * (1 if x >= 0 else -1)
    if abs(y) > abs(x):  # The line of a column of characters may run through them, or on either side.
        half = up * (ABOVE + BELOW) / 2
        return np.concatenate([baseline + half, baseline[::-1] - half])
    return np.concatenate([baseline + up * ABOVE, baseline[::-1] - up * BELOW])


def turn_upright(baseline: Outline, outline: Outline, may_run_leftwards: bool) -> int:
    """Return by how many degrees a line has to be turned clockwise to lie level and upright: 0, 90, 180 or 270."""
    x, y = baseline[-1] - baseline[0]
    if abs(y) > abs(x):
        width, height = np.ptp(outline, axis=0)
        if height <= width:
            return 0
        return 270 if y > 0 else 90
    if x > 0 or may_run_leftwards:
        return 0
    # Most of the writing stands on the baseline, so it hangs below it if the line is upside down.
    return 180 if _centre(outline)[1] > _centre_of_line(baseline)[1] else 0


def _centre(outline: Outline) -> Sequence[float]:
    moments = cv2.moments(outline.astype(np.float32))
    if not moments["m00"]:
        return outline.mean(axis=0).tolist()
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


def _centre_of_line(points: Outline) -> Sequence[float]:
    lengths = np.hypot(*np.diff(points, axis=0).T)
    return np.average((points[1:] + points[:-1]) / 2, axis=0, weights=lengths).tolist()
