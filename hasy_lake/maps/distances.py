"""Fused distances and their exact nearest neighbours, a block of rows at a time: there is never an n x n matrix."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hasy_lake.maps.spaces import Vectors

Result = TypeVar("Result")
Neighbours = tuple[NDArray[np.int32], Vectors]

BLOCK_ROWS = 256
_BLOCK_CELLS = 32 << 20
_MOST_THREADS = 8
# In a product, one space that cannot tell two images apart would otherwise silence the others.
_FLOOR = 0.01


@dataclass(frozen=True)
class Fusion:
    """The distance from any image to each of a map's images, whose vectors in each space are `spaces`."""

    spaces: Sequence[Vectors]
    weights: Sequence[float]
    is_product: bool = False

    def __len__(self) -> int:
        return len(self.spaces[0])

    @cached_property
    def _squares(self) -> list[Vectors]:
        return [np.einsum("ij,ij->i", space, space) for space in self.spaces]

    @cached_property
    def scales(self) -> list[float]:
        """The root mean square of each space's distances, which normalizes them. It follows from the variance."""
        means = (space.mean(axis=0, dtype=np.float64) for space in self.spaces)
        spreads = (
            squares.mean(dtype=np.float64) - mean @ mean for squares, mean in zip(self._squares, means, strict=True)
        )
        return [float(np.sqrt(2 * spread)) if spread > 1e-6 else 1.0 for spread in spreads]

    def block(self, queries: Sequence[Vectors]) -> Vectors:
        """Equation 7 of the paper, or its product, in which the weights are powers."""
        fused = None
        for space, own, squares, scale, weight in zip(
            self.spaces, queries, self._squares, self.scales, self.weights, strict=True
        ):
            distances = (-2 * own) @ space.T
            distances += squares
            distances += np.einsum("ij,ij->i", own, own)[:, None]
            np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
            if self.is_product:
                distances = (distances / scale + _FLOOR) ** (weight * len(self.spaces))
            else:
                distances *= weight / scale
            fused = (
                distances
                if fused is None
                else (np.multiply if self.is_product else np.add)(fused, distances, out=fused)
            )
        assert fused is not None
        return fused

    def from_own(self, rows: NDArray[np.intp]) -> Vectors:
        """From some of the map's own images, none of which is its own neighbour."""
        distances = self.block([space[rows] for space in self.spaces])
        distances[np.arange(len(rows)), rows] = np.inf
        return distances

    def in_blocks(self, rows: NDArray[np.intp], work: Callable[[NDArray[np.intp]], Result]) -> list[Result]:
        step = max(16, min(BLOCK_ROWS, _BLOCK_CELLS // len(self)))
        # Threads of our own also share out the roots and the selection, which BLAS's would not.
        with threadpool_limits(1), ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
            return list(pool.map(work, (rows[start : start + step] for start in range(0, len(rows), step))))

    def neighbours(self, count: int, queries: Sequence[Vectors] | None = None) -> Neighbours:
        """The nearest first: of the map's own images, or of `queries`."""

        def nearest(rows: NDArray[np.intp]) -> Neighbours:
            block = self.block([space[rows] for space in queries]) if queries else self.from_own(rows)
            indices = np.array([np.argpartition(row, count - 1)[:count].astype(np.int32) for row in block])
            distances = np.take_along_axis(block, indices, axis=1)
            order = np.argsort(distances, axis=1, kind="stable")
            return np.take_along_axis(indices, order, axis=1), np.take_along_axis(distances, order, axis=1)

        indices, distances = zip(*self.in_blocks(np.arange(len((queries or self.spaces)[0])), nearest), strict=True)
        return np.concatenate(indices), np.concatenate(distances)


def fuse(spaces: Sequence[Vectors], distance: str, alpha: float) -> Fusion:
    """`spaces` begin with the pixels, whose weight is `alpha`. The others share the rest."""
    if distance == "concat":
        return Fusion([np.hstack(spaces)], [1.0])
    if distance in ("sum", "product"):
        others = len(spaces) - 1
        return Fusion(spaces, [alpha, *[(1 - alpha) / others] * others], is_product=distance == "product")
    return Fusion(spaces[:1], [1.0])
