"""Scoring a saved model on a dataset's test rows, which is what `predict --dataset` does."""

import numpy as np

from hasy_lake.errors import LakeError
from hasy_lake.models import scores
from hasy_lake.models.classifier import Classifier
from hasy_lake.models.runs import ImageForm
from hasy_lake.models.samples import Samples
from hasy_lake.releases.version import Version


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
