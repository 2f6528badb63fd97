"""A classifier while it is still in Keras, and saving it: as Keras's own file, and as ONNX for all later use."""

import io
import logging
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.errors import LakeError, blame_temporary_folder
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.table import Table
from hasy_lake.models import scores
from hasy_lake.models.backend import keras
from hasy_lake.models.classifier import Classifier, seen_by
from hasy_lake.models.network import INPUT, KERAS, ONNX, OUTPUTS, KerasNetwork, NetworkFile, OnnxNetwork
from hasy_lake.models.runs import RunSummary
from hasy_lake.models.samples import Samples

log = logging.getLogger(__name__)

_BATCH_ROWS = 512
_OPSET = 15
"""The version of ONNX's operators. Every ONNX Runtime since 1.9 has it."""
_TOLERANCE = 0.01
"""How far an exported output may be from Keras's, as a share of the largest value. A GPU rounds that coarsely."""


@dataclass(frozen=True)
class KerasClassifier(Classifier):
    """A classifier whose network is a Keras model, which can be built on and saved."""

    network: KerasNetwork

    @classmethod
    def around(cls, model: keras.Model, summary: RunSummary, seen: NDArray[np.bytes_]) -> Self:
        """Return the classifier of a model that has just been trained."""
        return cls(KerasNetwork(model), summary, seen)

    @classmethod
    def of(cls, run: Snapshot[RunSummary], threads: int | None = None) -> Self:
        """Load a run's Keras file, even if it has an ONNX file too."""
        return cls(KerasNetwork.of(NetworkFile.of(run, [KERAS]).read(run)), run.summary, seen_by(run))

    @property
    def model(self) -> keras.Model:
        return self.network.model

    def predictions(self, test: Samples) -> pa.Table:
        """Return the model's guesses for the test rows, as the table that a run stores."""
        summary = self.summary
        return scores.predictions(test, self.probabilities(test.images), np.array(summary.classes), summary.look_alikes)

    def attach_to(self, table: Table[RunSummary]) -> dict[str, str]:
        """Write the network and `seen` into a run's table, and return the SHA-256 of each file by its path."""
        seen = io.BytesIO()
        np.savez_compressed(seen, hashes=self.seen)
        with blame_temporary_folder(), tempfile.TemporaryDirectory() as scratch:
            self.model.save(file := Path(scratch, "model.keras"))
            saved = file.read_bytes()
        # The Keras file is listed first, because a release that knows no ONNX takes the first file of this stem.
        files = table.attach(saved, "model", KERAS) | table.attach(seen.getvalue(), "seen", ".npz")
        try:
            return files | table.attach(self.as_onnx(), "model", ONNX)
        except LakeError as error:
            log.warning("The model is saved, but using it will need Keras: %s. %s", error.cause, error.fix)
            return files

    def as_onnx(self) -> bytes:
        """Return the network as an ONNX file, which has been seen to give the same outputs as Keras."""
        size = self.summary.inputs.size
        images = np.random.default_rng(0).integers(0, 256, (3, size, size), np.uint8)
        try:
            expected = map(keras.ops.convert_to_numpy, self.network.with_features(images, training=False))
            exported = _exported(self.network.with_features, size)
            # An exporter passes over an operation that it does not know, so only running the file shows that it works.
            for found, values in zip(OnnxNetwork(exported, threads=1).run(images, OUTPUTS), expected, strict=True):
                if not np.allclose(found, values, rtol=0, atol=_TOLERANCE * np.abs(values).max(), equal_nan=True):
                    raise ValueError("the exported network gives other results")
        except Exception as error:  # Each backend has an exporter of its own, and they share no type of error.
            reason = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            fix = "Install the extra `tensorflow`, unset KERAS_BACKEND, and run `hasy-lake export MODEL --format onnx`."
            raise LakeError(
                f"Keras on {keras.backend.backend()} could not export it to ONNX ({reason})", fix
            ) from error
        return exported


def _exported(model: keras.Model, size: int) -> bytes:
    """Export a model that has both of `OUTPUTS`, and give its input and outputs the names that users are told."""
    import onnx

    # tf2onnx would copy the graph with all its weights before each pass of its optimizer, which takes most of its time.
    os.environ.setdefault("TF2ONNX_CATCH_ERRORS", "false")
    signature = [keras.InputSpec(dtype="uint8", shape=(None, size, size), name=INPUT)]
    with tempfile.TemporaryDirectory() as scratch:
        file = str(Path(scratch, "model.onnx"))
        model.export(file, format="onnx", verbose=False, input_signature=signature, opset_version=_OPSET)
        exported = onnx.load(file)
    graph = exported.graph
    ends = [*graph.input, *graph.output]
    names = {end.name: name for end, name in zip(ends, [INPUT, *OUTPUTS], strict=True)}
    for value in [*ends, *graph.value_info]:
        value.name = names.get(value.name, value.name)
    for node in graph.node:
        for edges in (node.input, node.output):
            edges[:] = [names.get(edge, edge) for edge in edges]
    for end in ends:
        end.type.tensor_type.shape.dim[0].dim_param = "batch"
    return exported.SerializeToString()


def outputs(model: keras.Model, inputs: NDArray[Any]) -> NDArray[np.float32]:
    """Run `model` on the inputs, a batch at a time, and return the values of its last layer."""
    batches = (inputs[start : start + _BATCH_ROWS] for start in range(0, len(inputs), _BATCH_ROWS))
    return np.concatenate([model.predict_on_batch(batch) for batch in batches]).astype(np.float32)


def feature_part(model: keras.Model) -> keras.Model:
    """Return the network without its output layer."""
    return keras.Model(model.inputs[0], model.get_layer("features").output)
