"""The report: one HTML file that needs nothing beside it. What has not been made is left out."""

import base64
from collections import Counter
from collections.abc import Sequence
from typing import Any

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from hasy_lake.errors import LakeError
from hasy_lake.imaging import montage
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.loose import read_parquet
from hasy_lake.report import charts, exhibits, lookup, papers
from hasy_lake.storage import Location
from hasy_lake.training import finished

MAP_POINTS = 5000
ALL_MAP_POINTS = 10_000
SHEET_IMAGES = 400

Section = dict[str, Any]


def render(
    lake: Lake, sources: Sequence[str], datasets: Sequence[str], models: Sequence[Location], maps: Sequence[Location]
) -> str:
    """`models` and `maps` are results that lie outside the lake."""
    read = [section for name in sources if (section := _source(lake, name))]
    if not read:
        raise LakeError("nothing has been built here", "Run `hasy-lake build` or `dvc repro` first.", str(lake.root))
    trainings = [run for run in finished.find(lake.models(), models, "task") if run.metrics["dataset"] in datasets]
    drawn = [run for run in finished.find(lake.maps(), maps, "points") if run.metrics["dataset"] in datasets]
    points = min(MAP_POINTS, ALL_MAP_POINTS // max(len(drawn), 1))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "share": "{:.1%}".format, "score": "{:.2%}".format}
    return environment.get_template("page.html.jinja").render(
        sources=read,
        datasets=[section for name in datasets if (section := _dataset(lake, name))],
        trainings=trainings,
        digests=[manifest.digest for name in datasets if (manifest := lake.published(name).find())],
        maps=[(run, charts.scatter(_map_points(run.folder, points))) for run in drawn],
        papers=papers,
        plotly=get_plotlyjs(),
    )


def _source(lake: Lake, name: str) -> Section | None:
    table = lake.raw(name)
    if (manifest := table.find()) is None:
        return None
    reasons: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], str] = {}
    for shard in manifest.part("rejects"):
        for row in table.read(shard, ["outcome", "reason", "origin"]).to_pylist():
            reasons[key := (row["outcome"], row["reason"])] += 1
            # A report gets passed on, so it keeps the same names back as a published dataset does.
            examples.setdefault(key, "" if manifest.facts.hides_names else row["origin"])
    listed = [(*key, count, examples[key]) for key, count in reasons.most_common(8)]
    return {"name": name, "facts": manifest.facts, "reasons": listed}


def _dataset(lake: Lake, name: str) -> Section | None:
    normalized, table = lake.normalized(name), lake.audit(name)
    if (manifest := normalized.find()) is None:
        return None
    splits = lake.splits(name).find()
    section = {"name": name, "facts": manifest.facts, "splits": splits, "sheets": _sheets(lake, name), "audit": None}
    audit = table.find()
    made_from = {"normalized": manifest.digest, "splits": splits and splits.digest}
    if not (audit and audit.provenance and made_from.items() <= audit.provenance.inputs.items()):
        return section | {"is_stale": audit is not None}
    shown = exhibits.choose(table, manifest.facts.names)
    ids = {id for listed in shown.values() for exhibit in listed for id, _ in exhibit.rows}
    return section | {
        "audit": audit.facts,
        "exhibits": shown,
        "images": {
            row["id"]: _url(encode_png(lookup.image_of(row))) for row in lookup.rows_with(normalized, "id", ids)
        },
        "correlation": _url(table.attached(audit, "correlation") or b""),
        "charts": [charts.by_class(audit.facts, "rows", "rows"), charts.by_class(audit.facts, "ink", "ink")],
    }


def _sheets(lake: Lake, dataset: str) -> dict[str, str]:
    """For each source, as many images of each class as fit, in the order of the labels."""
    table = lake.normalized(dataset)
    manifest, sheets = table.manifest(), {}
    for source, summary in manifest.facts.sources.items():
        rows = table.read(next(shard for shard in manifest.part() if shard.source == source)).to_pandas()
        each = max(1, min(9, SHEET_IMAGES // len(summary.labels)))
        chosen = rows.sort_values(["label", "content_hash"]).groupby("label").head(each).head(SHEET_IMAGES)
        images = [lookup.image_of(row) for row in chosen.to_dict("records")]
        images = [montage.fit(image) for image in images] if manifest.facts.size > montage.CELL else images
        sheets[source] = _url(encode_png(montage.tile(images, 30 // each * each)))
    return sheets


def _map_points(folder: Location, most: int) -> pd.DataFrame:
    rows = read_parquet(folder / "map.parquet").to_pandas()
    # A map may be a stranger's, and the page shows no picture that it does not hold.
    rows = rows[rows["image"].str.startswith("data:image/png;base64,")]
    return rows.sample(min(most, len(rows)), random_state=0)


def _url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
