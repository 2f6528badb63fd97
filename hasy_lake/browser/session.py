"""What one `hasy-lake browse` holds between requests."""

import shlex
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Thread
from weakref import WeakKeyDictionary

from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.params import did_you_mean
from hasy_lake.views.browsing.corrections_files import CorrectionsFiles
from hasy_lake.views.browsing.dataset import datasets_in, revision_of
from hasy_lake.views.browsing.explorer import Explorer

_MOST_OPEN = 2


@dataclass
class Session:
    """A lake, and the last few of its datasets that were looked at."""

    lake: Lake
    params: Path
    corrections: Path | None = None
    """The folder that holds each dataset's file of corrections, in place of the files that the params name."""
    flags: list[str] = field(default_factory=list)
    """The options with which another command finds the same lake."""
    _open: dict[str, tuple[str, Explorer]] = field(default_factory=dict)
    _files: dict[str, Path] = field(default_factory=dict)
    _indexing: WeakKeyDictionary[Explorer, Future[None]] = field(default_factory=WeakKeyDictionary)
    _lock: Lock = field(default_factory=Lock)

    def require(self, name: str) -> None:
        """Refuse any name but a dataset's. Nothing else from a request ever becomes a part of a path."""
        if name not in (known := datasets_in(self.lake)):
            fix = f"Use one of {', '.join(known)}." if known else f"Run `{self.command('build')}`."
            raise LakeError(f"the lake has no dataset `{name}`{did_you_mean(name, known)}", fix)

    def refreshed(self, name: str) -> tuple[str, Explorer]:
        """Return the dataset's revision and its latest build, which is opened anew if the lake has changed."""
        self.require(name)
        with self._lock:
            revision = revision_of(self.lake, name)
            opened = self._open.pop(name, None)
            if opened is None or opened[0] != revision:
                opened = revision, Explorer(self.lake, name, self.corrections_of(name))
            self._open = dict([*self._open.items(), (name, opened)][-_MOST_OPEN:])
            return opened

    def explorer(self, name: str) -> Explorer:
        """Return the dataset as it was last opened."""
        return (self._open.get(name) or self.refreshed(name))[1]

    def corrections_of(self, name: str) -> Path:
        """Return the file for the decisions about a dataset. It is chosen once, and so never moves."""
        if name not in self._files:
            files = CorrectionsFiles.named_in(self.params)
            named = None if self.corrections else files.about(name)
            self._files[name] = named or files.new_for(name, (self.corrections or self.params.parent).absolute())
        return self._files[name]

    def open_early(self, name: str | None) -> None:
        """Open a dataset, or the first one, while the browser is still starting. The page reports any fault in it."""
        with suppress(LakeError, OSError):
            for first in [name] if name else datasets_in(self.lake)[:1]:
                self.explorer(first).dataset.pictures.pngs([])

    def command(self, *words: str) -> str:
        """Return a `hasy-lake` command that works on this lake, from the folder in which the server was started."""
        return shlex.join(["hasy-lake", *words, *self.flags])

    def is_indexing(self, explorer: Explorer) -> bool:
        return explorer in self._indexing

    def index(self, explorer: Explorer) -> Future[None]:
        """Start to build the index of similar images, unless that has begun. The server does not wait for it to end."""

        def build() -> None:
            try:
                explorer.similar.prepare()
                future.set_result(None)
            except Exception as error:
                future.set_exception(error)

        with self._lock:
            if explorer not in self._indexing:
                self._indexing[explorer] = future = Future[None]()
                Thread(target=build, daemon=True).start()
            return self._indexing[explorer]
