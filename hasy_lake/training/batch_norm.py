"""Batch normalization during training: a quicker form of the layer, and statistics that fit the weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hasy_lake.models.backend import keras

layers = keras.layers


def measure_statistics(model: keras.Model, images: NDArray[np.uint8], batch_size: int) -> None:
    """Set each batch normalization's mean and variance to those that the present weights give for `images`.

    Keras keeps running averages, which start from a variance of 1. The true variances are hundreds of times smaller,
    so for its first hundred steps a network would shrink every image to the same answer. Nor do running averages fit
    weights that have been averaged.
    """
    normalizations, dropouts = _layers_of(model, layers.BatchNormalization), _layers_of(model, layers.Dropout)
    if not normalizations:
        return
    momenta, rates = [layer.momentum for layer in normalizations], [layer.rate for layer in dropouts]
    # Dropout adds a variance that the finished model will not meet.
    for layer in dropouts:
        layer.rate = 0
    for done, batch in enumerate(np.array_split(images, max(1, len(images) // batch_size))):
        # With these momenta, a running average is the plain mean of the batches.
        for layer in normalizations:
            layer.momentum = done / (done + 1)
        model(batch, training=True)
    for layer, momentum in zip(normalizations, momenta, strict=True):
        layer.momentum = momentum
    for layer, rate in zip(dropouts, rates, strict=True):
        layer.rate = rate


def fused(model: keras.Model) -> keras.Model:
    """Return an untrained copy of `model` that trains faster on TensorFlow. Its weights fit the original."""

    def copy(layer: keras.Layer) -> keras.Layer:
        kind = _Fused if isinstance(layer, layers.BatchNormalization) else type(layer)
        return kind.from_config(layer.get_config())

    return keras.models.clone_model(model, clone_function=copy, recursive=True)


class _Fused(layers.BatchNormalization):  # type: ignore[misc, name-defined]
    """Batch normalization as TensorFlow's one operation, where Keras makes a score of passes over the values."""

    def call(self, inputs: Any, training: bool | None = None) -> Any:
        if not training or len(inputs.shape) != 4:
            return super().call(inputs, training)
        import tensorflow as tf

        outputs, mean, variance = tf.compat.v1.nn.fused_batch_norm(inputs, self.gamma, self.beta, epsilon=self.epsilon)
        self.moving_mean.assign(self.momentum * self.moving_mean + (1 - self.momentum) * mean)
        self.moving_variance.assign(self.momentum * self.moving_variance + (1 - self.momentum) * variance)
        return outputs


def _layers_of(model: keras.Model, kind: type) -> list[keras.Layer]:
    """Return the model's layers of one kind, with those of the models inside it."""
    found = []
    for layer in model.layers:
        if isinstance(layer, keras.Model):
            found += _layers_of(layer, kind)
        elif isinstance(layer, kind):
            found.append(layer)
    return found
