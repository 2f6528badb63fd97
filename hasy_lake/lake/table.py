"""A table: a folder of Parquet shards named by their content, and the manifest that says which count."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import AfterValidator, BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from hasy_lake.errors import LakeError
from hasy_lake.lake.schemas import FORMAT_VERSION
from hasy_lake.storage import Location

MANIFEST = "manifest.json"
# pyarrow writes its version into a footer, and the others decode and encode.
BYTE_DECIDING_LIBRARIES = ("pyarrow", "pillow", "opencv-python-headless")
_SMALL = 1 << 20
Facts = TypeVar("Facts", bound=BaseModel)


def digest(value: Any) -> str:
    """Of anything that JSON can hold. The order of a mapping counts, as it does for labels."""
    return hashlib.sha256(json.dumps(to_jsonable_python(value)).encode()).hexdigest()


def _inside(path: str) -> str:
    # A manifest may come from a stranger's repository, and its paths are read, uploaded and deleted.
    if "\\" in path or {"", ".", ".."} & set(path.split("/")):
        raise ValueError("the path leaves the table's folder")
    return path


ListedPath = Annotated[str, AfterValidator(_inside)]


class Shard(BaseModel):
    path: ListedPath
    part: str
    """Which of the table's schemas it has: `rows`, `rejects`, or the name of a side table."""
    source: str
    side: str | None = None
    rows: int
    bytes: int
    sha256: str

    @property
    def stem(self) -> str:
        """Its path without the digest."""
        return self.path.rpartition("-")[0]


class Provenance(BaseModel):
    """All that decides a step's result. A table is up to date when it was made from the same."""

    settings: dict[str, Any]
    inputs: dict[str, str]
    code: str

    @property
    def fingerprint(self) -> str:
        return digest(self)

    def reading(self, tables: Mapping[str, str]) -> "Provenance":
        """A plan, completed with the digests of the tables that the step reads."""
        return self.model_copy(update={"inputs": {**self.inputs, **tables}})


class Manifest(BaseModel, Generic[Facts]):
    format_version: int = FORMAT_VERSION
    fingerprint: str | None = None
    provenance: Provenance | None = None
    facts: Facts
    shards: list[Shard]
    files: dict[ListedPath, str] = {}
    """The SHA-256 of each file that is not a shard."""

    @property
    def digest(self) -> str:
        return digest([self.facts, self.shards, self.files])

    @property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of every file, by path."""
        return {shard.path: shard.sha256 for shard in self.shards} | self.files

    def part(self, name: str = "rows") -> list[Shard]:
        return [shard for shard in self.shards if shard.part == name]


@dataclass(frozen=True)
class Table(Generic[Facts]):
    folder: Location
    facts: type[Facts]
    made_by: str
    """The step that writes it."""
    second_index: str | None = None
    """A file, written just before the manifest, through which other programs find the shards."""

    def find(self) -> Manifest[Facts] | None:
        file = self.folder / MANIFEST
        return parse_manifest(file.read(), self.facts, str(file)) if file.exists() else None

    def manifest(self) -> Manifest[Facts]:
        if (found := self.find()) is None:
            fix = f"Run the {self.made_by} step first, or `hasy-lake build`."
            raise LakeError("there is no table here", fix, str(self.folder))
        return found

    def made_from(self, provenance: Provenance) -> Manifest[Facts]:
        """For a later step, which would otherwise describe an old table with today's settings."""
        manifest = self.manifest()
        if manifest.fingerprint != provenance.fingerprint:
            fix = f"Run the {self.made_by} step first, or `hasy-lake build`."
            raise LakeError("the table is out of date", fix, str(self.folder))
        return manifest

    def is_current(self, provenance: Provenance) -> bool:
        manifest = self.find()
        return manifest is not None and manifest.fingerprint == provenance.fingerprint and self.is_whole(manifest)

    def is_whole(self, manifest: Manifest[Facts]) -> bool:
        return not self.damaged(manifest, quick=self.folder.bucket is not None)

    def damaged(self, manifest: Manifest[Facts], quick: bool = False) -> dict[str, str]:
        """What is wrong with each file that differs from the manifest. `quick` reads small files only."""
        sizes = self.folder.files()
        lengths = {shard.path: shard.bytes for shard in manifest.shards}
        found = {}
        for path, sha256 in manifest.hashes.items():
            if path not in sizes:
                found[path] = "missing"
            elif sizes[path] != lengths.get(path, sizes[path]):
                found[path] = f"{sizes[path]:,} bytes, not {lengths[path]:,}"
            elif (sizes[path] < _SMALL or not quick) and (self.folder / path).sha256() != sha256:
                found[path] = "its SHA-256 differs"
        return found

    def write(
        self, rows: pa.Table, stem: str, source: str, part: str = "rows", side: str | None = None, **options: Any
    ) -> Shard:
        """Write one shard. Nothing reads it before `commit`, and a retry writes the same file again."""
        sink = pa.BufferOutputStream()
        # Chunk borders would otherwise decide where pages end, and they vary with the number of tasks.
        pq.write_table(rows.combine_chunks(), sink, **{"compression": "zstd", **options})
        data = sink.getvalue().to_pybytes()
        sha256 = hashlib.sha256(data).hexdigest()
        path = f"{stem}-{sha256[:16]}.parquet"
        (self.folder / path).write(data)
        return Shard(path=path, part=part, source=source, side=side, rows=len(rows), bytes=len(data), sha256=sha256)

    def read(self, shard: Shard, columns: Sequence[str] | None = None) -> pa.Table:
        return self.open(shard).read(columns, use_threads=False)

    def open(self, shard: Shard) -> pq.ParquetFile:
        return pq.ParquetFile(pa.BufferReader(self.checked(shard.path, shard.sha256)))

    def checked(self, path: str, sha256: str) -> bytes:
        file = self.folder / path
        data = file.read() if file.exists() else None
        if data is None or hashlib.sha256(data).hexdigest() != sha256:
            raise LakeError(
                "the file is missing" if data is None else "the file is damaged: its SHA-256 differs",
                f"Delete {self.folder / MANIFEST} and build again, or `dvc pull`.",
                str(file),
            )
        return data

    def attach(self, data: bytes, stem: str, suffix: str) -> dict[str, str]:
        """Write a file that is not a shard, named as they are. Returns its entry for `commit`'s `files`."""
        sha256 = hashlib.sha256(data).hexdigest()
        path = f"{stem}-{sha256[:16]}{suffix}"
        (self.folder / path).write(data)
        return {path: sha256}

    def attached(self, manifest: Manifest[Facts], stem: str) -> bytes | None:
        found = (self.checked(path, sha256) for path, sha256 in manifest.files.items() if path.startswith(f"{stem}-"))
        return next(found, None)

    def commit(
        self,
        facts: Facts,
        shards: Iterable[Shard],
        provenance: Provenance | None = None,
        files: Mapping[str, str] | None = None,
    ) -> Manifest[Facts]:
        """Make these shards the table, in one step."""
        manifest: Manifest[Facts] = Manifest[self.facts](  # type: ignore[name-defined]
            fingerprint=provenance.fingerprint if provenance else None,
            provenance=provenance,
            facts=facts,
            shards=list(shards),
            files=dict(files or {}),
        )
        self.require(manifest.shards)
        (self.folder / MANIFEST).write(serialize(manifest))
        return manifest

    def require(self, shards: Sequence[Shard]) -> None:
        """A task that reports a shard may have written it to a disk of its own."""
        sizes = self.folder.files()
        for shard in shards:
            if sizes.get(shard.path) != shard.bytes:
                fix = "Put the lake where every executor sees it, and build again."
                raise LakeError("a task wrote this shard, and it is not here", fix, str(self.folder / shard.path))

    @contextmanager
    def tidy(self) -> Iterator[None]:
        """However the block ends, leave only what the manifest lists."""
        try:
            yield
        except BaseException:
            with suppress(OSError):  # Storage that has just failed may fail again, and the first error says more.
                self.sweep()
            raise
        self.sweep()

    def sweep(self) -> None:
        """Remove what the manifest does not list: an older version, or the leavings of a failed run."""
        manifest = self.find()
        listed = {MANIFEST, *(manifest.hashes if manifest else ())}
        files = self.folder.files()
        # After a failure between the two, the second index names the new shards and the manifest the old.
        named = (self.folder / self.second_index).read() if self.second_index and self.second_index in files else b""
        for path in files:
            if path not in listed and _is_ours(path) and path.rpartition("-")[2].encode() not in named:
                (self.folder / path).delete()
        self.folder.prune()


def parse_manifest(text: bytes, facts: type[Facts], file: str) -> Manifest[Facts]:
    try:
        version = _Versioned.model_validate_json(text).format_version
        if version > FORMAT_VERSION:
            cause = f"it has format version {version}, and this hasy-lake reads up to {FORMAT_VERSION}"
            raise LakeError(cause, "Upgrade hasy-lake.", file)
        return Manifest[facts].model_validate_json(text)  # type: ignore[valid-type]
    except ValidationError:
        cause = "the manifest is damaged, or is not hasy-lake's"
        raise LakeError(cause, "Delete it and build again, or restore it (`dvc pull`).", file) from None


def serialize(manifest: Manifest[Any]) -> bytes:
    return (manifest.model_dump_json(indent=1) + "\n").encode()


class _Versioned(BaseModel):
    format_version: int


def _is_ours(path: str) -> bool:
    """A draft, or a file named by its content. A user's own notes, or a `.git` folder, stay."""
    return re.search(r"(-[0-9a-f]{16}\.(parquet|png|keras|npz)|(^|/)\.[0-9a-f]{32}\.tmp)$", path) is not None
