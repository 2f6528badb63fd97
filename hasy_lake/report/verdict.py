"""What is wrong with a dataset, how much, in which sources, and the params that would mend it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import pandas as pd

from hasy_lake.audit import judging
from hasy_lake.lake.summaries import AuditSummary, SplitSummary
from hasy_lake.report import advice
from hasy_lake.report.rendering import counted, percent
from hasy_lake.report.tallies import Tallies, Tally

_LEAST_IMBALANCE = 10
"""Classes count as uneven when the largest has this many times the rows of the smallest."""
_MOST_UNSEEN = 0.2
"""To drop the rows with unseen characters is suggested only if they are at most this share of the held-out rows."""


class Fault(NamedTuple):
    """Something wrong with a dataset, in words."""

    what: str
    sources: dict[str, Tally]
    """The sources that have it, the worst first. It is empty if the dataset has only one."""
    unit: str = "row"
    """What the tallies of `sources` count."""
    drop: str | None = None
    """The value of `drop` that mends it, if there is one."""
    settings: advice.Settings | None = None
    """Any other settings that mend it."""


def faults(
    name: str, audit: AuditSummary, splits: SplitSummary, placed: pd.DataFrame, tallies: Tallies
) -> Iterator[Fault]:
    """Yield the faults that the audit of the dataset `name` shows. `placed` has its rows without their pixels."""
    counts = audit.counts
    is_mix = placed["source"].nunique() > 1

    def where(finding: str) -> dict[str, Tally]:
        return {source: tally for source, tally in tallies.get(finding, {}).items() if is_mix and tally.count}

    def of_rows(count: int, one: str, many: str, among: int = audit.rows, unit: str = "row") -> str:
        return f"{count:,} of {counted(among, unit)} ({percent(count / among)}) {one if count == 1 else many}"

    def having(count: int, what: str, among: int = audit.rows, unit: str = "row") -> str:
        return f"{of_rows(count, 'has', 'have', among, unit)} {what}"

    if counts.leaked_test:
        what = having(counts.leaked_test, "a copy in another split", int(placed["side"].eq("test").sum()), "test row")
        yield Fault(what, where("leaked_test"), "test row", drop="leaked")
    elif counts.leaked:
        yield Fault(having(counts.leaked, "a copy in another split or fold"), where("leaked"), drop="leaked")
    if near := sum(tally.count for tally in tallies.get("near_leaked", {}).values()):
        yield Fault(having(near, "a near-duplicate in another split or fold"), where("near_leaked"), drop="near_leaked")
    # To drop every row would leave no dataset.
    if counts.conflicting:
        drop = "conflicting" if counts.conflicting < audit.rows else None
        yield Fault(
            having(counts.conflicting, f"a copy with another {audit.target_column}"), where("conflicting"), drop=drop
        )
    if counts.duplicated:
        what = f"{having(counts.duplicated, 'a copy')}, and {audit.rows - audit.distinct:,} could go"
        yield Fault(what, where("duplicated"), drop="duplicates")
    if counts.blank:
        drop = "blank" if counts.blank < audit.rows else None
        yield Fault(of_rows(counts.blank, "is blank", "are blank"), where("blank"), drop=drop)
    if counts.misfit:
        what = f"{having(counts.misfit, 'a width that does not fit the text')}, which may be that of another line"
        what += f". To look at them and correct them, run `hasy-lake browse {name}`"
        yield Fault(what, where("misfit"), drop="misfit" if 2 * counts.misfit <= audit.rows else None)
    if counts.unseen_characters:
        tested = int(placed["side"].ne("train").sum())
        what = having(counts.unseen_characters, "a character that training never sees", tested, "held-out row")
        drop = "unseen_characters" if counts.unseen_characters <= _MOST_UNSEEN * tested else None
        if not drop:
            what += ". That is too many to drop, so add training rows that have those characters"
        yield Fault(what, where("unseen_characters"), "held-out row", drop)
    is_uneven = audit.imbalance >= _LEAST_IMBALANCE
    evening = advice.evening([class_summary.rows for class_summary in audit.classes]) if is_uneven else {}
    if counts.shared_writers:
        what = f"{of_rows(counts.shared_writers, 'is', 'are', counts.writers, 'writer')} in several splits or folds"
        # The classes that the same advice leaves out need no writers.
        labels = placed["label"].value_counts().index[: evening.get("classes", {}).get("top")]
        if isinstance(split := advice.split_by_writer(placed[placed["label"].isin(labels)]), str):
            what += f". A split by writer is not suggested, since {split}"
            if alone := advice.sources_to_split_by_writer(placed, splits, where("shared_writers")):
                places = " and ".join(f"`sources.{source}`" for source in alone)
                what += f". To split only {' and '.join(alone)} that way, set `split_by: writer` under {places}"
            yield Fault(what, where("shared_writers"), "writer")
        else:
            yield Fault(what, where("shared_writers"), "writer", settings=split)
    # The list of suspects is always filled, so only the doubted labels are a fault, and only a good judge's.
    if audit.doubted and not judging.caveat(name, audit):
        what = f"A model doubts {audit.doubted:,} of {counted(audit.judged, 'label')}"
        yield Fault(f"{what}. To decide about them, run `hasy-lake review {name}`", where("doubted"))
    if is_uneven:
        yield Fault(f"The largest class is {audit.imbalance:.0f} times the smallest", {}, settings=evening)


def suggested_params(name: str, audit: AuditSummary, faults: list[Fault], taken: Collection[str]) -> str | None:
    """Return the line of a dataset that is cut from `name` and mends these faults, or None if no setting mends one."""
    settings = {key: value for fault in faults for key, value in (fault.settings or {}).items()}
    drops = [fault.drop for fault in faults if fault.drop]
    # A new split may part near-duplicates that lie together today.
    if "split" in settings and audit.counts.near_pairs and "near_leaked" not in drops:
        drops.append("near_leaked")
    # A new split, or the loss of a training row, may leave a character out of train.
    if audit.texts and (settings or drops) and not audit.counts.unseen_characters:
        drops.append("unseen_characters")
    if drops:
        settings = {"drop": drops} | settings
    return advice.entry(name, "clean", settings, taken) if settings else None
