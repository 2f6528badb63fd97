"""A user's own files, as the input of a step."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from hasy_lake.archives.members import reading
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import digest
from hasy_lake.lake.summaries import InputFile
from hasy_lake.storage import Listing, Location


class _State(NamedTuple):
    """A file at one moment."""

    touched: object
    """When the file was last written, which also shows a change that was undone."""
    sha256: str


@dataclass(frozen=True)
class Files:
    """One file, or the files below a folder. They are listed and hashed once, when that is first needed."""

    location: Location
    fix: str
    """What to tell the user if the files are not there."""
    only: tuple[str, ...] | None = None
    """The names of the files that count, if the folder's other files do not."""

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
    def listing(self) -> Listing:
        names = (self.location.name,) if self.is_one else self.only
        if names:
            sizes = {name: size for name in names if (size := (self.folder / name).size()) is not None}
            listing = Listing(sizes if len(sizes) == len(names) else {}, {})
        else:
            listing = self.location.listing()
        if not listing.sizes:
            cause = "the folder lacks its files" if self.location.exists() else "there is no such file or folder"
            if listing.skipped:
                link, reason = min(listing.skipped.items())
                cause += f", and {link} is {reason}"
            raise LakeError(cause, self.fix, str(self.location))
        return listing

    @property
    def described(self) -> list[InputFile]:
        return [
            InputFile(name=name, bytes=self.sizes[name], sha256=state.sha256) for name, state in self._states.items()
        ]

    def digest(self) -> str:
        return digest([self.is_one, {name: state.sha256 for name, state in self._states.items()}, self.listing.skipped])

    def require_unchanged(self) -> None:
        """Stop if a file was written since it was hashed, because the digest may then not be of what a step read."""
        before, now = self._states, replace(self)._states
        if changed := sorted(name for name in now | before if now.get(name) != before.get(name)):
            fix = "Run the command again once nothing writes to it."
            raise LakeError("the file changed while it was being read", fix, str(self.folder / changed[0]))

    @cached_property
    def _states(self) -> dict[str, _State]:
        def state_of(name: str) -> _State:
            with reading(name):
                return _State((self.folder / name).change_marker(), (self.folder / name).sha256())

        # Threads hide S3's delays. On a disk they only slow down a folder of small files.
        with ThreadPoolExecutor(16) as pool:
            states = pool.map(state_of, self.sizes) if self.location.bucket else map(state_of, self.sizes)
            return dict(zip(self.sizes, states, strict=True))
