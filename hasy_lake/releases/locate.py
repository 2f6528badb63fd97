"""Finding the version that a user names: a folder, a lake's dataset, a Git revision of one, or a Hub repository."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import MANIFEST
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.snapshot import Fetch
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

_HUB = re.compile(r"(?:hf://(?:datasets/)?)?(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>.+))?")
_DATASET = re.compile(r"(?P<name>[\w-]+)(?:@(?P<revision>.+))?")


@dataclass(frozen=True)
class Published:
    """A published dataset as a user names it, which is not looked for until it is opened.

    `lake` is called only for a dataset's name, so a folder or a Hub repository needs no params.yaml.
    """

    text: str
    lake: Callable[[], Lake]

    @property
    def location(self) -> Location | None:
        """The dataset's published folder if it is named by its name in the lake, and otherwise None."""
        return self.lake().published(self.text).folder if is_dataset_name(self.text) else None

    def digest(self) -> str:
        return self.open().manifest.digest

    def open(self) -> Version:
        match = _DATASET.fullmatch(self.text)
        if match is None or Path(self.text, MANIFEST).exists():
            return folder_or_hub(self.text)
        folder = self.lake().published(match["name"]).folder
        return _in_git(folder, match["revision"]) if match["revision"] else Version.at(folder)


def is_dataset_name(text: str) -> bool:
    """Return whether `text` is a bare name in the lake, and not a revision, a repository or a published folder."""
    return _DATASET.fullmatch(text) is not None and "@" not in text and not Path(text, MANIFEST).exists()


def on_hub(text: str, revision: str | None, kind: Literal["dataset", "model"]) -> tuple[str, Fetch] | None:
    """Return a repository's name and a function that fetches its files, if `text` names one and no folder."""
    if not (match := _HUB.fullmatch(text)) or Path(text).exists():
        return None
    # The Hub's client is slow to import, and a folder has no need of it.
    from hasy_lake.releases.remote import Repository

    return Repository(match["repo"], kind).pinned(revision or match["revision"])


def folder_or_hub(text: str, revision: str | None = None) -> Version:
    """Open the published folder, or the dataset on the Hub, that `text` names."""
    if repository := on_hub(text, revision, "dataset"):
        return Version.open(*repository)
    folder = Location.parse(text)
    if not folder.exists():
        raise LakeError("there is no such folder", "Name a published folder, or USER/NAME on the Hub.", text)
    if revision:
        raise LakeError("a folder has no revisions", "Leave `revision` out, or name USER/NAME on the Hub.", text)
    return Version.at(folder)


def _in_git(folder: Location, revision: str) -> Version:
    """Open a published folder as `dvc.lock` had it at a Git revision, from DVC's cache or remote."""
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException

    name = f"{folder.name}@{revision}"
    path = Path(folder.path)
    root = next((parent for parent in path.parents if (parent / ".dvc").is_dir()), None)
    if root is None or folder.bucket:
        raise LakeError("the lake is not inside a DVC workspace", "Name two folders, or two Hub revisions.", name)
    files = DVCFileSystem(str(root), rev=revision)

    def fetch(file: str) -> bytes | None:
        try:
            return files.read_bytes(f"/{(path / file).relative_to(root).as_posix()}")
        except FileNotFoundError:
            return None
        except DvcException as error:
            raise LakeError(f"DVC cannot read it: {error}", "Check the revision with `git log`.", name) from None

    if fetch(MANIFEST) is None:
        fix = "Name a commit whose dvc.lock has it. If DVC's cache lacks it, run `dvc fetch --all-commits`."
        raise LakeError("that revision has no such dataset, or DVC has no copy of it", fix, name)
    return Version.open(name, fetch)
