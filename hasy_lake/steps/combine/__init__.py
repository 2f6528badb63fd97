"""Combine: the `normalize` step of a dataset that is `from` several others. It copies their rows into one table."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import NormalizedSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.reuse import Reuse
from hasy_lake.pipeline.step import DatasetStep, Input, Job
from hasy_lake.steps.rows import open_rows, row_tables


class Combine(DatasetStep[Table[NormalizedSummary]]):
    kind = "normalize"

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [step for step in super().over(project) if len(step.dataset.parents) > 1]

    def settings(self) -> dict[str, Any]:
        return {"from": [parent.name for parent in self.dataset.parents]}

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        return {
            f"{parent.name}/{name}": table
            for parent in self.dataset.parents
            for name, table in row_tables(lake, parent).items()
        }

    def writes(self, lake: Lake) -> Table[NormalizedSummary]:
        return lake.normalized(self.name)

    def run(self, job: Job, output: Table[NormalizedSummary]) -> Contents:
        from hasy_lake.steps.combine.shards import combine

        parents = {parent.name: open_rows(job.inputs.under(parent.name)) for parent in self.dataset.parents}
        return combine(job.spark, parents, output, Reuse(output, job.provenance))
