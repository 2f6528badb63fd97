"""A matrix as a binary column, which has the bytes of one row in each value."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def as_column(matrix: NDArray[Any]) -> pa.Array:
    """Return a column that holds the bytes of each row of a matrix."""
    kind = pa.binary(matrix.shape[1] * matrix.itemsize)
    return pa.Array.from_buffers(kind, len(matrix), [None, pa.py_buffer(np.ascontiguousarray(matrix))]).cast("binary")


def as_matrix(column: pa.ChunkedArray, kind: type[np.floating[Any]]) -> NDArray[Any]:
    """Undo `as_column`, for a column that has at least one row."""
    return np.frombuffer(b"".join(column.to_pylist()), kind).reshape(len(column), -1)
