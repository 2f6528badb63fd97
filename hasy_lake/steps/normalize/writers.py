"""The numbers under which a source's writers are published.

No number is made from a writer's name, because a hash of a name or a birth date is undone by trying them all.
"""

import hashlib

from natsort import natsort_keygen
from pydantic import BaseModel
from pyspark.sql import SparkSession

from hasy_lake.catalog.resolve import Source
from hasy_lake.engine import tasks
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary

_STABLE_DIGITS = 12
"""With so many digits, two of ten thousand writers share a number in one collection of twenty thousand."""


class _FirstRows(BaseModel):
    by_writer: dict[str, tuple[str, str]]
    """The origin and the id of each writer's first row in a shard."""


def numbers_of(spark: SparkSession, source: Source, raw: Snapshot[RawSummary], stable: bool) -> dict[str, str]:
    """Map each writer's name to their published number, such as `madbase/w12`.

    Writers are counted from 0, so a new writer may change the numbers of others. A `stable` number is a hash of the id
    of the writer's first row instead. It stays while that row does, and while their later files sort after it.
    """
    people = [writer for writer in raw.summary.writers if writer not in source.entry.shared_writers]
    if not (stable and people):
        return {writer: f"{source.name}/w{number}" for number, writer in enumerate(people)}

    in_shards = tasks.for_each(spark, raw.manifest.part(), lambda shard: _first_rows(raw, shard), _FirstRows)
    numbers: dict[str, str] = {}
    taken: set[int] = set()
    for writer in people:
        _, id = min((found.by_writer[writer] for found in in_shards if writer in found.by_writer), key=_in_order)
        number = int.from_bytes(hashlib.sha256(id.encode()).digest()) % 10**_STABLE_DIGITS
        while number in taken:
            number += 1
        taken.add(number)
        numbers[writer] = f"{source.name}/w{number}"
    return numbers


_natural = natsort_keygen()


def _in_order(row: tuple[str, str]) -> tuple[object, tuple[str, str]]:
    """Order rows by their origins as a person would, with `batch-9` before `batch-10`."""
    return _natural(row[0]), row


def _first_rows(raw: Snapshot[RawSummary], shard: Shard) -> _FirstRows:
    rows: dict[str, list[tuple[str, str]]] = {}
    for writer, origin, id in zip(*raw.read(shard, ["writer", "origin", "id"]).to_pydict().values(), strict=True):
        if writer is not None:
            rows.setdefault(writer, []).append((origin, id))
    return _FirstRows(by_writer={writer: min(listed, key=_in_order) for writer, listed in rows.items()})
