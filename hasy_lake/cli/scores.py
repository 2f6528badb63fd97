"""Printing a model's scores."""

from typing import Any

from hasy_lake.cli.display import columns

_SCORES = ("accuracy", "top3", "weighted_f1", "balanced_accuracy")
_OPTIONAL_SCORES = ("group_accuracy", "min_accuracy", "max_accuracy")
_CLASSES_SHOWN = 5


def show_scores(metrics: dict[str, Any]) -> None:
    """Print a table of each test's scores, and then the hardest and easiest classes if `metrics` has them."""
    print()
    if "v3" in metrics:  # The verification task has the tests v1, v2 and v3.
        keys: tuple[str, ...] = ("rows", "accuracy", "tp", "tn", "fp", "fn")
        tests = {}
        for test in ("v1", "v2", "v3"):
            pairs = "official" if metrics[test]["official"] else "drawn"
            tests[f"{test} ({pairs})"] = metrics[test]
    else:
        keys = ("rows", *_SCORES, *(key for key in _OPTIONAL_SCORES if key in metrics))
        tests = {"test": metrics}
        if "among_shared" in metrics:
            tests["guessing among shared classes"] = metrics["among_shared"]
    rows = []
    for name, scores in tests.items():
        rows.append([name, *_cells(scores, keys)])
        rows.append(["  without leaked", *_cells(scores["without_leaked"], keys)])
    columns([("", *keys), *rows])
    if classes := metrics.get("classes"):
        _show_classes("hardest", classes)
        _show_classes("easiest", sorted(classes, key=lambda scores: (-scores["accuracy"], -scores["rows"])))


def _show_classes(heading: str, classes: list[dict[str, Any]]) -> None:
    print()
    keys = ("rows", "accuracy")
    rows = [
        [scores["name"], *_cells(scores, keys), scores["confused_with"] or ""] for scores in classes[:_CLASSES_SHOWN]
    ]
    columns([(heading, *keys, "confused with"), *rows])


def _cells(scores: dict[str, Any], keys: tuple[str, ...]) -> list[str]:
    """Format the scores under `keys`: a count with commas, a share as a percentage, and a missing one as nothing."""
    cells = []
    for key in keys:
        if key not in scores:
            cells.append("")
        elif isinstance(scores[key], int):
            cells.append(f"{scores[key]:,d}")
        else:
            cells.append(f"{scores[key]:.2%}")
    return cells
