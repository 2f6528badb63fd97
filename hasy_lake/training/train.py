"""The runs of a training, one for each fold that is asked for."""

import os
import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.table import Table
from hasy_lake.models import scores
from hasy_lake.models.runs import ImageForm, RunSummary, SavedModel, Trained, TrainedOn
from hasy_lake.models.samples import Samples
from hasy_lake.params import TrainParams, did_you_mean
from hasy_lake.releases.version import Version
from hasy_lake.training import classical, verification
from hasy_lake.training.validation import hold_out

if TYPE_CHECKING:
    from hasy_lake.training.saving import KerasClassifier

MODELS = ("default", "best", "2-layer", "3-layer", "4-layer", "tf-cnn", "lenet", "frozen", *classical.ESTIMATORS)


def _check_settings(settings: TrainParams, base: SavedModel | None) -> None:
    if settings.model not in MODELS:
        cause = f"there is no model `{settings.model}`{did_you_mean(settings.model, MODELS)}"
        raise LakeError(cause, f"Use one of: {', '.join(MODELS)}.")
    if (settings.model == "frozen") != (base is not None):
        fix = "Run `hasy-lake train mnist --model lenet --out DIR`, then train with `--model frozen --base DIR`."
        raise LakeError("the model `frozen` and a `base` go together", fix)
    if settings.task == "verification" and (settings.model in classical.ESTIMATORS or settings.fold or settings.config):
        raise LakeError(
            "verification takes a network, and has a split of its own", "Leave out the fold and the config."
        )
    if settings.fold and settings.config:
        raise LakeError("both a fold and a config are named", "Keep one: a fold is a config.")


def runs_of(version: Version, settings: TrainParams, base: SavedModel | None) -> dict[str, str | None]:
    """Check the settings, and return the name of each run that they ask for, with the config that it trains on."""
    _check_settings(settings, base)
    if settings.task == "verification":
        return {"verification": None}
    folds = version.summary.spec.folds or 0
    for fold in settings.fold:
        if not 1 <= fold <= folds:
            fix = f"Name one from 1 to {folds}." if folds else "It has a test set and no folds: leave the fold out."
            raise LakeError(f"there is no fold {fold}", fix, version.name)
    if folds and not settings.config:
        configs = [f"fold-{fold}" for fold in sorted(set(settings.fold or range(1, folds + 1)))]
    else:
        configs = [settings.config or "default"]
    for config in configs:
        version.shards(config, "train+test")  # This refuses a config that lacks either split, before any training.
    return {config: config for config in configs}


@dataclass(frozen=True)
class Run:
    """The making of one run: training a model on one config, testing it, and writing both into `table`."""

    version: Version
    settings: TrainParams
    config: str | None
    table: Table[RunSummary]
    fingerprint: str
    """The digest of the run's settings and inputs. A checkpoint is resumed only under the same one."""
    saved_base: SavedModel | None

    def make(self) -> Contents:
        """Train and test the model, write its files, and return the contents for the table's manifest."""
        start = time.perf_counter()
        if self.settings.model in classical.ESTIMATORS:
            classifier = None
            summary, rows = self._classical()
        else:
            classifier, rows = self._verify() if self.settings.task == "verification" else self._classify()
            summary = classifier.summary
        summary.trained_on = [TrainedOn.of(self.version, self.config)]
        if self.base:
            summary.trained_on += self.base.summary.trained_on
        # A resumed run has spent more time than this call has, and its epochs' times add up to that.
        summary.trained.seconds = max(
            time.perf_counter() - start, sum(epoch.seconds for epoch in summary.trained.history)
        )
        files = classifier.attach_to(self.table) if classifier else {}
        contents = Contents(summary, [self.table.write(rows, "predictions", "")], files)
        (self.table.folder / "checkpoint.npz").delete()
        return contents

    @cached_property
    def base(self) -> "KerasClassifier | None":
        """The saved model that `frozen` builds on, or None for any other model."""
        if self.saved_base is None:
            return None
        from hasy_lake.training.saving import KerasClassifier

        base = KerasClassifier.load(self.saved_base.location)
        base.require_inputs(ImageForm.of(self.version, self.config))
        return base

    def _load(self, split: str) -> Samples:
        return Samples.load(self.version, self.config, split)

    def _classical(self) -> tuple[RunSummary, pa.Table]:
        """Fit a baseline from scikit-learn, and return its summary and its predictions for the test rows."""
        train, test = self._load("train"), self._load("test")
        inputs = ImageForm.of(self.version, self.config)
        classes = np.unique(train.labels)
        probabilities = classical.probabilities(self.settings.model, train, test, inputs.ink, self.settings.seed)
        trained = Trained(device=f"{os.cpu_count()} cores", backend="scikit-learn")
        names = self.version.summary.names
        summary = RunSummary(
            model=self.settings.model, inputs=inputs, names=names, classes=classes.tolist(), trained=trained
        )
        return summary, scores.predictions(test, probabilities, classes)

    def _classify(self) -> tuple["KerasClassifier", pa.Table]:
        """Train a network, and return it with its predictions for the test rows."""
        has_validation = "validation" in self.version.config(self.config)
        classifier = self._fit(self._load("train"), self._load("validation") if has_validation else None)
        test = self._load("test")
        rows = classifier.predictions(test)
        if self.base:
            rows = rows.append_column("seen_by_base", self.base.has_seen(test))
        return classifier, rows

    def _verify(self) -> tuple["KerasClassifier", pa.Table]:
        """Train a network for the verification task, and return it with its verdict on each pair of images."""
        task = verification.Task.of(self.version, self.settings.seed)
        classifier = self._fit(task.train)
        classifier.summary.threshold, rows = task.judge(classifier.features, self.settings.seed)
        return classifier, rows

    def _fit(self, train: Samples, validation: Samples | None = None) -> "KerasClassifier":
        """Train the network that the settings name, or for `frozen` a new output layer on the base."""
        # These are imported here, so that the baselines from scikit-learn run without Keras.
        from hasy_lake.training.classifiers import train_classifier, train_on_frozen
        from hasy_lake.training.fitting import Checkpoint

        names = self.version.summary.names
        if len(np.unique(train.labels)) < 2:
            raise LakeError(
                "its training rows are all of one class", "Use a dataset or config with more.", self.version.name
            )
        if self.base:
            return train_on_frozen(self.base, ImageForm.of(self.version, self.config), names, train)
        if not validation:  # The dataset has no validation rows of its own.
            train, validation = hold_out(train, names, self.settings.seed)
        checkpoint = Checkpoint(self.table.folder / "checkpoint.npz", self.fingerprint)
        inputs = ImageForm.of(self.version, self.config)
        return train_classifier(self.settings, inputs, names, train, validation, checkpoint)
