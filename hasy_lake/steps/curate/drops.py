"""The settings of a dataset that thin its rows out: `drop` and `per_class`."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from hasy_lake.audit.images import Images
from hasy_lake.engine.spill import spilling
from hasy_lake.errors import LakeError
from hasy_lake.params import TEXT_FLAWS, Flaw, Ink, Split
from hasy_lake.steps.curate.selection import Selection
from hasy_lake.steps.split.draw import fold_number, seeded_hash, with_rank

ORDER: tuple[Flaw, ...] = ("blank", "conflicting", "leaked", "near_leaked", "duplicates")
"""The order in which flaws are dropped. `duplicates` is last, since one copy alone shows no conflict or leak."""


def drop(selection: Selection, flaw: Flaw, ink: Ink) -> Selection:
    """Remove the rows that have one kind of flaw."""
    key, rows = f"drop: {flaw}", selection.rows
    if flaw == "near_leaked":
        # Each image is compared with its nearest few, so a removal can bring another pair to light.
        while (after := _without_near_leaks(selection, key, ink)).stored.total < selection.stored.total:
            selection = after
        return selection
    if flaw == "blank":
        from hasy_lake.audit import findings  # The audit imports SciPy, which most cuts do not need.

        return selection.after(
            key, rows.join(findings.blank(selection.spark, Images(selection.stored, ink)), "id", "left_anti")
        )
    copies = Window.partitionBy("duplicate_group")
    target = selection.stored.target.column
    # For each flaw, this is the condition under which a row stays.
    kept = {
        "conflicting": F.min(target).over(copies) == F.max(target).over(copies),
        "leaked": _precedence() == F.min(_precedence()).over(copies),
        "duplicates": F.row_number().over(copies.orderBy(_precedence(), "id")) == 1,
    }
    return selection.after(key, rows.withColumn("_kept", kept[flaw]).where(F.col("_kept")))


def drop_text_flaws(selection: Selection, asked: Collection[Flaw]) -> Selection:
    """Remove the rows that have one of the `asked` flaws of texts, until no row has any.

    Each is judged against the other rows, so the loss of one row can make a character of another rare or unseen.
    """
    before = None
    while selection.stored.total != before:
        before = selection.stored.total
        for flaw in TEXT_FLAWS:
            if flaw in asked:
                flawed = _with_text_flaw(selection, flaw).select("id")
                selection = selection.after(f"drop: {flaw}", selection.rows.join(flawed, "id", "left_anti"))
    return selection


def _with_text_flaw(selection: Selection, flaw: Flaw) -> DataFrame:
    from hasy_lake.audit import characters, misfits

    spark, stored = selection.spark, selection.stored
    if flaw == "misfit":
        return misfits.find(spark, stored)
    odd = characters.Alphabet.of(spark, stored).odd_rows(spark, stored)
    return odd.where(F.col(flaw.removesuffix("_characters")) != "")


def _precedence() -> Column:
    """Rank a row's split or fold. Of several copies, the one with the lowest rank is kept.

    Test comes first, then validation, then train. Among folds, the earlier one comes first.
    """
    side = F.col("side")
    return F.when(side == "test", 0).when(side == "validation", 1).when(side == "train", 2).otherwise(fold_number(side))


def _without_near_leaks(selection: Selection, key: str, ink: Ink) -> Selection:
    """Remove each row that has a near-duplicate in an assignment which takes precedence over its own."""
    from hasy_lake.audit import near

    rows = selection.rows
    with spilling(selection.spark, near.ROUTED, "block") as spill:
        both = F.array(F.array("hash1", "hash2"), F.array("hash2", "hash1"))
        pairs = near.pairs(selection.spark, Images(selection.stored, ink), spill).select(F.explode(both).alias("pair"))
        pairs = pairs.select(F.col("pair")[0].alias("duplicate_group"), F.col("pair")[1].alias("other"))
        # For each image, `_theirs` becomes the lowest rank among its near-duplicates, or null if it has none.
        others = selection.rows.select(F.col("duplicate_group").alias("other"), _precedence().alias("theirs"))
        lowest = pairs.join(others, "other").groupBy("duplicate_group").agg(F.min("theirs").alias("_theirs"))
        rows = rows.join(lowest, "duplicate_group", "left")
        return selection.after(key, rows.where(F.col("_theirs").isNull() | (_precedence() <= F.col("_theirs"))))


def per_class(selection: Selection, most: int | Mapping[Split, int], seed: int) -> Selection:
    """Keep at most `most` rows of each class. A mapping gives a limit for each split that it names.

    The rows with the lowest seeded hashes stay, so a smaller selection lies inside a larger one.
    """
    # A limit applies to a part of the rows, which is either one split or "all".
    limits: Mapping[str, int] = {"all": most} if isinstance(most, int) else dict(most.items())
    sizes: Counter[tuple[int, str]] = Counter()
    for (label, assignment), count in selection.sizes.items():
        sizes[label, "all" if "all" in limits else assignment] += count
    if absent := sorted(set(limits) - {part for _, part in sizes}):
        fix = "Give one number for all, or make that split with `split`, as in `{test_where: fold = 1}`."
        raise LakeError(f"`per_class` names {absent[0]}, and the dataset has no such split", fix)

    rows = selection.rows.withColumn("_part", F.lit("all") if "all" in limits else F.col("side"))
    # The hash has a seed of its own. With the split's seed, the lowest hashes of a class would be its test rows.
    rows = with_rank(rows, seeded_hash(f"per_class:{seed}", F.col("id")), ["label", "_part"])
    for part, limit in limits.items():
        rows = rows.where((F.col("_part") != part) | (F.col("_rank") < limit))
    return selection.after(
        "per_class", rows, warnings=[*selection.curated.warnings, *_shortfalls(sizes, limits, selection.curated.names)]
    )


def _shortfalls(sizes: Counter[tuple[int, str]], limits: Mapping[str, int], names: list[str]) -> Iterator[str]:
    """Yield a warning for each limit that some classes have too few rows to reach."""
    labels = sorted({label for label, _ in sizes})
    for part, limit in limits.items():
        short = [f"`{names[label]}` ({sizes[label, part]:,})" for label in labels if sizes[label, part] < limit]
        if short:
            more = f" and {len(short) - 5:,} more" if len(short) > 5 else ""
            listed = ", ".join(short[:5]) + more
            yield f"`per_class` is {limit:,} in {part}, and these classes have fewer rows: {listed}."
