"""Turning images into coordinates: by t-SNE, or by PCA or an autoencoder, with which the paper compares it."""

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from openTSNE import PartialTSNEEmbedding, TSNEEmbedding, affinity, initialization
from openTSNE.nearest_neighbors import PrecomputedNeighbors
from sklearn.decomposition import PCA

from hasy_lake.errors import LakeError
from hasy_lake.maps.distances import Fusion, Neighbours
from hasy_lake.maps.vectors import Space, as_vectors
from hasy_lake.params import EmbedParams

Points = NDArray[np.float64]

FEWEST_POINTS_FOR_INDEX = 20_000
_EXAGGERATED_ITERATIONS = 250
_FEWEST_POINTS_FOR_FFT = 10_000
"""From this many points on, openTSNE's FFT method is used in place of Barnes-Hut (`bh`)."""
_PLACING_PERPLEXITY = 5


def require_points(count: int, perplexity: float) -> None:
    """Refuse a perplexity that is too high for `count` images. openTSNE would lower it, and say so only in its log."""
    if count <= 3 * perplexity:
        fix = f"Use a perplexity of {(count - 1) // 3} or less, or more images." if count > 6 else "Use more images."
        raise LakeError(
            f"a perplexity of {perplexity:g} needs over {3 * perplexity:g} distinct images, and there are {count}", fix
        )


def graph(fusion: Fusion, count: int) -> Neighbours:
    """Find each image's `count` nearest others: exactly, or on a large map with an approximate index."""
    if len(fusion) < FEWEST_POINTS_FOR_INDEX:
        return fusion.neighbours(count)
    from hasy_lake.maps import index

    return index.neighbours(fusion, count)


def tsne(fusion: Fusion, settings: EmbedParams) -> Points:
    """Return each image's coordinates, by t-SNE on its nearest neighbours under the fused distance."""
    indices, distances = graph(fusion, int(3 * settings.perplexity))
    # openTSNE searches for each bandwidth from 1, so the distances are scaled to suit. Their unit has no meaning.
    distances *= 10 / max(float(distances.mean()), 1e-6)
    known = PrecomputedNeighbors(indices, distances)
    affinities = affinity.PerplexityBasedNN(perplexity=settings.perplexity, knn_index=known, n_jobs=-1)
    del known, indices, distances  # This frees their memory before the long optimization.
    method = "fft" if len(fusion) >= _FEWEST_POINTS_FOR_FFT and settings.dimensions == 2 else "bh"
    random = np.random.default_rng(settings.seed)
    if settings.preset == "paper":
        start = random.normal(0, 1e-2, (len(fusion), settings.dimensions))
        rate, momentum, iterations = 100, 0.5, 1000
    else:
        # The points start from the PCA of the last space, with a little noise so that no two coincide.
        start = initialization.rescale(pca(fusion.spaces[-1], settings))
        start += random.normal(0, 1e-6, start.shape)
        rate, momentum, iterations = "auto", 0.8, 750  # type: ignore[assignment]
    points = TSNEEmbedding(start, affinities, negative_gradient_method=method, learning_rate=rate, n_jobs=-1)
    points.optimize(_EXAGGERATED_ITERATIONS, exaggeration=12, momentum=momentum, inplace=True)
    points.optimize(iterations - _EXAGGERATED_ITERATIONS, momentum=0.8, inplace=True)
    return np.array(points)


def place(fusion: Fusion, points: Points, queries: list[Space]) -> tuple[Points, NDArray[np.int32]]:
    """Place new images on a map whose own points stand still.

    Return their coordinates, and for each the row number of the map's nearest image.
    """
    indices, distances = fusion.neighbours(min(3 * _PLACING_PERPLEXITY, len(points)), queries)
    # As in `tsne`, the distances are scaled to suit openTSNE's search for a bandwidth.
    distances *= 10 / distances.mean(axis=1, keepdims=True).clip(1e-6)
    weights = affinity.joint_probabilities_nn(
        indices,
        distances,
        [_PLACING_PERPLEXITY],
        symmetrize=False,
        normalization="point-wise",
        n_reference_samples=len(points),
    )
    fixed = TSNEEmbedding(points, _NoAffinities(len(points)), negative_gradient_method="bh")
    # Each new point starts just beside its nearest image.
    new = PartialTSNEEmbedding(points[indices[:, 0]] + 1e-3, fixed, weights, negative_gradient_method="bh")
    new.optimize(100, learning_rate=0.1, exaggeration=1.5, momentum=0.8, max_grad_norm=0.25, inplace=True)
    return np.array(new), indices[:, 0]


class _NoAffinities(affinity.Affinities):  # type: ignore[misc]
    """Empty affinities for a map's fixed points. Such points need none, but openTSNE checks their shape."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.P = scipy.sparse.csr_matrix((count, count))


def pca(space: Space, settings: EmbedParams) -> Points:
    """Return the first principal components, or random points if all the vectors are equal and so have none."""
    vectors = as_vectors(space)
    if not np.ptp(vectors, axis=0).any():
        return np.random.default_rng(settings.seed).normal(size=(len(vectors), settings.dimensions))
    return PCA(settings.dimensions, random_state=settings.seed).fit_transform(vectors).astype(np.float64)


def autoencoder(space: Space, settings: EmbedParams) -> Points:
    """Train an autoencoder on the pixels, and return the values of its narrowest layer as coordinates."""
    from hasy_lake.models.backend import keras

    def dense(*widths: int) -> list[keras.Layer]:
        return [keras.layers.Dense(width, activation="relu") for width in widths]

    pixels = as_vectors(space)
    keras.utils.set_random_seed(settings.seed)
    encoder = keras.Sequential(
        [keras.Input(pixels.shape[1:]), *dense(256, 64), keras.layers.Dense(settings.dimensions)]
    )
    model = keras.Sequential([encoder, *dense(64, 256), keras.layers.Dense(pixels.shape[1])])
    model.compile("adam", keras.losses.BinaryCrossentropy(from_logits=True))
    model.fit(pixels, pixels, batch_size=128, epochs=50, verbose=0)
    return encoder.predict(pixels, batch_size=1024, verbose=0).astype(np.float64)
