"""Pushing a release to the Hub: one commit, or several if it has many files, and perhaps a tag.

Each attempt starts by reading the repository, because a commit can succeed although its reply is lost.
"""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, errors, get_token
from huggingface_hub.hf_api import RepoFile

from hasy_lake.errors import LakeError
from hasy_lake.hub.terms import LICENSE
from hasy_lake.lake.manifest import MANIFEST, parse_manifest, sha256
from hasy_lake.releases.commits import JOURNAL, Changes, plan
from hasy_lake.releases.gate import Release
from hasy_lake.releases.remote import Repository, status_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """What a push changed, or in a dry run would change."""

    changes: Changes
    commit: str | None
    """The commit that holds the release, or None after a dry run that found changes."""


def push(
    release: Release[Any], name: str, tag: str | None = None, private: bool = False, dry_run: bool = False
) -> Outcome:
    """Make the repository `name` hold the release, creating it if need be, and put `tag` on that commit."""
    repo = Repository(name, release.kind)
    if tag is not None and (tag in ("main", "HEAD") or not re.fullmatch(r"\w+([.+-]\w+)*(?<!\.lock)", tag, re.ASCII)):
        raise LakeError(f"`{tag}` cannot be a tag", "Use letters and digits joined by . or -, such as v1.2.", name)
    if get_token() is None and not dry_run:
        raise LakeError("there is no Hub token", "Run `hf auth login`, or set HF_TOKEN.", name)

    parent = repo.with_retries(lambda: _head(repo, private, create=not dry_run))
    tagged = tag is not None and repo.with_retries(lambda: _is_tagged(repo, tag, release))
    changes = repo.with_retries(lambda: _changes(repo, parent, release, warn=True))
    if dry_run:
        return Outcome(changes, None if changes else parent)
    commit = _send(repo, parent, release, changes)
    if tag is not None and not tagged:
        repo.with_retries(lambda: _tag(repo, tag, commit, release))
    return Outcome(changes, commit)


def _head(repo: Repository, private: bool, create: bool) -> str | None:
    """Return the repository's latest commit, if it has one. With `create`, a missing repository is made first."""
    if (info := repo.info()) is None and create:
        repo.api.create_repo(repo.name, repo_type=repo.kind, private=private or None, exist_ok=True)
        info = repo.info()
    if info is not None and private and not info.private:
        fix = "Make it private in its settings on the Hub, or leave out --private."
        raise LakeError("--private was given, but the repository exists and is public", fix, repo.name)
    return info.sha if info else None


def _changes(repo: Repository, commit: str | None, release: Release[Any], warn: bool = False) -> Changes:
    """Return the changes that would make a commit hold the release.

    A file is deleted only if the commit's manifest or journal lists it, since any other is the user's. With `warn`,
    replacing a document that hasy-lake did not write is logged.
    """
    present = repo.files(commit) if commit else {}
    listed: dict[str, str] = {}
    if commit and MANIFEST in present:
        listed = _listed_hashes(repo, commit, release)
    unfinished: list[str] = []
    if commit and JOURNAL in present:
        unfinished = [*(repo.read(JOURNAL, commit) or b"").decode(errors="replace").splitlines(), JOURNAL]
    wanted = [*release.stored, *release.documents]
    changes = Changes(
        add=[path for path in wanted if path not in present],
        delete=[path for path in dict.fromkeys([*listed, *unfinished]) if path in present and path not in wanted],
    )
    for path in wanted:
        if commit and path in release.documents and path in present:
            if (remote := repo.read(path, commit)) != release.documents[path]:
                changes.replace.append(path)
                # hasy-lake wrote it if it has the hash in the manifest, is the manifest, or is in the journal.
                is_ours = sha256(remote or b"") == listed[path] if path in listed else path in (MANIFEST, *unfinished)
                if warn and not is_ours:
                    log.warning("The Hub's %s was not written by hasy-lake. It stays in commit %s.", path, commit[:7])
        elif path in present and not _is_intact(present[path], release):
            changes.replace.append(path)
    return changes


def _listed_hashes(repo: Repository, commit: str, release: Release[Any]) -> dict[str, str]:
    """Return the SHA-256 of each file that a commit's manifest lists, by its path."""
    summary = type(release.manifest.summary)
    try:
        return parse_manifest(repo.read(MANIFEST, commit) or b"", summary, f"{repo.name}/{MANIFEST}").hashes
    except LakeError as error:
        error.fix = "It is not overwritten. Upgrade hasy-lake if a newer one wrote it; else rename it on the Hub."
        raise


def _is_intact(file: RepoFile, release: Release[Any]) -> bool:
    """Return whether a file on the Hub is the release's: by its hash if the Hub gives one, or else by its size."""
    if file.lfs:
        return file.lfs.sha256 == release.manifest.hashes[file.path]
    return file.size == release.stored[file.path].size()


def _send(repo: Repository, parent: str | None, release: Release[Any], changes: Changes) -> str | None:
    """Make the commits that bring the changes about, and return the id of the last."""
    has_version = MANIFEST not in changes.add
    # The licence file goes with the card that links to it, also when it is deleted.
    commits = plan(changes, [*release.documents, LICENSE], has_version)
    journal = "\n".join(sorted({*release.stored, *release.documents, *changes.delete} - {JOURNAL})).encode()
    for number, commit in enumerate(commits, 1):
        # Once this commit is made, the repository differs from the release only in the later commits' paths.
        later_paths = {path for later_commit in commits[number:] for path in later_commit.paths}
        message = release.message if len(commits) == 1 else f"{release.message} (part {number} of {len(commits)})"
        part = replace(release, message=message, documents=release.documents | {JOURNAL: journal})
        parent = repo.with_retries(
            partial(_commit, repo, parent, part, commit, partial(_lacks_exactly, repo, release, later_paths))
        )
    return parent


def _lacks_exactly(repo: Repository, release: Release[Any], paths: set[str], commit: str) -> bool:
    """Return whether a commit differs from the release in these paths, and in no others."""
    return _changes(repo, commit, release).paths == paths


def _commit(
    repo: Repository, parent: str | None, release: Release[Any], changes: Changes, is_done: Callable[[str], bool]
) -> str:
    """Make one commit on top of `parent`, and return its id.

    The repository may have moved on from `parent`. If `is_done` says that its latest commit has these changes, an
    earlier attempt succeeded. Otherwise someone else has committed, and the push stops.
    """
    compare = f" with `hasy-lake diff {repo.name} DATASET`" if repo.kind == "dataset" else ""
    moved = LakeError(
        "someone else committed to the repository during this push, so it was stopped",
        f"See what differs{compare}, then push again.",
        repo.name,
    )
    if (info := repo.info()) and info.sha and info.sha != parent:
        if not is_done(info.sha):
            raise moved
        return info.sha
    additions = [CommitOperationAdd(path, _content(path, release)) for path in changes.add + changes.replace]
    # The client is given an empty .gitignore, since the repository's own would silently drop files from the commit.
    repo.api.preupload_lfs_files(repo.name, additions, repo_type=repo.kind, free_memory=False, gitignore_content="#\n")
    try:
        return repo.api.create_commit(
            repo.name,
            [*additions, *(CommitOperationDelete(path, is_folder=False) for path in changes.delete)],
            commit_message=release.message,
            repo_type=repo.kind,
            parent_commit=parent,
        ).oid
    except errors.HfHubHTTPError as error:
        if status_of(error) in (409, 412):
            raise moved from None
        raise


def _content(path: str, release: Release[Any]) -> bytes | str:
    """Return a file in a form that the Hub's client uploads: its bytes, or its path if it is on this machine."""
    if path in release.documents:
        return release.documents[path]
    file = release.stored[path]
    return file.read() if file.bucket else file.path


def _is_tagged(repo: Repository, tag: str, release: Release[Any]) -> bool:
    """Return whether the tag is on this release already. A tag on any other version would mislead, and is an error."""
    if (info := repo.info(tag)) is None:
        return False
    if _changes(repo, info.sha, release):
        cause = f"`{tag}` already names another version ({(info.sha or '')[:7]}), and a tag is never moved"
        raise LakeError(cause, "Give this version a new tag.", repo.name)
    return True


def _tag(repo: Repository, tag: str, commit: str | None, release: Release[Any]) -> None:
    """Put the tag on a commit. If it exists already (409) and is on this release, an earlier attempt succeeded."""
    try:
        repo.api.create_tag(repo.name, tag=tag, revision=commit, repo_type=repo.kind)
    except errors.HfHubHTTPError as error:
        if status_of(error) != 409 or not _is_tagged(repo, tag, release):
            raise
