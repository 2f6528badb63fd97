"""A run: one trained model with its predictions.

A run is stored as a table, whose manifest is written last, so it is either whole or absent. A training has a run for
each fold and seed.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from hasy_lake.catalog.entries import About
from hasy_lake.errors import LakeError
from hasy_lake.imaging.framing.frame import Framing
from hasy_lake.imaging.gray import Pixels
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
    """The record of one epoch of training. `images` counts the rows that it was fed, with their repeats."""

    loss: float
    validation_loss: float | None = None
    validation_accuracy: float
    images: int
    seconds: float


class ImageForm(BaseModel):
    """The form of the images that a model takes, and what is needed to bring a new sample to that form."""

    size: int
    ink: Ink
    recipe: RecipeName
    source_inks: list[Ink]
    """The inks of the dataset's sources as released, which a user's images are assumed to have too."""
    fit_ink: bool = False
    full_size: float = HASY_SIZE
    """The extent of a drawing that fills the image, in the units of its strokes."""
    framing: Framing | None = None
    """How the symbols sit in the training images. A model of an earlier release has no such record."""

    @classmethod
    def of(cls, version: Version, config: str | None = None) -> Self:
        """Return the form of a published dataset's images."""
        spec, sources = version.summary.spec, version.sources(config).values()
        return cls(
            size=spec.size,
            ink=spec.ink,
            recipe=spec.recipe,
            source_inks=sorted({source.ink for source in sources}),
            fit_ink=all(source.fit_ink for source in sources),
            full_size=max(source.full_size for source in sources),
        )

    def measured(self, images: Pixels, names: Sequence[str], labels: Iterable[int]) -> Self:
        """Return this form with the framing of `images`, whose `labels` are indices into `names`."""
        return self.model_copy(update={"framing": Framing.of(images, [names[label] for label in labels], self.ink)})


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
    """The facts of a model's training: where it ran, its epochs, and how long it took."""

    device: str
    backend: str
    precision: str = "float32"
    parameters: int | None = None
    networks: int = 1
    """The number of networks whose answers the model averages. An ensemble has several."""
    copies: int = 1
    """The number of shifted copies of an image over which it averages."""
    history: list[Epoch] = []
    validation_loss: float | None = None
    validation_accuracy: float | None = None
    seconds: float = 0
    versions: dict[str, str] = {}
    """The versions of Python, hasy-lake and the libraries that made the model."""


class RunSummary(Summary):
    """What a run's manifest says about its model."""

    model: str
    inputs: ImageForm
    names: list[str]
    """The name of each of the dataset's labels."""
    classes: list[int]
    """The label that each output stands for. A label with no training row has no output."""
    trained: Trained
    threshold: float | None = None
    """In the verification task, the least similarity at which two images count as one symbol."""
    look_alikes: list[list[int]] | None = None
    """The groups of labels that the model confuses, or None if it had no validation rows or was too poor to tell."""
    trained_on: list[TrainedOn] = []
    """The model's own dataset, then those of the models that it builds on. Format version 1 has none."""

    @property
    def outputs(self) -> list[str]:
        """The name of the label that each output stands for."""
        return [self.names[label] for label in self.classes]


def run_at(folder: Location) -> Table[RunSummary]:
    return Table(folder, RunSummary)


def training_at(folder: Location) -> Documents:
    """Return the files that `train` writes beside its runs: the scores and predictions of them all."""
    return Documents(folder, folder / "runs" / "stamp.json")


@dataclass(frozen=True)
class SavedModel:
    """A model in a folder, which is not read until it is needed."""

    location: Location
    """The folder of a run, or the `--out` of a training."""

    def digest(self) -> str:
        return self.open().manifest.digest

    def open(self) -> Snapshot[RunSummary]:
        """Open the folder's only run. A training with several runs is refused."""
        first, count = self.first()
        if count > 1:
            raise LakeError(f"it holds {count} models", f"Name one, such as {first.name}.", str(self.location))
        return first

    def first(self) -> tuple[Snapshot[RunSummary], int]:
        """Return the folder's first run, and the number of its models: one for each fold and seed."""
        try:
            runs, seeds = [self.location], 1
            if not (self.location / MANIFEST).exists():
                # The metrics say which runs count, since runs of earlier commands may lie beside them.
                metrics = json.loads((self.location / "metrics.json").read())
                only_run = "verification" if metrics["task"] == "verification" else metrics.get("config", "default")
                names = metrics["runs"].values() if "runs" in metrics else metrics.get("folds", [only_run])
                runs = [self.location / "runs" / name for name in names]
                if not metrics.get("ensemble"):  # An ensemble stands for all its seeds.
                    seeds = len(metrics.get("seeds", [0]))
            return run_at(runs[0]).open(), len(runs) * seeds
        except (OSError, KeyError, ValueError, LakeError):
            fix = "Name the --out of a `hasy-lake train` that ended."
            raise LakeError("there is no finished model here", fix, str(self.location)) from None


def open_run(text: str, revision: str | None = None) -> Snapshot[RunSummary]:
    """Open the model that a user names: a folder, or USER/NAME[@REVISION] on the Hub."""
    # `runs/typo` beside a folder `runs` is a mistyped folder, so the Hub is not asked about it.
    if not Path(text).parent.exists() and (repository := on_hub(text, revision, "model")):
        name, fetch = repository
        if (manifest := fetch(MANIFEST)) is None:
            raise LakeError(f"there is no {MANIFEST} here", "Name a model that `hasy-lake push-model` sent.", name)
        return Snapshot(name, fetch, parse_manifest(manifest, RunSummary, f"{name}/{MANIFEST}"))
    if revision:
        raise LakeError("a folder has no revisions", "Leave `revision` out, or name USER/NAME on the Hub.", text)
    if not (folder := Location.parse(text)).exists():
        fix = "Name the --out of a `hasy-lake train`, or hf://USER/NAME for the Hub."
        raise LakeError("there is no such folder, and so no finished model", fix, text)
    return SavedModel(folder).open()
