"""Publish: the normalized pixels and their sides become a folder that `datasets.load_dataset` reads."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.errors import LakeError
from hasy_lake.hub import features
from hasy_lake.hub.repository import documents
from hasy_lake.imaging import gray, montage
from hasy_lake.lake import schemas, tasks
from hasy_lake.lake.code import code_digest
from hasy_lake.lake.engine import Engine
from hasy_lake.lake.facts import (
    CorrectionsFacts,
    NormalizedFacts,
    PublishedFacts,
    PublishedSource,
    RawFacts,
    SplitFacts,
)
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.table import Manifest, Provenance, Shard, digest
from hasy_lake.steps import normalize, split
from hasy_lake.steps.corrections import Corrections

SHARD_PIXELS = 128 << 20
PICTURE_CLASSES = 120
# The Hub's viewer reads one row group at a time, and finds a row through the page index.
_PARQUET: dict[str, Any] = {"row_group_size": 2000, "write_page_index": True, "use_dictionary": ["source", "language"]}
_CARRIED = ["id", "label", "source", "origin", "writer"]
_ENCODED = pa.schema(
    [
        *map(schemas.NORMALIZED.field, _CARRIED),
        *map(schemas.SPLITS.field, ["duplicate_group", "leaked"]),
        ("png", pa.binary()),
        ("first_shard", pa.int32()),
        ("shards", pa.int32()),
    ]
)


def plan(dataset: Dataset) -> Provenance:
    return Provenance(
        settings={
            "spec": dataset.spec,
            "split": dataset.split,
            "sources": {source.name: _stated(source) for source in dataset.sources},
        },
        inputs={"corrections": digest(listed)} if (listed := _listed(dataset)) else {},
        code=code_digest("steps/publish.py", "steps/corrections.py", "hub", "imaging", "catalog/licenses.py"),
    )


def publish(dataset: Dataset, lake: Lake, engine: Engine) -> bool:
    """Write `published/<dataset>`, unless it is up to date. Returns whether it did."""
    table, stamp = lake.published(dataset.name), lake.stamp(dataset.name)
    raw = {source.name: lake.raw(source.name).manifest() for source in dataset.sources}
    normalized = normalize.current(dataset, lake)
    splits = split.current(dataset, lake, normalized)
    read = {f"raw/{name}": manifest.digest for name, manifest in raw.items()}
    provenance = plan(dataset).reading(read | {"normalized": normalized.digest, "splits": splits.digest})

    def stamp_for(manifest: Manifest[PublishedFacts]) -> bytes:
        return f'{{"fingerprint": "{provenance.fingerprint}", "digest": "{manifest.digest}"}}\n'.encode()

    with table.tidy():
        old = table.find()
        if old and stamp.exists() and stamp.read() == stamp_for(old) and table.is_whole(old):
            return False
        facts = _facts(dataset, raw, normalized.facts, splits)
        corrections = Corrections.read(dataset.corrections, facts.names) if dataset.corrections else None
        job = _Job(lake, facts, normalized.facts, _outputs(splits.facts, normalized.facts.size), corrections)

        rows = tasks.spread(
            engine.spark, list(zip(normalized.part(), splits.part(), strict=True)), job.encode, _ENCODED
        )
        shard = F.col("first_shard") + F.pmod(F.xxhash64("id"), F.col("shards")).cast("int")
        rows = rows.withColumn("shard", shard).drop("first_shard", "shards")
        written = tasks.for_each_shard(rows, len(job.outputs), job.write, _Written)
        if corrections:
            corrections.require_one_row_each(Counter(id for result in written for id in result.corrected))

        shards = [result.shard for result in written] + list(_verification(dataset, lake, raw))
        files = {path: sha256 for result in written for path, sha256 in result.pictures.items()}
        table.require(shards)
        # The card comes last of these. It is the commit point for `load_dataset`, as the manifest is for us.
        for path, data in documents(facts, shards, list(files)).items():
            (table.folder / path).write(data)
            files[path] = hashlib.sha256(data).hexdigest()
        stamp.write(stamp_for(table.commit(facts, shards, files=files)))
    return True


class _Written(BaseModel):
    shard: Shard
    pictures: dict[str, str]
    corrected: list[str]


def _outputs(splits: SplitFacts, size: int) -> list[tuple[str, str]]:
    """The source and side of each shard to write. A config is a choice of whole shards, so none is stored twice."""
    return [
        (source, side)
        for source, summary in splits.sources.items()
        for side, rows in summary.rows.items()
        for _ in range(math.ceil(rows * size * size / SHARD_PIXELS))
    ]


@dataclass(frozen=True)
class _Job:
    lake: Lake
    facts: PublishedFacts
    classes: NormalizedFacts
    outputs: list[tuple[str, str]]
    corrections: Corrections | None

    def encode(self, twins: tuple[Shard, Shard]) -> Iterator[pa.Table]:
        rows = self.lake.normalized(self.facts.name).read(twins[0])
        flags = self.lake.splits(self.facts.name).read(twins[1])
        assert rows["id"].equals(flags["id"]), "the split table does not line up with the normalized one"
        size, source = self.classes.size, twins[0].source
        images = (np.frombuffer(pixels, np.uint8).reshape(size, size) for pixels in rows["pixels"].to_pylist())
        sides = flags["side"].to_pylist()
        first = {side: self.outputs.index((source, side)) for side in set(sides)}
        count = {side: self.outputs.count((source, side)) for side in first}
        yield pa.table(
            {name: rows[name] for name in _CARRIED}
            | {name: flags[name] for name in ("duplicate_group", "leaked")}
            | {
                "png": [gray.encode_png(image) for image in images],
                "first_shard": [first[side] for side in sides],
                "shards": [count[side] for side in sides],
            }
        )

    def write(self, number: int, rows: pa.Table) -> _Written:
        source, side = self.outputs[number]
        rows = features.in_release_order(rows).combine_chunks()
        png, labels = rows["png"].chunk(0), rows["label"]
        columns = {name: rows[name] for name in rows.column_names}
        columns["image"] = pa.StructArray.from_arrays([png, pa.nulls(len(rows), pa.string())], ["bytes", "path"])
        if self.facts.spec.labels == "symbols":
            symbols = self.classes.symbol_ids or [None] * len(self.classes.names)
            columns["symbol_id"] = pa.array(symbols, pa.int32()).take(labels)
        if self.facts.spec.labels == "language-digit":
            columns["digit"] = labels.to_numpy() % 10
            columns["language"] = pa.array(self.classes.languages).take(pc.divide(labels, 10))
        if self.facts.spec.folds:
            columns["fold"] = pa.repeat(int(side.removeprefix("fold-")), len(rows))
        corrected: list[str] = []
        if self.corrections and self.facts.corrections:
            suggested, corrected = self.corrections.apply(rows["id"].to_pylist(), labels.to_pylist())
            columns["suggested_label"] = suggested
            columns["suggested_by"] = [None if label is None else self.facts.corrections.credit for label in suggested]
        schema = features.schema(self.facts)
        published = pa.table({name: columns[name] for name in schema.names}).cast(schema)

        table = self.lake.published(self.facts.name)
        stem = f"data/{source}/{side}-{number - self.outputs.index((source, side)):05d}"
        is_first = number == 0 or self.outputs[number - 1][0] != source
        return _Written(
            shard=table.write(published, stem, source, side=side, **_PARQUET),
            pictures=self._picture(source, labels.to_numpy(), png) if is_first else {},
            corrected=corrected,
        )

    def _picture(self, source: str, labels: Any, png: pa.Array) -> dict[str, str]:
        """The first image of each class. One picture a source, so that a release without it shows none of it."""
        firsts = np.unique(labels, return_index=True)[1]
        shown = firsts[:: math.ceil(len(firsts) / PICTURE_CLASSES)]
        data = gray.encode_png(montage.tile([gray.decode(png[int(row)].as_py(), "dark") for row in shown], 20))
        return self.lake.published(self.facts.name).attach(data, f"samples/{source}", ".png")


def _verification(dataset: Dataset, lake: Lake, raw: dict[str, Manifest[RawFacts]]) -> Iterator[Shard]:
    """The verification task's tables of ids, as ingest wrote them."""
    for source, manifest in raw.items():
        for shard in manifest.shards:
            if shard.part.startswith("verification") and not manifest.facts.hides_names:
                rows = lake.raw(source).read(shard)
                yield lake.published(dataset.name).write(rows, f"data/{source}/{shard.part}", source, shard.part)


def _listed(dataset: Dataset) -> CorrectionsFacts | None:
    if (listed := dataset.corrections) is None:
        return None
    if listed.path.size() is None:
        raise LakeError(
            "there is no such file", "Correct `corrections.path`; it starts at the params file.", str(listed.path)
        )
    return CorrectionsFacts(credit=listed.credit, sha256=listed.path.sha256())


def _stated(source: Source) -> dict[str, Any]:
    """What params.yaml and the catalogue say of a source, for the card."""
    return {
        "about": source.about,
        "expected_rows": source.entry.total_rows,
        "own_address": bool(source.params.url),
        "resplit": source.resplit,
    } | source.params.model_dump(include={"partial", "max_rejected"})


def _facts(
    dataset: Dataset, raw: dict[str, Manifest[RawFacts]], normalized: NormalizedFacts, splits: Manifest[SplitFacts]
) -> PublishedFacts:
    def describe(source: Source) -> PublishedSource:
        read, label = raw[source.name].facts, next(iter(normalized.sources[source.name].labels))
        return PublishedSource(
            language=normalized.languages[label // 10] if normalized.languages else source.about.language,
            ink=read.ink,
            copy_read=read.copy_read,
            accounts=read.accounts,
            split=splits.facts.sources[source.name],
            **_stated(source),
        )

    return PublishedFacts(
        name=dataset.name,
        spec=dataset.spec,
        seed=dataset.split.seed,
        test_share=dataset.split.test_share,
        names=normalized.names,
        sources={source.name: describe(source) for source in dataset.sources},
        corrections=_listed(dataset),
    )
