"""Fused distances and their exact nearest neighbours, a block of rows at a time: there is never an n x n matrix."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hasy_lake.maps.vectors import Space, Vectors, as_vectors, root_mean_square, squares_to_all, squares_to_some

Result = TypeVar("Result")
Neighbours = tuple[NDArray[np.int32], Vectors]
"""For each image, the row numbers of its nearest neighbours and the distances to them."""

BLOCK_ROWS = 256
_BLOCK_CELLS = 32 << 20
"""The most distances in one block. On a large map, a block therefore has fewer rows than `BLOCK_ROWS`."""
_MOST_THREADS = 8
# This is added to each factor of a product, or a space that cannot tell two images apart would silence the others.
_FLOOR = 0.01


@dataclass(frozen=True)
class Fusion:
    """A distance that combines the Euclidean distances in several spaces, such as pixels and structure.

    `spaces` holds the vectors of a map's images in each space. The distance is measured from any image to each of those
    images.
    """

    spaces: Sequence[Space]
    weights: Sequence[float]
    is_product: bool = False

    def __len__(self) -> int:
        return len(self.spaces[0])

    @cached_property
    def scales(self) -> list[float]:
        """The root mean square of the distances in each space. Dividing by it brings the spaces to one scale."""
        return list(map(root_mean_square, self.spaces))

    def at(self, rows: NDArray[np.intp]) -> list[Space]:
        """Return the vectors of some of the map's images in each space, to be used as queries."""
        return [space[rows] for space in self.spaces]

    def block(self, queries: Sequence[Space]) -> Vectors:
        """Return the fused distance from each query to each of the map's images.

        `queries` holds the queries' vectors in each space.
        """
        return self._fused(map(squares_to_all, queries, self.spaces))

    def to_some(self, queries: Sequence[Space], rows: NDArray[np.int64]) -> Vectors:
        """Return the fused distance from each query to those of the map's images that its own line of `rows` names."""
        return self._fused(squares_to_some(*pair, rows) for pair in zip(queries, self.spaces, strict=True))

    def _fused(self, squared_distances: Iterable[Vectors]) -> Vectors:
        """Combine the spaces' distances. A sum is Equation 7 of the paper. In a product, the weights become powers."""
        fused = None
        for squares, scale, weight in zip(squared_distances, self.scales, self.weights, strict=True):
            distances = np.sqrt(squares, out=squares)
            if self.is_product:
                distances = (distances / scale + _FLOOR) ** (weight * len(self.spaces))
            else:
                distances *= weight / scale
            if fused is None:
                fused = distances
            elif self.is_product:
                fused *= distances
            else:
                fused += distances
        assert fused is not None
        return fused

    def from_map_rows(self, rows: NDArray[np.intp]) -> Vectors:
        """Return the distances from some of the map's images to all of them.

        An image's distance to itself is set to infinity, so that it is not its own neighbour.
        """
        distances = self.block(self.at(rows))
        distances[np.arange(len(rows)), rows] = np.inf
        return distances

    def in_blocks(self, rows: NDArray[np.intp], work: Callable[[NDArray[np.intp]], Result]) -> list[Result]:
        """Call `work` in threads on blocks of `rows` whose distances fit in memory, and return the results in order."""
        return in_blocks(rows, max(16, min(BLOCK_ROWS, _BLOCK_CELLS // len(self))), work)

    def neighbours(self, count: int, queries: Sequence[Space] | None = None) -> Neighbours:
        """Find the `count` nearest images of the map, nearest first, for each query or else for each of its images."""

        def search(rows: NDArray[np.intp]) -> Neighbours:
            block = self.block([space[rows] for space in queries]) if queries else self.from_map_rows(rows)
            return nearest(block, count)

        return joined(self.in_blocks(np.arange(len(queries[0]) if queries else len(self)), search))


def in_blocks(rows: NDArray[np.intp], step: int, work: Callable[[NDArray[np.intp]], Result]) -> list[Result]:
    """Call `work` in threads on blocks of `step` rows, and return the results in order.

    One thread does all of a block's work, so the number of cores has no bearing on how its sums are rounded.
    """
    # BLAS's threads would share out only the matrix products. A pool also shares out the roots and the selection.
    with threadpool_limits(1), ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, (rows[start : start + step] for start in range(0, len(rows), step))))


def nearest(block: Vectors, count: int) -> Neighbours:
    """Return the places of the `count` least distances in each row of a block, and those distances, least first."""
    indices = np.array([np.argpartition(row, count - 1)[:count].astype(np.int32) for row in block])
    distances = np.take_along_axis(block, indices, axis=1)
    order = np.argsort(distances, axis=1, kind="stable")
    return np.take_along_axis(indices, order, axis=1), np.take_along_axis(distances, order, axis=1)


def joined(blocks: Sequence[Neighbours]) -> Neighbours:
    indices, distances = zip(*blocks, strict=True)
    return np.concatenate(indices), np.concatenate(distances)


def fuse(spaces: Sequence[Space], distance: str, alpha: float) -> Fusion:
    """Combine the spaces in the way that `distance` names.

    The first space is the pixels. In a sum or a product its weight is `alpha`, and the others share the rest. `concat`
    joins the vectors into one space, and any other distance uses the pixels alone.
    """
    if distance == "concat":
        return Fusion([np.hstack(list(map(as_vectors, spaces)))], [1.0])
    if distance in ("sum", "product"):
        others = len(spaces) - 1
        return Fusion(spaces, [alpha, *[(1 - alpha) / others] * others], is_product=distance == "product")
    return Fusion(spaces[:1], [1.0])
