"""The rules that put a row on a side: `train`, `validation`, `test`, or a fold such as `fold-3`."""

import hashlib
import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Literal, TypeVar

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.errors import LakeError
from hasy_lake.lake.facts import NormalizedSource

Method = Literal["official", "official folds", "first fold", "stratified", "by writer"]
Label = TypeVar("Label")


def method_for(dataset: Dataset, source: Source, facts: NormalizedSource) -> Method:
    if source.params.split_by == "writer":
        return "by writer"
    use_folds = dataset.spec.folds or not facts.splits
    official: Mapping[object, int] = facts.folds if use_folds else facts.splits  # type: ignore[assignment]
    if source.params.resplit or not official:
        return "stratified"
    kind = "fold" if use_folds else "split"
    if unplaced := sum(facts.labels.values()) - sum(official.values()):
        raise LakeError(
            f"{unplaced:,} of its samples are in no {kind}, while the others are in one",
            f"Put every sample in a {kind}, or set `resplit: true` to draw a new one.",
            str(source.path or ""),
            source.name,
        )
    if dataset.spec.folds and not set(facts.folds) <= set(range(1, dataset.spec.folds + 1)):
        cause = f"its folds run from {min(facts.folds)} to {max(facts.folds)}, and `folds` is {dataset.spec.folds}"
        raise LakeError(cause, "Make `folds` agree, or set `resplit: true`.", source=source.name)
    return "official folds" if dataset.spec.folds else "first fold" if use_folds else "official"


def quotas(counts: Mapping[Label, int], share: float) -> dict[Label, int]:
    """Test rows per class: `share` of the total, rounded up, and dealt out by largest remainder."""
    rows = sum(counts.values())
    # Through its text, 0.2 is a fifth. The float is a little more, and would round 20% of 3,000 up to 601.
    total = math.ceil(rows * Fraction(str(share)))
    result = {label: count * total // rows for label, count in counts.items()}
    by_remainder = sorted(counts, key=lambda label: -(counts[label] * total % rows))
    for label in by_remainder[: total - sum(result.values())]:
        result[label] += 1
    return result


def sides_of_writers(dataset: Dataset, source: Source, facts: NormalizedSource) -> dict[str, str]:
    """Whole writers, taken in the order of a seeded hash, to totals as near the wanted ones as that allows."""
    counts, folds = facts.writers, dataset.spec.folds
    if len(counts) < (folds or 2):
        raise LakeError(
            f"it is to be split by writer, and has {len(counts)} known writers",
            "Name the writers (a `writer` column, a `writer` group in `labels.pattern`, or for forms in one file "
            "`writer_per: page`), or remove `split_by`.",
            source=source.name,
        )
    order = sorted(counts, key=lambda writer: hashlib.sha256(f"{dataset.split.seed}:{writer}".encode()).digest())
    sides = {}
    if folds:
        held = dict.fromkeys((f"fold-{fold}" for fold in range(1, folds + 1)), 0)
        held["fold-1"] = sum(facts.labels.values()) - sum(counts.values())  # Where unknown writers go.
        for writer in order:
            sides[writer] = min(held, key=held.__getitem__)
            held[sides[writer]] += counts[writer]
        return sides
    missing = sum(facts.labels.values()) * dataset.split.test_share
    for writer in order:
        closer = abs(missing - counts[writer]) < abs(missing)
        sides[writer] = "test" if closer else "train"
        missing -= counts[writer] * closer
    # Neither side may be left empty by a few very large writers.
    for side in ("test", "train"):
        if side not in sides.values():
            sides[min(order, key=counts.__getitem__)] = side
    return sides
