"""The HASY paper's statistics, from sums that each task takes over its own shard."""

import math

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray

from hasy_lake.audit.images import Images, shrunk
from hasy_lake.imaging.gray import Pixels

LARGEST_SIDE = 32
"""Larger images are shrunk to this for the covariance, which grows with the fourth power of the side."""
VARIANCE_SHARES = (90, 95, 99)
_BLOCK = 1024
"""So many products of values from -128 to 127 add up to at most 2**24, which float32 holds exactly."""
"""The number of images that are held as floats at a time."""

Sums = NDArray[np.float64]


class Moments:
    """The sums over a dataset's images from which its ink, covariance and correlation follow.

    They come as one flat array, which is the total of `sums_of` over the shards. They are whole numbers below 2**53, so
    they add up the same in any order.
    """

    def __init__(self, sums: Sums, classes: int) -> None:
        # The array starts with the rows of each label, then the area of each, and then the ink of each.
        self.rows, area, ink = sums[: 3 * classes].reshape(3, -1)
        # For each label, this is the sum over its images of the share of the image that ink covers.
        self.ink = ink / (255 * area.sum() / self.rows.sum())
        # The rest is the sum of each pixel, and then the sum of each pixel's product with each other pixel.
        rest = sums[3 * classes :]
        count = math.isqrt(len(rest))  # With n pixels the rest has n + n**2 values, whose root rounds down to n.
        self.pixels = rest[:count]
        self.products = rest[count:].reshape(count, count)

    @staticmethod
    def sums_of(images: Images, classes: int, number: int) -> Sums:
        """Return the flat array of sums over the shard with this number."""
        rows, light = images.read(number, ["label"])
        measures = np.ones(len(light)), np.full(len(light), images.size**2), light.sum(axis=(1, 2))
        by_label = [np.bincount(rows["label"].to_numpy(), measure, classes) for measure in measures]
        flat = shrunk(light, LARGEST_SIDE).reshape(len(light), -1)
        return np.concatenate([*by_label, flat.sum(axis=0), _products(flat).ravel()])

    @property
    def covariance(self) -> Sums:
        mean = self.pixels / self.rows.sum()
        return self.products / self.rows.sum() - np.outer(mean, mean)

    def components(self) -> dict[int, int]:
        """Return how many principal components it takes to explain each percentage in `VARIANCE_SHARES`."""
        explained = np.linalg.eigvalsh(self.covariance)[::-1].clip(0).cumsum()
        if explained[-1] < 1e-6:  # All the images are the same, so there is no variance to explain.
            return dict.fromkeys(VARIANCE_SHARES, 0)
        return {share: int(explained.searchsorted(explained[-1] * share / 100)) + 1 for share in VARIANCE_SHARES}

    def correlation_picture(self) -> Pixels:
        """Return a picture of Pearson's correlation of every pixel with every other, in OpenCV's BGR order.

        Blue is -1, white is 0 and red is 1.
        """
        covariance = self.covariance
        deviations = np.sqrt(covariance.diagonal().clip(1e-6))
        correlation = (covariance / np.outer(deviations, deviations)).round(2)
        # The colour map gives RGBA, and the slice `2::-1` takes B, G and R from it.
        return np.ascontiguousarray(colormaps["bwr"]((correlation + 1) / 2, bytes=True)[..., 2::-1])


def _products(flat: Pixels) -> Sums:
    """Return the exact sum, over the images, of each pixel's product with each other pixel.

    float32 is twice as fast as float64, and stays exact for a block of values that are centred on 0.
    """
    total = np.zeros((flat.shape[1], flat.shape[1]))
    for start in range(0, len(flat), _BLOCK):
        centred = flat[start : start + _BLOCK].astype(np.float32) - 128
        total += centred.T @ centred
    sums = flat.sum(axis=0).astype(np.float64)
    return total + 128 * (sums[:, None] + sums) - 128**2 * len(flat)
