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
from hasy_lake.models.classifier import outputs
from hasy_lake.models.runs import Epoch
from hasy_lake.models.samples import Indices
from hasy_lake.storage import Location
from hasy_lake.training import feeding
from hasy_lake.training.networks import Network

log = logging.getLogger(__name__)

PATIENCE = 4
FEWEST_STEPS = 1500
"""A small dataset gets more epochs, up to `MOST_EPOCHS`, so that its schedule has this many steps."""
MOST_EPOCHS = 60

Examples = tuple[NDArray[Any], Indices]


@dataclass(frozen=True)
class Checkpoint:
    file: Location
    fingerprint: str

    def save(self, variables: list[Any], best: list[NDArray[Any]], history: list[Epoch]) -> None:
        notes = json.dumps([self.fingerprint, [epoch.model_dump() for epoch in history]])
        buffer = io.BytesIO()
        np.savez(buffer, notes, *(np.asarray(variable) for variable in variables), *best)
        self.file.write(buffer.getvalue())

    def restore(self, variables: list[Any]) -> tuple[list[NDArray[Any]], list[Epoch]]:
        """The best weights and the history. Both are empty unless this very run was interrupted."""
        if not self.file.exists():
            return [], []
        notes, *values = np.load(io.BytesIO(self.file.read()), allow_pickle=False).values()
        fingerprint, history = json.loads(notes.item())
        if fingerprint != self.fingerprint:
            return [], []
        for variable, value in zip(variables, values, strict=False):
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
    """Train `model` in place. `paper` is the gray of an image's background."""
    rows = feeding.repeats(train[1]) if network.balances else np.arange(len(train[1]))
    steps = math.ceil(len(rows) / network.batch)
    epochs = epochs or max(network.epochs, min(MOST_EPOCHS, FEWEST_STEPS // steps))
    _compile(model, network, epochs * steps)
    variables = [*model.variables, *model.optimizer.variables]
    best, history = checkpoint.restore(variables)

    def examples(epoch: int) -> Examples:
        random = np.random.default_rng([seed, epoch])
        order = random.permutation(rows)
        inputs = train[0][order]
        # The last epoch sees the images as they are, as the test will.
        if network.modern and epoch < epochs - 1:
            feeding.distort(inputs, paper, random)
        return inputs, train[1][order]

    with ThreadPoolExecutor(1) as ahead:
        upcoming = ahead.submit(examples, len(history))
        while len(history) < epochs and (network.modern or _since_best(history) < PATIENCE):
            start, fed = time.perf_counter(), upcoming.result()
            if len(history) + 1 < epochs:
                upcoming = ahead.submit(examples, len(history) + 1)
            if not network.modern and _since_best(history) == PATIENCE // 2:
                model.optimizer.learning_rate = model.optimizer.learning_rate / 5
            loss = model.fit(*fed, batch_size=network.batch, shuffle=False, verbose=int(sys.stdout.isatty())).history[
                "loss"
            ][0]
            accuracy = float(np.mean(outputs(model, validation[0]).argmax(axis=1) == validation[1]))
            seconds = time.perf_counter() - start
            history.append(Epoch(loss=loss, validation_accuracy=accuracy, images=len(rows), seconds=seconds))
            log.info(
                "epoch %d: loss %.3f, validation accuracy %.2f%%, %.0f s", len(history), loss, 100 * accuracy, seconds
            )
            if not network.modern and _since_best(history) == 0:
                best = model.get_weights()
            checkpoint.save(variables, best, history)

    if network.balances:
        counts = np.bincount(train[1]), np.bincount(train[1][rows])
        bias = feeding.balancing_bias(outputs(model, validation[0]), validation[1], *counts)
        model.get_layer("logits").bias.assign_add(bias.astype(np.float32))
    if not network.modern:
        model.set_weights(best)
    return history


def _compile(model: keras.Model, network: Network, steps: int) -> None:
    if network.optimizer:
        warmup = steps // 10
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, steps - warmup, warmup_target=network.rate, warmup_steps=warmup
        )
        optimizer = network.optimizer(rate)
        optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    else:
        optimizer = keras.optimizers.Adam(network.rate)
    model.compile(optimizer, keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.optimizer.build(model.trainable_variables)


def _since_best(history: list[Epoch]) -> int:
    return len(history) - 1 - int(np.argmax([epoch.validation_accuracy for epoch in history])) if history else 0
