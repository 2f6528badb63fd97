"""Publish: the normalized pixels and their splits become a folder that `datasets.load_dataset` reads."""

from collections.abc import Mapping, Sequence
from typing import Any

from hasy_lake.catalog.resolve import Source
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.summaries import CorrectionsSummary, PublishedSource, PublishedSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.step import DatasetStep, Input, Job, Output

TERMS = {"terms", "permission"}


class Publish(DatasetStep):
    kind = "publish"

    def settings(self) -> dict[str, Any]:
        dataset = self.dataset
        return {
            **dataset.spec.model_dump(),
            "split": dataset.split,
            "audit": dataset.limits,
            "corrections": dataset.corrections and dataset.corrections.credit,
            "sources": {s.name: [_stated(s), s.about.model_dump(exclude=TERMS)] for s in dataset.sources},
            # These stand apart because `push` takes them from the params, so a new permission needs no rebuild.
            "terms": {s.name: s.about.model_dump(include=TERMS) for s in dataset.sources},
        }

    def reads(self) -> Mapping[str, Input]:
        inputs: dict[str, Input] = {f"raw/{source.name}": self.lake.raw(source.name) for source in self.dataset.sources}
        if listed := self.dataset.corrections:
            inputs["corrections"] = Files(listed.path, "Correct `corrections.path`; it starts at the params file.")
        return inputs | {"normalized": self.lake.normalized(self.name), "splits": self.lake.splits(self.name)}

    def gates(self) -> Sequence[Output]:
        return [self.lake.audit(self.name)] if self.dataset.limits.model_dump(exclude_none=True) else []

    def writes(self) -> Table[PublishedSummary]:
        return self.lake.published(self.name)

    def run(self, job: Job) -> Contents:
        from hasy_lake.steps.publish.shards import publish

        return publish(job.spark, self.dataset, self._summary(), self.lake)

    def _summary(self) -> PublishedSummary:
        dataset, rows, listed = self.dataset, self.lake.rows(self.name), self.dataset.corrections
        classes = rows.normalized.summary

        def describe(source: Source) -> PublishedSource:
            raw, label = self.lake.raw(source.name).open().summary, next(iter(classes.sources[source.name].labels))
            return PublishedSource(
                about=source.about,
                language=classes.languages[label // 10] if classes.languages else source.about.language,
                ink=raw.ink,
                copy_read=raw.copy_read,
                counts=raw.counts,
                split=rows.splits.summary.sources[source.name],
                **_stated(source),
            )

        return PublishedSummary(
            name=dataset.name,
            spec=dataset.spec,
            seed=dataset.split.seed,
            test_share=dataset.split.test_share,
            names=classes.names,
            sources={source.name: describe(source) for source in dataset.sources},
            corrections=listed and CorrectionsSummary(credit=listed.credit, sha256=listed.path.sha256()),
        )


def _stated(source: Source) -> dict[str, Any]:
    """How params.yaml and the catalogue have a source read, for the card."""
    stated = {
        "expected_rows": source.entry.total_rows,
        "own_address": bool(source.params.url),
        "resplit": source.resplit,
    }
    return stated | source.params.model_dump(include={"partial", "max_rejected"})
