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


def _pooled(filters: int, kernel: int = 3) -> Layers:
    return [layers.Conv2D(filters, kernel, padding="same", activation="relu"), layers.MaxPool2D(padding="same")]


def _hasy(*widths: int) -> Layers:
    """The HASY paper's 2-, 3- and 4-layer networks."""
    return [*(layer for width in widths for layer in _pooled(width)), layers.Flatten()]


def _tf_cnn() -> Layers:
    return [*_hasy(32, 64), layers.Dense(1024, activation="tanh"), layers.Dropout(0.5)]


def _lenet() -> Layers:
    """The MNIST-MIX paper gives no widths. These are the ones in its author's notebooks."""
    return [*_pooled(20, 5), *_pooled(50, 5), layers.Flatten(), layers.Dense(500, activation="relu")]


def _default() -> Layers:
    return [*_block(32, pools=True), *_block(64, pools=True), *_block(128), *_block(128, pools=True), *_dense()]


def _best() -> Layers:
    stem = [layers.Conv2D(32, 5, strides=2, padding="same", use_bias=False), *_normalized()]
    return [*stem, *_block(64, pools=True), _residual(64), *_block(128, pools=True), _residual(128), *_dense()]


def _block(width: int, pools: bool = False) -> Layers:
    # Pooling first leaves a quarter of the values to normalize, which on a processor is most of a layer's time.
    pooling = [layers.MaxPool2D(padding="same")] if pools else []
    return [layers.Conv2D(width, 3, padding="same", use_bias=False), *pooling, *_normalized()]


def _residual(width: int) -> keras.Model:
    given = keras.Input((None, None, width), dtype=keras.config.dtype_policy().compute_dtype)
    return keras.Model(given, layers.Add()([given, keras.Sequential([*_block(width), *_block(width)])(given)]))


def _dense() -> Layers:
    return [
        layers.Flatten(),
        layers.Dropout(0.2),
        layers.Dense(512, use_bias=False),
        *_normalized(),
        layers.Dropout(0.2),
    ]


def _normalized() -> Layers:
    return [layers.BatchNormalization(momentum=0.9), layers.ReLU()]


@dataclass(frozen=True)
class Network:
    body: Callable[[], Layers]
    epochs: int = 40
    rate: float = 1e-3
    batch: int = 128
    optimizer: Callable[[keras.optimizers.schedules.LearningRateSchedule], keras.Optimizer] | None = None
    """It runs on a one-cycle schedule, with augmentation. Without one, the papers' Adam is stopped early."""
    balances: bool = False
    """It gives up a little accuracy for the rare classes."""
    least_size: int = 1
    """Smaller images are enlarged. On a processor, a convolution over fewer cells than its kernel is very slow."""

    @property
    def modern(self) -> bool:
        return self.optimizer is not None

    def build(self, size: int, ink: Ink, classes: int, policy: str = "float32") -> keras.Model:
        keras.config.set_dtype_policy(policy)
        try:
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
    "default": Network(_default, 10, 3e-3, optimizer=partial(keras.optimizers.AdamW, weight_decay=0.05), balances=True),
    "best": Network(_best, 12, 6e-3, batch=256, optimizer=partial(Muon, weight_decay=0.1), least_size=17),
    "2-layer": Network(partial(_hasy, 32)),
    "3-layer": Network(partial(_hasy, 32, 64)),
    "4-layer": Network(partial(_hasy, 32, 64, 128)),
    "tf-cnn": Network(_tf_cnn),
    "lenet": Network(_lenet),
}
