"""The findings that a report shows as images, side by side."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from hasy_lake.lake import schemas
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.report.tallies import part

SHOWN = 24
"""The most examples under a heading. Groups of copies and blanks get half as many, and suspects twice as many."""
_PER_GROUP = 4
"""The most images that are shown of one group of duplicates."""


@dataclass(frozen=True)
class Example:
    """The images that show one finding, and a remark under them."""

    rows: list[tuple[str, str]]
    """Each image's id and caption."""
    note: str = ""


def in_turns(rows: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    """Return at most `most` rows, with the first of each value in `column` before the second of any.

    For example, rows with the labels 1, 1, 1, 7 come as 1, 7, 1, 1.
    """
    earlier_with_same_value = rows.groupby(column).cumcount()
    return rows.iloc[earlier_with_same_value.argsort(kind="stable")[:most]]


def choose(table: Snapshot[AuditSummary], names: list[str]) -> dict[str, list[Example]]:
    """Return a few examples of each kind of finding, by the heading that they are shown under.

    They come from the first shard of each part of the audit, which is an even sample of that part. The sources take
    turns, so that a large one does not hide a small one.
    """

    def read(name: str) -> pd.DataFrame:
        """Return the first shard of one part of the audit, or no rows if nothing of that kind was found."""
        shards = table.manifest.part(name)
        return (table.read(shards[0]) if shards else pa.Table.from_batches([], schemas.FINDINGS[name])).to_pandas()

    def groups(rows: pd.DataFrame, differing: str) -> Iterator[Example]:
        """Yield the largest groups of duplicates, each shown by a few rows that vary in the column `differing`."""
        # Groups of one size stay in the order of their hashes, which is as good as chance.
        largest = rows.drop_duplicates("duplicate_group").sort_values("copies", ascending=False, kind="stable")
        for group in in_turns(largest, "source", SHOWN // 2)["duplicate_group"]:
            copies = rows[rows["duplicate_group"] == group]
            shown = in_turns(copies, differing, _PER_GROUP)
            yield Example(
                [(row.id, f"{names[row.label]}\n{row.side}") for row in shown.itertuples()],
                f"{len(copies):,} copies",
            )

    duplicates, near, blank, suspects = map(read, ("duplicates", "near-duplicates", "blank", "suspects"))
    # Blank images are copies of each other, under every label and in every source, and have a heading of their own.
    duplicates = duplicates[~duplicates["id"].isin(part(table, "blank")["id"])]
    # The pairs are taken evenly from the closest to the farthest, so that a reader sees what the threshold lets in.
    near = near.sort_values("difference", kind="stable").iloc[:: max(1, math.ceil(len(near) / SHOWN))]
    by_heading = {
        "One image under different labels": groups(duplicates[duplicates["conflicting"]], "label"),
        "One image in two splits or folds": groups(
            duplicates[duplicates["leaked"] & ~duplicates["conflicting"]], "side"
        ),
        "One image in several sources": groups(duplicates[duplicates["across_sources"]], "source"),
        "One image twice in one split or fold": groups(
            duplicates[~duplicates["leaked"] & ~duplicates["conflicting"]], "id"
        ),
        "Near-duplicates": (
            Example(
                [(row.id1, f"{names[row.label1]}"), (row.id2, f"{names[row.label2]}")], f"{row.difference:.1%} apart"
            )
            for row in near.itertuples()
        ),
        "Blank images": (
            Example([(row.id, names[row.label])]) for row in in_turns(blank, "source", SHOWN // 2).itertuples()
        ),
        "Labels that a model doubts (its suggestions, not checked by a person)": (
            Example([(row.id, names[row.label])], f"{names[row.suggested]}? {row.probability:.0%}")
            for row in suspects[suspects["rank"] <= table.summary.doubted].head(2 * SHOWN).itertuples()
        ),
    }
    listed = {heading: list(examples) for heading, examples in by_heading.items()}
    return {heading: examples for heading, examples in listed.items() if examples}
