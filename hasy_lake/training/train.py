"""The making of one run of a training."""

import os
import time
from collections.abc import Sequence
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
from hasy_lake.params import TrainParams
from hasy_lake.releases.version import Version
from hasy_lake.training import classical, verification, versions
from hasy_lake.training.plan import PlannedRun
from hasy_lake.training.validation import DRAW_SEED, hold_out

if TYPE_CHECKING:
    from hasy_lake.training.saving import KerasClassifier


@dataclass(frozen=True)
class Run:
    """The making of one run: training or joining a model on one config, testing it, and writing both into `table`."""

    version: Version
    settings: TrainParams
    planned: PlannedRun
    table: Table[RunSummary]
    fingerprint: str
    """The digest of the run's settings and inputs. A checkpoint is resumed only under the same one."""
    saved_base: SavedModel | None
    members: Sequence[SavedModel]
    """The runs that this one joins. A run that is trained has none."""

    @property
    def config(self) -> str | None:
        return self.planned.config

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
        summary.trained.versions = versions.of_training(summary.trained.backend)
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
        probabilities = classical.probabilities(self.settings.model, train, test, inputs.ink, self.planned.seed)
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
        task = verification.Task.of(self.version, DRAW_SEED)
        classifier = self._fit(task.train)
        classifier.summary.threshold, rows = task.judge(classifier.features, DRAW_SEED)
        return classifier, rows

    def _fit(self, train: Samples, validation: Samples | None = None) -> "KerasClassifier":
        """Train the network that the settings name, or join the members, or put a new output layer on the base."""
        # These are imported here, so that the baselines from scikit-learn run without Keras.
        from hasy_lake.training.classifiers import join_classifiers, train_classifier, train_on_frozen
        from hasy_lake.training.fitting import Checkpoint

        names = self.version.summary.names
        if len(np.unique(train.labels)) < 2:
            raise LakeError(
                "its training rows are all of one class", "Use a dataset or config with more.", self.version.name
            )
        inputs = ImageForm.of(self.version, self.config).measured(train.images, names, train.labels)
        if self.base:
            return train_on_frozen(self.base, inputs, names, train)
        if not validation:  # The dataset has no validation rows of its own.
            train, validation = hold_out(train, names, DRAW_SEED)
        if self.members:
            return join_classifiers(self.members, validation, self.settings.shifts)
        checkpoint = Checkpoint(self.table.folder / "checkpoint.npz", self.fingerprint)
        return train_classifier(self.settings, self.planned.seed, inputs, names, train, validation, checkpoint)
