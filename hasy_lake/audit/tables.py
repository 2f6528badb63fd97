"""An audit's table, with a part for each kind of finding."""

import math
from collections import Counter
from collections.abc import Mapping

import pyarrow as pa
from pydantic import BaseModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from hasy_lake.audit import findings
from hasy_lake.engine import tasks
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.summaries import AuditSummary, FindingCounts
from hasy_lake.lake.table import Table

SHARD_ROWS = 1_000_000


def store(
    table: Table[AuditSummary], dataset: str, audited: DatasetRows, parts: Mapping[str, DataFrame]
) -> tuple[list[Shard], FindingCounts]:
    """Write each kind of finding about the `audited` rows into `table`, and return the shards with their counts."""
    shard_count = math.ceil(audited.total / SHARD_ROWS)
    written = []
    for part, schema in schemas.FINDINGS_BY_TARGET[audited.target.column].items():
        if part in parts:
            written += _store_part(table, dataset, shard_count, part, schema, parts[part])
    counts = sum((result.counts for result in written), Counter[str]())
    totals = FindingCounts(**{name: counts[name] for name in FindingCounts.model_fields})
    return [result.shard for result in written], totals


class _Written(BaseModel):
    """A shard of findings that a task has written, with what it adds to the audit's counts."""

    shard: Shard
    counts: Counter[str]


def _store_part(
    table: Table[AuditSummary], dataset: str, shard_count: int, part: str, schema: pa.Schema, rows: DataFrame
) -> list[_Written]:
    """Write one kind of finding into at most `shard_count` shards.

    Rows that share their first column share a shard, so the counts of groups add up over the shards.
    """

    def write(number: int, shard_rows: pa.Table) -> _Written:
        shard_rows = shard_rows.cast(schema).sort_by([(name, "ascending") for name in schema.names[:2]])
        shard = table.write(shard_rows, f"{part}-{number:05d}", dataset, part)
        return _Written(shard=shard, counts=Counter(findings.counts(part, shard_rows)))

    shard = F.pmod(F.xxhash64(schema.names[0]), F.lit(shard_count)).cast("int")
    return tasks.for_each_shard(rows.select(*schema.names, shard.alias("shard")), shard_count, write, _Written)
