"""Using a saved model: on new files, or on a dataset's test rows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hasy_lake.errors import LakeError
from hasy_lake.formats.core.queries import read_queries
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.params import Ink
from hasy_lake.releases.version import Version
from hasy_lake.training import scores
from hasy_lake.training.runs import Inputs
from hasy_lake.training.samples import Samples
from hasy_lake.training.saved import Classifier


def predict(
    classifier: Classifier, files: Sequence[Path], ink: Ink | None, top: int
) -> Iterator[tuple[str, list[tuple[str, float]]]]:
    """Each sample's name, with its likeliest labels and their probabilities."""
    summary = classifier.summary
    recipe = Recipe(summary.inputs.recipe, summary.inputs.size, summary.inputs.ink)
    names, images = read_queries(files, recipe, [ink] if ink else summary.inputs.source_inks)
    for name, row in zip(names, classifier.probabilities(images), strict=True):
        yield name, [(summary.names[summary.classes[output]], float(row[output])) for output in np.argsort(-row)[:top]]


def evaluate(classifier: Classifier, version: Version, config: str | None) -> scores.Scores:
    classifier.require_inputs(Inputs.of(version))
    own, given = classifier.summary.names, version.summary.names
    if own != given:
        cause = f"the model's {len(own)} labels are not the dataset's {len(given)}"
        raise LakeError(
            cause, "Give it a new output layer: `hasy-lake train --model frozen --base MODEL`.", version.name
        )
    test = Samples.load(version, config, "test")
    rows = scores.predictions(test, classifier.probabilities(test.images), np.array(classifier.summary.classes))
    return scores.classification(rows.to_pandas()) | {"seen": int(np.sum(classifier.has_seen(test)))}
