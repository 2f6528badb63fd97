"""Audit: a dataset's statistics and findings, held against its limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hasy_lake.audit import limits
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.step import DatasetStep, Input, Job
from hasy_lake.storage import Location
from hasy_lake.training.finished import Finished, best_for


@dataclass(frozen=True, eq=False)
class Audit(DatasetStep):
    model: Location | None = None
    """The training whose predictions to use, in place of the lake's best."""

    kind = "audit"
    in_build = False

    def settings(self) -> dict[str, Any]:
        return self.dataset.limits.model_dump()

    def reads(self) -> Mapping[str, Input]:
        return {"normalized": self.lake.normalized(self.name), "splits": self.lake.splits(self.name)}

    def finds(self) -> Mapping[str, str]:
        trained = self._trained()
        return {f"model {trained.name}": trained.predictions.sha256()} if trained else {}

    def writes(self) -> Table[AuditSummary]:
        return self.lake.audit(self.name)

    def run(self, job: Job) -> Contents:
        from hasy_lake.audit.tables import audit

        return audit(job.spark, self.lake.rows(self.name), self.dataset, self._trained(), self.writes())

    def check(self) -> None:
        limits.enforce(self.dataset.limits, self.writes().open().summary, self.writes().folder)

    def _trained(self) -> Finished | None:
        return best_for(self.name, self.lake, self.model)
