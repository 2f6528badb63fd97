"""How well the widths of lines fit the lengths of their texts. A shifted transcription fits badly.

One hand on one page gives each character about the same width. So a line's deviation, which is the logarithm of its
width over the width that its text should have, is close to 0 unless the text belongs to another line.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, pairwise, takewhile
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MARGIN = 2
"""The margins of a line are about as wide as this many characters."""
LEAST_RATIO = 2
"""A line on its own is a misfit only if it is this many times too wide or too narrow,"""
LEAST_SPREADS = 4
"""and if that is also this many times the usual deviation among its source's lines."""
LEAST_SPREAD = 0.05
"""The usual deviation is taken to be at least this, so that very regular lines do not make a trifle look large."""
LEAST_EVIDENCE = 8
"""A run of lines is shifted if its neighbours' texts fit it better than its own by this much in log-likelihood."""
_LONG_PAGE = 100
"""Among more lines than this, such as all that have no page, a run needs more evidence, as chance has more to try."""
SHORTEST_RUN = 3
_MOST_AGAINST = 1
"""A shifted run takes in the lines before and after it, until they speak this much against a shift."""
_GOOD_FIT = 1.5
"""Half of a run's lines must be within this many spreads of the widths that their shifted texts should have."""
SHIFTS = (1, -1, 2, -2)
"""The distances, in lines, at which a run's true texts are looked for."""
_TAILS = 4
"""The degrees of freedom of the t-distribution of deviations. Its heavy tails allow for headings and insertions."""

Floats = NDArray[np.float64]


class Fit(NamedTuple):
    """What was found about each of some lines."""

    is_misfit: NDArray[np.bool_]
    ratio: Floats
    """The line's width, divided by the width that its text should have."""
    shift: NDArray[np.int32]
    """In a shifted run, how many lines further on the text is that fits this line. It is 0 for any other line."""


def written_length(text: str) -> int:
    """Count the characters that take up room. Accents, vowel marks and marks of direction do not."""
    if text.isascii():
        return len(text)
    return sum(unicodedata.category(character) not in ("Mn", "Me", "Cf") for character in text)


def fit(widths: Floats, lengths: Floats, pages: NDArray[np.intp]) -> Fit:
    """Judge lines that come page by page, in reading order. The widths of one page are in one unit."""
    log_widths, log_lengths = np.log(widths), pd.Series(np.log(lengths + MARGIN))
    scales = (log_widths - log_lengths).groupby(pages).transform("median")
    # For each shift, this has every line's deviation from the text so many lines on, or NaN past the page's end.
    deviations = {
        shift: (log_widths - scales - log_lengths.groupby(pages).shift(-shift)).to_numpy() for shift in (0, *SHIFTS)
    }
    # If a whole source is shifted, it is the shifted texts that show how well its lines can fit.
    spread = max(LEAST_SPREAD, min(_spread(each) for each in deviations.values()))
    shifts = _shifts({shift: each / spread for shift, each in deviations.items()}, pages)
    is_far = abs(deviations[0]) > max(np.log(LEAST_RATIO), LEAST_SPREADS * spread)
    return Fit(is_far | (shifts != 0), np.exp(deviations[0]), shifts)


def _shifts(deviations: Mapping[int, Floats], pages: NDArray[np.intp]) -> NDArray[np.int32]:
    """Return each line's shift. `deviations` has those from the texts at each distance, given in spreads."""
    borders = [0, *(np.flatnonzero(np.diff(pages)) + 1), len(pages)]
    runs = []
    for shift in SHIFTS:
        evidence = np.nan_to_num(_surprise(deviations[0]) - _surprise(deviations[shift]))
        for first, after_last in pairwise(borders):
            for start, end in _runs(evidence[first:after_last].tolist()):
                lines = slice(first + start, first + end)
                # Among wrong texts, some other wrong ones fit better by chance, but they do not fit well.
                if np.nanmedian(abs(deviations[shift][lines])) <= _GOOD_FIT:
                    runs.append((evidence[lines].sum(), shift, lines))
    shifts = np.zeros(len(pages), np.int32)
    for _, shift, lines in sorted(runs, key=itemgetter(0)):  # Where runs overlap, the strongest is written last.
        shifts[lines] = shift
    return shifts


def _spread(deviations: Floats) -> float:
    """Estimate the standard deviation from the median, which a few wrong lines do not move."""
    known = deviations[~np.isnan(deviations)]
    return 1.48 * float(np.median(abs(known))) if 2 * len(known) > len(deviations) else np.inf


def _surprise(deviations: Floats) -> Floats:
    """Return the negative log-likelihood of deviations that are given in spreads, without its constant."""
    return (_TAILS + 1) / 2 * np.log1p(deviations**2 / _TAILS)


def _runs(evidence: list[float]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch of one page whose evidence adds up to enough."""
    least = LEAST_EVIDENCE + 2 * np.log(max(1, len(evidence) / _LONG_PAGE))  # Each of a run's two ends may be anywhere.
    start = end = 0
    total = highest = 0.0
    for place, value in enumerate([*evidence, -np.inf]):
        total += value
        if total > highest:
            highest, end = total, place + 1
        if total <= max(0, highest - LEAST_EVIDENCE):  # The stretch has fallen too far to go on.
            if highest >= least and end - start >= SHORTEST_RUN:
                yield start - _reach(reversed(evidence[:start])), end + _reach(evidence[end:])
            start, total, highest = place + 1, 0.0, 0.0


def _reach(evidence: Iterable[float]) -> int:
    """Count the lines beside a run that may belong to it. A shift does not show in lines of equal length."""
    return sum(1 for _ in takewhile(lambda total: total > -_MOST_AGAINST, accumulate(evidence)))
