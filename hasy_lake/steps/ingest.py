"""Ingest: a source's files become one row per sample, as released, and a reason for everything else.

Tasks stream the files into records, Spark brings each sample together with the lines that label it, and a second
round of tasks checks the samples and writes the shards.
"""

import math
from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from operator import attrgetter

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import blame
from hasy_lake.formats.core.assemble import Assembly, assemble
from hasy_lake.formats.core.containers import Part
from hasy_lake.formats.core.reader import Reader, choose
from hasy_lake.formats.core.record import Record, open_side_table
from hasy_lake.lake import schemas, tasks
from hasy_lake.lake.code import code_digest
from hasy_lake.lake.engine import Engine
from hasy_lake.lake.facts import RawFacts
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.table import Provenance, Shard, Table
from hasy_lake.steps.inputs import Inputs, find_inputs
from hasy_lake.steps.preview import save_page
from hasy_lake.steps.project import readers
from hasy_lake.steps.tally import Tally

SHARD_INPUT_BYTES = 8 << 20
BATCH_BYTES = 16 << 20
BATCH_ROWS = 10_000

_NUMBERS = {"kind", "fold", "height", "width"}
_RECORDS = pa.schema(
    (field.name, pa.int32() if field.name in _NUMBERS else pa.binary() if field.name == "data" else pa.string())
    for field in fields(Record)
)


def plan(source: Source, inputs: Inputs | None) -> Provenance:
    return Provenance(
        settings={
            "forms": [reader.model_dump() for reader in readers(source)],
            "rows": source.entry.rows,
            "partial": source.params.partial,
            "max_rejected": source.params.max_rejected,
            "official": sorted(source.official_checksums),
        },
        inputs={"files": inputs.digest} if inputs else {},
        code=code_digest("steps/ingest.py", "steps/inputs.py", "steps/tally.py", "formats", "imaging"),
    )


def ingest(source: Source, lake: Lake, engine: Engine) -> bool:
    """Write `raw/<source>`, unless it is up to date. Returns whether it did."""
    table = lake.raw(source.name)
    inputs = find_inputs(source, lake)
    provenance = plan(source, inputs)
    with table.tidy(), blame(file=str(source.path or inputs.folder)):
        if table.is_current(provenance):
            return False
        parts = inputs.parts()
        reader = choose(readers(source), parts)
        # The input alone decides the number of shards, so that the bytes do not depend on the cluster.
        count = max(2, math.ceil(sum(inputs.sizes.values()) / SHARD_INPUT_BYTES))

        records = tasks.spread(engine.spark, reader.share_out(parts), partial(_scan, reader), _RECORDS)
        records = records.withColumn("shard", F.pmod(F.xxhash64("key"), F.lit(count)).cast("int"))
        tally = Tally.total(tasks.for_each_shard(records, count, partial(_write, source.name, reader, lake), Tally))

        tally.check(source, reader)
        table.commit(tally.facts(reader, inputs.describe(source, reader.hides_names)), tally.shards, provenance)
    return True


def _scan(reader: Reader, part: Part) -> Iterator[pa.Table]:
    batch: list[Record] = []
    held = 0
    for record in reader.scan(part):
        batch.append(record)
        held += len(record.data or b"")
        if held >= BATCH_BYTES or len(batch) >= BATCH_ROWS:
            yield _to_arrow(batch, _RECORDS)
            batch, held = [], 0
    yield _to_arrow(batch, _RECORDS)


def _write(source: str, reader: Reader, lake: Lake, number: int, records: pa.Table) -> Tally:
    table = lake.raw(source)
    assembly = assemble(map(Record, *(column.to_pylist() for column in records.columns)), reader)
    assembly.kept.sort(key=attrgetter("name"))
    shards = [_write_side_table(source, table, record) for record in assembly.tables if record.name != "classes"]
    if assembly.kept:
        ids = [f"{source}/{sample.name}" for sample in assembly.kept]
        shards.append(table.write(_to_arrow(assembly.kept, schemas.RAW, id=ids), f"rows-{number:05d}", source))
    if assembly.rejected or assembly.ignored:
        shards.append(table.write(_rejects(assembly), f"rejects-{number:05d}", source, "rejects"))
    tally = Tally.of(assembly, shards)
    for page in assembly.pictures:
        if page.reason:
            tally.refused.append((page.origin, page.reason, str(save_page(page, lake.previews, source))))
    return tally


def _rejects(assembly: Assembly) -> pa.Table:
    outcomes = ["rejected"] * len(assembly.rejected) + ["ignored"] * len(assembly.ignored)
    return _to_arrow(assembly.rejected + assembly.ignored, schemas.REJECTS, outcome=outcomes)


def _write_side_table(source: str, table: Table[RawFacts], record: Record) -> Shard:
    rows = open_side_table(record)
    schema = schemas.VERIFICATION_PAIRS if "is_same" in rows.column_names else schemas.VERIFICATION_TRAIN
    columns = [
        pc.binary_join_element_wise(source, rows[name].cast(pa.string()), "/") if name != "is_same" else rows[name]
        for name in schema.names
    ]
    return table.write(pa.table(columns, schema), record.name, source, record.name)


def _to_arrow(records: list[Record], schema: pa.Schema, **given: list[str]) -> pa.Table:
    columns = [given[name] if name in given else list(map(attrgetter(name), records)) for name in schema.names]
    return pa.table(columns, schema)
