"""Images as vectors, and the Euclidean distances between them. Black and white pixels are held as bits."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Rows = NDArray[np.integer[Any]] | slice


@dataclass(frozen=True)
class Bits:
    """Vectors of zeros and ones, in a 32nd of the memory of `Vectors`, and with the very same distances."""

    words: NDArray[np.uint64]
    width: int
    """The length of each vector. Its last word is filled up with zeros."""

    @classmethod
    def of(cls, masks: NDArray[np.bool_]) -> Self:
        padded = np.pad(masks, ((0, 0), (0, -masks.shape[1] % 64)))
        return cls(np.packbits(padded, axis=1).view(np.uint64), masks.shape[1])

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, rows: Rows) -> Self:
        return type(self)(self.words[rows], self.width)

    def unpacked(self) -> NDArray[np.uint8]:
        return np.unpackbits(self.words.view(np.uint8), axis=1, count=self.width)


Space = Vectors | Bits
"""A vector for each of a set of images."""


def as_vectors(space: Space) -> Vectors:
    return space.unpacked().astype(np.float32) if isinstance(space, Bits) else space


def root_mean_square(space: Space) -> float:
    """Return the root mean square of the distances within a space, or 1 if all its vectors are equal.

    The mean squared distance between two vectors is twice their total variance, so no pair has to be measured.
    """
    if isinstance(space, Bits):
        mean, squares = space.unpacked().mean(axis=0, dtype=np.float64), _ones(space.words)
    else:
        mean, squares = space.mean(axis=0, dtype=np.float64), _squared_lengths(space)
    variance = squares.mean(dtype=np.float64) - mean @ mean
    return float(np.sqrt(2 * variance)) if variance > 1e-6 else 1.0


def squares_to_all(queries: Space, space: Space) -> Vectors:
    """Return the squared distance from each query to each vector of a space."""
    if isinstance(queries, Bits) and isinstance(space, Bits):
        return np.array([_ones(space.words ^ query) for query in queries.words])
    queries, space = as_vectors(queries), as_vectors(space)
    # The squared distance from q to x is -2 q.x + x.x + q.q, which takes one product of matrices.
    squares = (-2 * queries) @ space.T
    squares += _squared_lengths(space)
    squares += _squared_lengths(queries)[:, None]
    return np.maximum(squares, 0, out=squares)


def squares_to_some(queries: Space, space: Space, rows: NDArray[np.integer[Any]]) -> Vectors:
    """Return the squared distance from each query to the vectors of a space that its own line of `rows` names."""
    if isinstance(queries, Bits) and isinstance(space, Bits):
        return np.array(
            [_ones(space.words.take(some, 0) ^ query) for query, some in zip(queries.words, rows, strict=True)]
        )
    queries, space = as_vectors(queries), as_vectors(space)
    return np.array([_squared_lengths(space.take(some, 0) - query) for query, some in zip(queries, rows, strict=True)])


def _squared_lengths(vectors: Vectors) -> Vectors:
    return np.einsum("ij,ij->i", vectors, vectors)


def _ones(words: NDArray[np.uint64]) -> Vectors:
    """Count the ones in each row, which is the squared length of a vector of bits."""
    return np.bitwise_count(words).astype(np.float32) @ np.ones(words.shape[1], np.float32)
