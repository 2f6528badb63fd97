"""Using a saved model: on new samples, or on a dataset's test rows."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from hasy_lake.errors import LakeError
from hasy_lake.models import scores
from hasy_lake.models.classifier import Classifier
from hasy_lake.models.preprocessing import Preprocessor
from hasy_lake.models.runs import ImageForm
from hasy_lake.models.samples import Samples
from hasy_lake.params import Ink
from hasy_lake.releases.version import Version

BATCH = 512

Guesses = list[tuple[str, float]]
"""One sample's likeliest labels with their probabilities, the likeliest first."""


class Model:
    """A trained model, as `hasy_lake.load_model` returns it."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    @property
    def labels(self) -> list[str]:
        """The name of each label that the model can predict."""
        return self._classifier.summary.outputs

    def predict(self, samples: Any, top: int = 3, *, ink: Ink | None = None) -> list[Guesses]:
        """Return the `top` likeliest labels of each sample, with their probabilities.

        A sample is a file's path, a Pillow image, a uint8 array, or strokes: a list of lists of points. A folder stands
        for its files, in the order of their paths. A file with several drawings gets an answer for each.
        Set `ink` to `dark` or `light` if the ink of these images differs from that of the dataset's sources.
        """
        return [guesses for _, guesses in predict(self._classifier, samples, ink, top)]

    def look_alikes(self, label: str) -> list[str]:
        """Return the other labels that the model could not tell from this one on its validation rows."""
        summary = self._classifier.summary
        if label not in summary.names:
            raise LakeError(f"the model has no label `{label}`", "See its `labels`.")
        groups = ([summary.names[member] for member in group] for group in summary.look_alikes or [])
        return [name for group in groups if label in group for name in group if name != label]


def predict(classifier: Classifier, samples: Any, ink: Ink | None, top: int) -> Iterator[tuple[str, Guesses]]:
    """Yield each sample's name, with its `top` likeliest labels and their probabilities."""
    if top < 1:
        raise LakeError(f"`top` is {top}", "Ask for one label or more.")
    outputs = classifier.summary.outputs
    named_images = Preprocessor.for_inputs(classifier.summary.inputs, ink).read(samples)
    while batch := list(islice(named_images, BATCH)):
        names, images = zip(*batch, strict=True)
        for name, row in zip(names, classifier.probabilities(np.stack(images)), strict=True):
            yield name, [(outputs[output], float(row[output])) for output in np.argsort(-row)[:top]]


def as_table(predictions: Iterable[tuple[str, Guesses]], look_alikes: Callable[[str], list[str]]) -> pa.Table:
    """Return the results of `predict` as a table with a row for each sample, as `predict --out` writes it."""
    rows = []
    look_alikes_of = cache(look_alikes)
    for name, ((label, probability), *others) in predictions:
        row = {"file": name, "label": label, "probability": probability, "look_alikes": " ".join(look_alikes_of(label))}
        for place, (label, probability) in enumerate(others, 2):
            row |= {f"label_{place}": label, f"probability_{place}": probability}
        rows.append(row)
    return pa.Table.from_pylist(rows)


def evaluate(classifier: Classifier, version: Version, config: str | None) -> scores.Scores:
    """Score a model on a dataset's test rows, matching their classes by name.

    Rows of a class that the model lacks are left out. If the model also has classes that the dataset lacks,
    `among_shared` holds the scores when it may guess only the classes that both have.
    """
    classifier.require_inputs(ImageForm.of(version, config))
    summary = classifier.summary
    test = Samples.load(version, config, "test")
    label_of = dict(zip(summary.outputs, summary.classes, strict=True))
    # For each of the dataset's labels, this is the model's label of the same name, or -1.
    model_labels = np.array([label_of.get(name, -1) for name in version.summary.names])
    relabelled = Samples(test.images, test.rows.assign(label=model_labels[test.labels]))
    shared = relabelled[relabelled.labels >= 0]
    if not len(shared):
        examples = f"such as `{summary.outputs[0]}` and `{version.summary.names[0]}`"
        fix = (
            "Spell them alike with `rename`, or fit a new output layer: `hasy-lake train --model frozen --base MODEL`."
        )
        raise LakeError(f"the model's labels are not the dataset's, {examples}", fix, version.name)

    classes = np.array(summary.classes)
    probabilities = classifier.probabilities(shared.images)

    def score(allowed: np.typing.NDArray[np.bool_]) -> scores.Scores:
        """Score the model when it may guess only the outputs that `allowed` marks."""
        rows = scores.predictions(shared, probabilities[:, allowed], classes[allowed], summary.look_alikes)
        return scores.classification(rows.to_pandas())

    is_shared = np.isin(classes, model_labels)
    metrics = score(np.ones_like(is_shared))
    if not is_shared.all():
        metrics["among_shared"] = score(is_shared)
    return metrics | {
        "test_rows": len(test),
        "shared_classes": len(np.unique(shared.labels)),
        "unknown": [version.summary.names[label] for label in np.unique(test.labels) if model_labels[label] < 0],
        "seen": classifier.has_seen(shared).true_count,
    }
