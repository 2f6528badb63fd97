"""The report: one HTML file that needs nothing beside it. What has not been made is left out."""

import base64
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import jinja2
import pandas as pd
import pyarrow as pa
from plotly.offline import get_plotlyjs

from hasy_lake.errors import LakeError
from hasy_lake.imaging import montage
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake.documents import read_parquet
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.rows import images_in
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import NormalizedSummary
from hasy_lake.releases.version import Version
from hasy_lake.report import charts, examples, papers
from hasy_lake.storage import Location
from hasy_lake.training import finished

MAP_POINTS = 5000
ALL_MAP_POINTS = 10_000
SHEET_IMAGES = 400

Section = dict[str, Any]


def render(
    lake: Lake,
    sources: Mapping[str, Collection[str]],
    datasets: Mapping[str, str | None],
    models: Sequence[Location],
    maps: Sequence[Location],
) -> bytes:
    """`sources` has the warnings that each allows, and `datasets` the reason why each is stale, if it is.

    `models` and `maps` lie outside the lake.
    """
    read = [section for name in sources if (section := _source(lake, name, sources[name], datasets))]
    if not read:
        raise LakeError("nothing has been built here", "Run `hasy-lake build` or `dvc repro` first.", str(lake.root))
    versions = [Version.at(lake.published(name).folder) for name in datasets if lake.published(name).find()]
    results = finished.find(lake.models(), models, "task") + finished.find(lake.maps(), maps, "points")
    results = [run for run in results if run.metrics["dataset"] in datasets]
    current = [run for run in results if any(map(run.is_of, versions))]
    trainings, drawn = ([run for run in current if key in run.metrics] for key in ("task", "points"))
    points = min(MAP_POINTS, ALL_MAP_POINTS // max(len(drawn), 1))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "share": "{:.1%}".format, "score": "{:.2%}".format}
    return (
        environment.get_template("page.html.jinja")
        .render(
            sources=read,
            datasets=[section for name in datasets if (section := _dataset(lake, name))],
            trainings=trainings,
            stale=datasets,
            outdated=[run.name for run in results if run not in current],
            maps=[(run, charts.scatter(_map_points(run.folder, points))) for run in drawn],
            papers=papers,
            plotly=get_plotlyjs(),
        )
        .encode()
    )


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
    doubts = [d for summary in (table.summary, *normalized) if summary for d in summary.doubts if d.name not in allowed]
    return {"name": name, "summary": table.summary, "reasons": listed, "doubts": doubts}


def _dataset(lake: Lake, name: str) -> Section | None:
    if (normalized := lake.normalized(name).find()) is None:
        return None
    splits, audit = lake.splits(name).find(), lake.audit(name).find()
    section = {"name": name, "splits": splits, "sheets": _sheets(normalized), "audit": None}
    made_from = {"normalized": normalized.manifest.digest, "splits": splits and splits.manifest.digest}
    if not (audit and audit.manifest.provenance and made_from.items() <= audit.manifest.provenance.inputs.items()):
        return section | {"is_stale": audit is not None}
    shown = examples.choose(audit, normalized.summary.names)
    rows = list(normalized.rows_with("id", {id for listed in shown.values() for each in listed for id, _ in each.rows}))
    images = images_in(pa.array([row["pixels"] for row in rows]), normalized.summary.size)
    return section | {
        "audit": audit.summary,
        "examples": shown,
        "images": {row["id"]: _url(encode_png(image)) for row, image in zip(rows, images, strict=True)},
        "correlation": _url(audit.attached("correlation") or b""),
        "charts": [charts.by_class(audit.summary, "rows", "rows"), charts.by_class(audit.summary, "ink", "ink")],
    }


def _sheets(normalized: Snapshot[NormalizedSummary]) -> dict[str, str]:
    """For each source, as many images of each class as fit, in the order of the labels."""
    sheets, size = {}, normalized.summary.size
    for name, source in normalized.summary.sources.items():
        rows = normalized.read(next(shard for shard in normalized.manifest.part() if shard.source == name)).to_pandas()
        each = max(1, min(9, SHEET_IMAGES // len(source.labels)))
        chosen = rows.sort_values(["label", "content_hash"]).groupby("label").head(each).head(SHEET_IMAGES)
        images = [montage.fit(i) if size > montage.CELL else i for i in images_in(pa.array(chosen["pixels"]), size)]
        sheets[name] = _url(encode_png(montage.tile(images, 30 // each * each)))
    return sheets


def _map_points(folder: Location, most: int) -> pd.DataFrame:
    rows = read_parquet(folder / "map.parquet").to_pandas()
    # A map may be a stranger's, and the page shows no picture that it does not hold.
    rows = rows[rows["image"].str.startswith("data:image/png;base64,")]
    return rows.sample(min(most, len(rows)), random_state=0)


def _url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
