"""The fetch step, which downloads and verifies a source's original files. It unpacks nothing, and needs no Spark."""

import logging
import shutil
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from hasy_lake.catalog.entries import Download
from hasy_lake.errors import LakeError, blame_temporary_folder
from hasy_lake.lake.manifest import Contents, DamagedManifest
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import FetchSummary, InputFile
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import Job, SourceStep
from hasy_lake.storage import Location

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Fetch(SourceStep[Table[FetchSummary]]):
    """Download one source.

    For a source with a `path` it writes an empty table, since DVC expects every stage's output.
    """

    pin_of: Callable[[str], Location]
    """A function that returns an address's pin: the file that keeps the checksum of its first download.

    A pin only checks a download, so it is not among the step's inputs.
    """

    kind = "fetch"
    needs_spark = False

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [cls(name, source, project.lake.pin) for name, source in project.sources.items()]

    def settings(self) -> dict[str, Any]:
        # Mirrors do not count: the checksums alone say whether a download is right.
        return {file.name: {"url": file.url, "sha256": file.sha256} for file in self.source.downloads}

    def writes(self, lake: Lake) -> Table[FetchSummary]:
        return lake.downloads(self.name)

    @property
    def is_silent(self) -> bool:
        return self.source.path is not None

    def run(self, job: Job, output: Table[FetchSummary]) -> Contents:
        if self.source.path is None and not self.source.downloads:
            fix = f"Save it beside params.yaml, and write `{self.name}: {{path: FILE}}` there."
            raise LakeError("it cannot be downloaded automatically", f"{self.source.entry.manual} {fix}")
        # The unfinished downloads of a lake on S3 lie in the temporary folder.
        with blame_temporary_folder() if output.folder.bucket else nullcontext():
            files = [self._fetch(file, output, job.scratch) for file in self.source.downloads]
        return Contents(FetchSummary(files=files), files={file.name: file.sha256 for file in files})

    def _fetch(self, file: Download, output: Table[FetchSummary], scratch: Path) -> InputFile:
        """Download one file unless a sound copy is there already, and pin its checksum if none was known."""
        from hasy_lake.steps.fetch.download import download

        target = output.folder / file.name
        # A pin belongs to an address, so a file from a new address is not held to the old one's checksum.
        pin = self.pin_of(file.url)
        known = file.sha256 or (pin.read().decode().split()[0] if pin.exists() else None)
        expected = known or _earlier_checksum(file, output)
        if expected is None or not target.exists() or target.sha256() != expected:
            with (
                download(file.model_copy(update={"sha256": expected}), scratch, self.name) as verified,
                verified.open("rb") as original,
                target.create() as copy,
            ):
                shutil.copyfileobj(original, copy)
        expected = expected or target.sha256()
        if known is None:
            pin.write(f"{expected}  {file.name}\n".encode())
            log.warning(
                "%s: no SHA-256 is known for %s, so this lake is now pinned to what arrived. To pin it for "
                'everyone, add `sha256: {"%s": %s}` to the source. If it proves damaged, delete it and %s.',
                *(self.name, target, file.name, expected, pin),
            )
        return InputFile(name=file.name, bytes=target.size() or 0, sha256=expected)


def _earlier_checksum(file: Download, output: Table[FetchSummary]) -> str | None:
    """Return the checksum that the last fetch recorded for this address, if its file is still there.

    A download that came by `dvc pull` may lack its pin, but its manifest still says what the address served.
    """
    with suppress(DamagedManifest):  # A damaged manifest gives no checksum.
        provenance = output.made_from()
        is_same_address = provenance and provenance.settings.get(file.name, {}).get("url") == file.url
        if is_same_address and (output.folder / file.name).exists():
            return output.open().manifest.files.get(file.name)
    return None
