"""Choosing the findings that a report shows with their images."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.report.tallies import part

_PER_GROUP = 4
"""The most images that are shown of one group of duplicates."""


@dataclass(frozen=True)
class Example:
    """The images that show one finding, and a remark under them."""

    rows: list[tuple[str, str]]
    """Each image's id and caption."""
    note: str = ""


def sample_of(audit: Snapshot[AuditSummary], name: str) -> pd.DataFrame:
    """Return the first shard of one part of an audit, which is an even sample of that part."""
    return part(audit, name, most_shards=1)


def in_turns(rows: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    """Return at most `most` rows, with the first of each value in `column` before the second of any.

    For example, rows with the labels 1, 1, 1, 7 come as 1, 7, 1, 1. By source, a large one cannot hide a small one.
    """
    earlier_with_same_value = rows.groupby(column).cumcount()
    return rows.iloc[earlier_with_same_value.argsort(kind="stable")[:most]]


def groups_of_copies(audit: Snapshot[AuditSummary], most: int) -> dict[str, Iterator[tuple[pd.DataFrame, int]]]:
    """Return the largest groups of duplicates of each kind, by their heading. A group is a few rows, and its size."""

    def groups(rows: pd.DataFrame, differing: str) -> Iterator[tuple[pd.DataFrame, int]]:
        """Each group is shown by rows that vary in the column `differing`."""
        # Groups of one size stay in the order of their hashes, which is as good as chance.
        largest = rows.drop_duplicates("duplicate_group").sort_values("copies", ascending=False, kind="stable")
        for group in in_turns(largest, "source", most)["duplicate_group"]:
            copies = rows[rows["duplicate_group"] == group]
            yield in_turns(copies, differing, _PER_GROUP), len(copies)

    rows, target = sample_of(audit, "duplicates"), audit.summary.target_column
    # Blank images are copies of each other, under every label and in every source, and have a heading of their own.
    rows = rows[~rows["id"].isin(part(audit, "blank")["id"])]
    return {
        f"One image under different {target}s": groups(rows[rows["conflicting"]], target),
        "One image in two splits or folds": groups(rows[rows["leaked"] & ~rows["conflicting"]], "side"),
        "One image in several sources": groups(rows[rows["across_sources"]], "source"),
        "One image twice in one split or fold": groups(rows[~rows["leaked"] & ~rows["conflicting"]], "id"),
    }
