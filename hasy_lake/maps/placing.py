"""The work of `place`: where new images, or rows of the dataset, fall on a finished map."""

import base64
import os
from collections.abc import Callable, Collection, Sequence
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hasy_lake.errors import LakeError
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.png import decode_all
from hasy_lake.lake.documents import read_parquet
from hasy_lake.maps import embedding, spaces
from hasy_lake.maps.distances import fuse
from hasy_lake.maps.stored import AXES, MapSummary, reference_at
from hasy_lake.models.preprocessing import Preprocessor
from hasy_lake.models.runs import ImageForm, SavedModel
from hasy_lake.params import Frame, Ink
from hasy_lake.releases.arrays import load_some
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

OpenDataset = Callable[[str], Version]
"""A function that opens a dataset by the name that `embed` was given."""


def place(
    out: Location, given: Sequence[str], open_dataset: OpenDataset, ink: Ink | None = None, frame: Frame = "auto"
) -> pd.DataFrame:
    """Return a row for each sample in `given`: its coordinates on the map in `out`, and the map's nearest image.

    Each of `given` is a file or a folder, or else a row's id. A row whose image is on the map has that image's point,
    and its nearest image is another one.
    """
    table = reference_at(out).open()
    summary = table.summary
    settings, inputs = summary.settings, summary.inputs
    if settings.distance in ("pca", "autoencoder"):
        raise LakeError(f"the map is by {settings.distance}, not t-SNE", "Make one with another --distance.", str(out))
    models = _unchanged_models(summary)
    reference = table.read(table.manifest.shards[0]).to_pandas()
    images = np.frombuffer(b"".join(reference["pixels"]), np.uint8).reshape(-1, inputs.size, inputs.size)

    by_id = _images_of_ids({text for text in given if not os.path.lexists(text)}, out, summary, open_dataset)
    # A map keeps its images, so their framing needs no record.
    preprocessor = Preprocessor.for_inputs(inputs.measured(images, summary.names, reference["label"]), ink, frame)
    samples: list[tuple[str, Pixels]] = []
    for are_ids, run in groupby(given, by_id.__contains__):
        texts = list(run)
        samples += [(id, by_id[id]) for id in texts] if are_ids else preprocessor.read(texts)
    names, pixels = zip(*samples, strict=True)

    vectors, scaler = spaces.measure(images, inputs, models)
    fusion = fuse(vectors, settings.distance, settings.alpha)
    queries = fuse(spaces.measure(np.stack(pixels), inputs, models, scaler)[0], settings.distance, settings.alpha)
    axes = list(AXES[: settings.dimensions])
    fixed = np.ascontiguousarray(reference[axes])
    points, closest = embedding.place(fusion, fixed, list(queries.spaces))
    twins = pd.Index(reference["pixels"]).get_indexer([image.tobytes() for image in pixels])
    for number in np.flatnonzero(np.isin(names, list(by_id)) & (twins >= 0)):
        points[number], closest[number] = fixed[twins[number]], fusion.from_map_rows(twins[[number]]).argmin()
    return pd.DataFrame({"file": names} | dict(zip(axes, points.T, strict=True))).assign(
        nearest=reference["id"].to_numpy()[closest], label=[summary.names[n] for n in reference["label"][closest]]
    )


def _unchanged_models(summary: MapSummary) -> list[Location]:
    models = [Location.parse(folder) for folder in summary.models]
    for model, digest in zip(models, summary.models.values(), strict=True):
        if SavedModel(model).digest() != digest:
            raise LakeError("this model has changed since the map was made", "Run `embed` again.", str(model))
    return models


def _images_of_ids(
    ids: Collection[str], out: Location, summary: MapSummary, open_dataset: OpenDataset
) -> dict[str, Pixels]:
    """Return each row's image. The dataset is opened only if a row is not on the map."""
    if not ids:
        return {}
    # An id is UTF-8, which the name of a file need not be.
    wanted = pa.array([id.encode(errors="replace").decode() for id in ids])
    rows = read_parquet(out / "map.parquet").filter(pc.field("id").isin(wanted))
    images = np.empty((len(rows), summary.inputs.size, summary.inputs.size), np.uint8)
    if len(rows):
        decode_all([base64.b64decode(url.partition(",")[2]) for url in rows["image"].to_pylist()], images)
    found = dict(zip(rows["id"].to_pylist(), images, strict=True))
    if not (missing := sorted(set(ids) - set(found))):
        return found
    dataset = summary.settings.dataset
    try:
        found = _images_in_dataset(open_dataset(dataset), wanted, summary.inputs) | found
    except LakeError as error:
        cause = f"there is no such file or folder, nor such a row on the map, and `{dataset}` cannot be searched"
        raise LakeError(f"{cause}: {error.cause}", f"Check the path or the id. {error.fix}", missing[0]) from error
    if missing := sorted(set(ids) - set(found)):
        cause = f"there is no such file or folder, and no row of `{dataset}` has this id"
        raise LakeError(cause, "Check the path or the id.", missing[0])
    return found


def _images_in_dataset(version: Version, ids: pa.Array, mapped: ImageForm) -> dict[str, Pixels]:
    today = ImageForm.of(version)
    if (today.size, today.ink, today.recipe) != (mapped.size, mapped.ink, mapped.recipe):
        raise LakeError("its size, ink or recipe has changed since the map was made", "Run `embed` again.")
    shards = version.manifest.part()
    known = pa.concat_tables(version.read(shard, ["id"]) for shard in shards)["id"]
    places = np.flatnonzero(pc.is_in(known, ids))
    return dict(zip(known.take(places).to_pylist(), load_some(version, shards, places), strict=True))
