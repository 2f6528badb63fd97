"""Train: a model for each fold that is asked for, and their scores together. It needs no Spark."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from hasy_lake.lake.documents import Documents
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.table import Table
from hasy_lake.models.runs import RunSummary, SavedModel, run_at, training_at
from hasy_lake.params import TrainParams
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import Input, Job, Step
from hasy_lake.releases.locate import Published
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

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
        from hasy_lake.training import results, train

        version = self.dataset.open()
        runs = {}
        for name, config in train.runs_of(version, self.params, self.base).items():
            table = run_at(output.folder / "runs" / name)
            job.make(_Fit(name, self.params, _Rows(version), config, self.base, table))
            runs[name] = table.open()
        digests = {f"runs/{name}": run.manifest.digest for name, run in runs.items()}
        return Contents(documents=results.documents(version, self.params, runs), tables=digests)


@dataclass(frozen=True)
class _Rows:
    """A published dataset as an input that stays the same when only its card changes."""

    version: Version
    location: None = None

    def digest(self) -> str:
        return self.version.rows_digest


@dataclass(frozen=True, eq=False)
class _Fit(Step[Table[RunSummary]]):
    """The training of one fold's model. It is a step of its own, so that asking for more folds does not repeat it."""

    params: TrainParams
    rows: _Rows
    config: str | None
    base: SavedModel | None
    table: Table[RunSummary]

    kind = "fit"
    needs_spark = False
    libraries = _ARITHMETIC

    def settings(self) -> dict[str, Any]:
        return self.params.model_dump(include={"model", "task", "epochs", "seed"}) | {"config": self.config}

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        return {"rows": self.rows, "base": self.base} if self.base else {"rows": self.rows}

    def writes(self, lake: Lake) -> Table[RunSummary]:
        return self.table

    def run(self, job: Job, output: Table[RunSummary]) -> Contents:
        from hasy_lake.training.train import Run

        return Run(self.rows.version, self.params, self.config, output, job.provenance.fingerprint, self.base).make()
