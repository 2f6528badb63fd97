"""One trained model with its predictions, stored as a table: its manifest is written last, so it is whole or absent."""

import json
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel

from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import Documents
from hasy_lake.lake.manifest import MANIFEST, Summary
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.table import Table
from hasy_lake.params import Ink, RecipeName
from hasy_lake.releases.version import Version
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

    @classmethod
    def of(cls, version: Version) -> Self:
        spec, inks = version.summary.spec, sorted({source.ink for source in version.summary.sources.values()})
        return cls(size=spec.size, ink=spec.ink, recipe=spec.recipe, source_inks=inks)


class Trained(BaseModel):
    """How a model came about."""

    device: str
    backend: str
    precision: str = "float32"
    parameters: int | None = None
    history: list[Epoch] = []
    seconds: float = 0


class RunSummary(Summary):
    model: str
    inputs: Inputs
    names: list[str]
    classes: list[int]
    """The label that each output stands for. A label with no training row has none."""
    trained: Trained
    threshold: float | None = None
    """For verification: the similarity from which two images count as one symbol."""


def run_at(folder: Location) -> Table[RunSummary]:
    return Table(folder, RunSummary)


def training_at(folder: Location) -> Documents:
    """The scores and predictions of all its runs together."""
    return Documents(folder, folder / "runs" / "stamp.json")


@dataclass(frozen=True)
class SavedModel:
    location: Location
    """A run, or the output of a `train` that made just one."""

    def digest(self) -> str:
        return self.open().manifest.digest

    def open(self) -> Snapshot[RunSummary]:
        try:
            runs = [self.location]
            if not (self.location / MANIFEST).exists():
                # Runs of earlier commands may lie beside those that the metrics are of.
                metrics = json.loads((self.location / "metrics.json").read())
                alone = "verification" if metrics["task"] == "verification" else metrics.get("config", "default")
                runs = [self.location / "runs" / name for name in metrics.get("folds", [alone])]
            run = run_at(runs[0]).open()
        except (OSError, KeyError, ValueError, LakeError):
            fix = "Name the --out of a `hasy-lake train` that ended."
            raise LakeError("there is no finished model here", fix, str(self.location)) from None
        if len(runs) > 1:
            raise LakeError(f"it holds {len(runs)} models", f"Name one, such as {runs[0]}.", str(self.location))
        return run
