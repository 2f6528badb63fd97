"""Results that lie under fixed names, for people and other programs, and the stamp that says what made them."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import (
    MANIFEST,
    Contents,
    DamagedManifest,
    ListedPath,
    Provenance,
    Stored,
    Summary,
    digest,
    parse_manifest,
)
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.storage import Location


class Stamp(Stored):
    """The record of what an output was made from, which is kept in a file outside the output."""

    fingerprint: str
    """The digest of `provenance`."""
    digest: str
    """The digest of the output's contents."""
    provenance: Provenance = Provenance(settings={}, inputs={}, code="")
    files: dict[ListedPath, str] = {}
    """The SHA-256 of each of the output's files, by path."""
    tables: dict[ListedPath, str] = {}
    """The digest of each table that lies inside the output, by path."""
    task_results: dict[str, str] = Field({}, exclude_if=lambda value: not value)
    """The result of each task that a later build may reuse, by the task's key."""

    @classmethod
    def read(cls, file: Location) -> Self | None:
        """Return the stamp in `file`, or None if the file is missing or damaged."""
        try:
            return cls.model_validate_json(file.read())
        except (FileNotFoundError, ValueError):
            return None

    def write(self, file: Location) -> None:
        file.write(as_json(self.model_dump(mode="json")))


@dataclass(frozen=True)
class Documents:
    """A step's output that consists of files with fixed names, such as a report, together with its stamp."""

    folder: Location
    stamp: Location

    @property
    def location(self) -> Location:
        return self.folder

    def digest(self) -> str:
        if (stamp := Stamp.read(self.stamp)) is None:
            raise LakeError("there is no finished result here", "Run the step that makes it.", str(self.folder))
        return stamp.digest

    def made_from(self) -> Provenance | None:
        return stamp.provenance if (stamp := Stamp.read(self.stamp)) else None

    def damaged(self) -> dict[str, str]:
        """Say what is wrong with each file that differs from the stamp, also within the tables that it lists."""
        if (stamp := Stamp.read(self.stamp)) is None:
            return {}
        faults = {}
        for path, hashed in stamp.files.items():
            if not (self.folder / path).size() or (self.folder / path).sha256() != hashed:
                faults[path] = "missing or changed"
        for path, expected in stamp.tables.items():
            faults |= {f"{path}/{file}": fault for file, fault in _table_faults(self.folder / path, expected).items()}
        return faults

    def commit(self, contents: Contents, provenance: Provenance) -> None:
        """Replace the earlier documents with these, and stamp them.

        Readers start from the last document. That one is deleted first and written last, so that it never stands beside
        the documents of another run.
        """
        for path in [*reversed(list(contents.documents)), *self._stamped_files()]:
            (self.folder / path).delete()
        for path, data in contents.documents.items():
            (self.folder / path).write(data)
        files = contents.hashes
        stamp = Stamp(
            fingerprint=provenance.fingerprint,
            digest=digest(files),
            provenance=provenance,
            files=files,
            tables=dict(contents.tables),
        )
        stamp.write(self.stamp)

    def sweep(self) -> None:
        """Do nothing, since a commit of documents leaves no stale files behind."""

    def _stamped_files(self) -> dict[str, str]:
        return stamp.files if (stamp := Stamp.read(self.stamp)) else {}


def _table_faults(folder: Location, expected: str) -> dict[str, str]:
    """Say what is wrong with each file of the table in `folder`, whose digest should be `expected`."""
    with suppress(DamagedManifest):
        manifest = parse_manifest(folder.fetch(MANIFEST) or b"", Summary, str(folder))
        if manifest.digest == expected:
            return Snapshot(str(folder), folder.fetch, manifest).damaged()
    return {MANIFEST: "missing or changed"}


def as_json(value: Any) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def as_parquet(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def read_parquet(file: Location) -> pa.Table:
    return pq.read_table(pa.BufferReader(file.read()))
