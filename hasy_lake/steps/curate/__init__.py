"""In place of split, for a curated dataset: which rows it keeps, with their labels and their splits."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any, Self

from hasy_lake.errors import blame
from hasy_lake.lake.manifest import Contents
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import Input, Job
from hasy_lake.steps.split import Split

log = logging.getLogger(__name__)


class Curate(Split):
    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [cls(project.lake, name, dataset) for name, dataset in project.datasets.items() if dataset.is_curated]

    def settings(self) -> dict[str, Any]:
        return super().settings() | self.dataset.curation.model_dump() | {"redrawn": self.dataset.is_redrawn}

    def reads(self) -> Mapping[str, Input]:
        dataset, inputs = self.dataset, dict(super().reads())
        if dataset.parent:
            inputs["parent"] = self.lake.splits(dataset.parent.name)
        if dataset.split.by == "writer":
            inputs |= {f"raw/{source.name}": self.lake.raw(source.name) for source in dataset.sources}
        if dataset.corrections and dataset.corrections.apply:
            inputs["corrections"] = Files.of_corrections(dataset.corrections)
        return inputs

    def run(self, job: Job) -> Contents:
        from hasy_lake.steps.curate.program import curate

        with blame(file=f"datasets.{self.name}"):
            return curate(job.spark, self.dataset, self.lake)

    def check(self) -> None:
        curated = self.writes().open().summary.curated
        assert curated
        removed = [f"`{key}` removed {count:,}" for key, count in curated.removed.items()]
        log.info("%9s %s: %s", "", self.name, "; ".join([f"from {curated.rows_before:,} rows", *removed]))
        for warning in curated.warnings:
            log.warning("%s: %s", self.name, warning)
