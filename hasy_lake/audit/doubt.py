"""How much a label is doubted, given the probability of each class. The doubt runs from 0 to 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.audit.votes import Numbers
from hasy_lake.models.network import Vectors

LEAST_ODDS = 2
"""A label is doubted when another class is at least this many times as likely."""
_FLOOR = 1e-10
"""This is added to both sides of the odds, since a probability may be 0."""


@dataclass(frozen=True)
class Classes:
    """The classes of a dataset, as one model knows them."""

    count: int
    known: list[int]
    """The labels that the model has an output for."""
    look_alikes: list[list[int]]
    """The groups of labels that the model cannot tell apart."""

    @cached_property
    def groups(self) -> Numbers:
        """For each label, the first label of its group, so that look-alikes compare as equal."""
        groups = np.arange(self.count)
        for group in self.look_alikes:
            if set(group) != set(self.known):  # If all classes were alike, no other could be suggested.
                groups[group] = group[0]
        return groups

    def weigh(self, probabilities: Vectors, labels: Numbers) -> pa.Table:
        """Return each row's `suggested` class with its `probability`, its `label_probability`, and their `odds`.

        The suggestion is the likeliest class that is neither the label nor one of its look-alikes. The odds are those
        of the suggestion against the likeliest of these.
        """
        is_alike = self.groups == self.groups[labels, None]
        is_rival = ~is_alike & np.isin(np.arange(self.count), self.known)
        suggested = np.where(is_rival, probabilities, -1).argmax(axis=1)
        rows = np.arange(len(labels))
        probability = probabilities[rows, suggested]
        odds = (probability.astype(float) + _FLOOR) / ((probabilities * is_alike).max(axis=1).astype(float) + _FLOOR)
        weighed = {"probability": probability, "label_probability": probabilities[rows, labels], "odds": odds}
        return pa.table({"suggested": suggested} | weighed)

    def confusions(self, labels: Numbers, suggested: Numbers) -> Numbers:
        """Give each pair of a label and a suggestion a number, which pairs of their look-alikes share."""
        return self.groups[labels] * self.count + self.groups[suggested]


def doubt(odds: NDArray[np.float64], confused_share: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn each row's odds into its doubt, which is 2/3 or more exactly if its label is doubted.

    `confused_share` is the share of the row's class that is taken for the same suggestion. Where that is large, the two
    classes are more likely alike than mislabelled, so the odds of a doubted row are divided by it.
    """
    surprise = np.divide(odds, confused_share, out=odds.copy(), where=odds >= LEAST_ODDS)
    return surprise / (1 + surprise)
