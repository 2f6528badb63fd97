"""The user's settings, with every gap filled from the catalogue."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hasy_lake.catalog import entries, licenses
from hasy_lake.catalog.entries import About, DatasetEntry, Download, SourceEntry
from hasy_lake.errors import LakeError
from hasy_lake.params import AuditParams, Curation, DatasetParams, Params, SourceParams, SplitParams, did_you_mean
from hasy_lake.storage import Location


@dataclass(frozen=True)
class Source:
    name: str
    params: SourceParams
    entry: SourceEntry
    about: About
    path: Location | None
    downloads: tuple[Download, ...]
    layouts: tuple[dict[str, Any], ...]
    folder: Path
    """Where its relative paths start."""

    @property
    def official_checksums(self) -> set[str]:
        return {file.sha256 for file in self.entry.downloads if file.sha256 and not file.repack}

    @property
    def repack_checksums(self) -> set[str]:
        return {*self.entry.checksums, *(file.sha256 for file in self.entry.downloads if file.sha256 and file.repack)}

    @property
    def is_catalogued(self) -> bool:
        """Whether its files are read in a layout that the catalogue knows."""
        return bool(self.entry.all_layouts) and "format" not in (self.params.model_extra or {})

    @property
    def resplit(self) -> bool:
        return self.params.resplit or self.params.split_by == "writer"


@dataclass(frozen=True)
class CorrectionsFile:
    path: Location
    credit: str
    apply: bool


@dataclass(frozen=True)
class Dataset:
    name: str
    spec: DatasetEntry
    sources: tuple[Source, ...]
    split: SplitParams
    limits: AuditParams
    corrections: CorrectionsFile | None
    curation: Curation
    parent: "Dataset | None"
    is_redrawn: bool
    """Whether it sets aside the split that its sources or its parent have."""
    allow: tuple[str, ...] = ()

    @property
    def is_curated(self) -> bool:
        changes = (
            self.parent,
            self.is_redrawn,
            self.split.validation_share,
            self.corrections and self.corrections.apply,
        )
        return any(changes) or any(self.curation.model_dump().values())


def resolve_source(name: str, params: SourceParams, folder: Path) -> Source:
    """`folder` is where params.yaml lies, which relative paths start from."""
    terms = {"terms": licenses.terms_of(params.license)} if params.license else {}
    # A catalogue source keeps its makers' terms, whatever `license` says. Only their `permission` lifts those.
    entry = entries.source_entry(name)
    if entry is None or (entry.since > 1 and "format" in (params.model_extra or {})):
        entry = SourceEntry(about=About(title=name).model_copy(update=terms))
    if params.path is not None and params.url:
        raise LakeError("both `path` and `url` are set", "Keep one of them.")
    path = None if params.path is None else Location.parse(params.path, folder)
    downloads = () if path else _downloads(entry, params)
    return Source(name, params, entry, _about(entry, params), path, downloads, _layouts(entry, params), folder)


def resolve_dataset(name: str, params: Params, sources: dict[str, Source], folder: Path) -> Dataset:
    own = params.datasets[name]
    parent = resolve_dataset(own.parent, params, sources, folder) if own.parent else None
    # The file's `split` has been applied to the parent. Only its seed and its share are defaults here.
    general = SplitParams(seed=params.split.seed, test_share=params.split.test_share) if parent else params.split
    split, listed = general.overridden(own.split), own.corrections
    has_share = bool(parent and own.split and "test_share" in own.split.model_fields_set)
    spec = _spec(name, own, parent, {each for each in own.sources if sources[each].is_catalogued})
    if not own.folds and (split.test_where or has_share):
        spec = spec.model_copy(update={"folds": None})
    if spec.folds and (split.test_where or split.validation_share):
        cause = f"datasets.{name} has folds, and so no train or test for `validation_share` or `test_where`"
        raise LakeError(cause, "Leave `folds` out, and make one the test set with `test_where: fold = 1`.")
    return Dataset(
        name,
        spec,
        parent.sources if parent else tuple(sources[source] for source in own.sources),
        split,
        params.audit.overridden(own.audit),
        CorrectionsFile(Location.parse(listed.path, folder), listed.credit, listed.apply) if listed else None,
        Curation(**own.model_dump(include=set(Curation.model_fields))),
        parent,
        is_redrawn=bool(split.by or split.test_where or has_share or (parent and own.folds)),
        allow=tuple(own.allow),
    )


def _spec(name: str, own: DatasetParams, parent: Dataset | None, catalogued: set[str]) -> DatasetEntry:
    if parent:
        inherited = {"size", "ink", "recipe", "labels", "languages", "folds", "citation", "keep"}
        entry = DatasetEntry(title=name, **parent.spec.model_dump(include=inherited))
    else:
        entry = entries.dataset_entry(name) or DatasetEntry(title=name)
        entry = entry if entry.only_with in (None, *catalogued) else DatasetEntry(title=name)
    chosen = own.model_dump(include=set(DatasetEntry.model_fields), exclude_none=True)
    return DatasetEntry.model_validate(entry.model_dump() | chosen)


def missing_setting(source: Source, key: str) -> LakeError:
    """The error for a source outside the catalogue that says too little; its name may be a slip."""
    return LakeError(
        f"it has no `{key}`, and is not in the catalogue{did_you_mean(source.name, entries.names('sources'))}",
        "Correct its name, or give it `path` (or `url`), `format` and `ink`.",
        source=source.name,
    )


def _about(entry: SourceEntry, params: SourceParams) -> About:
    stated = params.model_dump(include=set(About.model_fields), exclude_none=True)
    for case in entry.terms_if:
        if str((params.model_extra or {}).get(case.setting)).lower() == case.value:
            stated["terms"] = case.terms
    return entry.about.model_copy(update=stated)


def _layouts(entry: SourceEntry, params: SourceParams) -> tuple[dict[str, Any], ...]:
    own = params.model_extra or {}
    if "format" in own or not entry.all_layouts:
        return (own,)
    return tuple(layout | own for layout in entry.all_layouts)


def _at(url: str, entry: SourceEntry, params: SourceParams) -> Download:
    """Another address for a file of the catalogue keeps its checksum. It is told by its name, or by being alone."""
    file = Download(url=url)
    is_the_one = len(entry.downloads) == len(params.url) == 1 and not params.partial
    known = next((own for own in entry.downloads if own.name == file.name or is_the_one), file)
    return file.model_copy(update={"sha256": known.sha256})


def _downloads(entry: SourceEntry, params: SourceParams) -> tuple[Download, ...]:
    files = [_at(url, entry, params) for url in params.url] or entry.downloads
    names = [file.name for file in files]
    if len(set(names)) < len(names):
        raise LakeError("two addresses under `url` end in the same file name", "Download them, and use `path`.")
    pins = params.sha256
    if isinstance(pins, list):
        if len(pins) != len(files):
            raise LakeError(f"{len(pins)} `sha256` for {len(files)} files", "Give one for each file, in order.")
        pins = dict(zip(names, pins, strict=True))
    if strays := sorted(set(pins) - set(names)):
        raise LakeError(f"`sha256` names {strays[0]}, which is not downloaded", f"Name one of {names}.")
    return tuple(
        Download(
            url=file.url,
            sha256=pins.get(file.name, file.sha256),
            mirrors=(*(f"{base.rstrip('/')}/{quote(file.name)}" for base in params.mirrors), *file.mirrors),
        )
        for file in files
    )
