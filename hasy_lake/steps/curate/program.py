"""A curation's keys, in their order. Every row is in the result, or is counted under the key that removed it."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.summaries import NormalizedSummary, RawSummary, SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.step import Inputs
from hasy_lake.steps.curate import drops, labels, splits
from hasy_lake.steps.curate.draft import Draft
from hasy_lake.steps.rows import open_rows
from hasy_lake.steps.split.assign import split


def curate(spark: SparkSession, dataset: Dataset, inputs: Inputs, table: Table[SplitSummary]) -> Contents:
    asked = dataset.curation
    if dataset.parent:
        start = open_rows(inputs, splits="parent")
    else:
        drawn = table.uncommitted(split(spark, dataset, inputs, table))
        start = DatasetRows(inputs.table("normalized", NormalizedSummary), drawn)
    draft = Draft.of(spark, start, table)

    if dataset.corrections and dataset.corrections.apply:
        raw = [inputs.table(f"raw/{source.name}", RawSummary) for source in dataset.sources]
        draft = labels.correct(draft, dataset.corrections, raw)
    if asked.label:
        draft = labels.by_column(draft, asked.label)
    if asked.merge:
        draft = labels.merge(draft, asked.merge)
    if asked.where:
        draft = draft.then("where", draft.where("where", asked.where).where(F.col("_chosen")))
    if asked.classes:
        draft = labels.choose(draft, asked.classes)
    draft = splits.redraw(draft, dataset, inputs)
    for flaw in drops.ORDER:
        if flaw in asked.drop:
            draft = drops.drop(draft, flaw, dataset.spec.ink)
    if asked.per_class:
        draft = drops.per_class(draft, asked.per_class, dataset.split.seed)

    shards, sources = draft.finish()
    return Contents(SplitSummary(sources=sources, curated=draft.curated), shards)
