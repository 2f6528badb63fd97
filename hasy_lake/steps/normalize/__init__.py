"""Normalize: every sample of a dataset becomes gray pixels of the dataset's shape, with its label or its text."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from hasy_lake.catalog import symbols
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import NormalizedSummary, RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.reuse import Reuse
from hasy_lake.pipeline.step import DatasetStep, Job
from hasy_lake.pipeline.warnings import warn_of


class Normalize(DatasetStep[Table[NormalizedSummary]]):
    kind = "normalize"

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [step for step in super().over(project) if not step.dataset.parents]

    def settings(self) -> dict[str, Any]:
        spec, sources = self.dataset.spec, self.dataset.sources
        keys = {"size", "height", "ink", "recipe", "labels", "languages", "further_languages", "new_classes_only"}
        return spec.model_dump(include=keys) | {
            "sources": {
                source.name: [source.about.language, source.entry.shared_writers, source.is_catalogued]
                for source in sources
            },
            "stable": self.dataset.split.stable,
            "symbols": symbols.digest() if spec.labels == "symbols" else None,
        }

    def reads(self, lake: Lake) -> Mapping[str, Table[RawSummary]]:
        return {source.name: lake.raw(source.name) for source in self.dataset.sources}

    def writes(self, lake: Lake) -> Table[NormalizedSummary]:
        return lake.normalized(self.name)

    def run(self, job: Job, output: Table[NormalizedSummary]) -> Contents:
        from hasy_lake.steps.normalize.shards import normalize

        raw = {source.name: job.inputs.table(source.name, RawSummary) for source in self.dataset.sources}
        return normalize(job.spark, self.dataset, raw, output, Reuse(output, job.provenance))

    def check(self, output: Table[NormalizedSummary]) -> None:
        for source in self.dataset.sources:
            warn_of(source, output.open().summary.sources[source.name].warnings)
