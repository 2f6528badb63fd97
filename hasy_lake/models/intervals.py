"""The 95% intervals of accuracies: how far a score could move on another test set of the same kind and size."""

import math
from statistics import NormalDist

import numpy as np
import pandas as pd

_Z = NormalDist().inv_cdf(0.975)


def wilson(share: float, rows: float) -> list[float]:
    """Return Wilson's interval for a share of so many independent rows. It holds for few rows, and at 0% and 100%."""
    centre = share + _Z**2 / (2 * rows)
    half = _Z * math.sqrt(share * (1 - share) / rows + _Z**2 / (4 * rows**2))
    low, high = (float(end / (1 + _Z**2 / rows)) for end in (centre - half, centre + half))
    return [max(0.0, min(low, share)), min(1.0, max(high, share))]  # Rounding may not put the share outside.


def rows_behind_balanced(labels: pd.Series) -> float:
    """Return the number of rows whose plain accuracy is as certain as these rows' balanced accuracy (Kish).

    A small class weighs as much as a large one there, so the small classes decide it.
    """
    sizes = labels.value_counts().to_numpy()
    return float(len(sizes) ** 2 / (1 / sizes).sum())


def rows_behind_pairs(first: pd.Series, second: pd.Series, is_right: pd.Series) -> float:
    """Return the number of independent pairs whose accuracy is as certain as that of these pairs of images.

    Pairs that share an image are right or wrong together, and a test may have each image in a hundred pairs.
    """
    errors = is_right.to_numpy(float) - is_right.mean()
    images, _ = pd.factorize(pd.concat([first, second]))
    if_independent = (errors**2).sum()
    # Squaring each image's sum counts the product of any two pairs that share it, and each pair's own square twice.
    variance = (np.bincount(images, np.tile(errors, 2)) ** 2).sum() - if_independent
    return float(len(errors) * if_independent / variance) if variance > if_independent else len(errors)
