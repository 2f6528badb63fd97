"""What each model answers for a dataset's rows, where it goes wrong, and where two models differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hasy_lake.lake.documents import read_parquet
from hasy_lake.storage import Location
from hasy_lake.views.browsing.dataset import Mask, OpenDataset

EXAMPLES = 6
"""The number of misread images that are shown for each class."""
_CONFUSIONS = 3


@dataclass(frozen=True)
class Answers:
    """One model's first guess for each row of a dataset, or -1 where it gives none.

    A model that was trained on the dataset answers only for its test rows, since it has learnt the others. A model of
    another dataset answers for every row that it has judged.
    """

    name: str
    folder: Location
    trained_on: str | None
    """The dataset that it was trained on, if that is not this build."""
    is_network: bool
    predicted: NDArray[np.int32]
    probability: NDArray[np.float32]

    @property
    def answered(self) -> Mask:
        return self.predicted >= 0

    def wrong(self, dataset: OpenDataset) -> Mask:
        return self.answered & (self.predicted != dataset.labels)

    def accuracy(self, dataset: OpenDataset) -> float:
        return 1 - int(self.wrong(dataset).sum()) / max(1, int(self.answered.sum()))


def answers_for(dataset: OpenDataset) -> dict[str, Answers]:
    """Return the answers of each model that fits this build, by name. Its own come first, and of those the best."""
    found = {}
    for training in dataset.results_under(dataset.lake.models(), "train"):
        if training.metrics["task"] != "classification":
            continue
        tested = read_parquet(training.predictions)
        positions = dataset.positions_of(tested["id"])
        predicted, probability = np.full(len(dataset), -1, np.int32), np.zeros(len(dataset), np.float32)
        predicted[positions], probability[positions] = tested["predicted"].to_numpy(), tested["probability"].to_numpy()
        is_network = training.metrics.get("parameters") is not None
        found[training.name] = Answers(training.name, training.location, None, is_network, predicted, probability)
    for guesses in dataset.guesses:
        if (summary := guesses.summary).model not in found:
            rows = guesses.rows(["predicted", "top_probabilities", "doubt"])
            predicted = np.where(rows["doubt"].is_valid(), rows["predicted"].fill_null(-1), -1)
            first = np.array([each[0] if each else 0 for each in rows["top_probabilities"].to_pylist()], np.float32)
            found[summary.model] = Answers(
                summary.model, guesses.model, summary.judge.dataset, summary.network is not None, predicted, first
            )
    ranked = sorted(found.values(), key=lambda model: (model.trained_on is not None, -model.accuracy(dataset)))
    return {model.name: model for model in ranked}


def hardest_classes(dataset: OpenDataset, model: Answers) -> list[dict[str, Any]]:
    """Describe each class that a model misreads, the one with the largest share of mistakes first."""
    tested = np.bincount(dataset.labels[model.answered], minlength=len(dataset.names))
    wrong = np.flatnonzero(model.wrong(dataset))
    wrong = wrong[np.argsort(-model.probability[wrong], kind="stable")]
    classes = []
    for label in np.unique(dataset.labels[wrong]).tolist():
        misread = wrong[dataset.labels[wrong] == label]
        taken_for = np.bincount(model.predicted[misread])
        commonest = np.argsort(-taken_for, kind="stable")[:_CONFUSIONS].tolist()
        classes.append(
            {
                "label": label,
                "rows": int(tested[label]),
                "mistakes": len(misread),
                "taken_for": [[other, int(taken_for[other])] for other in commonest if taken_for[other]],
                "examples": misread[:EXAMPLES].tolist(),
            }
        )
    return sorted(classes, key=lambda each: (-each["mistakes"] / each["rows"], -each["mistakes"]))


def differences(dataset: OpenDataset, first: Answers, second: Answers) -> dict[str, Mask]:
    """Mark the rows for which two models give different answers, by which of them is right."""
    differ = first.answered & second.answered & (first.predicted != second.predicted)
    first_wrong, second_wrong = first.wrong(dataset), second.wrong(dataset)
    return {
        "first": differ & ~first_wrong,
        "second": differ & ~second_wrong,
        "neither": differ & first_wrong & second_wrong,
    }
