"""Reading the table of a model's guesses and features for one dataset, which the step `guess` writes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hasy_lake.errors import LakeError
from hasy_lake.lake import schemas
from hasy_lake.lake.matrices import as_column, as_matrix
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import GuessSummary
from hasy_lake.lake.table import Table
from hasy_lake.models.network import NetworkFile, Vectors
from hasy_lake.models.runs import SavedModel
from hasy_lake.storage import Location

WIDEST = 512
"""The most features that are stored for each row."""
DIMENSIONS = 96
"""The number of principal components of the features in which rows are compared."""

Features = NDArray[np.float16]


def narrowed(features: Vectors) -> Features:
    """Return a network's features as they are stored: in half precision, and at most `WIDEST` wide.

    The papers' networks have thousands of features, of which a seeded random projection is kept.
    """
    if (width := features.shape[1]) <= WIDEST:
        return features.astype(np.float16)
    # In single precision, a row's rounding would depend on how many rows are multiplied with it.
    return (features @ (np.random.default_rng(0).standard_normal((width, WIDEST)) / width**0.5)).astype(np.float16)


@dataclass(frozen=True)
class Projection:
    """The principal components of a model's features on one dataset."""

    mean: Vectors
    components: Vectors
    """A row for each feature, and a column for each component."""

    @classmethod
    def fit(cls, features: Features) -> Self:
        centred = features.astype(np.float32)
        mean = centred.mean(axis=0)
        centred -= mean
        # The eigenvectors come in the order of their eigenvalues, the largest last.
        directions = np.linalg.eigh((centred.T @ centred).astype(np.float64))[1][:, ::-1]
        return cls(mean, directions[:, : min(DIMENSIONS, len(features))].astype(np.float32))

    @classmethod
    def from_rows(cls, rows: pa.Table) -> Self:
        return cls(rows["mean"].to_numpy(), as_matrix(rows["components"], np.float32))

    def as_rows(self) -> pa.Table:
        return pa.table([self.mean, as_column(self.components)], schema=schemas.PROJECTION)

    def apply(self, features: Features) -> Vectors:
        """Return a unit vector for each row, so that the product of two is their cosine."""
        vectors = (features - self.mean) @ self.components
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)


@dataclass(frozen=True)
class Guesses:
    """One model's guesses for every row of a dataset, in the order of the dataset's split table."""

    table: Snapshot[GuessSummary]
    model: Location
    """The folder of the training."""

    @property
    def summary(self) -> GuessSummary:
        return self.table.summary

    def rows(self, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.concat_tables(self.table.read(shard, columns) for shard in self.table.manifest.part())

    def vectors(self) -> Features:
        """Return a unit vector for each of `rows`. Only a table whose summary names a `network` has them."""
        shards = (self.table.read(shard, ["features"]) for shard in self.table.manifest.part("features"))
        features = (as_matrix(rows["features"], np.float16) for rows in shards)
        return np.concatenate([self.projection.apply(part).astype(np.float16) for part in features])

    def project(self, features: Vectors) -> Vectors:
        """Bring the model's features of other images into the space of `vectors`."""
        return self.projection.apply(narrowed(features))

    @cached_property
    def projection(self) -> Projection:
        return Projection.from_rows(self.table.read(self.table.manifest.part("projection")[0]))


@dataclass(frozen=True)
class FeatureStore:
    """Tables of guesses, as a store of features that need not be computed again.

    Features are found by the digests of the network and of the image, so they are those that the network would give.
    What the store holds therefore changes no result, and its digest as a step's input is always the same.
    """

    tables: Sequence[Table[GuessSummary]]
    location: None = None

    def digest(self) -> str:
        return ""

    def find(self, model: SavedModel, hashes: Sequence[str]) -> Features | None:
        """Return a model's features of the distinct images with these hashes, or None if no table has them all."""
        network, wanted = NetworkFile.of(model.open()).sha256, pa.array(hashes, pa.string())
        for table in self.tables:
            with suppress(LakeError):  # The table may be damaged, or be replaced while it is read.
                stored = table.open()
                if stored.summary.network == network and not stored.summary.is_converted:
                    shards = map(stored.read, stored.manifest.part("features"))
                    rows = pa.concat_tables(each.filter(pc.field("duplicate_group").isin(wanted)) for each in shards)
                    places = pc.index_in(wanted, rows["duplicate_group"])
                    if not places.null_count:
                        return as_matrix(rows["features"].take(places), np.float16)
        return None
