"""Making a classifier: by training a network, by joining saved ones, or as a new output layer on one."""

import logging
import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from hasy_lake.models.backend import keras
from hasy_lake.models.classifier import content_hashes
from hasy_lake.models.runs import ImageForm, RunSummary, SavedModel, Trained
from hasy_lake.models.samples import Samples
from hasy_lake.params import TrainParams
from hasy_lake.training import batch_norm, ensembles, fitting, networks
from hasy_lake.training.devices import find_device
from hasy_lake.training.saving import KerasClassifier, feature_part
from hasy_lake.training.validation import look_alike_groups, loss_and_accuracy

log = logging.getLogger(__name__)


def train_classifier(
    settings: TrainParams,
    seed: int,
    inputs: ImageForm,
    names: list[str],
    train: Samples,
    validation: Samples,
    checkpoint: fitting.Checkpoint,
) -> KerasClassifier:
    """Train the network that `settings` names, and find the classes that it confuses on the validation rows."""
    device = find_device()
    network = networks.NETWORKS[settings.model]
    classes = np.unique(train.labels)
    validation = validation[np.isin(validation.labels, classes)]
    keras.utils.set_random_seed(seed)
    model = network.build(inputs.size, inputs.ink, len(classes), device.policy)
    if device.backend == "tensorflow":
        model = batch_norm.fused(model)
    log.info("Training on %s with %s, in %s.", device.name, device.backend, device.policy)
    paper = 0 if inputs.ink == "light" else 255
    history = fitting.fit(
        model,
        network,
        (train.images, np.searchsorted(classes, train.labels)),
        (validation.images, np.searchsorted(classes, validation.labels)),
        paper=paper,
        epochs=settings.epochs,
        seed=seed,
        checkpoint=checkpoint,
    )

    # The model is saved in float32, which is quick on every processor.
    final = network.build(inputs.size, inputs.ink, len(classes))
    final.set_weights(model.get_weights())
    trained = Trained(
        device=device.name,
        backend=device.backend,
        precision=device.policy,
        parameters=final.count_params(),
        history=history,
    )
    summary = RunSummary(model=settings.model, inputs=inputs, names=names, classes=classes.tolist(), trained=trained)
    classifier = KerasClassifier.around(final, summary, np.union1d(content_hashes(train), content_hashes(validation)))
    _validate(classifier, validation)
    return classifier


def join_classifiers(saved: Sequence[SavedModel], validation: Samples, shifts: bool) -> KerasClassifier:
    """Join networks that were trained on the same rows into one, which also averages over shifts if it `shifts`."""
    members = [KerasClassifier.of(each.open()) for each in saved]
    first = members[0]
    model = ensembles.join([member.model for member in members], first.summary.inputs, shifts)
    trained = Trained(
        **first.summary.trained.model_dump(include={"device", "backend", "precision"}),
        parameters=model.count_params(),
        networks=len(members),
        copies=len(ensembles.SHIFTS) if shifts else 1,
    )
    classifier = KerasClassifier.around(model, first.summary.model_copy(update={"trained": trained}), first.seen)
    _validate(classifier, validation[np.isin(validation.labels, first.summary.classes)])
    return classifier


def _validate(classifier: KerasClassifier, validation: Samples) -> None:
    """Enter a finished model's scores on the validation rows in its summary, with the classes that it confuses."""
    summary, classes = classifier.summary, np.array(classifier.summary.classes)
    probabilities = classifier.probabilities(validation.images)
    loss, accuracy = loss_and_accuracy(probabilities, np.searchsorted(classes, validation.labels))
    summary.trained.validation_loss, summary.trained.validation_accuracy = loss, accuracy
    summary.look_alikes = look_alike_groups(probabilities, validation.labels, classes)
    log.info("The model has a validation loss of %.4f, and a validation accuracy of %.2f%%.", loss, 100 * accuracy)


def train_on_frozen(base: KerasClassifier, inputs: ImageForm, names: list[str], train: Samples) -> KerasClassifier:
    """Fit a new output layer to the features of `base`, whose other layers stay as they are.

    Such a layer is a logistic regression, and a solver takes that further than Adam does.
    """
    device = find_device()
    features = base.features(train.images)
    log.info("Fitting an output layer on %s with %s.", device.name, device.backend)
    mean = features.mean(axis=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        regression = LogisticRegression(C=0.3, max_iter=200).fit(features - mean, train.labels)
    # The regression saw centred features. The bias takes that shift in, so that the layer can take them as they are.
    weights, bias = regression.coef_.T, regression.intercept_ - regression.coef_ @ mean
    if len(regression.classes_) == 2:  # scikit-learn then scores only the second class, so the first gets zeros.
        weights, bias = np.pad(weights, ((0, 0), (1, 0))), np.pad(bias, (1, 0))

    body, head = feature_part(base.model), networks.output_layer(len(bias))
    model = keras.Model(body.input, head(body.output))
    head.set_weights([weights, bias])
    trained = Trained(device=device.name, backend=device.backend, parameters=model.count_params())
    summary = RunSummary(
        model="frozen", inputs=inputs, names=names, classes=regression.classes_.tolist(), trained=trained
    )
    return KerasClassifier.around(model, summary, np.union1d(base.seen, content_hashes(train)))
