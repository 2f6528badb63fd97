"""The work of publish: tasks encode the PNGs, and Spark gathers them into shards for each source and assignment."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.audit.balance import missing_classes
from hasy_lake.audit.corrections import DROP, Corrections, read_for
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.engine.spill import spilling
from hasy_lake.errors import blame
from hasy_lake.hub.card import picture_source
from hasy_lake.hub.repository import documents
from hasy_lake.lake import columns
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.rows import DatasetRows, RowFiles
from hasy_lake.lake.shapes import Shape
from hasy_lake.lake.snapshot import Snapshot, TableFiles
from hasy_lake.lake.summaries import PublishedSummary, RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.lake.targets import Tally, Target
from hasy_lake.pipeline.reuse import Reuse, TaskResult
from hasy_lake.steps.publish import kept
from hasy_lake.steps.publish.groups import Group, Input, groups_of
from hasy_lake.steps.publish.pictures import Pictures

log = logging.getLogger(__name__)

_REPEATED = ["source", "language", "unicode", "package"]
# The Hub's viewer finds a row through the page index.
_PARQUET: dict[str, Any] = {"write_page_index": True, "use_dictionary": _REPEATED}
_CARRIED = ["id", "label", "source", "origin", "duplicate_group", "leaked", *(c.name for c in columns.STATED)]
_ADDED = [("png", pa.binary()), ("first", pa.int32()), ("count", pa.int32()), *kept.FIELDS]
"""A row goes to one of `count` shards, which are numbered from `first` on. Its page, or else its id, picks which."""


class _Written(TaskResult):
    """What was written of one shard, or of all the shards of a group."""

    corrected: list[str] = []
    """The lines of the corrections that matched a row."""
    tallies: dict[str, Tally] = {}
    """The counts of each shard's labels or texts, by its path."""
    reviewed: int = 0
    """The number of rows that a file of corrections names, in this dataset or in one that it is cut from."""


@dataclass(frozen=True)
class _Settings:
    """All that decides what becomes of a group's rows, apart from the group itself."""

    stored: pa.Schema
    """The columns that are read from the normalized table and the split table."""
    published: pa.Schema
    stated: Sequence[str]
    shape: Shape
    target: Target
    keep: Sequence[str]
    has_folds: bool
    corrections: Corrections | None
    credit: str | None
    """Who made the corrections."""


def publish(
    spark: SparkSession,
    dataset: Dataset,
    summary: PublishedSummary,
    stored: DatasetRows,
    raw: Mapping[str, Snapshot[RawSummary]],
    table: Table[PublishedSummary],
    reuse: Reuse,
) -> Contents:
    """Write the shards and sample pictures of a dataset, complete its `summary`, and return the card to commit."""
    listed = dataset.corrections if summary.corrections else None
    corrections = read_for(listed, stored.target).for_sources(raw) if listed else None
    released = {name: raw[name] for name in summary.sources if summary.spec.keep}
    for name, kept_from in released.items():
        # A source whose settings make it private has been refused already. This one was found to be so from its paths.
        if "original" in summary.spec.keep and kept_from.summary.hides_names and not kept_from.summary.has_strokes:
            log.warning(
                "%s: `keep` publishes the files of %s, which is private. See that their metadata holds no names.",
                dataset.name,
                name,
            )
    settings = _Settings(
        stored=stored.schema([*_CARRIED, *stored.carried]),
        published=columns.schema_of(summary),
        stated=summary.stated,
        shape=stored.shape,
        target=stored.target,
        keep=summary.spec.keep,
        has_folds=bool(summary.spec.folds),
        # The file's place is left out, so that a workspace can be moved and still reuse its shards.
        corrections=corrections and replace(corrections, file=""),
        credit=summary.corrections.credit if summary.corrections else None,
    )
    work = _Work(settings, stored.files, {name: snapshot.files for name, snapshot in raw.items()}, table)
    work = replace(work, corrections_file=corrections.file) if corrections else work
    groups = [(settings, group) for group in groups_of(summary, stored, raw)]
    written = reuse.results(groups, lambda undone: work.run(spark, [group for _, group in undone]), _Written)
    if corrections:
        corrections.require_one_row_each(Counter(id for result in written for id in result.corrected))

    places = [(name, assignment) for name, source in summary.sources.items() for assignment in source.split.rows]
    shards = [shard for result in written for shard in result.shards]
    shards.sort(key=lambda shard: places.index((shard.source, shard.assignment or "")))
    tallies = {path: tally for result in written for path, tally in result.tallies.items()}
    _add_counts(summary, shards, tallies)
    for (_, group), result in zip(groups, written, strict=True):
        if summary.sources[group.source].model_labels:
            summary.sources[group.source].reviewed += result.reviewed
    drawn = {path: sha256 for result in written for path, sha256 in result.files.items()}
    batched = {group.source for _, group in groups if group.name}
    drawn |= work.pictures.from_shards(spark, [s for s in shards if s.source in batched], tallies, reuse)
    if not dataset.is_curated:  # The verification pairs name rows that a curated dataset may lack.
        shards += _verification(raw, table)
    drawn = dict(sorted(drawn.items(), key=lambda item: list(summary.sources).index(picture_source(item[0]))))
    return Contents(summary, shards, drawn, documents(summary, shards, list(drawn)), task_results=reuse.to_keep)


def _add_counts(summary: PublishedSummary, shards: Sequence[Shard], tallies: Mapping[str, Tally]) -> None:
    """Add to the summary each source's classes or characters, and the classes that a split or fold lacks."""
    for name, source in summary.sources.items():
        total = Tally.total(tallies[shard.path] for shard in shards if shard.source == name)
        source.texts = total.texts
        if total.labels:
            summary.class_rows[name] = dict(sorted(total.labels.items()))
    placed = Counter[tuple[str, int]]()
    for shard in shards:
        placed.update({(shard.assignment or "", label): count for label, count in tallies[shard.path].labels.items()})
    summary.missing_classes = missing_classes(placed)


class _Output(NamedTuple):
    """One shard that is to be written, if any row goes to it."""

    group: int
    """The place of its group among those that are being written."""
    source: str
    assignment: str
    stem: str
    gives_picture: bool


class _WrittenShard(BaseModel):
    """The result of one task of the second round."""

    group: int
    written: _Written


@dataclass(frozen=True)
class _Work:
    """The two rounds of tasks, which encode the images and write the shards, and the places that they use."""

    settings: _Settings
    stored: RowFiles
    raw: Mapping[str, TableFiles]
    table: Table[PublishedSummary]
    corrections_file: str | None = None

    @property
    def pictures(self) -> Pictures:
        return Pictures(self.table, self.settings.shape, self.settings.target)

    def run(self, spark: SparkSession, groups: Sequence[Group]) -> list[_Written]:
        """Run both rounds over all the groups at once, and return what was written of each group."""
        outputs: list[_Output] = []
        inputs: list[tuple[Input, dict[str, range]]] = []
        for place, group in enumerate(groups):
            numbers: dict[str, range] = {}
            for assignment, count in group.shard_counts.items():
                numbers[assignment] = range(len(outputs), len(outputs) + count)
                for number in range(count):
                    # A source that is one group takes its picture from its first shard.
                    gives_picture = group.name is None and len(numbers) == 1 and number == 0
                    stem = group.stem(assignment, number)
                    outputs.append(_Output(place, group.source, assignment, stem, gives_picture))
            inputs += [(input, numbers) for input in group.inputs]

        keys = ["page", "id"] if "page" in self.settings.stated else ["id"]
        with spilling(spark, pa.schema([*self.settings.stored, *_ADDED]), *keys, "first", "count") as spill:
            rows = tasks.spread(spark, inputs, lambda task: spill.put(self._encode(*task)), spill.schema)
            hashed = F.xxhash64(F.coalesce(*keys))
            rows = rows.withColumn("shard", F.col("first") + F.pmod(hashed, F.col("count")).cast("int"))
            results = tasks.for_each_shard(
                rows, len(outputs), lambda number, rows: self._write(outputs[number], spill.take(rows)), _WrittenShard
            )
        totals = [_Written() for _ in groups]
        for result in results:
            total = totals[result.group]
            total.shards += result.written.shards
            total.files |= result.written.files
            total.corrected += result.written.corrected
            total.tallies |= result.written.tallies
            total.reviewed += result.written.reviewed
        return totals

    def _encode(self, input: Input, numbers: Mapping[str, range]) -> Iterator[pa.Table]:
        """Read one shard of the dataset's rows, and add each row's PNG and the shards that it may go to.

        `numbers` has the numbers of those shards for each assignment.
        """
        settings = self.settings
        rows = input.rows.read(self.stored, [*settings.stored.names, "side", "pixels"])
        assignments = rows["side"].combine_chunks().dictionary_encode()
        ranges = [numbers[assignment] for assignment in assignments.dictionary.to_pylist()]
        yield pa.table(
            {name: rows[name] for name in settings.stored.names}
            | {
                "png": settings.shape.pngs(rows["pixels"]),
                "first": pa.array(shards.start for shards in ranges).take(assignments.indices),
                "count": pa.array(map(len, ranges)).take(assignments.indices),
            }
            | kept.read(settings.keep, self.raw[input.rows.split.source], input.released, rows["id"])
        )

    def _write(self, output: _Output, rows: pa.Table) -> _WrittenShard:
        """Write one published shard."""
        settings = self.settings
        rows = _in_release_order(rows, settings.stated).combine_chunks()
        png, column = rows["png"].chunk(0), settings.target.column
        values = {"symbol_id": pa.nulls(len(rows), pa.int32())} | {name: rows[name] for name in rows.column_names}
        for name, files in (("image", png), ("original", rows["released"].chunk(0))):
            values[name] = pa.StructArray.from_arrays([files, pa.nulls(len(rows), pa.string())], ["bytes", "path"])
        if "strokes" in settings.keep:
            values["strokes"] = kept.as_lists(rows["strokes"])
        if settings.has_folds:
            values["fold"] = pa.repeat(int(output.assignment.removeprefix("fold-")), len(rows))
        corrected: list[str] = []
        if settings.corrections:
            with blame(file=self.corrections_file):
                suggested, corrected = settings.corrections.apply(rows["id"].to_pylist(), rows[column].to_pylist())
            new = [
                None if number is None or number == DROP else settings.corrections.value_of(number)
                for number in suggested
            ]
            values[f"suggested_{column}"] = new
            values["suggested_by"] = [None if value is None else settings.credit for value in new]
        published = pa.table({name: values[name] for name in settings.published.names}).cast(settings.published)

        options: dict[str, Any] = _PARQUET | {"row_group_size": settings.shape.row_group_rows}
        shard = self.table.write(published, output.stem, output.source, assignment=output.assignment, **options)
        written = _Written(shards=[shard], corrected=corrected, tallies={shard.path: settings.target.tally(rows)})
        written.reviewed = _count_reviewed(rows, settings.corrections)
        if output.gives_picture:
            written.files = self.pictures.from_rows(output.source, published)
        return _WrittenShard(group=output.group, written=written)


def _count_reviewed(rows: pa.Table, suggestions: Corrections | None) -> int:
    """Count the rows that corrections have decided on: those that were applied earlier, or these `suggestions`."""
    if columns.LABEL_PROBABILITY not in rows.column_names:
        return 0
    ids = set(suggestions.decided_among(rows["id"].to_pylist()) if suggestions else ())
    if columns.LABEL_REVIEWED in rows.column_names:
        ids.update(compress(rows["id"].to_pylist(), rows[columns.LABEL_REVIEWED].to_pylist()))
    return len(ids)


def _in_release_order(rows: pa.Table, stated: Sequence[str]) -> pa.Table:
    """Sort by id, with shorter ids first, so that row 99999 comes before row 100000.

    Rows with pages are sorted by their page in that way first, and then in their reading order.
    """
    keys = {}
    for name in (*(name for name in ("page", "reading_order") if name in stated), "id"):
        if pa.types.is_string(rows[name].type):
            keys[f"length of {name}"] = pc.binary_length(rows[name])
        keys[name] = rows[name]
    return rows.take(pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]))


def _verification(raw: Mapping[str, Snapshot[RawSummary]], table: Table[PublishedSummary]) -> Iterator[Shard]:
    """Copy the verification task's tables of ids from the raw tables."""
    for name, source in raw.items():
        for shard in source.manifest.shards:
            if shard.part.startswith("verification") and not source.summary.hides_names:
                # They lie outside `data`, so that tools can read that folder as one table.
                stem = f"verification/{name}/{shard.part}"
                yield table.write(source.read(shard), stem, name, shard.part)
