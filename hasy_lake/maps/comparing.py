"""The distance from one image to every row of a dataset: by a model's features, or by the maps' fused distance.

Each question measures every row. For one image that takes milliseconds, so an approximate index would gain nothing.
"""

import inspect
import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.imaging.gray import Pixels
from hasy_lake.lake.manifest import digest
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.maps import choosing, spaces
from hasy_lake.maps.distances import Fusion, fuse
from hasy_lake.maps.vectors import Vectors
from hasy_lake.models.guesses import Features, Guesses, Projection, narrowed
from hasy_lake.models.network import Network, NetworkFile
from hasy_lake.models.runs import ImageForm, RunSummary
from hasy_lake.models.samples import Samples
from hasy_lake.params import EmbedParams
from hasy_lake.releases.version import Version
from hasy_lake.storage.cache import cached_arrays

log = logging.getLogger(__name__)

_BLOCK_ROWS = 4096
_MOST_FITTED_ROWS = 20_000
"""The most rows from which the principal components of a model's features are found."""


@dataclass(frozen=True)
class ByFeatures:
    """Compares images by the angle between a model's features: the distance is 1 less its cosine, from 0 to 2."""

    ids: pa.ChunkedArray
    vectors: Vectors
    """A unit vector for each of `ids`."""
    projection: Projection
    run: Snapshot[RunSummary]

    @classmethod
    def stored(cls, run: Snapshot[RunSummary], guesses: Guesses) -> Self:
        """Read the features from the model's table of guesses."""
        return cls(guesses.rows(["id"])["id"], _as_unit_vectors(guesses.vectors()), guesses.projection, run)

    @classmethod
    def computed(cls, run: Snapshot[RunSummary], version: Version) -> Self:
        """Run the model over the dataset that it was trained on, unless the cache has the result."""
        file = NetworkFile.of(run)
        rows = _all_rows(version)

        def compute() -> list[Features | Vectors]:
            log.info("Running the model over %s images. The cache keeps its features.", f"{len(rows):,}")
            network = file.open(run)
            blocks = np.split(rows.images, range(_BLOCK_ROWS, len(rows), _BLOCK_ROWS))
            features = [narrowed(network.features(images)) for images in blocks]
            step = 1 + len(rows) // _MOST_FITTED_ROWS
            projection = Projection.fit(np.concatenate([part[::step] for part in features]))
            vectors = np.concatenate([projection.apply(part).astype(np.float16) for part in features])
            return [vectors, projection.mean, projection.components]

        key = digest([file.sha256, version.rows_digest, inspect.getsource(Projection), inspect.getsource(narrowed)])
        vectors, mean, components = cached_arrays("features", key, compute)
        return cls(_ids(rows), _as_unit_vectors(vectors), Projection(mean, components), run)

    @property
    def inputs(self) -> ImageForm:
        """The form of the images that `from_image` takes."""
        return self.run.summary.inputs

    def from_row(self, row: int) -> Vectors:
        return self._from_vector(self.vectors[row])

    def from_image(self, image: Pixels) -> Vectors:
        features = self._network.features(image[None])
        return self._from_vector(self.projection.apply(narrowed(features))[0])

    @cached_property
    def _network(self) -> Network:
        return NetworkFile.of(self.run).open(self.run)

    def _from_vector(self, vector: Vectors) -> Vectors:
        # BLAS rounds the last rows of a matrix apart from the others, and copies would then differ in distance.
        return (1 - np.einsum("ij,j->i", self.vectors, vector)).clip(0)


@dataclass(frozen=True)
class ByFusedDistance:
    """Compares images as a map of the whole dataset does with the default settings, by pixels and structure."""

    ids: pa.ChunkedArray
    image_numbers: NDArray[np.intp]
    """For each of `ids`, the number of its image among the distinct ones, which `fusion` holds."""
    fusion: Fusion
    scaler: spaces.Scaler
    inputs: ImageForm
    """The form of the images that `from_image` takes, with the framing of the dataset's own."""

    @classmethod
    def of(cls, version: Version) -> Self:
        rows = _all_rows(version)
        distinct = choosing.distinct(rows)
        inputs = ImageForm.of(version).measured(distinct.images, version.summary.names, distinct.labels)
        vectors, scaler = spaces.measure(distinct.images, inputs, [])
        defaults = EmbedParams(dataset=version.summary.name)
        numbers = pd.Index(distinct.rows["duplicate_group"]).get_indexer(rows.rows["duplicate_group"])
        return cls(_ids(rows), numbers, fuse(vectors, defaults.distance, defaults.alpha), scaler, inputs)

    def from_row(self, row: int) -> Vectors:
        number = self.image_numbers[row]
        distances = self.fusion.block(self.fusion.at(np.array([number])))[0]
        distances[number] = 0  # Rounding would leave the row's copies at a small distance.
        return distances[self.image_numbers]

    def from_image(self, image: Pixels) -> Vectors:
        query, _ = spaces.measure(image[None], self.inputs, [], self.scaler)
        return self.fusion.block(query)[0][self.image_numbers]


Comparer = ByFeatures | ByFusedDistance


def _all_rows(version: Version) -> Samples:
    """Load the rows in the order in which a map of them all has them, so that the two share the cache."""
    return choosing.choose(version, EmbedParams(dataset=version.summary.name, everything=True))


def _ids(rows: Samples) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(rows.rows["id"])])


def _as_unit_vectors(halves: Features) -> Vectors:
    """Return stored vectors in single precision, which is far quicker to multiply, and of length 1 once more."""
    vectors = halves.astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)
    return vectors
