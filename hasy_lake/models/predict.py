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
from hasy_lake.models.queries import queries_for
from hasy_lake.models.runs import Inputs
from hasy_lake.models.samples import Samples
from hasy_lake.params import Ink
from hasy_lake.releases.version import Version

BATCH = 512

Guesses = list[tuple[str, float]]


class Model:
    """What `hasy_lake.load_model` returns."""

    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    @property
    def labels(self) -> list[str]:
        return self._classifier.summary.outputs

    def predict(self, samples: Any, top: int = 3, *, ink: Ink | None = None) -> list[Guesses]:
        """For each sample, its `top` likeliest labels with their probabilities.

        A sample is a file's path, a Pillow image, a uint8 array, or strokes: a list of lists of points. A folder stands
        for its files, in the order of their paths, and a file with several drawings for each of them.
        `ink` is `dark` or `light`, if the images' is not that of the dataset's sources.
        """
        return [guesses for _, guesses in predict(self._classifier, samples, ink, top)]

    def look_alikes(self, label: str) -> list[str]:
        """The other labels that the model could not tell from this one on its validation rows."""
        summary = self._classifier.summary
        if label not in summary.names:
            raise LakeError(f"the model has no label `{label}`", "See its `labels`.")
        groups = ([summary.names[each] for each in group] for group in summary.look_alikes or [])
        return [name for group in groups if label in group for name in group if name != label]


def predict(classifier: Classifier, samples: Any, ink: Ink | None, top: int) -> Iterator[tuple[str, Guesses]]:
    """Each sample's name, with its likeliest labels and their probabilities."""
    if top < 1:
        raise LakeError(f"`top` is {top}", "Ask for one label or more.")
    outputs, queries = classifier.summary.outputs, queries_for(classifier.summary.inputs, ink).read(samples)
    while batch := list(islice(queries, BATCH)):
        names, images = zip(*batch, strict=True)
        for name, row in zip(names, classifier.probabilities(np.stack(images)), strict=True):
            yield name, [(outputs[output], float(row[output])) for output in np.argsort(-row)[:top]]


def as_table(found: Iterable[tuple[str, Guesses]], look_alikes: Callable[[str], list[str]]) -> pa.Table:
    """A row for each sample."""
    rows, alike = [], cache(look_alikes)
    for name, ((label, probability), *others) in found:
        row = {"file": name, "label": label, "probability": probability, "look_alikes": " ".join(alike(label))}
        for place, (label, probability) in enumerate(others, 2):
            row |= {f"label_{place}": label, f"probability_{place}": probability}
        rows.append(row)
    return pa.Table.from_pylist(rows)


def evaluate(classifier: Classifier, version: Version, config: str | None) -> scores.Scores:
    """On the test rows whose class has the name of one of the model's."""
    classifier.require_inputs(Inputs.of(version, config))
    summary, test = classifier.summary, Samples.load(version, config, "test")
    label_of = dict(zip(summary.outputs, summary.classes, strict=True))
    labels = np.array([label_of.get(name, -1) for name in version.summary.names])
    shared = Samples(test.images, test.rows.assign(label=labels[test.labels]))[labels[test.labels] >= 0]
    if not len(shared):
        examples = f"such as `{summary.outputs[0]}` and `{version.summary.names[0]}`"
        fix = (
            "Spell them alike with `rename`, or fit a new output layer: `hasy-lake train --model frozen --base MODEL`."
        )
        raise LakeError(f"the model's labels are not the dataset's, {examples}", fix, version.name)

    classes, probabilities = np.array(summary.classes), classifier.probabilities(shared.images)

    def score(allowed: np.typing.NDArray[np.bool_]) -> scores.Scores:
        rows = scores.predictions(shared, probabilities[:, allowed], classes[allowed], summary.look_alikes)
        return scores.classification(rows.to_pandas())

    is_shared = np.isin(classes, labels)
    return (
        score(np.ones_like(is_shared))
        | ({} if is_shared.all() else {"among_shared": score(is_shared)})
        | {
            "test_rows": len(test),
            "shared_classes": len(np.unique(shared.labels)),
            "unknown": [version.summary.names[label] for label in np.unique(test.labels) if labels[label] < 0],
            "seen": classifier.has_seen(shared).true_count,
        }
    )
