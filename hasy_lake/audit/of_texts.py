"""The audit of a dataset of texts: its characters, and the lines whose width does not fit their text."""

from pyspark.sql import SparkSession

from hasy_lake.audit import balance, characters, findings, misfits, tables
from hasy_lake.audit.images import Images
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary, GuessSummary
from hasy_lake.lake.table import Table


def audit(
    spark: SparkSession,
    stored: DatasetRows,
    dataset: Dataset,
    guesses: Snapshot[GuessSummary] | None,
    table: Table[AuditSummary],
) -> Contents:
    """Audit a dataset's rows as `of_classes.audit` does. No model reads lines, so there are never any `guesses`."""
    rows = findings.rows_of(spark, stored)
    alphabet = characters.Alphabet.of(spark, stored)
    parts = findings.of_any_dataset(spark, Images(stored, dataset.spec.ink), rows)
    parts["misfits"] = misfits.find(spark, stored).join(rows, "id")
    parts["odd-characters"] = alphabet.odd_rows(spark, stored)
    shards, counts = tables.store(table, dataset.name, stored, parts)
    shards.append(table.write(alphabet.as_table(), "characters-00000", dataset.name, "characters"))
    warnings = balance.Balance(dataset, stored.splits.summary.sources, names=(), labels=(), missing={}).warnings()
    summary = AuditSummary(rows=stored.total, counts=counts, texts=alphabet.counts, balance=list(warnings))
    return Contents(summary, shards)
