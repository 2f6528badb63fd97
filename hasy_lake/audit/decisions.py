"""Writing a person's decisions into a file of corrections, which they may also have edited themselves."""

import csv
import hashlib
import io
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import length_hint
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock

from hasy_lake.audit.correction_cells import COLUMNS
from hasy_lake.audit.corrections import DROP, MAX_LINES, Corrections
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError
from hasy_lake.labels import text
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.storage import Location

_WRITTEN = {"id": "id", "label": "given", "suggestion": "suggested", "action": "action"}
"""The columns that a decision fills, by their role, with the heading that each gets if the file lacks it."""


class Decision(NamedTuple):
    action: Literal["keep", "relabel", "drop"]
    label: str = ""
    """The name of the new class, if the action is `relabel`."""


@dataclass(frozen=True)
class Decided:
    """What a file of corrections says about a dataset's rows. A row is named by its position in the dataset."""

    decisions: dict[int, Decision] = field(default_factory=dict)
    keys: dict[int, list[str]] = field(default_factory=dict)
    """The ids under which the file names each row, as they were typed."""
    misfits: list[int] = field(default_factory=list)
    """The numbers of the lines that a build would refuse. Such a line names no row or several, gives its row another
    label than it has, or disagrees with an earlier line."""


@dataclass(frozen=True)
class DecisionFile:
    """The file of corrections for one build of a dataset. It need not exist yet."""

    path: Path
    positions: Mapping[str, int]
    """The position of each of the dataset's ids, in the order of the rows."""
    labels: Sequence[int]
    names: Sequence[str]
    sources: Mapping[str, Snapshot[RawSummary]] = field(default_factory=dict)
    """The raw table of each of the dataset's sources. It has a private row's former id, and says who labelled it."""

    def read(self) -> Decided:
        if not self.path.exists():
            return Decided()
        listed = CorrectionsFile(Location(str(self.path)), "", True)
        corrections = Corrections.read(listed, self.names).for_sources(self.sources)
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
            line = corrections.line_for(key, ids[0], self.labels[position])
            decision = self._decision(line.suggested)
            has_that_label = line.given in ("", self.names[self.labels[position]])
            if not has_that_label or decided.decisions.setdefault(position, decision) != decision:
                decided.misfits.append(line.number)
        return decided

    def change(self, changes: Mapping[str, Decision | None]) -> None:
        """Store a decision for each of these ids. None removes a row's line. All other lines and columns stay."""
        for id, decision in changes.items():
            if id != id.strip() or not id.isprintable():
                raise LakeError(f"a line of a CSV file cannot hold the id {id!r}", "Rename that file, and build again.")
            if decision and decision.action == "relabel" and decision.label not in self.names:
                raise LakeError(f"the dataset has no class `{decision.label}`", "Choose one of its classes.")
        # Another process may be serving the same file. The lock lies elsewhere, so that no stray file stays beside it.
        name = hashlib.sha256(bytes(self.path.resolve())).hexdigest()[:16]
        with FileLock(Path(tempfile.gettempdir(), f"hasy-lake-{name}.lock")):
            keys = self.read().keys
            sheet = _Sheet(self.path.read_bytes() if self.path.exists() else ",".join(_WRITTEN.values()).encode())
            for id, decision in changes.items():
                position = self.positions[id]
                earlier = [row for key in keys.get(position, []) for row in sheet.rows.pop(key)]
                if decision:
                    values = id, self.names[self.labels[position]], decision.label, decision.action
                    sheet.put(id, dict(zip(_WRITTEN, values, strict=True)), earlier[0] if earlier else None)
            if len(sheet.rows) > MAX_LINES:
                cause = f"it would pass the limit of {MAX_LINES:,} lines"
                raise LakeError(cause, "Leave so many rows out with a filter, and its params.", str(self.path))
            Location(str(self.path.resolve())).write(sheet.as_csv())

    def _decision(self, suggested: int | None) -> Decision:
        if suggested is None:
            return Decision("keep")
        return Decision("drop") if suggested == DROP else Decision("relabel", self.names[suggested])


class _Sheet:
    """Every cell of a file of corrections, with the lines above its header."""

    def __init__(self, data: bytes) -> None:
        lines = list(text.lines(io.BytesIO(data)))
        unread = iter(lines)
        table = text.Table(unread, {"id": COLUMNS["id"], "verdict": COLUMNS["suggestion"] + COLUMNS["action"]})
        header_place = len(lines) - length_hint(unread) - 1
        self._title = [line for _, line in lines[:header_place]]
        cells = [row for _, row in table.pick(range(len(table.header)))]
        added = [heading for role, heading in _WRITTEN.items() if table.position(role, COLUMNS[role]) < 0]
        table.header = self._header = [*table.header, *added]
        self._places = {role: table.position(role, COLUMNS[role]) for role in _WRITTEN}
        self.rows: dict[str, list[list[str]]] = {}
        """The lines that give each id."""
        for row in cells:
            self.rows.setdefault(row[self._places["id"]], []).append(row + [""] * len(added))

    def put(self, id: str, values: Mapping[str, str], earlier: list[str] | None) -> None:
        """Add a line with these values, by their roles. Its other cells, such as a note, come from an `earlier` one."""
        row = earlier or [""] * len(self._header)
        for role, value in values.items():
            # The apostrophe keeps a spreadsheet from running a label as a formula.
            row[self._places[role]] = f"'{value}" if value.startswith(("=", "+", "-", "@")) else value
        self.rows[id] = [row]

    def as_csv(self) -> bytes:
        file = io.StringIO()
        file.writelines(f"{line}\n" for line in self._title)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([self._header, *(row for rows in self.rows.values() for row in rows)])
        return file.getvalue().encode()
