"""The trainings and maps that have ended, as the audit and the report read them."""

import json
import logging
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import Documents
from hasy_lake.lake.manifest import digest
from hasy_lake.models.runs import training_at
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

Command = Literal["train", "embed"]
_REQUIRED_METRICS = {"train": {"dataset", "task"}, "embed": {"dataset", "points"}}
"""The keys by which a metrics.json shows which command wrote it."""


@dataclass(frozen=True)
class Finished:
    """The `--out` folder of a `train` or an `embed` that ran to its end, with the contents of its metrics.json."""

    location: Location
    metrics: dict[str, Any]

    @property
    def name(self) -> str:
        return self.location.name

    @property
    def predictions(self) -> Location:
        return self.location / "predictions.parquet"

    def digest(self) -> str:
        """Return a digest of a training's name and predictions, by which it is an input of the audit."""
        return digest([self.name, self.predictions.sha256()])


def map_at(folder: Location) -> Documents:
    """Return the files that `embed` writes into a folder, as one result with its stamp."""
    return Documents(folder, folder / "reference" / "stamp.json")


def at(folder: Location, command: Command) -> Finished:
    """Open the result of `command` in a folder. Raise `LakeError` if it is missing or damaged."""
    documents = training_at(folder) if command == "train" else map_at(folder)
    if damaged := documents.damaged():
        path, fault = next(iter(damaged.items()))
        raise LakeError(f"{path} is damaged: {fault}", f"Run its `hasy-lake {command}` again.", str(folder))
    try:
        metrics = json.loads((folder / "metrics.json").read())
    except (FileNotFoundError, ValueError):
        metrics = None
    if not isinstance(metrics, dict) or not _REQUIRED_METRICS[command] <= metrics.keys():
        fix = f"Name the --out of a `hasy-lake {command}` that ended."
        raise LakeError(f"it has no metrics.json of `{command}`", fix, str(folder))
    return Finished(folder, metrics)


def under(parent: Location, command: Command) -> list[Finished]:
    """Open the results directly under a folder of the lake. A damaged one is left out, with a warning."""
    results = []
    for name, _, file in (path.partition("/") for path in parent.files()):
        if file == "metrics.json":
            try:
                results.append(at(parent / name, command))
            except LakeError as error:
                _warn_once(f"{parent / name} is left out: {error.cause}. Run its `{command}` again, or delete it.")
    return results


@cache
def _warn_once(message: str) -> None:
    """Log a warning only the first time, since a command may look through the models once for each dataset."""
    log.warning("%s", message)
