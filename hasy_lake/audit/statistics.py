"""The HASY paper's statistics, from sums that each task takes over its own shard."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray

from hasy_lake.audit.images import Images
from hasy_lake.imaging.gray import Pixels
from hasy_lake.lake.table import Shard

LARGEST_SIDE = 32
"""Larger images are shrunk to this for the covariance, which grows with the fourth power of the side."""
VARIANCE_SHARES = (90, 95, 99)
_BLOCK = 8192

Sums = NDArray[np.float64]


@dataclass(frozen=True)
class Moments:
    """Whole numbers below 2**53, so they add up to the same in any order."""

    rows: Sums
    ink: Sums
    """Both by label."""
    pixels: Sums
    products: Sums

    @classmethod
    def of(cls, images: Images, classes: int, shard: Shard) -> Self:
        rows, light = images.read(shard)
        labels, ink = rows["label"].to_numpy(), light.sum(axis=(1, 2))
        if images.size > LARGEST_SIDE:
            light = np.array([cv2.resize(image, (LARGEST_SIDE,) * 2, interpolation=cv2.INTER_AREA) for image in light])
        flat = light.reshape(len(light), -1)
        blocks = (flat[start : start + _BLOCK].astype(np.float64) for start in range(0, len(flat), _BLOCK))
        products = sum((block.T @ block for block in blocks), np.zeros((flat.shape[1],) * 2))
        counts = np.bincount(labels, minlength=classes).astype(np.float64)
        return cls(
            counts, np.bincount(labels, ink, classes).astype(np.float64), flat.sum(axis=0, dtype=np.float64), products
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            *(own + others for own, others in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    @property
    def covariance(self) -> Sums:
        mean = self.pixels / self.rows.sum()
        return self.products / self.rows.sum() - np.outer(mean, mean)

    def components(self) -> dict[int, int]:
        """How many principal components it takes to explain each share of the variance."""
        explained = np.linalg.eigvalsh(self.covariance)[::-1].clip(0).cumsum()
        if explained[-1] < 1e-6:
            return dict.fromkeys(VARIANCE_SHARES, 0)
        return {share: int(explained.searchsorted(explained[-1] * share / 100)) + 1 for share in VARIANCE_SHARES}

    def correlation_picture(self) -> Pixels:
        """Pearson's, of every pixel with every other: blue is -1, white 0 and red 1. In OpenCV's order of colours."""
        covariance = self.covariance
        deviations = np.sqrt(covariance.diagonal().clip(1e-6))
        correlation = (covariance / np.outer(deviations, deviations)).round(2)
        return np.ascontiguousarray(colormaps["bwr"]((correlation + 1) / 2, bytes=True)[..., 2::-1])
