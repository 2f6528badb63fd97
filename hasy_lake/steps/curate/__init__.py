"""Curate: the `split` step of a curated dataset. It decides which rows stay, with their labels and their splits."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any, Self

from hasy_lake.audit.corrections import warn_of_undecided
from hasy_lake.errors import blame
from hasy_lake.lake import targets
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import Input, Job
from hasy_lake.steps.rows import pixel_tables
from hasy_lake.steps.split import Split

log = logging.getLogger(__name__)


class Curate(Split):
    """The step that takes the place of `Split` for a dataset whose params cut, relabel or redraw its rows."""

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [cls(name, dataset) for name, dataset in project.datasets.items() if dataset.is_curated]

    def settings(self) -> dict[str, Any]:
        dataset = self.dataset
        return (
            super().settings()
            | dataset.curation.model_dump()
            | {"redrawn": dataset.is_redrawn, "ink": dataset.spec.ink, "groups": dataset.grouped_by}
        )

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        dataset = self.dataset
        inputs = {**super().reads(lake), **pixel_tables(lake, dataset)}
        inputs |= {f"from/{parent.name}": lake.splits(parent.name) for parent in dataset.parents}
        if dataset.pin:
            inputs["pin"] = Files(dataset.pin, "Correct `split.pin`; it starts at the params file.")
        if dataset.corrections and dataset.corrections.apply:
            inputs["corrections"] = Files.of_corrections(dataset.corrections)
        # The raw tables have the writers' names, and the former ids that corrections may use.
        if dataset.split.by == "writer" or "corrections" in inputs:
            inputs |= {f"raw/{source.name}": lake.raw(source.name) for source in dataset.sources}
        return inputs

    def run(self, job: Job, output: Table[SplitSummary]) -> Contents:
        from hasy_lake.steps.curate.program import curate

        with blame(file=f"datasets.{self.name}"):
            return curate(job.spark, self.dataset, job.inputs, output)

    def check(self, output: Table[SplitSummary]) -> None:
        """Log how many rows each key removed, and the warnings. Nothing is refused here."""
        curated = output.open().summary.curated
        assert curated
        removed = [f"`{key}` removed {count:,}" for key, count in curated.removed.items() if count]
        log.info("%9s %s: %s", "", self.name, "; ".join([f"from {curated.rows_before:,} rows", *removed]))
        for warning in curated.warnings:
            log.warning("%s: %s", self.name, warning)
        if (listed := self.dataset.corrections) and listed.apply:
            warn_of_undecided(listed, self.name, targets.of(self.dataset.spec))
