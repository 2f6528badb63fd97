"""The approximate neighbours of each image of a large map.

The fused distance is no Euclidean one, so no index can search by it. Faiss therefore proposes candidates by a
Euclidean sketch of it, and those are ranked by the fused distance itself. Each piece of work runs on one thread, so
the result is the same on any number of cores.
"""

import logging
import math
from itertools import product
from typing import NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from threadpoolctl import threadpool_limits

from hasy_lake.maps.distances import BLOCK_ROWS, Fusion, Neighbours, in_blocks, joined, nearest
from hasy_lake.maps.vectors import Space, Vectors, as_vectors, squares_to_some

log = logging.getLogger(__name__)

WANTED_RECALL = 0.97
"""The share of the true neighbours that the search must find for a sample of the images."""
_SAMPLE_ROWS = 256
_WIDEST_SPACE = 128
"""A space with more dimensions is sketched by its first `_COMPONENTS` principal components."""
_COMPONENTS = 48
_FITTED_ROWS = 4096
_CANDIDATE_COST, _EXACT_COST = 20, 4
"""Roughly how long it takes to rank one candidate, and to measure one pair exactly, if a pair of sketches takes 1."""


class Effort(NamedTuple):
    """How far the search goes for each image: the cells of the index that it looks in, and the candidates it takes."""

    cells: int
    candidates: int


def neighbours(fusion: Fusion, count: int) -> Neighbours:
    """Find about the `count` nearest images to each image, with the least effort that reaches `WANTED_RECALL`.

    If that would take as long as the exact search, the exact search is made.
    """
    sample = np.random.default_rng(0).permutation(len(fusion))[:_SAMPLE_ROWS]
    true = joined(fusion.in_blocks(sample, lambda rows: nearest(fusion.from_map_rows(rows), count)))
    index = _Index(fusion, _axis_scales(fusion, sample, true[0]))
    for effort in index.efforts(count):
        if (found := recall(index.search(sample, count, effort), true)) >= WANTED_RECALL:
            log.info("The index finds %.1f%% of the true neighbours of %d sampled images.", 100 * found, len(sample))
            return index.search(np.arange(len(fusion)), count, effort)
    log.info("An index would miss too many neighbours of these images, so every pair is measured.")
    return fusion.neighbours(count)


def recall(found: Neighbours, true: Neighbours) -> float:
    """Return the share of the true neighbours that were found. An image that ties with the farthest counts as one."""
    return float(np.mean(found[1] <= true[1][:, -1:] * (1 + 1e-5)))


def _axis_scales(fusion: Fusion, sample: NDArray[np.intp], near: NDArray[np.int32]) -> list[float]:
    """Return the factor for each space under which a Euclidean distance orders near images as the fused one does.

    Its square is the slope of the fused distance, against the space's squared distance, at a usual neighbour.
    """
    factors = []
    for space, weight, scale in zip(fusion.spaces, fusion.weights, fusion.scales, strict=True):
        usual = max(float(np.sqrt(squares_to_some(space[sample], space, near)).mean()), scale / 100)
        factors.append(math.sqrt(weight / usual / (usual if fusion.is_product else scale)))
    return factors


def _sketch(space: Space) -> tuple[Vectors, Vectors]:
    """Return few numbers for each vector of a space, and the squared length of the part of it that they leave out."""
    fitted = as_vectors(space[:: math.ceil(len(space) / _FITTED_ROWS)])
    if fitted.shape[1] <= _WIDEST_SPACE:
        return as_vectors(space), np.zeros(len(space), np.float32)
    with threadpool_limits(1), np.errstate(invalid="ignore"):  # Vectors that are all equal have no variance to share.
        pca = PCA(_COMPONENTS, svd_solver="randomized", random_state=0).fit(fitted)

    def project(rows: NDArray[np.intp]) -> tuple[Vectors, Vectors]:
        centred = as_vectors(space[rows]) - pca.mean_
        kept = centred @ pca.components_.T
        return kept, (np.square(centred).sum(axis=1) - np.square(kept).sum(axis=1)).clip(0)

    kept, rests = zip(*in_blocks(np.arange(len(space)), BLOCK_ROWS, project), strict=True)
    return np.concatenate(kept), np.concatenate(rests)


class _Index:
    """The images' sketches, sorted into cells by k-means."""

    def __init__(self, fusion: Fusion, factors: list[float]) -> None:
        self._fusion = fusion
        kept, rests = zip(*map(_sketch, fusion.spaces), strict=True)
        # What two sketches leave out is taken to be unrelated, so an image with a long rest is far from every other.
        # A last column says so, which holds the rest's length in the index, and zero in a query.
        rest = np.sqrt(sum(factor**2 * squares for factor, squares in zip(factors, rests, strict=True)))
        columns = [factor * part for factor, part in zip(factors, kept, strict=True)]
        self._queries = np.column_stack([*columns, rest]).astype(np.float32)
        width = self._queries.shape[1]
        self._faiss = faiss.IndexIVFFlat(faiss.IndexFlatL2(width), width, round(2 * math.sqrt(len(fusion))))
        self._faiss.cp.min_points_per_centroid, self._faiss.cp.max_points_per_centroid = 1, 64
        with threadpool_limits(1):
            self._faiss.train(self._queries)
            self._faiss.add(self._queries)
        self._queries[:, -1] = 0

    def efforts(self, count: int) -> list[Effort]:
        """List the efforts that cost less than the exact search, the cheapest first."""
        rows, cells = len(self._fusion), self._faiss.nlist
        steps = {math.ceil(cells / 1.4**step) for step in range(16)}
        efforts = [Effort(step, times * count) for step, times in product(steps, (2, 4, 8))]
        costs = {effort: effort.cells * rows / cells + _CANDIDATE_COST * effort.candidates for effort in efforts}
        # Cells that hold fewer images than are asked for cannot be enough.
        useful = [effort for effort in efforts if effort.cells * rows / cells >= effort.candidates]
        return sorted((effort for effort in useful if costs[effort] < _EXACT_COST * rows), key=lambda e: (costs[e], e))

    def search(self, rows: NDArray[np.intp], count: int, effort: Effort) -> Neighbours:
        """Find the `count` nearest candidates for each of these images, nearest first."""

        def search_block(block: NDArray[np.intp]) -> Neighbours:
            faiss.omp_set_num_threads(1)  # OpenMP has a limit of its own for each thread.
            probing = faiss.SearchParametersIVF(nprobe=effort.cells)
            _, candidates = self._faiss.search(self._queries[block], effort.candidates, params=probing)
            measured = self._fusion.to_some(self._fusion.at(block), candidates)
            measured[(candidates < 0) | (candidates == block[:, None])] = np.inf  # Faiss fills a short list with -1.
            places, distances = nearest(measured, count)
            indices = np.take_along_axis(candidates, places, axis=1).astype(np.int32)
            for short in np.flatnonzero(np.isinf(distances[:, -1])):
                indices[[short]], distances[[short]] = nearest(self._fusion.from_map_rows(block[[short]]), count)
            return indices, distances

        return joined(in_blocks(rows, BLOCK_ROWS, search_block))
