"""The licence gate: which sources may leave the lake, and the files of a dataset's release of those."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, Literal

from hasy_lake.catalog.entries import About
from hasy_lake.errors import LakeError
from hasy_lake.hub import croissant
from hasy_lake.hub.card import picture_source
from hasy_lake.hub.repository import documents
from hasy_lake.lake.manifest import MANIFEST, Manifest, S, sha256
from hasy_lake.lake.summaries import PublishedSummary
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Release(Generic[S]):
    """All that a push uploads. The files are taken from the manifest, so nothing else in the folder can slip in."""

    kind: Literal["dataset", "model"]
    message: str
    """The message of the commit."""
    manifest: Manifest[S]
    stored: dict[str, Location]
    """The files that are uploaded as they are stored, such as shards, each by its path in the repository."""
    documents: dict[str, bytes]
    """The bytes of each file that is written for this release, such as the card and the manifest, by its path."""


def release(
    version: Version, stated: Mapping[str, About], permitted_only: bool, address: str
) -> Release[PublishedSummary]:
    """Return the files to upload for a dataset, if the terms of its sources allow it.

    `stated` is what params.yaml says of each source today, so a new permission needs no rebuild. With `permitted_only`,
    a source that may not be shared is left out instead of refused. `address` is the page of the repository, which is
    the home of a dataset that has no other.
    """
    assert version.folder is not None
    sources = version.summary.sources
    way_out = "Or push the others alone, with --permitted-only."
    permitted = admit({name: source.about for name, source in sources.items()}, stated, way_out, permitted_only)
    kept = {name: sources[name].model_copy(update={"about": about}) for name, about in permitted.items()}
    for path, fault in version.damaged().items():  # The first damaged file stops the release.
        raise LakeError(f"it differs from the manifest: {fault}", "Build it again.", str(version.folder / path))
    for name, source in kept.items():
        for about in source.labelled_by.sources if source.labelled_by else ():
            if about.terms.redistribution != "permitted" and not about.permission:
                message = "The labels of %s are from a model that learnt from %s, whose terms may bear on them: %s"
                log.warning(message, name, about.title, about.terms.summary)

    summary = version.summary.model_copy(
        update={"sources": kept, "withheld": [name for name in sources if name not in kept]}
    )
    if summary.withheld:
        summary.missing_classes = {}  # They were found among the rows of all the sources.
    if croissant.url_of(summary) is None:
        summary = summary.model_copy(update={"spec": summary.spec.model_copy(update={"homepage": address})})
    for name, setting in croissant.lacking(summary).items():
        log.warning("croissant.json has no `%s`, which Croissant requires. Set %s, and build again.", name, setting)
    shards = [shard for shard in version.manifest.shards if shard.source in kept]
    pictures = {path: hashed for path, hashed in version.manifest.files.items() if picture_source(path) in kept}
    written = documents(summary, shards, list(pictures))
    hashes = {path: sha256(data) for path, data in written.items()}
    manifest = Manifest[PublishedSummary](summary=summary, shards=shards, files=pictures | hashes)
    manifest.format_version = summary.format_version
    stored = {path: version.folder / path for path in manifest.hashes if path not in written}
    message = f"Publish {summary.name}: {sum(shard.rows for shard in manifest.part()):,} images"
    return Release("dataset", message, manifest, stored, written | {MANIFEST: manifest.serialized()})


def admit(
    sources: Mapping[str, About], stated: Mapping[str, About], way_out: str, permitted_only: bool = False
) -> dict[str, About]:
    """Return the sources that may be shared, with their terms as they are `stated` today.

    Raise an error if none may be shared, or if only some may and `permitted_only` is not set. In the second case the
    error's advice ends with the sentence `way_out`.
    """
    permitted = permitted_among(sources, stated)
    sources = {name: _restated(about, stated.get(name)) for name, about in sources.items()}
    if not permitted or (len(permitted) < len(sources) and not permitted_only):
        lines = "".join(f"\n        {n}: {about.terms.summary}" for n, about in sources.items() if n not in permitted)
        fix = "Once its makers allow it, record that under each in params.yaml: `permission: WHO ALLOWED IT, AND WHEN`."
        fix += " For data of your own, name an open `license`, such as CC-BY-4.0."
        cause = f"these sources may not be redistributed, or state no terms that allow it:{lines}"
        raise LakeError(cause, f"{fix} {way_out}" if permitted else fix)
    for name, about in permitted.items():
        if about.terms.redistribution == "non-commercial" and not about.permission:
            log.warning("%s is for non-commercial use only. The card gives its terms.", name)
    return permitted


def permitted_among(sources: Mapping[str, About], stated: Mapping[str, About]) -> dict[str, About]:
    """Return the sources that may be shared, as `admit` does, but with no error or warning."""
    restated = {name: _restated(about, stated.get(name)) for name, about in sources.items()}
    return {name: about for name, about in restated.items() if _may_share(about)}


def _restated(about: About, stated: About | None) -> About:
    """Return a source's description with the terms and the permission that params.yaml states today."""
    if stated is None:
        # A permission that has been taken out of params.yaml does not count.
        return about.model_copy(update={"permission": None})
    return about.model_copy(update={"terms": stated.terms, "permission": stated.permission})


def _may_share(about: About) -> bool:
    return about.permission is not None or about.terms.redistribution in ("permitted", "non-commercial")
