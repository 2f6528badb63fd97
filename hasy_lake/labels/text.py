"""Delimited text as people save it: any usual separator, a title above the header, blank lines."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import IO, Any

from hasy_lake.errors import LakeError

MAX_LINE = 16 << 20
SEPARATORS = (",", ";", "\t", "|")
TITLE_LINES = 30
MAX_BLANK_LINES = 2_000_000
"""A spreadsheet has half as many rows."""

Lines = Iterator[tuple[int, str]]


def lines(stream: IO[bytes]) -> Lines:
    """Each line that holds something, with its number."""
    text, blank = io.TextIOWrapper(stream, encoding="utf-8-sig"), 0
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise LakeError(f"line {number} is past the limit of {MAX_LINE >> 20} MiB", "Check the file.")
            # Separators alone are a spreadsheet's empty row, but one bar is a label that nothing quotes.
            if line[0] not in " ,;|\t\n" or line.strip(" ,;|\t\n") or line.strip() == "|":
                yield number, line.rstrip("\n")
            elif (blank := blank + 1) > MAX_BLANK_LINES:
                raise LakeError(f"it is past the limit of {MAX_BLANK_LINES:,} blank lines", "Remove them.")
    except UnicodeDecodeError:
        raise LakeError("it is not UTF-8 text", "Save it as UTF-8 (in a spreadsheet, `CSV UTF-8`).") from None
    finally:
        if not stream.closed:
            text.detach()


def cells(line: str, separator: str, quote: str = '"') -> list[str]:
    """Split one line. A cell never spans lines, so a label that is a bare quote cannot swallow the next row."""
    if quote not in line:
        return line.split(separator)
    csv.field_size_limit(MAX_LINE)
    try:
        return next(csv.reader([line], delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True))
    except csv.Error:
        # A quote that opens nothing is itself the text.
        whole = re.compile(f"\\s*{quote}(.+){quote}\\s*")
        return [found[1] if (found := whole.fullmatch(cell)) else cell for cell in line.split(separator)]


@lru_cache(4096)
def heading(cell: str) -> str:
    """`File Name`, `file_name` and `FILENAME` are one heading."""
    return re.sub(r"[\s_-]+", "", cell).casefold()


def rows(
    stream: IO[bytes],
    required: Mapping[str, Sequence[str]],
    optional: Mapping[str, Sequence[str]] | None = None,
    quote_of: Callable[[str], str] | None = None,
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells for the columns asked for, the required ones first.

    A column is given with the headings that it may have. An absent optional one reads as empty.
    """
    table = Table(lines(stream), required, quote_of)
    return table.pick([table.position(role, names) for role, names in {**required, **(optional or {})}.items()])


class Table:
    """Its header is the first line near the top that has all the `required` columns."""

    def __init__(
        self, numbered: Lines, required: Mapping[str, Sequence[str]], quote_of: Callable[[str], str] | None = None
    ) -> None:
        self._lines, self._quote_of, first = numbered, quote_of, None
        for _, line in islice(numbered, TITLE_LINES):
            first = first or line
            for self._separator in SEPARATORS:
                self.header = [
                    cell.strip() for cell in cells(line, self._separator, quote_of(line) if quote_of else '"')
                ]
                headings = set(map(heading, self.header))
                if all(not headings.isdisjoint(map(heading, names)) for names in required.values()):
                    return
        needs = " and ".join(" or ".join(f"`{name}`" for name in names[:3]) for names in required.values())
        raise LakeError(
            f"no header has the columns {needs}; " + (f"it begins {first[:80]!r}" if first else "it is empty"),
            "Add a header, or name your columns in the source's settings.",
        )

    def position(self, role: str, names: Sequence[str]) -> int:
        """-1 if it is absent."""
        header = list(map(heading, self.header))
        for name in map(heading, names):
            if header.count(name) > 1:
                raise LakeError(f"two columns are headed `{name}`", f"Leave one column for the {role}.")
            if name in header:
                return header.index(name)
        return -1

    def pick(self, positions: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
        separator, width, opened = self._separator, len(self.header), 0
        for number, line in self._lines:
            if opened or '"' in line:
                opened = _open_cell(line, number, separator, opened)
            if len(row := cells(line, separator, self._quote_of(line) if self._quote_of else '"')) != width:
                if opened and len(row) > width:
                    raise _spanning(opened)
                row = fit(row, width, number, separator)
            row.append("")  # For the position -1.
            if any(picked := [row[position].strip() for position in positions]):
                yield number, picked


def _open_cell(line: str, number: int, separator: str, opened: int) -> int:
    """The line on which a quote last opened a cell and did not close it, or 0."""
    if not line.count('"') % 2:
        return opened if number - opened < TITLE_LINES else 0
    border = re.escape(separator)
    if opened and re.match(f'([^"]|"")*(?<![{border}\\\\])"({border}|$)', line):
        raise _spanning(opened)
    return number if re.search(f'(^|{border}) *"[^"{border}]([^"]|"")*$', line) else 0


def _spanning(line: int) -> LakeError:
    return LakeError(f"a quoted cell on line {line} spans lines", "Take the line break out of that cell.")


def objects(numbered: Lines) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """JSON Lines, without their nulls. None for a line that is no object."""
    for place, (number, line) in enumerate(numbered):
        if not place and re.match(r"\s*(\[\s*(\{|$)|\{\s*$)", line):
            cause = f"it is one JSON {'array' if line.lstrip()[0] == '[' else 'object'}, and not JSON Lines"
            raise LakeError(cause, "Save one object on each line, as `jq -c '.[]'` does.")
        try:
            # Every value opens a bracket, so this bounds the parser's memory before it starts.
            found = json.loads(line) if line.count("{") + line.count("[") <= 1_000_000 else None
            yield number, {key: value for key, value in found.items() if value is not None}  # type: ignore[union-attr]
        except (ValueError, AttributeError, RecursionError):
            yield number, None


def key_among(keys: Iterable[str], names: Sequence[str]) -> str | None:
    """The first of `names` that is there, as it is spelt there."""
    present = {heading(key): key for key in keys}
    return next((present[name] for name in map(heading, names) if name in present), None)


def fit(row: list[str], width: int, number: int, separator: str) -> list[str]:
    """`row`, with at least the header's number of cells."""
    if len(row) <= width:
        return row + [""] * (width - len(row))
    # Empty cells at the end are padding, unless they are the rest of an unquoted label such as `\,`.
    if any(cell.strip() for cell in row[width:]) or any(cell.endswith("\\") for cell in row):
        raise LakeError(
            f"line {number} has {len(row)} cells, but the header has {width}",
            f"Put quotes around a cell that contains {separator!r}.",
        )
    return row
