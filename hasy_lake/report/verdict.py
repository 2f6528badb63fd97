"""What is wrong with a dataset, how much, and the params that would mend it."""

from collections.abc import Iterator
from statistics import median_high
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from hasy_lake.audit import judging
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary

_LEAST_IMBALANCE = 10
"""Classes count as uneven when the largest has this many times the rows of the smallest."""


class Fault(NamedTuple):
    """Something wrong with a dataset, in words, with the key and the value in params.yaml that would mend it."""

    what: str
    key: str
    value: str


def faults(name: str, audit: AuditSummary) -> Iterator[Fault]:
    """Yield the faults that the audit of the dataset `name` shows."""
    counts = audit.counts

    def share(count: int) -> str:
        return f"{count:,} of {audit.rows:,} rows ({count / audit.rows:.1%})"

    if counts.leaked:
        tested = f", {counts.leaked_test:,} of them in test" if counts.leaked_test else ""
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
    # The list of suspects is always filled, so only the doubted labels are a fault, and only a good judge's.
    if audit.doubted and not judging.caveat(name, audit):
        what = f"a model doubts {audit.doubted:,} of {audit.judged:,} labels: run `hasy-lake review {name}`"
        yield Fault(what, "corrections", f"{{path: {name}-corrections.csv, credit: YOUR NAME, apply: true}}")
    if audit.imbalance >= _LEAST_IMBALANCE:
        median_size = median_high(class_summary.rows for class_summary in audit.classes)
        yield Fault(f"the largest class is {audit.imbalance:.0f} times the smallest", "per_class", str(median_size))


def suggested_params(name: str, faults: list[Fault]) -> str:
    """Return the YAML of a dataset that is cut from `name`, and mends these faults."""
    lines = [f"datasets:\n  {name}-clean:", f"from: {name}"]
    if drops := [fault.value for fault in faults if fault.key == "drop"]:
        lines.append(f"drop: [{', '.join(drops)}]")
    lines += [f"{fault.key}: {fault.value}" for fault in faults if fault.key != "drop"]
    return "\n    ".join(lines)


def near_leaked(rows: DatasetRows, audit: Snapshot[AuditSummary]) -> set[str]:
    """Return the ids of the rows that have a near-duplicate in another split or fold.

    The audit names each image by only one of its copies, so its pairs are widened to all the copies.
    """
    if not (shards := audit.manifest.part("near-duplicates")):
        return set()
    pairs = pa.concat_tables(audit.read(shard, ["id1", "id2"]) for shard in shards).to_pandas()
    placed = pa.concat_tables(rows.read(n, ["id", "duplicate_group", "side"]) for n in rows.shards).to_pandas()
    # Each pair of ids becomes a pair of duplicate groups, which is listed in both directions.
    first, second = (pairs[end].map(placed.set_index("id")["duplicate_group"]) for end in ("id1", "id2"))
    both_ways = pd.DataFrame({"duplicate_group": [*first, *second], "other": [*second, *first]})
    other_sides = placed[["duplicate_group", "side"]].drop_duplicates().set_axis(["other", "other_side"], axis=1)
    # This has a line for each row and each split or fold that holds a near-duplicate of it.
    matches = placed.merge(both_ways.merge(other_sides))
    return set(matches["id"][matches["side"] != matches["other_side"]])
