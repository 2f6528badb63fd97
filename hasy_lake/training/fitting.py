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
from scipy.special import softmax

from hasy_lake.models.backend import keras
from hasy_lake.models.runs import Epoch
from hasy_lake.models.samples import Indices
from hasy_lake.storage import Location
from hasy_lake.training import batch_norm, feeding
from hasy_lake.training.networks import Network
from hasy_lake.training.saving import outputs
from hasy_lake.training.validation import loss_and_accuracy

log = logging.getLogger(__name__)

PATIENCE = 4
"""A network without a schedule stops after this many epochs with no better validation accuracy."""
FEWEST_STEPS = 1500
"""A small dataset gets more epochs, up to `MOST_EPOCHS`, so that its schedule has this many steps."""
MOST_EPOCHS = 60
_MEASURED_ROWS, _FINALLY_MEASURED_ROWS = 1024, 8192
"""The rows on which batch normalization's statistics are measured after an epoch, and after the last one."""

Weights = list[NDArray[Any]]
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
    rows = feeding.with_rare_classes_repeated(labels) if network.balances_classes else np.arange(len(labels))
    skips_easy_rows = network.skips_easy_rows and len(rows) > feeding.FEWEST_ROWS_TO_SKIP
    first_steps = math.ceil(len(rows) / network.batch_size)
    later_steps = math.ceil(int(feeding.FED_SHARE * len(rows)) / network.batch_size)
    epochs = epochs or max(network.epochs, min(MOST_EPOCHS, FEWEST_STEPS // first_steps))
    # This holds each row's loss when it was last fed. It is a variable, so that a checkpoint keeps it.
    losses = keras.Variable(np.zeros(len(labels), np.float32), trainable=False)
    variables = [*model.variables, losses]
    recorder = _LossRecorder(len(rows)) if skips_easy_rows else None
    _compile(model, network, first_steps + (epochs - 1) * (later_steps if skips_easy_rows else first_steps), recorder)
    variables += model.optimizer.variables
    kept_weights, history = checkpoint.restore(variables)

    def shuffled(epoch: int) -> tuple[Indices, NDArray[np.uint8]]:
        """Return an epoch's rows and their images, perhaps distorted. They follow from the seed and the epoch alone."""
        random = np.random.default_rng([seed, epoch])
        order = random.permutation(rows)
        inputs = images[order]
        # The last epoch sees the images as they are, as the test will.
        if network.has_schedule and epoch < epochs - 1:
            feeding.distort(inputs, paper, random)
        return order, inputs

    def run_epoch(order: Indices, inputs: NDArray[np.uint8]) -> tuple[float, int]:
        """Feed these rows once, or only the harder ones, and return their mean loss and their number."""
        weights = np.ones(len(order), np.float32) if skips_easy_rows else None
        if skips_easy_rows and history:
            chosen, weights = feeding.mostly_hard(losses.numpy()[order])
            order, inputs = order[chosen], inputs[chosen]
        verbose = int(sys.stdout.isatty())
        fitted = model.fit(
            inputs, labels[order], network.batch_size, sample_weight=weights, shuffle=False, verbose=verbose
        )
        if recorder:
            updated = losses.numpy()
            updated[order] = recorder.losses.numpy()[: len(order)]
            losses.assign(updated)
        batch_norm.measure_statistics(model, inputs[:_MEASURED_ROWS], network.batch_size)
        return fitted.history["loss"][0], len(order)

    # A thread prepares the next epoch's images while this one is trained.
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(shuffled, len(history))
        while len(history) < epochs and (network.has_schedule or _epochs_since_best(history) < PATIENCE):
            start = time.perf_counter()
            order, inputs = upcoming.result()
            if len(history) + 1 < epochs:
                upcoming = pool.submit(shuffled, len(history) + 1)
            # Half-way to stopping early, the network gets a chance at a lower learning rate.
            if not network.has_schedule and _epochs_since_best(history) == PATIENCE // 2:
                model.optimizer.learning_rate = model.optimizer.learning_rate / 5
            loss, fed = run_epoch(order, inputs)
            validation_loss, accuracy = validate(model, validation)
            seconds = time.perf_counter() - start
            history.append(
                Epoch(
                    loss=loss,
                    validation_loss=validation_loss,
                    validation_accuracy=accuracy,
                    images=fed,
                    seconds=seconds,
                )
            )
            log.info(
                "epoch %d: loss %.3f, validation accuracy %.2f%%, %.0f s", len(history), loss, 100 * accuracy, seconds
            )
            if network.has_schedule:
                kept_weights = _with_epoch_averaged_in(kept_weights, model, len(history), epochs)
            elif _epochs_since_best(history) == 0:
                kept_weights = model.get_weights()
            checkpoint.save(variables, kept_weights, history)

    if network.has_schedule:
        # The statistics are to be those of the rows that the network is used to, which are mostly hard ones.
        order = np.random.default_rng(seed).permutation(rows)
        if skips_easy_rows and epochs > 1:
            order = order[feeding.mostly_hard(losses.numpy()[order])[0]]
        _settle(model, kept_weights, images[order[:_FINALLY_MEASURED_ROWS]], validation, network.batch_size)
    else:
        model.set_weights(kept_weights)
    if network.balances_classes:
        logits = outputs(model, validation[0])
        bias = feeding.balancing_bias(logits, validation[1], np.bincount(labels), np.bincount(labels[rows]))
        model.get_layer("logits").bias.assign_add(bias.astype(np.float32))
    return history


def validate(model: keras.Model, validation: Examples) -> tuple[float, float]:
    """Return the model's mean loss and its accuracy on the validation rows."""
    images, labels = validation
    return loss_and_accuracy(softmax(outputs(model, images), axis=1), labels)


def _with_epoch_averaged_in(average: Weights, model: keras.Model, epoch: int, epochs: int) -> Weights:
    """Return the mean of the weights after each of the last third of the epochs, up to `epoch`. Before, it is empty."""
    averaged_epochs = epochs // 3
    count = epoch - (epochs - averaged_epochs)
    if count < 1 or averaged_epochs < 2:
        return []
    weights = model.get_weights()
    return [mean + (new - mean) / count for mean, new in zip(average or weights, weights, strict=True)]


def _settle(
    model: keras.Model, average: Weights, images: NDArray[np.uint8], validation: Examples, batch_size: int
) -> None:
    """Leave the model with its last weights, or with their average if that has the lower loss on the validation rows.

    Either gets its statistics from `images`.
    """
    batch_norm.measure_statistics(model, images, batch_size)
    if not average:
        return
    last, (last_loss, _) = model.get_weights(), validate(model, validation)
    model.set_weights(average)
    batch_norm.measure_statistics(model, images, batch_size)
    average_loss, _ = validate(model, validation)
    kept = "The average is" if average_loss < last_loss else "The last are"
    log.info(
        "The validation loss is %.4f with the last weights, and %.4f with their average. %s kept.",
        *(last_loss, average_loss, kept),
    )
    if last_loss <= average_loss:
        model.set_weights(last)


class _LossRecorder(keras.Metric):  # type: ignore[misc]
    """The loss of each row of an epoch, in the order in which they are fed. `fit` itself reports only their mean."""

    def __init__(self, rows: int) -> None:
        super().__init__(name="rows")
        self.losses = self.add_variable((rows,), "zeros", "float32")
        self.count = self.add_variable((), "zeros", "int32")

    def update_state(self, labels: Any, logits: Any, sample_weight: Any = None) -> None:
        losses = keras.losses.sparse_categorical_crossentropy(labels, logits, from_logits=True)
        ones = keras.ops.ones_like(losses, "int32")
        places = self.count + keras.ops.cumsum(ones) - 1
        self.losses.assign(keras.ops.scatter_update(self.losses, places[:, None], losses))
        self.count.assign_add(keras.ops.sum(ones))

    def result(self) -> Any:
        return self.count.value


def _compile(model: keras.Model, network: Network, steps: int, recorder: _LossRecorder | None) -> None:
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
    model.compile(
        optimizer,
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=[recorder] if recorder else None,
    )
    model.optimizer.build(model.trainable_variables)  # Its variables must exist for a checkpoint to restore them.


def _epochs_since_best(history: list[Epoch]) -> int:
    if not history:
        return 0
    best = int(np.argmax([epoch.validation_accuracy for epoch in history]))
    return len(history) - 1 - best
