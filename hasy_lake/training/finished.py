"""The trainings that have ended, as the audit and the report read them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hasy_lake.errors import LakeError
from hasy_lake.lake.layout import Lake
from hasy_lake.storage import Location
from hasy_lake.training.runs import run_at, runs_scored


@dataclass(frozen=True)
class Finished:
    """The `--out` of a `train` or of an `embed`."""

    folder: Location
    metrics: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def predictions(self) -> Location:
        return self.folder / "predictions.parquet"

    @property
    def class_names(self) -> list[str]:
        return run_at(runs_scored(self.folder, self.metrics)[0]).manifest().facts.names


def find(parent: Location, named: Sequence[Location], key: str) -> list[Finished]:
    """Those directly under `parent` and those `named`. Their metrics have `key`, which tells a model from a map."""
    own = [parent / path.partition("/")[0] for path in parent.files() if path.partition("/")[2] == "metrics.json"]
    return [_open(folder, key) for folder in dict.fromkeys([*named, *own])]


def best_for(dataset: str, class_names: list[str], lake: Lake, named: Location | None) -> Finished | None:
    """The classifier that has judged the most of a dataset's rows, and of those the most accurate."""
    runs = [_open(named, "task")] if named else find(lake.models(), [], "task")
    usable = [run for run in runs if (run.metrics["dataset"], run.metrics["task"]) == (dataset, "classification")]
    usable = [run for run in usable if run.class_names == class_names]
    if named and not usable:
        raise LakeError(
            f"it is not a classifier of `{dataset}` with today's classes", "Name the --out of one that is.", str(named)
        )
    return max(usable, key=lambda run: (run.metrics["rows"], run.metrics["accuracy"]), default=None)


def _open(folder: Location, key: str) -> Finished:
    try:
        metrics = json.loads((folder / "metrics.json").read())
        if key in metrics and "dataset" in metrics:
            return Finished(folder, metrics)
    except (FileNotFoundError, ValueError, TypeError):
        pass
    command = "train" if key == "task" else "embed"
    raise LakeError(
        f"it has no metrics.json of `{command}`", f"Name the --out of a `hasy-lake {command}` that ended.", str(folder)
    )
