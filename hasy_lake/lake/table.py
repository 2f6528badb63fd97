"""A table: a folder of Parquet shards named by their content, and the manifest that says which count."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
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
    Stored,
    parse_manifest,
    sha256,
)
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.storage import Location

CARD = "README.md"
_LARGE = 1 << 20
# Only temporary files and files named by their content are ours to delete. A user's notes, or a `.git` folder, stay.
_OURS = re.compile(r"(-[0-9a-f]{16}\.(parquet|png|keras|onnx|npz)|(^|/)\.[0-9a-f]{32}\.tmp)$")


class _TaskResults(Stored):
    """The part of a manifest, or of a stamp, that holds the results of tasks."""

    task_results: dict[str, str] = {}


@dataclass(frozen=True)
class Table(Generic[S]):
    """The place of a table, which may not exist yet. A step writes shards into it, and `commit` makes them count."""

    folder: Location
    summary_type: type[S]
    stamp: Location | None = None
    """The file that keeps the provenance, if the manifest does not.

    New code alone then changes no byte of the folder.
    """

    def find(self) -> Snapshot[S] | None:
        """Return the table's current version, or None if it has never been committed."""
        if (text := self.folder.fetch(MANIFEST)) is None:
            return None
        manifest = parse_manifest(text, self.summary_type, str(self.folder / MANIFEST))
        return Snapshot(str(self.folder), self.folder.fetch, manifest)

    def open(self) -> Snapshot[S]:
        """Return the table's current version, or fail if it has never been committed."""
        if (snapshot := self.find()) is None:
            raise LakeError("there is no table here", "Run `hasy-lake build`.", str(self.folder))
        return snapshot

    @property
    def location(self) -> Location:
        return self.folder

    def uncommitted(self, contents: Contents) -> Snapshot[S]:
        """Return the table as it would be with these contents, for a step that reads back what it has written."""
        manifest = Manifest[self.summary_type](summary=contents.summary, shards=contents.shards)  # type: ignore[name-defined]
        return Snapshot(str(self.folder), self.folder.fetch, manifest)

    def digest(self) -> str:
        return self.open().manifest.digest

    def made_from(self) -> Provenance | None:
        """Return what the current version was made from, or None if that is not known."""
        if (snapshot := self.find()) is None:
            return None
        if self.stamp is None:
            return snapshot.manifest.provenance
        stamp = Stamp.read(self.stamp)
        return stamp.provenance if stamp and stamp.digest == snapshot.manifest.digest else None

    def damaged(self) -> dict[str, str]:
        """Say what is wrong with each file that differs from the manifest, by path.

        On S3, a large shard is judged by its size alone, since hashing it would take a download.
        """
        snapshot = self.open()
        return snapshot.damaged(skip=self._whole_by_size(snapshot.manifest.shards))

    def whole_among(self, shards: Sequence[Shard], files: Mapping[str, str]) -> set[str]:
        """Return the paths of those shards and files that are here and undamaged, by the same test as `damaged`."""
        whole = self._whole_by_size(shards)
        hashes = {shard.path: shard.sha256 for shard in shards if shard.path not in whole} | dict(files)

        def is_whole(path: str) -> bool:
            with suppress(FileNotFoundError, NotADirectoryError):
                return (self.folder / path).sha256() == hashes[path]
            return False

        with ThreadPoolExecutor(8) as pool:
            return whole | set(compress(hashes, pool.map(is_whole, hashes)))

    def _whole_by_size(self, shards: Sequence[Shard]) -> set[str]:
        sizes = self.folder.files() if self.folder.bucket and shards else {}
        return {shard.path for shard in shards if shard.bytes > _LARGE and sizes.get(shard.path) == shard.bytes}

    def task_results(self) -> dict[str, str]:
        """Return the results of tasks that the last commit kept, by key. There are none if its record is damaged."""
        try:
            return _TaskResults.model_validate_json((self.stamp or self.folder / MANIFEST).read()).task_results
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return {}

    def write(
        self,
        rows: pa.Table,
        stem: str,
        source: str,
        part: str = "rows",
        assignment: str | None = None,
        batch: str | None = None,
        **options: Any,
    ) -> Shard:
        """Write one shard. Nothing reads it before `commit`, and a retry writes the same file again."""
        sink = pa.BufferOutputStream()
        # Chunk borders would otherwise decide where pages end, and they vary with the number of tasks.
        pq.write_table(rows.combine_chunks(), sink, **{"compression": "zstd", **options})
        [(path, hashed)] = self.attach(sink.getvalue(), stem, ".parquet").items()
        size = (self.folder / path).size() or 0
        return Shard(
            path=path,
            part=part,
            source=source,
            assignment=assignment,
            batch=batch,
            rows=len(rows),
            bytes=size,
            sha256=hashed,
        )

    def attach(self, data: bytes, stem: str, suffix: str) -> dict[str, str]:
        """Write a file that is named by its content, and return its entry for `Contents.files`."""
        hashed = sha256(data)
        path = f"{stem}-{hashed[:16]}{suffix}"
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
        manifest.format_version = manifest.summary.format_version
        if provenance and not self.stamp:
            manifest.fingerprint, manifest.provenance = provenance.fingerprint, provenance
            manifest.task_results = dict(contents.task_results)
        (self.folder / MANIFEST).write(manifest.serialized())
        for path in earlier - manifest.files.keys():
            (self.folder / path).delete()
        if provenance and self.stamp:
            stamp = Stamp(fingerprint=provenance.fingerprint, digest=self.digest(), provenance=provenance)
            stamp.task_results = dict(contents.task_results)
            stamp.write(self.stamp)

    def _documents(self) -> set[str]:
        """List the published files that have fixed names, which `sweep` cannot tell from a user's own files."""
        with suppress(DamagedManifest):
            if self.stamp and (snapshot := self.find()):
                return {path for path in snapshot.manifest.files if not _OURS.search(path)}
        return set()

    def sweep(self) -> None:
        """Remove what the manifest does not list: an older version, or what a failed run left."""
        with suppress(DamagedManifest):  # Without a manifest, there is no telling which shards count.
            snapshot = self.find()
            listed = snapshot.manifest.hashes if snapshot else {}
            # A commit that failed between the card and the manifest leaves a card that names newer shards.
            card = self.folder.fetch(CARD) or b""
            if sha256(card) == listed.get(CARD):
                card = b""
            for path in self.folder.files():
                is_named_by_card = path.rpartition("-")[2].encode() in card
                if path not in listed and _OURS.search(path) and not is_named_by_card:
                    (self.folder / path).delete()
            self.folder.prune()
