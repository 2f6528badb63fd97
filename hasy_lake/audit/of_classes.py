"""The audit of a dataset of classes: its statistics, its near-duplicates and its doubtful labels."""

from functools import partial

from pyspark.sql import SparkSession

from hasy_lake.audit import balance, findings, near, suspects, tables
from hasy_lake.audit.images import Images
from hasy_lake.audit.statistics import Moments
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.engine.spill import spilling
from hasy_lake.imaging.gray import encode_png
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary, ClassSummary, GuessSummary
from hasy_lake.lake.table import Table


def audit(
    spark: SparkSession,
    stored: DatasetRows,
    dataset: Dataset,
    guesses: Snapshot[GuessSummary] | None,
    table: Table[AuditSummary],
) -> Contents:
    """Audit a dataset's rows, write the findings into `table`, and return the contents for its manifest.

    Suspects are listed only if there are a model's `guesses`.
    """
    images = Images(stored, dataset.spec.ink)
    names = stored.names
    moments = Moments(tasks.total(spark, stored.shards, partial(Moments.sums_of, images, len(names))), len(names))
    rows = findings.rows_of(spark, stored)
    parts = findings.of_any_dataset(spark, images, rows)
    if guesses:
        parts["suspects"] = suspects.suspects(spark, guesses)
    with spilling(spark, near.ROUTED, "block") as spill:
        parts["near-duplicates"] = findings.near_duplicates(rows, near.pairs(spark, images, spill))
        shards, counts = tables.store(table, dataset.name, stored, parts)

    sizes = {(side, label): count for side, label, count in rows.groupBy("side", "label").count().collect()}
    labels = {label for _, label in sizes}
    sources = stored.splits.summary.sources
    summary = AuditSummary(
        rows=stored.total,
        ink=moments.ink.sum() / stored.total,
        classes=[
            ClassSummary(label=label, name=names[label], rows=int(count), ink=moments.ink[label] / count)
            for label, count in enumerate(moments.rows)
            if count
        ],
        components=moments.components(),
        counts=counts,
        model=guesses.summary.model if guesses else None,
        judged=guesses.summary.judged if guesses else 0,
        doubted=guesses.summary.doubted if guesses else 0,
        judge=guesses.summary.judge if guesses else None,
        balance=list(balance.Balance(dataset, sources, names, labels, balance.missing_classes(sizes)).warnings()),
    )
    picture = table.attach(encode_png(moments.correlation_picture()), "correlation", ".png")
    return Contents(summary, shards, picture)
