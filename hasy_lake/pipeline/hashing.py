"""Hashing a user's files, and remembering the hashes for as long as the files are not written to."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import RootModel

from hasy_lake.archives.members import reading
from hasy_lake.storage import Location, Marker

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

TASK_BYTES = 128 << 20
"""The size of the files that one task hashes."""
BYTES_PER_FILE = 16 << 10
"""Each file counts as this much larger than it is, for the work of opening it."""

Remembered = dict[str, tuple[Marker, str]]
"""The change marker of each file, and the SHA-256 that the file has for as long as it has that marker, by name."""


def hash_files(folder: Location, names: Sequence[str]) -> dict[str, str]:
    """Return the SHA-256 of each of these files, by name."""

    def hash_file(name: str) -> str:
        with reading(name):
            return (folder / name).sha256()

    # Threads hide S3's delays. On a disk they only slow down a folder of small files.
    with ThreadPoolExecutor(16) as pool:
        return dict(zip(names, pool.map(hash_file, names) if folder.bucket else map(hash_file, names), strict=True))


def shares_of(sizes: Mapping[str, int]) -> list[list[str]]:
    """Divide files into shares, each of which is enough for one task to hash."""
    shares: list[list[str]] = []
    room = 0
    for name, size in sizes.items():
        if room <= 0:
            shares.append([])
            room = TASK_BYTES
        shares[-1].append(name)
        room -= size + BYTES_PER_FILE
    return shares


class _Hashes(RootModel[dict[str, str]]):
    """The result of a task that hashes files."""


def hash_in_tasks(spark: "SparkSession", folder: Location, shares: Sequence[Sequence[str]]) -> dict[str, str]:
    """Return the SHA-256 of each file by name, with one task for each share."""
    from hasy_lake.engine import tasks

    results = tasks.for_each(spark, shares, partial(_hash_share, folder), _Hashes)
    return {name: hashed for result in results for name, hashed in result.root.items()}


def _hash_share(folder: Location, names: Sequence[str]) -> _Hashes:
    return _Hashes(hash_files(folder, names))


def recall(file: Path) -> Remembered:
    """Return the hashes that `remember` wrote, or none if the file is missing or damaged."""
    try:
        return RootModel[Remembered].model_validate_json(file.read_bytes()).root
    except (OSError, ValueError):
        return {}


def remember(file: Path, hashes: Remembered) -> None:
    """Write hashes for a later command. If they cannot be written, that command is only slower."""
    with suppress(OSError):
        Location(str(file)).write(json.dumps(hashes).encode())
