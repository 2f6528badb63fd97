"""Cutting a large source into batches of files, each of which is read apart from the others and so can be reused."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hasy_lake.archives.members import Part
from hasy_lake.catalog.resolve import Source
from hasy_lake.formats.base.reader import Reader
from hasy_lake.pipeline.boundaries import runs_of
from hasy_lake.pipeline.files import Files

SHARD_INPUT_BYTES = 8 << 20
"""The size of the files that make one raw shard, and the limit of a batch that has several files."""
SMALL_SOURCE_BYTES = 32 << 20
"""A source of up to this size is read whole, which takes a few seconds."""
_BYTES_PER_FILE = 512
"""Each file counts as this much larger than it is, for the work of opening it."""


@dataclass(frozen=True)
class Batch:
    """Some of a source's files, with all that decides the shards that are made of them."""

    name: str
    files: list[tuple[str, int, str]]
    """The name, size and SHA-256 of each file."""
    skipped: list[tuple[str, str]]
    """The names of files that are not opened, each with the reason."""
    shard_count: int


def batches_of(source: Source, reader: Reader, files: Files, parts: Sequence[Part]) -> list[Batch]:
    """Cut the files of `parts` into batches. There are none if the source is to be read whole.

    The rows of a private source are mixed anew by their content, and a source of the catalogue does not grow.
    """
    if not reader.reads_files_apart or reader.hides_names or source.is_catalogued:
        return []
    skipped = dict(entry for part in parts for entry in part.skipped)
    sizes = files.sizes
    # Samples are named in composed Unicode, and `are_apart` needs the batches in the order of those names.
    names = sorted(sizes.keys() - skipped.keys(), key=lambda name: (unicodedata.normalize("NFC", name), name))
    weights = {name: sizes[name] + _BYTES_PER_FILE for name in names}
    if len(names) < 2 or sum(weights.values()) <= SMALL_SOURCE_BYTES:
        return []
    hashes = files.hashes
    batches = [
        Batch(
            name=batch,
            files=[(name, sizes[name], hashes[name]) for name in run],
            skipped=[],
            shard_count=max(1, math.ceil(sum(sizes[name] for name in run) / SHARD_INPUT_BYTES)),
        )
        for batch, run in runs_of(weights, SHARD_INPUT_BYTES).items()
    ]
    return [*batches, Batch("skipped", [], list(skipped.items()), 1)] if skipped else batches


def are_apart(key_ranges: Iterable[tuple[str, str] | None]) -> bool:
    """Say whether it is sure that no two batches have a sample of one name, given the lowest and highest of each."""
    return all(earlier[1] < later[0] for earlier, later in pairwise(sorted(filter(None, key_ranges))))
