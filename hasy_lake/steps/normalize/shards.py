"""The work of normalize. A task turns a raw shard, or a run of its rows, into one shard, so no pixel is shuffled."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from pyspark.sql import SparkSession

from hasy_lake.catalog import symbols
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.errors import DataWarning
from hasy_lake.imaging import defects
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.labels.carried import common_type
from hasy_lake.lake import schemas
from hasy_lake.lake.columns import STATED
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import NormalizedSource, NormalizedSummary, RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.records.encoded import Encoded
from hasy_lake.sources.warnings import recipe_warnings
from hasy_lake.steps.normalize.classes import classes_of
from hasy_lake.steps.normalize.writers import numbers_of

SHARD_PIXELS = 48 << 20
"""Every later task reads one normalized shard, so this bounds their memory too."""


class _Written(BaseModel):
    """What one task has written. It has no shard if the dataset leaves out all of its rows."""

    source: str
    shard: Shard | None = None
    defects: Counter[str] = Counter()


def normalize(
    spark: SparkSession, dataset: Dataset, raw: Mapping[str, Snapshot[RawSummary]], table: Table[NormalizedSummary]
) -> Contents:
    """Write the normalized table of a dataset, from the raw table of each of its sources."""
    spec = dataset.spec
    classes = classes_of(dataset, {name: snapshot.summary for name, snapshot in raw.items()})
    work = {}
    for source in dataset.sources:
        snapshot = raw[source.name]
        recipe = Recipe(spec.recipe, spec.size, spec.ink, snapshot.summary.fit_ink)
        writers = numbers_of(spark, source, snapshot, dataset.split.stable)
        work[source.name] = _SourceWork(snapshot, table, recipe, classes.index[source.name], writers)

    most_rows = SHARD_PIXELS // spec.size**2
    raw_shards = [shard for snapshot in raw.values() for shard in snapshot.manifest.part()]
    runs = [(shard, start) for shard in raw_shards for start in range(0, shard.rows, most_rows)]
    written = tasks.for_each(spark, runs, lambda run: work[run[0].source].run(*run, most_rows), _Written)

    found: dict[str, Counter[str]] = {name: Counter() for name in work}
    for result in written:
        found[result.source] += result.defects
    facts = [symbols.facts_of(name) for name in classes.names] if spec.labels == "symbols" else []
    summary = NormalizedSummary(
        size=spec.size,
        names=classes.names,
        symbol_ids=classes.symbol_ids,
        languages=classes.languages,
        unicode=[symbol.unicode for symbol in facts],
        packages=[symbol.package for symbol in facts],
        columns=_carried_columns([snapshot.summary for snapshot in raw.values()]),
        sources={name: work[name].summary(list(recipe_warnings(found[name], dataset.name))) for name in work},
    )
    return Contents(summary, [result.shard for result in written if result.shard])


def _carried_columns(sources: list[RawSummary]) -> dict[str, str]:
    """Give each carried column the one type that holds its values in every source."""
    names = dict.fromkeys(name for source in sources for name in source.columns)
    return {name: common_type(source.columns[name] for source in sources if name in source.columns) for name in names}


@dataclass(frozen=True)
class _SourceWork:
    """All that a task needs for one source's shards."""

    raw: Snapshot[RawSummary]
    target: Table[NormalizedSummary]
    recipe: Recipe
    labels: dict[str, int]
    writers: dict[str, str]

    def run(self, shard: Shard, start: int, count: int) -> _Written:
        """Normalize `count` rows of a raw shard, from row `start` on, and write them as one shard."""
        rows = self.raw.read(shard).slice(start, count)
        if len(self.labels) < len(self.raw.summary.labels):
            rows = rows.filter(pc.is_in(rows["label"], pa.array(self.labels)))
        if not len(rows):
            return _Written(source=shard.source)
        pixels, found = self._pixels(Encoded.in_table(rows))
        origins = rows["origin"].to_pylist()
        if self.raw.summary.hides_names:
            origins = [id.partition("/")[2] for id in rows["id"].to_pylist()]
        columns = {
            **{column.name: rows[column.name] for column in STATED},
            "id": rows["id"],
            "source": [shard.source] * len(rows),
            "origin": origins,
            "label": [self.labels[label] for label in rows["label"].to_pylist()],
            "official_split": rows["split"],
            "official_fold": rows["fold"],
            "writer": [self.writers.get(writer) for writer in rows["writer"].to_pylist()],
            "content_hash": [hashlib.sha256(image).hexdigest()[:20] for image in pixels],
            "pixels": pixels,
            "columns": rows["columns"],
        }
        stem = f"{shard.source}/{shard.stem}-from-{start}" if start else f"{shard.source}/{shard.stem}"
        written = self.target.write(pa.table(columns, schemas.NORMALIZED), stem, shard.source, use_dictionary=False)
        return _Written(source=shard.source, shard=written, defects=found)

    def _pixels(self, samples: list[Encoded]) -> tuple[list[bytes], Counter[str]]:
        """Apply the recipe to each sample, and count the defects of an evenly spaced few."""
        source = self.raw.summary
        settings = source.ink, source.transposed, self.recipe, source.full_size
        stride = len(samples) // defects.IMAGES_PER_SHARD + 1
        pixels: list[bytes] = []
        found: Counter[str] = Counter()
        for place, sample in enumerate(samples):
            if place % stride:
                image = sample.normalized(*settings)
            else:
                image, its_defects = sample.examined(*settings)
                found.update(its_defects)
            pixels.append(image.tobytes())
        return pixels, found

    def summary(self, warnings: list[DataWarning]) -> NormalizedSource:
        """Describe the source within the dataset. `warnings` are those about its normalized images."""
        if any(warning.name == "faint" for warning in self.raw.summary.warnings):
            # Faint images come out blank, and ingest has warned of them.
            warnings = [warning for warning in warnings if warning.name != "blank"]
        labels: Counter[int] = Counter()
        for label, number in self.labels.items():
            labels[number] += self.raw.summary.labels[label]
        return NormalizedSource(
            labels=dict(sorted(labels.items())),
            writers={pseudonym: self.raw.summary.writers[writer] for writer, pseudonym in self.writers.items()},
            splits=self.raw.summary.splits,
            folds=self.raw.summary.folds,
            left_out=self.raw.summary.total_rows - labels.total(),
            warnings=warnings,
        )
