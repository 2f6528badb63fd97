"""Predictions, and the scores that are computed from them."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.metrics import balanced_accuracy_score, f1_score

from hasy_lake.models import intervals
from hasy_lake.models.look_alikes import merge_look_alikes
from hasy_lake.models.samples import Indices, Samples

Scores = dict[str, Any]

NEAR_CHANCE = 0.1
"""A model is near chance if it mends less than this share of the mistakes of one that always gives the same answer."""


def predictions(
    test: Samples, probabilities: NDArray[np.float32], classes: Indices, look_alikes: list[list[int]] | None = None
) -> pa.Table:
    """Return a table of the test rows with a model's guesses. `probabilities` has a column for each of `classes`."""
    ranked = np.argsort(-probabilities, axis=1, kind="stable")[:, :3]
    top = classes[ranked]
    is_label = classes == test.labels[:, None]
    columns = {
        "predicted": top[:, 0],
        "top3": pa.FixedSizeListArray.from_arrays(top.ravel(), top.shape[1]).cast(pa.list_(pa.int64())),
        "probability": probabilities.max(axis=1),
        "label_probability": (probabilities * is_label).sum(axis=1),
    }
    # `right_group` says whether the guess is the label or one of its look-alikes.
    if look_alikes is not None:
        columns["right_group"] = merge_look_alikes(top[:, 0], look_alikes) == merge_look_alikes(
            test.labels, look_alikes
        )
    test_columns = test.rows.drop(columns="duplicate_group")
    return pa.table({"id": test_columns.pop("id")} | columns | dict(test_columns.items()))


def with_and_without_leaks(rows: pd.DataFrame, score: Callable[[pd.DataFrame], Scores]) -> Scores:
    """Score all the rows, and add the scores of those that are not leaked under `without_leaked`."""
    clean = rows[~rows["leaked"]]
    return score(rows) | {"without_leaked": score(clean) if len(clean) else {"rows": 0}}


def classification(rows: pd.DataFrame) -> Scores:
    """Return the accuracy and the other scores of a table from `predictions`."""

    def score(rows: pd.DataFrame) -> Scores:
        labels, predicted = rows["label"], rows["predicted"]
        with warnings.catch_warnings(action="ignore"):  # A predicted class need not be among these rows' labels.
            scores = {
                "rows": len(rows),
                "accuracy": float((labels == predicted).mean()),
                "top3": float((np.stack(rows["top3"]) == labels.to_numpy()[:, None]).any(axis=1).mean()),
                "weighted_f1": f1_score(labels, predicted, average="weighted"),
                "balanced_accuracy": balanced_accuracy_score(labels, predicted),
            }
        if "right_group" in rows:
            scores["group_accuracy"] = float(rows["right_group"].mean())
        return scores | _intervals(scores, labels)

    return with_and_without_leaks(rows, score)


def _intervals(scores: Scores, labels: pd.Series) -> Scores:
    """Return the 95% interval of each accuracy among `scores`, which were taken on rows with these labels."""
    rows = dict.fromkeys(("accuracy", "top3", "group_accuracy"), float(len(labels)))
    rows["balanced_accuracy"] = intervals.rows_behind_balanced(labels)
    return {f"{key}_interval": intervals.wilson(scores[key], count) for key, count in rows.items() if key in scores}


def chance(answers: NDArray[Any]) -> float:
    """Return the accuracy of a model that always gives the commonest of these right answers."""
    return float(np.unique_counts(answers).counts.max() / len(answers))


def is_near_chance(accuracy: float, chance: float) -> bool:
    return accuracy - chance < NEAR_CHANCE * (1 - chance)


def breakdowns(rows: pd.DataFrame) -> Scores:
    """Return the scores of each language and of each source, where there are several.

    A frozen model always gets them, with `seen_by_base`: the number of test images that its base was trained on.
    """

    def score(part: pd.DataFrame) -> Scores:
        scores = classification(part)
        if "seen_by_base" in part:
            scores["seen_by_base"] = int(part["seen_by_base"].sum())
        return scores

    columns = [column for column in ("language", "source") if column in rows]
    shown = [column for column in columns if rows[column].nunique() > 1 or "seen_by_base" in rows]
    return {f"by_{column}": {name: score(part) for name, part in rows.groupby(column)} for column in shown}


def over_folds(folds: list[Scores], rows: pd.DataFrame) -> Scores:
    """Return each score's mean over the folds, as the HASY paper takes it, and the lowest and highest accuracy.

    `rows` holds the predictions of all the folds, whose number decides the intervals.
    """

    def summary(scores: list[Scores], labels: pd.Series) -> Scores:
        if not len(labels):
            return {"rows": 0}
        # A score that some fold lacks has no mean. A fold whose rows are all leaked has no scores, and is left out.
        frame = pd.DataFrame([fold for fold in scores if fold["rows"]]).select_dtypes("number").dropna(axis="columns")
        means = frame.mean().to_dict() | {"rows": len(labels)}
        if len(scores) > 1:
            means |= {"min_accuracy": frame["accuracy"].min(), "max_accuracy": frame["accuracy"].max()}
        return means | _intervals(means, labels)

    unleaked = summary([fold["without_leaked"] for fold in folds], rows["label"][~rows["leaked"]])
    return summary(folds, rows["label"]) | {"without_leaked": unleaked}


def over_seeds(seeds: list[Scores]) -> Scores:
    """Return the mean of each score that every seed has, at any depth, and each accuracy's standard deviation.

    The seeds were tested on the same rows, so an interval is the mean of theirs, and no narrower.
    """
    means: Scores = {}
    for key, first in seeds[0].items():
        if not all(key in scores for scores in seeds):
            continue
        values = [scores[key] for scores in seeds]
        if isinstance(first, dict):
            means[key] = over_seeds(values)
        elif all(value == first for value in values):
            means[key] = first
        else:
            mean = np.mean(values, axis=0).tolist()
            means[key] = round(mean) if isinstance(first, int) else mean
        if key == "accuracy" and not isinstance(first, dict):  # A source or a language may have that name.
            means["accuracy_std"] = float(np.std(values, ddof=1))
    return means


def by_class(rows: pd.DataFrame, names: list[str]) -> list[Scores]:
    """Return each class's accuracy and the class that it is most often taken for, the hardest class first."""
    classes = []
    for label, class_rows in rows.groupby("label"):
        hits = class_rows["predicted"] == label
        is_unleaked = ~class_rows["leaked"]
        mistakes = class_rows["predicted"][~hits].value_counts().sort_index()
        classes.append(
            {
                "name": names[label],
                "rows": len(class_rows),
                "accuracy": float(hits.mean()),
                "accuracy_interval": intervals.wilson(float(hits.mean()), len(hits)),
                "accuracy_without_leaked": float(hits[is_unleaked].mean()) if is_unleaked.any() else None,
                "confused_with": names[mistakes.idxmax()] if len(mistakes) else None,
                "confused_rows": int(mistakes.max()) if len(mistakes) else 0,
            }
        )
    return sorted(classes, key=lambda scores: (scores["accuracy"], -scores["rows"]))


def verification(verdicts: pd.DataFrame) -> Scores:
    """Return the accuracy and the true and false positives and negatives of each test of the verification task."""

    def count(rows: pd.DataFrame) -> Scores:
        truth, predicted = rows["is_same"], rows["predicted"]
        cells = {"tp": truth & predicted, "tn": ~truth & ~predicted, "fp": ~truth & predicted, "fn": truth & ~predicted}
        counts = {cell: int(is_in_cell.sum()) for cell, is_in_cell in cells.items()}
        accuracy = float((truth == predicted).mean())
        independent = intervals.rows_behind_pairs(rows["id1"], rows["id2"], truth == predicted)
        return {
            "rows": len(rows),
            "accuracy": accuracy,
            "accuracy_interval": intervals.wilson(accuracy, independent),
        } | counts

    tests = verdicts.groupby("test")
    return {
        str(test): {"official": bool(rows["official"].all())} | with_and_without_leaks(rows, count)
        for test, rows in tests
    }
