"""The work of combine. A task copies one shard of one parent, with the labels of the combined dataset."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel
from pyspark.sql import SparkSession

from hasy_lake.engine import tasks
from hasy_lake.errors import LakeError
from hasy_lake.labels.carried import common_type
from hasy_lake.lake import schemas
from hasy_lake.lake.columns import STATED
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.summaries import NormalizedSource, NormalizedSummary
from hasy_lake.lake.table import Table

_COPIED = ["id", "source", "origin", *(column.name for column in STATED), "content_hash", "pixels"]


class _Written(BaseModel):
    """What one task has written. It has no shard if earlier parents have all of its rows."""

    shard: Shard | None = None
    labels: Counter[int] = Counter()
    assignments: Counter[str] = Counter()


def combine(spark: SparkSession, parents: Mapping[str, DatasetRows], table: Table[NormalizedSummary]) -> Contents:
    """Write the rows of several datasets as one normalized table.

    Classes of one name become one class, and the first parent's keep their numbers. A row that is in two parents is
    taken from the first. Each row's assignment in its parent is stored as its `official_split`, even if it is a fold.
    """
    names = list(dict.fromkeys(name for rows in parents.values() for name in rows.names))
    work = _Work(parents, {name: label for label, name in enumerate(names)}, table)
    shards = [(parent, number) for parent, rows in parents.items() for number in rows.shards]
    written = tasks.for_each(spark, shards, lambda shard: work.copy(*shard), _Written)

    by_source: defaultdict[str, list[_Written]] = defaultdict(list)
    for result in written:
        if result.shard:
            by_source[result.shard.source].append(result)
    summary = NormalizedSummary(
        size=next(iter(parents.values())).normalized.summary.size,
        names=names,
        symbol_ids=[],
        languages=[],
        columns=_carried_columns(parents),
        sources={source: _describe(source, results, parents) for source, results in by_source.items()},
    )
    return Contents(summary, [result.shard for result in written if result.shard])


@dataclass(frozen=True)
class _Work:
    parents: Mapping[str, DatasetRows]
    labels: Mapping[str, int]
    """The number of each class in the combined dataset, by its name."""
    table: Table[NormalizedSummary]

    def copy(self, parent: str, number: int) -> _Written:
        stored = self.parents[parent]
        original = stored.normalized_shard(number)
        rows = stored.read(number, [*_COPIED, "label", "side", *stored.carried])
        for ids in self._ids_before(parent, original.source):
            rows = rows.filter(pc.invert(pc.is_in(rows["id"], ids)))
        if not len(rows):
            return _Written()

        renumbered = pa.array([self.labels[name] for name in stored.names], pa.int32())
        carried = {name: rows[name] for name in stored.carried}
        if "given_label" in carried:
            carried["given_label"] = renumbered.take(carried["given_label"])
        columns = {name: rows[name] for name in _COPIED} | {
            "label": renumbered.take(rows["label"]),
            "official_split": rows["side"],
            "official_fold": pa.nulls(len(rows), pa.int32()),
            "columns": list(map(_packed, pa.table(carried).to_pylist())) if carried else pa.nulls(len(rows), "string"),
        }
        copied = pa.table(columns, schemas.NORMALIZED)
        # The name starts as the parent's shard's does, since that is how `keep` finds a row's raw shard.
        stem = f"{original.stem}-from-{parent}"
        shard = self.table.write(copied, stem, original.source, batch=original.batch, use_dictionary=False)
        return _Written(
            shard=shard, labels=Counter(copied["label"].to_pylist()), assignments=Counter(rows["side"].to_pylist())
        )

    def _ids_before(self, parent: str, source: str) -> Iterator[pa.ChunkedArray]:
        """Yield the ids that the parents before this one have of a source, a shard at a time."""
        for name, earlier in self.parents.items():
            if name == parent:
                return
            for shard in earlier.splits.manifest.shards:
                if shard.source == source:
                    yield earlier.splits.read(shard, ["id"])["id"]


def _packed(cells: Mapping[str, object]) -> str:
    """Store carried values as a normalized table does: as texts, in one JSON object."""
    texts = {
        name: json.dumps(value) if isinstance(value, bool) else str(value)
        for name, value in cells.items()
        if value is not None
    }
    return json.dumps(texts, ensure_ascii=False)


def _carried_columns(parents: Mapping[str, DatasetRows]) -> dict[str, str]:
    """Give each column that any parent carries the one type that holds its values in all of them."""
    types: defaultdict[str, set[str]] = defaultdict(set)
    for rows in parents.values():
        for name, kind in rows.carried.items():
            types[name].add(kind)
    return {name: common_type(kinds) for name, kinds in types.items()}


def _describe(source: str, written: list[_Written], parents: Mapping[str, DatasetRows]) -> NormalizedSource:
    summaries = {name: rows.normalized.summary.sources for name, rows in parents.items()}
    (first, before), *others = ((name, sources[source]) for name, sources in summaries.items() if source in sources)
    for name, other in others:
        if other.writers != before.writers:
            cause = f"{first} and {name} number the writers of {source} differently"
            raise LakeError(cause, "Give both the same `split.stable`.")
    return NormalizedSource(
        labels=dict(sorted(sum((result.labels for result in written), Counter[int]()).items())),
        writers=before.writers,
        splits=dict(sorted(sum((result.assignments for result in written), Counter[str]()).items())),
        folds={},
    )
