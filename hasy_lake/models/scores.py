"""Predictions, and the scores that are computed from them."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.metrics import balanced_accuracy_score, f1_score

from hasy_lake.models.look_alikes import merged
from hasy_lake.models.samples import Indices, Samples

Scores = dict[str, Any]


def predictions(
    test: Samples, probabilities: NDArray[np.float32], classes: Indices, look_alikes: list[list[int]] | None = None
) -> pa.Table:
    """`probabilities` has a column for each of `classes`."""
    ranked = np.argsort(-probabilities, axis=1, kind="stable")[:, :3]
    top, given = classes[ranked], classes == test.labels[:, None]
    columns = {
        "predicted": top[:, 0],
        "top3": pa.FixedSizeListArray.from_arrays(top.ravel(), top.shape[1]).cast(pa.list_(pa.int64())),
        "probability": probabilities.max(axis=1),
        "label_probability": (probabilities * given).sum(axis=1),
    }
    if look_alikes is not None:
        columns["right_group"] = merged(top[:, 0], look_alikes) == merged(test.labels, look_alikes)
    known = test.rows.drop(columns="duplicate_group")
    return pa.table({"id": known.pop("id")} | columns | dict(known.items()))


def with_and_without_leaks(rows: pd.DataFrame, score: Callable[[pd.DataFrame], Scores]) -> Scores:
    clean = rows[~rows["leaked"]]
    return score(rows) | {"without_leaked": score(clean) if len(clean) else {"rows": 0}}


def classification(rows: pd.DataFrame) -> Scores:
    def score(rows: pd.DataFrame) -> Scores:
        pair = rows["label"], rows["predicted"]
        with warnings.catch_warnings(action="ignore"):  # A predicted class need not be among these rows' labels.
            return {
                "rows": len(rows),
                "accuracy": float((pair[0] == pair[1]).mean()),
                "top3": float((np.stack(rows["top3"]) == pair[0].to_numpy()[:, None]).any(axis=1).mean()),
                "weighted_f1": f1_score(*pair, average="weighted"),
                "balanced_accuracy": balanced_accuracy_score(*pair),
            } | ({"group_accuracy": float(rows["right_group"].mean())} if "right_group" in rows else {})

    return with_and_without_leaks(rows, score)


def breakdowns(rows: pd.DataFrame) -> Scores:
    """By language and by source, where there are several. `seen_by_base` counts images that a frozen model had seen."""

    def score(part: pd.DataFrame) -> Scores:
        return classification(part) | (
            {"seen_by_base": int(part["seen_by_base"].sum())} if "seen_by_base" in part else {}
        )

    columns = [column for column in ("language", "source") if column in rows]
    shown = [column for column in columns if rows[column].nunique() > 1 or "seen_by_base" in rows]
    return {f"by_{column}": {name: score(part) for name, part in rows.groupby(column)} for column in shown}


def over_folds(folds: list[Scores]) -> Scores:
    """The mean of each score, as the HASY paper takes it, with the lowest and highest accuracy."""

    def summary(scores: list[Scores]) -> Scores:
        frame = pd.DataFrame(scores).drop(columns="without_leaked", errors="ignore")
        means = frame.mean().to_dict() | {"rows": int(frame["rows"].sum())}
        if len(frame) == 1 or "accuracy" not in frame:
            return means
        return means | {"min_accuracy": frame["accuracy"].min(), "max_accuracy": frame["accuracy"].max()}

    return summary(folds) | {"without_leaked": summary([fold["without_leaked"] for fold in folds])}


def by_class(rows: pd.DataFrame, names: list[str]) -> list[Scores]:
    """The hardest class first."""
    classes = []
    for label, own in rows.groupby("label"):
        hits, clean = own["predicted"] == label, ~own["leaked"]
        mistakes = own["predicted"][~hits].value_counts().sort_index()
        classes.append(
            {
                "name": names[label],
                "rows": len(own),
                "accuracy": float(hits.mean()),
                "accuracy_without_leaked": float(hits[clean].mean()) if clean.any() else None,
                "confused_with": names[mistakes.idxmax()] if len(mistakes) else None,
                "confused_rows": int(mistakes.max()) if len(mistakes) else 0,
            }
        )
    return sorted(classes, key=lambda scores: (scores["accuracy"], -scores["rows"]))


def verification(verdicts: pd.DataFrame) -> Scores:
    def count(rows: pd.DataFrame) -> Scores:
        truth, said = rows["is_same"], rows["predicted"]
        cells = {"tp": truth & said, "tn": ~truth & ~said, "fp": ~truth & said, "fn": truth & ~said}
        return {"rows": len(rows), "accuracy": float((truth == said).mean())} | {
            k: int(v.sum()) for k, v in cells.items()
        }

    tests = verdicts.groupby("test")
    return {
        str(test): {"official": bool(rows["official"].all())} | with_and_without_leaks(rows, count)
        for test, rows in tests
    }
