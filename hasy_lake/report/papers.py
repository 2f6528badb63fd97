"""A training's scores beside those of the paper that it follows."""

from functools import cache
from importlib.resources import files
from typing import Any

from hasy_lake.yamltext import parse_yaml


@cache
def _figures() -> dict[str, dict[str, list[float]]]:
    tables = parse_yaml((files(__package__) / "papers.yaml").read_bytes())
    return {paper: {name: list(map(float, row)) for name, row in rows.items()} for paper, rows in tables.items()}


def reported(metrics: dict[str, Any]) -> str:
    """The paper's accuracy for this dataset and model, if it has one."""
    if metrics["task"] == "classification":
        if metrics["dataset"] == "hasy" and (found := _figures()["hasy"].get(metrics["model"])):
            return "{}% ({} to {})".format(*found)
        is_the_papers = (metrics["dataset"], metrics["model"]) == ("mnist-mix", "frozen")
        if is_the_papers and (found := _figures()["mnist-mix"].get(metrics.get("config", "default"))):
            return f"{found[0]:.2f}%"
    return ""


def tested_on(metrics: dict[str, Any]) -> str:
    folds = list(metrics.get("folds", ()))
    return f"{len(folds)} folds" if len(folds) > 1 else folds[0] if folds else metrics.get("config", "test")
