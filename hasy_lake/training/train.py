"""Train: one run for each fold asked for, each kept until its settings, data or code change."""

import logging
import os
import time
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from hasy_lake.errors import LakeError
from hasy_lake.lake.code import code_digest
from hasy_lake.lake.table import Provenance, Table
from hasy_lake.params import TrainParams, nearest
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location
from hasy_lake.training import classical, results, scores, verification
from hasy_lake.training.runs import Inputs, RunFacts, Trained, find_run, run_at
from hasy_lake.training.samples import Samples, hold_out

if TYPE_CHECKING:
    from hasy_lake.training.saved import Classifier

log = logging.getLogger(__name__)

MODELS = ("default", "2-layer", "3-layer", "4-layer", "tf-cnn", "lenet", "frozen", *classical.ESTIMATORS)
CHECKPOINT = "checkpoint.npz"


def train(version: Version, settings: TrainParams, out: Location, base: Location | None = None) -> scores.Scores:
    """Fill `out` with a model for each fold, and with their scores, which are also returned."""
    _check(settings, base)
    inputs = {"dataset": version.manifest.digest} | ({"base": find_run(base).manifest().digest} if base else {})
    runs = {}
    for name, config in _runs(version, settings).items():
        chosen = settings.model_dump(include={"model", "task", "epochs", "seed"}) | {"config": config}
        provenance = Provenance(settings=chosen, inputs=inputs, code=code_digest("training"))
        runs[name] = run_at(out / "runs" / name)
        if runs[name].is_current(provenance):
            log.info("%s: up to date", name)
        else:
            log.info("%s: training %s", name, settings.model)
            _Run(version, settings, config, runs[name], provenance, base).make()
    return results.write(out, version, settings, runs)


def inputs_of(version: Version) -> Inputs:
    spec, inks = version.facts.spec, sorted({source.ink for source in version.facts.sources.values()})
    return Inputs(size=spec.size, ink=spec.ink, recipe=spec.recipe, source_inks=inks)


def _check(settings: TrainParams, base: Location | None) -> None:
    if settings.model not in MODELS:
        cause = f"there is no model `{settings.model}` (the nearest is `{nearest(settings.model, MODELS)}`)"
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


def _runs(version: Version, settings: TrainParams) -> dict[str, str | None]:
    """The config of each run, by its name."""
    if settings.task == "verification":
        return {"verification": None}
    folds = version.facts.spec.folds or 0
    for fold in settings.fold:
        if not 1 <= fold <= folds:
            fix = f"Name one from 1 to {folds}." if folds else "It has a test set and no folds: leave the fold out."
            raise LakeError(f"there is no fold {fold}", fix, version.name)
    if folds and not settings.config:
        configs = [f"fold-{fold}" for fold in sorted(set(settings.fold or range(1, folds + 1)))]
    else:
        configs = [settings.config or "default"]
    for config in configs:
        version.shards(config, "train+test")
    return {config: config for config in configs}


@dataclass(frozen=True)
class _Run:
    version: Version
    settings: TrainParams
    config: str | None
    table: Table[RunFacts]
    provenance: Provenance
    base_folder: Location | None

    def make(self) -> None:
        start = time.perf_counter()
        if self.settings.model in classical.ESTIMATORS:
            classifier, (facts, rows) = None, self._classical()
        else:
            classifier, rows = self._verify() if self.settings.task == "verification" else self._classify()
            facts = classifier.facts
        # After a resumption, the epochs' own times are the larger.
        facts.trained.seconds = max(time.perf_counter() - start, sum(epoch.seconds for epoch in facts.trained.history))
        with self.table.tidy():
            files = classifier.attach_to(self.table) if classifier else {}
            self.table.commit(facts, [self.table.write(rows, "predictions", "")], self.provenance, files)
        (self.table.folder / CHECKPOINT).delete()

    @cached_property
    def base(self) -> "Classifier | None":
        from hasy_lake.training.saved import Classifier

        if self.base_folder is None:
            return None
        base = Classifier.load(self.base_folder)
        base.require_inputs(inputs_of(self.version))
        return base

    def _load(self, split: str) -> Samples:
        return Samples.load(self.version, self.config, split)

    def _classical(self) -> tuple[RunFacts, pa.Table]:
        train, test, inputs = self._load("train"), self._load("test"), inputs_of(self.version)
        classes = np.unique(train.labels)
        probabilities = classical.probabilities(self.settings.model, train, test, inputs.ink, self.settings.seed)
        trained = Trained(device=f"{os.cpu_count()} cores", backend="scikit-learn")
        names = self.version.facts.names
        facts = RunFacts(
            model=self.settings.model, inputs=inputs, names=names, classes=classes.tolist(), trained=trained
        )
        return facts, scores.predictions(test, probabilities, classes)

    def _classify(self) -> tuple["Classifier", pa.Table]:
        has_validation = "validation" in self.version.config(self.config)
        classifier = self._fit(self._load("train"), self._load("validation") if has_validation else None)
        test = self._load("test")
        rows = scores.predictions(test, classifier.probabilities(test.images), np.array(classifier.facts.classes))
        return classifier, rows.append_column("seen_by_base", self.base.has_seen(test)) if self.base else rows

    def _verify(self) -> tuple["Classifier", pa.Table]:
        task = verification.Task.of(self.version, self.settings.seed)
        classifier = self._fit(task.train)
        classifier.facts.threshold, rows = task.judge(classifier.features(task.everything.images), self.settings.seed)
        return classifier, rows

    def _fit(self, train: Samples, validation: Samples | None = None) -> "Classifier":
        # Imported here, so that the baselines from scikit-learn run without Keras.
        from hasy_lake.training.fitting import Checkpoint
        from hasy_lake.training.saved import train_classifier, train_on_frozen

        names = self.version.facts.names
        if len(np.unique(train.labels)) < 2:
            raise LakeError(
                "its training rows are all of one class", "Use a dataset or config with more.", self.version.name
            )
        if self.base:
            return train_on_frozen(self.base, inputs_of(self.version), names, train)
        parts = (train, validation) if validation else hold_out(train, names, self.settings.seed)
        checkpoint = Checkpoint(self.table.folder / CHECKPOINT, self.provenance.fingerprint)
        return train_classifier(self.settings, inputs_of(self.version), names, parts, checkpoint)
