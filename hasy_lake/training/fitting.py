"""Keras's `fit`, an epoch at a time, so that a run can be taken up after any of them with the same result."""

import io
import json
import logging
import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hasy_lake.models.backend import keras
from hasy_lake.models.runs import Epoch
from hasy_lake.models.samples import Indices
from hasy_lake.storage import Location
from hasy_lake.training import feeding
from hasy_lake.training.networks import Network
from hasy_lake.training.saving import outputs

log = logging.getLogger(__name__)

PATIENCE = 4
"""A network without a schedule stops after this many epochs with no better validation accuracy."""
FEWEST_STEPS = 1500
"""A small dataset gets more epochs, up to `MOST_EPOCHS`, so that its schedule has this many steps."""
MOST_EPOCHS = 60

Examples = tuple[NDArray[Any], Indices]
"""Images, and the number of the right output for each."""


@dataclass(frozen=True)
class Checkpoint:
    """The file from which an interrupted run resumes. `fingerprint` identifies the run's settings and inputs."""

    file: Location
    fingerprint: str

    def save(self, variables: list[Any], best: list[NDArray[Any]], history: list[Epoch]) -> None:
        """Write the state after an epoch: the model's and optimizer's variables, the best weights and the history."""
        header = json.dumps([self.fingerprint, [epoch.model_dump() for epoch in history]])
        buffer = io.BytesIO()
        np.savez(buffer, header, *(np.asarray(variable) for variable in variables), *best)
        self.file.write(buffer.getvalue())

    def restore(self, variables: list[Any]) -> tuple[list[NDArray[Any]], list[Epoch]]:
        """Assign the saved values to `variables`, and return the best weights and the history so far.

        Both are empty, and nothing is assigned, unless a run with the same fingerprint was interrupted.
        """
        if not self.file.exists():
            return [], []
        header, *values = np.load(io.BytesIO(self.file.read()), allow_pickle=False).values()
        fingerprint, history = json.loads(header.item())
        if fingerprint != self.fingerprint:
            return [], []
        for variable, value in zip(variables, values, strict=False):  # The values that are left are the best weights.
            variable.assign(value)
        log.info("Resuming after epoch %d.", len(history))
        return values[len(variables) :], [Epoch(**epoch) for epoch in history]


def fit(
    model: keras.Model,
    network: Network,
    train: Examples,
    validation: Examples,
    *,
    paper: int,
    epochs: int | None,
    seed: int,
    checkpoint: Checkpoint,
) -> list[Epoch]:
    """Train `model` in place, and return its epochs. `paper` is the gray of an image's background."""
    images, labels = train
    validation_images, validation_labels = validation
    rows = feeding.with_rare_classes_repeated(labels) if network.balances_classes else np.arange(len(labels))
    steps = math.ceil(len(rows) / network.batch_size)
    epochs = epochs or max(network.epochs, min(MOST_EPOCHS, FEWEST_STEPS // steps))
    _compile(model, network, epochs * steps)
    variables = [*model.variables, *model.optimizer.variables]
    best_weights, history = checkpoint.restore(variables)

    def examples(epoch: int) -> Examples:
        """Return an epoch's rows, shuffled and perhaps distorted. They follow from the seed and the epoch alone."""
        random = np.random.default_rng([seed, epoch])
        order = random.permutation(rows)
        inputs = images[order]
        # The last epoch sees the images as they are, as the test will.
        if network.has_schedule and epoch < epochs - 1:
            feeding.distort(inputs, paper, random)
        return inputs, labels[order]

    # A thread prepares the next epoch's examples while this one is trained.
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(examples, len(history))
        while len(history) < epochs and (network.has_schedule or _epochs_since_best(history) < PATIENCE):
            start = time.perf_counter()
            fed = upcoming.result()
            if len(history) + 1 < epochs:
                upcoming = pool.submit(examples, len(history) + 1)
            # Half-way to stopping early, the network gets a chance at a lower learning rate.
            if not network.has_schedule and _epochs_since_best(history) == PATIENCE // 2:
                model.optimizer.learning_rate = model.optimizer.learning_rate / 5
            fitted = model.fit(*fed, batch_size=network.batch_size, shuffle=False, verbose=int(sys.stdout.isatty()))
            loss = fitted.history["loss"][0]
            accuracy = float(np.mean(outputs(model, validation_images).argmax(axis=1) == validation_labels))
            seconds = time.perf_counter() - start
            history.append(Epoch(loss=loss, validation_accuracy=accuracy, images=len(rows), seconds=seconds))
            log.info(
                "epoch %d: loss %.3f, validation accuracy %.2f%%, %.0f s", len(history), loss, 100 * accuracy, seconds
            )
            if not network.has_schedule and _epochs_since_best(history) == 0:
                best_weights = model.get_weights()
            checkpoint.save(variables, best_weights, history)

    if network.balances_classes:
        logits = outputs(model, validation_images)
        bias = feeding.balancing_bias(logits, validation_labels, np.bincount(labels), np.bincount(labels[rows]))
        model.get_layer("logits").bias.assign_add(bias.astype(np.float32))
    if not network.has_schedule:
        model.set_weights(best_weights)
    return history


def _compile(model: keras.Model, network: Network, steps: int) -> None:
    """Give the model its loss and its optimizer, with a schedule over `steps` batches if the network has one."""
    if network.optimizer:
        warmup = steps // 10
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, steps - warmup, warmup_target=network.learning_rate, warmup_steps=warmup
        )
        optimizer = network.optimizer(rate)
        optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    else:
        optimizer = keras.optimizers.Adam(network.learning_rate)
    model.compile(optimizer, keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.optimizer.build(model.trainable_variables)  # Its variables must exist for a checkpoint to restore them.


def _epochs_since_best(history: list[Epoch]) -> int:
    if not history:
        return 0
    best = int(np.argmax([epoch.validation_accuracy for epoch in history]))
    return len(history) - 1 - best
