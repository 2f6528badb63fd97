"""Where everything lies under a lake's root."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hasy_lake.lake.facts import AuditFacts, FetchFacts, NormalizedFacts, PublishedFacts, RawFacts, SplitFacts
from hasy_lake.lake.table import Table
from hasy_lake.storage import Location


@dataclass(frozen=True)
class Lake:
    root: Location

    def downloads(self, source: str) -> Table[FetchFacts]:
        return Table(self.root / "downloads" / source, FetchFacts, "fetch")

    def raw(self, source: str) -> Table[RawFacts]:
        return Table(self.root / "raw" / source, RawFacts, "ingest")

    def normalized(self, dataset: str) -> Table[NormalizedFacts]:
        return Table(self.root / "normalized" / dataset, NormalizedFacts, "normalize")

    def splits(self, dataset: str) -> Table[SplitFacts]:
        return Table(self.root / "splits" / dataset, SplitFacts, "split")

    def published(self, dataset: str) -> Table[PublishedFacts]:
        return published_at(self.root / "published" / dataset)

    def audit(self, dataset: str) -> Table[AuditFacts]:
        return Table(self.audits / dataset, AuditFacts, "audit")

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

    def stamp(self, dataset: str) -> Location:
        """A published folder's fingerprint. Kept apart, so that new code alone changes no published byte."""
        return self.root / "stamps" / f"{dataset}.json"

    def pin(self, url: str) -> Location:
        """The checksum of what an address first served, where none was known."""
        return self.root / "pins" / f"{hashlib.sha256(url.encode()).hexdigest()[:16]}.sha256"

    def plan(self, step: str, name: str) -> Location:
        return self.root / "plans" / step / f"{name}.json"

    def remove_drafts(self) -> None:
        """What a killed writer left outside the tables, which sweep their own folders."""
        for folder in (self.root / "stamps", self.root / "pins"):
            for name in folder.files():
                if name.endswith(".tmp"):
                    (folder / name).delete()

    @property
    def previews(self) -> Location:
        return self.root / "reports" / "previews"

    @property
    def scratch(self) -> Path:
        """A folder on this machine for the lock, Spark's log and unfinished downloads."""
        if self.root.bucket:
            name = hashlib.sha256(self.root.path.encode()).hexdigest()[:12]
            folder = Path(tempfile.gettempdir(), f"hasy-lake-{name}")
        else:
            folder = Path(self.root.path, ".work")
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def published_at(folder: Location) -> Table[PublishedFacts]:
    return Table(folder, PublishedFacts, "publish", second_index="README.md")
