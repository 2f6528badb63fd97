"""Report: one page about all that has been made. It asks for nothing to be made, and says what is stale."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import Documents
from hasy_lake.lake.manifest import MANIFEST, Contents, digest
from hasy_lake.lake.paths import Lake
from hasy_lake.models import finished
from hasy_lake.models.finished import Command, Finished
from hasy_lake.pipeline import results
from hasy_lake.pipeline.freshness import is_result_of
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import AnyStep, Input, Job, Step
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location


@dataclass(frozen=True)
class _WholeLake:
    """Every result in a lake, as one input."""

    lake: Lake
    location: None = None

    def digest(self) -> str:
        lake = self.lake
        folders = [
            *(lake.root / name for name in ("raw", "splits", "published")),
            lake.audits,
            lake.models(),
            lake.maps(),
        ]
        files = [folder / path for folder in folders for path in folder.files()]
        return digest([file.sha256() for file in files if file.name in (MANIFEST, "metrics.json")])


class _Page(Documents):
    """The report as a step's output."""

    @property
    def location(self) -> Location:
        """The stamp alone, since the folder also holds audits and users' files that this step does not make."""
        return self.stamp


@dataclass(frozen=True, eq=False)
class Report(Step[Documents]):
    """The step that writes the report. A project has one, which covers all of its sources and datasets."""

    sources: Mapping[str, Collection[str]]
    """The warnings that each source allows."""
    datasets: Sequence[str]

    kind = "report"
    in_build = needs_lock = needs_spark = False
    always_runs = True  # It also shows what is stale, which none of its inputs records.

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        allowed = {name: source.params.allow for name, source in project.sources.items()}
        return [cls("all", allowed, list(project.datasets))]

    def settings(self) -> dict[str, Any]:
        return {"sources": self.sources, "datasets": self.datasets}

    def discovers(self, lake: Lake) -> Mapping[str, Input]:
        return {"lake": _WholeLake(lake)}

    def follows(self, other: AnyStep) -> bool:
        return other is not self

    def writes(self, lake: Lake) -> Documents:
        return _Page(lake.report.parent, lake.report.parent / "stamp.json")

    def run(self, job: Job, output: Documents) -> Contents:
        lake = job.inputs.get("lake", _WholeLake).lake
        stale = {name: job.staleness("publish", name) for name in self.datasets}
        return Contents(documents={lake.report.name: page_of(lake, self.sources, stale)})


def page_of(
    lake: Lake,
    sources: Mapping[str, Collection[str]],
    datasets: Mapping[str, str | None],
    models: Sequence[Location] = (),
    maps: Sequence[Location] = (),
) -> bytes:
    """Render the report from the results that belong to the latest build of each dataset.

    `sources` has the warnings that each source allows, and `datasets` the reason why each dataset is stale, if it is.
    `models` and `maps` are folders outside the lake to show as well.
    """
    from hasy_lake.report import page

    built = []
    for name in datasets:
        with suppress(LakeError):  # The dataset has not been split yet.
            has_audit = lake.audit(name).find() is not None
            built.append(page.Built(name, results.rows_of(lake, name), results.audit_of(lake, name), has_audit))
    versions = [Version.at(lake.published(name).folder) for name in datasets if lake.published(name).find()]
    outdated = []

    def current(parent: Location, named: Sequence[Location], command: Command) -> list[Finished]:
        """Return the results under `parent` and in the `named` folders that are of a dataset's latest version.

        The names of those that are of an earlier version are added to `outdated`.
        """
        found = [*(finished.at(folder, command) for folder in named), *finished.under(parent, command)]
        # A folder that is both named and under `parent` is taken once.
        by_folder = {result.location: result for result in found if result.metrics["dataset"] in datasets}
        shown = []
        for result in by_folder.values():
            if any(is_result_of(result, version) for version in versions):
                shown.append(result)
            else:
                outdated.append(result.name)
        return shown

    trainings, drawn = current(lake.models(), models, "train"), current(lake.maps(), maps, "embed")
    return page.render(lake, sources, datasets, built, trainings, drawn, outdated)
