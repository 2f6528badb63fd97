"""Noticing that a build puts rows into another split or fold than the one in which it had published them."""

import json
import logging
from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as F

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import as_parquet, read_parquet
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.snapshot import Snapshot, TableFiles
from hasy_lake.lake.summaries import PublishedSummary
from hasy_lake.lake.table import Table
from hasy_lake.storage import Location

log = logging.getLogger(__name__)

_PLACES = pa.schema([("id", pa.string()), ("split", pa.string()), ("image", pa.string())])
_IDS = pa.schema([("id", pa.string())])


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
    before, after = _places(spark, old, gone), _places(spark, new, added)
    if dataset.pin and (advised := folder / dataset.pin.name).exists():
        # An earlier warning advised this pin, so the rows that it names have been put back on purpose.
        pinned = tasks.spread(spark, [advised], lambda file: [read_parquet(file)], _IDS)
        before, after = (places.join(pinned, "id", "left_anti") for places in (before, after))
    count, into_test, renamed = _count_moves(before, after)
    if not count:
        return

    cause = f"{count:,} of its published rows have moved to another split or fold"
    if into_test:
        cause += f", {into_test:,} of them into test"
    advice = []
    if renamed:
        advice.append(
            f"For {renamed:,} of them the ids have changed, and the draw follows the ids. "
            "Add samples without renaming or renumbering others."
        )
    if renamed < count and old.summary.spec.folds == dataset.spec.folds:
        file = folder / f"{dataset.name}-{old.manifest.digest[:8]}.parquet"
        places = (rows.select(["id", "split"]) for shard in old.manifest.part() for rows in _read(old, shard))
        file.write(as_parquet(pa.concat_tables(places)))
        advice.append(
            f"To put {'the rest' if renamed else 'them'} back, set `split: {{pin: {json.dumps(str(file))}}}` "
            f"under `datasets.{dataset.name}`, or add that `pin` to the `split` that it has."
        )
    if not dataset.split.stable:
        advice.append("With `split: {stable: true}` at the top of the params file, new rows move no others.")
    log.warning(
        "%s: %s, so an earlier model may have seen its new test rows. %s", dataset.name, cause, " ".join(advice)
    )


def _count_moves(before: DataFrame, after: DataFrame) -> Row:
    """Count the rows that have moved, those of them that are now in test, and those that have another id.

    A row is known by its id, and also by its image, since an id that is a row's number may pass to another sample.
    """
    same_id = after.join(before.select("id", F.col("split").alias("earlier")), "id")
    by_id = same_id.where(F.col("earlier") != F.col("split")).select("id", "split", F.lit(False).alias("is_renamed"))
    left = before.join(after, ["id", "image"], "left_anti")
    arrived = after.join(before, ["id", "image"], "left_anti").join(left, "image", "left_semi")
    by_image = arrived.join(left, ["image", "split"], "left_anti").select(
        "id", "split", F.lit(True).alias("is_renamed")
    )
    moved = by_id.union(by_image).groupBy("id", "split").agg(F.max("is_renamed").alias("is_renamed"))
    return moved.agg(F.count("*"), F.count_if(F.col("split") == "test"), F.count_if("is_renamed")).collect()[0]


def _not_in(one: Snapshot[PublishedSummary], other: Snapshot[PublishedSummary]) -> list[Shard]:
    paths = {shard.path for shard in other.manifest.shards}
    return [shard for shard in one.manifest.part() if shard.path not in paths]


def _places(spark: SparkSession, version: Snapshot[PublishedSummary], shards: Sequence[Shard]) -> DataFrame:
    return tasks.spread(spark, shards, partial(_read, version.files), _PLACES)


def _read(version: TableFiles, shard: Shard) -> Iterator[pa.Table]:
    """Yield each row's id, split and image's hash. A damaged shard gives none, since this build is what mends it."""
    try:
        rows = version.read(shard, ["id", "source", "duplicate_group"])
    except LakeError:
        return
    image = pc.binary_join_element_wise(rows["source"], rows["duplicate_group"], "/")
    yield pa.table([rows["id"], pa.repeat(shard.assignment, len(rows)), image], _PLACES)
