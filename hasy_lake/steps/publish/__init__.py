"""Publish: the normalized pixels and their splits become a folder that `datasets.load_dataset` reads."""

from collections.abc import Mapping, Sequence
from typing import Any

from hasy_lake.audit import balance
from hasy_lake.audit.corrections import warn_of_undecided
from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.summaries import (
    CorrectionsSummary,
    Cut,
    PublishedSource,
    PublishedSummary,
    RawSummary,
    SplitSummary,
)
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.step import DatasetStep, Input, Inputs, Job, Output
from hasy_lake.steps.rows import open_rows, row_tables

TERMS = {"terms", "permission"}


class Publish(DatasetStep[Table[PublishedSummary]]):
    kind = "publish"

    def settings(self) -> dict[str, Any]:
        dataset = self.dataset
        return {
            **dataset.spec.model_dump(),
            "split": dataset.split,
            "audit": dataset.limits,
            "cuts": [
                [
                    each.name,
                    each.parent and each.parent.name,
                    each.curation,
                    each.split,
                    each.is_redrawn,
                    each.spec.folds,
                    _applied(each),
                ]
                for each in _line(dataset)
            ],
            "corrections": dataset.corrections and dataset.corrections.credit,
            "sources": {s.name: [_stated(s), s.about.model_dump(exclude=TERMS)] for s in dataset.sources},
            # These stand apart because `push` takes them from the params, so a new permission needs no rebuild.
            "terms": {s.name: s.about.model_dump(include=TERMS) for s in dataset.sources},
        }

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        inputs: dict[str, Input] = {f"raw/{source.name}": lake.raw(source.name) for source in self.dataset.sources}
        if listed := self.dataset.corrections:
            inputs["corrections"] = Files.of_corrections(listed)
        # The card says how many rows each earlier cut removed.
        inputs |= {f"cut/{each.name}": lake.splits(each.name) for each in _line(self.dataset.parent)}
        return inputs | row_tables(lake, self.dataset)

    def gates(self, lake: Lake) -> Sequence[Output]:
        return [lake.audit(self.name)] if self.dataset.limits.model_dump(exclude_none=True) else []

    def writes(self, lake: Lake) -> Table[PublishedSummary]:
        return lake.published(self.name)

    def run(self, job: Job, output: Table[PublishedSummary]) -> Contents:
        from hasy_lake.steps.publish.shards import publish

        rows = open_rows(job.inputs)
        raw = {source.name: job.inputs.table(f"raw/{source.name}", RawSummary) for source in self.dataset.sources}
        return publish(job.spark, self.dataset, self._summary(job.inputs, rows), rows, raw, output)

    def check(self, output: Table[PublishedSummary]) -> None:
        balance.warn(self.dataset, output.open().summary)
        if (listed := self.dataset.corrections) and not listed.apply:
            warn_of_undecided(listed, self.name)

    def _corrections(self, inputs: Inputs) -> CorrectionsSummary | None:
        """Describe the list whose suggestions are published beside the labels."""
        if (listed := self.dataset.corrections) is None or listed.apply:
            return None
        raw = (inputs.table(f"raw/{source.name}", RawSummary).summary for source in self.dataset.sources)
        is_private = any(summary.hides_names for summary in raw)
        return CorrectionsSummary(credit=listed.credit, sha256="" if is_private else listed.path.sha256())

    def _summary(self, inputs: Inputs, rows: DatasetRows) -> PublishedSummary:
        dataset = self.dataset
        classes, splits = rows.normalized.summary, rows.splits.summary

        def describe(source: Source) -> PublishedSource:
            raw = inputs.table(f"raw/{source.name}", RawSummary).summary
            label = next(iter(classes.sources[source.name].labels))
            return PublishedSource(
                about=source.about,
                language=classes.languages[label // 10] if classes.languages else source.about.language,
                split=splits.sources[source.name],
                **{name: getattr(raw, name) for name in ("ink", "copy_read", "counts", "format", "renamed")},
                fit_ink=raw.fit_ink,
                has_strokes=raw.has_strokes,
                full_size=raw.full_size,
                left_out=classes.sources[source.name].left_out,
                **_stated(source),
            )

        is_renumbered = splits.curated and splits.curated.renumbered
        return PublishedSummary(
            name=dataset.name,
            spec=dataset.spec.model_copy(update={"labels": "natural"} if is_renumbered else {}),
            seed=dataset.split.seed,
            test_share=dataset.split.test_share,
            names=rows.names,
            sources={source.name: describe(source) for source in dataset.sources if source.name in splits.sources},
            corrections=self._corrections(inputs),
            carried=rows.carried,
            cuts=[self._cut(each, inputs) for each in _line(dataset)],
        )

    def _cut(self, dataset: Dataset, inputs: Inputs) -> Cut:
        table = "splits" if dataset is self.dataset else f"cut/{dataset.name}"
        curated = inputs.table(table, SplitSummary).summary.curated
        assert curated
        asked = dataset.curation.model_dump(exclude_defaults=True)
        settings = {"corrections": _applied(dataset) and f"{curated.corrected:,} labels, by {_applied(dataset)}"}
        settings |= {key: asked.get(key) for key in ("label", "merge", "where", "classes")}
        if dataset.is_redrawn or dataset.split.validation_share:
            unused = (
                {"test_share"} if dataset.split.test_where or dataset.spec.folds or not dataset.is_redrawn else set()
            )
            settings["split"] = _as_typed(dataset.split.model_dump(exclude=unused, exclude_none=True))
        changes = [(key, _as_typed(value), curated.removed.get(key, 0)) for key, value in settings.items() if value]
        changes += [("drop", flaw, curated.removed.get(f"drop: {flaw}", 0)) for flaw in asked.get("drop", ())]
        if "per_class" in asked:
            changes.append(("per_class", _as_typed(asked["per_class"]), curated.removed.get("per_class", 0)))
        parent = dataset.parent.name if dataset.parent else None
        return Cut(name=dataset.name, parent=parent, rows_before=curated.rows_before, changes=changes)


def _line(dataset: Dataset | None) -> list[Dataset]:
    """The curated datasets that lead to this one, and itself."""
    return [*_line(dataset.parent), dataset] if dataset and dataset.is_curated else []


def _applied(dataset: Dataset) -> str | None:
    return dataset.corrections.credit if dataset.corrections and dataset.corrections.apply else None


def _as_typed(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_as_typed(each)}" for key, each in value.items())
    return ", ".join(value) if isinstance(value, list) else str(value)


def _stated(source: Source) -> dict[str, Any]:
    """How params.yaml and the catalogue have a source read, for the card."""
    stated = {
        "expected_rows": source.entry.total_rows,
        "own_address": bool(source.params.url),
        "resplit": source.resplit,
        "has_official_split": source.is_catalogued and not isinstance(source.entry.rows, int),
    }
    return stated | source.params.model_dump(include={"partial", "max_rejected"})
