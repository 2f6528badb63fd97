"""How alike two symbols are by a network's features, also if the network has learnt neither of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from hasy_lake.models.samples import Indices

DISCRIMINANTS = 128
NEIGHBOURS = 100
"""The nearest known examples that say how crowded an image's surroundings are."""

Features = NDArray[np.float32]


@dataclass(frozen=True)
class Similarity:
    """A measure for pairs of images, which is fitted to the features of examples of the known classes.

    It is the cosine of a pair's discriminants, less the mean of each image's cosine to its nearest examples. So
    where known symbols crowd together, two images must be closer to count as alike. This is the cross-domain similarity
    local scaling of Conneau and others (2018).
    """

    pca: PCA
    discriminants: Features
    """The directions among the principal components in which the classes differ, as columns."""
    examples: NearestNeighbors

    @classmethod
    def fit(cls, features: Features, labels: Indices) -> Self:
        pca = PCA(min(512, *features.shape), random_state=0).fit(features)
        components = pca.transform(features)
        discriminants = _discriminants(normalize(components), labels)
        examples = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(features)))
        return cls(pca, discriminants, examples.fit(normalize(components @ discriminants)))

    def of_pairs(self, features: Features, pairs: Indices) -> Features:
        """Return the similarity of each pair, which is a row of two positions in `features`."""
        units = normalize(self.pca.transform(features) @ self.discriminants)
        distances, _ = self.examples.kneighbors(units)
        # Between unit vectors, the cosine is 1 less half the squared distance.
        crowding = (1 - distances**2 / 2).mean(axis=1).astype(np.float32)
        # The pairs are taken in parts, because each needs a copy of both its vectors.
        cosines = [np.einsum("ij,ij->i", units[part[:, 0]], units[part[:, 1]]) for part in np.array_split(pairs, 30)]
        return np.concatenate(cosines) - crowding[pairs].mean(axis=1)


def _discriminants(units: Features, labels: Indices) -> Features:
    """Return a projection that plays down how one class varies, and keeps the directions in which classes differ."""
    rows = pd.DataFrame(units)
    classes = rows.groupby(labels)
    # These are the directions in which rows vary about the mean of their own class, and how much.
    spread, axes = np.linalg.eigh(np.cov((rows - classes.transform("mean")).T))
    # Full whitening would blow up directions that hold only noise.
    whitening = axes / np.sqrt(spread + 2 * spread.mean())
    # These are the main directions of the classes' means, once the variation within a class is evened out.
    between = np.linalg.svd(classes.mean().to_numpy() @ whitening, full_matrices=False)[2][:DISCRIMINANTS]
    return (whitening @ between.T).astype(np.float32)
