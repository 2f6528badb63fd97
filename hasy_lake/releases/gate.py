"""The licence gate: which of a dataset's sources may leave the lake, and the files of a release of those."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from hasy_lake.catalog.entries import About
from hasy_lake.errors import LakeError
from hasy_lake.hub.card import picture_source
from hasy_lake.hub.repository import documents
from hasy_lake.lake.manifest import MANIFEST, Manifest, sha256
from hasy_lake.lake.summaries import PublishedSource, PublishedSummary
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Release:
    """All that is uploaded. It is taken from the manifest, so nothing else in the folder can slip in."""

    manifest: Manifest[PublishedSummary]
    stored: dict[str, Location]
    """Shards and pictures, whose names hold a digest of their content."""
    documents: dict[str, bytes]


def release(version: Version, stated: Mapping[str, About], permitted_only: bool) -> Release:
    """`stated` is what params.yaml says of each source now, so a new permission needs no rebuild."""
    assert version.folder is not None
    sources = {name: _restated(source, stated.get(name)) for name, source in version.summary.sources.items()}
    barred = {name: source.about for name, source in sources.items() if not _may_share(source.about)}
    if barred and (not permitted_only or len(barred) == len(sources)):
        raise _refusal(barred, others=len(barred) < len(sources))
    kept = {name: source for name, source in sources.items() if name not in barred}
    for name, source in kept.items():
        if source.about.terms.redistribution == "non-commercial" and not source.about.permission:
            log.warning("%s is for non-commercial use only. The card gives its terms.", name)
    for path, fault in version.damaged().items():
        raise LakeError(f"it differs from the manifest: {fault}", "Build it again.", str(version.folder / path))

    summary = version.summary.model_copy(update={"sources": kept, "withheld": list(barred)})
    shards = [shard for shard in version.manifest.shards if shard.source in kept]
    pictures = {path: hashed for path, hashed in version.manifest.files.items() if picture_source(path) in kept}
    written = documents(summary, shards, list(pictures))
    hashes = {path: sha256(data) for path, data in written.items()}
    manifest = Manifest[PublishedSummary](summary=summary, shards=shards, files=pictures | hashes)
    stored = {path: version.folder / path for path in manifest.hashes if path not in written}
    return Release(manifest, stored, written | {MANIFEST: manifest.serialized()})


def _restated(source: PublishedSource, now: About | None) -> PublishedSource:
    # A permission that is no longer in params.yaml no longer counts.
    update = {"terms": now.terms, "permission": now.permission} if now else {"permission": None}
    return source.model_copy(update={"about": source.about.model_copy(update=update)})


def _may_share(about: About) -> bool:
    return about.permission is not None or about.terms.redistribution in ("permitted", "non-commercial")


def _refusal(barred: Mapping[str, About], others: bool) -> LakeError:
    lines = "".join(f"\n        {name}: {about.terms.summary}" for name, about in barred.items())
    fix = "Once its makers allow it, record that under each in params.yaml: `permission: WHO ALLOWED IT, AND WHEN`. "
    fix += "For data of your own, name an open `license`, such as CC-BY-4.0."
    return LakeError(
        f"these sources may not be redistributed, or state no terms that allow it:{lines}",
        f"{fix} Or push the others alone, with --permitted-only." if others else fix,
    )
