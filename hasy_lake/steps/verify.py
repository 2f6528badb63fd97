"""Every file of a lake's tables, or of a published version, held against its manifest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hasy_lake.errors import LakeError
from hasy_lake.lake.table import MANIFEST, Table
from hasy_lake.releases.locate import is_dataset_name, locate
from hasy_lake.steps.project import Project


@dataclass(frozen=True)
class Verdict:
    name: str
    files: int
    faults: dict[str, str]


def verify(targets: Sequence[str], project: Callable[[], Project]) -> Iterator[Verdict]:
    """A dataset's name stands for every table that it is made from, and no target for the whole lake."""
    names = [target for target in targets if is_dataset_name(target)]
    if names or not targets:
        yield from _lake(project(), names)
    for target in targets:
        if target not in names:
            version = locate(target, lambda: project().lake)
            yield Verdict(version.name, len(version.manifest.hashes), version.damaged())


def _lake(project: Project, names: Sequence[str]) -> Iterator[Verdict]:
    lake, datasets = project.lake, project.pick_datasets(names)
    sources = dict.fromkeys(s.name for d in datasets for s in d.sources) if names else project.sources
    tables: list[Table[Any]] = [table(name) for name in sources for table in (lake.downloads, lake.raw)]
    tables += [table(d.name) for d in datasets for table in (lake.normalized, lake.splits, lake.published)]
    # A folder with no files has not been built or pulled. One with files and no manifest is damaged.
    if not (present := [table for table in tables if table.folder.files()]):
        raise LakeError("nothing has been built here", "Run `hasy-lake build`.", str(lake.root))
    for table in present:
        try:
            manifest = table.manifest()
            if manifest.hashes:  # A source with a `path` has no downloads.
                yield Verdict(str(table.folder), len(manifest.hashes), table.damaged(manifest))
        except LakeError as error:
            yield Verdict(str(table.folder), 0, {MANIFEST: error.cause})
