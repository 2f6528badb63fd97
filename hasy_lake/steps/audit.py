"""Audit: a dataset's statistics and findings, held against its limits."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Self

from hasy_lake.audit import limits
from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.lake.table import Table
from hasy_lake.models.finished import Finished
from hasy_lake.pipeline import results
from hasy_lake.pipeline.step import AnyStep, DatasetStep, Input, Job
from hasy_lake.steps.rows import open_rows, row_tables
from hasy_lake.storage import Location


@dataclass(frozen=True, eq=False)
class Audit(DatasetStep[Table[AuditSummary]]):
    model: Location | None = None
    """The training whose opinion to take, in place of the lake's best."""
    enforces_limits: bool = True

    kind = "audit"
    in_build = False

    def settings(self) -> dict[str, Any]:
        named = {"model": str(self.model)} if self.model else {}
        dataset = self.dataset
        # These tell a split that is uneven by chance from one that was asked for.
        asked = {"test_share": dataset.split.test_share, "per_class": dataset.curation.per_class}
        return dataset.limits.model_dump() | {"ink": dataset.spec.ink} | asked | named

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        return row_tables(lake, self.dataset)

    def discovers(self, lake: Lake) -> Mapping[str, Input]:
        if self.model:
            return {"model": results.named_classifier(lake, self.name, self.model)}
        best = results.best_classifier(lake, self.name)
        return {"model": best} if best else {}

    def follows(self, other: AnyStep) -> bool:
        # A model counts only once the rows that it learnt from are published.
        return other.kind == "train" or (other.kind, other.name) == ("publish", self.name)

    def writes(self, lake: Lake) -> Table[AuditSummary]:
        return lake.audit(self.name)

    def run(self, job: Job, output: Table[AuditSummary]) -> Contents:
        from hasy_lake.audit.tables import audit

        return audit(job.spark, open_rows(job.inputs), self.dataset, job.inputs.optional("model", Finished), output)

    def check(self, output: Table[AuditSummary]) -> None:
        if self.enforces_limits:
            limits.enforce(self.dataset.limits, output.open().summary, output.folder)

    def for_review(self, lake: Lake) -> Self:
        """Keep the model that the last audit was given, while it fits. An audit past a limit is reviewed too."""
        step = replace(self, enforces_limits=False)
        with suppress(LakeError):
            if (last := self.writes(lake).made_from()) and (named := last.settings.get("model")):
                return replace(step, model=results.named_classifier(lake, self.name, Location.parse(named)).location)
        return step
