"""Suspects: the rows whose labels are the likeliest to be wrong, by the doubt in a table of guesses."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession

from hasy_lake.engine import tasks
from hasy_lake.lake import schemas
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import GuessSummary

LISTED_SHARE = 0.015
"""The list of suspects holds this share of the judged rows. Benchmarks that plant wrong labels find few beyond it."""
ALWAYS_LISTED = 200
"""The list holds at least this many rows, or else all that were judged."""


def suspects(spark: SparkSession, guesses: Snapshot[GuessSummary]) -> DataFrame:
    """Return the list of suspects, ranked from the highest doubt. It goes on past the labels that are doubted."""
    return tasks.spread(spark, [guesses], lambda table: [_ranked(table)], schemas.FINDINGS["suspects"])


def _ranked(guesses: Snapshot[GuessSummary]) -> pa.Table:
    """Go through the shards in turn, and keep only the rows that lead so far."""
    length = max(ALWAYS_LISTED, int(LISTED_SHARE * guesses.summary.judged))
    columns = [name for name in schemas.FINDINGS["suspects"].names if name != "rank"]
    leading = schemas.GUESSES.empty_table().select(columns)
    for shard in guesses.manifest.part():
        rows = pa.concat_tables([leading, guesses.read(shard, columns).filter(pc.field("doubt").is_valid())])
        leading = rows.take(pc.sort_indices(rows, [("doubt", "descending"), ("id", "ascending")])[:length])
    return leading.append_column("rank", pa.arange(1, len(leading) + 1))
