"""The work of ingest.

Tasks stream the files into records, Spark brings each sample together with the lines that label it, and a second
round of tasks checks the samples and writes the shards.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from functools import partial
from itertools import repeat
from operator import attrgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.archives.members import Part, is_hidden, is_litter
from hasy_lake.catalog.resolve import Source
from hasy_lake.engine import tasks
from hasy_lake.engine.spill import spilling
from hasy_lake.errors import DataWarning
from hasy_lake.formats.base.reader import Reader
from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Contents, Shard, digest
from hasy_lake.lake.summaries import Copy, RawSummary, RecordCounts
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.source_files import open_source
from hasy_lake.pipeline.warnings import stop_for
from hasy_lake.records.record import Record, open_side_table, save_page
from hasy_lake.sources.assemble import Assembly, assemble
from hasy_lake.sources.counts import SourceCounts
from hasy_lake.sources.privacy import writer_in_path
from hasy_lake.sources.scan import scan, share_out
from hasy_lake.sources.warnings import warnings_of
from hasy_lake.steps.ingest import checks, private
from hasy_lake.storage import Location

LISTED_FILES = 12
SHARD_INPUT_BYTES = 8 << 20
BATCH_BYTES = 16 << 20
BATCH_ROWS = 10_000

_NUMBERS = {"kind", "fold", "height", "width"}
_RECORDS = pa.schema(
    (
        field.name,
        pa.int32() if field.name in _NUMBERS else pa.binary() if field.name in ("data", "pixels") else pa.string(),
    )
    for field in fields(Record)
)


class _Written(BaseModel):
    shards: list[Shard]
    counts: SourceCounts
    refused: list[tuple[str, str, str]]
    named: Counter[str]
    """The samples whose path holds their writer, by how sure that is."""


def ingest(
    spark: SparkSession,
    source: Source,
    files: Files,
    labels: Files | None,
    table: Table[RawSummary],
    previews: Location,
) -> Contents:
    reader, parts = open_source(source, files, labels)
    # The input alone decides the number of shards, so that the bytes do not depend on the cluster.
    count = max(2, math.ceil(sum(files.sizes.values()) / SHARD_INPUT_BYTES))

    # Unless the catalogue or the setting `private` settles it, a source's writers may be people's names.
    may_have_names = reader.private is None and not source.is_catalogued
    write = partial(_write, source.name, reader, table, previews, may_have_names and not reader.hides_names)
    with spilling(spark, _RECORDS, "key") as spill:
        records = tasks.spread(
            spark, share_out(parts, reader), lambda part: spill.put(_scan(reader, part)), spill.schema
        )
        records = records.withColumn("shard", F.pmod(F.xxhash64("key"), F.lit(count)).cast("int"))
        written = tasks.for_each_shard(records, count, lambda n, own: write(n, spill.take(own)), _Written)
    counts = SourceCounts.total(result.counts for result in written)
    checks.refuse_pages([page for result in written for page in result.refused])
    checks.check(counts, source, reader)
    summary = _summary(counts, source, reader, files, sum((result.named for result in written), Counter[str]()))
    stop_for(source, summary.warnings)
    shards = [shard for result in written for shard in result.shards]

    if summary.hides_names or (may_have_names and summary.writers):
        # A label table can be rebuilt from the published rows, so its checksum would confirm a guess at its names.
        hashed = private.hash_rows(spark, table, Contents(summary, shards))
        summary.copy_read = summary.copy_read.model_copy(update={"digest": hashed.digest, "files": [], "by_rows": True})
        if summary.hides_names:
            renamed, summary.first_ids = private.rename_rows(spark, hashed, source.name, count)
            shards = [*renamed, *(shard for shard in shards if shard.part != "rows")]
            summary.writers = {writer: summary.writers[writer] for writer in summary.first_ids}
            summary.full_size = counts.model_copy(update={"extents": hashed.extents}).full_size(reader)
            summary.renamed = _without_old_names(summary.renamed)
    return Contents(summary, sorted(shards, key=attrgetter("path")))


def _without_old_names(renamed: Mapping[str, str | None]) -> dict[str, str | None]:
    """The card lists what `rename` did, and a label that was renamed or left out may be a person's folder."""
    targets = sorted(renamed.values(), key=lambda new: new or "")
    return {f"(private name {number})": new for number, new in enumerate(targets, 1)}


def _of_named_files(counts: SourceCounts, named: Counter[str]) -> Iterator[DataWarning]:
    """A path that perhaps holds its writer counts only if most do, since a row's number may equal a writer's."""
    if named["surely"] or (len(counts.writers) > 1 and named.total() > counts.writers.total() / 2):
        cause = (
            f"the paths of {named.total():,} samples hold their writer, so `id` and `origin` are published as hashes"
        )
        yield DataWarning("private-names", cause, "If the names may be known, set `private: false`.")


def _summary(counts: SourceCounts, source: Source, reader: Reader, files: Files, named: Counter[str]) -> RawSummary:
    is_declared = reader.hides_names or counts.noticed["concealed"] > 0
    found_private = [] if is_declared else list(_of_named_files(counts, named))
    return RawSummary(
        format=reader.format,
        ink=reader.ink,
        transposed=reader.transposed,
        fit_ink=reader.fit_ink,
        has_strokes=reader.has_strokes,
        hides_names=is_declared or bool(found_private),
        copy_read=_copy(source, files),
        counts=RecordCounts(
            read=counts.outcomes.total(), **{n: counts.outcomes[n] for n in ("kept", "rejected", "ignored")}
        ),
        labels=dict(sorted(counts.labels.items())),
        classes=counts.classes,
        splits=dict(sorted(counts.splits.items())),
        folds=dict(sorted(counts.folds.items())),
        writers={w: counts.writers[w] for w in sorted(counts.writers, key=counts.first_names.__getitem__)},
        full_size=counts.full_size(reader),
        understood=counts.understood(reader),
        warnings=warnings_of(counts, reader, source) + found_private,
        columns={name: column.type for name, column in counts.columns(reader).items()},
        renamed={
            old: reader.rename[old] for old in sorted(counts.renamed) if "rename" in (source.params.model_extra or ())
        },
    )


def _copy(source: Source, files: Files) -> Copy:
    read = [file for file in files.described if not (is_litter(file.name) or is_hidden(file.name))]
    return Copy(
        digest=digest(read),
        file_count=len(read),
        files=[] if len(read) > LISTED_FILES else read,
        official={file.sha256 for file in read} <= source.official_checksums,
        repack={file.sha256 for file in read} <= source.repack_checksums,
    )


def _scan(reader: Reader, part: Part) -> Iterator[pa.Table]:
    batch: list[Record] = []
    held = 0
    for record in scan(part, reader):
        batch.append(record)
        held += len(record.data or b"")
        if held >= BATCH_BYTES or len(batch) >= BATCH_ROWS:
            yield _to_arrow(batch, _RECORDS)
            batch, held = [], 0
    yield _to_arrow(batch, _RECORDS)


def _write(
    source: str,
    reader: Reader,
    table: Table[RawSummary],
    previews: Location,
    seeks_names: bool,
    number: int,
    records: pa.Table,
) -> _Written:
    assembly = assemble(map(Record, *map(_values, records.columns)), reader)
    shards = [_write_side_table(source, table, record) for record in assembly.tables if record.name != "classes"]
    if assembly.kept:
        ids = [f"{source}/{sample.name}" for sample in assembly.kept]
        shards.append(table.write(_to_arrow(assembly.kept, schemas.RAW, id=ids), f"rows-{number:05d}", source))
    if assembly.rejected or assembly.ignored:
        shards.append(table.write(_rejects(assembly), f"rejects-{number:05d}", source, "rejects"))
    refused = [(p.origin, p.reason, str(save_page(p, previews, source))) for p in assembly.pictures if p.reason]
    named = Counter[str](filter(None, map(writer_in_path, assembly.kept if seeks_names else ())))
    return _Written(shards=shards, counts=SourceCounts.of(assembly, reader), refused=refused, named=named)


def _rejects(assembly: Assembly) -> pa.Table:
    outcomes = ["rejected"] * len(assembly.rejected) + ["ignored"] * len(assembly.ignored)
    return _to_arrow(assembly.rejected + assembly.ignored, schemas.REJECTS, outcome=outcomes)


def _write_side_table(source: str, table: Table[RawSummary], record: Record) -> Shard:
    rows = open_side_table(record)
    schema = schemas.VERIFICATION_PAIRS if "is_same" in rows.column_names else schemas.VERIFICATION_TRAIN
    columns = [
        pc.binary_join_element_wise(source, rows[name].cast(pa.string()), "/") if name != "is_same" else rows[name]
        for name in schema.names
    ]
    return table.write(pa.table(columns, schema), record.name, source, record.name)


def _values(column: pa.ChunkedArray) -> Iterable[Any]:
    return repeat(None) if column.null_count == len(column) else column.to_pylist()


def _to_arrow(records: list[Record], schema: pa.Schema, **given: list[str]) -> pa.Table:
    columns = [given[name] if name in given else list(map(attrgetter(name), records)) for name in schema.names]
    return pa.table(columns, schema)
