"""A training's scores beside those of the paper that it follows."""

from functools import cache
from importlib.resources import files
from typing import Any

from hasy_lake.yamltext import parse_yaml


@cache
def _figures() -> dict[str, dict[str, list[float]]]:
    """Return the accuracies in papers.yaml, by paper and then by model or config."""
    tables = parse_yaml((files(__package__) / "papers.yaml").read_bytes())
    return {paper: {name: list(map(float, row)) for name, row in rows.items()} for paper, rows in tables.items()}


def reported(metrics: dict[str, Any]) -> str:
    """Return the accuracy that a paper reports for a training's dataset and model, or an empty text if none does."""
    if metrics["task"] != "classification":
        return ""
    if metrics["dataset"] == "hasy" and metrics["model"] in _figures()["hasy"]:
        mean, lowest, highest = _figures()["hasy"][metrics["model"]]
        return f"{mean}% ({lowest} to {highest})"
    config = metrics.get("config", "default")
    if metrics["dataset"] == "mnist-mix" and metrics["model"] == "frozen" and config in _figures()["mnist-mix"]:
        return f"{_figures()['mnist-mix'][config][0]:.2f}%"
    return ""


def tested_on(metrics: dict[str, Any]) -> str:
    """Return what a training was tested on, such as `10 folds`, `fold-1`, `urdu` or `test`."""
    folds = list(metrics.get("folds", ()))
    if len(folds) > 1:
        return f"{len(folds)} folds"
    return folds[0] if folds else metrics.get("config", "test")
