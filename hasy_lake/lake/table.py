"""A table: a folder of Parquet shards named by their content, and the manifest that says which count."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic

import pyarrow as pa
import pyarrow.parquet as pq

from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import Stamp
from hasy_lake.lake.manifest import (
    MANIFEST,
    Contents,
    DamagedManifest,
    Manifest,
    Provenance,
    S,
    Shard,
    parse_manifest,
    sha256,
)
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.storage import Location

CARD = "README.md"
_LARGE = 1 << 20
# Only drafts and files named by their content are ours to delete. A user's own notes, or a `.git` folder, stay.
_OURS = re.compile(r"(-[0-9a-f]{16}\.(parquet|png|keras|npz)|(^|/)\.[0-9a-f]{32}\.tmp)$")


@dataclass(frozen=True)
class Table(Generic[S]):
    folder: Location
    summary_type: type[S]
    stamp: Location | None = None
    """Where the provenance is kept, if not in the manifest. New code alone then changes no byte of the folder."""

    def find(self) -> Snapshot[S] | None:
        if (text := self.folder.fetch(MANIFEST)) is None:
            return None
        manifest = parse_manifest(text, self.summary_type, str(self.folder / MANIFEST))
        return Snapshot(str(self.folder), self.folder.fetch, manifest)

    def open(self) -> Snapshot[S]:
        if (found := self.find()) is None:
            raise LakeError("there is no table here", "Run `hasy-lake build`.", str(self.folder))
        return found

    @property
    def location(self) -> Location:
        return self.folder

    def uncommitted(self, contents: Contents) -> Snapshot[S]:
        """For a step that reads back what it has written."""
        manifest = Manifest[self.summary_type](summary=contents.summary, shards=contents.shards)  # type: ignore[name-defined]
        return Snapshot(str(self.folder), self.folder.fetch, manifest)

    def digest(self) -> str:
        return self.open().manifest.digest

    def made_from(self) -> Provenance | None:
        if (found := self.find()) is None:
            return None
        if self.stamp is None:
            return found.manifest.provenance
        stamp = Stamp.read(self.stamp)
        return stamp.provenance if stamp and stamp.digest == found.manifest.digest else None

    def damaged(self) -> dict[str, str]:
        """On S3, a large shard is judged by its size, since hashing it would take a download."""
        snapshot, sizes = self.open(), self.folder.files() if self.folder.bucket else {}
        return snapshot.damaged([s.path for s in snapshot.manifest.shards if sizes.get(s.path) == s.bytes > _LARGE])

    def write(
        self, rows: pa.Table, stem: str, source: str, part: str = "rows", assignment: str | None = None, **options: Any
    ) -> Shard:
        """Write one shard. Nothing reads it before `commit`, and a retry writes the same file again."""
        sink = pa.BufferOutputStream()
        # Chunk borders would otherwise decide where pages end, and they vary with the number of tasks.
        pq.write_table(rows.combine_chunks(), sink, **{"compression": "zstd", **options})
        [(path, hashed)] = self.attach(sink.getvalue(), stem, ".parquet").items()
        size = (self.folder / path).size() or 0
        return Shard(
            path=path, part=part, source=source, assignment=assignment, rows=len(rows), bytes=size, sha256=hashed
        )

    def attach(self, data: bytes, stem: str, suffix: str) -> dict[str, str]:
        """Write a file that is named by its content, and return its entry for `Contents.files`."""
        path = f"{stem}-{(hashed := sha256(data))[:16]}{suffix}"
        (self.folder / path).write(data)
        return {path: hashed}

    def commit(self, contents: Contents, provenance: Provenance | None = None) -> None:
        """Make these shards the table, in one step."""
        sizes = self.folder.files()
        for shard in contents.shards:
            if sizes.get(shard.path) != shard.bytes:  # The task may have written it to a disk of its own.
                fix = "Put the lake where every executor sees it, and build again."
                raise LakeError("a task wrote this shard, and it is not here", fix, str(self.folder / shard.path))
        earlier = self._documents()
        for path, data in contents.documents.items():
            (self.folder / path).write(data)
        manifest = Manifest[self.summary_type](  # type: ignore[name-defined]
            summary=contents.summary, shards=contents.shards, files=contents.hashes
        )
        if provenance and not self.stamp:
            manifest.fingerprint, manifest.provenance = provenance.fingerprint, provenance
        (self.folder / MANIFEST).write(manifest.serialized())
        for path in earlier - manifest.files.keys():
            (self.folder / path).delete()
        if provenance and self.stamp:
            Stamp(fingerprint=provenance.fingerprint, digest=self.digest(), provenance=provenance).write(self.stamp)

    def _documents(self) -> set[str]:
        """The published files with fixed names, which `sweep` cannot tell from a user's own."""
        with suppress(DamagedManifest):
            if self.stamp and (found := self.find()):
                return {path for path in found.manifest.files if not _OURS.search(path)}
        return set()

    def sweep(self) -> None:
        """Remove what the manifest does not list: an older version, or what a failed run left."""
        with suppress(DamagedManifest):  # Without it, there is no telling which shards count.
            listed = found.manifest.hashes if (found := self.find()) else {}
            # A commit that failed between the card and the manifest leaves a card that names newer shards.
            card = self.folder.fetch(CARD) or b""
            if sha256(card) == listed.get(CARD):
                card = b""
            for path in self.folder.files():
                if path not in listed and _OURS.search(path) and path.rpartition("-")[2].encode() not in card:
                    (self.folder / path).delete()
            self.folder.prune()
