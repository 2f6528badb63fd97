"""The report: one HTML file that needs nothing beside it. What has not been made is left out."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hasy_lake.audit import judging
from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.lake.targets import Classes, Texts
from hasy_lake.models.finished import Finished
from hasy_lake.report import charts, of_classes, of_texts, rendering, scoring, tallies, verdict

POINTS_PER_MAP = 5000
POINTS_IN_ALL_MAPS = 10_000

Section = dict[str, Any]
"""The values that the template shows about one source or one dataset."""


@dataclass(frozen=True)
class Built:
    """A dataset that has been split, with what the report needs to know of its audit."""

    name: str
    rows: DatasetRows
    audit: Snapshot[AuditSummary] | None
    """The audit of these rows, if they have one."""
    was_audited: bool
    """Whether this build of the dataset, or an earlier one, has an audit."""


def render(
    lake: Lake,
    sources: Mapping[str, Collection[str]],
    datasets: Mapping[str, str | None],
    built: Sequence[Built],
    trainings: Sequence[Finished],
    maps: Sequence[Finished],
    outdated: Sequence[str],
) -> bytes:
    """Return the report's HTML.

    `sources` has the warnings that each source allows, and `datasets` the reason why each dataset is stale, if it is.
    `outdated` names the trainings and maps that are left out, because they are of an earlier version of their dataset.
    """
    source_sections = [section for name in sources if (section := _source_section(lake, name, sources[name], datasets))]
    if not source_sections:
        raise LakeError("nothing has been built here", "Run `hasy-lake build` or `dvc repro` first.", str(lake.root))
    points = min(POINTS_PER_MAP, POINTS_IN_ALL_MAPS // max(len(maps), 1))
    taken = {*datasets, *lake.names_in("splits")}
    sections = {dataset.name: _dataset_section(dataset, taken) for dataset in built}
    near_leaked = {name: section["near_leaked"] for name, section in sections.items() if section["audit"]}

    def section_of(run: Finished) -> Section:
        """A dataset has no section if a build has stopped between its pixels and its split."""
        return sections.get(run.metrics["dataset"], {"glyphs": {}, "typical": {}})

    return rendering.fill(
        "page.html.jinja",
        sources=source_sections,
        datasets=list(sections.values()),
        headings=tallies.HEADINGS,
        scores=scoring.table(trainings, near_leaked),
        hardest=[(run, section_of(run), classes) for run in trainings if (classes := scoring.hardest_classes(run))],
        stale=datasets,
        outdated=outdated,
        maps=[(run, charts.map_points(run.location, points, section_of(run)["glyphs"])) for run in maps],
    )


def _source_section(lake: Lake, name: str, allowed: Collection[str], datasets: Iterable[str]) -> Section | None:
    """Return a source's counts, its commonest reasons for leaving a record out, and its warnings.

    The result is None if the source has not been read.
    """
    if (table := lake.raw(name).find()) is None:
        return None
    reasons: Counter[tuple[str, str]] = Counter()
    origins: dict[tuple[str, str], str] = {}
    for shard in table.manifest.part("rejects"):
        for row in table.read(shard, ["outcome", "reason", "origin"]).to_pylist():
            key = row["outcome"], row["reason"]
            reasons[key] += 1
            # A report gets passed on, so it keeps the same names back as a published dataset does.
            origins.setdefault(key, "" if table.summary.hides_names else row["origin"])
    listed = [(*key, count, origins[key]) for key, count in reasons.most_common(8)]
    warnings = list(table.summary.warnings)
    for dataset in datasets:
        normalized = lake.normalized(dataset).find()
        if normalized and name in normalized.summary.sources:
            warnings += normalized.summary.sources[name].warnings
    shown = [warning for warning in warnings if warning.name not in allowed]
    return {"name": name, "summary": table.summary, "reasons": listed, "warnings": shown}


def _dataset_section(built: Built, taken: Collection[str]) -> Section:
    """Return a dataset's splits and sheets of samples, and its findings if this build has an audit.

    `taken` has the names that a suggested dataset cannot have.
    """
    name, rows, audit = built.name, built.rows, built.audit
    placed = tallies.placed_rows(rows)
    # The order of ids or of pixel hashes would favour some images, such as a blank one that has many copies.
    shuffled = placed.sort_values("id").sample(frac=1, random_state=0)
    kind = {Classes: of_classes, Texts: of_texts}[type(rows.target)]
    section = {"name": name, "splits": rows.splits.summary, "audit": None} | kind.section(rows, shuffled, audit)
    if audit is None:
        # An audit of an earlier build is not shown, and the page says that it is stale.
        return section | {"is_stale": built.was_audited}
    near_leaked = tallies.near_leaked(placed, audit)
    by_source = tallies.by_source(placed, audit, near_leaked)
    faults = list(verdict.faults(name, audit.summary, rows.splits.summary, placed, by_source))
    return section | {
        "audit": audit.summary,
        "faults": faults,
        "tallies": by_source,
        "worst_first": tallies.worst_first(by_source),
        "labels": " ".join(judging.remarks(name, audit.summary, rows.splits.summary)),
        "caveat": judging.caveat(name, audit.summary),
        "suggested_params": verdict.suggested_params(name, audit.summary, faults, taken),
        "near_leaked": near_leaked,
    }
