"""Each row's class, by a vote of its neighbours in a network's features. A row has no vote on itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hasy_lake.models.network import Vectors

VOTERS = 50_000
"""The most rows that vote, so that the time grows with the rows and not with their square."""
MOST_OF_A_CLASS = 2000
"""The most voters of one class."""
CANDIDATES = 16
"""A row is compared with the voters of its own class, and of this many classes whose centres are nearest to it."""
TEMPERATURE = 0.05
"""A vote weighs exp(cosine / TEMPERATURE), so a lower value gives the nearest voters more of the say."""
_CELLS = 1 << 18
"""About how many weights, one for each row and voter, are held at a time. So many stay in the processor's cache."""

Numbers = NDArray[np.int64]


def quota(class_rows: Numbers) -> int:
    """Return the most voters of one class that keep the total within `VOTERS`, and at least two."""
    totals = [np.minimum(class_rows, most).sum() for most in range(1, MOST_OF_A_CLASS + 1)]
    return max(int(np.searchsorted(totals, VOTERS, side="right")), 2)


def seats(labels: Numbers, earlier_rows: Numbers, class_rows: Numbers) -> Numbers:
    """Return each row's number among the voters of its class, or -1 if it does not vote.

    `labels` are those of one shard. `earlier_rows` counts each class in the shards before it, and `class_rows` in all
    of them. The voters are spread evenly over a class's rows, so they come from all of its sources and writers.
    """
    order = np.argsort(labels, kind="stable")
    # This is each row's place within its class, from 0.
    places = earlier_rows[labels]
    places[order] += np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    rows = class_rows[labels].clip(1)
    voters = np.minimum(class_rows[labels], quota(class_rows))
    seat = places * voters // rows
    return np.where((places + 1) * voters // rows > seat, seat, -1)


@dataclass(frozen=True)
class Voters:
    """The unit vectors of the rows that vote, in the order of their labels and then of their seats."""

    vectors: Vectors
    labels: Numbers
    class_count: int

    @cached_property
    def _by_class(self) -> dict[int, Vectors]:
        classes, starts = np.unique(self.labels, return_index=True)
        return dict(zip(classes.tolist(), np.split(self.vectors, starts[1:]), strict=True))

    def vote(self, vectors: Vectors, labels: Numbers, seats: Numbers) -> tuple[Vectors, Vectors]:
        """Return each class's share of the vote on each row, and how unusual each row is.

        A row is as unusual as its voters are far away: 1 minus their mean cosine to it, weighted as their votes are. A
        class's only row has nobody to speak for it, which says nothing against it, so all of its shares are 0.
        """
        votes = np.zeros((len(vectors), self.class_count), np.float32)
        closeness = np.zeros(len(vectors), np.float32)
        is_candidate = self._candidates(vectors, labels)
        for column, (label, voters) in enumerate(self._by_class.items()):
            chosen = np.flatnonzero(is_candidate[column])
            for rows in np.array_split(chosen, len(chosen) * len(voters) // _CELLS + 1):
                cosines = vectors[rows] @ voters.T
                weights = np.exp(cosines * np.float32(1 / TEMPERATURE))
                is_voter = (labels[rows] == label) & (seats[rows] >= 0)
                weights[is_voter, seats[rows][is_voter]] = 0  # A row does not vote on itself.
                votes[rows, label] = weights.sum(axis=1)
                closeness[rows] += np.einsum("ij,ij->i", weights, cosines)
        totals = votes.sum(axis=1).clip(1e-30)
        votes[np.bincount(self.labels, minlength=self.class_count)[labels] == 1] = 0
        return votes / totals[:, None], 1 - closeness / totals

    def _candidates(self, vectors: Vectors, labels: Numbers) -> NDArray[np.bool_]:
        """Say for each class that has voters, and each row, whether the row is compared with those voters."""
        centres = np.array([voters.mean(axis=0) for voters in self._by_class.values()])
        nearness = vectors @ centres.T
        count = min(CANDIDATES, len(centres))
        least = np.partition(nearness, -count, axis=1)[:, -count, None]
        return np.ascontiguousarray(((nearness >= least) | (labels[:, None] == list(self._by_class))).T)
