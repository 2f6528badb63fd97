"""The report: one HTML file that needs nothing beside it. What has not been made is left out."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from plotly.offline import get_plotlyjs

from hasy_lake.audit import judging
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

POINTS_PER_MAP = 5000
POINTS_IN_ALL_MAPS = 10_000
SHEET_IMAGES = 400
"""The most images on a source's sheet of samples."""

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
    dataset_sections = {dataset.name: _dataset_section(dataset) for dataset in built}
    return rendering.fill(
        "page.html.jinja",
        sources=source_sections,
        datasets=list(dataset_sections.values()),
        trainings=[(run, _without_near_leaks(run, dataset_sections)) for run in trainings],
        stale=datasets,
        outdated=outdated,
        maps=[(run, charts.scatter(_map_points(run.location, points))) for run in maps],
        papers=papers,
        plotly=get_plotlyjs(),
    )


def _without_near_leaks(run: Finished, sections: Mapping[str, Section]) -> tuple[float, int] | None:
    """Return a classifier's accuracy on the test rows that have no copy or near-duplicate in another split.

    The second value is the number of rows that were left out for a near-duplicate alone. The result is None if the
    dataset has no audit, the task is not classification, or no row is left.
    """
    near_leaked = sections.get(run.metrics["dataset"], {}).get("near_leaked")
    if near_leaked is None or run.metrics["task"] != "classification":
        return None
    rows = read_parquet(run.predictions).select(["id", "label", "predicted", "leaked"]).to_pandas()
    unleaked = rows[~rows["leaked"]]
    clean = unleaked[~unleaked["id"].isin(near_leaked)]
    if clean.empty:
        return None
    return float((clean["label"] == clean["predicted"]).mean()), len(unleaked) - len(clean)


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


def _dataset_section(built: Built) -> Section:
    """Return a dataset's splits and sheets of samples, and its findings if this build has an audit."""
    name, rows, audit = built.name, built.rows, built.audit
    section = {"name": name, "splits": rows.splits.summary, "sheets": _sheets(rows), "audit": None}
    if audit is None:
        # An audit of an earlier build is not shown, and the page says that it is stale.
        return section | {"is_stale": built.was_audited}
    shown = examples.choose(audit, rows.names)
    pictured = {id for listed in shown.values() for example in listed for id, _ in example.rows}
    faults = list(verdict.faults(name, audit.summary))
    return section | {
        "audit": audit.summary,
        "faults": faults,
        "labels": " ".join(judging.remarks(name, audit.summary, rows.splits.summary)),
        "caveat": judging.caveat(name, audit.summary),
        "suggested_params": verdict.suggested_params(name, faults),
        "near_leaked": verdict.near_leaked(rows, audit),
        "examples": shown,
        "images": rendering.thumbnails(rows, pictured),
        "correlation": rendering.data_url(audit.attached("correlation") or b""),
        "charts": [charts.by_class(audit.summary, "rows", "rows"), charts.by_class(audit.summary, "ink", "ink")],
    }


def _sheets(rows: DatasetRows) -> dict[str, str]:
    """Return a sheet of samples for each source, as a data URL.

    A sheet has as many images of each class as fit, from the source's first shard, in the order of the labels.
    """
    sheets = {}
    size = rows.normalized.summary.size
    for name in rows.splits.summary.sources:
        number = next(n for n in rows.shards if rows.splits.manifest.shards[n].source == name)
        shard = rows.read(number, ["label", "duplicate_group", "pixels"])
        keys = shard.drop_columns("pixels").to_pandas().sort_values(["label", "duplicate_group"])
        per_class = max(1, min(9, SHEET_IMAGES // keys["label"].nunique()))
        chosen = shard["pixels"].take(keys.groupby("label").head(per_class).head(SHEET_IMAGES).index.to_numpy())
        images = [montage.fit(image) if size > montage.CELL else image for image in images_in(chosen, size)]
        across = 30 // per_class * per_class  # A row of the sheet has room for whole classes, in up to 30 images.
        sheets[name] = rendering.data_url(encode_png(montage.tile(images, across)))
    return sheets


def _map_points(folder: Location, most: int) -> pd.DataFrame:
    """Return a sample of at most `most` rows of a map."""
    rows = read_parquet(folder / "map.parquet").to_pandas()
    # A stranger's map could give a web address as an image, which the page would then fetch.
    rows = rows[rows["image"].str.startswith("data:image/png;base64,")]
    return rows.sample(min(most, len(rows)), random_state=0)
