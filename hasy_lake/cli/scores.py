"""Printing a model's scores."""

from typing import Any

from hasy_lake.cli.display import columns

_INTERVAL = "accuracy_interval"
_SCORES = ("accuracy", _INTERVAL, "top3", "weighted_f1", "balanced_accuracy")
_OPTIONAL_SCORES = ("group_accuracy", "min_accuracy", "max_accuracy")
_CLASSES_SHOWN = 5


def show_scores(metrics: dict[str, Any]) -> None:
    """Print a table of each test's scores, and then the hardest and easiest classes if `metrics` has them."""
    print()
    if "v3" in metrics:  # The verification task has the tests v1, v2 and v3.
        keys: tuple[str, ...] = ("rows", "accuracy", _INTERVAL, "tp", "tn", "fp", "fn")
        rows = []
        for test in ("v1", "v2", "v3"):
            pairs = "official" if metrics[test]["official"] else "drawn"
            rows += _rows(f"{test} ({pairs})", metrics, keys, test)
    else:
        keys = ("rows", *_SCORES, *(key for key in _OPTIONAL_SCORES if key in metrics))
        rows = _rows("test", metrics, keys)
        if "among_shared" in metrics:
            rows += _rows("guessing among shared classes", metrics["among_shared"], keys)
    columns([("", *_headings(keys)), *rows])
    if "seeds" in metrics:
        _show_spread(metrics)
    if classes := metrics.get("classes"):
        _show_classes("hardest", classes)
        _show_classes("easiest", sorted(classes, key=lambda scores: (-scores["accuracy"], -scores["rows"])))


def _rows(name: str, metrics: dict[str, Any], keys: tuple[str, ...], test: str | None = None) -> list[list[str]]:
    """Return the lines of one test: its scores, those without leaked rows, and each seed's if there are several."""
    scores = metrics[test] if test else metrics
    seeds = metrics.get("seeds", {})
    if seeds:
        name += ", ensemble" if metrics["ensemble"] else ", mean of seeds"
    rows = [[name, *_cells(scores, keys)], ["  without leaked", *_cells(scores["without_leaked"], keys)]]
    return rows + [[f"  seed {seed}", *_cells(each[test] if test else each, keys)] for seed, each in seeds.items()]


def _show_spread(metrics: dict[str, Any]) -> None:
    """Print the mean of the seeds' accuracies, and their standard deviation."""
    means = metrics["over_seeds"]
    tests = {f" on {test}": means[test] for test in ("v1", "v2", "v3")} if "v3" in means else {"": means}
    print()
    for on_test, scores in tests.items():
        print(
            f"The {len(metrics['seeds'])} seeds have a mean accuracy of {scores['accuracy']:.2%}{on_test}, "
            f"with a standard deviation of {100 * scores['accuracy_std']:.2f} points."
        )


def _headings(keys: tuple[str, ...]) -> list[str]:
    return ["95% interval" if key == _INTERVAL else key for key in keys]


def _show_classes(heading: str, classes: list[dict[str, Any]]) -> None:
    print()
    keys = ("rows", "accuracy", _INTERVAL)
    rows = [
        [scores["name"], *_cells(scores, keys), scores["confused_with"] or ""] for scores in classes[:_CLASSES_SHOWN]
    ]
    columns([(heading, *_headings(keys), "confused with"), *rows])


def _cells(scores: dict[str, Any], keys: tuple[str, ...]) -> list[str]:
    """Format the scores under `keys`: counts with commas, shares as percentages, and a missing one as nothing."""
    cells = []
    for key in keys:
        if key not in scores:
            cells.append("")
        elif key == _INTERVAL:
            low, high = scores[key]
            cells.append(f"{100 * low:.2f} to {100 * high:.2f}")
        elif isinstance(scores[key], int):
            cells.append(f"{scores[key]:,d}")
        else:
            cells.append(f"{scores[key]:.2%}")
    return cells
