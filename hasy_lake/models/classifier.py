"""A trained network with what it takes to use it."""

import io
import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.errors import LakeError
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.models.network import Images, Network, NetworkFile, Vectors
from hasy_lake.models.runs import ImageForm, RunSummary, SavedModel
from hasy_lake.storage import Location

if TYPE_CHECKING:  # This module imports pandas, which `predict` should not wait for.
    from hasy_lake.models.samples import Samples

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Classifier:
    """A trained network, with the summary that says which images it takes and what its outputs stand for."""

    network: Network
    summary: RunSummary
    seen: NDArray[np.bytes_]
    """The content hashes of the rows that it was trained and validated on."""

    @classmethod
    def load(cls, folder: Location, threads: int | None = None) -> Self:
        """Load the model in a run's folder, or in the folder of a training that made one run."""
        return cls.of(SavedModel(folder).open(), threads)

    @classmethod
    def of(cls, run: Snapshot[RunSummary], threads: int | None = None) -> Self:
        """Load the model of a run that is already open. It uses every core, unless `threads` sets a limit."""
        return cls(NetworkFile.of(run).open(run, threads), run.summary, seen_by(run))

    def require_inputs(self, inputs: ImageForm) -> None:
        """Refuse a dataset whose image size or ink is not the model's, and warn if only its recipe differs."""
        expected, given = (
            f"{each.size} x {each.size} pixels with {each.ink} ink" for each in (self.summary.inputs, inputs)
        )
        if expected != given:
            fix = "Use a model that was trained on such images, or build the dataset with the model's `size` and `ink`."
            raise LakeError(f"the model takes images of {expected}, and the dataset's are {given}", fix)
        if (recipe := self.summary.inputs.recipe) != inputs.recipe:
            log.warning("The model learnt from the recipe `%s`, and this dataset's is `%s`.", recipe, inputs.recipe)

    def has_seen(self, samples: "Samples") -> pa.Array:
        """Return whether each sample has the same pixels as one that the model was trained or validated on."""
        return pa.array(np.isin(content_hashes(samples), self.seen))

    def probabilities(self, images: Images) -> Vectors:
        """Return a row for each image, with the probability of each label in `summary.classes`."""
        return self.network.probabilities(images)

    def features(self, images: Images) -> Vectors:
        """Return the vector that the network computes for each image, just before its output layer."""
        return self.network.features(images)

    def probabilities_and_features(self, images: Images) -> tuple[Vectors, Vectors]:
        """Return both of the above, from one pass through the network."""
        return self.network.probabilities_and_features(images)


def seen_by(run: Snapshot[RunSummary]) -> NDArray[np.bytes_]:
    """Return the content hashes of the rows that a run's network was trained and validated on."""
    return np.load(io.BytesIO(run.attached("seen") or b""), allow_pickle=False)["hashes"]


def content_hashes(samples: "Samples") -> NDArray[np.bytes_]:
    """Return the hash of each sample's pixels, which is published as `duplicate_group`."""
    return samples.rows["duplicate_group"].to_numpy("S20")
