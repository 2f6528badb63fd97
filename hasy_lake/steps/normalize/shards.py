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
from hasy_lake.catalog.resolve import Dataset, Source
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
from hasy_lake.sources.warnings import of_results
from hasy_lake.steps.normalize.classes import classes_of

SHARD_PIXELS = 48 << 20
"""Every later task reads one normalized shard, so this bounds their memory too."""


class _Written(BaseModel):
    source: str
    shard: Shard | None = None
    defects: Counter[str] = Counter()


def normalize(
    spark: SparkSession, dataset: Dataset, raw: Mapping[str, Snapshot[RawSummary]], table: Table[NormalizedSummary]
) -> Contents:
    classes = classes_of(dataset, {name: snapshot.summary for name, snapshot in raw.items()})
    spec, jobs = dataset.spec, {}
    for source in dataset.sources:
        own = raw[source.name]
        recipe = Recipe(spec.recipe, spec.size, spec.ink, own.summary.fit_ink)
        jobs[source.name] = _Job(own, table, recipe, classes.index[source.name], _pseudonyms(source, own.summary))
    most = SHARD_PIXELS // spec.size**2
    runs = [(s, start) for each in raw.values() for s in each.manifest.part() for start in range(0, s.rows, most)]
    written = tasks.for_each(spark, runs, lambda run: jobs[run[0].source].run(*run, most), _Written)
    seen = {name: sum((w.defects for w in written if w.source == name), Counter[str]()) for name in jobs}
    facts = [symbols.facts_of(name) for name in classes.names if spec.labels == "symbols"]
    summary = NormalizedSummary(
        size=spec.size,
        names=classes.names,
        symbol_ids=classes.symbol_ids,
        languages=classes.languages,
        unicode=[each.unicode for each in facts],
        packages=[each.package for each in facts],
        columns={
            name: common_type(each.summary.columns[name] for each in raw.values() if name in each.summary.columns)
            for snapshot in raw.values()
            for name in snapshot.summary.columns
        },
        sources={name: job.summary(list(of_results(seen[name], dataset.name))) for name, job in jobs.items()},
    )
    return Contents(summary, [result.shard for result in written if result.shard])


def _pseudonyms(source: Source, summary: RawSummary) -> dict[str, str]:
    """Writers are numbered, not hashed: a hash of a name or a birth date is undone by trying them all."""
    people = [writer for writer in summary.writers if writer not in source.entry.shared_writers]
    return {writer: f"{source.name}/w{number}" for number, writer in enumerate(people)}


@dataclass(frozen=True)
class _Job:
    """All that a task needs for one source's shards."""

    raw: Snapshot[RawSummary]
    target: Table[NormalizedSummary]
    recipe: Recipe
    labels: dict[str, int]
    writers: dict[str, str]

    def run(self, shard: Shard, start: int, count: int) -> _Written:
        rows = self.raw.read(shard).slice(start, count)
        if len(self.labels) < len(self.raw.summary.labels):
            rows = rows.filter(pc.is_in(rows["label"], pa.array(self.labels)))
        if not len(rows):
            return _Written(source=shard.source)
        samples = Encoded.in_table(rows)
        ink, transposed = self.raw.summary.ink, self.raw.summary.transposed
        full_size, stride = self.raw.summary.full_size, len(samples) // defects.SAMPLE + 1
        pixels, seen = [], Counter[str]()
        for place, sample in enumerate(samples):
            if place % stride:
                image = sample.normalized(ink, transposed, self.recipe, full_size)
            else:
                image, odd = sample.examined(ink, transposed, self.recipe, full_size)
                seen.update(odd)
            pixels.append(image.tobytes())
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
        stem = f"{shard.source}/{shard.stem}" + f"-from-{start}" * (start > 0)
        written = self.target.write(pa.table(columns, schemas.NORMALIZED), stem, shard.source, use_dictionary=False)
        return _Written(source=shard.source, shard=written, defects=seen)

    def summary(self, warnings: list[DataWarning]) -> NormalizedSource:
        labels: Counter[int] = Counter()
        for label, number in self.labels.items():
            labels[number] += self.raw.summary.labels[label]
        return NormalizedSource(
            labels=dict(sorted(labels.items())),
            writers={pseudonym: self.raw.summary.writers[writer] for writer, pseudonym in self.writers.items()},
            splits=self.raw.summary.splits,
            folds=self.raw.summary.folds,
            left_out=self.raw.summary.total_rows - labels.total(),
            # A faint source has had its warning.
            warnings=[
                d for d in warnings if d.name != "blank" or "faint" not in {o.name for o in self.raw.summary.warnings}
            ],
        )
