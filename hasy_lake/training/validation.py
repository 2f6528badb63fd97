"""Validation rows: drawing them from the training rows, and finding the look-alike classes on them."""

import logging

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hasy_lake.errors import LakeError
from hasy_lake.models import scores
from hasy_lake.models.samples import Indices, Samples

log = logging.getLogger(__name__)

DRAW_SEED = 0
"""Validation rows and pairs are drawn alike for every seed of a training.

So the seeds' scores compare, and an ensemble has rows that none of its members has learnt from.
"""
SMALLEST_VALIDATED_CLASS = 5
"""A class with fewer training rows than this gives none to validation."""
CONFUSED_SHARE = 1 / 3
FEWEST_MISTAKES = 2
_CLASSES_SHOWN = 20


def hold_out(train: Samples, names: list[str], seed: int, share: float | None = None) -> tuple[Samples, Samples]:
    """Split `train` into the rows to train on and the rows to validate on.

    Each class gives `share` of its rows to validation: by default a twentieth, or a tenth if the set is small.
    """
    share = share or (0.05 if len(train) > 20_000 else 0.1)
    counts = np.bincount(train.labels)
    quotas = np.where(counts >= SMALLEST_VALIDATED_CLASS, np.maximum(1, np.rint(counts * share)), 0)
    if not quotas.any():
        cause = f"no class has the {SMALLEST_VALIDATED_CLASS} training rows that validation needs"
        raise LakeError(cause, "Add samples, or use a model that needs no validation, such as knn-3.")
    if small := [names[label] for label in np.flatnonzero((counts > 0) & (quotas == 0))]:
        shown = ", ".join(small[:_CLASSES_SHOWN])
        if len(small) > _CLASSES_SHOWN:
            shown += " ..."
        log.warning("Too small to validate, and only trained on: %s", shown)
    groups = train.rows["duplicate_group"]
    is_drawn = groups.isin(groups[train.ranks(seed) < quotas[train.labels]]).to_numpy()
    # A drawn row takes its identical copies along. If that leaves a class nothing to train on, its rows all go back.
    is_emptied = np.bincount(train.labels[~is_drawn], minlength=len(counts)) == 0
    is_held_out = is_drawn & ~groups.isin(groups[is_emptied[train.labels]]).to_numpy()
    if not is_held_out.any():
        raise LakeError("the training rows are too few distinct images to validate on", "Add samples.")
    return train[~is_held_out], train[is_held_out]


def loss_and_accuracy(probabilities: NDArray[np.float32], right_columns: Indices) -> tuple[float, float]:
    """Return the mean cross-entropy and the accuracy of these probabilities."""
    of_labels = probabilities[np.arange(len(right_columns)), right_columns]
    loss = -np.log(np.fmax(of_labels, np.finfo(np.float32).tiny)).mean()
    return float(loss), float(np.mean(probabilities.argmax(axis=1) == right_columns))


def look_alike_groups(probabilities: NDArray[np.float32], labels: Indices, classes: Indices) -> list[list[int]] | None:
    """Return the groups of labels that a model confuses, given its probabilities for the validation rows.

    Two classes are joined when the rows of one give the other a third of their probability on average, and at least two
    of those rows are mistaken for it. `classes` holds the label of each column of `probabilities`.

    The result is None for a model that is near chance or that would join most of the classes. Its mistakes are its own,
    and say nothing of how the classes are drawn.
    """
    count = len(classes)
    true_columns = np.searchsorted(classes, labels)
    # `members` marks the rows of each class, so `shares[a, b]` is the mean probability that rows of a give to b.
    members = sparse.csr_array(
        (np.ones(len(true_columns)), (true_columns, np.arange(len(true_columns)))), (count, len(true_columns))
    )
    shares = (members @ probabilities) / np.bincount(true_columns, minlength=count).clip(1)[:, None]
    mistakes = np.zeros((count, count), int)
    np.add.at(mistakes, (true_columns, probabilities.argmax(axis=1)), 1)
    # One mistake in a class with three validation rows may be a wrong label, so it does not show a likeness.
    _, group_of = sparse.csgraph.connected_components((shares >= CONFUSED_SHARE) & (mistakes >= FEWEST_MISTAKES))
    largest = np.bincount(group_of).max()
    joins_most = largest == count or largest > max(2, count / 2)
    if joins_most or scores.is_near_chance(mistakes.trace() / len(labels), scores.chance(labels)):
        return None
    return [classes[group_of == group].tolist() for group in np.flatnonzero(np.bincount(group_of) > 1)]
