"""One trained model with its predictions, stored as a table: its manifest is written last, so it is whole or absent."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from hasy_lake.catalog.entries import About
from hasy_lake.errors import LakeError
from hasy_lake.imaging.strokes import HASY_SIZE
from hasy_lake.lake.documents import Documents
from hasy_lake.lake.manifest import MANIFEST, Summary, parse_manifest
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.table import Table
from hasy_lake.params import Ink, RecipeName
from hasy_lake.releases.locate import on_hub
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
    fit_ink: bool = False
    full_size: float = HASY_SIZE

    @classmethod
    def of(cls, version: Version, config: str | None = None) -> Self:
        spec, sources = version.summary.spec, version.sources(config).values()
        return cls(
            size=spec.size,
            ink=spec.ink,
            recipe=spec.recipe,
            source_inks=sorted({source.ink for source in sources}),
            fit_ink=all(source.fit_ink for source in sources),
            full_size=max(source.full_size for source in sources),
        )


class TrainedOn(BaseModel):
    """One version of a dataset, with the sources whose terms bear on the model."""

    name: str
    digest: str
    config: str | None
    sources: dict[str, About]
    copies: dict[str, str] = {}
    """The digest of each source's files. Another workspace may have other data under the same name."""

    @classmethod
    def of(cls, version: Version, config: str | None) -> Self:
        return cls(
            name=version.summary.name,
            digest=version.manifest.digest,
            config=config,
            sources={name: source.about for name, source in version.sources(config).items()},
            copies={name: source.copy_read.digest for name, source in version.sources(config).items()},
        )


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
    look_alikes: list[list[int]] | None = None
    """Groups of labels. None if the model had no validation rows to find them on."""
    trained_on: list[TrainedOn] = []
    """Its own dataset, then those of the models that it builds on. Format version 1 has none."""

    @property
    def outputs(self) -> list[str]:
        return [self.names[label] for label in self.classes]


def network_of(run: Snapshot[RunSummary]) -> bytes:
    """Its .keras file."""
    if (data := run.attached("model")) is None:
        raise LakeError(f"{run.summary.model} is scored, but not saved", "Train a network.", run.name)
    return data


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
        first, count = self.first()
        if count > 1:
            raise LakeError(f"it holds {count} models", f"Name one, such as {first.name}.", str(self.location))
        return first

    def first(self) -> tuple[Snapshot[RunSummary], int]:
        """Its first run, and how many it has."""
        try:
            runs = [self.location]
            if not (self.location / MANIFEST).exists():
                # Runs of earlier commands may lie beside those that the metrics are of.
                metrics = json.loads((self.location / "metrics.json").read())
                alone = "verification" if metrics["task"] == "verification" else metrics.get("config", "default")
                runs = [self.location / "runs" / name for name in metrics.get("folds", [alone])]
            return run_at(runs[0]).open(), len(runs)
        except (OSError, KeyError, ValueError, LakeError):
            fix = "Name the --out of a `hasy-lake train` that ended."
            raise LakeError("there is no finished model here", fix, str(self.location)) from None


def open_run(text: str, revision: str | None = None) -> Snapshot[RunSummary]:
    """A model as a user names it: a folder, or USER/NAME[@REVISION] on the Hub."""
    # `runs/typo` beside a folder `runs` is a mistyped folder, and no question for the Hub.
    if not Path(text).parent.exists() and (found := on_hub(text, revision, "model")):
        name, fetch = found
        if (manifest := fetch(MANIFEST)) is None:
            raise LakeError(f"there is no {MANIFEST} here", "Name a model that `hasy-lake push-model` sent.", name)
        return Snapshot(name, fetch, parse_manifest(manifest, RunSummary, f"{name}/{MANIFEST}"))
    if revision:
        raise LakeError("a folder has no revisions", "Leave `revision` out, or name USER/NAME on the Hub.", text)
    if not (folder := Location.parse(text)).exists():
        fix = "Name the --out of a `hasy-lake train`, or hf://USER/NAME for the Hub."
        raise LakeError("there is no such folder, and so no finished model", fix, text)
    return SavedModel(folder).open()
