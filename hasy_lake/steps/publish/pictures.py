"""The picture of samples on a dataset's card. Each source has its own, so that a release can leave it out."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession

from hasy_lake.engine import tasks
from hasy_lake.imaging import gray
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.shapes import Shape
from hasy_lake.lake.snapshot import TableFiles
from hasy_lake.lake.summaries import PublishedSummary
from hasy_lake.lake.table import Table
from hasy_lake.lake.targets import Tally, Target
from hasy_lake.pipeline.reuse import Reuse, TaskResult

PICTURE_CLASSES = 120

_Choice = list[tuple[Shard, list[int]]]
"""Published shards of one source, each with the keys whose first image in it is shown."""


@dataclass(frozen=True)
class Pictures:
    """What draws a dataset's pictures. Each shows the first image of each of the target's keys, such as a label."""

    table: Table[PublishedSummary]
    shape: Shape
    target: Target

    def from_rows(self, source: str, published: pa.Table) -> dict[str, str]:
        """Draw a source's picture from these rows, and return its entry for `Contents.files`."""
        shown = _shown(pc.unique(self.target.example_keys(published)).to_pylist())
        return self._draw(source, self._first_images(published, shown))

    def from_shards(
        self, spark: SparkSession, shards: Sequence[Shard], tallies: Mapping[str, Tally], reuse: Reuse
    ) -> dict[str, str]:
        """Draw the picture of each source of these shards, of which no one need have every key.

        `tallies` has the counts of each shard, by its path.
        """
        first_shards: defaultdict[str, dict[int, Shard]] = defaultdict(dict)
        for shard in shards:
            for key in self.target.keys_in(tallies[shard.path]):
                first_shards[shard.source].setdefault(key, shard)
        choices: list[_Choice] = []
        for by_key in first_shards.values():
            by_path: dict[str, tuple[Shard, list[int]]] = {}
            for key in _shown(by_key):
                by_path.setdefault(by_key[key].path, (by_key[key], []))[1].append(key)
            choices.append(list(by_path.values()))
        run = partial(tasks.for_each, spark, work=self._draw_choice, result=TaskResult)
        results = reuse.results(choices, run, TaskResult)
        return {path: hashed for result in results for path, hashed in result.files.items()}

    def _draw_choice(self, choice: _Choice) -> TaskResult:
        files = TableFiles(str(self.table.folder), self.table.folder.fetch)
        images: dict[int, bytes] = {}
        for shard, shown in choice:
            images |= self._first_images(files.read(shard, [self.target.column, "image"]), shown)
        return TaskResult(files=self._draw(choice[0][0].source, images))

    def _first_images(self, published: pa.Table, shown: Sequence[int]) -> dict[int, bytes]:
        keys = self.target.example_keys(published)
        places = pc.index_in(pa.array(shown, keys.type), keys)
        return dict(zip(shown, pc.struct_field(published["image"], "bytes").take(places).to_pylist(), strict=True))

    def _draw(self, source: str, images: Mapping[int, bytes]) -> dict[str, str]:
        sheet = self.shape.sheet([gray.decode(images[key], "dark") for key in sorted(images)])
        return self.table.attach(gray.encode_png(sheet), f"samples/{source}", ".png")


def _shown(keys: Iterable[int]) -> list[int]:
    """Choose evenly spaced keys, if there are too many to show them all."""
    ordered = sorted(keys)
    return ordered[:: math.ceil(len(ordered) / PICTURE_CLASSES)]
