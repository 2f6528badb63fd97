"""A user's own files, as the input of a step."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from hasy_lake.catalog.resolve import CorrectionsFile, Source
from hasy_lake.errors import LakeError
from hasy_lake.formats.core.containers import Part, parts_of, reading
from hasy_lake.formats.core.reader import Reader, choose, matches
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.manifest import digest
from hasy_lake.lake.summaries import InputFile
from hasy_lake.pipeline.project import readers
from hasy_lake.storage import Listing, Location


@dataclass(frozen=True)
class Files:
    """One file, or all that lie below a folder."""

    location: Location
    fix: str
    """What to do if they are not there."""
    only: tuple[str, ...] | None = None

    @classmethod
    def of(cls, source: Source, lake: Lake) -> Self:
        if source.path is None:
            names = tuple(file.name for file in source.downloads)
            return cls(lake.downloads(source.name).folder, f"Run `hasy-lake fetch {source.name}`.", names)
        if f"{lake.root}/".startswith(f"{source.path}/"):
            raise LakeError(
                "the lake lies inside this folder", "Move the data to a folder of its own.", str(source.path)
            )
        return cls(source.path, "Correct `path`; it starts at the params file.")

    @classmethod
    def of_corrections(cls, listed: CorrectionsFile) -> Self:
        return cls(listed.path, "Correct `corrections.path`; it starts at the params file.")

    @classmethod
    def of_labels(cls, source: Source) -> Self | None:
        """What `writers` or `labels.table` names outside `path`. A table is sought from the params or from `path`."""
        if writers := getattr(reader := readers(source)[0], "writers", None):
            place = Location.parse(writers, source.folder)
            is_inside = f"{place}/".startswith(f"{source.path}/")
            return None if is_inside else cls(place, "Correct `writers`; it starts at the params file.")
        if (pattern := _table_of(reader)) is None:
            return None
        places = [Location.parse(pattern, source.folder)]
        if source.path and not source.path.bucket and pattern.startswith("../"):
            places.insert(0, Location.parse(pattern, Path(source.path.path)))
        for place in places:
            if not f"{place}/".startswith(f"{source.path}/"):
                names = [place.name] if place.size() is not None else []
                if not (names or place.bucket):
                    names = sorted(file.name for file in Path(place.parent.path).glob(place.name) if file.is_file())
                if names:
                    return cls(place.parent, "Correct `labels.table`.", tuple(names))
        return None

    @cached_property
    def is_one(self) -> bool:
        return self.location.size() is not None

    @property
    def folder(self) -> Location:
        return self.location.parent if self.is_one else self.location

    @property
    def sizes(self) -> dict[str, int]:
        return self._listing.sizes

    @cached_property
    def _listing(self) -> Listing:
        if names := (self.location.name,) if self.is_one else self.only:
            sizes = {name: size for name in names if (size := (self.folder / name).size()) is not None}
            listing = Listing(sizes if len(sizes) == len(names) else {}, {})
        else:
            listing = self.location.listing()
        if not listing.sizes:
            cause = "the folder lacks its files" if self.location.exists() else "there is no such file or folder"
            cause += (
                f", and {min(listing.skipped)} is {listing.skipped[min(listing.skipped)]}" if listing.skipped else ""
            )
            raise LakeError(cause, self.fix, str(self.location))
        return listing

    def parts(self) -> list[Part]:
        return parts_of(self.folder, self._listing, alone=self.is_one or len(self.only or ()) == 1)

    @property
    def described(self) -> list[InputFile]:
        return [InputFile(name=name, bytes=self.sizes[name], sha256=seen[1]) for name, seen in self._seen.items()]

    def digest(self) -> str:
        return digest([self.is_one, {name: seen[1] for name, seen in self._seen.items()}, self._listing.skipped])

    def require_unchanged(self) -> None:
        """After the work: the digest is of the bytes that were read only if no file was touched in between."""
        now = replace(self)._seen
        if changed := sorted(name for name in now | self._seen if now.get(name) != self._seen.get(name)):
            fix = "Run the command again once nothing writes to it."
            raise LakeError("the file changed while it was being read", fix, str(self.folder / changed[0]))

    @cached_property
    def _seen(self) -> dict[str, tuple[object, str]]:
        """When each file was last touched, which also shows a change that was undone, and its SHA-256."""

        def look(name: str) -> tuple[object, str]:
            with reading(name):
                return (self.folder / name).touched(), (self.folder / name).sha256()

        # Threads hide S3's delays. On a disk they only slow down a folder of small files.
        with ThreadPoolExecutor(16) as pool:
            return dict(zip(self.sizes, (pool.map if self.location.bucket else map)(look, self.sizes), strict=True))


def open_source(source: Source, files: Files, labels: Files | None) -> tuple[Reader, list[Part]]:
    """The reader for the layout that the files have, and the tasks' shares of them."""
    parts, layouts = files.parts(), readers(source)
    first, pattern = layouts[0], _table_of(layouts[0]) or ""
    if labels and not pattern:
        parts += labels.parts()
    elif labels and not any(matches(pattern, path) for path in first.paths(parts)):  # One inside `path` comes first.
        outside = first.labels.model_copy(update={"table": pattern.rpartition("/")[2]})  # type: ignore[attr-defined]
        parts, layouts = parts + labels.parts(), [first.model_copy(update={"labels": outside})]
    return choose(layouts, parts), parts


def _table_of(reader: Reader) -> str | None:
    return getattr(getattr(reader, "labels", None), "table", None)
