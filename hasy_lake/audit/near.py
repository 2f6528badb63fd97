"""Finding near-duplicates without comparing all pairs of images.

Each image has a signature, a short vector that is similar for similar images. A tree of cuts, grown on a sample of the
signatures, sends each image to a block of a few thousand. An image that lies close to a cut goes to both of its sides.
Within a block, each image is then compared pixel by pixel with those whose signatures are nearest to its own.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from hasy_lake.audit.images import Images, is_blank, shrunk
from hasy_lake.engine import tasks
from hasy_lake.engine.spill import Spill
from hasy_lake.imaging import likeness
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.likeness import Vectors
from hasy_lake.lake.matrices import as_column, as_matrix
from hasy_lake.lake.rows import images_in

MOST_DIFFERENCE = 0.1
"""Two images are near-duplicates when `likeness.differences` gives less than this."""
LARGEST_SIDE = 64
"""Larger images are shrunk to this, so that a block fits in memory."""
_BLOCK_ROWS = 2000
"""The tree is made deep enough for a block to hold about this many images, or fewer."""
_SAMPLE_PER_BLOCK = 40
"""The tree is grown on a sample with about this many images for each block."""
_CUT_MARGIN = 0.015
"""A signature that is closer than this to a cut goes to both of its sides."""
_REACH = 0.3
"""Two images are compared only if their signatures are closer than this."""
_CANDIDATES = 2
"""The number of nearest signatures that each image is compared with."""
_AT_ONCE = 4096
"""The number of images that a task works on at a time, which bounds its memory."""
_TASK_BYTES = 32 << 20
"""About how many bytes of pixels one task compares."""
_FEWEST_TASKS = 8

ROUTED = pa.schema([("block", pa.int32()), ("hash", pa.string()), ("signature", pa.binary()), ("pixels", pa.binary())])
"""The schema of an image on its way to a block."""
_PAIRS = pa.schema([("hash1", pa.string()), ("hash2", pa.string()), ("difference", pa.float64())])

Rows = NDArray[np.intp]
"""Row numbers."""


def pairs(spark: SparkSession, images: Images, spill: Spill) -> DataFrame:
    """Return the pairs of near-duplicates as `hash1`, `hash2` and `difference`. Blank images are left out."""
    rows = images.rows.total
    size = min(images.size, LARGEST_SIDE)
    depth = max(0, math.ceil(math.log2(rows / _BLOCK_ROWS)))
    tree = None
    if depth:
        # A tree of this depth has 2 ** depth blocks.
        stride = max(1, rows // (_SAMPLE_PER_BLOCK << depth))
        sample = tasks.arrays(spark, images.rows.shards, partial(_sample, images, stride))
        tree = _grow_tree(np.unique(np.concatenate(sample), axis=0), depth)
    # A task takes many blocks at once. Fetching each alone would open every spilled file once for each block.
    task_count = max(_FEWEST_TASKS, math.ceil(rows * size**2 / _TASK_BYTES))
    route = partial(_route, images, tree, task_count)
    routed = tasks.spread(spark, images.rows.shards, lambda number: spill.put(route(number)), spill.schema)
    routed = routed.withColumn("task", F.pmod("block", F.lit(task_count)).cast("int"))
    block_pairs = tasks.by_group(
        routed, "task", task_count, lambda group: _compare_blocks(size, spill.take(group)), _PAIRS
    )
    return block_pairs.groupBy("hash1", "hash2").agg(F.round(F.min("difference"), 3).alias("difference"))


def _sample(images: Images, stride: int, number: int) -> Vectors:
    """Return the signatures of one image in every `stride`, from the shard with this number."""
    return likeness.signatures(shrunk(images.read(number)[1][::stride], LARGEST_SIDE))


@dataclass(frozen=True)
class _Cut:
    """A node of the tree: a plane across `direction`, and the further cuts below and above it."""

    direction: Vectors
    at: float
    halves: tuple["_Cut | None", "_Cut | None"]


def _grow_tree(sample: Vectors, depth: int) -> _Cut | None:
    """Return a tree of `depth` levels of cuts that part the sample evenly.

    Each cut halves its part across the direction in which the part spreads most, where the fewest images lie near it.
    """
    if not depth or len(sample) < 4:
        return None
    # The last eigenvector has the largest eigenvalue, so it is the direction of the widest spread.
    direction = np.linalg.eigh(np.cov(sample.T))[1][:, -1].astype(np.float32)
    along = sample @ direction
    middle = float(np.median(along))
    return _Cut(
        direction,
        middle,
        (_grow_tree(sample[along < middle], depth - 1), _grow_tree(sample[along >= middle], depth - 1)),
    )


def _blocks(cut: _Cut | None, signatures: Vectors, rows: Rows, number: int = 1) -> Iterator[tuple[int, Rows]]:
    """Yield the number of each block under a cut, with those of `rows` that fall into it.

    `number` is the cut's own. The root is 1, and the halves of the cut n are 2n and 2n + 1.
    """
    if cut is None or not len(rows):
        yield number, rows
        return
    along = signatures[rows] @ cut.direction - cut.at
    yield from _blocks(cut.halves[0], signatures, rows[along < _CUT_MARGIN], 2 * number)
    yield from _blocks(cut.halves[1], signatures, rows[along > -_CUT_MARGIN], 2 * number + 1)


def _route(images: Images, tree: _Cut | None, task_count: int, number: int) -> Iterator[pa.Table]:
    """Yield the distinct images of one shard as `ROUTED` rows, each once for every block that it falls into.

    They come as one table, in which each task's rows lie together. Every task reads from every spilled table, and once
    those outgrow the memory, scattered rows would make each task read them all from the disk.
    """
    rows, light = images.read(number, ["duplicate_group"])
    light = shrunk(light, LARGEST_SIDE)
    # Copies are left out, so an image that fills half of a dataset is sent only once from each shard.
    distinct = _distinct_rows(rows["duplicate_group"])
    distinct = distinct[~is_blank(light[distinct])]
    if not len(distinct):
        return
    starts = range(0, len(distinct), _AT_ONCE)
    signatures = np.concatenate([likeness.signatures(light[distinct[start : start + _AT_ONCE]]) for start in starts])
    numbers, members = zip(*_blocks(tree, signatures, np.arange(len(distinct))), strict=True)
    blocks = np.repeat(numbers, list(map(len, members)))
    by_task = np.argsort(blocks % task_count, kind="stable")
    sent = np.concatenate(members)[by_task]
    yield pa.table(
        {
            "block": blocks[by_task],
            "hash": rows["duplicate_group"].take(distinct[sent]),
            "signature": as_column(signatures[sent]),
            "pixels": as_column(light[distinct[sent]].reshape(len(sent), -1)),
        }
    )


def _compare_blocks(size: int, routed: pa.Table) -> pa.Table:
    """Return the pairs of near-duplicates within each of the blocks that these `ROUTED` rows fall into."""
    blocks = routed["block"].to_numpy()
    routed = routed.combine_chunks()
    return pa.concat_tables(_compare(size, routed.filter(blocks == number)) for number in np.unique(blocks))


def _compare(size: int, block: pa.Table) -> pa.Table:
    """Return the pairs of near-duplicates within one block."""
    block = block.take(_distinct_rows(block["hash"]))
    signatures = as_matrix(block["signature"], np.float32)
    # Each pair is put in ascending order, so that one which both of its images found is compared once.
    candidates = np.unique(np.sort(np.concatenate(list(_candidates(signatures))), axis=1), axis=0)
    light = images_in(block["pixels"], size)
    # Most candidates are far apart, which a quick bound shows.
    candidates = candidates[_measure(likeness.least_differences, light, candidates) < MOST_DIFFERENCE]
    differences = _measure(likeness.differences, light, candidates)
    is_near = differences < MOST_DIFFERENCE
    first, second = candidates[is_near].T
    return pa.table([block["hash"].take(first), block["hash"].take(second), differences[is_near].astype(float)], _PAIRS)


def _measure(measure: Callable[[Pixels, Pixels], Vectors], light: Pixels, pairs: Rows) -> Vectors:
    """Apply a measure to pairs of row numbers, so few at a time that their images stay in the processor's cache."""
    parts = np.array_split(pairs, 1 + len(pairs) // 256)
    return np.concatenate([measure(light[part[:, 0]], light[part[:, 1]]) for part in parts])


def _candidates(signatures: Vectors) -> Iterator[Rows]:
    """Yield pairs of row numbers: each image with those whose signatures are nearest to its own.

    The signatures are sorted, and each window of them is compared only with the signatures around it. So the work stays
    in proportion to the rows, even in a large block that no cut could part.
    """
    order = np.argsort(signatures[:, signatures.var(axis=0).argmax()], kind="stable")
    for start in range(0, len(order), _AT_ONCE // 2):
        window = order[start : start + _AT_ONCE // 2]
        around = order[max(0, start - _AT_ONCE) : start + _AT_ONCE * 3 // 2]
        cosines = signatures[window] @ signatures[around].T
        places = np.arange(len(window))
        cosines[places, places + min(start, _AT_ONCE)] = -1  # An image is not its own candidate.
        for _ in range(_CANDIDATES):
            nearest = cosines.argmax(axis=1)
            # Two unit vectors at the distance d have the cosine 1 - d**2 / 2.
            yield np.stack([window, around[nearest]], axis=1)[cosines[places, nearest] > 1 - _REACH**2 / 2]
            cosines[places, nearest] = -1  # The next round then finds the next nearest.


def _distinct_rows(hashes: pa.ChunkedArray) -> Rows:
    """Return the number of the first row with each hash, in the order of the hashes."""
    return np.unique(np.array(hashes.to_pylist()), return_index=True)[1]
