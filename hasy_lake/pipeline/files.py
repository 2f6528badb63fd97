"""A user's own files, as the input of a step."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from hasy_lake.archives.members import reading
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import digest
from hasy_lake.lake.summaries import InputFile
from hasy_lake.storage import Listing, Location


@dataclass(frozen=True)
class Files:
    """One file, or all that lie below a folder."""

    location: Location
    fix: str
    """What to do if they are not there."""
    only: tuple[str, ...] | None = None

    @classmethod
    def of_corrections(cls, listed: CorrectionsFile) -> Self:
        return cls(listed.path, "Correct `corrections.path`; it starts at the params file.")

    @cached_property
    def is_one(self) -> bool:
        return self.location.size() is not None

    @property
    def folder(self) -> Location:
        return self.location.parent if self.is_one else self.location

    @property
    def sizes(self) -> dict[str, int]:
        return self.listing.sizes

    @cached_property
    def listing(self) -> Listing:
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

    @property
    def described(self) -> list[InputFile]:
        return [InputFile(name=name, bytes=self.sizes[name], sha256=seen[1]) for name, seen in self._seen.items()]

    def digest(self) -> str:
        return digest([self.is_one, {name: seen[1] for name, seen in self._seen.items()}, self.listing.skipped])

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
