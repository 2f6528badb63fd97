"""A params.yaml, checked as a whole before any step runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from hasy_lake import formats
from hasy_lake.catalog.resolve import Dataset, Source, missing_setting, resolve_dataset, resolve_source
from hasy_lake.errors import LakeError, blame
from hasy_lake.formats.base.reader import Reader, too_few_writers
from hasy_lake.lake import targets
from hasy_lake.lake.paths import Lake
from hasy_lake.params import Params, did_you_mean, load_params
from hasy_lake.releases.locate import Published
from hasy_lake.storage import Location

Named = TypeVar("Named")


@dataclass(frozen=True)
class Project:
    """The sources and datasets of a params file, joined with the catalogue, and the lake that they are built in."""

    lake: Lake
    sources: dict[str, Source]
    datasets: dict[str, Dataset]
    params: Params
    folder: Path
    """The folder of the params file, from which its relative paths start."""

    @classmethod
    def load(cls, file: Path, lake: str | None = None) -> Self:
        """Read and check a params file. `lake`, relative to the working directory, replaces the one in the file."""
        with blame(file=str(file)):
            params = load_params(file)
            sources = {}
            with_texts = set()
            for name, entry in params.sources.items():
                with blame(source=name):
                    sources[name] = resolve_source(name, entry, file.parent)
                    if _gives_texts(sources[name]):
                        with_texts.add(name)
            datasets = {
                name: resolve_dataset(name, params, sources, file.parent, with_texts) for name in params.datasets
            }
            _check_uses(params, datasets)
            for dataset in datasets.values():
                _check_keep(dataset)
            root = Location.parse(lake) if lake else Location.parse(params.lake, file.parent)
        return cls(Lake(root), sources, datasets, params, file.parent)

    @classmethod
    def empty(cls, lake: str | None = None) -> Self:
        """Return a project with no sources or datasets, for commands that can work without a params file."""
        return cls(Lake(Location.parse(lake or "lake")), {}, {}, Params(sources={}), Path())

    def pick_sources(self, names: Sequence[str] | None) -> list[Source]:
        return pick("sources", self.sources, names)

    def pick_datasets(self, names: Sequence[str] | None) -> list[Dataset]:
        return pick("datasets", self.datasets, names)

    def dataset(self, text: str) -> Published:
        """Return the published dataset that `text` names, which may be in this lake or elsewhere."""
        return Published(text, lambda: self.lake)


def readers(source: Source) -> list[Reader]:
    """Return a reader for each layout in which the source may be found. This checks the source's settings."""
    where = f"sources.{source.name}"
    if "format" not in source.layouts[0]:
        formats.check_spelling(source.layouts[0], where)
        raise missing_setting(source, "format")
    candidates = [formats.reader(layout, where) for layout in source.layouts]
    if not (source.path or source.downloads or source.entry.manual):
        raise missing_setting(source, "path")
    if source.params.split_by == "writer" and not any(reader.may_name_writers for reader in candidates):
        raise too_few_writers(0)
    if source.params.split_by == "page" and not any("page" in reader.states for reader in candidates):
        raise LakeError("it is to be split by page, and its samples have no pages", "Remove `split_by`.")
    return candidates


def keeps_pages_together(source: Source) -> bool:
    """Return whether a split that is drawn keeps the rows of each of the source's pages on one side.

    `split_by: writer` decides only the source's own split, so a validation set or a later draw still takes whole pages.
    """
    if source.params.split_by in ("sample", "page"):
        return source.params.split_by == "page"
    return any(reader.keeps_pages_together for reader in readers(source))


def _gives_texts(source: Source) -> bool:
    """Return whether a source gives texts. This checks its settings, and refuses those that need classes."""
    reader = readers(source)[0]
    if reader.gives_texts and reader.rename:
        raise LakeError("it gives texts, and `rename` needs classes", "To change texts, use a dataset's `corrections`.")
    if reader.gives_texts and reader.fit_ink:
        raise LakeError("it gives lines of text, and `fit_ink` needs single symbols", "Remove it.")
    if reader.gives_texts and reader.label_model:
        raise LakeError("it gives lines of text, and `labels.model` only gives classes", "Remove it.")
    return reader.gives_texts


def _check_uses(params: Params, datasets: Mapping[str, Dataset]) -> None:
    """Refuse a training or a map of one of these datasets, if that has no classes."""
    uses = [(f"train.{name}", entry.dataset) for name, entry in params.train.items()]
    uses += [(f"embed.{name}", entry.dataset) for name, entry in params.embed.items()]
    for key, name in uses:
        if name in datasets:
            targets.of(datasets[name].spec).require_classes(f"`{key}`", name)


def _check_keep(dataset: Dataset) -> None:
    """Refuse a `keep` that asks for strokes where there are none, or that would publish a private source's files."""
    keep = dataset.spec.keep
    if not keep:
        return
    by_source = {source.name: readers(source) for source in dataset.sources}
    has_strokes = any(reader.has_strokes for layouts in by_source.values() for reader in layouts)
    if "strokes" in keep and not has_strokes:
        raise LakeError(f"datasets.{dataset.name} has no source of pen strokes", "Take `strokes` out of `keep`.")
    for name, layouts in by_source.items():
        kept = (reader for reader in layouts if reader.has_strokes or "original" in keep)
        if any(reader.hides_names and not reader.salts_names for reader in kept):
            cause = f"datasets.{dataset.name} cannot `keep` a private source's files, whose metadata may hold names"
            raise LakeError(cause, "Remove `keep`, or set `private: false` if the names may be known.", source=name)


def pick(kind: str, listed: Mapping[str, Named], names: Sequence[str] | None) -> list[Named]:
    """Return the entries of `listed` that `names` asks for, or all if it names none. `kind` is their params key."""
    for name in names or ():
        if name not in listed:
            cause = f"`{name}` is not under `{kind}` in the params file{did_you_mean(name, listed)}"
            raise LakeError(cause, f"Use one of {', '.join(listed)}, or add it there." if listed else "Add it there.")
    return [listed[name] for name in dict.fromkeys(names or listed)]
