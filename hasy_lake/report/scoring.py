"""The report's table of trainings, and each classifier's hardest classes."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from hasy_lake.lake.documents import read_parquet
from hasy_lake.models.finished import Finished
from hasy_lake.report import papers

HARDEST = 10
"""The most classes that are listed for one training."""


def table(trainings: Sequence[Finished], near_leaked: Mapping[str, Collection[str]]) -> list[dict[str, str]]:
    """Return a line of cells for each test of each training, by their headings. An empty column is left out.

    `near_leaked` has, for each audited dataset, the ids of the rows with a near-duplicate in another split or fold.
    """
    lines = [line for run in trainings for line in _lines(run, near_leaked.get(run.metrics["dataset"]))]
    return [{heading: cell for heading, cell in line.items() if any(each[heading] for each in lines)} for line in lines]


def hardest_classes(run: Finished) -> list[dict[str, Any]]:
    """Return the entries of a training's classes.json that have the lowest accuracy, without the faultless ones."""
    classes = json.loads(run.location.fetch("classes.json") or "[]")
    return [scores for scores in classes if scores["accuracy"] < 1][:HARDEST]


def _lines(run: Finished, near_leaked: Collection[str] | None) -> Iterator[dict[str, str]]:
    metrics = run.metrics
    model = metrics["model"]
    if "seeds" in metrics:
        model += f", {'ensemble' if metrics['ensemble'] else 'mean'} of {len(metrics['seeds'])} seeds"
    if metrics["task"] == "verification":
        tests = {
            f"verification {test}, {'official' if metrics[test]['official'] else 'drawn'} pairs": metrics[test]
            for test in ("v1", "v2", "v3")
        }
    else:
        tests = {papers.tested_on(metrics): metrics}
    for test, scores in tests.items():
        unleaked = scores["without_leaked"]
        yield {
            "Training": run.name,
            "Model": model,
            "Tested on": test,
            "Rows": f"{scores['rows']:,}",
            "Accuracy": _score(scores["accuracy"]),
            "95% interval": " to ".join(map(_score, scores.get("accuracy_interval", []))),
            "Without leaked": _score(unleaked["accuracy"]) if unleaked["rows"] else "",
            "And without near leaks": "" if near_leaked is None else _without_near_leaks(run, near_leaked),
            "Balanced": _score(scores.get("balanced_accuracy")),
            "Top 3": _score(scores.get("top3")),
            "The paper": papers.reported(metrics),
        }


def _score(share: float | None) -> str:
    return "" if share is None else f"{share:.2%}"


def _without_near_leaks(run: Finished, near_leaked: Collection[str]) -> str:
    """Give a classifier's accuracy on the test rows that have no copy or near-duplicate in another split.

    The number of rows that were left out for a near-duplicate alone follows it. The text is empty if no row is left.
    """
    if run.metrics["task"] != "classification":
        return ""
    rows = read_parquet(run.predictions).select(["id", "label", "predicted", "leaked"]).to_pandas()
    unleaked = rows[~rows["leaked"]]
    clean = unleaked[~unleaked["id"].isin(near_leaked)]
    if clean.empty:
        return ""
    return f"{_score((clean['label'] == clean['predicted']).mean())} ({len(unleaked) - len(clean):,} fewer)"
