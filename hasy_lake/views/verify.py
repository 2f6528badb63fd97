"""Checking every file of a lake's tables, or of a published version, against its manifest. This needs no params."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import MANIFEST
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.table import Table
from hasy_lake.releases.locate import Published, is_dataset_name


@dataclass(frozen=True)
class Verdict:
    """The result for one table: how many files its manifest lists, and what is wrong with each damaged one."""

    name: str
    files: int
    faults: dict[str, str]


def verify(targets: Sequence[str], lake: Callable[[], Lake]) -> Iterator[Verdict]:
    """Yield a verdict on each table that the targets stand for.

    A dataset's name stands for every table that it is made from, and any other target for one published version. With
    no target, the whole lake is checked.
    """
    names = [target for target in targets if is_dataset_name(target)]
    if names or not targets:
        yield from filter(None, map(_verdict, _tables(lake(), names)))
    for target in targets:
        if target not in names:
            version = Published(target, lake).open()
            yield Verdict(version.name, len(version.manifest.hashes), version.damaged())


def _tables(lake: Lake, names: Sequence[str]) -> list[Table[Any]]:
    """Return the tables of the named datasets and of their sources, or all the lake's tables if none is named."""
    datasets = names or lake.names_in("normalized", "splits", "published", "stamps")
    sources = lake.names_in("downloads", "raw")
    if not datasets and not sources:
        raise LakeError("nothing has been built here", "Run `hasy-lake build`.", str(lake.root))
    if names:
        with suppress(LakeError):  # If a manifest cannot say which sources a dataset has, all are checked.
            sources = sorted({source for name in names for source in lake.splits(name).open().summary.sources})
    tables: list[Table[Any]] = [table(name) for name in sources for table in (lake.downloads, lake.raw)]
    tables += [table(name) for name in datasets for table in (lake.normalized, lake.splits, lake.audit)]
    tables += [lake.guesses(name, model) for name in datasets for model in lake.guessers(name)]
    # A table with no files has not been built or pulled, which is no fault.
    tables = [table for table in tables if table.folder.files()]
    # But a dataset that was named or split must be published, so that table is checked even if it has no files.
    for name in datasets:
        if names or lake.splits(name).folder.files() or name in lake.names_in("published", "stamps"):
            tables.append(lake.published(name))
    return tables


def _verdict(table: Table[Any]) -> Verdict | None:
    """Check one table. Return None if its manifest lists no files."""
    try:
        if (snapshot := table.find()) is None:
            return Verdict(str(table.folder), 0, {MANIFEST: "missing"})
    except LakeError as error:
        return Verdict(str(table.folder), 0, {MANIFEST: error.cause})
    if not snapshot.manifest.hashes:
        return None
    return Verdict(snapshot.name, len(snapshot.manifest.hashes), snapshot.damaged())
