"""Somebody's list of wrong labels, and of rows to drop."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError, blame
from hasy_lake.labels import text
from hasy_lake.labels.spelling import spelt_as
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.params import did_you_mean

log = logging.getLogger(__name__)

MAX_LINES = 100_000
DROP = -1
_LINES_SHOWN = 20
_COLUMNS = {
    "id": ["id", "file", "path"],
    "suggestion": ["suggested", "suggested_label", "corrected", "corrected_label", "correct_label"],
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


def _cells(listed: CorrectionsFile) -> Iterator[tuple[int, list[str]]]:
    """Each line's number, and its cells in the order of `_COLUMNS`. The file needs suggestions, actions, or both."""
    verdicts = sorted(_COLUMNS["suggestion"] + _COLUMNS["action"], key=lambda name: name not in ("suggested", "action"))
    with listed.path.open() as stream:
        table = text.Table(text.lines(stream), {"id": _COLUMNS["id"], "verdict": verdicts})
        places = {role: table.position(role, names) for role, names in _COLUMNS.items()}
        for number, cells in table.pick(list(places.values())):
            if places["suggestion"] < 0 and cells[-1].lower() in ("", "relabel"):
                cause = f"line {number} says neither `keep` nor `drop`, and no column is headed `suggested`"
                raise LakeError(cause, "Write one of those actions, or add that column with the right label.")
            yield number, cells


def warn_of_undecided(listed: CorrectionsFile, dataset: str) -> None:
    """A line with only an id means `drop`, but its writer may have meant that the row is fine."""
    with blame(file=str(listed.path)):
        numbers = [str(number) for number, (_, suggested, *_, action) in _cells(listed) if not (suggested or action)]
    if not numbers:
        return
    lines = f"line {numbers[0]}" if len(numbers) == 1 else f"lines {', '.join(numbers[:_LINES_SHOWN])}"
    if len(numbers) > _LINES_SHOWN:
        lines += f" and {len(numbers) - _LINES_SHOWN:,} more"
    effect = "Such a line drops its row" if listed.apply else "Such a line would drop its row under `apply: true`"
    fix = "Write `keep` or `drop` for it in a column headed `action`."
    log.warning("%s: %s has no suggestion and no action on %s. %s. %s", dataset, listed.path.name, lines, effect, fix)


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
    former_ids: dict[str, str] = field(default_factory=dict)
    """For each private row that a line names by the id that its file's name gives, that id."""

    @classmethod
    def read(cls, listed: CorrectionsFile, names: Sequence[str]) -> Self:
        labels = {name: label for label, name in enumerate(names)}
        lines: dict[str, _Line] = {}
        with blame(file=str(listed.path)):
            for number, (id, suggested, given, file, action) in _cells(listed):
                suggested, given = (_label(typed, labels) for typed in (suggested, given))
                # A line with no suggestion says that the label is wrong, and that no other is right.
                is_dropped = suggested.lower() in ("", "drop") and suggested not in labels
                action = action.lower() or ("drop" if is_dropped else "relabel")
                if action not in ("keep", "relabel", "drop"):
                    raise LakeError(f"line {number} has the action `{action}`", "Write keep, relabel or drop.")
                if file and set(short_forms(id)).isdisjoint(short_forms(file)):
                    raise LakeError(f"line {number} names both `{id}` and `{file}`", "Remove one of those columns.")
                if action == "relabel" and not suggested:
                    raise LakeError(f"line {number} says `relabel`, and suggests no label", "Fill in its suggestion.")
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

    def with_former_ids(self, sources: Iterable[Snapshot[RawSummary]]) -> Self:
        """Let the lines name a private source's rows by the ids that earlier releases made from their names."""
        paths, found = self._paths, dict[str, str]()
        for raw in sources:
            for shard in raw.manifest.part("former-ids"):
                pairs = zip(*raw.read(shard, ["id", "former_id"]).to_pydict().values(), strict=True)
                found |= {id: former for id, former in pairs if self._keys(former, paths)}
        return replace(self, former_ids=found)

    @property
    def _paths(self) -> dict[str, str]:
        return {bare_name(key): key for key in self.lines}

    def _keys(self, id: str, paths: dict[str, str]) -> list[str]:
        """The ids, as they were typed, of the lines that fit a row's."""
        return [key for key in (*short_forms(id), paths.get(id.partition("/")[2])) if key in self.lines]

    def apply(self, ids: Sequence[str], labels: Sequence[int]) -> tuple[list[int | None], list[str]]:
        """Each row's suggested label, and the ids of the lines that were used."""
        suggested: list[int | None] = []
        used = []
        paths = self._paths
        for id, label in zip(ids, labels, strict=True):
            keys = self._keys(id, paths)
            if id in self.former_ids:
                keys += self._keys(self.former_ids[id], paths)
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
