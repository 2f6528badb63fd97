"""Which rows are published together. A group of rows has shards of its own, so a change rewrites only its group's.

A source that was read whole is one group. One that was read in batches has a group for each run of batches.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hasy_lake.lake.rows import DatasetRows, RowShard
from hasy_lake.lake.shapes import Shape
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import PublishedSummary, RawSummary
from hasy_lake.pipeline.boundaries import runs_of
from hasy_lake.steps.publish import kept

SHARD_PIXELS = 128 << 20
"""The most pixels in one published shard. Each byte that `keep` adds counts as a pixel."""
GROUP_PIXELS = 32 << 20
"""The most pixels in a group that has several batches."""


@dataclass(frozen=True)
class Input:
    """One shard of a dataset's rows, and the raw shard that `keep` takes their samples from, if it takes any."""

    rows: RowShard
    released: kept.Released | None


@dataclass(frozen=True)
class Group:
    """Rows of one source that are published in shards of their own."""

    source: str
    name: str | None
    """The group's name within the source, or None if it has all of the source's rows."""
    inputs: list[Input]
    shard_counts: dict[str, int]
    """The number of shards for each assignment. A config is a choice of whole shards, so no row is stored twice."""

    def stem(self, assignment: str, number: int) -> str:
        name = f"{assignment}-{self.name}" if self.name else assignment
        return f"data/{self.source}/{name}-{number:05d}"


def groups_of(
    summary: PublishedSummary, stored: DatasetRows, raw: Mapping[str, Snapshot[RawSummary]]
) -> Iterator[Group]:
    """Divide a dataset's rows into groups, in the order of its sources."""
    by_source: defaultdict[str, list[RowShard]] = defaultdict(list)
    for rows in map(stored.shard, stored.shards):
        by_source[rows.split.source].append(rows)
    for name, source in summary.sources.items():
        released = kept.released_by_stem(summary.spec.keep, raw[name])
        inputs = [
            Input(rows, released[kept.raw_stem(rows.normalized)] if released else None) for rows in by_source[name]
        ]
        if inputs[0].rows.normalized.batch:
            yield from _runs_of_batches(name, inputs, list(source.split.rows), stored.shape)
            continue
        raw_bytes = sum(shard.bytes for shard in raw[name].manifest.part()) if summary.spec.keep else 0
        weight = sum(stored.shape.weight(input.rows.normalized) * input.rows.split.rows for input in inputs)
        row_pixels = weight / sum(source.split.rows.values()) + raw_bytes / raw[name].summary.total_rows
        counts = {assignment: _shards_for(rows * row_pixels) for assignment, rows in source.split.rows.items()}
        yield Group(name, None, inputs, counts)


def _runs_of_batches(source: str, inputs: Sequence[Input], assignments: Sequence[str], shape: Shape) -> Iterator[Group]:
    """Group the batches of one source. Nothing about a group depends on the rows of another."""
    batches: defaultdict[str, list[Input]] = defaultdict(list)
    pixels: defaultdict[str, float] = defaultdict(float)
    for input in inputs:
        batch = input.rows.normalized.batch or ""
        batches[batch].append(input)
        kept_bytes = input.released.shard.bytes / input.released.shard.rows if input.released else 0
        pixels[batch] += input.rows.split.rows * (shape.weight(input.rows.normalized) + kept_bytes)
    for name, run in runs_of(pixels, GROUP_PIXELS).items():
        # Any one assignment may have all of the group's rows.
        counts = dict.fromkeys(assignments, _shards_for(sum(pixels[batch] for batch in run)))
        yield Group(source, name, [input for batch in run for input in batches[batch]], counts)


def _shards_for(pixels: float) -> int:
    return math.ceil(pixels / SHARD_PIXELS)
