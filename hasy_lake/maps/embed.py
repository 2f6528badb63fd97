"""The work of `embed`: mapping a dataset's images to points, and scoring and drawing the map."""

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
from hasy_lake.maps.vectors import Space
from hasy_lake.models.guesses import FeatureStore
from hasy_lake.models.runs import ImageForm, SavedModel
from hasy_lake.models.samples import Indices, Samples
from hasy_lake.params import EmbedParams
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

METHODS = ("pca", "autoencoder", "pixels", "concat", "sum", "product")
"""The distances that `--compare` draws side by side."""
SWEEP = (30, 50, 70, 100)
"""The paper's perplexities, which `--sweep` draws side by side."""


def embed(
    version: Version, settings: EmbedParams, out: Location, saved: Sequence[SavedModel], store: FeatureStore
) -> Contents:
    """Make a map, commit its reference table under `out`, and return its other files.

    The features of each `saved` model are fused with the pixels and the structure. They come from `store` if it
    has them.
    """
    models = [model.location for model in saved]
    if models and settings.distance not in ("concat", "sum", "product"):
        raise LakeError(
            f"`{settings.distance}` fuses nothing, so it cannot take a model", "Use sum, product or concat."
        )
    rows = choosing.choose(version, settings)
    inputs = ImageForm.of(version)
    names = version.summary.names
    # Identical images would be each other's only neighbours. One is mapped, and the others share its place.
    mapped = choosing.distinct(rows)
    uses_tsne = settings.compare or settings.distance not in ("pca", "autoencoder")
    # PCA and the autoencoder have no perplexity, so they are held only to the fewest points that any map needs.
    perplexity = settings.perplexity if uses_tsne else 1
    embedding.require_points(len(mapped), max(perplexity, *SWEEP) if settings.sweep else perplexity)
    log.debug("measuring %d images", len(mapped))
    stored = {model.location: store.find(model, mapped.rows["duplicate_group"].tolist()) for model in saved}
    maker = _MapMaker(spaces.measure(mapped.images, inputs, models, stored=stored)[0], mapped.labels, settings)
    points, scores = maker.make()

    metrics = {"dataset": version.summary.name, "dataset_digest": version.manifest.digest, "rows": len(rows)}
    metrics |= {"rows_digest": version.rows_digest}
    metrics |= {"points": len(mapped)} | settings.model_dump(exclude={"dataset"}, exclude_defaults=True)
    metrics |= {"distance": settings.distance, "perplexity": settings.perplexity} | scores
    pngs = {
        "scatter.png": pictures.scatter(points, mapped.labels, names, _caption(settings.distance, scores)),
        "images.png": pictures.mosaic(
            points, mapped.labels, mapped.images if inputs.ink == "light" else ~mapped.images
        ),
    }
    comparisons = {}
    if settings.compare:
        comparisons["methods"] = {method: maker.make(distance=method) for method in METHODS}
    if settings.sweep:
        comparisons["perplexities"] = {f"perplexity {value}": maker.make(perplexity=value) for value in SWEEP}
    for kind, maps in comparisons.items():
        metrics[kind] = {name: panel_scores for name, (_, panel_scores) in maps.items()}
        panels = {_caption(name, panel_scores): panel for name, (panel, panel_scores) in maps.items()}
        pngs[f"{kind}.png"] = pictures.side_by_side(panels, mapped.labels, names)

    table = reference_at(out)
    digests = {str(model.location): model.digest() for model in saved}
    summary = MapSummary(settings=settings, inputs=inputs, names=names, models=digests)
    table.commit(Contents(summary, [table.write(reference_rows(mapped, points), "points", "")]))
    table.sweep()
    documents = {f"pictures/{name}": picture for name, picture in pngs.items()}
    documents |= {"map.parquet": as_parquet(_map_rows(rows, mapped, points, names)), "metrics.json": as_json(metrics)}
    return Contents(documents=documents, tables={table.folder.name: table.digest()})


class _MapMaker:
    """A maker of maps of one set of images. It keeps each map, so that a comparison does not make it twice."""

    def __init__(self, vectors: list[Space], labels: Indices, settings: EmbedParams) -> None:
        self.vectors, self.labels, self.settings = vectors, labels, settings
        self.made: dict[tuple[str, float], tuple[embedding.Points, dict[str, Any]]] = {}

    def make(self, **changes: Any) -> tuple[embedding.Points, dict[str, Any]]:
        """Return the points and the scores of the map with these `changes` to the settings, such as a distance."""
        settings = self.settings.model_copy(update=changes)
        key = settings.distance, settings.perplexity
        if key not in self.made:
            log.debug("mapping by %s", settings.distance)
            start = time.perf_counter()
            fusion = fuse(self.vectors, settings.distance, settings.alpha)
            if settings.distance == "pca":
                points = embedding.pca(self.vectors[0], settings)
            elif settings.distance == "autoencoder":
                points = embedding.autoencoder(self.vectors[0], settings)
            else:
                points = embedding.tsne(fusion, settings)
            self.made[key] = points, quality.score(points, self.labels, fusion)
            log.info("%-12s %.1f s", settings.distance, time.perf_counter() - start)
        return self.made[key]


def _caption(name: str, scores: dict[str, Any]) -> str:
    return f"{name}: {scores['neighbour_accuracy']:.1%} neighbour accuracy"


def _map_rows(rows: Samples, mapped: Samples, points: embedding.Points, names: list[str]) -> pa.Table:
    """Return the table of map.parquet. Each of `rows` gets the point of the `mapped` image with the same pixels."""
    places = points[pd.Index(mapped.rows["duplicate_group"]).get_indexer(rows.rows["duplicate_group"])]
    # Embedding Atlas, like a browser, shows a data URL as a picture.
    thumbnails = [f"data:image/png;base64,{base64.b64encode(encode_png(image)).decode()}" for image in rows.images]
    columns = {"label": rows.labels, "name": [names[label] for label in rows.labels], "source": rows.rows["source"]}
    return pa.table({"id": rows.rows["id"]} | dict(zip(AXES, places.T, strict=False)) | columns | {"image": thumbnails})
