"""Embed: a dataset's images as points, with scores and pictures."""

import base64
import json
import logging
import time
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from hasy_lake.errors import LakeError
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake.code import code_digest
from hasy_lake.lake.loose import write_json, write_parquet
from hasy_lake.lake.table import Provenance
from hasy_lake.maps import choosing, layout, pictures, quality, spaces
from hasy_lake.maps.distances import fuse
from hasy_lake.maps.stored import AXES, MapFacts, reference_at, reference_rows
from hasy_lake.params import EmbedParams
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location
from hasy_lake.training.runs import find_run
from hasy_lake.training.samples import Indices, Samples
from hasy_lake.training.train import inputs_of

log = logging.getLogger(__name__)

METHODS = ("pca", "autoencoder", "pixels", "concat", "sum", "product")
SWEEP = (30, 50, 70, 100)
_FILES = (
    "metrics.json",
    "map.parquet",
    *(f"pictures/{n}.png" for n in ("scatter", "images", "methods", "perplexities")),
)


def embed(version: Version, settings: EmbedParams, out: Location, models: Sequence[Location] = ()) -> dict[str, Any]:
    """Fill `out`, unless it is up to date, and return the scores."""
    if models and settings.distance not in ("concat", "sum", "product"):
        raise LakeError(
            f"`{settings.distance}` fuses nothing, so it cannot take a model", "Use sum, product or concat."
        )
    table, digests = reference_at(out), {str(model): find_run(model).manifest().digest for model in models}
    provenance = Provenance(
        settings=settings.model_dump(exclude={"dataset"}),
        inputs={"dataset": version.manifest.digest} | digests,
        code=code_digest("maps", "imaging/structure.py"),
    )
    if table.is_current(provenance) and all((out / name).exists() for name in _FILES[:4]):
        log.info("%s: up to date", out)
        return json.loads((out / "metrics.json").read())

    # Identical images would be each other's only neighbours. One is mapped, and the others share its place.
    rows, inputs, names = choosing.choose(version, settings), inputs_of(version), version.facts.names
    mapped = choosing.distinct(rows)
    perplexity = settings.perplexity if settings.compare or settings.distance not in ("pca", "autoencoder") else 1
    layout.require_points(len(mapped), max(perplexity, *SWEEP) if settings.sweep else perplexity)
    log.debug("measuring %d images", len(mapped))
    maker = _Maker(spaces.measure(mapped.images, inputs, models)[0], mapped.labels, settings)
    points, scores = maker.make()

    metrics = {"dataset": version.facts.name, "dataset_digest": version.manifest.digest, "rows": len(rows)}
    metrics |= {"points": len(mapped)} | settings.model_dump(exclude={"dataset"}, exclude_defaults=True)
    metrics |= {"distance": settings.distance, "perplexity": settings.perplexity} | scores
    drawn = {
        "scatter.png": pictures.scatter(points, mapped.labels, names, _caption(settings.distance, scores)),
        "images.png": pictures.mosaic(
            points, mapped.labels, mapped.images if inputs.ink == "light" else ~mapped.images
        ),
    }
    series: dict[str, dict[str, dict[str, Any]]] = {
        "methods": {method: {"distance": method} for method in METHODS if settings.compare},
        "perplexities": {f"perplexity {value}": {"perplexity": value} for value in SWEEP if settings.sweep},
    }
    for kind, variants in series.items():
        if made := {name: maker.make(**changes) for name, changes in variants.items()}:
            metrics[kind] = {name: found for name, (_, found) in made.items()}
            panels = {_caption(name, found): panel for name, (panel, found) in made.items()}
            drawn[f"{kind}.png"] = pictures.side_by_side(panels, mapped.labels, names)

    # The scores go first and come back last, so they never stand beside another map.
    for name in _FILES:
        (out / name).delete()
    with table.tidy():
        facts = MapFacts(settings=settings, inputs=inputs, names=names, models=digests)
        table.commit(facts, [table.write(reference_rows(mapped, points), "points", "")], provenance)
    write_parquet(out / "map.parquet", _map_rows(rows, mapped, points, names))
    for name, picture in drawn.items():
        (out / "pictures" / name).write(picture)
    write_json(out / "metrics.json", metrics)
    return metrics


class _Maker:
    """Maps of one set of images, each made once."""

    def __init__(self, vectors: list[spaces.Vectors], labels: Indices, settings: EmbedParams) -> None:
        self.vectors, self.labels, self.settings = vectors, labels, settings
        self.made: dict[tuple[str, float], tuple[layout.Points, dict[str, Any]]] = {}

    def make(self, **changes: Any) -> tuple[layout.Points, dict[str, Any]]:
        settings = self.settings.model_copy(update=changes)
        if (key := (settings.distance, settings.perplexity)) not in self.made:
            log.debug("mapping by %s", settings.distance)
            start, fusion = time.perf_counter(), fuse(self.vectors, settings.distance, settings.alpha)
            rival = {"pca": layout.pca, "autoencoder": layout.autoencoder}.get(settings.distance)
            points = rival(self.vectors[0], settings) if rival else layout.tsne(fusion, settings)
            self.made[key] = points, quality.score(points, self.labels, fusion)
            log.info("%-12s %.1f s", settings.distance, time.perf_counter() - start)
        return self.made[key]


def _caption(name: str, scores: dict[str, Any]) -> str:
    return f"{name}: {scores['neighbour_accuracy']:.1%} neighbour accuracy"


def _map_rows(rows: Samples, mapped: Samples, points: layout.Points, names: list[str]) -> pa.Table:
    places = points[pd.Index(mapped.rows["duplicate_group"]).get_indexer(rows.rows["duplicate_group"])]
    # Embedding Atlas, like a browser, shows a data URL as a picture.
    thumbnails = [f"data:image/png;base64,{base64.b64encode(encode_png(image)).decode()}" for image in rows.images]
    columns = {"label": rows.labels, "name": [names[label] for label in rows.labels], "source": rows.rows["source"]}
    return pa.table({"id": rows.rows["id"]} | dict(zip(AXES, places.T, strict=False)) | columns | {"image": thumbnails})
