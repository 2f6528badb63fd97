"""Every table that a user may ask a lake for, by the name that it has in SQL. Listing them needs no params."""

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

# Each of these is the cause and the fix of a LakeError.
REPLACED = "a build has replaced the table since it was opened", "Ask the lake for the table or the query again."
MISSING = "a shard of the table is missing", "Run `hasy-lake verify`, which says what is damaged and how to mend it."


@dataclass(frozen=True)
class TableVersion:
    """The files that make up one version of a table."""

    files: dict[Location, str | None]
    """Each Parquet file, with the split of its rows if the table is a dataset."""
    schema: pa.Schema
    marker: Location
    """The file that a build replaces when it replaces the table: the manifest, or the table's only file."""
    marker_sha256: str
    """The checksum that the marker has for as long as this version is the current one."""
    names: list[str] = field(default_factory=list)
    """If the table is a dataset, the name of each class, indexed by label."""

    def require(self, files: Iterable[Location]) -> None:
        """Fail unless this is still the table's current version, and the given files of it exist."""
        if not self.marker.exists() or self.marker.sha256() != self.marker_sha256:
            raise LakeError(*REPLACED, str(self.marker.parent))
        for file in files:
            if not file.exists():
                raise LakeError(*MISSING, str(file))


class Inventory:
    """The tables that a lake holds at this moment. None of them is read until it is opened."""

    def __init__(self, lake: Lake) -> None:
        self._lake = lake
        self._tables: dict[str, list[Callable[[], TableVersion]]] = {}
        for name, opener in _tables(lake):
            self._tables.setdefault(sql_name(name), []).append(opener)

    @property
    def names(self) -> list[str]:
        return sorted(self._tables)

    def resolve(self, typed: str) -> str | None:
        """Return the name of the table that the user means, who may type any case and `-` for `_`, or None."""
        name = typed.replace("-", "_")
        if name in self._tables:
            return name
        return next((known for known in self.names if known.lower() == name.lower()), None)

    def open(self, typed: str) -> TableVersion:
        """Return the current version of a table, or fail if there is no such table or it lacks a file."""
        if (name := self.resolve(typed)) is None:
            raise LakeError(
                f"there is no table `{typed}`{did_you_mean(typed, self.names)}", self.advice, str(self._lake.root)
            )
        if len(self._tables[name]) > 1:
            raise LakeError(f"two tables would be called `{name}`", "Rename one of them in the params file.")
        version = self._tables[name][0]()
        version.require(version.files)
        return version

    @property
    def advice(self) -> str:
        """What to tell a user who has named a table that does not exist."""
        return f"The tables are {', '.join(self.names)}." if self._tables else "Run `hasy-lake build` first."


def sql_name(name: str) -> str:
    """Return a table's name as SQL has it, with `_` for every character that a name in SQL cannot hold."""
    return re.sub(r"\W", "_", name)


def _tables(lake: Lake) -> Iterator[tuple[str, Callable[[], TableVersion]]]:
    """Yield the name of each table in the lake, with a function that opens the table."""

    def folders_with(folder: Location, file: str) -> list[str]:
        return [path.partition("/")[0] for path in folder.files() if path.partition("/")[2] == file]

    for name in folders_with(lake.root / "published", MANIFEST):
        yield name, partial(_open_dataset, lake, name)
    for name in folders_with(lake.root / "raw", MANIFEST):
        yield f"raw_{name}", partial(_open_part, lake.raw(name), "rows", schemas.RAW)
        yield f"rejects_{name}", partial(_open_part, lake.raw(name), "rejects", schemas.REJECTS)
    for name in folders_with(lake.audits, MANIFEST):
        for part, schema in _parts_of_audit(lake, name).items():
            if part != "writers":
                yield f"{part}_{name}", partial(_open_part, lake.audit(name), part, schema)
    for name in lake.names_in("guesses"):
        yield f"guesses_{name}", partial(_open_judge, lake, name)
        for model in lake.guessers(name):
            yield f"guesses_{name}_{model}", partial(_open_part, lake.guesses(name, model), "rows", schemas.GUESSES)
    results: Mapping[str, Location] = {"predictions": lake.models(), "map": lake.maps()}
    for kind, folder in results.items():
        for name in folders_with(folder, f"{kind}.parquet"):
            yield f"{kind}_{name}", partial(_open_file, folder / name / f"{kind}.parquet")


def _parts_of_audit(lake: Lake, dataset: str) -> Mapping[str, pa.Schema]:
    try:
        return schemas.FINDINGS_BY_TARGET[lake.audit(dataset).open().summary.target_column]
    except LakeError:  # A damaged audit must not hide the other tables. Opening one of its own says what is wrong.
        return schemas.FINDINGS


def _open_dataset(lake: Lake, name: str) -> TableVersion:
    table = lake.published(name)
    marker = table.folder / MANIFEST
    # The checksum is taken first, so that a build which comes between the two reads is noticed.
    checksum = marker.sha256()
    snapshot = table.open()
    files = {table.folder / shard.path: shard.assignment for shard in snapshot.manifest.part()}
    return TableVersion(files, columns.schema_of(snapshot.summary), marker, checksum, snapshot.summary.names)


def _open_judge(lake: Lake, dataset: str) -> TableVersion:
    """Open the guesses of the model that judged the dataset's last audit."""
    audit = lake.audit(dataset).find()
    if audit is None or audit.summary.model not in lake.guessers(dataset):
        fix = f"Run `hasy-lake audit {dataset}`, or add a model's name to that of the table."
        raise LakeError(f"no audit of `{dataset}` has chosen among its tables of guesses", fix)
    return _open_part(lake.guesses(dataset, str(audit.summary.model)), "rows", schemas.GUESSES)


def _open_part(table: Table[Any], part: str, schema: pa.Schema) -> TableVersion:
    """Open one part of a table, such as its rejects. `schema` is used if the part has no file to take one from."""
    marker = table.folder / MANIFEST
    checksum = marker.sha256()
    files = [table.folder / shard.path for shard in table.open().manifest.part(part)]
    stored = next((_schema_of(file) for file in files if file.exists()), schema)
    return TableVersion(dict.fromkeys(files), stored, marker, checksum)


def _open_file(file: Location) -> TableVersion:
    return TableVersion({file: None}, _schema_of(file), file, file.sha256())


def _schema_of(file: Location) -> pa.Schema:
    return file.with_filesystem(lambda filesystem: pq.read_schema(file.path, filesystem=filesystem))
