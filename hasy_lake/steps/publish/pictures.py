"""The picture of samples on a dataset's card. Each source has its own, so that a release can leave it out."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession

from hasy_lake.engine import tasks
from hasy_lake.imaging import gray, montage
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.snapshot import TableFiles
from hasy_lake.lake.summaries import PublishedSummary
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.reuse import Reuse, TaskResult

PICTURE_CLASSES = 120

_Choice = list[tuple[Shard, list[int]]]
"""Published shards of one source, each with the labels whose first image in it is shown."""


def draw_from_rows(
    table: Table[PublishedSummary], source: str, labels: pa.ChunkedArray, png: pa.Array
) -> dict[str, str]:
    """Draw the first image of each class in these rows, and return the picture's entry for `Contents.files`."""
    return _draw(table, source, _first_images(labels, png, _shown(pc.unique(labels).to_pylist())))


def draw_from_shards(
    spark: SparkSession,
    shards: Sequence[Shard],
    labels: Mapping[str, Counter[int]],
    table: Table[PublishedSummary],
    reuse: Reuse,
) -> dict[str, str]:
    """Draw the first image of each class for each source of these shards, of which no one need have every class.

    `labels` counts the labels of each shard, by its path.
    """
    first_shards: defaultdict[str, dict[int, Shard]] = defaultdict(dict)
    for shard in shards:
        for label in labels[shard.path]:
            first_shards[shard.source].setdefault(label, shard)
    choices: list[_Choice] = []
    for by_label in first_shards.values():
        by_path: dict[str, tuple[Shard, list[int]]] = {}
        for label in _shown(by_label):
            by_path.setdefault(by_label[label].path, (by_label[label], []))[1].append(label)
        choices.append(list(by_path.values()))
    run = partial(tasks.for_each, spark, work=partial(_draw_choice, table), result=TaskResult)
    return {path: hashed for result in reuse.results(choices, run, TaskResult) for path, hashed in result.files.items()}


def _draw_choice(table: Table[PublishedSummary], choice: _Choice) -> TaskResult:
    files = TableFiles(str(table.folder), table.folder.fetch)
    images: dict[int, bytes] = {}
    for shard, shown in choice:
        rows = files.read(shard, ["label", "image"])
        images |= _first_images(rows["label"], pc.struct_field(rows["image"], "bytes"), shown)
    return TaskResult(files=_draw(table, choice[0][0].source, images))


def _shown(labels: Iterable[int]) -> list[int]:
    """Choose evenly spaced labels, if there are too many to show them all."""
    ordered = sorted(labels)
    return ordered[:: math.ceil(len(ordered) / PICTURE_CLASSES)]


def _first_images(labels: pa.ChunkedArray, png: pa.Array, shown: Sequence[int]) -> dict[int, bytes]:
    places = pc.index_in(pa.array(shown, labels.type), labels)
    return dict(zip(shown, png.take(places).to_pylist(), strict=True))


def _draw(table: Table[PublishedSummary], source: str, images: Mapping[int, bytes]) -> dict[str, str]:
    tiles = [gray.decode(images[label], "dark") for label in sorted(images)]
    return table.attach(gray.encode_png(montage.tile(tiles, 20)), f"samples/{source}", ".png")
