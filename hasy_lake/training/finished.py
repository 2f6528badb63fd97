"""The trainings that have ended, as the audit and the report read them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hasy_lake.errors import LakeError
from hasy_lake.lake.layout import Lake
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location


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

    def is_of(self, version: Version) -> bool:
        digests = self.metrics.get("rows_digest"), self.metrics.get("dataset_digest")
        return version.rows_digest in digests or version.manifest.digest in digests


def find(parent: Location, named: Sequence[Location], key: str) -> list[Finished]:
    """Those directly under `parent` and those `named`. Their metrics have `key`, which tells a model from a map."""
    own = [parent / path.partition("/")[0] for path in parent.files() if path.partition("/")[2] == "metrics.json"]
    return [_open(folder, key) for folder in dict.fromkeys([*named, *own])]


def best_for(dataset: str, lake: Lake, named: Location | None) -> Finished | None:
    """Of the classifiers of today's rows, the one that can judge the most, and of those the most accurate."""
    runs = [_open(named, "task")] if named else find(lake.models(), [], "task")
    usable = [
        run for run in runs if run.metrics["task"] == "classification" and (named or run.metrics["dataset"] == dataset)
    ]
    version = _as_published(dataset, lake) if usable else None
    usable = [run for run in usable if version and run.is_of(version)]
    if named and not usable:
        cause = f"it is not a classifier of `{dataset}`, or was trained on another version of it"
        raise LakeError(cause, f"Run `hasy-lake build {dataset}`, and train it again.", str(named))
    return max(usable, key=_worth, default=None)


def _worth(run: Finished) -> tuple[bool, bool, int, float]:
    """A network judges every row of its classes, and a baseline only those that it was tested on."""
    is_network = run.metrics.get("parameters") is not None
    is_whole = is_network and run.metrics.get("config", "fold-").startswith(("fold-", "default"))
    return is_whole, is_network, 0 if is_whole else run.metrics["rows"], run.metrics["accuracy"]


def _as_published(dataset: str, lake: Lake) -> Version | None:
    """The published dataset, unless its rows have been normalized or split anew since."""
    with suppress(LakeError):
        tables = {"normalized": lake.normalized(dataset).digest(), "splits": lake.splits(dataset).digest()}
        if (provenance := lake.published(dataset).made_from()) and tables.items() <= provenance.inputs.items():
            return Version.at(lake.published(dataset).folder)
    return None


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
