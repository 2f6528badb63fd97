"""The rules that give a row its assignment: `train`, `validation`, `test`, or a fold such as `fold-3`."""

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import Literal, TypeVar

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import too_few_writers
from hasy_lake.lake.summaries import NormalizedSource

Method = Literal["official", "official folds", "first fold", "stratified", "by writer"]
Label = TypeVar("Label")


def method_for(dataset: Dataset, source: Source, summary: NormalizedSource) -> Method:
    if source.params.split_by == "writer":
        return "by writer"
    use_folds = dataset.spec.folds or not summary.splits
    official: Mapping[object, int] = summary.folds if use_folds else summary.splits  # type: ignore[assignment]
    if source.params.resplit or not official:
        return "stratified"
    kind = "fold" if use_folds else "split"
    if unplaced := sum(summary.labels.values()) - sum(official.values()):
        first = "Put every sample in a fold" if use_folds else "Name theirs with `default_split: train`"
        raise LakeError(
            f"{unplaced:,} of its samples are in no {kind}, while the others are in one",
            f"{first}, or set `resplit: true` to draw a new one.",
            str(source.path or ""),
            source.name,
        )
    if dataset.spec.folds and not set(summary.folds) <= set(range(1, dataset.spec.folds + 1)):
        cause = f"its folds run from {min(summary.folds)} to {max(summary.folds)}, and `folds` is {dataset.spec.folds}"
        raise LakeError(cause, "Make `folds` agree, or set `resplit: true`.", source=source.name)
    return "official folds" if dataset.spec.folds else "first fold" if use_folds else "official"


def quotas(counts: Mapping[Label, int], share: float | Fraction) -> dict[Label, int]:
    """Test rows per class: `share` of the total, rounded up, and dealt out by largest remainder."""
    rows = sum(counts.values())
    # Through its text, 0.2 is a fifth. The float is a little more, and would round 20% of 3,000 up to 601.
    total = math.ceil(rows * Fraction(str(share)))
    result = {label: count * total // rows for label, count in counts.items()}
    by_remainder = sorted(counts, key=lambda label: -(counts[label] * total % rows))
    for label in by_remainder[: total - sum(result.values())]:
        result[label] += 1
    return result


def assign_writers(writers: Collection[str], seed: int, share: float, folds: int | None) -> dict[str, str]:
    """It goes by a hash of each writer's name, and not by their rows, so a new writer moves one other at most."""
    if len(writers) < (folds or 2):
        raise too_few_writers(len(writers))
    draws = {writer: int.from_bytes(hashlib.sha256(f"{seed}:{writer}".encode()).digest()) for writer in writers}
    order = sorted(writers, key=draws.__getitem__)
    if not folds:
        tested = min(max(round(len(order) * share), 1), len(order) - 1)
        return {writer: "test" if place < tested else "train" for place, writer in enumerate(order)}
    numbers = {writer: draws[writer] % folds + 1 for writer in order}
    # With few writers, chance may leave a fold empty. It then takes one who has company in their own.
    for empty in sorted(set(range(1, folds + 1)) - set(numbers.values())):
        sizes = Counter(numbers.values())
        numbers[next(writer for writer in order if sizes[numbers[writer]] > 1)] = empty
    return {writer: f"fold-{number}" for writer, number in numbers.items()}
