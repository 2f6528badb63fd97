"""Running a saved network on images: its ONNX file on ONNX Runtime, or its Keras file if it has no other."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from hasy_lake.errors import LakeError, blame_temporary_folder
from hasy_lake.lake.manifest import ListedPath, Stored
from hasy_lake.lake.snapshot import Snapshot, TableFiles
from hasy_lake.models.runs import RunSummary

if TYPE_CHECKING:
    from hasy_lake.models.backend import keras

Images = NDArray[np.uint8]
"""Gray images in the form that the model takes, as rows x height x width."""
Vectors = NDArray[np.float32]
Output = Literal["logits", "features"]

INPUT = "images"
OUTPUTS: tuple[Output, ...] = ("logits", "features")
"""The names of an ONNX file's outputs in their order, which are those of the two layers in Keras."""
KERAS, ONNX = ".keras", ".onnx"


class Network(ABC):
    """A network that is ready to run. Each of its results has a row for each image."""

    batch_rows: ClassVar[int]

    def probabilities(self, images: Images) -> Vectors:
        """Return the probability of each of the network's classes."""
        return softmax(self.run(images, ["logits"])[0])

    def features(self, images: Images) -> Vectors:
        """Return the vector that the network computes for each image, just before its output layer."""
        return self.run(images, ["features"])[0]

    def probabilities_and_features(self, images: Images) -> tuple[Vectors, Vectors]:
        """Return both of the above, from one pass through the network."""
        logits, features = self.run(images, OUTPUTS)
        return softmax(logits), features

    def run(self, images: Images, outputs: Sequence[Output]) -> list[Vectors]:
        """Run the network a batch at a time, and return the values of each of the named outputs."""
        results: list[Vectors] = []
        # With no images there is still one batch, which gives the results their widths.
        for start in range(0, max(len(images), 1), self.batch_rows):
            batch = images[start : start + self.batch_rows]
            # Matrices of other sizes are multiplied by other routines, which round differently. So a short batch is
            # filled up, and an image's result does not depend on how many others come with it.
            filled = np.pad(batch, [(0, self.batch_rows - len(batch)), (0, 0), (0, 0)])
            values = self._run_batch(filled, outputs)
            results = results or [np.empty((len(images), each.shape[1]), np.float32) for each in values]
            for result, each in zip(results, values, strict=True):
                result[start : start + len(batch)] = each[: len(batch)]
        return results

    @abstractmethod
    def _run_batch(self, images: Images, outputs: Sequence[Output]) -> Sequence[Vectors]:
        """Return the named outputs for exactly `batch_rows` images."""


class OnnxNetwork(Network):
    """A network on ONNX Runtime. It uses every core, unless `threads` sets a limit."""

    batch_rows = 32

    def __init__(self, data: bytes, threads: int | None = None) -> None:
        # ONNX Runtime reports its use to Microsoft, unless it is told otherwise before it starts.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or os.cpu_count()
        # Idle threads would otherwise spin, and take the processor from the work between two batches.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])

    def _run_batch(self, images: Images, outputs: Sequence[Output]) -> Sequence[Vectors]:
        return self._session.run(list(outputs), {INPUT: images})


class KerasNetwork(Network):
    """A Keras model that has the layers `features` and `logits`. Only this kind of network imports Keras."""

    batch_rows = 256

    def __init__(self, model: "keras.Model") -> None:
        from hasy_lake.models.backend import keras

        self.model = model
        self.with_features = keras.Model(model.inputs[0], [model.outputs[0], model.get_layer("features").output])
        """The same model, with both of `OUTPUTS`."""

    @classmethod
    def of(cls, data: bytes) -> Self:
        """Load the bytes of a .keras file."""
        from hasy_lake.models.backend import keras

        with blame_temporary_folder(), tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "model.keras").write_bytes(data)
            return cls(keras.saving.load_model(Path(scratch, "model.keras"), compile=False, safe_mode=True))

    def _run_batch(self, images: Images, outputs: Sequence[Output]) -> Sequence[Vectors]:
        values = dict(zip(OUTPUTS, self.with_features.predict_on_batch(images), strict=True))
        return [values[name] for name in outputs]


class NetworkFile(Stored, frozen=True):
    """The file that holds a run's network. It is plain data, so a Spark task can hold it and open the network."""

    path: ListedPath
    sha256: str

    @classmethod
    def of(cls, run: Snapshot[RunSummary], suffixes: Sequence[str] = (ONNX, KERAS)) -> Self:
        """Return the run's network in the first of these formats that it was saved in."""
        for suffix in suffixes:
            for path, hashed in run.manifest.files.items():
                if path.startswith("model-") and path.endswith(suffix):
                    return cls(path=path, sha256=hashed)
        raise LakeError(f"{run.summary.model} is scored, but not saved", "Train a network.", run.name)

    @property
    def is_onnx(self) -> bool:
        return self.path.endswith(ONNX)

    def read(self, files: TableFiles) -> bytes:
        """Return the file's bytes from among its run's files, or fail if they are damaged."""
        return files.checked(self.path, self.sha256)

    def open(self, files: TableFiles, threads: int | None = None) -> Network:
        """Open the network from among its run's files. `threads` limits ONNX Runtime, and has no effect on Keras.

        A process keeps the network that it opened last, since a worker runs many tasks with the same one.
        """
        key = files.name, self.sha256, threads
        if (network := _last_opened.get(key)) is None:
            network = OnnxNetwork(self.read(files), threads) if self.is_onnx else self._open_in_keras(files)
            _last_opened.clear()
            _last_opened[key] = network
        return network

    def _open_in_keras(self, files: TableFiles) -> Network:
        data = self.read(files)
        try:
            return KerasNetwork.of(data)
        except LakeError as error:
            raise LakeError(f"the model has no ONNX file, and then {error.cause}", error.fix, files.name) from None


_last_opened: dict[tuple[str, str, int | None], Network] = {}


def softmax(logits: Vectors) -> Vectors:
    """Turn each row of logits into probabilities. SciPy's own function takes longer to import than `predict` to run."""
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)
