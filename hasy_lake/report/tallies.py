"""An audit's findings, counted for each source. In a mix, the total hides a small source that is badly flawed."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from hasy_lake.lake import schemas
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary

HEADINGS = {
    "leaked_test": "Leaked test rows",
    "leaked": "Leaked rows",
    "near_leaked": "Nearly leaked",
    "conflicting": "Conflicting",
    "duplicated": "Duplicated",
    "blank": "Blank",
    "shared_writers": "Shared writers",
    "doubted": "Doubted",
    "misfit": "Misfits",
    "unseen_characters": "Unseen characters",
}
"""The heading of each finding's column."""


@dataclass(frozen=True)
class Tally:
    """How many of a source's rows, test rows or writers have one finding."""

    count: int
    among: int

    @property
    def share(self) -> float:
        return self.count / max(self.among, 1)


Tallies = dict[str, dict[str, Tally]]
"""For each finding that any source has, each source's tally, the worst first."""


def placed_rows(rows: DatasetRows) -> pd.DataFrame:
    """Return every row without its pixels."""
    # In a dataset of texts, every row has the label 0.
    columns = list(
        dict.fromkeys(["id", "source", "label", rows.target.column, "writer", "side", "duplicate_group", "leaked"])
    )
    return pa.concat_tables(rows.read(number, columns) for number in rows.shards).to_pandas()


def near_leaked(placed: pd.DataFrame, audit: Snapshot[AuditSummary]) -> set[str]:
    """Return the ids of the rows that have a near-duplicate in another split or fold.

    The audit names each image by only one of its copies, so its pairs are widened to all the copies.
    """
    if not audit.summary.counts.near_pairs:
        return set()
    pairs = part(audit, "near-duplicates")
    # Each pair of ids becomes a pair of duplicate groups, which is listed in both directions.
    first, second = (pairs[end].map(placed.set_index("id")["duplicate_group"]) for end in ("id1", "id2"))
    both_ways = pd.DataFrame({"duplicate_group": [*first, *second], "other": [*second, *first]})
    other_sides = placed[["duplicate_group", "side"]].drop_duplicates().set_axis(["other", "other_side"], axis=1)
    # This has a line for each row and each split or fold that holds a near-duplicate of it.
    matches = placed[["id", "duplicate_group", "side"]].merge(both_ways.merge(other_sides))
    return set(matches["id"][matches["side"] != matches["other_side"]])


def by_source(placed: pd.DataFrame, audit: Snapshot[AuditSummary], nearly_leaked: set[str]) -> Tallies:
    duplicates, counts = part(audit, "duplicates"), audit.summary.counts
    tested = placed[placed["side"] == "test"]
    writers = placed.groupby(["source", "writer"])["side"].nunique().reset_index()
    # For each finding, these are the things that have it, and all the things that could have it.
    found = {
        "leaked_test": (tested[tested["leaked"]], tested),
        "leaked": (placed[placed["leaked"]], placed),
        "near_leaked": (placed[placed["id"].isin(nearly_leaked)], placed),
        "conflicting": (duplicates[duplicates["conflicting"]], placed),
        "duplicated": (duplicates, placed),
        "blank": (part(audit, "blank"), placed),
        "shared_writers": (writers[writers["side"] > 1], writers),
    }
    if counts.misfit:
        found["misfit"] = (part(audit, "misfits"), placed)
    if counts.unseen_characters:
        found["unseen_characters"] = (
            part(audit, "odd-characters").query("unseen != ''"),
            placed[placed["side"] != "train"],
        )
    if 0 < audit.summary.doubted <= counts.suspects:  # Otherwise the audit does not list them all.
        suspects = part(audit, "suspects")
        found["doubted"] = (suspects[suspects["rank"] <= audit.summary.doubted], placed)
    tallies = {}
    for finding, (having, possible) in found.items():
        if len(having):
            numbers, totals = having["source"].value_counts(), possible["source"].value_counts().sort_index()
            pairs = [(source, Tally(int(numbers.get(source, 0)), int(among))) for source, among in totals.items()]
            tallies[finding] = dict(sorted(pairs, key=lambda pair: -pair[1].share))
    return tallies


def worst_first(tallies: Tallies) -> list[str]:
    """Order the sources by their largest share of flawed rows. Shared writers do not count, as they are no rows."""
    worst: dict[str, float] = {}
    for finding, by_name in tallies.items():
        for source, tally in by_name.items():
            worst[source] = max(worst.get(source, 0), 0 if finding == "shared_writers" else tally.share)
    return sorted(worst, key=lambda source: (-worst[source], source))


def part(audit: Snapshot[AuditSummary], name: str, most_shards: int | None = None) -> pd.DataFrame:
    """Return the findings of one kind."""
    schema = schemas.FINDINGS_BY_TARGET[audit.summary.target_column][name]
    tables = [audit.read(shard) for shard in audit.manifest.part(name)[:most_shards]]
    return pa.concat_tables(tables or [schema.empty_table()]).to_pandas()
