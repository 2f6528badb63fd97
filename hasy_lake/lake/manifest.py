"""A table's manifest: which files are the table, a summary of it, and what it was made from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import to_jsonable_python

from hasy_lake.errors import LakeError

FORMAT_VERSION = 3
"""The newest format version. A manifest states the oldest version that can hold its table, and at least 2."""
MANIFEST = "manifest.json"


class Stored(BaseModel):
    """A part of a manifest. A field with an alias is stored under that key."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True, defer_build=True)


class Summary(Stored):
    """What a manifest says of its table as a whole, so that later steps need not scan it."""

    @property
    def total_rows(self) -> int | None:
        """The number of rows that the shards must hold between them, or None if the summary does not say."""
        return None

    @property
    def format_version(self) -> int:
        """The format version that the table needs."""
        return 2


S = TypeVar("S", bound=Summary)


class DamagedManifest(LakeError):
    """A manifest cannot be read. A build may replace it, which it may not do to a manifest of a newer format."""


def digest(value: Any) -> str:
    """Return the SHA-256 of any value that JSON can hold. The order of a mapping counts, as it does for labels."""
    return hashlib.sha256(json.dumps(to_jsonable_python(value)).encode()).hexdigest()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _check_inside_folder(path: str) -> str:
    # A manifest may come from a stranger's repository, and its paths are read, uploaded and deleted.
    if "\\" in path or {"", ".", ".."} & set(path.split("/")):
        raise ValueError("the path leaves the table's folder")
    return path


ListedPath = Annotated[str, AfterValidator(_check_inside_folder)]


class Shard(Stored):
    """One Parquet file of a table."""

    path: ListedPath
    part: str
    """Which of the table's schemas the file has: `rows`, `rejects`, or the name of a small extra table."""
    source: str
    assignment: str | None = Field(None, alias="side")
    """The split or fold of all the file's rows, in a table whose files are divided that way."""
    batch: str | None = Field(None, exclude_if=lambda value: value is None)
    """The batch of the source's files that the rows come from, if the source was read in batches."""
    rows: int
    bytes: int
    sha256: str

    @property
    def stem(self) -> str:
        """The shard's path, without the digest and the suffix that end it."""
        return self.path.rpartition("-")[0]


class Provenance(Stored):
    """Everything that decides a step's result. A step is stale when any of this has changed."""

    settings: dict[str, Any]
    inputs: dict[str, str]
    """The digest of each input, by name."""
    code: str
    """The digest of the step's code."""
    libraries: dict[str, str | None] = {}
    """The version of each library that bears on the result."""

    @property
    def fingerprint(self) -> str:
        return digest(self)


@dataclass(frozen=True)
class Contents:
    """What a step hands to the runner to commit. Nothing reads its shards and files until then."""

    summary: Summary | None = None
    shards: Sequence[Shard] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each file, other than a shard, that is already written."""
    documents: Mapping[str, bytes] = field(default_factory=dict)
    """Files with fixed names, which the commit writes in this order."""
    tables: Mapping[str, str] = field(default_factory=dict)
    """The digest of each table that lies inside the output and is committed already, such as one fold's model."""
    task_results: Mapping[str, str] = field(default_factory=dict)
    """The result of each task that a later build may reuse, by the task's key."""

    @property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of every file and document, by path."""
        return {**self.files, **{path: sha256(data) for path, data in self.documents.items()}}


class Manifest(Stored, Generic[S]):
    """A table's manifest.json. A file that it does not list is no part of the table."""

    format_version: int = 2
    fingerprint: str | None = None
    provenance: Provenance | None = None
    summary: S = Field(alias="facts")
    shards: list[Shard]
    files: dict[ListedPath, str] = {}
    """The SHA-256 of each file that is not a shard, by path."""
    task_results: dict[str, str] = Field({}, exclude_if=lambda value: not value)
    """The results that a later build may reuse. Like the provenance, they are no part of the digest.

    A parsed manifest lacks them, so that no reader carries them about. `Table.task_results` reads them.
    """
    digest: str = Field("", exclude=True)
    """The digest of the summary, shards and files as they are stored, so a release with more keys computes the same."""

    @property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of every file, by path."""
        return {shard.path: shard.sha256 for shard in self.shards} | self.files

    def part(self, name: str = "rows") -> list[Shard]:
        """List the shards that belong to one part of the table."""
        return [shard for shard in self.shards if shard.part == name]

    def serialized(self) -> bytes:
        return (self.model_dump_json(indent=1) + "\n").encode()


def parse_manifest(text: bytes, summary: type[S], file: str) -> Manifest[S]:
    """Parse a manifest whose summary has the given type. `file` names the manifest in errors."""
    try:
        stored = json.loads(text)
        if (version := stored["format_version"]) > FORMAT_VERSION:
            cause = f"it has format version {version}, and this hasy-lake reads up to {FORMAT_VERSION}"
            raise LakeError(cause, "Upgrade hasy-lake.", file)
        contents = digest([stored["facts"], stored["shards"], stored.get("files", {})])
        stored |= {"digest": contents, "task_results": {}}
        return Manifest[summary].model_validate(stored)  # type: ignore[valid-type]
    except (ValueError, TypeError, KeyError, RecursionError):
        cause = "the manifest is damaged, or is not hasy-lake's"
        raise DamagedManifest(cause, "Build again, or restore it (`dvc pull`).", file) from None
