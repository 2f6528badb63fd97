"""A dataset's rows before they are published: the normalized table and the split table, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.lake import schemas
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import NormalizedSummary, SplitSummary


@dataclass(frozen=True)
class DatasetRows:
    """The two tables line up shard for shard and row for row, so joining them takes no shuffle."""

    normalized: Snapshot[NormalizedSummary]
    splits: Snapshot[SplitSummary]

    @property
    def shards(self) -> range:
        return range(len(self.splits.manifest.shards))

    def read(self, number: int, columns: Sequence[str]) -> pa.Table:
        rows = self.splits.read(self.splits.manifest.shards[number])
        others = [name for name in columns if name not in rows.column_names]
        own = self.normalized.read(self.normalized.manifest.shards[number], others)
        return pa.table({name: (own if name in others else rows)[name] for name in columns})

    @staticmethod
    def schema(columns: Sequence[str]) -> pa.Schema:
        return pa.schema(map(pa.unify_schemas([schemas.NORMALIZED, schemas.SPLITS]).field, columns))


def images_in(pixels: pa.ChunkedArray, size: int) -> NDArray[np.uint8]:
    """A `pixels` column as rows x height x width."""
    return np.frombuffer(b"".join(pixels.to_pylist()), np.uint8).reshape(-1, size, size)
