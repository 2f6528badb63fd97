"""Delimited text as people save it: any usual separator, a title above the header, blank lines."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import IO, Any

from hasy_lake.errors import LakeError

MAX_LINE = 16 << 20
SEPARATORS = (",", ";", "\t", "|")
TITLE_LINES = 30
"""The number of lines at the top of a file among which the header is looked for."""
MAX_BLANK_LINES = 2_000_000
"""The most blank lines that a file may have, which is about twice the rows of a spreadsheet."""

Lines = Iterator[tuple[int, str]]


def lines(stream: IO[bytes]) -> Lines:
    """Yield each line that is not blank, with its number from 1."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    blank_lines = 0
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise LakeError(f"line {number} is past the limit of {MAX_LINE >> 20} MiB", "Check the file.")
            # Separators alone are a spreadsheet's empty row, but one bar is a label that nothing quotes.
            # The test of the first character only saves time.
            if line[0] not in " ,;|\t\n" or line.strip(" ,;|\t\n") or line.strip() == "|":
                yield number, line.rstrip("\n")
                continue
            blank_lines += 1
            if blank_lines > MAX_BLANK_LINES:
                raise LakeError(f"it is past the limit of {MAX_BLANK_LINES:,} blank lines", "Remove them.")
    except UnicodeDecodeError:
        raise LakeError("it is not UTF-8 text", "Save it as UTF-8 (in a spreadsheet, `CSV UTF-8`).") from None
    finally:
        with suppress(ValueError):  # The stream's owner has closed or detached it already.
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
        quoted = re.compile(f"\\s*{quote}(.+){quote}\\s*")
        return [match[1] if (match := quoted.fullmatch(cell)) else cell for cell in line.split(separator)]


@lru_cache(4096)
def heading(cell: str) -> str:
    """Return the form in which headings are compared, so that `File Name`, `file_name` and `FILENAME` are equal."""
    return re.sub(r"[\s_-]+", "", cell).casefold()


def rows(
    stream: IO[bytes],
    required: Mapping[str, Sequence[str]],
    optional: Mapping[str, Sequence[str]] | None = None,
    quote_of: Callable[[str], str] | None = None,
) -> Iterator[tuple[int, list[str]]]:
    """Return each row's line number and its cells in the columns asked for, the required ones first.

    `required` and `optional` map each column's role to the headings that it may have. An absent optional column reads
    as empty. `quote_of` returns the quote character of a line, where that is not always the double quote.
    """
    table = Table(lines(stream), required, quote_of)
    return table.pick([table.position(role, names) for role, names in {**required, **(optional or {})}.items()])


class Table:
    """A delimited table that is read once.

    Its header is the first line near the top with all the `required` columns.
    """

    def __init__(
        self, numbered: Lines, required: Mapping[str, Sequence[str]], quote_of: Callable[[str], str] | None = None
    ) -> None:
        self._lines = numbered
        self._quote_of = quote_of
        first = None
        for number, line in islice(numbered, TITLE_LINES):
            first = first or line
            quote = quote_of(line) if quote_of else '"'
            for separator in SEPARATORS:
                header = [cell.strip() for cell in cells(line, separator, quote)]
                headings = set(map(heading, header))
                if all(not headings.isdisjoint(map(heading, names)) for names in required.values()):
                    self.header = header
                    self.header_line = number
                    self.separator = separator
                    return
        needs = " and ".join(" or ".join(f"`{name}`" for name in names[:3]) for names in required.values())
        raise LakeError(
            f"no header has the columns {needs}; " + (f"it begins {first[:80]!r}" if first else "it is empty"),
            "Add a header, or name your columns in the source's settings.",
        )

    def position(self, role: str, names: Sequence[str]) -> int:
        """Return the index of the column headed by the first of `names` that the table has, or -1 if it has none."""
        header = list(map(heading, self.header))
        for name in map(heading, names):
            if header.count(name) > 1:
                raise LakeError(f"two columns are headed `{name}`", f"Leave one column for the {role}.")
            if name in header:
                return header.index(name)
        return -1

    def pick(self, positions: Sequence[int]) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's line number and its cells at `positions`, unless all of those are empty."""
        separator = self.separator
        width = len(self.header)
        open_since = 0
        for number, line in self._lines:
            if open_since or '"' in line:
                open_since = _line_of_open_quote(line, number, separator, open_since)
            row = cells(line, separator, self._quote_of(line) if self._quote_of else '"')
            if len(row) != width:
                if open_since and len(row) > width:
                    raise _multiline_cell_error(open_since)
                row = fit(row, width, number, separator)
            row.append("")  # An absent column has the position -1, and so reads as empty.
            picked = [row[position].strip() for position in positions]
            if any(picked):
                yield number, picked


def _line_of_open_quote(line: str, number: int, separator: str, open_since: int) -> int:
    """Return the number of the line on which a quote last opened a cell and did not close it, or 0.

    `open_since` is the result for the lines before. If this line closes that cell, the cell spans lines, which is an
    error. A quote that stays open for `TITLE_LINES` lines is taken as text.
    """
    if not line.count('"') % 2:
        return open_since if number - open_since < TITLE_LINES else 0
    border = re.escape(separator)
    # The line closes the open cell if its first lone quote ends a cell, and is not all of that cell or escaped.
    if open_since and re.match(f'([^"]|"")*(?<![{border}\\\\])"({border}|$)', line):
        raise _multiline_cell_error(open_since)
    # The line opens a cell if one starts with a quote and some text, and no lone quote follows.
    return number if re.search(f'(^|{border}) *"[^"{border}]([^"]|"")*$', line) else 0


def _multiline_cell_error(line: int) -> LakeError:
    return LakeError(f"a quoted cell on line {line} spans lines", "Take the line break out of that cell.")


def objects(numbered: Lines) -> Iterator[tuple[int, dict[str, Any] | None]]:
    """Parse JSON Lines. Yield each line's number and its object without nulls, or None if the line is no object."""
    for index, (number, line) in enumerate(numbered):
        if index == 0 and re.match(r"\s*(\[\s*(\{|$)|\{\s*$)", line):
            cause = f"it is one JSON {'array' if line.lstrip()[0] == '[' else 'object'}, and not JSON Lines"
            raise LakeError(cause, "Save one object on each line, as `jq -c '.[]'` does.")
        try:
            # Every value opens a bracket, so this bounds the parser's memory before it starts.
            parsed = json.loads(line) if line.count("{") + line.count("[") <= 1_000_000 else None
            yield number, {key: value for key, value in parsed.items() if value is not None}  # type: ignore[union-attr]
        except (ValueError, AttributeError, RecursionError):
            yield number, None


def key_among(keys: Iterable[str], names: Sequence[str]) -> str | None:
    """Return the key that matches the earliest of `names` as a heading, or None if no key matches."""
    present = {heading(key): key for key in keys}
    return next((present[name] for name in map(heading, names) if name in present), None)


def fit(row: list[str], width: int, number: int, separator: str) -> list[str]:
    """Return `row` padded to the header's `width`. Refuse a row that holds something beyond that width.

    `number`, which is the row's line, and `separator` are for the message.
    """
    if len(row) <= width:
        return row + [""] * (width - len(row))
    # Empty cells at the end are padding, unless they are the rest of an unquoted label such as `\,`.
    if any(cell.strip() for cell in row[width:]) or any(cell.endswith("\\") for cell in row):
        raise LakeError(
            f"line {number} has {len(row)} cells, but the header has {width}",
            f"Put quotes around a cell that contains {separator!r}.",
        )
    return row
