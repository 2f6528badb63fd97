"""A normalized shard as arrays."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hasy_lake.imaging.gray import Pixels
from hasy_lake.lake.facts import NormalizedFacts
from hasy_lake.lake.table import Shard, Table
from hasy_lake.params import Ink


@dataclass(frozen=True)
class Images:
    table: Table[NormalizedFacts]
    size: int
    ink: Ink

    def read(self, shard: Shard) -> tuple[pa.Table, Pixels]:
        rows = self.table.read(shard, ["id", "label", "content_hash", "pixels"])
        return rows, self.light(rows["pixels"])

    def light(self, pixels: pa.ChunkedArray) -> Pixels:
        images = np.frombuffer(b"".join(pixels.to_pylist()), np.uint8).reshape(-1, self.size, self.size)
        return images if self.ink == "light" else ~images


def is_blank(light: Pixels) -> np.typing.NDArray[np.bool_]:
    """Nothing in it stands out by more than JPEG's noise."""
    return np.ptp(light, axis=(1, 2)) < 32
