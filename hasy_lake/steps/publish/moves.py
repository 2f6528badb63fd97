"""Noticing that a build puts rows into another split or fold than the one in which it had published them."""

import json
import logging
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import as_parquet
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import PublishedSummary
from hasy_lake.lake.table import Table
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

_PLACES = pa.schema([("id", pa.string()), ("split", pa.string()), ("file", pa.string())])


def warn_of_moves(
    spark: SparkSession, dataset: Dataset, table: Table[PublishedSummary], contents: Contents, folder: Location
) -> None:
    """Compare `contents` with the version that they are about to replace, and warn if any row has moved.

    The earlier split is then saved in `folder`, as a file for `split.pin`, since it would otherwise be lost.
    """
    try:
        old = table.find()
    except LakeError:  # A damaged version says nothing of where its rows were.
        return
    if old is None:
        return
    new = table.uncommitted(contents)
    # A shard that is in both versions holds the same rows in the same split, so only the others are read.
    gone, added = (_not_in(one, other) for one, other in ((old, new), (new, old)))
    if not (gone and added):
        return
    before = _places(spark, old, gone).toDF("old_id", "old_split", "old_file")
    after = _places(spark, new, added)
    # A row is known by its id, or by its file: ids gain a folder when a second batch arrives beside the first.
    by_id, by_file = (before.join(after, F.col(f"old_{key}") == F.col(key)) for key in ("id", "file"))
    rows = by_id.union(by_file.where(F.col("old_id") != F.col("id")))
    moved = rows.where(F.col("old_split") != F.col("split"))
    count, into_test, renamed = moved.agg(
        F.count("*"), F.count_if(F.col("split") == "test"), F.count_if(F.col("old_id") != F.col("id"))
    ).collect()[0]
    if not count:
        return

    cause = f"{count:,} of its published rows have moved to another split or fold"
    if into_test:
        cause += f", {into_test:,} of them into test"
    advice = []
    if renamed:
        advice.append("Their ids have changed, which `hasy-lake diff` shows, and the draw follows the ids.")
    elif old.summary.spec.folds == dataset.spec.folds:
        file = folder / f"{dataset.name}-{old.manifest.digest[:8]}.parquet"
        places = (rows.select(["id", "split"]) for shard in old.manifest.part() for rows in _read(old, shard))
        file.write(as_parquet(pa.concat_tables(places)))
        advice.append(
            f"To put them back, set `split: {{pin: {json.dumps(str(file))}}}` under `datasets.{dataset.name}`."
        )
    if not dataset.split.stable:
        advice.append("With `stable: true` under `split`, new rows move no others.")
    log.warning(
        "%s: %s, so an earlier model may have seen its new test rows. %s", dataset.name, cause, " ".join(advice)
    )


def _not_in(one: Snapshot[PublishedSummary], other: Snapshot[PublishedSummary]) -> list[Shard]:
    paths = {shard.path for shard in other.manifest.shards}
    return [shard for shard in one.manifest.part() if shard.path not in paths]


def _places(spark: SparkSession, version: Snapshot[PublishedSummary], shards: Sequence[Shard]) -> DataFrame:
    return tasks.spread(spark, shards, partial(_read, version), _PLACES)


def _read(version: Snapshot[PublishedSummary], shard: Shard) -> Iterator[pa.Table]:
    """Yield each row's id, split and file. A damaged shard gives none, since this build is what mends it."""
    try:
        rows = version.read(shard, ["id", "source", "origin"])
    except LakeError:
        return
    file = pc.binary_join_element_wise(rows["source"], rows["origin"], "/")
    yield pa.table([rows["id"], pa.repeat(shard.assignment, len(rows)), file], _PLACES)
