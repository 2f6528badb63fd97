"""The findings that a report shows as images, side by side."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from hasy_lake.lake import schemas
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary

SHOWN = 24
_PER_GROUP = 4


@dataclass(frozen=True)
class Example:
    rows: list[tuple[str, str]]
    """Each image's id and caption."""
    note: str = ""


def choose(table: Snapshot[AuditSummary], names: list[str]) -> dict[str, list[Example]]:
    """By heading. They come from the first shard of each part, which is an even sample of it."""

    def read(part: str) -> pd.DataFrame:
        shards = table.manifest.part(part)
        return (table.read(shards[0]) if shards else pa.Table.from_batches([], schemas.FINDINGS[part])).to_pandas()

    def groups(rows: pd.DataFrame, differing: str) -> Iterator[Example]:
        largest = rows.drop_duplicates("duplicate_group").nlargest(SHOWN // 2, "copies")["duplicate_group"]
        for group in largest:
            own = rows[rows["duplicate_group"] == group]
            shown = own.iloc[own.groupby(differing).cumcount().argsort(kind="stable")[:_PER_GROUP]]
            yield Example(
                [(row.id, f"{names[row.label]}\n{row.side}") for row in shown.itertuples()],
                f"{len(own):,} copies",
            )

    same, near, blank = read("duplicates"), read("near-duplicates"), read("blank")
    # Evenly from the closest pair to the farthest, so that a reader sees what the threshold lets in.
    near = near.sort_values("difference", kind="stable").iloc[:: max(1, -(-len(near) // SHOWN))]
    found = {
        "One image under different labels": groups(same[same["conflicting"]], "label"),
        "One image in two splits or folds": groups(same[same["leaked"] & ~same["conflicting"]], "side"),
        "One image in several sources": groups(same[same["across_sources"]], "source"),
        "One image twice in one split or fold": groups(same[~same["leaked"] & ~same["conflicting"]], "id"),
        "Near-duplicates": (
            Example(
                [(row.id1, f"{names[row.label1]}"), (row.id2, f"{names[row.label2]}")], f"{row.difference:.1%} apart"
            )
            for row in near.itertuples()
        ),
        "Blank images": (Example([(row.id, names[row.label])]) for row in blank.head(SHOWN).itertuples()),
        "Labels that a model doubts (its suggestions, not checked by a person)": (
            Example([(row.id, names[row.label])], f"{names[row.suggested]}? {row.probability:.0%}")
            for row in read("suspects").head(2 * SHOWN).itertuples()
        ),
    }
    return {heading: listed for heading, examples in found.items() if (listed := list(examples))}
