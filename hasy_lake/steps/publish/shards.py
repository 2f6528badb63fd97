"""The work of publish: tasks encode the PNGs, and Spark gathers them into shards for each source and assignment."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.audit.balance import missing_classes
from hasy_lake.audit.corrections import DROP, Corrections
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.engine.spill import spilling
from hasy_lake.hub.repository import documents
from hasy_lake.imaging import gray, montage
from hasy_lake.lake import columns
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.rows import DatasetRows, images_in
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import PublishedSummary, RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.steps.publish import kept

log = logging.getLogger(__name__)

SHARD_PIXELS = 128 << 20
PICTURE_CLASSES = 120
_REPEATED = ["source", "language", "unicode", "package"]
# The Hub's viewer reads one row group at a time, and finds a row through the page index.
_PARQUET: dict[str, Any] = {"row_group_size": 2000, "write_page_index": True, "use_dictionary": _REPEATED}
_CARRIED = ["id", "label", "source", "origin", "duplicate_group", "leaked", *(c.name for c in columns.STATED)]
_ADDED = [("png", pa.binary()), ("first", pa.int32()), ("count", pa.int32()), *kept.FIELDS]
"""A row goes to one of `count` shards, which are numbered from `first` on. Its id picks which."""


def publish(
    spark: SparkSession,
    dataset: Dataset,
    summary: PublishedSummary,
    stored: DatasetRows,
    raw: Mapping[str, Snapshot[RawSummary]],
    table: Table[PublishedSummary],
) -> Contents:
    """Write the shards and sample pictures of a dataset, complete its `summary`, and return the card to commit."""
    listed = dataset.corrections if summary.corrections else None
    corrections = Corrections.read(listed, summary.names).with_former_ids(raw.values()) if listed else None
    released = {name: raw[name] for name in summary.sources if summary.spec.keep}
    for name, kept_from in released.items():
        # A source whose settings make it private has been refused already. This one was found to be so from its paths.
        if "original" in summary.spec.keep and kept_from.summary.hides_names and not kept_from.summary.has_strokes:
            log.warning(
                "%s: `keep` publishes the files of %s, which is private. See that their metadata holds no names.",
                dataset.name,
                name,
            )
    work = _Work(stored, table, summary, _outputs(summary, released), corrections, released)

    with spilling(spark, pa.schema([*work.rows.schema(work.columns), *_ADDED]), "id", "first", "count") as spill:
        rows = tasks.spread(spark, work.rows.shards, lambda number: spill.put(work.encode(number)), spill.schema)
        rows = rows.withColumn("shard", F.col("first") + F.pmod(F.xxhash64("id"), F.col("count")).cast("int"))
        written = tasks.for_each_shard(
            rows, len(work.outputs), lambda number, group: work.write(number, spill.take(group)), _Written
        )
    if corrections:
        corrections.require_one_row_each(Counter(id for result in written for id in result.corrected))

    for source in summary.sources:
        sizes = sum((result.labels for result in written if result.shard.source == source), Counter[int]())
        summary.class_rows = summary.class_rows | {source: dict(sorted(sizes.items()))}
    placed = Counter[tuple[str, int]]()
    for result in written:
        placed.update({(result.shard.assignment or "", label): count for label, count in result.labels.items()})
    summary.missing_classes = missing_classes(placed)
    shards = [result.shard for result in written]
    if not dataset.is_curated:  # The verification pairs name rows that a curated dataset may lack.
        shards += _verification(raw, table)
    pictures = {path: sha256 for result in written for path, sha256 in result.pictures.items()}
    return Contents(summary, shards, pictures, documents(summary, shards, list(pictures)))


class _Written(BaseModel):
    """What one task has written, with the lines of corrections that it matched and the rows of each label."""

    shard: Shard
    pictures: dict[str, str]
    corrected: list[str]
    labels: Counter[int]


def _outputs(summary: PublishedSummary, raw: Mapping[str, Snapshot[RawSummary]]) -> list[tuple[str, str]]:
    """List the source and assignment of each shard. A config is a choice of whole shards, so no row is stored twice."""
    kept_bytes = {
        name: sum(shard.bytes for shard in table.manifest.part()) / table.summary.total_rows
        for name, table in raw.items()
    }
    return [
        (name, assignment)
        for name, source in summary.sources.items()
        for assignment, rows in source.split.rows.items()
        for _ in range(math.ceil(rows * (summary.spec.size**2 + kept_bytes.get(name, 0)) / SHARD_PIXELS))
    ]


@dataclass(frozen=True)
class _Work:
    """All that the tasks need for both rounds: encoding the images, and writing the shards."""

    rows: DatasetRows
    table: Table[PublishedSummary]
    summary: PublishedSummary
    outputs: list[tuple[str, str]]
    corrections: Corrections | None
    raw: Mapping[str, Snapshot[RawSummary]]
    """The sources' raw tables, if the dataset has a `keep`."""

    @property
    def columns(self) -> list[str]:
        return [*_CARRIED, *self.rows.carried]

    def encode(self, number: int) -> Iterator[pa.Table]:
        """Read one shard of the dataset's rows, and add each row's PNG and the shards that it may go to."""
        rows = self.rows.read(number, [*self.columns, "side", "pixels"])
        source, assignments = rows["source"][0].as_py(), rows["side"].combine_chunks().dictionary_encode()
        keys = [(source, assignment) for assignment in assignments.dictionary.to_pylist()]
        yield pa.table(
            {name: rows[name] for name in self.columns}
            | {
                "png": [gray.encode_png(image) for image in images_in(rows["pixels"], self.summary.spec.size)],
                "first": pa.array(map(self.outputs.index, keys)).take(assignments.indices),
                "count": pa.array(map(self.outputs.count, keys)).take(assignments.indices),
            }
            | kept.read(self.summary.spec.keep, self.raw.get(source), self.rows.normalized_shard(number), rows["id"])
        )

    def write(self, number: int, rows: pa.Table) -> _Written:
        """Write one published shard. A source's first shard also gives its sample picture."""
        source, assignment = self.outputs[number]
        rows = _in_release_order(rows).combine_chunks()
        png, labels = rows["png"].chunk(0), rows["label"]
        values = {"symbol_id": pa.nulls(len(rows), pa.int32())} | {name: rows[name] for name in rows.column_names}
        for name, files in (("image", png), ("original", rows["released"].chunk(0))):
            values[name] = pa.StructArray.from_arrays([files, pa.nulls(len(rows), pa.string())], ["bytes", "path"])
        if "strokes" in self.summary.spec.keep:
            values["strokes"] = kept.as_lists(rows["strokes"])
        if self.summary.spec.folds:
            values["fold"] = pa.repeat(int(assignment.removeprefix("fold-")), len(rows))
        corrected: list[str] = []
        if self.corrections and self.summary.corrections:
            suggested, corrected = self.corrections.apply(rows["id"].to_pylist(), labels.to_pylist())
            values["suggested_label"] = suggested = [None if label == DROP else label for label in suggested]
            values["suggested_by"] = [None if label is None else self.summary.corrections.credit for label in suggested]
        schema = columns.schema_of(self.summary)
        published = pa.table({name: values[name] for name in schema.names}).cast(schema)

        stem = f"data/{source}/{assignment}-{number - self.outputs.index((source, assignment)):05d}"
        is_first = number == 0 or self.outputs[number - 1][0] != source
        return _Written(
            shard=self.table.write(published, stem, source, assignment=assignment, **_PARQUET),
            pictures=self._picture(source, labels.to_numpy(), png) if is_first else {},
            corrected=corrected,
            labels=Counter(labels.to_pylist()),
        )

    def _picture(self, source: str, labels: Any, png: pa.Array) -> dict[str, str]:
        """Draw the first image of each class. Each source has its own picture, so that a release can leave it out."""
        firsts = np.unique(labels, return_index=True)[1]
        shown = firsts[:: math.ceil(len(firsts) / PICTURE_CLASSES)]
        data = gray.encode_png(montage.tile([gray.decode(png[int(row)].as_py(), "dark") for row in shown], 20))
        return self.table.attach(data, f"samples/{source}", ".png")


def _in_release_order(rows: pa.Table) -> pa.Table:
    """Sort by id, with shorter ids first, so that row 99999 comes before row 100000."""
    keys = pa.table({"length": pc.binary_length(rows["id"]), "id": rows["id"]})
    return rows.take(pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]))


def _verification(raw: Mapping[str, Snapshot[RawSummary]], table: Table[PublishedSummary]) -> Iterator[Shard]:
    """Copy the verification task's tables of ids from the raw tables."""
    for name, source in raw.items():
        for shard in source.manifest.shards:
            if shard.part.startswith("verification") and not source.summary.hides_names:
                # They lie outside `data`, so that tools can read that folder as one table.
                stem = f"verification/{name}/{shard.part}"
                yield table.write(source.read(shard), stem, name, shard.part)
