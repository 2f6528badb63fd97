"""A user's own files, as the input of a step."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hasy_lake.archives.members import reading
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import digest
from hasy_lake.lake.summaries import InputFile
from hasy_lake.pipeline import hashing
from hasy_lake.storage import Listing, Location

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

SETTLING_SECONDS = 3
"""A file that was written this recently may be written again under the same change marker, since clocks tick slowly.

The slowest, that of FAT, ticks every two seconds. So such a file's hash is not remembered, and is checked by hashing.
"""
REMEMBERED_BYTES = 16 << 20
"""Files that are smaller than this in all are quick to hash, so their hashes are not kept between commands."""


@dataclass(frozen=True)
class Files:
    """One file, or the files below a folder. They are listed once, when that is first needed, and hashed if new."""

    location: Location
    fix: str
    """What to tell the user if the files are not there."""
    only: tuple[str, ...] | None = None
    """The names of the files that count, if the folder's other files do not."""
    memory: Path | None = None
    """The file that keeps the hashes between commands."""
    _found: dict[str, str] = field(default_factory=dict, init=False, compare=False)
    """The SHA-256 of each file that has been hashed here, by name."""

    @classmethod
    def of_corrections(cls, listed: CorrectionsFile) -> Self:
        return cls(listed.path, "Correct `corrections.path`; it starts at the params file.")

    @cached_property
    def is_one(self) -> bool:
        """Whether `location` is a single file, and not a folder."""
        return self.location.size() is not None

    @property
    def folder(self) -> Location:
        return self.location.parent if self.is_one else self.location

    @property
    def sizes(self) -> dict[str, int]:
        return self.listing.sizes

    @cached_property
    def _settled_before(self) -> int:
        """The time in nanoseconds before which a file must have been written for its listed marker to be trusted."""
        return time.time_ns() - SETTLING_SECONDS * 10**9

    @cached_property
    def listing(self) -> Listing:
        _ = self._settled_before  # The time has to be taken before the markers are.
        names = (self.location.name,) if self.is_one else self.only
        listing = self._list(names) if names else self.location.listing()
        if not listing.sizes:
            cause = "the folder lacks its files" if self.location.exists() else "there is no such file or folder"
            if listing.skipped:
                link, reason = min(listing.skipped.items())
                cause += f", and {link} is {reason}"
            raise LakeError(cause, self.fix, str(self.location))
        return listing

    def _list(self, names: tuple[str, ...]) -> Listing:
        """List these files of the folder, or none if any of them is missing."""
        sizes = {name: size for name in names if (size := (self.folder / name).size()) is not None}
        if len(sizes) < len(names):
            return Listing({}, {}, {})
        with reading(str(self.location)):
            return Listing(sizes, {}, {name: (self.folder / name).change_marker() for name in names})

    @cached_property
    def hashes(self) -> dict[str, str]:
        """The SHA-256 of each file, by name."""
        self._found.update(hashing.hash_files(self.folder, list(self._unhashed())))
        known = self._recalled | self._found
        hashes = {name: known[name] for name in self.sizes}
        if self._found:
            self._remember(hashes)
        return hashes

    @property
    def described(self) -> list[InputFile]:
        return [InputFile(name=name, bytes=self.sizes[name], sha256=hashed) for name, hashed in self.hashes.items()]

    def digest(self) -> str:
        return digest([self.is_one, self.hashes, self.listing.skipped])

    def hash_in_tasks(self, session: Callable[[], "SparkSession"]) -> None:
        """Have tasks hash the new and the changed files, if those are enough for more than two."""
        if len(shares := hashing.shares_of(self._unhashed())) > 2:
            self._found.update(hashing.hash_in_tasks(session(), self.folder, shares))

    def require_unchanged(self) -> None:
        """Stop if a file was written since it was hashed, because the digest may then not be of what a step read."""
        before, now = self.listing.markers, replace(self).listing.markers
        changed = [name for name in before | now if before.get(name) != now.get(name)]
        if not changed:
            again = hashing.hash_files(self.folder, [name for name in before if not self._is_settled(name)])
            changed = [name for name, hashed in again.items() if hashed != self.hashes[name]]
        if changed:
            fix = "Run the command again once nothing writes to it."
            raise LakeError("the file changed while it was being read", fix, str(self.folder / min(changed)))

    def _unhashed(self) -> dict[str, int]:
        """Return the size of each file whose hash is not known yet."""
        recalled, found = self._recalled, self._found
        return {name: size for name, size in self.sizes.items() if name not in recalled and name not in found}

    def _is_settled(self, name: str) -> bool:
        return self.listing.markers[name][0] < self._settled_before

    @cached_property
    def _recalled(self) -> dict[str, str]:
        """The hashes that an earlier command found, of the files that have not been written since."""
        remembered = hashing.recall(self.memory) if self.memory and not self.location.bucket else {}
        markers = self.listing.markers
        return {name: hashed for name, (marker, hashed) in remembered.items() if markers.get(name) == marker}

    def _remember(self, hashes: dict[str, str]) -> None:
        """Keep the hashes for later commands, in a lake that has been built in.

        Those of files on S3 are not kept. Its marker is only a size and a time, and that time is from another's clock.
        """
        if self.memory is None or self.location.bucket or not self.memory.parent.parent.is_dir():
            return
        if sum(self.sizes.values()) + len(hashes) * hashing.BYTES_PER_FILE < REMEMBERED_BYTES:
            return
        # A link may have been pointed at another file since it was listed, and that file's hash must not stay.
        markers, now = self.listing.markers, replace(self).listing.markers
        sure = (name for name in hashes if self._is_settled(name) and markers[name] == now.get(name))
        hashing.remember(self.memory, {name: (markers[name], hashes[name]) for name in sure})
