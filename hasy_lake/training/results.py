"""The files beside a training's runs: the predictions of all the folds together, and the scores of every seed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa

from hasy_lake.lake.documents import as_json, as_parquet
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.models import scores
from hasy_lake.models.runs import RunSummary
from hasy_lake.params import TrainParams
from hasy_lake.releases.version import Version
from hasy_lake.training.plan import Plan
from hasy_lake.training.versions import installed

Runs = Mapping[str, Snapshot[RunSummary]]


@dataclass(frozen=True)
class _Model:
    """One seed's runs, or the ensemble's: one for each test, by the test's name."""

    runs: Runs
    has_folds: bool

    @cached_property
    def tables(self) -> dict[str, pa.Table]:
        return {test: run.read(run.manifest.shards[0]) for test, run in self.runs.items()}

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.predictions.to_pandas()

    @property
    def predictions(self) -> pa.Table:
        # A fold whose model found no look-alikes lacks a column that the others have.
        tables = list(self.tables.values())
        shared = [name for name in tables[0].column_names if all(name in table.column_names for table in tables)]
        return pa.concat_tables(table.select(shared) for table in tables)

    @property
    def summary(self) -> RunSummary:
        return next(iter(self.runs.values())).summary

    @cached_property
    def scores(self) -> scores.Scores:
        if self.summary.threshold is not None:
            return {"threshold": self.summary.threshold} | scores.verification(self.rows)
        by_test = {test: scores.classification(table.to_pandas()) for test, table in self.tables.items()}
        found = scores.over_folds(list(by_test.values()), self.rows) | scores.breakdowns(self.rows)
        return found | {"folds": by_test} if self.has_folds else found


def documents(version: Version, settings: TrainParams, plan: Plan, runs: Runs) -> dict[str, bytes]:
    """Return predictions.parquet, classes.json, history.json and metrics.json, each by its name.

    The first two are the ensemble's if there is one, and otherwise the first seed's.
    """

    def model(names: Mapping[str, str]) -> _Model:
        return _Model({test: runs[name] for test, name in names.items()}, bool(version.summary.spec.folds))

    by_seed = {seed: model(names) for seed, names in plan.by_seed.items()}
    main = model(plan.ensemble) if plan.ensemble else by_seed[settings.seed[0]]
    summary = main.summary

    metrics: scores.Scores = {"dataset": version.summary.name, "dataset_digest": version.manifest.digest}
    metrics |= {"rows_digest": version.rows_digest}
    metrics |= settings.model_dump(include={"model", "task", "config", "epochs"}, exclude_none=True)
    metrics |= {"seed": settings.seed if len(by_seed) > 1 else settings.seed[0], "ensemble": settings.ensemble}
    metrics |= {"runs": plan.ensemble or plan.by_seed[settings.seed[0]]}
    metrics |= summary.trained.model_dump(exclude={"history"})
    # An executor runs the driver's hasy-lake, and may not know its version.
    metrics["versions"] = installed("hasy-lake") | summary.trained.versions
    metrics["seconds"] = sum(run.summary.trained.seconds for run in runs.values())
    if len(by_seed) > 1:
        over_seeds = scores.over_seeds([each.scores for each in by_seed.values()])
        metrics |= main.scores if plan.ensemble else over_seeds
        metrics |= {"over_seeds": over_seeds, "seeds": {str(seed): each.scores for seed, each in by_seed.items()}}
    else:
        metrics |= main.scores
    metrics["near_chance"] = {name: found for name, run in runs.items() if (found := _near_chance(run))}
    if settings.task == "classification" and summary.look_alikes is not None:
        metrics["look_alikes"] = [[summary.names[label] for label in group] for group in summary.look_alikes]

    classes = scores.by_class(main.rows, summary.names) if settings.task == "classification" else []
    epochs = [
        {"run": name, "epoch": number} | epoch.model_dump()
        for name, run in runs.items()
        for number, epoch in enumerate(run.summary.trained.history, 1)
    ]
    written = {"classes.json": classes, "history.json": epochs, "metrics.json": metrics}
    return {"predictions.parquet": as_parquet(main.predictions)} | {
        name: as_json(value) for name, value in written.items()
    }


def _near_chance(run: Snapshot[RunSummary]) -> scores.Scores | None:
    """Return a run's accuracy and that of chance if the two are near, and otherwise None."""
    truth = "label" if run.summary.threshold is None else "is_same"
    rows = run.read(run.manifest.shards[0], [truth, "predicted"])
    answers = rows[truth].to_numpy()
    accuracy, chance = float((answers == rows["predicted"].to_numpy()).mean()), scores.chance(answers)
    return {"accuracy": accuracy, "chance": chance} if scores.is_near_chance(accuracy, chance) else None
