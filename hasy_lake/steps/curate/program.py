"""The work of curate: applying the settings that cut a dataset, such as `where` and `drop`, in a fixed order."""

from dataclasses import replace

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.summaries import NormalizedSummary, RawSummary, SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.step import Inputs
from hasy_lake.steps.curate import drops, labels, splits
from hasy_lake.steps.curate.selection import Selection
from hasy_lake.steps.rows import open_rows
from hasy_lake.steps.split.assign import keep_split, split


def curate(spark: SparkSession, dataset: Dataset, inputs: Inputs, table: Table[SplitSummary]) -> Contents:
    """Write a curated dataset's split table. Each row is in it, or is counted under the key that removed it."""
    asked = dataset.curation
    selection = _start(spark, dataset, inputs, table)
    if dataset.corrections and dataset.corrections.apply:
        raw = {source.name: inputs.table(f"raw/{source.name}", RawSummary) for source in dataset.sources}
        selection = labels.correct(selection, dataset.corrections, raw)
    if asked.label:
        selection = labels.by_column(selection, asked.label)
    if asked.merge:
        selection = labels.merge(selection, asked.merge)
    if asked.where:
        selection = selection.after("where", selection.where("where", asked.where).where(F.col("_chosen")))
    if asked.classes:
        selection = labels.choose(selection, asked.classes)
    selection = splits.redraw(selection, dataset, inputs)
    for flaw in drops.ORDER:
        if flaw in asked.drop:
            selection = drops.drop(selection, flaw, dataset.spec.ink)
    selection = drops.drop_text_flaws(selection, asked.drop)
    if asked.per_class:
        selection = drops.per_class(selection, asked.per_class, dataset.split.seed)

    shards, sources = selection.finish()
    return Contents(SplitSummary(sources=sources, curated=selection.curated), shards)


def _start(spark: SparkSession, dataset: Dataset, inputs: Inputs, table: Table[SplitSummary]) -> Selection:
    """Select every row of the dataset's parents, or of its sources, with the assignment that it has there."""
    if dataset.parent:
        return Selection.of(spark, open_rows(inputs, splits=f"from/{dataset.parent.name}"), table)
    normalized = inputs.table("normalized", NormalizedSummary)
    if not dataset.parents:  # The dataset is made from sources, so it starts from the split that it would have uncut.
        return Selection.of(
            spark, DatasetRows(normalized, table.uncommitted(split(spark, dataset, inputs, table))), table
        )

    # The dataset combines several others. A source keeps the name of its split method if they all agree on it.
    parents = [inputs.table(f"from/{parent.name}", SplitSummary).summary for parent in dataset.parents]
    methods: dict[str, str] = {}
    for parent in parents:
        for name, source in parent.sources.items():
            methods[name] = source.method if methods.get(name, source.method) == source.method else "as in the parents"
    start = DatasetRows(normalized, table.uncommitted(keep_split(spark, inputs, methods, table)))
    selection = Selection.of(spark, start, table)
    # Rows of the parents that did not come into the combined table are counted as removed by `from`.
    listed = sum(parent.total_rows for parent in parents)
    changes = {"rows_before": listed, "renumbered": True, "removed": {"from": listed - start.total}}
    return replace(selection, curated=selection.curated.model_copy(update=changes))
