"""A trained network with what it takes to use it: training one, storing it, and loading it again."""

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
from hasy_lake.models.runs import Inputs, RunSummary, SavedModel, network_of
from hasy_lake.models.samples import Samples
from hasy_lake.storage import Location

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Classifier:
    model: keras.Model
    summary: RunSummary
    seen: NDArray[np.bytes_]
    """The content hashes of the rows that it was trained and validated on."""

    @classmethod
    def load(cls, folder: Location) -> Self:
        return cls.of(SavedModel(folder).open())

    @classmethod
    def of(cls, run: Snapshot[RunSummary]) -> Self:
        with blame_temporary_folder(), tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "model.keras").write_bytes(network_of(run))
            model = keras.saving.load_model(Path(scratch, "model.keras"), compile=False, safe_mode=True)
        seen = np.load(io.BytesIO(run.attached("seen") or b""), allow_pickle=False)["hashes"]
        return cls(model, run.summary, seen)

    def attach_to(self, table: Table[RunSummary]) -> dict[str, str]:
        seen = io.BytesIO()
        np.savez_compressed(seen, hashes=self.seen)
        with blame_temporary_folder(), tempfile.TemporaryDirectory() as scratch:
            self.model.save(file := Path(scratch, "model.keras"))
            return table.attach(file.read_bytes(), "model", ".keras") | table.attach(seen.getvalue(), "seen", ".npz")

    def require_inputs(self, inputs: Inputs) -> None:
        own, given = (f"{each.size} x {each.size} pixels with {each.ink} ink" for each in (self.summary.inputs, inputs))
        if own != given:
            fix = "Use a model that was trained on such images, or build the dataset with the model's `size` and `ink`."
            raise LakeError(f"the model takes images of {own}, and the dataset's are {given}", fix)
        if (recipe := self.summary.inputs.recipe) != inputs.recipe:
            log.warning("The model learnt from the recipe `%s`, and this dataset's is `%s`.", recipe, inputs.recipe)

    def has_seen(self, samples: Samples) -> pa.Array:
        return pa.array(np.isin(content_hashes(samples), self.seen))

    def probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        return softmax(outputs(self.model, images), axis=1)

    def predictions(self, test: Samples) -> pa.Table:
        summary = self.summary
        return scores.predictions(test, self.probabilities(test.images), np.array(summary.classes), summary.look_alikes)

    def features(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        return outputs(feature_part(self.model), images)


def outputs(model: keras.Model, inputs: NDArray[Any]) -> NDArray[np.float32]:
    batches = (inputs[start : start + 512] for start in range(0, len(inputs), 512))
    return np.concatenate([model.predict_on_batch(batch) for batch in batches]).astype(np.float32)


def feature_part(model: keras.Model) -> keras.Model:
    return keras.Model(model.inputs[0], model.get_layer("features").output)


def content_hashes(samples: Samples) -> NDArray[np.bytes_]:
    return samples.rows["duplicate_group"].to_numpy("S20")
