"""Train: a model for each fold and seed that is asked for, and their scores together.

It needs no Spark, and can make its runs as Spark's tasks.
"""

import json
import logging
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import Documents
from hasy_lake.lake.manifest import Contents, Provenance
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.table import Table
from hasy_lake.models.runs import RunSummary, SavedModel, Trained, run_at, training_at
from hasy_lake.params import TrainParams
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import Input, Job, Step
from hasy_lake.releases.locate import Published
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

if TYPE_CHECKING:
    from hasy_lake.training.plan import PlannedRun

log = logging.getLogger(__name__)

_ARITHMETIC = ("keras", "numpy", "scipy", "sklearn", "cv2")
"""The libraries whose upgrade makes a training stale. The others only read and write files, and change no model."""


@dataclass(frozen=True, eq=False)
class Train(Step[Documents]):
    """One entry under `train` in the params, or one `hasy-lake train` command."""

    params: TrainParams
    dataset: Published
    out: Location
    base: SavedModel | None
    """The saved model that `frozen` builds on."""
    in_tasks: bool = False
    """Whether each run is made by a task of Spark, and not by this process."""

    kind = section = "train"
    in_build = needs_lock = needs_spark = False
    libraries = _ARITHMETIC

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        for name, params in project.params.train.items():
            base = SavedModel(Location.parse(params.base, project.folder)) if params.base else None
            yield cls(name, params, project.dataset(params.dataset), project.lake.models(name), base)

    def settings(self) -> dict[str, Any]:
        return self.params.model_dump(exclude={"dataset", "base"})

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        return {"dataset": self.dataset} | ({"base": self.base} if self.base else {})

    def writes(self, lake: Lake) -> Documents:
        return training_at(self.out)

    def run(self, job: Job, output: Documents) -> Contents:
        version = self.dataset.open().require_classes("a training")

        from hasy_lake.training import results
        from hasy_lake.training.plan import Plan

        plan, folder = Plan.of(version, self.params), output.folder / "runs"
        for planned_runs in (plan.trained, plan.joined):
            fits = [_Fit(run.name, run, self.params, _Rows(version), self.base, folder) for run in planned_runs]
            for fit in _make_in_tasks(job, fits, folder) if self.in_tasks else fits:
                job.make(fit)
        runs = {run.name: run_at(folder / run.name).open() for run in (*plan.trained, *plan.joined)}
        digests = {f"runs/{name}": run.manifest.digest for name, run in runs.items()}
        return Contents(documents=results.documents(version, self.params, plan, runs), tables=digests)

    def check(self, output: Documents) -> None:
        """Warn of a model that does little better than one that gives the same answer for every image."""
        near_chance = json.loads((output.folder / "metrics.json").read())["near_chance"]
        if near_chance:
            worst = min(near_chance.values(), key=lambda scores: scores["accuracy"])
            log.warning(
                "%s is near chance in %s: it scores %.1f%%, and always giving the commonest answer scores %.1f%%. "
                "Do not rely on it. See that the labels fit the images, or try more epochs or another model.",
                *(self.name, ", ".join(near_chance), 100 * worst["accuracy"], 100 * worst["chance"]),
            )


@dataclass(frozen=True)
class _Rows:
    """A published dataset as an input that stays the same when only its card changes."""

    version: Version
    location: None = None

    def digest(self) -> str:
        return self.version.rows_digest


@dataclass(frozen=True, eq=False)
class _Fit(Step[Table[RunSummary]]):
    """The making of one run. It is a step of its own, so that asking for more folds or seeds does not repeat it."""

    planned: "PlannedRun"
    params: TrainParams
    rows: _Rows
    base: SavedModel | None
    folder: Location
    """The folder that holds all the training's runs."""

    kind = "fit"
    needs_spark = False
    libraries = _ARITHMETIC

    @property
    def table(self) -> Table[RunSummary]:
        return run_at(self.folder / self.name)

    @property
    def members(self) -> dict[str, SavedModel]:
        return {name: SavedModel(self.folder / name) for name in self.planned.members}

    def settings(self) -> dict[str, Any]:
        settings = self.params.model_dump(include={"model", "task", "epochs"}) | {"config": self.planned.config}
        return settings | ({"shifts": self.params.shifts} if self.members else {"seed": self.planned.seed})

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        models = {f"runs/{name}": member for name, member in self.members.items()}
        if self.base:
            models["base"] = self.base
        return {"rows": self.rows, **models}

    def writes(self, lake: Lake) -> Table[RunSummary]:
        return self.table

    def run(self, job: Job, output: Table[RunSummary]) -> Contents:
        return self.make(job.provenance)

    def make(self, provenance: Provenance) -> Contents:
        from hasy_lake.training.train import Run

        members = list(self.members.values())
        version, fingerprint = self.rows.version, provenance.fingerprint
        return Run(version, self.params, self.planned, self.table, fingerprint, self.base, members).make()


def _make_in_tasks(job: Job, fits: Sequence[_Fit], folder: Location) -> list[_Fit]:
    """Make each stale run in a task of its own, and return the runs that were current already.

    A task commits its own run, so a run that has ended outlasts the driver.
    """
    stale = {fit: provenance for fit in fits if (provenance := job.provenance_if_stale(fit))}
    if stale:
        from hasy_lake.engine import gpus

        if (dataset := fits[0].rows.version).folder is None:
            fix = "Name a dataset of the lake or a published folder, or leave out --master."
            raise LakeError("tasks read a dataset from a folder, and this one is in none", fix, dataset.name)
        log.info("Making %s in Spark's tasks.", ", ".join(fit.name for fit in stale))
        probe = folder / f".{uuid.uuid4().hex}.tmp"

        def make(item: tuple[_Fit, Provenance]) -> Trained:
            fit, provenance = item
            if not probe.exists():  # The run would be written to a disk of the executor's own.
                fix = "Put --out in the lake, on S3, or on a file system that every machine mounts at this path."
                raise LakeError("the executors cannot see this folder", fix, str(folder))
            fit.table.commit(fit.make(provenance), provenance)
            return fit.table.open().summary.trained

        try:
            probe.write(b"probe")
            made = gpus.for_each(job.spark, list(stale.items()), make, Trained)
        finally:
            probe.delete()
        for fit, trained in zip(stale, made, strict=True):
            fit.table.sweep()
            log.info("%-9s %-20s %.1f s on %s", fit.kind, fit.name, trained.seconds, trained.device)
    return [fit for fit in fits if fit not in stale]
