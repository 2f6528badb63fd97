"""Excel's workbooks. Each sheet becomes the lines of a comma-separated table, and is then read as any other is."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hasy_lake.archives.members import Member
from hasy_lake.archives.streams import on_disk
from hasy_lake.errors import LakeError
from hasy_lake.labels.text import TITLE_LINES, Lines, lines

MAX_UNPACKED_BYTES = 512 << 20
MAX_ROWS = 1 << 20
"""The most rows that Excel gives a sheet."""
MAX_CELLS = 50_000_000
"""The most cells in a workbook, with the empty ones to the left of others."""
_DATES = (datetime.date, datetime.time, datetime.timedelta)


@dataclass
class Sheet:
    """One sheet that has values."""

    name: str
    is_hidden: bool
    lines: list[tuple[int, str]] = field(default_factory=list)
    """Each row that is not blank, with its number from 1."""
    last_dates: dict[int, tuple[int, str]] = field(default_factory=dict)
    """The row of the last date or time in each column that has one, and words that describe that cell."""

    def refuse_dates(self, columns: Iterable[int], below: int = 0) -> None:
        """Refuse a date in these columns. A spreadsheet makes one of `1/2`, and what was typed is then lost."""
        for column in columns:
            row, cell = self.last_dates.get(column, (0, ""))
            if row > below:
                raise LakeError(
                    f"in the sheet `{self.name}`, {cell}, which a spreadsheet makes of text such as `1/2` or `3-4`",
                    "Format that column as text, and type those cells again.",
                )


def is_workbook(path: str) -> bool:
    return re.search(r"\.(xls[xmb]?|ods)$", path, re.IGNORECASE) is not None


def table_lines(member: Member) -> Lines:
    """Return the lines of a text file, or of a workbook that has one sheet and no dates."""
    if not is_workbook(member.path):
        return lines(member.stream)
    sheets = sheets_of(member)
    if len(sheets) > 1:
        names = ", ".join(f"`{sheet.name}`" for sheet in sheets)
        raise LakeError(f"it has several sheets: {names}", "Save the one with the table as a file of its own.")
    for sheet in sheets:
        sheet.refuse_dates(sheet.last_dates)
    return iter(sheets[0].lines if sheets else ())


def sheets_of(member: Member) -> list[Sheet]:
    """Return the sheets of a workbook that have values. A formula has the value with which it was last saved."""
    if not member.path.lower().endswith((".xlsx", ".xlsm")):
        raise LakeError("workbooks of this kind are not read", "Save it as .xlsx, or as `CSV UTF-8`.")
    import openpyxl  # This import takes a quarter of a second, which no other table should pay.

    # Given a path, openpyxl would go by its extension.
    with on_disk(member.stream) as path, io.FileIO(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and extensions that it passes over.
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise LakeError(f"unpacked, it is past the limit of {MAX_UNPACKED_BYTES >> 20} MiB", "Save it as CSV.")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheets = [_read_sheet(sheet, MAX_CELLS // len(book.worksheets)) for sheet in book.worksheets]
        except (zipfile.BadZipFile, SyntaxError, LookupError, ValueError, TypeError) as error:
            fix = "Save it again as .xlsx, without a password."
            raise LakeError(f"it is not a whole workbook ({error})", fix) from None
    return [sheet for sheet in sheets if sheet.lines]


def _read_sheet(worksheet: Any, most_cells: int) -> Sheet:
    sheet = Sheet(worksheet.title, worksheet.sheet_state != "visible")
    worksheet.reset_dimensions()  # Some programs state too small a size, which would cut the table short.
    widths = []
    cell_count = 0
    for number, row in enumerate(worksheet.iter_rows(), 1):
        cell_count += len(row)
        if cell_count > most_cells or number > MAX_ROWS:
            raise LakeError(f"it is past the limit of {MAX_CELLS:,} cells or {MAX_ROWS:,} rows", "Save it as CSV.")
        texts = ["" if cell.value is None else _text(cell) for cell in row]
        for column, cell in enumerate(row):
            if isinstance(cell.value, _DATES):
                sheet.last_dates[column] = number, f"the cell {cell.coordinate} is the date or time {texts[column]}"
        while texts and not texts[-1]:
            texts.pop()
        if texts:
            line = io.StringIO()
            csv.writer(line, lineterminator="").writerow(texts)
            sheet.lines.append((number, line.getvalue()))
            widths.append(len(texts))
    # The header is near the top, and has to be as wide as a row with a remark beside it.
    widest = max(widths, default=0)
    for index, (number, padded) in enumerate(sheet.lines[:TITLE_LINES]):
        sheet.lines[index] = number, padded + "," * (widest - widths[index])
    return sheet


def _text(cell: Any) -> str:
    """Return a cell's value as one line of text. An error is its name, such as `#N/A`."""
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        style = cell.number_format or ""
        if re.fullmatch("0{2,30}", style) and value % 1 == 0:  # The number 7 is shown as 007.
            return f"{int(value):0{len(style)}d}"
        if style.endswith("%"):
            return f"{value * 100:.15g}%"
        return str(value) if isinstance(value, int) else f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return re.sub(r"(?:_x000D_|[\r\n])+", " ", str(value)).strip()
