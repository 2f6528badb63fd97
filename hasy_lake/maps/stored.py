"""What a finished map keeps, so that new images can be placed on it."""

import pyarrow as pa

from hasy_lake.lake.manifest import Summary
from hasy_lake.lake.table import Table
from hasy_lake.maps import embedding
from hasy_lake.models.runs import ImageForm
from hasy_lake.models.samples import Samples
from hasy_lake.params import EmbedParams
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
