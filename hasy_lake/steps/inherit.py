"""Inherit: the `normalize` step of a dataset that is cut `from` another. Its table points at the other's pixels."""

from collections.abc import Iterable, Mapping
from typing import Self

from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import NormalizedSummary, PixelsReference
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import DatasetStep, Input, Job


class Inherit(DatasetStep[Table[NormalizedSummary]]):
    kind = "normalize"
    needs_spark = False

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [step for step in super().over(project) if step.dataset.parent]

    @property
    def parent(self) -> str:
        assert self.dataset.parent
        return self.dataset.parent.name

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        return {f"{self.parent}/normalized": lake.normalized(self.parent), "parent": lake.splits(self.parent)}

    def writes(self, lake: Lake) -> Table[NormalizedSummary]:
        return lake.normalized(self.name)

    def run(self, job: Job, output: Table[NormalizedSummary]) -> Contents:
        parent = job.inputs.table(f"{self.parent}/normalized", NormalizedSummary)
        pointer = parent.summary.pixels_in or PixelsReference(dataset=self.parent, digest=parent.manifest.digest)
        return Contents(parent.summary.model_copy(update={"pixels_in": pointer}))
