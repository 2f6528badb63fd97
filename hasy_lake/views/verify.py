"""Every file of a lake's tables, or of a published version, held against its manifest. It needs no params."""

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
    name: str
    files: int
    faults: dict[str, str]


def verify(targets: Sequence[str], lake: Callable[[], Lake]) -> Iterator[Verdict]:
    """A dataset's name stands for every table that it is made from, and no target for the whole lake."""
    names = [target for target in targets if is_dataset_name(target)]
    if names or not targets:
        yield from filter(None, map(_verdict, _tables(lake(), names)))
    for version in (Published(target, lake).open() for target in targets if target not in names):
        yield Verdict(version.name, len(version.manifest.hashes), version.damaged())


def _tables(lake: Lake, names: Sequence[str]) -> list[Table[Any]]:
    datasets, sources = (
        names or lake.names_in("normalized", "splits", "published", "stamps"),
        lake.names_in("downloads", "raw"),
    )
    if not datasets and not sources:
        raise LakeError("nothing has been built here", "Run `hasy-lake build`.", str(lake.root))
    if names:
        with suppress(LakeError):  # A manifest that cannot say which sources it has leaves all of them in.
            sources = sorted({source for name in names for source in lake.splits(name).open().summary.sources})
    tables: list[Table[Any]] = [table(name) for name in sources for table in (lake.downloads, lake.raw)]
    tables += [table(name) for name in datasets for table in (lake.normalized, lake.splits, lake.audit)]
    # One of those with no files has not been built or pulled. But a dataset that was named or split must be published.
    due = (
        name
        for name in datasets
        if names or lake.splits(name).folder.files() or name in lake.names_in("published", "stamps")
    )
    return [table for table in tables if table.folder.files()] + [lake.published(name) for name in due]


def _verdict(table: Table[Any]) -> Verdict | None:
    try:
        if (found := table.find()) is None:
            return Verdict(str(table.folder), 0, {MANIFEST: "missing"})
    except LakeError as error:
        return Verdict(str(table.folder), 0, {MANIFEST: error.cause})
    return Verdict(found.name, len(found.manifest.hashes), found.damaged()) if found.manifest.hashes else None
