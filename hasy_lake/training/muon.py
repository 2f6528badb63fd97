"""Muon (Jordan et al., 2024) for convolutions, and AdamW for the rest. Keras's own Muon takes only dense layers."""

import math
from typing import Any

from hasy_lake.models.backend import keras

ops = keras.ops

MOMENTUM = 0.9
_NEWTON_SCHULZ = 3.4445, -4.7750, 2.0315
"""The coefficients of the polynomial that `_orthogonalized` iterates, as Jordan et al. give them."""


class Muon(keras.optimizers.AdamW):  # type: ignore[misc]
    """An optimizer that moves a kernel along its orthogonalized momentum.

    That lets rare directions learn as fast as common ones.
    """

    def build(self, variables: list[Any]) -> None:
        if not self.built:
            super().build(variables)
            # A trail is a kernel's momentum. The other variables have none, and are left to AdamW.
            self.trails = [self.add_variable_from_reference(v, "trail") if _is_kernel(v) else None for v in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if (trail := self.trails[self._get_variable_index(variable)]) is None:
            super().update_step(gradient, variable, learning_rate)
            return
        gradient = ops.cast(gradient, variable.dtype)
        momentum = MOMENTUM * trail + gradient
        self.assign(trail, momentum)
        # This is Nesterov's momentum, as a matrix with a column for each of the kernel's filters.
        matrix = ops.reshape(gradient + MOMENTUM * momentum, (-1, variable.shape[-1]))
        # At this scale a step is as large as AdamW's, so that both can have one rate.
        scale = 0.2 * math.sqrt(max(matrix.shape))
        step = ops.reshape(_orthogonalized(matrix), variable.shape)
        self.assign_sub(variable, ops.cast(learning_rate, variable.dtype) * scale * step)


def _is_kernel(variable: Any) -> bool:
    """Return whether a variable is the kernel of a convolution with more than one input channel."""
    return len(variable.shape) == 4 and variable.shape[2] > 1


def _orthogonalized(matrix: Any) -> Any:
    """Return a matrix with the same singular vectors and singular values near 1, by Newton-Schulz iteration."""
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (ops.sqrt(ops.sum(ops.square(matrix))) + 1e-7)
    for _ in range(4):
        gram = ops.matmul(ops.transpose(matrix), matrix)
        matrix = a * matrix + ops.matmul(matrix, b * gram + c * ops.matmul(gram, gram))
    return matrix
