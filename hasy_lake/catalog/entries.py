"""The shape of a catalogue file, and the files themselves."""

from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

from pydantic import Field

from hasy_lake.params import Ink, LabelScheme, RecipeName, Settings, Sha256
from hasy_lake.yamltext import parse_yaml

Redistribution = Literal["permitted", "non-commercial", "forbidden", "unknown"]


class Terms(Settings):
    summary: str = "None stated."
    license: str = "unknown"
    """The Hub's identifier for the licence."""
    redistribution: Redistribution = "unknown"


class About(Settings):
    """What a card says of a source. Only `language` has a bearing on the rows."""

    title: str
    language: str | None = None
    credit: str | None = None
    citation: str | None = None
    homepage: str | None = None
    date: str | None = None
    """When it was released: a year, or a day in ISO 8601."""
    terms: Terms = Field(default_factory=Terms)
    permission: str | None = None
    """The builder's record of who allowed them to redistribute it."""
    flaws: tuple[str, ...] = ()


class Download(Settings):
    url: str
    sha256: Sha256 | None = None
    mirrors: tuple[str, ...] = ()
    repack: bool = False
    """It is somebody else's copy, in another form than the makers' own."""

    @property
    def name(self) -> str:
        name = PurePosixPath(unquote(urlsplit(self.url).path)).name
        return name if name.strip(".") else "download"


class TermsIf(Settings):
    """The terms that hold in place of a source's own, once a setting brings in samples that those do not cover."""

    setting: str
    value: str
    terms: Terms


class SourceEntry(Settings):
    about: About
    terms_if: tuple[TermsIf, ...] = ()
    rows: int | dict[str, int] | None = None
    """How many samples there are: in all, or in each official split."""
    known_rejects: int = 0
    """How many more the release has that cannot be read."""
    since: int = 1
    """The format version in which it joined the catalogue. Before that, a user may have given its name to their own."""
    downloads: tuple[Download, ...] = ()
    manual: str | None = None
    """How to get a source that has no address to download from."""
    checksums: tuple[Sha256, ...] = ()
    """Of known re-packs, besides the downloads."""
    layouts: tuple[dict[str, Any], ...] = ()
    """Each way in which the source is found, the makers' own first, as settings of a format."""
    mnist_mix_file: str | None = None
    """The source's npz in the MNIST-MIX author's release, which is one more layout of it."""
    shared_writers: tuple[str, ...] = ()
    """Writer ids that stand for many people."""
    unconfirmed: tuple[str, ...] = ()

    @property
    def all_layouts(self) -> tuple[dict[str, Any], ...]:
        if (file := self.mnist_mix_file) is None:
            return self.layouts
        sets = {s: {"images": f"{file}/X_{s}.npy", "labels": f"{file}/y_{s}.npy"} for s in ("train", "test")}
        return (*self.layouts, {"format": "arrays", "ink": "light", "sets": sets})

    @property
    def total_rows(self) -> int | None:
        return sum(self.rows.values()) if isinstance(self.rows, dict) else self.rows


class DatasetEntry(Settings):
    title: str
    summary: str = "Handwritten samples, brought to one size and one ink."
    citation: str | None = None
    homepage: str | None = None
    date: str | None = None
    size: int = 28
    ink: Ink = "light"
    recipe: RecipeName = "resize"
    labels: LabelScheme = "natural"
    languages: tuple[str, ...] = ()
    """The languages whose numbers are fixed, whether or not each is present."""
    further_languages: tuple[str, ...] = ()
    """Those of the catalogue's further sources. They keep this order, and are numbered only once one is present."""
    folds: int | None = None
    new_classes_only: tuple[str, ...] = ()
    """Sources whose rows are left out where an earlier source has their class."""
    only_with: str | None = None
    """Without this source of the catalogue, a dataset of this name is the user's own."""
    complete: tuple[str, ...] = ()
    """The sources of the dataset as it was first published."""
    departures: tuple[str, ...] = ()
    source_departures: dict[str, str] = Field(default_factory=dict)
    """Those that concern one source, and so only a dataset that has it."""
    description: str | None = None
    repo: str | None = None
    keep: tuple[str, ...] = ()
    mnist_mix_file: str | None = None
    """The npz of the whole dataset in the MNIST-MIX author's release."""


def names(kind: Literal["sources", "datasets"]) -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in (files(__package__) / kind).iterdir())


def _read(kind: Literal["sources", "datasets"], name: str) -> Any:
    return parse_yaml((files(__package__) / kind / f"{name}.yaml").read_bytes())


@cache
def source_entry(name: str) -> SourceEntry | None:
    return SourceEntry.model_validate(_read("sources", name)) if name in names("sources") else None


@cache
def dataset_entry(name: str) -> DatasetEntry | None:
    return DatasetEntry.model_validate(_read("datasets", name)) if name in names("datasets") else None
