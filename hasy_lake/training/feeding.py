"""The rows and distortions that a network is fed in an epoch, and the correction of its skew to large classes."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from hasy_lake.models.samples import Indices

DISTORTED_SHARE = 0.7
RARE_SHARE = 0.25
"""A class is repeated when it has less than this share of the mean class's rows."""
FEWEST_ROWS_TO_SKIP = 20_000
"""A smaller dataset is fed whole, since its epochs are quick and it has no rows to spare."""
FED_SHARE = 0.4
"""The share of the rows in an epoch that skips easy ones."""
LEAST_CHANCE = 0.1
"""The chance that even the easiest row is fed, which shows whether it is still easy."""
ACCURACY_TO_SPARE = 0.001
"""The most accuracy that `balancing_bias` gives up for a better balanced accuracy."""


def with_rare_classes_repeated(labels: Indices) -> Indices:
    """Return the numbers of one epoch's rows, in which each row of a rare class occurs up to eight times."""
    counts = np.bincount(labels)
    times = np.clip(np.rint(RARE_SHARE * counts.mean() / counts.clip(1)), 1, 8).astype(int)
    return np.repeat(np.arange(len(labels)), times[labels])


def mostly_hard(losses: NDArray[np.float32]) -> tuple[Indices, NDArray[np.float32]]:
    """Choose `FED_SHARE` of some shuffled rows by their last losses. Return their places, and a weight for each.

    A row that is learnt has next to no gradient, and costs as much as any other. So a row's chance follows the root of
    its loss. A chosen row also counts for those like it that are skipped, which keeps the mean gradient as it was.
    """
    count = int(FED_SHARE * len(losses))
    roots = np.sqrt(np.nan_to_num(losses.astype(float)).clip(1e-8, 100))

    def chances(scale: float) -> NDArray[np.float64]:
        return np.clip(scale * roots, LEAST_CHANCE, 1)

    chance = chances(brentq(lambda scale: chances(scale).sum() - count, 0, 1 / roots.min()))
    # The rows are shuffled already, so even steps along their summed chances are a fair draw of exactly `count`.
    chosen = np.searchsorted(chance.cumsum(), np.arange(count) + 0.5)
    weights = 1 / chance[chosen]
    return chosen, (weights / weights.mean()).astype(np.float32)


def distort(images: NDArray[np.uint8], paper: int, random: np.random.Generator) -> None:
    """Slant, rotate, scale and shift most of the images a little, in place.

    The changes are small because a large rotation would make another symbol. `paper` is the gray of the background.
    """
    size = images.shape[1]
    chosen = np.flatnonzero(random.random(len(images)) < DISTORTED_SHARE)
    # Each matrix is near the identity. Its diagonal scales an image, and the other two entries slant and rotate it.
    linear = np.eye(2) + random.uniform(-1, 1, (len(chosen), 2, 2)) * [[0.1, 0.15], [0.1, 0.1]]
    centre = np.full(2, (size - 1) / 2)
    # The first two terms keep the image's centre in place, and the third moves it by up to 4% of the side.
    shifts = centre - linear @ centre + random.uniform(-0.04, 0.04, (len(chosen), 2)) * size
    for row, matrix in zip(chosen, np.concatenate([linear, shifts[..., None]], axis=2), strict=True):
        images[row] = cv2.warpAffine(images[row], matrix, (size, size), borderValue=(paper,))


def balancing_bias(
    logits: NDArray[Any], labels: Indices, real_sizes: Indices, fed_sizes: Indices
) -> NDArray[np.float64]:
    """Return the bias for the logits that gives the best balanced accuracy at next to no cost in accuracy.

    `logits` and `labels` are those of the validation rows. A network learns the class sizes that it was fed, so each
    candidate bias takes `fed_sizes` out, and puts back a power of `real_sizes` between 0 and 1.
    """
    biases = [power * np.log(real_sizes) - np.log(fed_sizes) for power in np.linspace(1, 0, 11)]
    hits = np.array([(logits + bias).argmax(axis=1) == labels for bias in biases])
    accuracy = hits.mean(axis=1)
    # A hit counts for one over its class's size, so this is in proportion to the balanced accuracy.
    balanced = hits @ (1 / np.bincount(labels)[labels])
    is_affordable = accuracy >= accuracy.max() - ACCURACY_TO_SPARE
    return biases[np.where(is_affordable, balanced, -1).argmax()]
