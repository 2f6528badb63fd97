"""Somebody's list of wrong labels, and of rows to drop."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError, blame
from hasy_lake.formats.core import text
from hasy_lake.formats.core.labels import spelt_as
from hasy_lake.params import did_you_mean

MAX_LINES = 100_000
DROP = -1
_REQUIRED = {
    "id": ["id", "file", "path"],
    "suggestion": ["suggested", "suggested_label", "corrected", "corrected_label", "correct_label"],
}
_OPTIONAL = {
    "label": ["given", "given_label", "original", "original_label", "current", "current_label", "label"],
    "file": ["file", "path"],
    "action": ["action", "decision"],
}


def short_forms(id: str) -> Iterator[str]:
    """How a person may write an id: whole or from any slash on, and with or without its extension."""
    while id:
        yield id
        if (stem := id.rpartition(".")[0]) and "/" not in id[len(stem) :]:
            yield stem
        id = id.partition("/")[2]


def bare_name(typed: str) -> str:
    """HASY's ids are its files' names with no folder or extension, and a person may write the whole path."""
    return PurePosixPath(typed).stem if typed.lower().endswith(".png") else ""


def _label(typed: str, names: Container[str]) -> str:
    """`review` puts an apostrophe before a label that a spreadsheet would take for a formula."""
    return spelt_as(typed if typed in names else typed.removeprefix("'"), names)


class _Line(NamedTuple):
    number: int
    given: str
    suggested: int | None
    """A label, `DROP`, or None for a row that was looked at and is kept as it is."""


@dataclass(frozen=True)
class Corrections:
    file: str
    lines: dict[str, _Line]
    names: Sequence[str]

    @classmethod
    def read(cls, listed: CorrectionsFile, names: Sequence[str]) -> Self:
        labels = {name: label for label, name in enumerate(names)}
        lines: dict[str, _Line] = {}
        with blame(file=str(listed.path)), listed.path.open() as stream:
            for number, (id, suggested, given, file, action) in text.rows(stream, _REQUIRED, _OPTIONAL):
                suggested, given = (_label(typed, labels) for typed in (suggested, given))
                # A line with no suggestion says that the label is wrong, and that no other is right.
                is_dropped = suggested.lower() in ("", "drop") and suggested not in labels
                action = action.lower() or ("drop" if is_dropped else "relabel")
                if action not in ("keep", "relabel", "drop"):
                    raise LakeError(f"line {number} has the action `{action}`", "Write keep, relabel or drop.")
                if file and set(short_forms(id)).isdisjoint(short_forms(file)):
                    raise LakeError(f"line {number} names both `{id}` and `{file}`", "Remove one of those columns.")
                if action == "relabel" and suggested not in labels:
                    cause = f"line {number}: the dataset has no label `{suggested}`{did_you_mean(suggested, names)}"
                    raise LakeError(cause, "Spell it as the dataset does.")
                new = labels[suggested] if action == "relabel" else DROP if action == "drop" else None
                earlier = lines.setdefault(id, line := _Line(number, given, new))
                if earlier.suggested != line.suggested:
                    raise LakeError(f"lines {earlier.number} and {number} disagree about `{id}`", "Remove one of them.")
                if len(lines) > MAX_LINES:
                    raise LakeError(f"it is past the limit of {MAX_LINES:,} lines", "Publish such labels as a source.")
        return cls(str(listed.path), lines, names)

    def apply(self, ids: Sequence[str], labels: Sequence[int]) -> tuple[list[int | None], list[str]]:
        """Each row's suggested label, and the ids of the lines that were used."""
        suggested: list[int | None] = []
        used = []
        paths = {bare_name(key): key for key in self.lines}
        for id, label in zip(ids, labels, strict=True):
            keys = [key for key in (*short_forms(id), paths.get(id.partition("/")[2])) if key in self.lines]
            for line in map(self.lines.__getitem__, keys):
                if line.given and line.given != self.names[label]:
                    cause = f"line {line.number} says that `{id}` is `{line.given}`, and it is `{self.names[label]}`"
                    raise LakeError(cause, "Check that the list was made for this dataset.", self.file)
                if line.suggested != self.lines[keys[0]].suggested:
                    raise LakeError(f"two lines disagree about `{id}`", f"Remove line {line.number}.", self.file)
            suggested.append(self.lines[keys[0]].suggested if keys else None)
            used += keys
        return suggested, used

    def require_one_row_each(self, used: Counter[str]) -> None:
        for id, line in self.lines.items():
            if used[id] != 1:
                cause = f"line {line.number}: `{id}` fits {used[id] or 'no'} rows"
                raise LakeError(cause, "Give the row's id as it is published, or remove the line.", self.file)
