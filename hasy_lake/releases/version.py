"""One version of a published dataset, read through its manifest."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from hasy_lake.errors import LakeError
from hasy_lake.hub import configs
from hasy_lake.lake.facts import PublishedFacts
from hasy_lake.lake.table import MANIFEST, Manifest, Shard, parse_manifest
from hasy_lake.params import nearest
from hasy_lake.storage import Location

Fetch = Callable[[str], bytes | None]
"""The file at a path within the dataset, or None if there is none."""


@dataclass(frozen=True)
class Version:
    name: str
    fetch: Fetch
    manifest: Manifest[PublishedFacts]
    folder: Location | None = None

    @classmethod
    def open(cls, name: str, fetch: Fetch, folder: Location | None = None) -> Self:
        if (text := fetch(MANIFEST)) is None:
            fix = "Name a dataset that hasy-lake published, or make it with `hasy-lake build`."
            raise LakeError(f"there is no {MANIFEST} here", fix, name)
        return cls(name, fetch, parse_manifest(text, PublishedFacts, f"{name}/{MANIFEST}"), folder)

    @classmethod
    def at(cls, folder: Location) -> Self:
        return cls.open(str(folder), lambda path: (folder / path).read() if (folder / path).exists() else None, folder)

    @property
    def facts(self) -> PublishedFacts:
        return self.manifest.facts

    def read(self, shard: Shard, columns: Sequence[str]) -> pa.Table:
        data = self.fetch(shard.path)
        if fault := _fault(data, shard.sha256):
            fix = "Build it again, or restore it (`dvc pull`)."
            raise LakeError(f"the shard is damaged: {fault}", fix, f"{self.name}/{shard.path}")
        return pq.ParquetFile(pa.BufferReader(data)).read(columns, use_threads=False)

    def damaged(self) -> dict[str, str]:
        """What is wrong with each file that differs from the manifest."""
        faults = {path: _fault(self.fetch(path), sha256) for path, sha256 in self.manifest.hashes.items()}
        return {path: fault for path, fault in faults.items() if fault}

    def config(self, name: str | None) -> configs.Config:
        """A config of images; by default, the one that `load_dataset` would open."""
        known = configs.image_configs(self.facts, self.manifest.shards)
        if name is not None and name not in known:
            cause = f"it has no config of images named `{name}` (the nearest is `{nearest(name, known)}`)"
            raise LakeError(cause, f"Use one of: {', '.join(known)}.", self.name)
        return known[name or next(iter(known))]

    def shards(self, config: str | None, split: str) -> list[Shard]:
        splits = self.config(config)
        names = [name.strip() for name in split.split("+")]
        for name in names:
            if name not in splits:
                raise LakeError(f"it has no split named `{name}`", f"Use one of: {', '.join(splits)}.", self.name)
        return [shard for name in names for shard in splits[name]]


def _fault(data: bytes | None, sha256: str) -> str | None:
    if data is None:
        return "missing"
    return None if hashlib.sha256(data).hexdigest() == sha256 else "its SHA-256 differs"
