"""The architectures. Each takes 8-bit pixels as published, and ends in the layers `features` and `logits`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from hasy_lake.models.backend import keras
from hasy_lake.params import Ink
from hasy_lake.training.muon import Muon

layers = keras.layers
Layers = list[keras.Layer]


def _convolution_and_pooling(filters: int, kernel: int = 3) -> Layers:
    return [layers.Conv2D(filters, kernel, padding="same", activation="relu"), layers.MaxPool2D(padding="same")]


def _hasy(*widths: int) -> Layers:
    """Return the layers of the HASY paper's 2-, 3- or 4-layer network, with a convolution of each width."""
    return [*(layer for width in widths for layer in _convolution_and_pooling(width)), layers.Flatten()]


def _tf_cnn() -> Layers:
    return [*_hasy(32, 64), layers.Dense(1024, activation="tanh"), layers.Dropout(0.5)]


def _lenet() -> Layers:
    """Return the MNIST-MIX paper's LeNet. The paper gives no widths, so these are from its author's notebooks."""
    return [
        *_convolution_and_pooling(20, 5),
        *_convolution_and_pooling(50, 5),
        layers.Flatten(),
        layers.Dense(500, activation="relu"),
    ]


def _default() -> Layers:
    return [*_block(32, pools=True), *_block(64, pools=True), *_block(128), *_block(128, pools=True), *_dense()]


def _best() -> Layers:
    stem = [layers.Conv2D(32, 5, strides=2, padding="same", use_bias=False), *_batch_norm_and_relu()]
    return [*stem, *_block(64, pools=True), _residual(64), *_block(128, pools=True), _residual(128), *_dense()]


def _block(width: int, pools: bool = False) -> Layers:
    """Return a 3 x 3 convolution with `width` filters, its pooling if it `pools`, batch normalization and ReLU."""
    # Pooling first leaves a quarter of the values to normalize, which on a processor is most of a layer's time.
    pooling = [layers.MaxPool2D(padding="same")] if pools else []
    return [layers.Conv2D(width, 3, padding="same", use_bias=False), *pooling, *_batch_norm_and_relu()]


def _residual(width: int) -> keras.Model:
    """Return two blocks whose output is added to their input."""
    given = keras.Input((None, None, width), dtype=keras.config.dtype_policy().compute_dtype)
    return keras.Model(given, layers.Add()([given, keras.Sequential([*_block(width), *_block(width)])(given)]))


def _dense() -> Layers:
    return [
        layers.Flatten(),
        layers.Dropout(0.2),
        layers.Dense(512, use_bias=False),
        *_batch_norm_and_relu(),
        layers.Dropout(0.2),
    ]


def _batch_norm_and_relu() -> Layers:
    return [layers.BatchNormalization(momentum=0.9), layers.ReLU()]


@dataclass(frozen=True)
class Network:
    """An architecture, with the settings that it is trained with."""

    body: Callable[[], Layers]
    """A function that makes the layers between the scaled pixels and `features`."""
    epochs: int = 40
    learning_rate: float = 1e-3
    batch_size: int = 128
    optimizer: Callable[[keras.optimizers.schedules.LearningRateSchedule], keras.Optimizer] | None = None
    """A function that makes the optimizer from a one-cycle schedule.

    A network that has one is trained on distorted images for all its epochs. One that has none is trained as in the
    papers: with Adam, no distortion, and early stopping.
    """
    balances_classes: bool = False
    """Whether the training gives up a little accuracy to do better on the rare classes."""
    skips_easy_rows: bool = False
    """Whether the epochs after the first feed only a few of the rows that are learnt already, on a large dataset."""
    least_size: int = 1
    """Smaller images are enlarged. On a processor, a convolution over fewer cells than its kernel is very slow."""

    @property
    def has_schedule(self) -> bool:
        return self.optimizer is not None

    def build(self, size: int, ink: Ink, classes: int, policy: str = "float32") -> keras.Model:
        """Return an untrained model for square images of `size`. `policy` is a Keras dtype policy."""
        keras.config.set_dtype_policy(policy)
        try:
            # Whichever ink the dataset has, the network sees paper as 0 and ink as 1.
            ink_is_one = layers.Rescaling(1 / 255) if ink == "light" else layers.Rescaling(-1 / 255, offset=1)
            enlarged = [layers.UpSampling2D(math.ceil(self.least_size / size))] if size < self.least_size else []
            stack = [ink_is_one, layers.Reshape((size, size, 1)), *enlarged, *self.body()]
            stack.append(layers.Identity(name="features"))
            return keras.Sequential([keras.Input((size, size), dtype="uint8"), *stack, output_layer(classes)])
        finally:
            keras.config.set_dtype_policy("float32")


def output_layer(classes: int) -> keras.Layer:
    return layers.Dense(classes, name="logits", dtype="float32")


NETWORKS = {
    "default": Network(
        _default,
        epochs=10,
        learning_rate=3e-3,
        optimizer=partial(keras.optimizers.AdamW, weight_decay=0.05),
        balances_classes=True,
    ),
    "best": Network(
        _best,
        epochs=12,
        learning_rate=6e-3,
        batch_size=256,
        optimizer=partial(Muon, weight_decay=0.1),
        skips_easy_rows=True,
        least_size=17,
    ),
    "2-layer": Network(partial(_hasy, 32)),
    "3-layer": Network(partial(_hasy, 32, 64)),
    "4-layer": Network(partial(_hasy, 32, 64, 128)),
    "tf-cnn": Network(_tf_cnn),
    "lenet": Network(_lenet),
}
