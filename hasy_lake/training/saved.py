"""A trained network with what it takes to use it: training one, storing it, and loading it again."""

import io
import logging
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from hasy_lake.errors import LakeError, blame_temporary_folder
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.table import Table
from hasy_lake.params import TrainParams
from hasy_lake.storage import Location
from hasy_lake.training import fitting, look_alikes, networks, scores
from hasy_lake.training.backend import find_device, keras
from hasy_lake.training.runs import Inputs, RunSummary, SavedModel, Trained, network_of
from hasy_lake.training.samples import Samples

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
        return pa.array(np.isin(_hashes(samples), self.seen))

    def probabilities(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        return softmax(fitting.outputs(self.model, images), axis=1)

    def predictions(self, test: Samples) -> pa.Table:
        summary = self.summary
        return scores.predictions(test, self.probabilities(test.images), np.array(summary.classes), summary.look_alikes)

    def features(self, images: NDArray[np.uint8]) -> NDArray[np.float32]:
        return fitting.outputs(networks.feature_part(self.model), images)


def train_classifier(
    settings: TrainParams,
    inputs: Inputs,
    names: list[str],
    parts: tuple[Samples, Samples],
    checkpoint: fitting.Checkpoint,
) -> Classifier:
    """`parts` are the training and validation rows."""
    device, network = find_device(), networks.NETWORKS[settings.model]
    classes = np.unique(parts[0].labels)
    parts = parts[0], parts[1][np.isin(parts[1].labels, classes)]
    keras.utils.set_random_seed(settings.seed)
    model = network.build(inputs.size, inputs.ink, len(classes), device.policy)
    log.info("Training on %s with %s, in %s.", device.name, device.backend, device.policy)
    train, validation = ((part.images, np.searchsorted(classes, part.labels)) for part in parts)
    paper = 0 if inputs.ink == "light" else 255
    history = fitting.fit(
        model,
        network,
        train,
        validation,
        paper=paper,
        epochs=settings.epochs,
        seed=settings.seed,
        checkpoint=checkpoint,
    )

    final = network.build(inputs.size, inputs.ink, len(classes))  # In float32, which is quick on every processor.
    final.set_weights(model.get_weights())
    trained = Trained(
        device=device.name,
        backend=device.backend,
        precision=device.policy,
        parameters=final.count_params(),
        history=history,
    )
    summary = RunSummary(model=settings.model, inputs=inputs, names=names, classes=classes.tolist(), trained=trained)
    classifier = Classifier(final, summary, np.unique(np.concatenate([_hashes(part) for part in parts])))
    summary.look_alikes = look_alikes.groups(classifier.probabilities(parts[1].images), parts[1].labels, classes)
    return classifier


def train_on_frozen(base: Classifier, inputs: Inputs, names: list[str], train: Samples) -> Classifier:
    """A new output layer on `base`. That is a logistic regression, and a solver takes it further than Adam does."""
    device, features = find_device(), base.features(train.images)
    log.info("Fitting an output layer on %s with %s.", device.name, device.backend)
    mean = features.mean(axis=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        solved = LogisticRegression(C=0.3, max_iter=200).fit(features - mean, train.labels)
    weights, bias = solved.coef_.T, solved.intercept_ - solved.coef_ @ mean
    if len(solved.classes_) == 2:  # scikit-learn then keeps the second class's scores only.
        weights, bias = np.pad(weights, ((0, 0), (1, 0))), np.pad(bias, (1, 0))

    body, head = networks.feature_part(base.model), networks.output_layer(len(bias))
    model = keras.Model(body.input, head(body.output))
    head.set_weights([weights, bias])
    trained = Trained(device=device.name, backend=device.backend, parameters=model.count_params())
    summary = RunSummary(model="frozen", inputs=inputs, names=names, classes=solved.classes_.tolist(), trained=trained)
    return Classifier(model, summary, np.union1d(base.seen, _hashes(train)))


def _hashes(samples: Samples) -> NDArray[np.bytes_]:
    return samples.rows["duplicate_group"].to_numpy("S20")
