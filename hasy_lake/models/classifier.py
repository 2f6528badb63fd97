"""A trained network with what it takes to use it: storing it, loading it, and running it on images."""

import io
import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import softmax

from hasy_lake.errors import LakeError, blame_temporary_folder
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.table import Table
from hasy_lake.models import scores
from hasy_lake.models.backend import keras
from hasy_lake.models.runs import ImageForm, RunSummary, SavedModel, network_of
from hasy_lake.models.samples import Samples
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

_BATCH_ROWS = 512


@dataclass(frozen=True)
class Classifier:
    """A trained network, with the summary that says which images it takes and what its outputs stand for."""

    model: keras.Model
    summary: RunSummary
    seen: NDArray[np.bytes_]
    """The content hashes of the rows that it was trained and validated on."""

    @classmethod
    def load(cls, folder: Location) -> Self:
        """Load the model in a run's folder, or in the folder of a training that made one run."""
        return cls.of(SavedModel(folder).open())

    @classmethod
    def of(cls, run: Snapshot[RunSummary]) -> Self:
        """Load the model of a run that is already open."""
        with blame_temporary_folder(), tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "model.keras").write_bytes(network_of(run))
            model = keras.saving.load_model(Path(scratch, "model.keras"), compile=False, safe_mode=True)
        seen = np.load(io.BytesIO(run.attached("seen") or b""), allow_pickle=False)["hashes"]
        return cls(model, run.summary, seen)

    def attach_to(self, table: Table[RunSummary]) -> dict[str, str]:
        """Write the network and `seen` into a run's table, and return the SHA-256 of each file by its path."""
        seen = io.BytesIO()
        np.savez_compressed(seen, hashes=self.seen)
        with blame_temporary_folder(), tempfile.TemporaryDirectory() as scratch:
            self.model.save(file := Path(scratch, "model.keras"))
            return table.attach(file.read_bytes(), "model", ".keras") | table.attach(seen.getvalue(), "seen", ".npz")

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

    def has_seen(self, samples: Samples) -> pa.Array:
        """Return whether each sample has the same pixels as one that the model was trained or validated on."""
        return pa.array(np.isin(content_hashes(samples), self.seen))

    def probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Return a row for each image, with the probability of each label in `summary.classes`."""
        return softmax(outputs(self.model, images), axis=1)

    def predictions(self, test: Samples) -> pa.Table:
        """Return the model's guesses for the test rows, as the table that a run stores."""
        summary = self.summary
        return scores.predictions(test, self.probabilities(test.images), np.array(summary.classes), summary.look_alikes)

    def features(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Return the vector that the network computes for each image, just before its output layer."""
        return outputs(feature_part(self.model), images)


def outputs(model: keras.Model, inputs: NDArray[Any]) -> NDArray[np.float32]:
    """Run `model` on the inputs, a batch at a time, and return the values of its last layer."""
    batches = (inputs[start : start + _BATCH_ROWS] for start in range(0, len(inputs), _BATCH_ROWS))
    return np.concatenate([model.predict_on_batch(batch) for batch in batches]).astype(np.float32)


def feature_part(model: keras.Model) -> keras.Model:
    """Return the network without its output layer."""
    return keras.Model(model.inputs[0], model.get_layer("features").output)


def content_hashes(samples: Samples) -> NDArray[np.bytes_]:
    """Return the hash of each sample's pixels, which is published as `duplicate_group`."""
    return samples.rows["duplicate_group"].to_numpy("S20")
