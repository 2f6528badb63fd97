"""Every table that a user may ask a lake for, by the name that it has in SQL. It needs no params."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hasy_lake.errors import LakeError
from hasy_lake.lake import columns, schemas
from hasy_lake.lake.manifest import MANIFEST
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.table import Table
from hasy_lake.params import did_you_mean
from hasy_lake.storage import Location

REPLACED = "a build has replaced the table since it was opened", "Ask the lake for the table or the query again."
MISSING = "a shard of the table is missing", "Run `hasy-lake verify`, which says what is damaged and how to mend it."


@dataclass(frozen=True)
class Listed:
    """The files of one version of a table."""

    files: dict[Location, str | None]
    """Each with the `split` of its rows, in a dataset."""
    schema: pa.Schema
    marker: Location
    """The file that a build replaces when it replaces the table: the manifest, or the table's only file."""
    version: str
    """The SHA-256 of the marker."""
    names: list[str] = field(default_factory=list)
    """Of a dataset's labels."""

    def require(self, files: Iterable[Location]) -> None:
        """Fail unless this is still the table's version, and these of its files are there."""
        if not self.marker.exists() or self.marker.sha256() != self.version:
            raise LakeError(*REPLACED, str(self.marker.parent))
        for file in files:
            if not file.exists():
                raise LakeError(*MISSING, str(file))


class Inventory:
    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._tables: dict[str, list[Callable[[], Listed]]] = {}
        for name, opener in _tables(lake):
            self._tables.setdefault(re.sub(r"\W", "_", name), []).append(opener)

    @property
    def names(self) -> list[str]:
        return sorted(self._tables)

    def resolve(self, typed: str) -> str | None:
        name = typed.replace("-", "_")
        return name if name in self._tables else next((own for own in self.names if own.lower() == name.lower()), None)

    def open(self, typed: str) -> Listed:
        if (name := self.resolve(typed)) is None:
            raise LakeError(
                f"there is no table `{typed}`{did_you_mean(typed, self.names)}", self.fix, str(self._lake.root)
            )
        if len(self._tables[name]) > 1:
            raise LakeError(f"two tables would be called `{name}`", "Rename one of them in the params file.")
        listed = self._tables[name][0]()
        listed.require(listed.files)
        return listed

    @property
    def fix(self) -> str:
        return f"The tables are {', '.join(self.names)}." if self._tables else "Run `hasy-lake build` first."


def _tables(lake: Lake) -> Iterator[tuple[str, Callable[[], Listed]]]:
    def within(folder: Location, file: str) -> list[str]:
        return [path.partition("/")[0] for path in folder.files() if path.partition("/")[2] == file]

    for name in within(lake.root / "published", MANIFEST):
        yield name, partial(_dataset, lake, name)
    for name in within(lake.root / "raw", MANIFEST):
        yield f"raw_{name}", partial(_part, lake.raw(name), "rows", schemas.RAW)
        yield f"rejects_{name}", partial(_part, lake.raw(name), "rejects", schemas.REJECTS)
    for name in within(lake.audits, MANIFEST):
        for part in ("duplicates", "near-duplicates", "suspects"):
            yield f"{part}_{name}", partial(_part, lake.audit(name), part, schemas.FINDINGS[part])
    results: Mapping[str, Location] = {"predictions": lake.models(), "map": lake.maps()}
    for kind, folder in results.items():
        for name in within(folder, f"{kind}.parquet"):
            yield f"{kind}_{name}", partial(_file, folder / name / f"{kind}.parquet")


def _dataset(lake: Lake, name: str) -> Listed:
    # The version is taken first, so a build that comes between the two reads is noticed.
    version = (marker := lake.published(name).folder / MANIFEST).sha256()
    found = (table := lake.published(name)).open()
    files = {table.folder / shard.path: shard.assignment for shard in found.manifest.part()}
    return Listed(files, columns.schema_of(found.summary), marker, version, found.summary.names)


def _part(table: Table[Any], part: str, schema: pa.Schema) -> Listed:
    version = (marker := table.folder / MANIFEST).sha256()
    files = [table.folder / shard.path for shard in table.open().manifest.part(part)]
    stored = next((_schema_of(file) for file in files if file.exists()), schema)
    return Listed(dict.fromkeys(files), stored, marker, version)


def _file(file: Location) -> Listed:
    return Listed({file: None}, _schema_of(file), file, file.sha256())


def _schema_of(file: Location) -> pa.Schema:
    return file.with_filesystem(lambda filesystem: pq.read_schema(file.path, filesystem=filesystem))
