"""The keys that thin a dataset out: `drop` and `per_class`."""

from collections import Counter
from collections.abc import Mapping

from pyspark.sql import Column, Window
from pyspark.sql import functions as F

from hasy_lake.audit import findings, near
from hasy_lake.audit.images import Images
from hasy_lake.engine.spill import spilling
from hasy_lake.errors import LakeError
from hasy_lake.params import Flaw, Ink, Split
from hasy_lake.steps.curate.draft import Draft
from hasy_lake.steps.split import assign

ORDER: tuple[Flaw, ...] = ("blank", "conflicting", "leaked", "near_leaked", "duplicates")
"""Keeping one copy of each image would hide a conflict or a leak, so it comes last."""


def drop(draft: Draft, flaw: Flaw, ink: Ink) -> Draft:
    key, rows, copies = f"drop: {flaw}", draft.rows, Window.partitionBy("duplicate_group")
    if flaw == "near_leaked":
        # Each image is compared with its nearest few, so a removal can bring another pair to light.
        while (after := _without_near_leaks(draft, key, ink)).stored.total < draft.stored.total:
            draft = after
        return draft
    if flaw == "blank":
        return draft.then(key, rows.join(findings.blank(draft.spark, Images(draft.stored, ink)), "id", "left_anti"))
    kept = {
        "conflicting": F.min("label").over(copies) == F.max("label").over(copies),
        "leaked": _precedence() == F.min(_precedence()).over(copies),
        "duplicates": F.row_number().over(copies.orderBy(_precedence(), "id")) == 1,
    }
    return draft.then(key, rows.withColumn("_kept", kept[flaw]).where(F.col("_kept")))


def _precedence() -> Column:
    """Of two copies, the one with the lower number stays: test's, then validation's, or that of the earlier fold."""
    side = F.col("side")
    fold = F.when(side.startswith("fold-"), F.substring("side", 6, 9)).cast("int")
    return F.when(side == "test", 0).when(side == "validation", 1).when(side == "train", 2).otherwise(fold)


def _without_near_leaks(draft: Draft, key: str, ink: Ink) -> Draft:
    rows = draft.rows
    with spilling(draft.spark, near.ROUTED, "block") as spill:
        both = F.array(F.array("hash1", "hash2"), F.array("hash2", "hash1"))
        pairs = near.pairs(draft.spark, Images(draft.stored, ink), spill).select(F.explode(both).alias("pair"))
        pairs = pairs.select(F.col("pair")[0].alias("duplicate_group"), F.col("pair")[1].alias("other"))
        others = draft.rows.select(F.col("duplicate_group").alias("other"), _precedence().alias("theirs"))
        nearest = pairs.join(others, "other").groupBy("duplicate_group").agg(F.min("theirs").alias("_theirs"))
        rows = rows.join(nearest, "duplicate_group", "left")
        return draft.then(key, rows.where(F.col("_theirs").isNull() | (_precedence() <= F.col("_theirs"))))


def per_class(draft: Draft, most: int | Mapping[Split, int], seed: int) -> Draft:
    """The rows with the lowest hashes, so that a smaller set lies inside a larger."""
    limits: Mapping[str, int] = {"all": most} if isinstance(most, int) else dict(most.items())
    sizes: Counter[tuple[int, str]] = Counter()
    for (label, side), count in draft.sizes.items():
        sizes[label, "all" if "all" in limits else side] += count
    if absent := sorted(set(limits) - {part for _, part in sizes}):
        fix = "Give one number for all, or make that split with `split`, as in `{test_where: fold = 1}`."
        raise LakeError(f"`per_class` names {absent[0]}, and the dataset has no such split", fix)

    warnings, labels = [], sorted({label for label, _ in sizes})
    for part, limit in limits.items():
        if short := [f"`{draft.curated.names[n]}` ({sizes[n, part]:,})" for n in labels if sizes[n, part] < limit]:
            listed = ", ".join(short[:5]) + f" and {len(short) - 5:,} more" * (len(short) > 5)
            warnings.append(f"`per_class` is {limit:,} in {part}, and these classes have fewer rows: {listed}.")

    # With the hash that drew the split, the first rows of every class would be its test rows.
    part_of = F.lit("all") if "all" in limits else F.col("side")
    rows = draft.rows.withColumns({"draw": assign.draw(f"per_class:{seed}", F.col("id")), "_part": part_of})
    rows = assign.running_total(rows, ["label", "_part"])
    for part, limit in limits.items():
        rows = rows.where((F.col("_part") != part) | (F.col("before") < limit))
    return draft.then("per_class", rows, warnings=warnings)
