"""What the page's script needs to draw a map."""

from typing import Any

import numpy as np

from hasy_lake.lake.documents import read_parquet
from hasy_lake.maps.stored import reference_at
from hasy_lake.storage import Location


def map_points(folder: Location, most: int, glyphs: dict[str, str]) -> dict[str, Any]:
    """Return a sample of at most `most` rows of a map, as lists. `codes` has each point's place in `classes`."""
    rows = read_parquet(folder / "map.parquet").to_pandas()
    # A stranger's map could give a web address as an image, which the page would then fetch.
    rows = rows[rows["image"].str.startswith("data:image/png;base64,")]
    rows = rows.sample(min(most, len(rows)), random_state=0)
    _, firsts, codes = np.unique(rows["label"], return_index=True, return_inverse=True)
    return {
        "x": rows["x"].round(3).tolist(),
        "y": (-rows["y"]).round(3).tolist(),  # On a canvas, y points down.
        "codes": codes.tolist(),
        "classes": [{"name": name, "glyph": glyphs.get(name)} for name in rows["name"].iloc[firsts]],
        "ids": rows["id"].tolist(),
        "images": rows["image"].tolist(),
        "ink": reference_at(folder).open().summary.inputs.ink,
    }
