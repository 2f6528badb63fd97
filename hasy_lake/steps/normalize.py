"""Normalize: every sample of a dataset becomes the same square of gray pixels, with the dataset's label.

Each raw shard gives one normalized shard, so no pixel is shuffled.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass

import pyarrow as pa

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.formats.core.assemble import conceal
from hasy_lake.formats.core.encoded import Encoded
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.lake import schemas, tasks
from hasy_lake.lake.code import code_digest
from hasy_lake.lake.engine import Engine
from hasy_lake.lake.facts import NormalizedFacts, NormalizedSource, RawFacts
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.table import Manifest, Provenance, Shard, Table
from hasy_lake.steps.labels import classes_of


def plan(dataset: Dataset) -> Provenance:
    sources = {s.name: {"language": s.about.language, "shared": s.entry.shared_writers} for s in dataset.sources}
    return Provenance(
        settings=dataset.spec.model_dump(include={"size", "ink", "recipe", "labels", "languages"})
        | {"sources": sources},
        inputs={},
        code=code_digest("steps/normalize.py", "steps/labels.py", "formats/core", "imaging"),
    )


def normalize(dataset: Dataset, lake: Lake, engine: Engine) -> bool:
    """Write `normalized/<dataset>`, unless it is up to date. Returns whether it did."""
    table = lake.normalized(dataset.name)
    raw = {source.name: lake.raw(source.name).manifest() for source in dataset.sources}
    provenance = plan(dataset).reading({name: manifest.digest for name, manifest in raw.items()})
    with table.tidy():
        if table.is_current(provenance):
            return False
        classes = classes_of(dataset, {name: manifest.facts for name, manifest in raw.items()})
        recipe = Recipe(dataset.spec.recipe, dataset.spec.size, dataset.spec.ink)
        jobs = {}
        for source in dataset.sources:
            facts = raw[source.name].facts
            writers = _pseudonyms(source, facts)
            jobs[source.name] = _Job(lake.raw(source.name), table, facts, recipe, classes.index[source.name], writers)

        work = [shard for manifest in raw.values() for shard in manifest.part()]
        shards = tasks.for_each(engine.spark, work, lambda shard: jobs[shard.source].run(shard), Shard)

        summary = NormalizedFacts(
            size=recipe.size,
            names=classes.names,
            symbol_ids=classes.symbol_ids,
            languages=classes.languages,
            sources={name: job.summary() for name, job in jobs.items()},
        )
        table.commit(summary, shards, provenance)
    return True


def current(dataset: Dataset, lake: Lake) -> Manifest[NormalizedFacts]:
    raw = {source.name: lake.raw(source.name).manifest().digest for source in dataset.sources}
    return lake.normalized(dataset.name).made_from(plan(dataset).reading(raw))


def _pseudonyms(source: Source, facts: RawFacts) -> dict[str, str]:
    """Writers are numbered, not hashed: a hash of a name or a birth date is undone by trying them all."""
    people = [writer for writer in facts.writers if writer not in source.entry.shared_writers]
    return {writer: f"{source.name}/w{number}" for number, writer in enumerate(people)}


@dataclass(frozen=True)
class _Job:
    """All that a task needs for one source's shards."""

    raw: Table[RawFacts]
    target: Table[NormalizedFacts]
    facts: RawFacts
    recipe: Recipe
    labels: dict[str, int]
    writers: dict[str, str]

    def run(self, shard: Shard) -> Shard:
        rows = self.raw.read(shard)
        samples = list(map(Encoded, *(rows[name].to_pylist() for name in Encoded._fields)))
        pixels = [s.normalized(self.facts.ink, self.facts.transposed, self.recipe).tobytes() for s in samples]
        origins = rows["origin"].to_pylist()
        if self.facts.hides_names:
            origins = [conceal(origin, sample.data) for origin, sample in zip(origins, samples, strict=True)]
        columns = {
            "id": rows["id"],
            "source": [shard.source] * len(rows),
            "origin": origins,
            "label": [self.labels[label] for label in rows["label"].to_pylist()],
            "official_split": rows["split"],
            "official_fold": rows["fold"],
            "writer": [self.writers.get(writer) for writer in rows["writer"].to_pylist()],
            "content_hash": [hashlib.sha256(image).hexdigest()[:20] for image in pixels],
            "pixels": pixels,
        }
        stem = f"{shard.source}/{shard.stem}"
        return self.target.write(pa.table(columns, schemas.NORMALIZED), stem, shard.source, use_dictionary=False)

    def summary(self) -> NormalizedSource:
        labels: Counter[int] = Counter()
        for label, count in self.facts.labels.items():
            labels[self.labels[label]] += count
        return NormalizedSource(
            labels=dict(sorted(labels.items())),
            writers={pseudonym: self.facts.writers[writer] for writer, pseudonym in self.writers.items()},
            splits=self.facts.splits,
            folds=self.facts.folds,
        )
