"""The work of curate: the keys that cut a dataset, applied in their order."""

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
from hasy_lake.steps.split.assign import split


def curate(spark: SparkSession, dataset: Dataset, inputs: Inputs, table: Table[SplitSummary]) -> Contents:
    """Write a curated dataset's split table. Each row is in it, or is counted under the key that removed it."""
    asked = dataset.curation
    if dataset.parent:
        start = open_rows(inputs, splits="parent")
    else:
        drawn = table.uncommitted(split(spark, dataset, inputs, table))
        start = DatasetRows(inputs.table("normalized", NormalizedSummary), drawn)
    selection = Selection.of(spark, start, table)

    if dataset.corrections and dataset.corrections.apply:
        raw = [inputs.table(f"raw/{source.name}", RawSummary) for source in dataset.sources]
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
    if asked.per_class:
        selection = drops.per_class(selection, asked.per_class, dataset.split.seed)

    shards, sources = selection.finish()
    return Contents(SplitSummary(sources=sources, curated=selection.curated), shards)
