"""Using a saved model on new samples."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.errors import LakeError
from hasy_lake.models.classifier import Classifier
from hasy_lake.models.preprocessing import Preprocessor
from hasy_lake.params import Ink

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

    def features(self, samples: Any, *, ink: Ink | None = None) -> NDArray[np.float32]:
        """Return a row for each sample: the vector that the network computes just before its output layer.

        Samples that look alike to the model have similar rows. It takes the same samples as `predict`.
        """
        inputs = self._classifier.summary.inputs
        images = [image for _, image in Preprocessor.for_inputs(inputs, ink).read(samples)]
        return self._classifier.features(np.array(images, np.uint8).reshape(-1, inputs.size, inputs.size))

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
