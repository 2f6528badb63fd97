"""Predictions, and the scores that are computed from them."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.metrics import balanced_accuracy_score, f1_score

from hasy_lake.models.look_alikes import merge_look_alikes
from hasy_lake.models.samples import Indices, Samples

Scores = dict[str, Any]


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
        return scores

    return with_and_without_leaks(rows, score)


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


def over_folds(folds: list[Scores]) -> Scores:
    """Return each score's mean over the folds, as the HASY paper takes it, and the lowest and highest accuracy."""

    def summary(scores: list[Scores]) -> Scores:
        frame = pd.DataFrame(scores).drop(columns="without_leaked", errors="ignore")
        means = frame.mean().to_dict() | {"rows": int(frame["rows"].sum())}
        if len(frame) == 1 or "accuracy" not in frame:
            return means
        return means | {"min_accuracy": frame["accuracy"].min(), "max_accuracy": frame["accuracy"].max()}

    return summary(folds) | {"without_leaked": summary([fold["without_leaked"] for fold in folds])}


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
        return {"rows": len(rows), "accuracy": float((truth == predicted).mean())} | counts

    tests = verdicts.groupby("test")
    return {
        str(test): {"official": bool(rows["official"].all())} | with_and_without_leaks(rows, count)
        for test, rows in tests
    }
