"""Report: one page about all that has been made. It waits for nothing, and says what is stale."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from hasy_lake.lake.documents import Documents
from hasy_lake.lake.manifest import MANIFEST, Contents
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import Job, Step


@dataclass(frozen=True, eq=False)
class Report(Step):
    project: Project

    kind = "report"
    in_build = needs_lock = needs_spark = False
    always_runs = True  # It also shows what is stale, which none of its inputs records.

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [cls(project.lake, "all", project)]

    def settings(self) -> dict[str, Any]:
        allowed = {name: source.params.allow for name, source in self.project.sources.items()}
        return {"sources": allowed, "datasets": list(self.project.datasets)}

    def finds(self) -> Mapping[str, str]:
        lake, sources, datasets = self.lake, self.project.sources, self.project.datasets
        tables: list[Table[Any]] = [
            *map(lake.raw, sources),
            *(t(name) for t in (lake.splits, lake.published, lake.audit) for name in datasets),
        ]
        files = [table.folder / MANIFEST for table in tables]
        files += [top / path for top in (lake.models(), lake.maps()) for path in top.files() if "/metrics.json" in path]
        return {file.parent.path.removeprefix(f"{lake.root.path}/"): file.sha256() for file in files if file.exists()}

    def writes(self) -> Documents:
        return Documents(self.lake.report.parent, self.lake.report.parent / "stamp.json")

    def run(self, job: Job) -> Contents:
        from hasy_lake.report.page import render

        stale = {name: job.staleness(self.lake.published(name)) for name in self.project.datasets}
        return Contents(documents={self.lake.report.name: render(self.lake, self.settings()["sources"], stale, [], [])})
