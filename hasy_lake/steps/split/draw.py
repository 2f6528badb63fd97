"""The one way to draw a split or folds: by class, or by whole groups.

Every draw goes by a seeded hash of each row's id or group, so it repeats on any engine. It adds the column
`_drawn`, which holds each row's assignment: `train`, `test`, or a fold such as `fold-3`.
"""

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from typing import Any, Literal

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

Weighing = Literal["groups", "rows"]
"""What the shares of a draw by group are shares of.

- `groups`, for a source's `split_by`: each group counts once, so a new group moves one other at most.
- `rows`, for a dataset's `split.by`: each group counts with its rows, so the splits are as even as whole groups allow.
"""


@dataclass(frozen=True)
class Draw:
    seed: int | str
    share: float | Fraction
    """The share that goes to `test`. It has no effect with `folds`."""
    folds: int | None = None
    stable: bool = False
    """Whether each hash alone decides, so that no row ever moves and the shares are approximate.

    Otherwise the hashes are put in order, and exact shares are cut from that line.
    """

    def by_class(self, rows: DataFrame, pool: Column, sizes: Mapping[str, Mapping[int, int]]) -> DataFrame:
        """Give each class its part of the test set or of every fold. Each pool of rows is drawn on its own.

        `sizes` counts the rows of each label in each pool. A row whose pool is not there goes to `train`.
        """
        if self.stable:
            return rows.withColumn("_drawn", self._by_hash(F.when(pool.isin(list(sizes)), F.col("id"))))
        classes = []
        for name, counts in sizes.items():
            tested, starts = quotas(counts, self.share), accumulate(counts.values(), initial=0)
            for label, start in zip(counts, starts, strict=False):
                classes.append({"_pool": name, "label": label, "_quota": tested[label], "_class_start": start})
        rows = with_rank(rows.withColumn("_pool", pool), seeded_hash(self.seed, F.col("id")), ["_pool", "label"])
        rows = join_small(rows, classes, ["_pool", "label"])
        if self.folds:
            # Each class is dealt on from where the last one stopped, so the folds differ by one row at most.
            drawn = fold((F.col("_rank") + F.col("_class_start")) % self.folds + 1)
        else:
            drawn = test_if(F.col("_rank") < F.col("_quota"))
        return rows.withColumn("_drawn", drawn).drop("_pool", "_quota", "_class_start", "_rank")

    def by_group(self, rows: DataFrame, weighing: Weighing) -> DataFrame:
        """Keep the rows that share a value of `_group` together. A row with none goes to `train`, or to `fold-1`."""
        if self.stable:
            return rows.withColumn("_drawn", self._by_hash(F.col("_group")))
        groups = rows.groupBy("_group").agg(F.count("*").alias("_rows"))
        if weighing == "groups" and self.folds:
            names = [row["_group"] for row in groups.collect() if row["_group"] is not None]
            drawn = [
                {"_group": name, "_drawn": f"fold-{n}"}
                for name, n in hashed_folds(names, self.seed, self.folds).items()
            ]
            rows = join_small(rows, drawn, ["_group"])
        else:
            rows = rows.join(self._cut_in_order(groups, weighing), "_group", "left")
        return rows.withColumn("_drawn", F.coalesce("_drawn", F.lit("fold-1" if self.folds else "train")))

    def _by_hash(self, name: Column) -> Column:
        """Cut the range of all hashes into a test part and the rest, or into folds. A null name is not drawn."""
        hashed = seeded_hash(self.seed, name)
        if not self.folds:
            return test_if(hashed < _hash_at(Fraction(str(self.share))))
        borders = [(hashed >= _hash_at(Fraction(n, self.folds))).cast("int") for n in range(1, self.folds)]
        return fold(F.coalesce(_sum(borders), F.lit(0)) + 1)

    def _cut_in_order(self, groups: DataFrame, weighing: Weighing) -> DataFrame:
        """Line the groups up by their hashes, and cut the line into folds, or take its start as the test set."""
        is_named = F.col("_group").isNotNull()
        weight = F.col("_rows") if weighing == "rows" else F.lit(1)
        all_rows, total = groups.agg(F.sum("_rows"), F.sum(F.when(is_named, weight))).collect()[0]
        total = total or 1
        line = with_rank(groups.where(is_named), seeded_hash(self.seed, F.col("_group")), [], weight)
        start, middle, end = F.col("_rank"), F.col("_rank") + weight / 2, F.col("_rank") + weight
        if self.folds:
            drawn = fold(F.floor(middle * self.folds / total) + 1)
        else:
            wanted = float(all_rows * self.share) if weighing == "rows" else round(total * self.share)
            # The cut is at the nearest border between two groups, and leaves at least one group on each side.
            drawn = test_if(((start == 0) | (middle <= wanted)) & (end < total))
        return line.select("_group", drawn.alias("_drawn"))


def _hash_at(share: Fraction) -> str:
    """Return the hash below which this share of all hashes lies. Hashes compare as text, alike on every engine."""
    return f"{math.ceil(share * 2**256):064x}"


def _sum(terms: list[Column]) -> Column:
    """Add in halves, since an engine refuses an expression that is nested a hundred deep."""
    middle = len(terms) // 2
    return _sum(terms[:middle]) + _sum(terms[middle:]) if middle else terms[0]


def quotas(counts: Mapping[int, int], share: float | Fraction) -> dict[int, int]:
    """Return each class's test rows: `share` of the total, rounded up, and dealt out by largest remainder."""
    rows = sum(counts.values())
    # Through its text, 0.2 is a fifth. The float is a little more, and would round 20% of 3,000 up to 601.
    total = math.ceil(rows * Fraction(str(share)))
    result = {label: count * total // rows for label, count in counts.items()}
    by_remainder = sorted(counts, key=lambda label: -(counts[label] * total % rows))
    for label in by_remainder[: total - sum(result.values())]:
        result[label] += 1
    return result


def hashed_folds(groups: Collection[str], seed: int | str, folds: int) -> dict[str, int]:
    """Give each group the fold that its own hash picks. There must be at least as many groups as folds."""
    hashes = {group: int.from_bytes(hashlib.sha256(f"{seed}:{group}".encode()).digest()) for group in groups}
    in_order = sorted(groups, key=hashes.__getitem__)
    numbers = {group: hashes[group] % folds + 1 for group in in_order}
    # With few groups, chance may leave a fold empty. That fold then takes a group that is not alone in its own.
    for empty in sorted(set(range(1, folds + 1)) - set(numbers.values())):
        sizes = Counter(numbers.values())
        numbers[next(group for group in in_order if sizes[numbers[group]] > 1)] = empty
    return numbers


def seeded_hash(seed: int | str, name: Column) -> Column:
    return F.sha2(F.concat(F.lit(f"{seed}:"), name), 256)


def with_rank(rows: DataFrame, hashed: Column, within: list[str], weight: Column | None = None) -> DataFrame:
    """Add `_rank`: how many rows with the same values of `within` have a lower hash, or how much those rows weigh.

    A window over a whole class would give a large class to one task. So rows are ranked within slices of the hash's
    range, and the sizes of the slices before are added.
    """
    weight = F.lit(1) if weight is None else weight
    rows = rows.withColumn("_hash", hashed).withColumns({"_slice": F.substring("_hash", 1, 2), "_all": F.lit(0)})
    within = within or ["_all"]
    slice_keys = [*within, "_slice"]
    slices = rows.groupBy(slice_keys).agg(F.sum(weight).alias("_size"))
    slice_end = F.sum("_size").over(Window.partitionBy(*within).orderBy("_slice"))
    starts = slices.select(*slice_keys, (slice_end - F.col("_size")).alias("_start"))
    so_far = Window.partitionBy(*slice_keys).orderBy("_hash").rowsBetween(Window.unboundedPreceding, 0)
    rows = rows.join(starts, slice_keys).withColumn("_rank", F.col("_start") + F.sum(weight).over(so_far) - weight)
    return rows.drop("_hash", "_slice", "_all", "_start")


def join_small(rows: DataFrame, entries: list[dict[str, Any]], keys: list[str]) -> DataFrame:
    """Add the columns of a small table that the driver holds. They are null in a row that has no entry."""
    return rows.join(F.broadcast(rows.sparkSession.createDataFrame(pa.Table.from_pylist(entries))), keys, "left")


def fold(number: Column) -> Column:
    return F.concat(F.lit("fold-"), number.cast("string"))


def fold_number(assignment: Column) -> Column:
    """Return 3 for `fold-3`, and null for a split."""
    return F.when(assignment.startswith("fold-"), F.substring(assignment, 6, 9)).cast("int")


def test_if(condition: Column) -> Column:
    return F.when(condition, "test").otherwise("train")
