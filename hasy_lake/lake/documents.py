"""Results that lie under fixed names, for people and other programs, and the stamp that says what made them."""

import json
from dataclasses import dataclass
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import Contents, ListedPath, Provenance, Stored, digest
from hasy_lake.storage import Location


class Stamp(Stored):
    fingerprint: str
    digest: str
    provenance: Provenance = Provenance(settings={}, inputs={}, code="")
    files: dict[ListedPath, str] = {}

    @classmethod
    def read(cls, file: Location) -> Self | None:
        try:
            return cls.model_validate_json(file.read())
        except (FileNotFoundError, ValueError):
            return None

    def write(self, file: Location) -> None:
        file.write(as_json(self.model_dump(mode="json")))


@dataclass(frozen=True)
class Documents:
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
        files = ((path, self.folder / path, hashed) for path, hashed in self._listed().items())
        return {
            path: "missing or changed" for path, file, hashed in files if not file.size() or file.sha256() != hashed
        }

    def commit(self, contents: Contents, provenance: Provenance) -> None:
        """Readers start from the last document. It is deleted first, so it never stands beside another run's."""
        for path in [*reversed(list(contents.documents)), *self._listed()]:
            (self.folder / path).delete()
        for path, data in contents.documents.items():
            (self.folder / path).write(data)
        files = contents.hashes
        Stamp(fingerprint=provenance.fingerprint, digest=digest(files), provenance=provenance, files=files).write(
            self.stamp
        )

    def sweep(self) -> None:
        """A commit leaves nothing behind."""

    def _listed(self) -> dict[str, str]:
        return stamp.files if (stamp := Stamp.read(self.stamp)) else {}


def as_json(value: Any) -> bytes:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def as_parquet(rows: pa.Table) -> bytes:
    pq.write_table(rows, sink := pa.BufferOutputStream(), compression="zstd")
    return sink.getvalue().to_pybytes()


def read_parquet(file: Location) -> pa.Table:
    return pq.read_table(pa.BufferReader(file.read()))
