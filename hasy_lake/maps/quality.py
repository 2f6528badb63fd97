"""How well a map parts the classes, and how true it is to the distances that it was made from."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import mode
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

from hasy_lake.maps.distances import Fusion
from hasy_lake.maps.embedding import Points
from hasy_lake.models.samples import Indices

NEIGHBOURS = 10
SAMPLE = 5000


def score(points: Points, labels: Indices, fusion: Fusion) -> dict[str, float | None]:
    """Return a map's neighbour accuracy, silhouette and trustworthiness.

    The last two compare every pair of points, so on a map of more than `SAMPLE` points they are taken on a sample.
    """
    # Trustworthiness is defined only for fewer neighbours than half of the points.
    count = min(NEIGHBOURS, (len(points) - 1) // 2)
    near = NearestNeighbors(n_neighbors=count).fit(points).kneighbors(return_distance=False)
    sample = np.random.default_rng(0).permutation(len(points))[:SAMPLE]
    has_clusters = 1 < len(np.unique(labels[sample])) < len(sample)  # Otherwise there is no silhouette.
    return {
        "neighbour_accuracy": float(np.mean(mode(labels[near], axis=1).mode == labels)),
        "silhouette": float(silhouette_score(points[sample], labels[sample])) if has_clusters else None,
        "trustworthiness": _trustworthiness(near, sample, fusion),
    }


def _trustworthiness(near: Indices, sample: NDArray[np.intp], fusion: Fusion) -> float:
    """Return Venna and Kaski's trustworthiness: how far neighbours on the map are also near by the fused distance.

    `near` holds each point's neighbours on the map. scikit-learn's function would need the whole n x n matrix.
    """
    total, count = near.shape

    def intrusion(rows: NDArray[np.intp]) -> int:
        """Add up how far each neighbour on the map ranks beyond the `count` nearest by the fused distance."""
        distances = fusion.from_map_rows(rows)
        to_neighbours = np.take_along_axis(distances, near[rows], axis=1)
        ranks = 1 + np.array([np.count_nonzero(distances < column[:, None], axis=1) for column in to_neighbours.T])
        return int((ranks - count).clip(0).sum())

    return 1 - 2 * sum(fusion.in_blocks(sample, intrusion)) / (len(sample) * count * (2 * total - 3 * count - 1))
