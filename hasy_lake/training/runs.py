"""One trained model with its predictions, stored as a table: its manifest is written last, so it is whole or absent."""

import json
from typing import Any

from pydantic import BaseModel

from hasy_lake.errors import LakeError
from hasy_lake.lake.table import MANIFEST, Table
from hasy_lake.params import Ink, RecipeName
from hasy_lake.storage import Location


class Epoch(BaseModel):
    loss: float
    validation_accuracy: float
    images: int
    seconds: float


class Inputs(BaseModel):
    """How an image is brought to what the model takes."""

    size: int
    ink: Ink
    recipe: RecipeName
    source_inks: list[Ink]


class Trained(BaseModel):
    """How a model came about."""

    device: str
    backend: str
    precision: str = "float32"
    parameters: int | None = None
    history: list[Epoch] = []
    seconds: float = 0


class RunFacts(BaseModel):
    model: str
    inputs: Inputs
    names: list[str]
    classes: list[int]
    """The label that each output stands for. A label with no training row has none."""
    trained: Trained
    threshold: float | None = None
    """For verification: the similarity from which two images count as one symbol."""


def run_at(folder: Location) -> Table[RunFacts]:
    return Table(folder, RunFacts, "train")


def runs_scored(folder: Location, metrics: dict[str, Any]) -> list[Location]:
    """Those behind the `metrics.json` in `folder`. Runs of earlier commands may lie beside them."""
    alone = "verification" if metrics["task"] == "verification" else metrics.get("config", "default")
    return [folder / "runs" / name for name in metrics.get("folds", [alone])]


def find_run(folder: Location) -> Table[RunFacts]:
    """`folder` is a run, or the output of a `train` that made just one."""
    try:
        runs = [folder]
        if not (folder / MANIFEST).exists():
            runs = runs_scored(folder, json.loads((folder / "metrics.json").read()))
        run_at(runs[0]).manifest()
    except (OSError, KeyError, ValueError, LakeError):
        fix = "Name the --out of a `hasy-lake train` that ended."
        raise LakeError("there is no finished model here", fix, str(folder)) from None
    if len(runs) > 1:
        raise LakeError(f"it holds {len(runs)} models", f"Name one, such as {runs[0]}.", str(folder))
    return run_at(runs[0])
