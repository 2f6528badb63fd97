"""The work of ingest.

Tasks stream the files into records, Spark brings each sample together with the lines that label it, and a second
round of tasks checks the samples and writes the shards. A large source is cut into batches if its format allows, and
only the batches that have changed go through those rounds.
"""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import accumulate, repeat
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.archives.members import Part, is_hidden, is_litter
from hasy_lake.archives.parts import divide
from hasy_lake.catalog.resolve import Source
from hasy_lake.engine import tasks
from hasy_lake.engine.spill import Spill, spilling
from hasy_lake.errors import DataWarning
from hasy_lake.formats.base.reader import Reader
from hasy_lake.lake import schemas
from hasy_lake.lake.columns import OPTIONAL, optional_among
from hasy_lake.lake.manifest import Contents, Shard, digest
from hasy_lake.lake.summaries import RawSummary, RecordCounts, SourceCopy
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.files import Files
from hasy_lake.pipeline.reuse import Reuse, TaskResult
from hasy_lake.pipeline.source_files import open_source
from hasy_lake.pipeline.warnings import stop_for
from hasy_lake.records.record import Kind, Record, open_side_table, save_page
from hasy_lake.sources.assemble import Assembly, assemble
from hasy_lake.sources.counts import SourceCounts
from hasy_lake.sources.privacy import writer_in_path
from hasy_lake.sources.scan import scan, share_out
from hasy_lake.sources.warnings import source_warnings
from hasy_lake.steps.ingest import batches, checks, private
from hasy_lake.steps.ingest.batches import Batch
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

LISTED_FILES = 12
CHUNK_BYTES = 16 << 20
CHUNK_ROWS = 10_000

_FIELD_TYPES = {
    **dict.fromkeys(("kind", "fold", "height", "width"), pa.int32()),
    **{column.name: column.type for column in OPTIONAL},
    **dict.fromkeys(("data", "pixels"), pa.binary()),
}
_RECORDS = pa.schema((field.name, _FIELD_TYPES.get(field.name, pa.string())) for field in fields(Record))
"""The columns in which records travel between tasks: one for each field of `Record`, in the same order."""
_ROUTED = pa.schema([*_RECORDS, ("first", pa.int32()), ("count", pa.int32())])
"""A record goes to one of `count` shards, which are numbered from `first` on. Its key picks which."""


class Labeller(Protocol):
    """What gives samples their labels if the files have none. Its `digest` covers all that decides those."""

    @property
    def digest(self) -> str: ...
    def label(self, records: Iterable[Record], reader: Reader) -> None: ...


class _Written(TaskResult):
    """What was written and counted of one shard, or of all the shards of a batch."""

    counts: SourceCounts
    refused: list[tuple[str, str, str]]
    """The origin of each page that was refused, the cause, and the path of its picture."""
    writers_in_paths: Counter[str]
    """How many samples have a path that `surely` or `perhaps` holds their writer."""
    key_range: tuple[str, str] | None
    """The lowest and the highest key of the samples, whether or not they were kept."""

    @classmethod
    def total(cls, results: Sequence["_Written"]) -> "_Written":
        keys = [key for result in results for key in result.key_range or ()]
        return cls(
            shards=sorted((shard for result in results for shard in result.shards), key=attrgetter("path")),
            counts=SourceCounts.total(result.counts for result in results),
            refused=[page for result in results for page in result.refused],
            writers_in_paths=sum((result.writers_in_paths for result in results), Counter[str]()),
            key_range=(min(keys), max(keys)) if keys else None,
        )


class _WrittenShard(BaseModel):
    """The result of one task of the second round."""

    batch: str | None
    written: _Written


@dataclass(frozen=True)
class _Settings:
    """All that decides what becomes of a source's files, apart from the files themselves."""

    source: str
    reader: Reader
    seeks_names: bool
    """Whether to count the samples whose path holds their writer."""
    labeller_digest: str | None
    in_colour: bool


class _Share(NamedTuple):
    """Parts whose records are brought together in shards of their own: those of a batch, or of the whole source."""

    batch: str | None
    parts: Sequence[Part]
    shard_count: int


def ingest(
    spark: SparkSession,
    source: Source,
    files: Files,
    labels: Files | None,
    labeller: Labeller | None,
    table: Table[RawSummary],
    previews: Location,
    reuse: Reuse,
    in_colour: bool,
) -> Contents:
    """Read a source's files into the shards of `table`, and return those with their summary, ready to be committed.

    With `in_colour`, what is cut from a page is stored in its own colours too.
    """
    reader, parts = open_source(source, files, labels)
    reader = reader.with_colour() if in_colour else reader
    # The input alone decides the number of shards, so that the bytes do not depend on the cluster.
    shard_count = max(2, math.ceil(sum(files.sizes.values()) / batches.SHARD_INPUT_BYTES))

    # Unless the catalogue or the setting `private` settles it, a source's writers may be people's names.
    may_have_names = reader.private is None and not source.is_catalogued
    seeks_names = may_have_names and not reader.hides_names
    settings = _Settings(source.name, reader, seeks_names, labeller.digest if labeller else None, in_colour)
    read = partial(_read, spark, settings, labeller, table, previews)

    def read_batches(undone: list[tuple[_Settings, Batch]]) -> list[_Written]:
        return read([_share_of(batch, files.folder) for _, batch in undone])

    batch_tasks = [(settings, batch) for batch in batches.batches_of(source, reader, files, parts)]
    written = reuse.results(batch_tasks, read_batches, _Written)
    if not batches.are_apart(result.key_range for result in written):
        # Only reading them together shows whether two samples have one name.
        log.info("%9s %s: the names in its batches overlap, so it is read whole", "", source.name)
        written = []
    task_results = reuse.to_keep if written else {}
    written = written or read([_Share(None, parts, shard_count)])

    counts = SourceCounts.total(result.counts for result in written)
    checks.refuse_pages([page for result in written for page in result.refused])
    checks.check(counts, source, reader)
    writers_in_paths = sum((result.writers_in_paths for result in written), Counter[str]())
    summary = _summary(counts, source, reader, files, writers_in_paths)
    stop_for(source, summary.warnings)
    shards = [shard for result in written for shard in result.shards]

    if summary.hides_names or (may_have_names and summary.writers):
        # A label table can be rebuilt from the published rows, so its checksum would confirm a guess at its names.
        hashed = private.hash_rows(spark, table, Contents(summary, shards))
        summary.copy_read = summary.copy_read.model_copy(update={"digest": hashed.digest, "files": [], "by_rows": True})
        if summary.hides_names:
            renamed, summary.first_ids = private.rename_rows(spark, hashed, source.name, shard_count)
            shards = sorted([*renamed, *(shard for shard in shards if shard.part != "rows")], key=attrgetter("path"))
            task_results = {}
            summary.writers = {writer: summary.writers[writer] for writer in summary.first_ids}
            summary.full_size = counts.model_copy(update={"extents": hashed.extents}).full_size(reader)
            summary.renamed = _without_old_names(summary.renamed)
    return Contents(summary, shards, task_results=task_results)


def _share_of(batch: Batch, folder: Location) -> _Share:
    sizes = {name: size for name, size, _ in batch.files}
    return _Share(batch.name, divide(folder, sizes, dict(batch.skipped), alone=False), batch.shard_count)


def _read(
    spark: SparkSession,
    settings: _Settings,
    labeller: Labeller | None,
    table: Table[RawSummary],
    previews: Location,
    shares: Sequence[_Share],
) -> list[_Written]:
    """Run both rounds of tasks over all the shares at once, and return what was written of each share."""
    outputs = [(share.batch, number) for share in shares for number in range(share.shard_count)]
    firsts = accumulate((share.shard_count for share in shares), initial=0)
    scans = [
        (part, first, share.shard_count)
        for share, first in zip(shares, firsts, strict=False)
        for part in share_out(share.parts, settings.reader)
    ]
    with spilling(spark, _ROUTED, "key", "first", "count") as spill:

        def write(output: int, rows: pa.Table) -> _WrittenShard:
            batch, number = outputs[output]
            records = spill.take(rows).select(_RECORDS.names)
            written = _write_shard(settings, labeller, table, previews, batch, number, records)
            return _WrittenShard(batch=batch, written=written)

        records = tasks.spread(spark, scans, partial(_scan, settings.reader, spill), spill.schema)
        records = records.withColumn("shard", F.col("first") + F.pmod(F.xxhash64("key"), F.col("count")).cast("int"))
        results = tasks.for_each_shard(records, len(outputs), write, _WrittenShard)
    by_batch: dict[str | None, list[_Written]] = {share.batch: [] for share in shares}
    for result in results:
        by_batch[result.batch].append(result.written)
    return list(map(_Written.total, by_batch.values()))


def _without_old_names(renamed: Mapping[str, str | None]) -> dict[str, str | None]:
    """Replace the labels that `rename` matched by numbers. The card lists them, and one may be a person's folder."""
    targets = sorted(renamed.values(), key=lambda new: new or "")
    return {f"(private name {number})": new for number, new in enumerate(targets, 1)}


def _privacy_warnings(counts: SourceCounts, writers_in_paths: Counter[str]) -> Iterator[DataWarning]:
    """Yield a warning if the samples' paths give their writers away, which makes the source private.

    Paths that only perhaps hold their writer count if most do, since a row's number may equal a writer's by chance.
    """
    total = writers_in_paths.total()
    if writers_in_paths["surely"] or (len(counts.writers) > 1 and total > counts.writers.total() / 2):
        cause = f"the paths of {total:,} samples hold their writer, so `id` and `origin` are published as hashes"
        yield DataWarning("private-names", cause, "If the names may be known, set `private: false`.")


def _summary(
    counts: SourceCounts, source: Source, reader: Reader, files: Files, writers_in_paths: Counter[str]
) -> RawSummary:
    is_declared = reader.hides_names or counts.noticed["concealed"] > 0
    privacy_warnings = [] if is_declared else list(_privacy_warnings(counts, writers_in_paths))
    has_own_rename = "rename" in (source.params.model_extra or ())
    hides_names = is_declared or bool(privacy_warnings)
    # A private source's ids do not come from its paths.
    ids_may_change = source.path and not (files.is_one or source.is_catalogued or hides_names)
    return RawSummary(
        stated=_stated_by(reader),
        format=reader.format,
        ink=reader.ink,
        transposed=reader.transposed,
        fit_ink=reader.fit_ink,
        has_strokes=reader.has_strokes,
        hides_names=hides_names,
        copy_read=_describe_copy(source, files),
        counts=RecordCounts(
            read=counts.outcomes.total(),
            kept=counts.outcomes["kept"],
            rejected=counts.outcomes["rejected"],
            ignored=counts.outcomes["ignored"],
        ),
        labels=dict(sorted(counts.labels.items())),
        classes=counts.classes,
        splits=dict(sorted(counts.splits.items())),
        folds=dict(sorted(counts.folds.items())),
        writers={w: counts.writers[w] for w in sorted(counts.writers, key=counts.first_names.__getitem__)},
        full_size=counts.full_size(reader),
        understood=counts.understood(reader),
        warnings=source_warnings(counts, reader, source) + privacy_warnings,
        growth_warning=reader.growth_warning() if ids_may_change else None,
        columns={name: column.type for name, column in counts.columns(reader).items()},
        renamed={old: reader.rename[old] for old in sorted(counts.renamed)} if has_own_rename else {},
    )


def _stated_by(reader: Reader) -> list[str]:
    """List the optional columns of the reader's samples."""
    names = {*reader.states, "text"} if reader.gives_texts else reader.states
    return [column.name for column in optional_among(names)]


def _describe_copy(source: Source, files: Files) -> SourceCopy:
    """Describe the files that were read, and say whether they are the official release or a known repack."""
    read = [file for file in files.described if not (is_litter(file.name) or is_hidden(file.name))]
    return SourceCopy(
        digest=digest(read),
        file_count=len(read),
        files=[] if len(read) > LISTED_FILES else read,
        official={file.sha256 for file in read} <= source.official_checksums,
        repack={file.sha256 for file in read} <= source.repack_checksums,
    )


def _scan(reader: Reader, spill: Spill, task: tuple[Part, int, int]) -> Iterator[pa.Table]:
    """Yield the records of a part, each with the shards that it may go to. This is a task of the first round."""
    part, first, count = task
    for chunk in _in_chunks(scan(part, reader)):
        route = {"first": [first] * len(chunk), "count": [count] * len(chunk)}
        yield from spill.put([_to_arrow(chunk, _ROUTED, **route)])


def _in_chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Gather records into lists of bounded size."""
    chunk: list[Record] = []
    chunk_bytes = 0
    for record in records:
        chunk.append(record)
        chunk_bytes += len(record.data or b"") + len(record.pixels or b"")
        if chunk_bytes >= CHUNK_BYTES or len(chunk) >= CHUNK_ROWS:
            yield chunk
            chunk = []
            chunk_bytes = 0
    yield chunk


def _write_shard(
    settings: _Settings,
    labeller: Labeller | None,
    table: Table[RawSummary],
    previews: Location,
    batch: str | None,
    number: int,
    records: pa.Table,
) -> _Written:
    """Assemble the records of one shard, and write its rows and rejects. This is a task of the second round."""
    source, reader = settings.source, settings.reader
    keys = pc.min_max(records["key"].filter(pc.equal(records["kind"], int(Kind.SAMPLE)))).as_py()
    gathered = list(map(Record, *map(_values, records.columns)))
    if labeller:
        labeller.label(gathered, reader)
    assembly = assemble(gathered, reader)
    name = f"{batch}-{number:05d}" if batch else f"{number:05d}"
    shards = [_write_side_table(source, table, record) for record in assembly.tables if record.name != "classes"]
    if assembly.kept:
        ids = [f"{source}/{sample.name}" for sample in assembly.kept]
        pages = [sample.page and f"{source}/{sample.page}" for sample in assembly.kept]
        rows = _to_arrow(assembly.kept, schemas.raw_with(_stated_by(reader)), id=ids, page=pages)
        # A dictionary of images would be tried and given up, which slows both writing and reading.
        shards.append(table.write(rows, f"rows-{name}", source, batch=batch, use_dictionary=False))
    if assembly.rejected or assembly.ignored:
        shards.append(table.write(_rejects(assembly), f"rejects-{name}", source, "rejects", batch=batch))
    refused = [
        (picture.origin, picture.reason, str(save_page(picture, previews, source)))
        for picture in assembly.pictures
        if picture.reason
    ]
    writers_in_paths: Counter[str] = Counter()
    if settings.seeks_names:
        writers_in_paths.update(filter(None, map(writer_in_path, assembly.kept)))
    return _Written(
        shards=shards,
        counts=SourceCounts.of(assembly, reader),
        refused=refused,
        writers_in_paths=writers_in_paths,
        key_range=None if keys["min"] is None else (keys["min"], keys["max"]),
    )


def _rejects(assembly: Assembly) -> pa.Table:
    outcomes = ["rejected"] * len(assembly.rejected) + ["ignored"] * len(assembly.ignored)
    return _to_arrow(assembly.rejected + assembly.ignored, schemas.REJECTS, outcome=outcomes)


def _write_side_table(source: str, table: Table[RawSummary], record: Record) -> Shard:
    """Write one of the tables of HASY's verification task, with the source's name in front of each id."""
    rows = open_side_table(record)
    schema = schemas.VERIFICATION_PAIRS if "is_same" in rows.column_names else schemas.VERIFICATION_TRAIN
    columns = [
        pc.binary_join_element_wise(source, rows[name].cast(pa.string()), "/") if name != "is_same" else rows[name]
        for name in schema.names
    ]
    return table.write(pa.table(columns, schema), record.name, source, record.name)


def _values(column: pa.ChunkedArray) -> Iterable[Any]:
    """Return a column's values. Most columns are all null, and converting those would be wasted work."""
    return repeat(None) if column.null_count == len(column) else column.to_pylist()


def _to_arrow(records: list[Record], schema: pa.Schema, **given: list[Any]) -> pa.Table:
    """Make a table of the records' fields that `schema` names. A column in `given` takes the place of a field."""
    columns = [given[name] if name in given else list(map(attrgetter(name), records)) for name in schema.names]
    return pa.table(columns, schema)
