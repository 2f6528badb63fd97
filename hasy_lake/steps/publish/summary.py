"""The summary of a published dataset, from which its card is written: its sources, and how it was cut."""

from collections.abc import Mapping
from typing import Any

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.lake import shapes, targets
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import (
    CorrectionsSummary,
    Curated,
    Cut,
    PublishedSource,
    PublishedSummary,
    RawSummary,
    SplitSummary,
)
from hasy_lake.pipeline.step import Inputs


def summarize(
    dataset: Dataset, rows: DatasetRows, raw: Mapping[str, Snapshot[RawSummary]], inputs: Inputs
) -> PublishedSummary:
    splits = rows.splits.summary
    is_renumbered = splits.curated and splits.curated.renumbered
    sources = [source for source in dataset.sources if source.name in splits.sources]
    is_relabelled = any(cut.curation.label for cut in cuts_to(dataset))
    cuts = []
    for cut in cuts_to(dataset):
        curated = inputs.table("splits" if cut is dataset else f"cut/{cut.name}", SplitSummary).summary.curated
        assert curated
        cuts.append(_describe_cut(cut, curated))
    return PublishedSummary(
        name=dataset.name,
        spec=dataset.spec.model_copy(update={"labels": "natural"} if is_renumbered else {}),
        seed=dataset.split.seed,
        test_share=dataset.split.test_share,
        stable=dataset.split.stable,
        stated=rows.normalized.summary.stated,
        names=rows.names,
        sources={
            source.name: _describe_source(source, raw[source.name].summary, rows, is_relabelled) for source in sources
        },
        corrections=_describe_suggestions(dataset, raw),
        carried=rows.carried,
        cuts=cuts,
    )


def cuts_to(dataset: Dataset) -> list[Dataset]:
    """List the curated datasets that lead to this one, each once, and ending with itself if it is curated."""
    earlier = {cut.name: cut for parent in dataset.parents for cut in cuts_to(parent)}
    return [*earlier.values(), dataset] if dataset.is_curated else []


def cut_settings(dataset: Dataset) -> list[object]:
    """Return every setting of a curated dataset that its own card, or that of a dataset cut from it, describes."""
    parents = {parent.name: parent.spec.recipe for parent in dataset.parents}
    return [
        dataset.name,
        parents,
        dataset.curation,
        dataset.split,
        dataset.is_redrawn,
        dataset.spec.folds,
        _corrector(dataset),
    ]


def source_settings(source: Source) -> dict[str, Any]:
    """Return what the card says of the way in which the params and the catalogue have a source read."""
    return {
        "expected_rows": source.entry.total_rows,
        "own_address": bool(source.params.url),
        "resplit": source.resplit,
        "has_official_split": source.is_catalogued and not isinstance(source.entry.rows, int),
        "partial": source.params.partial,
        "max_rejected": source.params.max_rejected,
    }


def _describe_source(source: Source, raw: RawSummary, rows: DatasetRows, is_relabelled: bool) -> PublishedSource:
    """Describe a source. `is_relabelled` says whether the setting `label` has put a column in place of its labels."""
    split = rows.splits.summary.sources[source.name]
    normalized, languages = rows.normalized.summary.sources[source.name], rows.normalized.summary.languages
    # In a mix of languages, a label's tens give the language as the dataset spells it.
    language = languages[next(iter(normalized.labels)) // 10] if languages else source.about.language
    return PublishedSource(
        about=source.about,
        language=language,
        split=split,
        ink=raw.ink,
        copy_read=raw.copy_read,
        counts=raw.counts,
        format=raw.format,
        renamed=raw.renamed,
        fit_ink=raw.fit_ink,
        has_strokes=raw.has_strokes,
        full_size=raw.full_size,
        left_out=normalized.left_out,
        labelled_by=raw.labelled_by,
        model_labels=sum(split.rows.values()) if raw.labelled_by and not is_relabelled else 0,
        **source_settings(source),
    )


def _describe_suggestions(dataset: Dataset, raw: Mapping[str, Snapshot[RawSummary]]) -> CorrectionsSummary | None:
    """Describe the corrections file whose suggestions are published beside the labels, if there is one."""
    listed = dataset.corrections
    if listed is None or listed.apply:
        return None
    # The file may name rows by their private names, and its checksum would let a reader test a guess.
    is_private = any(table.summary.hides_names for table in raw.values())
    return CorrectionsSummary(credit=listed.credit, sha256="" if is_private else listed.path.sha256())


def _describe_cut(dataset: Dataset, curated: Curated) -> Cut:
    """List a curated dataset's keys in the order in which they apply, each with the rows that it removed."""
    asked, changes = dataset.curation.model_dump(exclude_defaults=True), []

    def add(key: str, setting: object, counted_as: str | None = None) -> None:
        if setting:
            changes.append((key, _as_text(setting), curated.removed.get(counted_as or key, 0)))

    if len(dataset.parents) > 1:
        listed = ", ".join(shapes.of(parent.spec).with_recipe(parent.name, parent.spec) for parent in dataset.parents)
        add("from", f"{listed}; a row that is in two is taken from the first")
    if credit := _corrector(dataset):
        what = targets.of(dataset.spec).column + ("" if curated.corrected == 1 else "s")
        add("corrections", f"{curated.corrected:,} {what}, by {credit}")
    for key in ("label", "merge", "where", "classes"):
        add(key, asked.get(key))
    if dataset.is_redrawn or dataset.split.validation_share:
        uses_share = dataset.is_redrawn and not (dataset.split.test_where or dataset.spec.folds)
        shown = dataset.split.model_dump(exclude={"pin"} if uses_share else {"pin", "test_share"}, exclude_none=True)
        add("split", {key: value for key, value in shown.items() if value is not False})
    if dataset.pin:
        add("split.pin", f"{curated.pinned:,} rows keep the places that a file gives them")
    for flaw in asked.get("drop", ()):
        add("drop", flaw, counted_as=f"drop: {flaw}")
    add("per_class", asked.get("per_class"))
    parent = " and ".join(parent.name for parent in dataset.parents) or None
    return Cut(name=dataset.name, parent=parent, rows_before=curated.rows_before, changes=changes)


def _corrector(dataset: Dataset) -> str | None:
    """Return the credit of the corrections file that the dataset applies, if it applies one."""
    return dataset.corrections.credit if dataset.corrections and dataset.corrections.apply else None


def _as_text(setting: object) -> str:
    if isinstance(setting, dict):
        return "; ".join(f"{key}: {_as_text(value)}" for key, value in setting.items())
    return ", ".join(setting) if isinstance(setting, list) else str(setting)
