"""The rows that a model is trained, validated or tested on."""

import hashlib
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hasy_lake.lake.columns import schema_of
from hasy_lake.releases import arrays
from hasy_lake.releases.version import Version

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Samples:
    """Images, with a table that has a row for each: its `label`, its `id` and its other columns."""

    images: NDArray[np.uint8]
    rows: pd.DataFrame

    @classmethod
    def load(cls, version: Version, config: str | None, split: str) -> Self:
        """Load a split of a config, or several splits joined as in `train+test`."""
        languages = ["language"] if "language" in schema_of(version.summary).names else []
        loaded = arrays.load(version, config, split, ["id", "source", "duplicate_group", "leaked", *languages])
        return cls(loaded.images, loaded.columns.to_pandas())

    @property
    def labels(self) -> Indices:
        return self.rows["label"].to_numpy()

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, chosen: NDArray[np.bool_] | Indices) -> Self:
        return type(self)(self.images[chosen], self.rows.iloc[chosen].reset_index(drop=True))

    def ranks(self, seed: int) -> Indices:
        """Return each row's place within its class, as the function `ranks` does."""
        return ranks(self.rows, seed)


def ranks(rows: pd.DataFrame, seed: int) -> Indices:
    """Return each row's place within its class, from 0, in a seeded order that keeps identical images together."""
    draws = rows["duplicate_group"].map(lambda group: hashlib.sha256(f"{seed}:{group}".encode()).hexdigest())
    ordered = rows["label"].iloc[np.argsort(draws.to_numpy(str), kind="stable")]
    return ordered.groupby(ordered).cumcount().sort_index().to_numpy()
