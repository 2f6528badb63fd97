"""Whether a model can be trained and scored on a dataset: its classes, its splits and the sizes of its folds."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.errors import DataWarning
from hasy_lake.lake import targets
from hasy_lake.lake.schemas import in_order
from hasy_lake.lake.summaries import PublishedSummary, SplitSource

log = logging.getLogger(__name__)

UNEVEN_FOLDS = 3
"""Folds are uneven when the largest has more than this many times the rows of the smallest."""
_IN_GROUPS = {"by writer", "by group", "by page"}
"""The split methods that keep groups of rows together, and so cannot balance the classes."""
_SHOWN = 5
"""The most classes that a warning names."""


def missing_classes(sizes: Mapping[tuple[str, int], int]) -> dict[str, list[int]]:
    """Find the labels that train, test or a fold lacks. `sizes` counts the rows of each assignment and label.

    A class is not counted where its even share would be less than one row, as with three rows in ten folds. No split
    could mend that.
    """
    assignments, classes = Counter[str](), Counter[int]()
    for (assignment, label), rows in sizes.items():
        assignments[assignment] += rows
        classes[label] += rows
    missing = {}
    for assignment in in_order(set(assignments) - {"validation"}):
        # The assignment is one part in `parts` of the dataset, so a class of that many rows should have one there.
        parts = len(assignments) if _is_fold(assignment) else assignments.total() / assignments[assignment]
        expected = [label for label in sorted(classes) if classes[label] >= parts]
        if labels := [label for label in expected if not sizes.get((assignment, label))]:
            missing[assignment] = labels
    return missing


def warn(dataset: Dataset, summary: PublishedSummary) -> None:
    """Log what is wrong with a published dataset, unless `allow` shows that the user has understood."""
    sources = {name: source.split for name, source in summary.sources.items()}
    labels = {label for rows in summary.class_rows.values() for label in rows}
    for warning in Balance(dataset, sources, summary.names, labels, summary.missing_classes).warnings():
        # A user who has allowed a source to have one class need not say so again for its dataset.
        sources_allow = all(warning.name in source.params.allow for source in dataset.sources)
        if warning.name not in dataset.allow and not sources_allow:
            silence = f"`allow: [{warning.name}]` under `datasets.{dataset.name}` turns this off"
            log.warning("%s: %s. %s %s.", dataset.name, warning.cause, warning.fix, silence)


@dataclass(frozen=True)
class Balance:
    """The facts about a dataset's classes and splits from which its warnings are drawn."""

    dataset: Dataset
    sources: Mapping[str, SplitSource]
    names: Sequence[str]
    labels: Collection[int]
    """The labels that have rows."""
    missing: Mapping[str, Sequence[int]]
    """The labels that each split or fold lacks, as `missing_classes` returns them."""

    def warnings(self) -> Iterator[DataWarning]:
        if len(self.labels) == 1:
            fix = "Check where the labels come from, and any `label`, `merge`, `where` or `classes` of the dataset."
            yield DataWarning("one-class", f"it has only one class, `{self.names[min(self.labels)]}`", fix)
        if self._fold_count:
            yield from self._fold_warnings()
        else:
            yield from self._split_warnings()
        # The official split of a single source is its makers' choice, and ingest has warned if train lacks a class.
        is_as_released = len(self.sources) == 1 and self._methods == {"official"}
        if self.missing and not is_as_released:
            yield DataWarning("missing-classes", self._what_is_missing(), self._advice_to_split_by_class())

    @property
    def _rows_by_assignment(self) -> Counter[str]:
        return sum((Counter(source.rows) for source in self.sources.values()), Counter[str]())

    @property
    def _fold_count(self) -> int:
        return sum(map(_is_fold, self._rows_by_assignment))

    @property
    def _methods(self) -> set[str]:
        """The ways in which the sources were split, such as `official` or `by writer`."""
        return {source.method for source in self.sources.values()}

    def _split_warnings(self) -> Iterator[DataWarning]:
        sizes = self._rows_by_assignment
        for split, use in (("train", "trained"), ("test", "scored")):
            if not sizes[split]:
                yield DataWarning(
                    f"no-{split}",
                    f"it has no {split} rows, so no model can be {use} on it",
                    self._advice_to_split_by_class(),
                )
        is_asked_for = self.dataset.split.test_share >= 0.5 or isinstance(self.dataset.curation.per_class, dict)
        if 0 < sizes["train"] < sizes["test"] and self._methods <= _IN_GROUPS and not is_asked_for:
            cause = f"its split by whole groups has {sizes['train']:,} training and {sizes['test']:,} test rows"
            yield DataWarning("uneven-split", cause, self._advice_for_even_split())

    def _fold_warnings(self) -> Iterator[DataWarning]:
        sizes = self._rows_by_assignment
        largest = max(in_order(sizes), key=sizes.__getitem__)
        if len(sizes) == 1:
            yield DataWarning(
                "no-train",
                f"all of its rows are in {largest}, so it has no train rows",
                self._advice_to_split_by_class(),
            )
        elif sizes[largest] > UNEVEN_FOLDS * min(sizes.values()):
            cause = (
                f"its folds have from {min(sizes.values()):,} to {sizes[largest]:,} rows, so {largest} has "
                f"{sizes.total() - sizes[largest]:,} training and {sizes[largest]:,} test rows"
            )
            yield DataWarning("uneven-split", cause, self._advice_for_even_split())

    def _what_is_missing(self) -> str:
        worst = max(self.missing, key=lambda assignment: len(self.missing[assignment]))
        labels = self.missing[worst]
        cause = f"{worst} has no rows of " + ", ".join(f"`{self.names[label]}`" for label in labels[:_SHOWN])
        if len(labels) > _SHOWN:
            cause += f" and {len(labels) - _SHOWN:,} more"
        if others := [assignment for assignment in self.missing if assignment != worst]:
            where = others[0] if len(others) == 1 else f"{len(others)} other folds"
            cause += f", and classes are also missing from {where}"
        return cause

    def _advice_for_even_split(self) -> str:
        if "by writer" not in self._methods:
            return self._advice_to_split_by_class()
        return (
            "`split_by` ignores how many rows each writer has. "
            f"To count them, set `split: {{by: writer}}` under `datasets.{self.dataset.name}`. "
            f"{self._advice_to_split_by_class()}"
        )

    def _advice_to_split_by_class(self) -> str:
        name, drawn = self.dataset.name, targets.of(self.dataset.spec).drawn
        if by_page := [f"`sources.{source}`" for source, split in self.sources.items() if split.method == "by page"]:
            return f"To part the rows of a page, set `split_by: sample` under {' and '.join(by_page)}."
        if not self.dataset.is_curated and self._methods == {"official"}:
            places = " and ".join(f"`sources.{source}`" for source in self.sources)
            return f"To draw a split {drawn}, set `resplit: true` under {places}."
        setting = f"folds: {self._fold_count}" if self._fold_count > 1 else "split: {test_share: 0.2}"
        if self.dataset.split.stable:  # A stable draw does not look at the classes.
            setting = (
                f"{setting}, split: {{stable: false}}"
                if self._fold_count > 1
                else "split: {test_share: 0.2, stable: false}"
            )
        entry = f"{name}-{drawn.replace(' ', '-')}: {{from: {name}, {setting}}}"
        advice = f"To draw a split {drawn}, add `{entry}` under `datasets`."
        return f"{advice} A writer or group may then be on both sides." if self._methods & _IN_GROUPS else advice


def _is_fold(assignment: str) -> bool:
    return assignment.startswith("fold-")
