"""Audit: a dataset's statistics and findings, held against its limits."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from hasy_lake.audit import limits
from hasy_lake.errors import LakeError
from hasy_lake.lake import targets
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import AuditSummary, GuessSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline import results
from hasy_lake.pipeline.step import AnyStep, DatasetStep, Input, Job
from hasy_lake.steps.guess import Guess
from hasy_lake.steps.rows import open_rows, row_tables
from hasy_lake.storage import Location


@dataclass(frozen=True, eq=False)
class Audit(DatasetStep[Table[AuditSummary]]):
    """The audit of one dataset. With `enforces_limits`, the step fails if the dataset is past one of its limits."""

    model: Location | None = None
    """The folder of the training that judges the labels. By default, the lake's best classifier does."""
    enforces_limits: bool = True

    kind = "audit"
    in_build = False

    def settings(self) -> dict[str, Any]:
        named = {"model": str(self.model)} if self.model else {}
        dataset = self.dataset
        # The warning of an uneven split is not given if these settings asked for one, so they bear on the result.
        asked = {"test_share": dataset.split.test_share, "per_class": dataset.curation.per_class}
        return dataset.limits.model_dump() | {"ink": dataset.spec.ink} | asked | named

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        return row_tables(lake, self.dataset)

    def prepared_by(self, lake: Lake) -> Sequence[Guess]:
        if self.model:
            targets.of(self.dataset.spec).require_classes("`--model`", self.name)
            return [Guess.of(lake, self.dataset, results.named_classifier(lake, self.name, self.model))]
        best = results.best_classifier(lake, self.name)
        return [Guess.of(lake, self.dataset, best)] if best else []

    def discovers(self, lake: Lake) -> Mapping[str, Input]:
        guesses = self.prepared_by(lake)
        return {"guesses": guesses[0].writes(lake)} if guesses else {}

    def follows(self, other: AnyStep) -> bool:
        # A model counts only once the rows that it learnt from are published.
        return other.kind == "train" or (other.kind, other.name) == ("publish", self.name)

    def writes(self, lake: Lake) -> Table[AuditSummary]:
        return lake.audit(self.name)

    def run(self, job: Job, output: Table[AuditSummary]) -> Contents:
        from hasy_lake.audit import of_classes, of_texts

        rows = open_rows(job.inputs)
        audit = {targets.Classes: of_classes.audit, targets.Texts: of_texts.audit}[type(rows.target)]
        guesses = job.inputs.table("guesses", GuessSummary) if "guesses" in job.inputs else None
        return audit(job.spark, rows, self.dataset, guesses, output)

    def check(self, output: Table[AuditSummary]) -> None:
        if self.enforces_limits:
            limits.enforce(self.dataset.limits, output.open().summary, output.folder)

    def for_review(self, lake: Lake) -> Self:
        """Return the audit that `review` runs, which does not fail at a limit.

        It keeps the model that the last `audit --model` named, as long as that model suits the dataset's rows.
        """
        step = replace(self, enforces_limits=False)
        with suppress(LakeError):  # The named model may be gone, or no longer suit. The lake's best then judges.
            if (last := self.writes(lake).made_from()) and (named := last.settings.get("model")):
                return replace(step, model=results.named_classifier(lake, self.name, Location.parse(named)).location)
        return step
