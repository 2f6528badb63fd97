"""Writing a person's decisions into a file of corrections, which they may also have edited themselves."""

import csv
import hashlib
import io
import tempfile
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock

from hasy_lake.audit import correction_cells
from hasy_lake.audit.corrections import DROP, MAX_LINES, Corrections, read_for
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.lake.targets import Classes, Target
from hasy_lake.storage import Location

_WRITTEN = {"id": "id", "label": "given", "suggestion": "suggested", "action": "action"}
"""The columns that a decision fills, by their role, with the heading that each gets if the file lacks it."""


class Decision(NamedTuple):
    action: Literal["keep", "relabel", "drop"]
    label: str = ""
    """The name of the new class, or the new text, if the action is `relabel`."""


@dataclass(frozen=True)
class Decided:
    """What a file of corrections says about a dataset's rows. A row is named by its position in the dataset."""

    decisions: dict[int, Decision] = field(default_factory=dict)
    keys: dict[int, list[str]] = field(default_factory=dict)
    """The ids under which the file names each row, as they were typed."""
    misfits: list[int] = field(default_factory=list)
    """The numbers of the lines that a build would refuse. Such a line names no row or several, gives its row another
    label or text than it has, or disagrees with an earlier line."""


@dataclass(frozen=True)
class DecisionFile:
    """The file of corrections for one build of a dataset. It need not exist yet."""

    path: Path
    positions: Mapping[str, int]
    """The position of each of the dataset's ids, in the order of the rows."""
    values: Sequence[int | str]
    """Each row's label or text."""
    target: Target
    sources: Mapping[str, Snapshot[RawSummary]] = field(default_factory=dict)
    """The raw table of each of the dataset's sources. It has a private row's former id, and says who labelled it."""

    def read(self) -> Decided:
        if not self.path.exists():
            return Decided()
        listed = CorrectionsFile(Location(str(self.path)), "", True)
        corrections = read_for(listed, self.target).for_sources(self.sources)
        ids_of = {key: [key] for key in corrections.lines if key in self.positions}
        if len(ids_of) < len(corrections.lines):  # Only a line that a person typed needs a search of all the ids.
            ids_of = corrections.ids_by_key(self.positions)
        decided = Decided()
        for key, line in corrections.lines.items():
            if len(ids := ids_of.get(key, [])) != 1:
                decided.misfits.append(line.number)
                continue
            position = self.positions[ids[0]]
            decided.keys.setdefault(position, []).append(key)
            line = corrections.line_for(key, ids[0], self.values[position])
            decision = _decision(corrections, line.suggested)
            has_that_value = not line.given or corrections.is_given(line.given, self.values[position])
            if not has_that_value or decided.decisions.setdefault(position, decision) != decision:
                decided.misfits.append(line.number)
        return decided

    def change(self, changes: Mapping[str, Decision | None]) -> None:
        """Store a decision for each of these ids. None removes a row's line. All other lines and columns stay."""
        for id in changes:
            if id != id.strip() or not id.isprintable():
                raise LakeError(f"a line of a CSV file cannot hold the id {id!r}", "Rename that file, and build again.")
        # Another process may be serving the same file. The lock lies elsewhere, so that no stray file stays beside it.
        name = hashlib.sha256(bytes(self.path.resolve())).hexdigest()[:16]
        with FileLock(Path(tempfile.gettempdir(), f"hasy-lake-{name}.lock")):
            keys = self.read().keys
            sheet = self._sheet(self.path.read_bytes() if self.path.exists() else ",".join(_WRITTEN.values()).encode())
            for id, decision in changes.items():
                position = self.positions[id]
                earlier = [row for key in keys.get(position, []) for row in sheet.rows.pop(key)]
                if decision:
                    given = self._name_of(self.values[position])
                    suggested = self._checked(decision.label, given) if decision.action == "relabel" else ""
                    values = id, given, suggested, decision.action
                    sheet.put(id, dict(zip(_WRITTEN, values, strict=True)), earlier[0] if earlier else None)
            if len(sheet.rows) > MAX_LINES:
                cause = f"it would pass the limit of {MAX_LINES:,} lines"
                raise LakeError(cause, "Leave so many rows out with a filter, and its params.", str(self.path))
            Location(str(self.path.resolve())).write(sheet.as_csv())

    def _sheet(self, data: bytes) -> "_Sheet":
        if isinstance(self.target, Classes):
            return _Sheet(correction_cells.whole_of_labels(data), correction_cells.guarded_label)
        return _Sheet(correction_cells.whole_of_texts(data), correction_cells.guarded_text)

    def _name_of(self, value: int | str) -> str:
        return self.target.names[int(value)] if isinstance(self.target, Classes) else str(value)

    def _checked(self, suggested: str, given: str) -> str:
        """Return a class or a text as it is stored, or refuse one that a build would refuse."""
        if isinstance(self.target, Classes):
            if suggested not in self.target.names:
                raise LakeError(f"the dataset has no class `{suggested}`", "Choose one of its classes.")
            return suggested
        if not (suggested := unicodedata.normalize("NFC", suggested).strip()):
            raise LakeError("the text is empty", "Drop a row that has no text.")
        if "\r" in suggested or ("\n" in suggested and "\n" not in given):
            raise LakeError("the text spans lines", "Take the line break out.")
        return suggested


def _decision(corrections: Corrections, suggested: int | None) -> Decision:
    if suggested is None:
        return Decision("keep")
    return Decision("drop") if suggested == DROP else Decision("relabel", corrections.names[suggested])


class _Sheet:
    """Every cell of a file of corrections, with the lines above its header and the columns that a decision needs."""

    def __init__(self, whole: correction_cells.Whole, guarded: Callable[[str], str]) -> None:
        self._title, self._guarded = whole.title, guarded
        added = [role for role in _WRITTEN if whole.places[role] < 0]
        self._header = [*whole.header, *(_WRITTEN[role] for role in added)]
        self._places = whole.places | {role: place for place, role in enumerate(added, len(whole.header))}
        self.rows: dict[str, list[list[str]]] = {}
        """The lines that give each id."""
        for _, row in whole.rows:
            self.rows.setdefault(row[self._places["id"]], []).append(row + [""] * len(added))

    def put(self, id: str, values: Mapping[str, str], earlier: list[str] | None) -> None:
        """Add a line with these values, by their roles. Its other cells, such as a note, come from an `earlier` one."""
        row = earlier or [""] * len(self._header)
        for role, value in values.items():
            row[self._places[role]] = self._guarded(value)
        self.rows[id] = [row]

    def as_csv(self) -> bytes:
        file = io.StringIO()
        file.writelines(f"{line}\n" for line in self._title)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([self._header, *(row for rows in self.rows.values() for row in rows)])
        return file.getvalue().encode()
