"""What the default model sees in an epoch, and how its skew towards large classes is set afterwards."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hasy_lake.models.samples import Indices

DISTORTED_SHARE = 0.7
RARE_SHARE = 0.25
"""A class is repeated when it has less than this share of the mean class's rows."""
ACCURACY_TO_SPARE = 0.001


def repeats(labels: Indices) -> Indices:
    """The rows of one epoch, those of rare classes several times."""
    counts = np.bincount(labels)
    times = np.clip(np.rint(RARE_SHARE * counts.mean() / counts.clip(1)), 1, 8).astype(int)
    return np.repeat(np.arange(len(labels)), times[labels])


def distort(images: NDArray[np.uint8], paper: int, random: np.random.Generator) -> None:
    """Slant, turn, scale and shift most of the images a little, in place. A large turn would make another symbol."""
    size = images.shape[1]
    chosen = np.flatnonzero(random.random(len(images)) < DISTORTED_SHARE)
    linear = np.eye(2) + random.uniform(-1, 1, (len(chosen), 2, 2)) * [[0.1, 0.15], [0.1, 0.1]]
    centre = np.full(2, (size - 1) / 2)
    shifts = centre - linear @ centre + random.uniform(-0.04, 0.04, (len(chosen), 2)) * size
    for row, matrix in zip(chosen, np.concatenate([linear, shifts[..., None]], axis=2), strict=True):
        images[row] = cv2.warpAffine(images[row], matrix, (size, size), borderValue=(paper,))


def balancing_bias(logits: NDArray[Any], labels: Indices, real: Indices, fed: Indices) -> NDArray[np.float64]:
    """What to add to the logits: the best balanced accuracy on validation rows that costs next to no accuracy.

    A network learns the class sizes that it was `fed`. They are taken out, and a power of the `real` ones is put back.
    """
    biases = [power * np.log(real) - np.log(fed) for power in np.linspace(1, 0, 11)]
    hits = np.array([(logits + bias).argmax(axis=1) == labels for bias in biases])
    accuracy, balanced = hits.mean(axis=1), hits @ (1 / np.bincount(labels)[labels])
    return biases[np.where(accuracy >= accuracy.max() - ACCURACY_TO_SPARE, balanced, -1).argmax()]
