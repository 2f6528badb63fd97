"""The report: one HTML file that needs nothing beside it. What has not been made is left out."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from plotly.offline import get_plotlyjs

from hasy_lake.errors import LakeError
from hasy_lake.imaging import montage
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake.documents import read_parquet
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows, images_in
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.models.finished import Finished
from hasy_lake.report import charts, examples, papers, rendering, verdict
from hasy_lake.storage import Location

MAP_POINTS = 5000
ALL_MAP_POINTS = 10_000
SHEET_IMAGES = 400

Section = dict[str, Any]


@dataclass(frozen=True)
class Built:
    """A dataset that has been split."""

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
    drawn: Sequence[Finished],
    outdated: Sequence[str],
) -> bytes:
    """`sources` has the warnings that each source allows, and `datasets` the reason why each is stale, if it is.

    `outdated` names the trainings and maps that are left out, because they are of an earlier version of their dataset.
    """
    read = [section for name in sources if (section := _source(lake, name, sources[name], datasets))]
    if not read:
        raise LakeError("nothing has been built here", "Run `hasy-lake build` or `dvc repro` first.", str(lake.root))
    points = min(MAP_POINTS, ALL_MAP_POINTS // max(len(drawn), 1))
    sections = {each.name: _dataset(each) for each in built}
    return rendering.fill(
        "page.html.jinja",
        sources=read,
        datasets=list(sections.values()),
        trainings=[(run, _without_near_leaks(run, sections)) for run in trainings],
        stale=datasets,
        outdated=outdated,
        maps=[(run, charts.scatter(_map_points(run.location, points))) for run in drawn],
        papers=papers,
        plotly=get_plotlyjs(),
    )


def _without_near_leaks(run: Finished, sections: Mapping[str, Section]) -> tuple[float, int] | None:
    """The accuracy on the rows with no copy or near-duplicate in another split, and the number of near ones."""
    near = sections.get(run.metrics["dataset"], {}).get("near_leaked")
    if near is None or run.metrics["task"] != "classification":
        return None
    rows = read_parquet(run.predictions).select(["id", "label", "predicted", "leaked"]).to_pandas()
    clean = (unleaked := rows[~rows["leaked"]])[~unleaked["id"].isin(near)]
    return (float((clean["label"] == clean["predicted"]).mean()), len(unleaked) - len(clean)) if len(clean) else None


def _source(lake: Lake, name: str, allowed: Collection[str], datasets: Iterable[str]) -> Section | None:
    if (table := lake.raw(name).find()) is None:
        return None
    reasons: Counter[tuple[str, str]] = Counter()
    origins: dict[tuple[str, str], str] = {}
    for shard in table.manifest.part("rejects"):
        for row in table.read(shard, ["outcome", "reason", "origin"]).to_pylist():
            reasons[key := (row["outcome"], row["reason"])] += 1
            # A report gets passed on, so it keeps the same names back as a published dataset does.
            origins.setdefault(key, "" if table.summary.hides_names else row["origin"])
    listed = [(*key, count, origins[key]) for key, count in reasons.most_common(8)]
    normalized = (found.summary.sources.get(name) for each in datasets if (found := lake.normalized(each).find()))
    warnings = [
        d for summary in (table.summary, *normalized) if summary for d in summary.warnings if d.name not in allowed
    ]
    return {"name": name, "summary": table.summary, "reasons": listed, "doubts": warnings}


def _dataset(built: Built) -> Section:
    name, rows, audit = built.name, built.rows, built.audit
    section = {"name": name, "splits": rows.splits.summary, "sheets": _sheets(rows), "audit": None}
    if audit is None:
        return section | {"is_stale": built.was_audited}
    shown, faults = examples.choose(audit, rows.names), list(verdict.faults(name, audit.summary))
    return section | {
        "audit": audit.summary,
        "faults": faults,
        "mending": verdict.mending(name, faults),
        "near_leaked": verdict.near_leaked(rows, audit),
        "examples": shown,
        "images": rendering.thumbnails(
            rows, {id for listed in shown.values() for each in listed for id, _ in each.rows}
        ),
        "correlation": rendering.url(audit.attached("correlation") or b""),
        "charts": [charts.by_class(audit.summary, "rows", "rows"), charts.by_class(audit.summary, "ink", "ink")],
    }


def _sheets(rows: DatasetRows) -> dict[str, str]:
    """For each source, as many images of each class as fit, in the order of the labels."""
    sheets, size = {}, rows.normalized.summary.size
    for name in rows.splits.summary.sources:
        number = next(n for n in rows.shards if rows.splits.manifest.shards[n].source == name)
        own = rows.read(number, ["label", "duplicate_group", "pixels"])
        keys = own.drop_columns("pixels").to_pandas().sort_values(["label", "duplicate_group"])
        each = max(1, min(9, SHEET_IMAGES // keys["label"].nunique()))
        chosen = own["pixels"].take(keys.groupby("label").head(each).head(SHEET_IMAGES).index.to_numpy())
        images = [montage.fit(image) if size > montage.CELL else image for image in images_in(chosen, size)]
        sheets[name] = rendering.url(encode_png(montage.tile(images, 30 // each * each)))
    return sheets


def _map_points(folder: Location, most: int) -> pd.DataFrame:
    rows = read_parquet(folder / "map.parquet").to_pandas()
    # A map may be a stranger's, and the page shows no picture that it does not hold.
    rows = rows[rows["image"].str.startswith("data:image/png;base64,")]
    return rows.sample(min(most, len(rows)), random_state=0)
