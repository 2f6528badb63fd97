"""What a finished map keeps, so that new images can be placed on it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import Summary
from hasy_lake.lake.table import Table
from hasy_lake.maps import embedding, spaces
from hasy_lake.maps.distances import fuse
from hasy_lake.models.preprocessing import Preprocessor
from hasy_lake.models.runs import ImageForm, SavedModel
from hasy_lake.models.samples import Samples
from hasy_lake.params import EmbedParams, Frame, Ink
from hasy_lake.storage import Location

AXES = ("x", "y", "z")


class MapSummary(Summary):
    """What the manifest of a map's reference table says: how the map was made, and from which kind of images."""

    settings: EmbedParams
    inputs: ImageForm
    names: list[str]
    models: dict[str, str]
    """The digest of each fused model, by its folder."""


def reference_at(out: Location) -> Table[MapSummary]:
    """Return the table under a map's folder that holds its distinct images and their points."""
    return Table(out / "reference", MapSummary)


def reference_rows(rows: Samples, points: embedding.Points) -> pa.Table:
    """Return the rows of the reference table: each image's id, label, pixels and coordinates."""
    pixels = [image.tobytes() for image in rows.images]
    return pa.table(
        {"id": rows.rows["id"], "label": rows.labels, "pixels": pixels} | dict(zip(AXES, points.T, strict=False))
    )


def place(out: Location, files: Sequence[Path], ink: Ink | None, frame: Frame = "auto") -> pd.DataFrame:
    """Return a row for each sample in `files`: its coordinates on the map in `out`, and the map's nearest image."""
    table = reference_at(out).open()
    manifest = table.manifest
    settings, inputs = manifest.summary.settings, manifest.summary.inputs
    if settings.distance in ("pca", "autoencoder"):
        raise LakeError(f"the map is by {settings.distance}, not t-SNE", "Make one with another --distance.", str(out))
    models = [Location.parse(folder) for folder in manifest.summary.models]
    for model, digest in zip(models, manifest.summary.models.values(), strict=True):
        if SavedModel(model).digest() != digest:
            raise LakeError("this model has changed since the map was made", "Run `embed` again.", str(model))
    reference = table.read(manifest.shards[0]).to_pandas()
    images = np.frombuffer(b"".join(reference["pixels"]), np.uint8).reshape(-1, inputs.size, inputs.size)
    # A map keeps its images, so their framing needs no record.
    measured = inputs.measured(images, manifest.summary.names, reference["label"].to_numpy())
    names, pixels = zip(*Preprocessor.for_inputs(measured, ink, frame).read(files), strict=True)
    new_images = np.stack(pixels)

    vectors, scaler = spaces.measure(images, inputs, models)
    fusion = fuse(vectors, settings.distance, settings.alpha)
    queries = fuse(spaces.measure(new_images, inputs, models, scaler)[0], settings.distance, settings.alpha).spaces
    axes = list(AXES[: settings.dimensions])
    points, closest = embedding.place(fusion, np.ascontiguousarray(reference[axes]), list(queries))
    return pd.DataFrame({"file": names} | dict(zip(axes, points.T, strict=True))).assign(
        nearest=reference["id"].to_numpy()[closest],
        label=[manifest.summary.names[n] for n in reference["label"][closest]],
    )
