"""The work of publish: tasks encode the PNGs, and Spark gathers them into shards for each source and assignment."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.audit.corrections import Corrections
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.engine.spill import spilling
from hasy_lake.hub.repository import documents
from hasy_lake.imaging import gray, montage
from hasy_lake.lake import columns
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.rows import DatasetRows, images_in
from hasy_lake.lake.summaries import PublishedSummary
from hasy_lake.lake.table import Table

SHARD_PIXELS = 128 << 20
PICTURE_CLASSES = 120
# The Hub's viewer reads one row group at a time, and finds a row through the page index.
_PARQUET: dict[str, Any] = {"row_group_size": 2000, "write_page_index": True, "use_dictionary": ["source", "language"]}
_CARRIED = ["id", "label", "source", "origin", "duplicate_group", "leaked", *(c.name for c in columns.STATED)]
_ENCODED = pa.schema(
    [*DatasetRows.schema(_CARRIED), ("png", pa.binary()), ("first", pa.int32()), ("count", pa.int32())]
)


def publish(spark: SparkSession, dataset: Dataset, summary: PublishedSummary, lake: Lake) -> Contents:
    corrections = Corrections.read(dataset.corrections, summary.names) if dataset.corrections else None
    job = _Job(lake.rows(dataset.name), lake.published(dataset.name), summary, _outputs(summary), corrections)

    with spilling(_ENCODED, "id", "first", "count") as spill:
        rows = tasks.spread(spark, job.rows.shards, lambda number: spill.put(job.encode(number)), spill.schema)
        rows = rows.withColumn("shard", F.col("first") + F.pmod(F.xxhash64("id"), F.col("count")).cast("int"))
        written = tasks.for_each_shard(rows, len(job.outputs), lambda n, own: job.write(n, spill.take(own)), _Written)
    if corrections:
        corrections.require_one_row_each(Counter(id for result in written for id in result.corrected))

    shards = [result.shard for result in written] + list(_verification(dataset, lake))
    pictures = {path: sha256 for result in written for path, sha256 in result.pictures.items()}
    return Contents(summary, shards, pictures, documents(summary, shards, list(pictures)))


class _Written(BaseModel):
    shard: Shard
    pictures: dict[str, str]
    corrected: list[str]


def _outputs(summary: PublishedSummary) -> list[tuple[str, str]]:
    """The source and assignment of each shard. A config is a choice of whole shards, so no row is stored twice."""
    return [
        (name, assignment)
        for name, source in summary.sources.items()
        for assignment, rows in source.split.rows.items()
        for _ in range(math.ceil(rows * summary.spec.size**2 / SHARD_PIXELS))
    ]


@dataclass(frozen=True)
class _Job:
    rows: DatasetRows
    table: Table[PublishedSummary]
    summary: PublishedSummary
    outputs: list[tuple[str, str]]
    corrections: Corrections | None

    def encode(self, number: int) -> Iterator[pa.Table]:
        rows = self.rows.read(number, [*_CARRIED, "side", "pixels"])
        source, assignments = rows["source"][0].as_py(), rows["side"].combine_chunks().dictionary_encode()
        keys = [(source, assignment) for assignment in assignments.dictionary.to_pylist()]
        yield pa.table(
            {name: rows[name] for name in _CARRIED}
            | {
                "png": [gray.encode_png(image) for image in images_in(rows["pixels"], self.summary.spec.size)],
                "first": pa.array(map(self.outputs.index, keys)).take(assignments.indices),
                "count": pa.array(map(self.outputs.count, keys)).take(assignments.indices),
            }
        )

    def write(self, number: int, rows: pa.Table) -> _Written:
        (source, assignment), classes = self.outputs[number], self.rows.normalized.summary
        rows = _in_release_order(rows).combine_chunks()
        png, labels = rows["png"].chunk(0), rows["label"]
        values = {name: rows[name] for name in rows.column_names}
        values["image"] = pa.StructArray.from_arrays([png, pa.nulls(len(rows), pa.string())], ["bytes", "path"])
        values["symbol_id"] = pa.array(classes.symbol_ids or [None] * len(classes.names), pa.int32()).take(labels)
        if classes.languages:
            values["digit"] = labels.to_numpy() % 10
            values["language"] = pa.array(classes.languages).take(pc.divide(labels, 10))
        if self.summary.spec.folds:
            values["fold"] = pa.repeat(int(assignment.removeprefix("fold-")), len(rows))
        corrected: list[str] = []
        if self.corrections and self.summary.corrections:
            suggested, corrected = self.corrections.apply(rows["id"].to_pylist(), labels.to_pylist())
            values["suggested_label"] = suggested
            values["suggested_by"] = [None if label is None else self.summary.corrections.credit for label in suggested]
        schema = columns.schema_of(self.summary)
        published = pa.table({name: values[name] for name in schema.names}).cast(schema)

        stem = f"data/{source}/{assignment}-{number - self.outputs.index((source, assignment)):05d}"
        is_first = number == 0 or self.outputs[number - 1][0] != source
        return _Written(
            shard=self.table.write(published, stem, source, assignment=assignment, **_PARQUET),
            pictures=self._picture(source, labels.to_numpy(), png) if is_first else {},
            corrected=corrected,
        )

    def _picture(self, source: str, labels: Any, png: pa.Array) -> dict[str, str]:
        """The first image of each class. Each source has its own picture, so a release can leave it out."""
        firsts = np.unique(labels, return_index=True)[1]
        shown = firsts[:: math.ceil(len(firsts) / PICTURE_CLASSES)]
        data = gray.encode_png(montage.tile([gray.decode(png[int(row)].as_py(), "dark") for row in shown], 20))
        return self.table.attach(data, f"samples/{source}", ".png")


def _in_release_order(rows: pa.Table) -> pa.Table:
    """By id, the shorter first, so that row 99999 comes before row 100000."""
    keys = pa.table({"length": pc.binary_length(rows["id"]), "id": rows["id"]})
    return rows.take(pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]))


def _verification(dataset: Dataset, lake: Lake) -> Iterator[Shard]:
    """The verification task's tables of ids, as ingest wrote them."""
    for source in dataset.sources:
        raw = lake.raw(source.name).open()
        for shard in raw.manifest.shards:
            if shard.part.startswith("verification") and not raw.summary.hides_names:
                stem = f"data/{source.name}/{shard.part}"
                yield lake.published(dataset.name).write(raw.read(shard), stem, source.name, shard.part)
