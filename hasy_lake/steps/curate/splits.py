"""A curated dataset's own split: by a condition, by whole groups or by class, and a validation set."""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import accumulate

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.errors import LakeError
from hasy_lake.pipeline.step import Inputs
from hasy_lake.steps.curate.draft import Draft, lookup
from hasy_lake.steps.split import assign, rules


def redraw(draft: Draft, dataset: Dataset, inputs: Inputs) -> Draft:
    asked, folds = dataset.split, dataset.spec.folds
    if asked.by:
        draft.require("split.by", asked.by)
    if asked.test_where:
        rows = draft.where("split.test_where", asked.test_where)
        is_test = F.col("_chosen")
        if asked.by:
            rows = _grouped(rows, dataset, inputs)
            is_test |= F.col("_group").isNotNull() & F.max("_chosen").over(Window.partitionBy("_group"))
        draft = _assigned(draft, rows, assign.test_if(is_test), "by condition")
    elif asked.by and folds:
        rows = _in_order(_grouped(draft.as_table, dataset, inputs), asked.seed)
        middle = F.coalesce(F.col("before") + F.col("_rows") / 2, F.lit(0))
        draft = _assigned(draft, rows, assign.fold(F.floor(middle * folds / F.col("_total")) + 1), "by group")
    elif asked.by:
        rows = _in_order(_grouped(draft.as_table, dataset, inputs), asked.seed)
        draft = _assigned(draft, rows, assign.test_if(_is_drawn(draft.stored.total * asked.test_share)), "by group")
    elif dataset.is_redrawn:
        sizes, labels = _sizes(draft), range(len(draft.curated.names))
        rows = assign.running_total(draft.rows.withColumn("draw", assign.draw(asked.seed, F.col("id"))), ["label"])
        if folds:
            starts = list(accumulate((sizes[label] for label in labels), initial=0))
            assignment = assign.fold((F.col("before") + lookup(starts)) % folds + 1)
        else:
            quotas = rules.quotas(sizes, asked.test_share)
            assignment = assign.test_if(F.col("before") < lookup([quotas.get(label, 0) for label in labels]))
        draft = _assigned(draft, rows, assignment, "stratified")
    if dataset.is_redrawn and len({side for _, side in draft.sizes}) < (folds or 2):
        raise LakeError("`split` leaves a split or a fold with no rows", "Correct `by` or `test_where`.")
    return _with_validation(draft, dataset, inputs) if asked.validation_share else draft


def _with_validation(draft: Draft, dataset: Dataset, inputs: Inputs) -> Draft:
    asked, sizes = dataset.split, _sizes(draft, without="test")
    wanted = math.ceil(draft.stored.total * Fraction(str(asked.validation_share)))
    if wanted >= sizes.total():
        raise LakeError(f"`validation_share` asks for {wanted:,} of {sizes.total():,} training rows", "Lower it.")
    rows, is_train = draft.as_table, F.col("side") != "test"
    if asked.by:
        rows = _in_order(
            _grouped(rows, dataset, inputs).withColumn("_group", F.when(is_train, F.col("_group"))), asked.seed
        )
        is_drawn = _is_drawn(wanted)
    else:
        quotas = rules.quotas(sizes, Fraction(wanted, sizes.total()))
        rows = rows.withColumns({"draw": assign.draw(f"validation:{asked.seed}", F.col("id")), "_train": is_train})
        rows = assign.running_total(rows, ["label", "_train"])
        is_first = is_train & (F.col("before") < lookup([quotas.get(n, 0) for n in range(len(draft.curated.names))]))
        is_drawn = F.max(is_first).over(Window.partitionBy("duplicate_group"))  # Identical images stay together.
    draft = draft.then(
        "split", rows.withColumn("side", F.when(~is_train, "test").when(is_drawn, "validation").otherwise("train"))
    )
    if not {"train", "validation"} <= {side for _, side in draft.sizes}:
        raise LakeError("the training rows are too few groups to take a validation set from", "Change `split`.")
    return draft


def _assigned(draft: Draft, rows: DataFrame, assignment: Column, method: str) -> Draft:
    return replace(
        draft.then("split", rows.withColumn("side", assignment)), methods=dict.fromkeys(draft.methods, method)
    )


def _sizes(draft: Draft, without: str = "") -> Counter[int]:
    sizes: Counter[int] = Counter()
    for (label, side), count in sorted(draft.sizes.items()):
        sizes[label] += count * (side != without)
    return +sizes


def _grouped(rows: DataFrame, dataset: Dataset, inputs: Inputs) -> DataFrame:
    """Add `_group`. A writer does not go by their number, which changes when a source gains others."""
    if dataset.split.by != "writer":
        return rows.withColumn("_group", F.col(dataset.split.by or "").cast("string"))
    names = [
        {"writer": pseudonym, "_group": f"{source.name}/{name}"}
        for source in dataset.sources
        for pseudonym, name in assign.writers_of(source, inputs).items()
    ]
    if not names:
        raise LakeError("`split.by` is `writer`, and no writer is known", "Name the writers in the source's settings.")
    return rows.join(F.broadcast(rows.sparkSession.createDataFrame(pa.Table.from_pylist(names))), "writer", "left")


def _in_order(rows: DataFrame, seed: int) -> DataFrame:
    """Add the `_rows` of each row's group, those `before` it in a seeded order, and the `_total` of all groups."""
    groups = rows.where(F.col("_group").isNotNull()).groupBy("_group").agg(F.count("*").alias("_rows"))
    total = groups.agg(F.sum("_rows")).collect()[0][0] or 1
    groups = groups.withColumns({"draw": assign.draw(seed, F.col("_group")), "_all": F.lit(0)})
    return rows.join(assign.running_total(groups, ["_all"], F.col("_rows")), "_group", "left").withColumn(
        "_total", F.lit(total)
    )


def _is_drawn(wanted: float) -> Column:
    """The first groups, to the nearest whole one: at least one, and never all. A row with no group stays in train."""
    is_near = (F.col("before") == 0) | (F.col("before") + F.col("_rows") / 2 <= wanted)
    return F.coalesce(is_near & (F.col("before") + F.col("_rows") < F.col("_total")), F.lit(False))
