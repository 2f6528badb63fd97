"""Embed: a dataset's images as points, with scores and pictures."""

import base64
import logging
import time
from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from hasy_lake.errors import LakeError
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake.documents import as_json, as_parquet
from hasy_lake.lake.manifest import Contents
from hasy_lake.maps import choosing, embedding, pictures, quality, spaces
from hasy_lake.maps.distances import fuse
from hasy_lake.maps.stored import AXES, MapSummary, reference_at, reference_rows
from hasy_lake.models.runs import Inputs, SavedModel
from hasy_lake.models.samples import Indices, Samples
from hasy_lake.params import EmbedParams
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

METHODS = ("pca", "autoencoder", "pixels", "concat", "sum", "product")
SWEEP = (30, 50, 70, 100)


def embed(version: Version, settings: EmbedParams, out: Location, saved: Sequence[SavedModel]) -> Contents:
    models = [model.location for model in saved]
    if models and settings.distance not in ("concat", "sum", "product"):
        raise LakeError(
            f"`{settings.distance}` fuses nothing, so it cannot take a model", "Use sum, product or concat."
        )
    # Identical images would be each other's only neighbours. One is mapped, and the others share its place.
    rows, inputs, names = choosing.choose(version, settings), Inputs.of(version), version.summary.names
    mapped = choosing.distinct(rows)
    perplexity = settings.perplexity if settings.compare or settings.distance not in ("pca", "autoencoder") else 1
    embedding.require_points(len(mapped), max(perplexity, *SWEEP) if settings.sweep else perplexity)
    log.debug("measuring %d images", len(mapped))
    maker = _Maker(spaces.measure(mapped.images, inputs, models)[0], mapped.labels, settings)
    points, scores = maker.make()

    metrics = {"dataset": version.summary.name, "dataset_digest": version.manifest.digest, "rows": len(rows)}
    metrics |= {"rows_digest": version.rows_digest}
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

    table, digests = reference_at(out), {str(model.location): model.digest() for model in saved}
    summary = MapSummary(settings=settings, inputs=inputs, names=names, models=digests)
    table.commit(Contents(summary, [table.write(reference_rows(mapped, points), "points", "")]))
    table.sweep()
    documents = {f"pictures/{name}": picture for name, picture in drawn.items()}
    documents |= {"map.parquet": as_parquet(_map_rows(rows, mapped, points, names)), "metrics.json": as_json(metrics)}
    return Contents(documents=documents, tables={table.folder.name: table.digest()})


class _Maker:
    """Maps of one set of images, each made once."""

    def __init__(self, vectors: list[spaces.Vectors], labels: Indices, settings: EmbedParams) -> None:
        self.vectors, self.labels, self.settings = vectors, labels, settings
        self.made: dict[tuple[str, float], tuple[embedding.Points, dict[str, Any]]] = {}

    def make(self, **changes: Any) -> tuple[embedding.Points, dict[str, Any]]:
        settings = self.settings.model_copy(update=changes)
        if (key := (settings.distance, settings.perplexity)) not in self.made:
            log.debug("mapping by %s", settings.distance)
            start, fusion = time.perf_counter(), fuse(self.vectors, settings.distance, settings.alpha)
            rival = {"pca": embedding.pca, "autoencoder": embedding.autoencoder}.get(settings.distance)
            points = rival(self.vectors[0], settings) if rival else embedding.tsne(fusion, settings)
            self.made[key] = points, quality.score(points, self.labels, fusion)
            log.info("%-12s %.1f s", settings.distance, time.perf_counter() - start)
        return self.made[key]


def _caption(name: str, scores: dict[str, Any]) -> str:
    return f"{name}: {scores['neighbour_accuracy']:.1%} neighbour accuracy"


def _map_rows(rows: Samples, mapped: Samples, points: embedding.Points, names: list[str]) -> pa.Table:
    places = points[pd.Index(mapped.rows["duplicate_group"]).get_indexer(rows.rows["duplicate_group"])]
    # Embedding Atlas, like a browser, shows a data URL as a picture.
    thumbnails = [f"data:image/png;base64,{base64.b64encode(encode_png(image)).decode()}" for image in rows.images]
    columns = {"label": rows.labels, "name": [names[label] for label in rows.labels], "source": rows.rows["source"]}
    return pa.table({"id": rows.rows["id"]} | dict(zip(AXES, places.T, strict=False)) | columns | {"image": thumbnails})
