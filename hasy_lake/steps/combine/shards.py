"""The work of combine. A task copies one shard of one parent, with the labels of the combined dataset."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession

from hasy_lake.engine import tasks
from hasy_lake.errors import LakeError
from hasy_lake.lake import schemas
from hasy_lake.lake.columns import STATED
from hasy_lake.lake.joining import joint_columns
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.rows import DatasetRows, RowFiles, RowShard
from hasy_lake.lake.summaries import NormalizedSource, NormalizedSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.reuse import Reuse, TaskResult

_COPIED = ["id", "source", "origin", *(column.name for column in STATED), "content_hash", "pixels", "line_width"]


class _Written(TaskResult):
    """What one task has written. It has no shard if earlier parents have all of its rows."""

    labels: Counter[int] = Counter()
    assignments: Counter[str] = Counter()


def combine(
    spark: SparkSession, parents: Mapping[str, DatasetRows], table: Table[NormalizedSummary], reuse: Reuse
) -> Contents:
    """Write the rows of several datasets as one normalized table.

    Classes of one name become one class, and the first parent's keep their numbers. A row that is in two parents is
    taken from the first. Each row's assignment in its parent is stored as its `official_split`, even if it is a fold.
    """
    names = list(dict.fromkeys(name for rows in parents.values() for name in rows.names))
    labels = {name: label for label, name in enumerate(names)}
    kinds = {parent: (rows.normalized.summary.stated, _from_sources(rows)) for parent, rows in parents.items()}
    stated, carried = joint_columns(kinds)
    copies: list[_Task] = []
    earlier: defaultdict[str, list[tuple[str, Shard]]] = defaultdict(list)
    for parent, rows in parents.items():
        renumbered = rows.target.renumbered(labels)
        for shard in map(rows.shard, rows.shards):
            copies.append(
                _Task(parent, shard, list(rows.carried), stated, renumbered, list(earlier[shard.split.source]))
            )
        for split in rows.splits.manifest.shards:
            earlier[split.source].append((parent, split))
    files = {parent: rows.files for parent, rows in parents.items()}

    def run(undone: list[_Task]) -> list[_Written]:
        return tasks.for_each(spark, undone, lambda task: task.run(files, table), _Written)

    written = reuse.results(copies, run, _Written)

    by_source: defaultdict[str, list[_Written]] = defaultdict(list)
    for result in written:
        for shard_written in result.shards:
            by_source[shard_written.source].append(result)
    summary = NormalizedSummary(
        size=next(iter(parents.values())).normalized.summary.size,
        names=names,
        symbol_ids=[],
        languages=[],
        stated=stated,
        columns=carried,
        sources={source: _describe(source, results, parents) for source, results in by_source.items()},
    )
    return Contents(summary, [shard for result in written for shard in result.shards], task_results=reuse.to_keep)


@dataclass(frozen=True)
class _Task:
    """The copying of one shard of one parent, with all that decides its result."""

    parent: str
    shard: RowShard
    carried: list[str]
    """The parent's columns that not every dataset has."""
    stated: list[str]
    """The optional columns of the combined dataset, which the parent may lack."""
    renumbered: list[int]
    """The label in the combined dataset of each of the parent's labels."""
    earlier: list[tuple[str, Shard]]
    """The split shards of the same source in the parents before this one, each with its parent's name."""

    def run(self, files: Mapping[str, RowFiles], table: Table[NormalizedSummary]) -> _Written:
        original = self.shard.normalized
        schema = schemas.normalized_with(self.stated)
        same = [name for name in _COPIED if name in schema.names]
        rows = self.shard.read(files[self.parent], [*same, "label", "side", *self.carried])
        for parent, split in self.earlier:
            rows = rows.filter(pc.invert(pc.is_in(rows["id"], files[parent].splits.read(split, ["id"])["id"])))
        if not len(rows):
            return _Written()

        renumbered = pa.array(self.renumbered, pa.int32())
        carried = {name: rows[name] for name in self.carried}
        if "given_label" in carried:
            carried["given_label"] = renumbered.take(carried["given_label"])
        columns = {name: rows[name] for name in same}
        columns |= {name: carried.pop(name, pa.nulls(len(rows))) for name in self.stated}
        columns |= {
            "label": renumbered.take(rows["label"]),
            "official_split": rows["side"],
            "official_fold": pa.nulls(len(rows), pa.int32()),
            "columns": list(map(_packed, pa.table(carried).to_pylist())) if carried else pa.nulls(len(rows), "string"),
        }
        copied = pa.table(columns, schema)
        # The name starts as the parent's shard's does, since that is how `keep` finds a row's raw shard.
        stem = f"{original.stem}-from-{self.parent}"
        shard = table.write(copied, stem, original.source, batch=original.batch, use_dictionary=False)
        return _Written(
            shards=[shard], labels=Counter(copied["label"].to_pylist()), assignments=Counter(rows["side"].to_pylist())
        )


def _packed(cells: Mapping[str, object]) -> str:
    """Store carried values as a normalized table does: as texts, in one JSON object."""
    texts = {
        name: json.dumps(value) if isinstance(value, bool) else str(value)
        for name, value in cells.items()
        if value is not None
    }
    return json.dumps(texts, ensure_ascii=False)


def _from_sources(parent: DatasetRows) -> dict[str, str]:
    """Return the type of each column that a parent carries, apart from the optional ones."""
    return {name: kind for name, kind in parent.carried.items() if name not in parent.normalized.summary.stated}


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
        stated=before.stated,
    )
