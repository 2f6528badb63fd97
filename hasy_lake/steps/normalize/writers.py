"""The numbers under which a source's writers are published.

No number is made from a writer's name, because a hash of a name or a birth date is undone by trying them all.
"""

import hashlib
from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from natsort import natsort_keygen
from pyspark.sql import SparkSession

from hasy_lake.catalog.resolve import Source
from hasy_lake.engine import tasks
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.snapshot import Snapshot, TableFiles
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.pipeline.reuse import Reuse, TaskResult

_STABLE_DIGITS = 12
"""With so many digits, two of ten thousand writers share a number in one collection of twenty thousand."""


class _Row(NamedTuple):
    origin: str
    id: str
    is_copy: bool
    """Whether it is one of several identical samples in a private source. A further copy may change their ids."""


class _FirstRows(TaskResult):
    by_writer: dict[str, _Row]
    """Each writer's first row in a shard."""


class WriterNumbers(NamedTuple):
    """The published number of each of a source's writers, such as `madbase/w12`, by the writer's name."""

    in_source: dict[str, str]
    in_shard: dict[str, dict[str, str]]
    """The numbers that each raw shard may need, by its path. A task that is given no others outlasts new writers."""


def numbers_of(
    spark: SparkSession, source: Source, raw: Snapshot[RawSummary], stable: bool, reuse: Reuse
) -> WriterNumbers:
    """Number a source's writers.

    Writers are counted from 0, so a new writer may change the numbers of others. A `stable` number is a hash of the id
    of the writer's first row instead. It stays while that row does, and while their later files sort after it.
    """
    people = [writer for writer in raw.summary.writers if writer not in source.entry.shared_writers]
    shards = raw.manifest.part()
    if not (stable and people):
        counted = {writer: f"{source.name}/w{number}" for number, writer in enumerate(people)}
        return WriterNumbers(counted, {shard.path: counted for shard in shards})

    is_private = bool(raw.summary.first_ids)
    find = partial(tasks.for_each, spark, work=partial(_first_rows, raw.files, is_private), result=_FirstRows)
    # The results hold names, so those of a private source, which has no batches, are not kept.
    in_shards = reuse.results(shards, find, _FirstRows) if shards[0].batch else find(shards)
    candidates: defaultdict[str, list[_Row]] = defaultdict(list)
    for found in in_shards:
        for writer, row in found.by_writer.items():
            candidates[writer].append(row)
    numbers: dict[str, str] = {}
    taken: set[int] = set()
    for writer in people:
        id = min(candidates[writer], key=_in_order).id
        number = int.from_bytes(hashlib.sha256(id.encode()).digest()) % 10**_STABLE_DIGITS
        while number in taken:
            number += 1
        taken.add(number)
        numbers[writer] = f"{source.name}/w{number}"
    in_shard = {
        shard.path: {writer: numbers[writer] for writer in found.by_writer if writer in numbers}
        for shard, found in zip(shards, in_shards, strict=True)
    }
    return WriterNumbers(numbers, in_shard)


_natural = natsort_keygen()


def _in_order(row: _Row) -> tuple[bool, object, _Row]:
    """Order rows by their origins as a person would, with `batch-9` before `batch-10`, and copies last."""
    return row.is_copy, _natural(row.origin), row


def _first_rows(raw: TableFiles, is_private: bool, shard: Shard) -> _FirstRows:
    writers, origins, ids = raw.read(shard, ["writer", "origin", "id"]).to_pydict().values()
    # A private source's identical samples lie in one shard, and their ids differ only in a number after the hash.
    samples = [id.rpartition("/")[2].partition("-")[0] for id in ids] if is_private else ids
    copies = Counter(samples)
    rows: dict[str, list[_Row]] = {}
    for writer, origin, id, sample in zip(writers, origins, ids, samples, strict=True):
        if writer is not None:
            rows.setdefault(writer, []).append(_Row(origin, id, copies[sample] > 1))
    return _FirstRows(by_writer={writer: min(listed, key=_in_order) for writer, listed in rows.items()})
