"""Finding a few rows of a lake's tables, a shard at a time."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hasy_lake.imaging.gray import Pixels
from hasy_lake.lake.table import Table

Row = dict[str, Any]


def rows_with(
    table: Table[Any], column: str, values: Collection[Any], part: str = "rows", source: str | None = None
) -> Iterator[Row]:
    for shard in table.manifest().part(part):
        if source in (None, shard.source):
            file = table.open(shard)
            keys = file.read([column])[column]
            if pc.any(is_wanted := pc.is_in(keys, pa.array(values, keys.type))).as_py():
                yield from file.read().filter(is_wanted).to_pylist()


def image_of(row: Row) -> Pixels:
    """Of a normalized row."""
    pixels = np.frombuffer(row["pixels"], np.uint8)
    return pixels.reshape(round(len(pixels) ** 0.5), -1)
