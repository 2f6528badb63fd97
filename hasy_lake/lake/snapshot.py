"""One version of a table, read through its manifest from wherever its files are."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic

import pyarrow as pa
import pyarrow.parquet as pq

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import MANIFEST, Manifest, S, Shard, sha256

Fetch = Callable[[str], bytes | None]
"""The file at a path within the table, or None if there is none."""


@dataclass(frozen=True)
class Snapshot(Generic[S]):
    name: str
    fetch: Fetch
    manifest: Manifest[S]

    @property
    def summary(self) -> S:
        return self.manifest.summary

    def read(self, shard: Shard, columns: Sequence[str] | None = None) -> pa.Table:
        return self.parquet(shard).read(columns, use_threads=False)

    def parquet(self, shard: Shard) -> pq.ParquetFile:
        return pq.ParquetFile(pa.BufferReader(self._checked(shard.path, shard.sha256)))

    def attached(self, stem: str) -> bytes | None:
        files = self.manifest.files.items()
        return next((self._checked(path, hashed) for path, hashed in files if path.startswith(f"{stem}-")), None)

    def rows_with(
        self, column: str, values: Collection[Any], part: str = "rows", source: str | None = None
    ) -> Iterator[dict[str, Any]]:
        """For a few rows. It holds one shard at a time."""
        for shard in self.manifest.part(part):
            if source in (None, shard.source):
                file, wanted = self.parquet(shard), set(values)
                keys = file.read([column])[column].to_pylist()
                if places := [place for place, key in enumerate(keys) if key in wanted]:
                    yield from file.read().take(places).to_pylist()

    def damaged(self, skip: Collection[str] = ()) -> dict[str, str]:
        """What is wrong with each file that differs from the manifest."""
        found, rows = {}, {shard.path: shard.rows for shard in self.manifest.shards}
        for path, hashed in self.manifest.hashes.items():
            if path in skip:
                continue
            if fault := _fault(data := self.fetch(path), hashed):
                found[path] = fault
            elif path in rows and (held := pq.read_metadata(pa.BufferReader(data)).num_rows) != rows[path]:
                found[path] = f"it has {held:,} rows, and the manifest says {rows[path]:,}"
        listed = sum(shard.rows for shard in self.manifest.part())
        if not found and self.summary.total_rows not in (None, listed):
            found[MANIFEST] = f"it counts {self.summary.total_rows:,} rows, and its shards have {listed:,}"
        return found

    def _checked(self, path: str, hashed: str) -> bytes:
        if not (fault := _fault(data := self.fetch(path), hashed)):
            return data or b""
        # A rebuild deletes the old shards once it has replaced the manifest.
        if (manifest := self.fetch(MANIFEST)) and hashed.encode() not in manifest:
            raise LakeError("a build replaced this table while it was being read", "Read it again.", self.name)
        fix = "Build it again, or restore it (`dvc pull`)."
        raise LakeError(f"the file is damaged: {fault}", fix, f"{self.name}/{path}")


def _fault(data: bytes | None, hashed: str) -> str | None:
    return "missing" if data is None else None if sha256(data) == hashed else "its SHA-256 differs"
