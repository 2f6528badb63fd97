"""Fetch: a source's original files, verified and never unpacked. It needs no Spark."""

import logging
import shutil

from hasy_lake.catalog.entries import Download
from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import LakeError
from hasy_lake.lake.facts import FetchFacts, InputFile
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.table import Provenance
from hasy_lake.steps.download import download

log = logging.getLogger(__name__)


def plan(source: Source) -> Provenance:
    # Mirrors and code do not count: the checksums alone say whether a download is right.
    files = {file.name: {"url": file.url, "sha256": file.sha256} for file in source.downloads}
    return Provenance(settings=files, inputs={}, code="")


def fetch(source: Source, lake: Lake) -> bool:
    """Download what is missing, and return whether anything was."""
    _require_address(source)
    table = lake.downloads(source.name)
    provenance = plan(source)
    with table.tidy():
        if table.is_current(provenance):
            return False
        files = [_fetch_file(file, source, lake) for file in source.downloads]
        table.commit(FetchFacts(files=files), [], provenance, {file.name: file.sha256 for file in files})
    return bool(files)


def fetched(source: Source, lake: Lake) -> list[InputFile]:
    _require_address(source)
    table = lake.downloads(source.name)
    manifest = table.find()
    if manifest is None or manifest.fingerprint != plan(source).fingerprint:
        raise LakeError("it has not been downloaded", f"Run `hasy-lake fetch {source.name}`.", str(table.folder))
    return manifest.facts.files


def _require_address(source: Source) -> None:
    if source.path is None and not source.downloads:
        raise LakeError(
            "it cannot be downloaded automatically",
            f"{source.entry.manual} Save it beside params.yaml, and write `{source.name}: {{path: FILE}}` there.",
        )


def _fetch_file(file: Download, source: Source, lake: Lake) -> InputFile:
    target = lake.downloads(source.name).folder / file.name
    # A pin belongs to an address, so a file from a new address is not held to the old one's checksum.
    pin = lake.pin(file.url)
    expected = file.sha256 or (pin.read().decode().split()[0] if pin.exists() else None)
    if expected is None or not target.exists() or target.sha256() != expected:
        with (
            download(file.model_copy(update={"sha256": expected}), lake.scratch) as verified,
            verified.open("rb") as original,
            target.create() as copy,
        ):
            shutil.copyfileobj(original, copy)
    if expected is None:
        expected = target.sha256()
        pin.write(f"{expected}  {file.name}\n".encode())
        log.warning(
            "%s: no SHA-256 is known for %s, so this lake is now pinned to what arrived. To pin it for "
            'everyone, add `sha256: {"%s": %s}` to the source. If it proves damaged, delete it and %s.',
            *(source.name, target, file.name, expected, pin),
        )
    return InputFile(name=file.name, bytes=target.size() or 0, sha256=expected)
