"""Classes that are drawn alike, such as \\triangle and \\Delta. Training finds their groups on validation rows."""

import numpy as np

from hasy_lake.models.samples import Indices


def merge_look_alikes(labels: Indices, look_alikes: list[list[int]]) -> Indices:
    """Replace each label with the first label of its group, so that look-alikes compare as equal."""
    first = {label: group[0] for group in look_alikes for label in group}
    return np.array([first.get(label, label) for label in labels.tolist()], np.int64)
