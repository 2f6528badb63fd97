"""The user's settings, with every gap filled from the catalogue."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hasy_lake.catalog import entries, kinds, licenses
from hasy_lake.catalog.entries import About, DatasetEntry, Download, SourceEntry
from hasy_lake.errors import LakeError
from hasy_lake.params import AuditParams, Curation, DatasetParams, Params, SourceParams, SplitParams, did_you_mean
from hasy_lake.storage import Location


@dataclass(frozen=True)
class Source:
    """One entry of `sources`, joined with what the catalogue knows of it."""

    name: str
    params: SourceParams
    entry: SourceEntry
    """The source's entry in the catalogue, or an empty one for a source of the user's own."""
    about: About
    """The catalogue's description of the source, with what the user stated laid over it."""
    path: Location | None
    """Where the source's files are, or None if they are downloaded."""
    downloads: tuple[Download, ...]
    layouts: tuple[dict[str, Any], ...]
    """The settings of a format for each way in which the source's files may be arranged."""
    folder: Path
    """The folder that the source's relative paths start from."""

    @property
    def official_checksums(self) -> set[str]:
        """The checksums of the files that the collection's makers released."""
        return {file.sha256 for file in self.entry.downloads if file.sha256 and not file.repack}

    @property
    def repack_checksums(self) -> set[str]:
        """The checksums of other people's re-packs that the catalogue knows."""
        return {*self.entry.checksums, *(file.sha256 for file in self.entry.downloads if file.sha256 and file.repack)}

    @property
    def is_catalogued(self) -> bool:
        """Whether the source's files are read in a layout that the catalogue knows."""
        return bool(self.entry.all_layouts) and "format" not in (self.params.model_extra or {})

    @property
    def resplit(self) -> bool:
        """Whether the split that the source's files state is set aside, and a new one drawn."""
        return self.params.resplit or self.params.split_by in ("writer", "page")


@dataclass(frozen=True)
class CorrectionsFile:
    """A dataset's `corrections` block, with its path resolved."""

    path: Location
    credit: str
    apply: bool


@dataclass(frozen=True)
class Dataset:
    """One entry of `datasets`, with its sources and its parents resolved and every default filled in."""

    name: str
    spec: DatasetEntry
    """The dataset's entry in the catalogue, with the user's settings laid over it."""
    sources: tuple[Source, ...]
    split: SplitParams
    limits: AuditParams
    corrections: CorrectionsFile | None
    curation: Curation
    parents: tuple["Dataset", ...]
    """The datasets that this one is cut from, which `from` names."""
    is_redrawn: bool
    """Whether the dataset sets aside the split that its sources or its parents have."""
    allow: tuple[str, ...] = ()
    """The warnings that the user has understood."""
    pin: Location | None = None
    """The file that `split.pin` names."""

    @property
    def parent(self) -> "Dataset | None":
        """The only parent, whose stored pixels this dataset uses. With none or several, it stores its own."""
        return self.parents[0] if len(self.parents) == 1 else None

    @property
    def has_stable_writers(self) -> bool:
        """Whether its writers keep their numbers. Those are given in the dataset that reads the sources."""
        return all(parent.has_stable_writers for parent in self.parents) if self.parents else self.split.stable

    @property
    def grouped_by(self) -> str | None:
        """The column whose groups its split keeps together, whether it draws that split itself or inherits it."""
        if self.is_redrawn:
            return self.split.by
        return next(filter(None, (parent.grouped_by for parent in self.parents)), None)

    @property
    def is_curated(self) -> bool:
        """Whether any setting changes the rows, labels or split that the dataset's sources would give."""
        changes = (
            self.parents,
            self.pin,
            self.is_redrawn,
            self.split.validation_share,
            self.corrections and self.corrections.apply,
        )
        return any(changes) or any(self.curation.model_dump().values())


def resolve_source(name: str, params: SourceParams, folder: Path) -> Source:
    """Join one entry of `sources` with the catalogue. `folder` holds params.yaml, and relative paths start there."""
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


def resolve_dataset(
    name: str, params: Params, sources: dict[str, Source], folder: Path, with_texts: Collection[str] = ()
) -> Dataset:
    """Join one entry of `datasets` with the catalogue, the file's defaults and the dataset that it is cut from.

    `with_texts` names the sources that give texts, and not classes.
    """
    stated = params.datasets[name]
    parents = tuple(resolve_dataset(parent, params, sources, folder, with_texts) for parent in stated.parents)
    parts = {source: source in with_texts for source in stated.sources}
    holds_texts = kinds.holds_texts(name, stated, parts | {each.name: bool(each.spec.height) for each in parents})
    defaults = params.split
    if parents:
        # The file's `split` has been applied to the parents, so only the way of drawing is a default here.
        is_stable = defaults.stable or all(parent.split.stable for parent in parents)
        defaults = SplitParams(seed=defaults.seed, test_share=defaults.test_share, stable=is_stable)
    split = defaults.overridden(stated.split)
    sets_test_share = bool(parents and stated.split and "test_share" in stated.split.model_fields_set)
    catalogued = {source for source in stated.sources if sources[source].is_catalogued}
    spec = _spec(name, stated, parents, catalogued, holds_texts)
    # Asking for a test set overrides folds that come only from the catalogue or from a parent.
    if not stated.folds and (split.test_where or sets_test_share):
        spec = spec.model_copy(update={"folds": None})
    if spec.folds and (split.test_where or split.validation_share):
        cause = f"datasets.{name} has folds, and so no train or test for `validation_share` or `test_where`"
        raise LakeError(cause, "Leave `folds` out, and make one the test set with `test_where: fold = 1`.")
    is_redrawn = bool(split.by or split.test_where or sets_test_share or (parents and stated.folds))
    if parents and not is_redrawn:
        _check_inherited_split(name, stated, parents)
    inherited_sources = [source.name for parent in parents for source in parent.sources]
    corrections = None
    if stated.corrections:
        path = Location.parse(stated.corrections.path, folder)
        corrections = CorrectionsFile(path, stated.corrections.credit, stated.corrections.apply)
    return Dataset(
        name=name,
        spec=spec,
        sources=tuple(sources[source] for source in dict.fromkeys([*inherited_sources, *stated.sources])),
        split=split,
        limits=params.audit.overridden(stated.audit),
        corrections=corrections,
        curation=Curation(**stated.model_dump(include=set(Curation.model_fields))),
        parents=parents,
        is_redrawn=is_redrawn,
        allow=tuple(stated.allow),
        pin=Location.parse(split.pin, folder) if split.pin else None,
    )


def _spec(
    name: str, stated: DatasetParams, parents: Sequence[Dataset], catalogued_sources: set[str], holds_texts: bool
) -> DatasetEntry:
    """Lay the user's settings over the catalogue's entry for a dataset, or over what it inherits from its parents."""
    if parents:
        entry = _inherited_spec(name, parents)
    else:
        own = DatasetEntry(title=name)
        if holds_texts:
            own = DatasetEntry(title=name, summary=entries.TEXTS_SUMMARY, height=kinds.LINE_HEIGHT, ink="dark")
        entry = entries.dataset_entry(name) or own
        if entry.only_with not in (None, *catalogued_sources) or bool(entry.height) != holds_texts:
            entry = own  # The user's dataset only shares its name with the catalogue's.
    chosen = stated.model_dump(include=set(DatasetEntry.model_fields), exclude_none=True)
    return DatasetEntry.model_validate(entry.model_dump() | chosen)


def _inherited_spec(name: str, parents: Sequence[Dataset]) -> DatasetEntry:
    """Return the settings that a dataset takes from its parents. Several must agree in the size and ink of images."""
    first, *others = (parent.spec for parent in parents)
    keys = {"size", "height", "ink", "recipe", "labels", "languages", "folds", "citation", "keep"}
    inherited = first.model_dump(include=keys)
    for parent in parents[1:]:
        if (parent.spec.size, parent.spec.height, parent.spec.ink) != (first.size, first.height, first.ink):
            shapes = [
                f"{each.name} has {each.spec.height or each.spec.size} pixels and {each.spec.ink} ink"
                for each in (parents[0], parent)
            ]
            cause = f"datasets.{name} cannot mix its datasets: {', and '.join(shapes)}"
            raise LakeError(cause, f"Give them one `{'height' if first.height else 'size'}` and `ink`.")
    if others:
        # The parents' classes are joined by name, so the first one's way of numbering them cannot be kept.
        inherited |= {"labels": "natural", "languages": []}
        inherited["keep"] = [kept for kept in first.keep if all(kept in other.keep for other in others)]
        for key in ("folds", "citation"):
            if any(other.model_dump()[key] != inherited[key] for other in others):
                del inherited[key]
    return DatasetEntry(title=name, **inherited)


def _check_inherited_split(name: str, stated: DatasetParams, parents: Sequence[Dataset]) -> None:
    """Refuse settings that cannot hold for a dataset which keeps the split of its parents."""
    fix = "Draw a new split for it, with `split: {test_share: 0.2}` or `folds`"
    if len({parent.spec.folds for parent in parents}) > 1:
        kinds = (f"{each.name} has {f'{each.spec.folds} folds' if each.spec.folds else 'no folds'}" for each in parents)
        raise LakeError(f"datasets.{name} cannot keep the splits of its datasets: {', '.join(kinds)}", f"{fix}.")
    asked = stated.split or SplitParams()
    unstable = [parent.name for parent in parents if not parent.split.stable]
    if asked.stable and unstable:
        cause = f"datasets.{name} keeps the split of {unstable[0]}, in which rows may move, so it cannot be `stable`"
        raise LakeError(cause, f"{fix}, or set `stable` for {unstable[0]}.")


def missing_setting(source: Source, key: str) -> LakeError:
    """Return the error for a source outside the catalogue that lacks `key`. Its name may be a misspelling."""
    return LakeError(
        f"it has no `{key}`, and is not in the catalogue{did_you_mean(source.name, entries.names('sources'))}",
        "Correct its name, or give it `path` (or `url`), `format` and `ink`.",
        source=source.name,
    )


def _about(entry: SourceEntry, params: SourceParams) -> About:
    """Lay the user's title, credit and so on over the catalogue's, with the terms that the settings bring in."""
    stated = params.model_dump(include=set(About.model_fields), exclude_none=True)
    for case in entry.terms_if:
        if str((params.model_extra or {}).get(case.setting)).lower() == case.value:
            stated["terms"] = case.terms
    return entry.about.model_copy(update=stated)


def _layouts(entry: SourceEntry, params: SourceParams) -> tuple[dict[str, Any], ...]:
    """Return the catalogue's layouts with the user's settings laid over each, or the user's own layout alone."""
    format_settings = params.model_extra or {}
    if "format" in format_settings or not entry.all_layouts:
        return (format_settings,)
    return tuple(layout | format_settings for layout in entry.all_layouts)


def _download_from(url: str, entry: SourceEntry, params: SourceParams) -> Download:
    """Return the download at the user's `url`, with the checksum of the catalogue's file that it stands for.

    It stands for the file of the same name, or for the only file if the user and the catalogue each list just one.
    """
    file = Download(url=url)
    is_only_file = len(entry.downloads) == len(params.url) == 1 and not params.partial
    known = next((listed for listed in entry.downloads if listed.name == file.name or is_only_file), file)
    return file.model_copy(update={"sha256": known.sha256})


def _downloads(entry: SourceEntry, params: SourceParams) -> tuple[Download, ...]:
    """Return the files to download, from the user's `url` or the catalogue, with their checksums and mirrors."""
    files = [_download_from(url, entry, params) for url in params.url] or entry.downloads
    names = [file.name for file in files]
    if len(set(names)) < len(names):
        raise LakeError("two addresses under `url` end in the same file name", "Download them, and use `path`.")
    checksums = params.sha256
    if isinstance(checksums, list):
        if len(checksums) != len(files):
            raise LakeError(f"{len(checksums)} `sha256` for {len(files)} files", "Give one for each file, in order.")
        checksums = dict(zip(names, checksums, strict=True))
    if unknown := sorted(set(checksums) - set(names)):
        raise LakeError(f"`sha256` names {unknown[0]}, which is not downloaded", f"Name one of {names}.")
    return tuple(
        Download(
            url=file.url,
            sha256=checksums.get(file.name, file.sha256),
            mirrors=(*(f"{base.rstrip('/')}/{quote(file.name)}" for base in params.mirrors), *file.mirrors),
        )
        for file in files
    )
