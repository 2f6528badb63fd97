"""Publish: the normalized pixels and their splits become a folder that `datasets.load_dataset` reads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from hasy_lake.audit import balance
from hasy_lake.audit.corrections import warn_of_undecided
from hasy_lake.lake import targets
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import PublishedSummary, RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.reuse import Reuse
from hasy_lake.pipeline.step import DatasetStep, Input, Job, Output
from hasy_lake.steps.publish.summary import cut_settings, cuts_to, source_settings, summarize
from hasy_lake.steps.rows import open_rows, row_tables
from hasy_lake.storage import Location

TERMS = {"terms", "permission"}


@dataclass(frozen=True, eq=False)
class Publish(DatasetStep[Table[PublishedSummary]]):
    earlier_splits: Location
    """The folder in which it saves the split that it replaces, if rows move."""

    kind = "publish"

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [cls(name, dataset, project.lake.earlier_splits) for name, dataset in project.datasets.items()]

    def settings(self) -> dict[str, Any]:
        dataset = self.dataset
        return {
            **dataset.spec.model_dump(),
            "split": dataset.split,
            "audit": dataset.limits,
            "cuts": [cut_settings(cut) for cut in cuts_to(dataset)],
            "corrections": dataset.corrections and dataset.corrections.credit,
            "sources": {
                source.name: [source_settings(source), source.about.model_dump(exclude=TERMS)]
                for source in dataset.sources
            },
            # These stand apart because `push` takes them from the params, so a new permission needs no rebuild.
            "terms": {source.name: source.about.model_dump(include=TERMS) for source in dataset.sources},
        }

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        inputs: dict[str, Input] = {f"raw/{source.name}": lake.raw(source.name) for source in self.dataset.sources}
        if listed := self.dataset.corrections:
            inputs["corrections"] = Files.of_corrections(listed)
        # The card says how many rows each earlier cut removed.
        inputs |= {f"cut/{cut.name}": lake.splits(cut.name) for cut in cuts_to(self.dataset)[:-1]}
        return inputs | row_tables(lake, self.dataset)

    def gates(self, lake: Lake) -> Sequence[Output]:
        return [lake.audit(self.name)] if self.dataset.limits.model_dump(exclude_none=True) else []

    def writes(self, lake: Lake) -> Table[PublishedSummary]:
        return lake.published(self.name)

    def run(self, job: Job, output: Table[PublishedSummary]) -> Contents:
        from hasy_lake.steps.publish.moves import warn_of_moves
        from hasy_lake.steps.publish.shards import publish

        rows = open_rows(job.inputs)
        raw = {source.name: job.inputs.table(f"raw/{source.name}", RawSummary) for source in self.dataset.sources}
        summary = summarize(self.dataset, rows, raw, job.inputs)
        contents = publish(job.spark, self.dataset, summary, rows, raw, output, Reuse(output, job.provenance))
        warn_of_moves(job.spark, self.dataset, output, contents, self.earlier_splits)
        return contents

    def check(self, output: Table[PublishedSummary]) -> None:
        balance.warn(self.dataset, output.open().summary)
        if (listed := self.dataset.corrections) and not listed.apply:
            warn_of_undecided(listed, self.name, targets.of(self.dataset.spec))
