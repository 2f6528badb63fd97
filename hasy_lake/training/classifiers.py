"""Fitting a network to a dataset, or a new output layer to a saved network."""

import logging
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from hasy_lake.models import look_alikes
from hasy_lake.models.backend import find_device, keras
from hasy_lake.models.classifier import Classifier, content_hashes, feature_part
from hasy_lake.models.runs import Inputs, RunSummary, Trained
from hasy_lake.models.samples import Samples
from hasy_lake.params import TrainParams
from hasy_lake.training import fitting, networks

log = logging.getLogger(__name__)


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
    classifier = Classifier(final, summary, np.unique(np.concatenate([content_hashes(part) for part in parts])))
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

    body, head = feature_part(base.model), networks.output_layer(len(bias))
    model = keras.Model(body.input, head(body.output))
    head.set_weights([weights, bias])
    trained = Trained(device=device.name, backend=device.backend, parameters=model.count_params())
    summary = RunSummary(model="frozen", inputs=inputs, names=names, classes=solved.classes_.tolist(), trained=trained)
    return Classifier(model, summary, np.union1d(base.seen, content_hashes(train)))
