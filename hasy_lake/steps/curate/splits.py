"""A curated dataset's own split: by a condition, by whole groups or by class, and a validation set."""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.errors import LakeError
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.project import keeps_pages_together
from hasy_lake.pipeline.step import Inputs
from hasy_lake.steps.curate import pins
from hasy_lake.steps.curate.selection import Selection
from hasy_lake.steps.split.assign import writers_of
from hasy_lake.steps.split.draw import Draw, join_small, test_if

_PART_PAGES = "Whole pages are drawn. Add pages, or let their rows part with `split_by: sample` under their source."


def redraw(selection: Selection, dataset: Dataset, inputs: Inputs) -> Selection:
    """Apply the dataset's `split` and `folds`. Where they ask for nothing new, the rows keep their assignments."""
    if dataset.split.by:
        selection.require("split.by", dataset.split.by)
    if dataset.is_redrawn:
        rows, method = _drawn_anew(selection, dataset, inputs)
        selection = selection.after("split", rows.withColumn("side", F.col("_drawn")))
        selection = replace(selection, methods=dict.fromkeys(selection.methods, method))
        if len(selection.assignments) < (dataset.spec.folds or 2):
            fix = _PART_PAGES if method == "by page" else "Correct `by` or `test_where`."
            raise LakeError("`split` leaves a split or a fold with no rows", fix)
    if dataset.split.validation_share:
        selection = _with_validation(selection, dataset, inputs)
    if dataset.pin:
        file = inputs.get("pin", Files).location
        selection = pins.apply(selection, _with_kept_groups(selection, dataset), file, dataset.spec.folds)
        if dataset.split.validation_share and "validation" not in selection.assignments:
            cause = "`split.pin` holds every row that `validation_share` has drawn, so there is no validation set"
            raise LakeError(cause, "Pin only the test rows, or remove `validation_share`.")
    return selection


def _drawn_anew(selection: Selection, dataset: Dataset, inputs: Inputs) -> tuple[DataFrame, str]:
    """Return the rows with their new assignments in `_drawn`, and the name of the method for the card."""
    asked = dataset.split
    if asked.test_where:
        rows = selection.where("split.test_where", asked.test_where)
        is_test = F.col("_chosen")
        if asked.by:
            # One row that meets the condition takes its whole group along.
            rows = _with_groups(rows, dataset, inputs)
            is_test |= F.col("_group").isNotNull() & F.max("_chosen").over(Window.partitionBy("_group"))
        return rows.withColumn("_drawn", test_if(is_test)), "by condition"
    draw = Draw(asked.seed, asked.test_share, dataset.spec.folds, asked.stable)
    if asked.by:
        return draw.by_group(_with_groups(selection.as_table, dataset, inputs), weighing="rows"), "by group"
    if (page := _page_group(selection, dataset)) is not None:
        rows = selection.as_table.withColumn("_group", F.coalesce(page, "id"))
        return draw.by_group(rows, weighing="rows"), "by page"
    rows = draw.by_class(selection.rows, F.lit("all"), {"all": selection.class_sizes()})
    return rows, "by id" if asked.stable else "stratified"


def _with_validation(selection: Selection, dataset: Dataset, inputs: Inputs) -> Selection:
    """Draw `validation_share` of all the rows, from those that are not in the test set."""
    asked, total = dataset.split, selection.stored.total
    sizes: Counter[int] = selection.class_sizes(without="test")
    wanted = math.ceil(total * Fraction(str(asked.validation_share)))
    if wanted >= sizes.total():
        raise LakeError(f"`validation_share` asks for {wanted:,} of {sizes.total():,} training rows", "Lower it.")

    # A draw knows only train and test. Here it runs over the training rows, and its "test" rows become validation.
    is_test = F.col("side") == "test"
    is_drawn: Column = F.col("_drawn") == "test"
    page = _page_group(selection, dataset)
    if asked.stable:
        # A stable draw must not depend on the number of rows, so the test set is assumed to be exactly `test_share`.
        share = Fraction(str(asked.validation_share)) / (1 - Fraction(str(asked.test_share)))
        if share >= 1:
            raise LakeError("`validation_share` and `test_share` leave no training rows", "Lower one of them.")
        draw = Draw(f"validation:{asked.seed}", share, stable=True)
    elif asked.by or page is not None:
        draw = Draw(asked.seed, Fraction(wanted, total))
    else:
        draw = Draw(f"validation:{asked.seed}", Fraction(wanted, sizes.total()))
        is_drawn = F.max(is_drawn).over(Window.partitionBy("duplicate_group"))  # Identical images stay together.
    if asked.by:
        # The test rows get no group, which keeps them out of the draw.
        rows = _with_groups(selection.as_table, dataset, inputs).withColumn("_group", F.when(~is_test, F.col("_group")))
        rows = draw.by_group(rows, weighing="rows")
    elif page is not None:
        rows = selection.as_table.withColumn("_group", F.when(~is_test, F.coalesce(page, "id")))
        rows = draw.by_group(rows, weighing="rows")
    else:
        # The rows form the pools "test" and "train", and only the second is drawn from.
        rows = draw.by_class(selection.rows, test_if(is_test), {"train": sizes})
    side = F.when(is_test, "test").when(is_drawn, "validation").otherwise("train")
    selection = selection.after("split", rows.withColumn("side", side))
    if not {"train", "validation"} <= selection.assignments:
        fix = "Change `split`." if asked.by or page is None else _PART_PAGES
        raise LakeError("the training rows are too few groups to take a validation set from", fix)
    return selection


def _with_kept_groups(selection: Selection, dataset: Dataset) -> DataFrame:
    """Add `_group` for the rows that must stay together: by `split.by`, or as their source is split."""
    if dataset.grouped_by in selection.columns:
        return selection.as_table.withColumn("_group", F.col(dataset.grouped_by or "").cast("string"))
    by_writer = [source for source, method in selection.methods.items() if method == "by writer"]
    is_grouped = F.col("source").isin(by_writer) if by_writer else F.lit(False)
    group = F.when(is_grouped, F.col("writer"))
    page = _page_group(selection, dataset)
    return selection.as_table.withColumn("_group", group if page is None else F.coalesce(group, page))


def _page_group(selection: Selection, dataset: Dataset) -> Column | None:
    """Return each row's page, or null if its source's pages may be parted. Return None if all sources' may."""
    sources = [source.name for source in dataset.sources if keeps_pages_together(source)]
    if not sources or "page" not in selection.columns:
        return None
    return F.when(F.col("source").isin(sources), F.col("page"))


def _with_groups(rows: DataFrame, dataset: Dataset, inputs: Inputs) -> DataFrame:
    """Add `_group`, the text by which `split.by` tells which rows stay together."""
    if dataset.split.by != "writer":
        column = dataset.split.by or ""
        if dataset.split.stable and column == "label":  # A new class may change the numbers of the others.
            column = "label_name"
        group = F.col(column).cast("string")
        if dataset.split.stable and dict(rows.dtypes)[column] == "double":
            # One new value with a fraction makes a column of whole numbers one of floats, where 1 is spelt 1.0.
            is_whole = F.col(column) == F.floor(column)
            group = F.when(is_whole, F.floor(column).cast("string")).otherwise(group)
        return rows.withColumn("_group", group)
    if dataset.split.stable and not dataset.has_stable_writers:
        _refuse_private_writers(dataset, inputs)
    writers = [
        {"writer": number, "_group": f"{source.name}/{name}"}
        for source in dataset.sources
        for number, name in writers_of(source, inputs, dataset.has_stable_writers).items()
    ]
    if not writers:
        raise LakeError("`split.by` is `writer`, and no writer is known", "Name the writers in the source's settings.")
    return join_small(rows, writers, ["writer"])


def _refuse_private_writers(dataset: Dataset, inputs: Inputs) -> None:
    """Fail if a source is private. Its split cannot follow from its writers' names, and so needs stable numbers."""
    for source in dataset.sources:
        if inputs.table(f"raw/{source.name}", RawSummary).summary.first_ids:
            cause = f"the writers of the private source {source.name} have no stable numbers, so their rows may move"
            raise LakeError(cause, "Set `split: {stable: true}` at the top of the params file.")
