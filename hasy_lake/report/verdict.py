"""What is wrong with a dataset, how much, and the params that would mend it."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary

_UNEVEN = 10


class Fault(NamedTuple):
    what: str
    key: str
    value: str


def faults(name: str, audit: AuditSummary) -> Iterator[Fault]:
    counts, sizes = audit.counts, sorted(each.rows for each in audit.classes)

    def share(count: int) -> str:
        return f"{count:,} of {audit.rows:,} rows ({count / audit.rows:.1%})"

    if counts.leaked:
        tested = f", {counts.leaked_test:,} of them in test" * bool(counts.leaked_test)
        yield Fault(f"{share(counts.leaked)} have a copy in another split or fold{tested}", "drop", "leaked")
    if counts.leaked_near_pairs:
        yield Fault(
            f"{counts.leaked_near_pairs:,} pairs of near-duplicates cross splits or folds", "drop", "near_leaked"
        )
    if counts.conflicting:
        yield Fault(f"{share(counts.conflicting)} have a copy with another label", "drop", "conflicting")
    if counts.duplicated:
        yield Fault(f"{share(audit.rows - audit.distinct)} repeat another", "drop", "duplicates")
    if counts.blank:
        yield Fault(f"{share(counts.blank)} are blank", "drop", "blank")
    if counts.shared_writers:
        yield Fault(
            f"{counts.shared_writers:,} of {counts.writers:,} writers are in several splits or folds",
            "split",
            "{by: writer}",
        )
    if counts.suspects:
        what = f"a model doubts {counts.suspects:,} of {audit.judged:,} labels: run `hasy-lake review {name}`"
        yield Fault(what, "corrections", f"{{path: {name}-corrections.csv, credit: YOUR NAME, apply: true}}")
    if audit.imbalance >= _UNEVEN:
        yield Fault(
            f"the largest class is {audit.imbalance:.0f} times the smallest", "per_class", str(sizes[len(sizes) // 2])
        )


def mending(name: str, found: list[Fault]) -> str:
    drops = [fault.value for fault in found if fault.key == "drop"]
    keys = [f"drop: [{', '.join(drops)}]"] * bool(drops) + [f"{f.key}: {f.value}" for f in found if f.key != "drop"]
    return "\n    ".join([f"datasets:\n  {name}-clean:", f"from: {name}", *keys])


def near_leaked(rows: DatasetRows, audit: Snapshot[AuditSummary]) -> set[str]:
    """The rows with a near-duplicate in another split or fold. The audit names each image by one of its copies."""
    if not (shards := audit.manifest.part("near-duplicates")):
        return set()
    pairs = pa.concat_tables(audit.read(shard, ["id1", "id2"]) for shard in shards).to_pandas()
    placed = pa.concat_tables(rows.read(n, ["id", "duplicate_group", "side"]) for n in rows.shards).to_pandas()
    first, second = (pairs[end].map(placed.set_index("id")["duplicate_group"]) for end in ("id1", "id2"))
    both = pd.DataFrame({"duplicate_group": [*first, *second], "other": [*second, *first]})
    sides = placed[["duplicate_group", "side"]].drop_duplicates().set_axis(["other", "theirs"], axis=1)
    met = placed.merge(both.merge(sides))
    return set(met["id"][met["side"] != met["theirs"]])
