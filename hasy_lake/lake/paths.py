"""Where everything lies under a lake's root."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hasy_lake.lake.manifest import MANIFEST
from hasy_lake.lake.summaries import (
    AuditSummary,
    FetchSummary,
    GuessSummary,
    NormalizedSummary,
    PublishedSummary,
    RawSummary,
    SplitSummary,
)
from hasy_lake.lake.table import Table
from hasy_lake.storage import Location


@dataclass(frozen=True)
class Lake:
    """The places of a lake's tables and files. Naming a place neither reads nor creates it, `scratch` aside."""

    root: Location

    def downloads(self, source: str) -> Table[FetchSummary]:
        return Table(self.root / "downloads" / source, FetchSummary)

    def raw(self, source: str) -> Table[RawSummary]:
        return Table(self.root / "raw" / source, RawSummary)

    def normalized(self, dataset: str) -> Table[NormalizedSummary]:
        return Table(self.root / "normalized" / dataset, NormalizedSummary)

    def splits(self, dataset: str) -> Table[SplitSummary]:
        return Table(self.root / "splits" / dataset, SplitSummary)

    def published(self, dataset: str) -> Table[PublishedSummary]:
        return Table(self.root / "published" / dataset, PublishedSummary, self.root / "stamps" / f"{dataset}.json")

    def guesses(self, dataset: str, model: str) -> Table[GuessSummary]:
        return Table(self.guesses_for(dataset) / model, GuessSummary)

    def guesses_for(self, dataset: str) -> Location:
        """Return the folder that has a table for each model that has guessed the dataset's rows."""
        return self.root / "guesses" / dataset

    def guessers(self, dataset: str) -> list[str]:
        """List the models that have a table of guesses for the dataset, of whichever build."""
        paths = (path.partition("/") for path in self.guesses_for(dataset).files())
        return [model for model, _, file in paths if file == MANIFEST]

    def audit(self, dataset: str) -> Table[AuditSummary]:
        return Table(self.audits / dataset, AuditSummary)

    @property
    def audits(self) -> Location:
        return self.root / "reports" / "audits"

    def models(self, name: str | None = None) -> Location:
        return self.root / "models" / name if name else self.root / "models"

    def maps(self, name: str | None = None) -> Location:
        return self.root / "maps" / name if name else self.root / "maps"

    @property
    def report(self) -> Location:
        return self.root / "reports" / "report.html"

    @property
    def pins(self) -> Location:
        return self.root / "pins"

    def pin(self, url: str) -> Location:
        """Return the file that keeps the checksum of what an address first served, for a download that had none."""
        return self.pins / f"{hashlib.sha256(url.encode()).hexdigest()[:16]}.sha256"

    def plan(self, step: str, name: str) -> Location:
        """Return the file of a step's settings, on which that step's DVC stage depends."""
        return self.root / "plans" / step / f"{name}.json"

    def names_in(self, *layers: str) -> list[str]:
        """List the sources or datasets that have anything in these top folders."""
        paths = (path for layer in layers for path in (self.root / layer).files() if not path.startswith("."))
        return sorted({path.partition("/")[0].removesuffix(".json") for path in paths})

    def remove_unfinished_files(self) -> None:
        """Delete the temporary files that a killed writer left outside the tables, which sweep their own folders."""
        for folder in (self.root / "stamps", self.pins):
            for name in folder.files():
                if name.endswith(".tmp"):
                    (folder / name).delete()

    @property
    def earlier_splits(self) -> Location:
        """The folder in which a build that moves rows saves the split that they had."""
        return self.root / "reports" / "earlier-splits"

    @property
    def previews(self) -> Location:
        return self.root / "reports" / "previews"

    def remembered_hashes(self, source: str) -> Path:
        """Return the file on this machine that keeps the hashes of a source's files between commands."""
        return self._scratch / "hashes" / f"{source}.json"

    @property
    def scratch(self) -> Path:
        """A folder on this machine for the lock, Spark's log and unfinished downloads."""
        self._scratch.mkdir(parents=True, exist_ok=True)
        return self._scratch

    @property
    def _scratch(self) -> Path:
        if self.root.bucket:
            name = hashlib.sha256(self.root.path.encode()).hexdigest()[:12]
            return Path(tempfile.gettempdir(), f"hasy-lake-{name}")
        return Path(self.root.path, ".work")
