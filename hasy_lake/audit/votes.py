"""Each row's class as its neighbours in a network's features see it. Its own label has no vote."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from hasy_lake.models.samples import Indices

VOTERS = 50_000
"""At most, and no class has more than its share. So the time grows with the rows, and not with their square."""
WIDEST = 512
DIMENSIONS = 96
TEMPERATURE = 0.05
_CELLS = 1 << 23


def narrowed(features: NDArray[np.float32]) -> NDArray[np.float16]:
    """Small enough to hold for every row. The papers' networks have thousands, of which a seeded projection is kept."""
    if (width := features.shape[1]) > WIDEST:
        features = features @ (np.random.default_rng(0).standard_normal((width, WIDEST), np.float32) / width**0.5)
    return features.astype(np.float16)


def vote(features: NDArray[np.float16], labels: Indices) -> pa.Table:
    """`predicted`, its `probability` and the `label_probability`. A vote's weight grows with the cosine."""
    voters = _voters(labels)
    classes, starts, counts = np.unique(labels[voters], return_index=True, return_counts=True)
    theirs = features[voters].astype(np.float32)
    pca = PCA(min(DIMENSIONS, *theirs.shape), svd_solver="covariance_eigh").fit(theirs)
    theirs = normalize(pca.transform(theirs)).T / np.float32(TEMPERATURE)
    seat = np.full(len(labels), -1)
    seat[voters] = np.arange(len(voters))

    def tally(rows: Indices) -> pa.Table:
        weights = np.exp(normalize(pca.transform(features[rows].astype(np.float32))) @ theirs)
        is_voter, own = seat[rows] >= 0, np.searchsorted(classes, labels[rows])
        weights[is_voter, seat[rows][is_voter]] = 0
        votes = np.add.reduceat(weights, starts, axis=1)
        shares = votes / votes.sum(axis=1, keepdims=True)
        # A class's only row has nobody to speak for it, which says nothing against it.
        is_alone = counts[own] == 1
        best, places = np.where(is_alone, own, shares.argmax(axis=1)), np.arange(len(rows))
        found = {"probability": shares[places, best], "label_probability": shares[places, own]}
        return pa.table({"predicted": classes[best]} | found)

    parts = np.array_split(np.arange(len(labels)), len(labels) * len(voters) // _CELLS + 1)
    return pa.concat_tables(map(tally, parts))


def _voters(labels: Indices) -> Indices:
    """In the order of their labels."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    rows = shuffled[np.argsort(labels[shuffled], kind="stable")]
    places = np.arange(len(rows)) - np.searchsorted(labels[rows], labels[rows])
    quota = max(int(np.searchsorted(np.bincount(places).cumsum(), VOTERS, side="right")), 2)
    return rows[places < quota]
