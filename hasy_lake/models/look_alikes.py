"""Classes that are drawn alike, such as \\triangle and \\Delta, as a model's validation rows show them."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hasy_lake.models.samples import Indices

TAKEN_SHARE = 1 / 3
FEWEST_MISTAKES = 2


def groups(probabilities: NDArray[np.float32], labels: Indices, classes: Indices) -> list[list[int]]:
    """Two classes are joined when one gets a third of the other's probability. `classes` are the columns' labels."""
    count, given = len(classes), np.searchsorted(classes, labels)
    members = sparse.csr_array((np.ones(len(given)), (given, np.arange(len(given)))), (count, len(given)))
    shares = (members @ probabilities) / np.bincount(given, minlength=count).clip(1)[:, None]
    mistakes = np.zeros((count, count), int)
    np.add.at(mistakes, (given, probabilities.argmax(axis=1)), 1)
    # One mistake in a class with three validation rows may be a wrong label, and no likeness.
    _, group_of = sparse.csgraph.connected_components((shares >= TAKEN_SHARE) & (mistakes >= FEWEST_MISTAKES))
    return [classes[group_of == group].tolist() for group in np.flatnonzero(np.bincount(group_of) > 1)]


def merged(labels: Indices, look_alikes: list[list[int]]) -> Indices:
    """Each label as the first of its group."""
    first = {label: group[0] for group in look_alikes for label in group}
    return np.array([first.get(label, label) for label in labels.tolist()], np.int64)
