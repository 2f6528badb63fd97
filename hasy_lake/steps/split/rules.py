"""Choosing how a source is split: by its official split or folds where it has them, and otherwise by a draw."""

from typing import Literal

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.errors import LakeError
from hasy_lake.lake.summaries import NormalizedSource
from hasy_lake.pipeline.project import keeps_pages_together

Method = Literal["official", "official folds", "first fold", "stratified", "by id", "by writer", "by page"]
"""`first fold` is for a source that has only folds, in a dataset that has none: its first fold is the test set.

`by id` is the stable draw, and `stratified` the exact draw by class.
"""
BY_ROW_ALONE: set[Method] = {"official", "official folds", "first fold", "by id"}
"""The methods by which a row's assignment follows from that row and the settings, whatever other rows there are."""


def method_for(dataset: Dataset, source: Source, summary: NormalizedSource) -> Method:
    """Choose the method, and refuse an official split that leaves rows out or does not fit the dataset's `folds`."""
    if source.params.split_by == "writer":
        return "by writer"
    folds = dataset.spec.folds
    uses_folds = bool(folds) or not summary.splits
    placed = sum(summary.folds.values() if uses_folds else summary.splits.values())
    if source.resplit or not placed:
        if "page" in summary.stated and keeps_pages_together(source):
            return "by page"
        return "by id" if dataset.split.stable else "stratified"
    if unplaced := sum(summary.labels.values()) - placed:
        kind = "fold" if uses_folds else "split"
        remedy = "Put every sample in a fold" if uses_folds else "Name theirs with `default_split: train`"
        raise LakeError(
            f"{unplaced:,} of its samples are in no {kind}, while the others are in one",
            f"{remedy}, or set `resplit: true` to draw a new one.",
            str(source.path or ""),
            source.name,
        )
    if not folds:
        return "first fold" if uses_folds else "official"
    if not set(summary.folds) <= set(range(1, folds + 1)):
        cause = f"its folds run from {min(summary.folds)} to {max(summary.folds)}, and `folds` is {folds}"
        raise LakeError(cause, "Make `folds` agree, or set `resplit: true`.", source=source.name)
    return "official folds"
