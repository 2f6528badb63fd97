"""The cells of a file of corrections. Labels are read as people type them, and texts exactly as they stand."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.errors import LakeError
from hasy_lake.labels import text

COLUMNS = {
    "id": ["id", "file", "path"],
    "suggestion": ["suggested", "suggested_label", "corrected", "corrected_label", "correct_label"],
    "label": ["given", "given_label", "original", "original_label", "current", "current_label", "label"],
    "file": ["file", "path"],
    "action": ["action", "decision"],
}
"""The headings that each column of the file may have, by the column's role."""
_TEXT_COLUMNS = COLUMNS | {
    "suggestion": ["suggested", "suggested_text", "corrected", "corrected_text", "correct_text", "text"],
    "label": ["given", "given_text", "original", "original_text", "current", "current_text", "text"],
}
"""The same for texts. A column `text` has the old texts beside a column of suggestions, and else the new ones."""
_QUOTING_FIX = 'Put a text that has a quote or the separator into quotes, and double its own quotes: `"a ""b"", c"`.'

Cells = Iterator[tuple[int, list[str]]]
"""Each line's number, and its cells in the order of `COLUMNS`."""


class Whole(NamedTuple):
    """All that a file of corrections holds, which is what it takes to write the file again."""

    title: list[str]
    """The lines above the header."""
    header: list[str]
    places: dict[str, int]
    """The place in the header of the column that has each role, or -1 if there is none."""
    rows: Cells
    """Each line's number, and a cell for every heading."""


def of_labels(listed: CorrectionsFile) -> Cells:
    """Read a file of corrected labels. It must have a column of suggestions, a column of actions, or both."""
    with listed.path.open() as stream:
        table = text.Table(text.lines(stream), _required(COLUMNS))
        places = {role: table.position(role, names) for role, names in COLUMNS.items()}
        for number, cells in table.pick(list(places.values())):
            _require_verdict(number, cells, places, "label")
            yield number, cells


def whole_of_labels(data: bytes) -> Whole:
    lines = list(text.lines(io.BytesIO(data)))
    table = text.Table(iter(lines), _required(COLUMNS))
    title = [line for number, line in lines if number < table.header_line]
    places = {role: table.position(role, names) for role, names in COLUMNS.items()}
    return Whole(title, table.header, places, table.pick(range(len(table.header))))


def of_texts(listed: CorrectionsFile) -> Cells:
    """Read a file of corrected texts. A text may hold anything, so its quotes must be as a spreadsheet saves them."""
    *_, places, rows = whole_of_texts(listed.path.read())
    for number, row in rows:
        cells = [row[place] if place >= 0 else "" for place in places.values()]
        if any(cells):
            _require_verdict(number, cells, places, "text")
            id, suggested, given, file, action = cells
            # A quote that was left open takes the following lines into its cell.
            if "\n" in suggested and "\n" not in given:
                raise LakeError(f"the text that line {number} suggests spans lines", _QUOTING_FIX)
            yield number, [id, *(unicodedata.normalize("NFC", cell) for cell in (suggested, given)), file, action]


def whole_of_texts(data: bytes) -> Whole:
    try:
        lines = io.StringIO(data.decode("utf-8-sig"), newline="")
    except UnicodeDecodeError:
        raise LakeError("it is not UTF-8 text", "Save it as UTF-8 (in a spreadsheet, `CSV UTF-8`).") from None
    top = list(islice(lines, text.TITLE_LINES))
    bare = [line.rstrip("\r\n") for line in top]
    table = text.Table(enumerate(bare, 1), _required(_TEXT_COLUMNS))
    start, width = table.header_line, len(table.header)
    places = {role: table.position(role, names) for role, names in _TEXT_COLUMNS.items()}
    if places["label"] == places["suggestion"]:
        places["label"] = -1

    def rows() -> Cells:
        reader = csv.reader(chain(top[start:], lines), delimiter=table.separator, skipinitialspace=True, strict=True)
        number = start + 1
        try:
            for row in reader:
                # A last cell that is empty may be the rest of a text that ends in the separator, so it is refused too.
                if len(row) > width and any(row):
                    raise LakeError(f"line {number} has {len(row)} cells, but the header has {width}", _QUOTING_FIX)
                if any(cells := [cell.strip() for cell in row]):
                    yield number, cells + [""] * (width - len(cells))
                number = start + reader.line_num + 1
        except csv.Error:
            raise LakeError(f"the quotes on line {number} do not pair", _QUOTING_FIX) from None

    return Whole(bare[: start - 1], table.header, places, rows())


def guarded_label(label: str) -> str:
    """Put an apostrophe before a label that a spreadsheet would run as a formula."""
    return re.sub(r"^(?=[=+\-@])", "'", label)


def guarded_text(transcription: str) -> str:
    """Guard a text as a label is. One that starts with an apostrophe gets another, so that `unguarded` is exact."""
    return re.sub(r"^(?=[=+\-@'])", "'", transcription)


def unguarded(cell: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from taking a text for a formula, or from hiding its own."""
    return re.sub(r"^'(?=[=+\-@'])", "", cell)


def _required(columns: dict[str, list[str]]) -> dict[str, list[str]]:
    # The error for a missing column names only the first few headings, so the two usual ones go first.
    verdicts = sorted(columns["suggestion"] + columns["action"], key=lambda name: name not in ("suggested", "action"))
    return {"id": columns["id"], "verdict": verdicts}


def _require_verdict(number: int, cells: list[str], places: dict[str, int], target: str) -> None:
    # A place of -1 means that the file lacks the column. The last cell is the action.
    if places["suggestion"] < 0 and cells[-1].lower() in ("", "relabel"):
        cause = f"line {number} says neither `keep` nor `drop`, and no column is headed `suggested`"
        raise LakeError(cause, f"Write one of those actions, or add that column with the right {target}.")
