"""The catalogue's YAML files: the settings that they hold, and how they are loaded."""

from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from hasy_lake.params import Ink, LabelScheme, RecipeName, Settings, Sha256
from hasy_lake.yamltext import parse_yaml

Redistribution = Literal["permitted", "non-commercial", "forbidden", "unknown"]
TEXTS_SUMMARY = "Handwriting with its transcriptions, brought to one height and one ink."
"""The summary of a dataset of texts that the catalogue does not know."""


class Terms(Settings):
    """The terms under which a source may be used and shared."""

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
    """When the source was released: a year, or a day in ISO 8601."""
    terms: Terms = Field(default_factory=Terms)
    permission: str | None = None
    """The builder's record of who allowed them to redistribute the source."""
    flaws: tuple[str, ...] = ()
    """Sentences about what is known to be wrong with the source."""


class Download(Settings):
    """One file of a source, and the addresses that serve it."""

    url: str
    sha256: Sha256 | None = None
    mirrors: tuple[str, ...] = ()
    repack: bool = False
    """Whether the file is somebody else's copy, in another form than the makers' own."""

    @property
    def name(self) -> str:
        """The name under which the file is stored, which is the last part of its address."""
        name = PurePosixPath(unquote(urlsplit(self.url).path)).name
        return name if name.strip(".") else "download"


class TermsIf(Settings):
    """The terms that replace a source's own if `setting` has `value`, since that reads samples under other terms."""

    setting: str
    value: str
    terms: Terms


class SourceEntry(Settings):
    """What the catalogue knows of one public source."""

    about: About
    terms_if: tuple[TermsIf, ...] = ()
    rows: int | dict[str, int] | None = None
    """The number of samples: in all, or in each official split."""
    known_rejects: int = 0
    """The number of further samples in the release that cannot be read."""
    since: int = 1
    """The lake's format version in which the source joined the catalogue.

    If it is above 1, users may have had a source of this name before. So one that states its `format` is their own.
    """
    downloads: tuple[Download, ...] = ()
    manual: str | None = None
    """How to get a source that has no address to download from."""
    checksums: tuple[Sha256, ...] = ()
    """The checksums of known re-packs, besides those under `downloads`."""
    layouts: tuple[dict[str, Any], ...] = ()
    """The settings of a format for each way in which the source's files may be arranged, the makers' own first."""
    mnist_mix_file: str | None = None
    """The source's npz in the MNIST-MIX author's release, which is one more layout of the source."""
    shared_writers: tuple[str, ...] = ()
    """Writer ids that stand for many people."""
    unconfirmed: tuple[str, ...] = ()
    """What this entry states without its having been checked against the real files."""

    @property
    def all_layouts(self) -> tuple[dict[str, Any], ...]:
        """The listed layouts, followed by that of `mnist_mix_file` if there is one."""
        if (file := self.mnist_mix_file) is None:
            return self.layouts
        sets = {
            split: {"images": f"{file}/X_{split}.npy", "labels": f"{file}/y_{split}.npy"} for split in ("train", "test")
        }
        return (*self.layouts, {"format": "arrays", "ink": "light", "sets": sets})

    @property
    def total_rows(self) -> int | None:
        return sum(self.rows.values()) if isinstance(self.rows, dict) else self.rows


class DatasetEntry(Settings):
    """How a dataset is made and described. The defaults are those of a dataset that the catalogue does not know."""

    title: str
    summary: str = "Handwritten samples, brought to one size and one ink."
    citation: str | None = None
    homepage: str | None = None
    date: str | None = None
    size: int = 28
    height: int | None = None
    """The height of the lines of a dataset of texts, which has no `size`, `recipe` or `labels`. None for any other."""
    ink: Ink = "light"
    recipe: RecipeName = "resize"
    labels: LabelScheme = "natural"
    languages: tuple[str, ...] = ()
    """The languages whose numbers are fixed, whether or not each is present."""
    further_languages: tuple[str, ...] = ()
    """The languages of the catalogue's other sources, which are numbered after `languages` and only if needed.

    A source in one of them also reserves the numbers of those before it here, so that they keep this order.
    """
    folds: int | None = None
    new_classes_only: tuple[str, ...] = ()
    """Sources whose rows are left out where an earlier source has their class."""
    only_with: str | None = None
    """A source that the dataset must have for this entry to apply. Without it, the dataset is the user's own."""
    complete: tuple[str, ...] = ()
    """The sources of the dataset as it was first published."""
    departures: tuple[str, ...] = ()
    """Sentences about how this dataset differs from the one that was first published."""
    source_departures: dict[str, str] = Field(default_factory=dict)
    """The departures that concern one source, by source. They apply only to a dataset that has that source."""
    description: str | None = None
    repo: str | None = None
    keep: tuple[str, ...] = ()
    mnist_mix_file: str | None = None
    """The npz of the whole dataset in the MNIST-MIX author's release."""

    @model_serializer(mode="wrap")
    def _without_other_shape(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leave out the keys of the shape that the dataset does not have, so that no manifest states them."""
        unused = ("size", "recipe", "labels") if self.height else ("height",)
        return {key: value for key, value in serialize(self).items() if key not in unused}


def names(kind: Literal["sources", "datasets"]) -> list[str]:
    """List the sources or the datasets that the catalogue knows."""
    return sorted(file.name.removesuffix(".yaml") for file in (files(__package__) / kind).iterdir())


def _read(kind: Literal["sources", "datasets"], name: str) -> Any:
    return parse_yaml((files(__package__) / kind / f"{name}.yaml").read_bytes())


@cache
def source_entry(name: str) -> SourceEntry | None:
    return SourceEntry.model_validate(_read("sources", name)) if name in names("sources") else None


@cache
def dataset_entry(name: str) -> DatasetEntry | None:
    return DatasetEntry.model_validate(_read("datasets", name)) if name in names("datasets") else None
