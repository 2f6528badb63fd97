"""The work of normalize. A task turns a raw shard, or a run of its rows, into shards, so no pixel is shuffled."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession

from hasy_lake.catalog import symbols
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.errors import DataWarning
from hasy_lake.imaging import defects
from hasy_lake.imaging.recipes import LineRecipe, Recipe
from hasy_lake.lake import schemas, shapes, targets
from hasy_lake.lake.columns import STATED
from hasy_lake.lake.joining import joint_columns
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.shapes import Shape
from hasy_lake.lake.snapshot import Snapshot, TableFiles
from hasy_lake.lake.summaries import NormalizedSource, NormalizedSummary, RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.lake.targets import Target
from hasy_lake.params import Ink
from hasy_lake.pipeline.reuse import Reuse, TaskResult
from hasy_lake.records.encoded import Encoded
from hasy_lake.sources.warnings import recipe_warnings
from hasy_lake.steps.normalize.classes import classes_of
from hasy_lake.steps.normalize.writers import numbers_of

SHARD_PIXELS = 48 << 20
"""Every later task reads one normalized shard, so this bounds their memory too."""


class _Written(TaskResult):
    """What one task has written. It has no shard if the dataset leaves out all of its rows."""

    defects: Counter[str] = Counter()


def normalize(
    spark: SparkSession,
    dataset: Dataset,
    raw: Mapping[str, Snapshot[RawSummary]],
    table: Table[NormalizedSummary],
    reuse: Reuse,
) -> Contents:
    """Write the normalized table of a dataset, from the raw table of each of its sources."""
    spec = dataset.spec
    classes = classes_of(dataset, {name: snapshot.summary for name, snapshot in raw.items()})
    writers = {
        source.name: numbers_of(spark, source, raw[source.name], dataset.split.stable, reuse)
        for source in dataset.sources
    }
    stated, carried = joint_columns(
        {name: (table.summary.stated, table.summary.columns) for name, table in raw.items()}
    )
    # The target is given no names, so that a new class in one source leaves the other sources' tasks as they were.
    shape, target = shapes.of(spec), targets.of(spec)
    most_rows = shape.most_rows(SHARD_PIXELS)
    runs = [
        _Task(
            shard=shard,
            start=start,
            count=most_rows,
            shape=shape,
            target=target,
            recipe=shape.recipe(spec, snapshot.summary.fit_ink),
            ink=snapshot.summary.ink,
            transposed=snapshot.summary.transposed,
            full_size=snapshot.summary.full_size,
            hides_names=snapshot.summary.hides_names,
            labels=classes.index[name],
            leaves_out_labels=len(classes.index[name]) < len(snapshot.summary.labels),
            writers=writers[name].in_shard[shard.path],
            stated=stated,
        )
        for name, snapshot in raw.items()
        for shard in snapshot.manifest.part()
        for start in range(0, shard.rows, most_rows)
    ]
    files = {name: snapshot.files for name, snapshot in raw.items()}

    def run(undone: list[_Task]) -> list[_Written]:
        return tasks.for_each(spark, undone, lambda task: task.run(files[task.shard.source], table), _Written)

    written = reuse.results(runs, run, _Written)

    found: dict[str, Counter[str]] = {name: Counter() for name in raw}
    for task, result in zip(runs, written, strict=True):
        found[task.shard.source] += result.defects
    sources = {
        name: _describe(
            snapshot.summary,
            target.rows_by_label(snapshot.summary, classes.index[name]),
            writers[name].in_source,
            list(recipe_warnings(found[name], dataset.name)),
        )
        for name, snapshot in raw.items()
    }
    facts = [symbols.facts_of(name) for name in classes.names] if spec.labels == "symbols" else []
    summary = NormalizedSummary(
        size=shape.side,
        names=classes.names,
        symbol_ids=classes.symbol_ids,
        languages=classes.languages,
        unicode=[symbol.unicode for symbol in facts],
        packages=[symbol.package for symbol in facts],
        stated=stated,
        columns=carried,
        sources=sources,
    )
    return Contents(summary, [shard for result in written for shard in result.shards], task_results=reuse.to_keep)


@dataclass(frozen=True)
class _Task:
    """The work on `count` rows of a raw shard, from row `start` on, with all that decides its result.

    A field that `RawSummary` has too is copied from there.
    """

    shard: Shard
    start: int
    count: int
    shape: Shape
    target: Target
    recipe: Recipe | LineRecipe
    ink: Ink
    transposed: bool
    full_size: float
    hides_names: bool
    labels: dict[str, int]
    """The class number of each label as released."""
    leaves_out_labels: bool
    """Whether the source has labels that `labels` lacks, whose rows are left out."""
    writers: dict[str, str]
    """The published number of each writer, by name."""
    stated: list[str]
    """The optional columns of the dataset, which this shard's source may lack."""

    def run(self, raw: TableFiles, table: Table[NormalizedSummary]) -> _Written:
        """Normalize the rows, and write them as one shard, or as several if they have too many pixels."""
        rows = raw.read(self.shard).slice(self.start, self.count)
        if self.leaves_out_labels:
            rows = rows.filter(pc.is_in(rows["label"], pa.array(self.labels)))
        written = _Written()
        done = 0
        for images in self._runs_of_images(Encoded.in_table(rows), written.defects):
            written.shards.append(self._write(rows.slice(done, len(images)), images, self.start + done, table))
            done += len(images)
        return written

    def _write(
        self, rows: pa.Table, images: list[dict[str, Any]], start: int, table: Table[NormalizedSummary]
    ) -> Shard:
        """Write the raw rows from row `start` on as one shard. `images` has the columns that each one's image gives."""
        shard = self.shard
        origins = rows["origin"].to_pylist()
        if self.hides_names:
            origins = [id.partition("/")[2] for id in rows["id"].to_pylist()]
        columns = {
            **{column.name: rows[column.name] for column in STATED},
            **{name: rows[name] if name in rows.column_names else [None] * len(rows) for name in self.stated},
            "id": rows["id"],
            "source": [shard.source] * len(rows),
            "origin": origins,
            "label": self.target.labels_of(rows, self.labels),
            "official_split": rows["split"],
            "official_fold": rows["fold"],
            "writer": [self.writers.get(writer) for writer in rows["writer"].to_pylist()],
            **{name: [image[name] for image in images] for name in images[0]},
            "columns": rows["columns"],
        }
        stem = f"{shard.source}/{shard.stem}-from-{start}" if start else f"{shard.source}/{shard.stem}"
        normalized = pa.table(columns, schemas.normalized_with(self.stated))
        return table.write(normalized, stem, shard.source, batch=shard.batch, use_dictionary=False)

    def _runs_of_images(self, samples: list[Encoded], found: Counter[str]) -> Iterator[list[dict[str, Any]]]:
        """Apply the recipe to each sample, and yield the results in runs that each fit a shard.

        `found` gets an estimate of how many have each defect, from an evenly spaced few.
        """
        settings = self.ink, self.transposed, self.recipe, self.full_size
        stride = len(samples) // defects.IMAGES_PER_SHARD + 1
        run: list[dict[str, Any]] = []
        pixels = 0
        for place, sample in enumerate(samples):
            if place % stride:
                image = sample.normalized(*settings)
            else:
                image, its_defects = sample.examined(*settings)
                found.update(dict.fromkeys(its_defects, stride))
            if run and pixels + image.size > SHARD_PIXELS:
                yield run
                run, pixels = [], 0
            run.append(self.shape.stored(image) | {"content_hash": hashlib.sha256(image.tobytes()).hexdigest()[:20]})
            pixels += image.size
        if run:
            yield run


def _describe(
    raw: RawSummary, labels: Counter[int], writers: Mapping[str, str], warnings: list[DataWarning]
) -> NormalizedSource:
    """Describe a source within the dataset, given its rows of each label and the warnings about its images."""
    if any(warning.name == "faint" for warning in raw.warnings):
        # Faint images come out blank, and ingest has warned of them.
        warnings = [warning for warning in warnings if warning.name != "blank"]
    return NormalizedSource(
        labels=dict(sorted(labels.items())),
        writers={pseudonym: raw.writers[writer] for writer, pseudonym in writers.items()},
        splits=raw.splits,
        folds=raw.folds,
        left_out=raw.total_rows - labels.total(),
        warnings=warnings,
        stated=raw.stated,
    )
