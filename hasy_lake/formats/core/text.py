"""Delimited text as people save it: any usual separator, a title above the header, blank lines."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import IO

from hasy_lake.errors import LakeError

MAX_LINE = 16 << 20
SEPARATORS = (",", ";", "\t", "|")
TITLE_LINES = 30


def lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Each line that holds something, with its number."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    try:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
            if len(line) > MAX_LINE:
                raise LakeError(f"line {number} is past the limit of {MAX_LINE >> 20} MiB", "Check the file.")
            # Separators alone are a spreadsheet's empty row, but one bar is a label that nothing quotes.
            if line[0] not in " ,;|\t\n" or line.strip(" ,;|\t\n") or line.strip() == "|":
                yield number, line.rstrip("\n")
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


def heading(cell: str) -> str:
    """`File Name`, `file_name` and `FILENAME` are one heading."""
    return re.sub(r"[\s_-]+", "", cell).casefold()


def rows(
    stream: IO[bytes],
    required: Mapping[str, Sequence[str]],
    optional: Mapping[str, Sequence[str]] | None = None,
    quote_of: Callable[[str], str] = lambda _: '"',
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells for the columns asked for, the required ones first.

    A column is given with the headings that it may have. An absent optional one reads as empty.
    """
    numbered = lines(stream)
    separator, header = _header(numbered, required, quote_of)
    wanted = {**required, **(optional or {})}
    positions = [_position(header, role, headings) for role, headings in wanted.items()]
    for number, line in numbered:
        if len(row := cells(line, separator, quote_of(line))) != len(header):
            row = fit(row, len(header), number, separator)
        row.append("")  # An absent column's position is -1.
        if any(picked := [row[position].strip() for position in positions]):
            yield number, picked


def _header(
    numbered: Iterator[tuple[int, str]], required: Mapping[str, Sequence[str]], quote_of: Callable[[str], str]
) -> tuple[str, list[str]]:
    first = None
    for _, line in islice(numbered, TITLE_LINES):
        first = first or line
        for separator in SEPARATORS:
            header = [heading(cell) for cell in cells(line, separator, quote_of(line))]
            if all(any(heading(name) in header for name in names) for names in required.values()):
                return separator, header
    needs = " and ".join(" or ".join(f"`{name}`" for name in names[:3]) for names in required.values())
    raise LakeError(
        f"no header has the columns {needs}; " + (f"it begins {first[:80]!r}" if first else "it is empty"),
        "Add a header, or name your columns in the source's settings.",
    )


def _position(header: list[str], role: str, names: Sequence[str]) -> int:
    for name in map(heading, names):
        if header.count(name) > 1:
            raise LakeError(f"two columns are headed `{name}`", f"Leave one column for the {role}.")
        if name in header:
            return header.index(name)
    return -1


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
