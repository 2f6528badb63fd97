"""The changes of a push, and how they are parted into commits of the size that the Hub advises.

Readers find a version's files through its card and its manifest. So new files are sent first, under names that hold
their digest and that nothing lists yet. One commit then switches the documents, and the old files are deleted last.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from hasy_lake.lake.table import CARD

MOST_FILES = 99
"""The Hub advises fewer than 100 files in a commit, since a larger one may time out."""

JOURNAL = ".unfinished-push"
"""While a push of several commits is under way, this file lists the paths that it adds or has yet to delete.

No manifest lists those, so after an interruption the next push could not otherwise tell them from a user's files.
"""


@dataclass(frozen=True)
class Changes:
    """The paths that a push, or one of its commits, adds, replaces and deletes."""

    add: list[str] = field(default_factory=list)
    replace: list[str] = field(default_factory=list)
    delete: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.paths)

    @property
    def paths(self) -> set[str]:
        return {*self.add, *self.replace, *self.delete}

    def only(self, paths: Collection[str]) -> Self:
        """Return the changes to these paths alone."""
        return type(self)(
            add=[path for path in self.add if path in paths],
            replace=[path for path in self.replace if path in paths],
            delete=[path for path in self.delete if path in paths],
        )


def plan(changes: Changes, documents: Collection[str], has_version: bool) -> list[Changes]:
    """Part the changes into commits, and return those in order.

    `documents` are the paths that must change together. `has_version` says whether the repository holds a version that
    readers can go on using.
    """
    if len(changes.paths) <= MOST_FILES:
        return [changes] if changes else []
    written = changes.add + changes.replace
    # Without a card, `datasets` would load whichever files had arrived. With it, a missing file is an error.
    early = [] if has_version else [path for path in written if path == CARD]
    # The switch is the documents whose change takes readers from the old version to the new.
    switch = [path for path in [*written, *changes.delete] if path in documents and path not in early]
    # The paths of one group are never parted between commits.
    groups = [
        *([path] for path in early),
        *([path] for path in written if path not in documents),
        switch,
        *([path] for path in changes.delete if path not in documents and path != JOURNAL),
    ]
    # The first commit keeps a place for writing the journal, and the last one for deleting it.
    batches: list[list[str]] = [[]]
    for group in groups:
        if len(batches[-1]) + len(group) >= MOST_FILES:
            batches.append([])
        batches[-1] += group
    commits = [changes.only(batch) for batch in batches]
    commits[0].add.append(JOURNAL)
    commits[-1].delete.append(JOURNAL)
    return commits
