"""Each row's class, by a vote of its neighbours in a network's features. A row has no vote on itself."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from hasy_lake.models.samples import Indices

VOTERS = 50_000
"""The most rows that vote, so that the time grows with the rows and not with their square.

No class has more than its share of them.
"""
WIDEST = 512
"""The most features that are held for each row."""
DIMENSIONS = 96
"""The number of principal components of the features in which rows are compared."""
TEMPERATURE = 0.05
"""A vote weighs exp(cosine / TEMPERATURE), so a lower value gives the nearest voters more of the say."""
_CELLS = 1 << 23
"""About how many weights, one for each row and voter, are held at a time."""


def narrowed(features: NDArray[np.float32]) -> NDArray[np.float16]:
    """Return features that are small enough to hold for every row, in half precision and at most `WIDEST` wide.

    The papers' networks have thousands of features, of which a seeded random projection is kept.
    """
    if (width := features.shape[1]) > WIDEST:
        features = features @ (np.random.default_rng(0).standard_normal((width, WIDEST), np.float32) / width**0.5)
    return features.astype(np.float16)


def vote(features: NDArray[np.float16], labels: Indices) -> pa.Table:
    """Return each row's `predicted` class with its `probability`, and the `label_probability` of its own label.

    A probability is a share of the votes. A vote's weight grows with the cosine between the voter and the row.
    """
    voters = _voters(labels)
    classes, starts, counts = np.unique(labels[voters], return_index=True, return_counts=True)
    voter_vectors = features[voters].astype(np.float32)
    pca = PCA(min(DIMENSIONS, *voter_vectors.shape), svd_solver="covariance_eigh").fit(voter_vectors)
    voter_vectors = normalize(pca.transform(voter_vectors)).T / np.float32(TEMPERATURE)
    voter_number = np.full(len(labels), -1)  # This is -1 for a row that does not vote.
    voter_number[voters] = np.arange(len(voters))

    def tally(rows: Indices) -> pa.Table:
        weights = np.exp(normalize(pca.transform(features[rows].astype(np.float32))) @ voter_vectors)
        is_voter = voter_number[rows] >= 0
        label_column = np.searchsorted(classes, labels[rows])
        weights[is_voter, voter_number[rows][is_voter]] = 0  # A row does not vote on itself.
        # The voters are in the order of their labels, so this adds up the weights of each class.
        votes = np.add.reduceat(weights, starts, axis=1)
        shares = votes / votes.sum(axis=1, keepdims=True)
        # A class's only row has nobody to speak for it, which says nothing against it.
        is_alone = counts[label_column] == 1
        best = np.where(is_alone, label_column, shares.argmax(axis=1))
        places = np.arange(len(rows))
        probabilities = {"probability": shares[places, best], "label_probability": shares[places, label_column]}
        return pa.table({"predicted": classes[best]} | probabilities)

    parts = np.array_split(np.arange(len(labels)), len(labels) * len(voters) // _CELLS + 1)
    return pa.concat_tables(map(tally, parts))


def _voters(labels: Indices) -> Indices:
    """Draw the rows that vote, up to the same number from each class, and return them in the order of their labels."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    rows = shuffled[np.argsort(labels[shuffled], kind="stable")]
    # This is each row's place within its class, from 0.
    places = np.arange(len(rows)) - np.searchsorted(labels[rows], labels[rows])
    # The quota is the most rows of a class that keep the total within `VOTERS`, and at least two.
    quota = max(int(np.searchsorted(np.bincount(places).cumsum(), VOTERS, side="right")), 2)
    return rows[places < quota]
