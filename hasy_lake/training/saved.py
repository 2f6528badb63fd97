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

from hasy_lake.errors import LakeError
from hasy_lake.lake.table import Table
from hasy_lake.params import TrainParams
from hasy_lake.storage import Location
from hasy_lake.training import fitting, networks
from hasy_lake.training.backend import find_device, keras
from hasy_lake.training.runs import Inputs, RunFacts, Trained, find_run
from hasy_lake.training.samples import Samples

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Classifier:
    model: keras.Model
    facts: RunFacts
    seen: NDArray[np.bytes_]
    """The content hashes of the rows that it was trained and validated on."""

    @classmethod
    def load(cls, folder: Location) -> Self:
        table = find_run(folder)
        manifest = table.manifest()
        if (data := table.attached(manifest, "model")) is None:
            raise LakeError(f"{manifest.facts.model} is scored, but not saved", "Train a network.", str(folder))
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "model.keras").write_bytes(data)
            model = keras.saving.load_model(Path(scratch, "model.keras"), compile=False, safe_mode=True)
        seen = np.load(io.BytesIO(table.attached(manifest, "seen") or b""), allow_pickle=False)["hashes"]
        return cls(model, manifest.facts, seen)

    def attach_to(self, table: Table[RunFacts]) -> dict[str, str]:
        seen = io.BytesIO()
        np.savez_compressed(seen, hashes=self.seen)
        with tempfile.TemporaryDirectory() as scratch:
            self.model.save(file := Path(scratch, "model.keras"))
            return table.attach(file.read_bytes(), "model", ".keras") | table.attach(seen.getvalue(), "seen", ".npz")

    def require_inputs(self, inputs: Inputs) -> None:
        own, given = (f"{side.size} x {side.size} pixels with {side.ink} ink" for side in (self.facts.inputs, inputs))
        if own != given:
            fix = "Use a model that was trained on such images, or build the dataset with the model's `size` and `ink`."
            raise LakeError(f"the model takes images of {own}, and the dataset's are {given}", fix)

    def has_seen(self, samples: Samples) -> pa.Array:
        return pa.array(np.isin(_hashes(samples), self.seen))

    def probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        return softmax(fitting.outputs(self.model, images), axis=1)

    def features(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        return fitting.outputs(networks.feature_part(self.model), images)


def train_classifier(
    settings: TrainParams,
    inputs: Inputs,
    names: list[str],
    parts: tuple[Samples, Samples],
    checkpoint: fitting.Checkpoint,
    base: Classifier | None = None,
) -> Classifier:
    """`parts` are the training and validation rows. With a `base`, only a new output layer on it is trained."""
    device = find_device()
    classes = np.unique(parts[0].labels)
    parts = parts[0], parts[1][np.isin(parts[1].labels, classes)]
    keras.utils.set_random_seed(settings.seed)
    if base:
        network, policy = networks.FROZEN, "float32"
        fed: list[NDArray[Any]] = [base.features(part.images) for part in parts]
        model = keras.Sequential([keras.Input(fed[0].shape[1:]), networks.output_layer(len(classes))])
    else:
        network, policy = networks.NETWORKS[settings.model], device.policy
        fed = [part.images for part in parts]
        model = network.build(inputs.size, inputs.ink, len(classes), policy)
    log.info("Training on %s with %s, in %s.", device.name, device.backend, policy)
    train, validation = ((x, np.searchsorted(classes, part.labels)) for x, part in zip(fed, parts, strict=True))
    schedule = {"epochs": settings.epochs, "seed": settings.seed, "paper": 0 if inputs.ink == "light" else 255}
    history = fitting.fit(model, network, train, validation, checkpoint=checkpoint, **schedule)  # type: ignore[arg-type]

    if base:
        body = networks.feature_part(base.model)
        final = keras.Model(body.input, model.get_layer("logits")(body.output))
    else:  # In float32, which is quick on every processor.
        final = network.build(inputs.size, inputs.ink, len(classes))
        final.set_weights(model.get_weights())
    trained = Trained(
        device=device.name, backend=device.backend, precision=policy, parameters=final.count_params(), history=history
    )
    facts = RunFacts(model=settings.model, inputs=inputs, names=names, classes=classes.tolist(), trained=trained)
    return Classifier(final, facts, np.unique(np.concatenate([_hashes(part) for part in parts])))


def _hashes(samples: Samples) -> NDArray[np.bytes_]:
    return samples.rows["duplicate_group"].to_numpy("S20")
