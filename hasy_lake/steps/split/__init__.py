"""Split: each row's split or fold, and the rows that share its pixels. No pixel is read."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.project import Project, keeps_pages_together
from hasy_lake.pipeline.reuse import Reuse
from hasy_lake.pipeline.step import DatasetStep, Input, Job


class Split(DatasetStep[Table[SplitSummary]]):
    kind = "split"

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [step for step in super().over(project) if not step.dataset.is_curated]

    def settings(self) -> dict[str, Any]:
        sources = {
            source.name: source.params.model_dump(include={"resplit", "split_by"}) for source in self.dataset.sources
        }
        by_page = [source.name for source in self.dataset.sources if keeps_pages_together(source)]
        drawing = {"folds": self.dataset.spec.folds, "sources": sources, "by page": by_page}
        return self.dataset.split.model_dump() | drawing

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        # A split by writer is drawn from the writers' own names, which only the raw table has.
        by_writer = [source.name for source in self.dataset.sources if source.params.split_by == "writer"]
        named = {f"raw/{name}": lake.raw(name) for name in by_writer}
        return {"normalized": lake.normalized(self.name), **named}

    def writes(self, lake: Lake) -> Table[SplitSummary]:
        return lake.splits(self.name)

    def run(self, job: Job, output: Table[SplitSummary]) -> Contents:
        from hasy_lake.steps.split.assign import split

        return split(job.spark, self.dataset, job.inputs, output, Reuse(output, job.provenance))
