"""Near-duplicates, without comparing all pairs.

A tree of cuts, grown on a sample, sends each image's signature to a block of a few thousand, and to both sides of a cut
that it lies close to. Within a block, each image's nearest signatures are then compared pixel by pixel.
"""

import math
from collections.abc import Iterator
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
from hasy_lake.imaging.likeness import Vectors
from hasy_lake.lake.rows import images_in

MOST_DIFFERENCE = 0.1
LARGEST_SIDE = 64
"""Larger images are shrunk to this, so that a block fits in memory."""
_BLOCK_ROWS = 2000
_SAMPLE_PER_BLOCK = 40
_SPILL = 0.015
_REACH = 0.3
_CANDIDATES = 2
_AT_ONCE = 4096
_TASK_BYTES = 32 << 20

ROUTED = pa.schema([("block", pa.int32()), ("hash", pa.string()), ("signature", pa.binary()), ("pixels", pa.binary())])
_PAIRS = pa.schema([("hash1", pa.string()), ("hash2", pa.string()), ("difference", pa.float64())])

Rows = NDArray[np.intp]


def pairs(spark: SparkSession, images: Images, spill: Spill) -> DataFrame:
    """`hash1`, `hash2` and `difference`, of distinct images that are not blank."""
    rows, size = images.rows.total, min(images.size, LARGEST_SIDE)
    depth = max(0, math.ceil(math.log2(rows / _BLOCK_ROWS)))
    tree = None
    if depth:
        every = max(1, rows // (_SAMPLE_PER_BLOCK << depth))
        sample = tasks.arrays(spark, images.rows.shards, partial(_sample, images, every))
        tree = _grow(np.unique(np.concatenate(sample), axis=0), depth)
    routed = tasks.spread(
        spark, images.rows.shards, lambda number: spill.put(_route(images, tree, number)), spill.schema
    )
    found = tasks.by_group(
        routed,
        "block",
        math.ceil(rows * size**2 / _TASK_BYTES),
        lambda block: _compare(size, spill.take(block)),
        _PAIRS,
    )
    return found.groupBy("hash1", "hash2").agg(F.round(F.min("difference"), 3).alias("difference"))


def _sample(images: Images, every: int, number: int) -> Vectors:
    return likeness.signatures(shrunk(images.read(number)[1][::every], LARGEST_SIDE))


@dataclass(frozen=True)
class _Cut:
    direction: Vectors
    at: float
    halves: tuple["_Cut | None", "_Cut | None"]


def _grow(sample: Vectors, depth: int) -> _Cut | None:
    """Each cut halves its part across the direction in which that spreads most, where the fewest images lie near it."""
    if not depth or len(sample) < 4:
        return None
    direction = np.linalg.eigh(np.cov(sample.T))[1][:, -1].astype(np.float32)
    along = sample @ direction
    middle = float(np.median(along))
    return _Cut(
        direction, middle, (_grow(sample[along < middle], depth - 1), _grow(sample[along >= middle], depth - 1))
    )


def _blocks(cut: _Cut | None, signatures: Vectors, rows: Rows, number: int = 1) -> Iterator[tuple[int, Rows]]:
    if cut is None or not len(rows):
        yield number, rows
        return
    along = signatures[rows] @ cut.direction - cut.at
    yield from _blocks(cut.halves[0], signatures, rows[along < _SPILL], 2 * number)
    yield from _blocks(cut.halves[1], signatures, rows[along > -_SPILL], 2 * number + 1)


def _route(images: Images, tree: _Cut | None, number: int) -> Iterator[pa.Table]:
    rows, light = images.read(number, ["duplicate_group"])
    light = shrunk(light, LARGEST_SIDE)
    # One image that fills half a dataset is sent once a shard.
    distinct = _firsts(rows["duplicate_group"])
    distinct = distinct[~is_blank(light[distinct])]
    for start in range(0, len(distinct), _AT_ONCE):
        chosen = distinct[start : start + _AT_ONCE]
        signatures = likeness.signatures(light[chosen])
        numbers, members = zip(*_blocks(tree, signatures, np.arange(len(chosen))), strict=True)
        sent = np.concatenate(members)
        yield pa.table(
            {
                "block": np.repeat(numbers, list(map(len, members))),
                "hash": rows["duplicate_group"].take(chosen[sent]),
                "signature": [signature.tobytes() for signature in signatures[sent]],
                "pixels": [image.tobytes() for image in light[chosen[sent]]],
            }
        )


def _compare(size: int, block: pa.Table) -> pa.Table:
    block = block.take(_firsts(block["hash"]))
    signatures = np.frombuffer(b"".join(block["signature"].to_pylist()), np.float32).reshape(len(block), -1)
    candidates = np.unique(np.sort(np.concatenate(list(_candidates(signatures))), axis=1), axis=0)
    light = images_in(block["pixels"], size)
    parts = np.array_split(candidates, 1 + len(candidates) // 256)
    differences = np.concatenate([likeness.differences(light[part[:, 0]], light[part[:, 1]]) for part in parts])
    first, second = candidates[differences < MOST_DIFFERENCE].T
    return pa.table(
        [
            block["hash"].take(first),
            block["hash"].take(second),
            differences[differences < MOST_DIFFERENCE].astype(float),
        ],
        _PAIRS,
    )


def _candidates(signatures: Vectors) -> Iterator[Rows]:
    """A block that no cut could part is taken a window at a time, so the work stays in proportion to the rows."""
    order = np.argsort(signatures[:, signatures.var(axis=0).argmax()], kind="stable")
    for start in range(0, len(order), _AT_ONCE // 2):
        own, others = order[start : start + _AT_ONCE // 2], order[max(0, start - _AT_ONCE) : start + _AT_ONCE * 3 // 2]
        cosines, places = signatures[own] @ signatures[others].T, np.arange(len(own))
        cosines[places, places + min(start, _AT_ONCE)] = -1
        for _ in range(_CANDIDATES):
            nearest = cosines.argmax(axis=1)
            yield np.stack([own, others[nearest]], axis=1)[cosines[places, nearest] > 1 - _REACH**2 / 2]
            cosines[places, nearest] = -1


def _firsts(hashes: pa.ChunkedArray) -> Rows:
    """A row for each hash, in the order of the hashes."""
    return np.unique(np.array(hashes.to_pylist()), return_index=True)[1]
