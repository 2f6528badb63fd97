"""Train: a model for each fold that is asked for, and their scores together. It needs no Spark."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from hasy_lake.lake.documents import Documents
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.table import Table
from hasy_lake.params import TrainParams
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import Input, Job, Step
from hasy_lake.releases.locate import Published
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location
from hasy_lake.training.runs import RunSummary, SavedModel, run_at, training_at


@dataclass(frozen=True, eq=False)
class Train(Step):
    params: TrainParams
    dataset: Published
    out: Location
    base: SavedModel | None

    kind = section = "train"
    in_build = needs_lock = needs_spark = False

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        for name, params in project.params.train.items():
            base = SavedModel(Location.parse(params.base, project.folder)) if params.base else None
            yield cls(project.lake, name, params, project.dataset(params.dataset), project.lake.models(name), base)

    def settings(self) -> dict[str, Any]:
        return self.params.model_dump(exclude={"dataset", "base"})

    def reads(self) -> Mapping[str, Input]:
        return {"dataset": self.dataset} | ({"base": self.base} if self.base else {})

    def writes(self) -> Documents:
        return training_at(self.out)

    def run(self, job: Job) -> Contents:
        from hasy_lake.training import results, train

        version, runs = self.dataset.open(), {}
        for name, config in train.runs_of(version, self.params, self.base).items():
            job.make(fit := _Fit(self.lake, name, self, version, config))
            runs[name] = fit.writes().open()
        return Contents(documents=results.documents(version, self.params, runs))


@dataclass(frozen=True, eq=False)
class _Fit(Step):
    """One fold's model. It is kept when other folds are asked for, and when only the dataset's card changes."""

    training: Train
    version: Version
    config: str | None

    kind = "fit"
    needs_spark = False

    def settings(self) -> dict[str, Any]:
        chosen = self.training.params.model_dump(include={"model", "task", "epochs", "seed"})
        return chosen | {"config": self.config, "rows": self.version.rows_digest}

    def reads(self) -> Mapping[str, Input]:
        return {"base": self.training.base} if self.training.base else {}

    def writes(self) -> Table[RunSummary]:
        return run_at(self.training.out / "runs" / self.name)

    def run(self, job: Job) -> Contents:
        from hasy_lake.training.train import Run

        params, base = self.training.params, self.training.base
        return Run(self.version, params, self.config, self.writes(), job.provenance.fingerprint, base).make()
