"""One version of a table, read through its manifest from wherever its files are."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import pyarrow as pa
import pyarrow.parquet as pq

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import MANIFEST, Manifest, S, Shard, sha256

Fetch = Callable[[str], bytes | None]
"""A function that returns the file at a path within the table, or None if there is no such file."""


@dataclass(frozen=True)
class TableFiles:
    """The files of a table. Each that is read is checked against its SHA-256. `name` is for messages."""

    name: str
    fetch: Fetch

    def read(self, shard: Shard, columns: Sequence[str] | None = None) -> pa.Table:
        return self.parquet(shard).read(columns, use_threads=False)

    def parquet(self, shard: Shard) -> pq.ParquetFile:
        return pq.ParquetFile(pa.BufferReader(self.checked(shard.path, shard.sha256)))

    def checked(self, path: str, hashed: str) -> bytes:
        """Return a file's bytes, or fail if they do not have the checksum `hashed`."""
        data = self.fetch(path)
        fault = _fault(data, hashed)
        if not fault:
            return data or b""
        # A rebuild deletes the old shards once it has replaced the manifest.
        if (manifest := self.fetch(MANIFEST)) and hashed.encode() not in manifest:
            raise LakeError("a build replaced this table while it was being read", "Read it again.", self.name)
        fix = "Build it again, or restore it (`dvc pull`)."
        raise LakeError(f"the file is damaged: {fault}", fix, f"{self.name}/{path}")


@dataclass(frozen=True)
class Snapshot(TableFiles, Generic[S]):
    """One version of a table, which is the files that one manifest lists."""

    manifest: Manifest[S]

    @property
    def summary(self) -> S:
        return self.manifest.summary

    @property
    def files(self) -> TableFiles:
        """The table's files without its manifest, for a task that is given its own shards."""
        return TableFiles(self.name, self.fetch)

    def attached(self, stem: str) -> bytes | None:
        """Return the file that `Table.attach` wrote under this stem, or None if the table has none."""
        for path, hashed in self.manifest.files.items():
            if path.startswith(f"{stem}-"):
                return self.checked(path, hashed)
        return None

    def rows_with(
        self, column: str, values: Collection[Any], part: str = "rows", source: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """Yield the rows whose `column` has one of `values`.

        This scans the shards in turn, and is meant for a few rows.
        """
        wanted = set(values)
        for shard in self.manifest.part(part):
            if source in (None, shard.source):
                file = self.parquet(shard)
                keys = file.read([column])[column].to_pylist()
                if places := [place for place, key in enumerate(keys) if key in wanted]:
                    yield from file.read().take(places).to_pylist()

    def damaged(self, skip: Collection[str] = ()) -> dict[str, str]:
        """Say what is wrong with each file that differs from the manifest, by path.

        The paths in `skip` are not read.
        """
        faults = {}
        listed_rows = {shard.path: shard.rows for shard in self.manifest.shards}
        for path, hashed in self.manifest.hashes.items():
            if path in skip:
                continue
            data = self.fetch(path)
            if fault := _fault(data, hashed):
                faults[path] = fault
            elif path in listed_rows:
                rows = pq.read_metadata(pa.BufferReader(data)).num_rows
                if rows != listed_rows[path]:
                    faults[path] = f"it has {rows:,} rows, and the manifest says {listed_rows[path]:,}"
        total = sum(shard.rows for shard in self.manifest.part())
        if not faults and self.summary.total_rows not in (None, total):
            faults[MANIFEST] = f"it counts {self.summary.total_rows:,} rows, and its shards have {total:,}"
        return faults


def _fault(data: bytes | None, hashed: str) -> str | None:
    if data is None:
        return "missing"
    return None if sha256(data) == hashed else "its SHA-256 differs"
