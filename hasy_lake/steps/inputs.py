"""The files that a source is read from, and how they are shared out among tasks."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import LakeError
from hasy_lake.formats.core.containers import Part, is_litter, is_zip, reading
from hasy_lake.lake.facts import Copy, InputFile
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.table import digest
from hasy_lake.steps import fetch
from hasy_lake.storage import Location

PART_BYTES = 16 << 20
PART_FILES = 10_000
LISTED_FILES = 12


@dataclass(frozen=True)
class Inputs:
    folder: Location
    sizes: dict[str, int]
    alone: bool

    @cached_property
    def files(self) -> list[InputFile]:
        def describe(name: str) -> InputFile:
            with reading(name):
                return InputFile(name=name, bytes=self.sizes[name], sha256=(self.folder / name).sha256())

        # Threads hide S3's delays. On a disk they only slow down a folder of small files.
        if self.folder.bucket:
            with ThreadPoolExecutor(16) as pool:
                return list(pool.map(describe, self.sizes))
        return [describe(name) for name in self.sizes]

    @cached_property
    def digest(self) -> str:
        return digest([self.alone, self.files])

    def describe(self, source: Source, hide_names: bool) -> Copy:
        files = [file for file in self.files if not is_litter(file.name)]
        official = source.official_checksums
        return Copy(
            digest=digest(files),
            file_count=len(files),
            files=[] if hide_names or len(files) > LISTED_FILES else files,
            official=all(file.sha256 in official for file in files),
        )

    def parts(self) -> list[Part]:
        """Small files go together, a large zip is sliced, and any other large file is one task's to stream."""
        parts: list[Part] = []
        batch: list[tuple[str, Location]] = []
        held = 0
        for name, size in self.sizes.items():
            file = (name, self.folder / name)
            if size >= PART_BYTES:
                slices = math.ceil(size / PART_BYTES) if is_zip(file[1]) and not is_litter(name) else 1
                parts += [Part((file,), self.alone, (index, slices)) for index in range(slices)]
                continue
            batch.append(file)
            held += size
            if held >= PART_BYTES or len(batch) >= PART_FILES:
                parts.append(Part(tuple(batch), self.alone))
                batch, held = [], 0
        return [*parts, Part(tuple(batch), self.alone)] if batch else parts


def find_inputs(source: Source, lake: Lake) -> Inputs:
    if source.path is None:
        sizes = {file.name: file.bytes for file in fetch.fetched(source, lake)}
        return Inputs(lake.downloads(source.name).folder, sizes, alone=len(sizes) == 1)
    path = source.path
    if (size := path.size()) is not None:
        return Inputs(path.parent, {path.name: size}, alone=True)
    if not path.exists():
        raise LakeError("there is no such file or folder", "Correct `path`; it starts at the params file.", str(path))
    if f"{lake.root}/".startswith(f"{path}/"):
        raise LakeError("the lake lies inside this folder", "Move the data to a folder of its own.", str(path))
    if not (sizes := path.files()):
        raise LakeError("the folder is empty", "Put the source's files there, or correct `path`.", str(path))
    return Inputs(path, sizes, alone=False)
