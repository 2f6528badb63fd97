"""Tables with one image a row: text, ARFF or Parquet. The label is in a column, in a second file, or one-hot."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import ClassVar

from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.numbers import NOT_ONE_HOT, one_hot
from hasy_lake.formats.base.parquet_files import PARQUET_NAME, ClassNames, open_parquet
from hasy_lake.formats.base.pixel_columns import (
    FEWEST_PIXELS,
    ColumnLabels,
    Columns,
    Parsed,
    PixelColumnsReader,
    counts_up,
    floats,
)
from hasy_lake.formats.base.reader import UNREADABLE
from hasy_lake.formats.base.sets import Rows
from hasy_lake.formats.pixel_table.arff import Arff
from hasy_lake.labels import text
from hasy_lake.labels.carried import delimited
from hasy_lake.labels.spelling import label_of
from hasy_lake.labels.workbooks import table_lines
from hasy_lake.records.record import Record, ignored

_NUMBER = re.compile(r"\s*([-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?|nan)\s*", re.IGNORECASE)
_SPACES = " "
"""The separator that stands for any run of white space."""
_ADD_HEADER = "If the labels are one of its columns, head that column `label`."


class PixelTableReader(PixelColumnsReader):
    labels: ColumnLabels = Field(default_factory=ColumnLabels)

    labelled_by: ClassVar[str] = "the label files"
    second_choice: ClassVar[str] = rf"\.arff$|{PARQUET_NAME}|label[^/]*\.xlsx$"
    file_name: ClassVar[str] = rf"\.(csv|tsv|txt|data?)$|{second_choice}"

    def holds_samples(self, path: str) -> bool:
        return super().holds_samples(path) and not re.search(r"(read_?me|licen[cs]e)[^/]*$", path, re.IGNORECASE)

    def read(self, member: Member) -> Iterator[Record]:
        rows = self.rows_of(member)
        if re.search(PARQUET_NAME, member.path, re.IGNORECASE):
            return rows.settle_labels(self._read_parquet(member, rows))
        if member.path.lower().endswith(".arff"):
            return rows.settle_labels(self._read_arff(member, rows))
        records = self._read_labels(member, rows) if rows.is_label_file else self._read_samples(member, rows)
        return rows.settle_labels(records)

    def _read_parquet(self, member: Member, rows: Rows) -> Iterator[Record]:
        with open_parquet(member) as file:
            if not rows.is_label_file:
                yield from self.read_parquet_pixels(file, self.labels, rows)
                return
            headings = file.schema_arrow.names
            column = headings[self._place_in_label_file(headings)]
            names = ClassNames(file.schema_arrow, column)
            yield from (rows.label(names.label(value)) for value in file.read([column])[0].to_pylist())

    def _read_arff(self, member: Member, rows: Rows) -> Iterator[Record]:
        table = Arff(text.lines(member.stream))
        header = [text.heading(attribute.name) for attribute in table.attributes]
        if rows.is_label_file:
            place = self._place_in_label_file(header)
            for number, line in table.rows:
                try:
                    yield rows.label(label_of(table.cells(line, [place])[place]))
                except ValueError as error:
                    yield rows.label(None, f"line {number}: {error}")
            return
        labels = self.labels
        if not (rows.labels_apart or rows.label_of_all):
            labels = labels.or_the_only([text.heading(each.name) for each in table.attributes if each.values], header)
        columns = self.columns_of(header, len(header), labels, rows)
        yield from columns.observations(header, labels, rows)
        cells_of = partial(table.cells, checked=columns.label)
        yield from self.with_pixels(_parse(table.rows, cells_of, columns, rows), len(columns.pixels))

    def _place_in_label_file(self, headings: list[str]) -> int:
        """Return the position of the labels among the columns of a label file that always has a header."""
        place = 0 if len(headings) == 1 else self.labels.place_among(list(map(text.heading, headings)))
        if place is None:
            raise LakeError("it has several columns, and none is headed `label`", "Name one with `labels.column`.")
        return place

    def _read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        """Find a text table's separator, header and columns near the top of the file, and then yield its records."""
        lines = table_lines(member)
        # The lines above the first row of numbers are titles, a header or bad rows.
        above: list[tuple[int, str]] = []
        for first in islice(lines, text.TITLE_LINES):
            separator = _separator_of_numbers(first[1])
            if separator and not self._is_header(_cells(first[1], separator)):
                break
            above.append(first)
        else:
            # A stray text file may be ignored if no setting named it and there are other files to read.
            if self._paired and len(self.sets) > 1 and not rows.labels_apart:
                yield ignored(member.origin, UNREADABLE)
                return
            raise LakeError("no line near its top is a row of pixel values", "Check `path`, `format` and `sets`.")
        width = len(_trimmed(_cells(first[1], separator)))
        title_count, header = self._find_header([line for _, line in above], separator, width)
        columns = self.columns_of(header, max(width, len(header)), self.labels, rows)
        yield delimited()
        yield from columns.observations(header, self.labels, rows)
        for number, _ in above[:title_count]:
            yield ignored(f"{member.origin}, line {number}", "a title above the table")
        # What lies between the header and the first row of numbers is a bad row, and keeps its place.
        below = chain(above[title_count + 1 :], [first], lines)
        yield from self.with_pixels(
            _parse(below, partial(_row, separator, columns), columns, rows), len(columns.pixels)
        )

    def _find_header(self, above: list[str], separator: str, width: int) -> tuple[int, list[str]]:
        """Return how many of the lines above the numbers are titles, and the headings, if there is a header.

        The header is the last line that is as wide as the numbers. One that has a label's heading is preferred.
        """
        lines = [(index, _headings(line, separator)) for index, line in enumerate(above)]
        wide = [(index, headings) for index, headings in lines if len(headings) >= width]
        with_label = [(index, headings) for index, headings in wide if self.labels.place_among(headings) is not None]
        if candidates := with_label or wide:
            return candidates[-1]
        return len(above), []

    def _read_labels(self, member: Member, rows: Rows) -> Iterator[Record]:
        """Yield the labels of a label file: the column under a label's heading, or else one label for each line."""
        lines = table_lines(member)
        top = list(islice(lines, text.TITLE_LINES))
        for index, (_, line) in enumerate(top):
            for separator in text.SEPARATORS:
                header = [text.heading(cell) for cell in text.cells(line, separator)]
                # A label may well be the letter y, so alone on its line that word is no heading.
                if (place := self.labels.place_among(header)) is not None and _trimmed(header) != ["y"]:
                    for number, row in chain(top[index + 1 :], lines):
                        cells = text.cells(row, separator) if len(header) > 1 else [_lone_cell(row)]
                        yield rows.label(label_of(text.fit(cells, len(header), number, separator)[place]))
                    return
        yield from _labels_without_header(top, lines, rows)

    def _is_header(self, cells: list[str]) -> bool:
        """Return whether a line that is mostly numbers is a header.

        It is if the numbers count up, as pandas's headings do, or if they all differ and a label's heading is there.
        """
        numbers = [cell.strip() for cell in cells if _NUMBER.fullmatch(cell)]
        # A sample's label may be the word `digit`, but its pixels repeat, as headings do not.
        distinct = len(set(numbers)) == len(numbers)
        words = [text.heading(cell) for cell in cells if cell.strip() != "y"]
        return counts_up(numbers) or (distinct and self.labels.place_among(words) is not None)


def _headings(line: str, separator: str) -> list[str]:
    return [text.heading(cell) for cell in _trimmed(_cells(line, separator))]


def _labels_without_header(top: list[tuple[int, str]], rest: text.Lines, rows: Rows) -> Iterator[Record]:
    """Read a label file that has no header, and one label or one one-hot row on each line."""
    has_numbers = [bool(_separator_of_numbers(line, fewest=2)) for _, line in top]
    if top and has_numbers[-1]:  # The lines are rows of numbers, perhaps below a title, so they must be one-hot.
        start = has_numbers.index(True)
        first = re.findall(r"[\d.]+", top[start][1])
        if len(first) > 2 and counts_up(first):  # pandas heads unnamed columns 0, 1, 2 and so on.
            start += 1
        if sum(_one_hot_line(line) is not None for _, line in top[start:]) < len(top[start:]) / 2:
            raise LakeError(f"line {top[start][0]} is neither one label nor a one-hot row", _ADD_HEADER)
        return (rows.label(_one_hot_line(line), f"line {n}: {NOT_ONE_HOT}") for n, line in chain(top[start:], rest))
    # A spreadsheet may end every line with separators, for its empty columns.
    padding = ""
    for separator in text.SEPARATORS:
        if sum(len(_trimmed(text.cells(line, separator))) > 1 for _, line in top) > len(top) / 2:
            raise LakeError("it has several columns, and none is headed `label`", _ADD_HEADER)
        if all(line.endswith(separator) and not line.endswith("\\" + separator) for _, line in top):
            padding = separator
    return (rows.label(label_of(_lone_cell(line.rstrip(padding) or line))) for _, line in chain(top, rest))


def _parse(lines: text.Lines, cells_of: Callable[[str], list[str]], columns: Columns, rows: Rows) -> Iterator[Parsed]:
    """Yield each line's sample and values. `cells_of` splits a line, and raises ValueError for a bad one."""
    for number, line in lines:
        try:
            cells = cells_of(line)
            values = floats([cells[place] for place in columns.pixels])
            yield columns.sample(cells, rows), values
        except ValueError as error:
            yield rows.reject(f"line {number}: {error}"), None


def _row(separator: str, columns: Columns, line: str) -> list[str]:
    """Split a line of a text table. Raise ValueError unless it has a cell for each column."""
    cells = _cells(line, separator)
    if len(cells) < columns.width or any(cell.strip() for cell in cells[columns.width :]):
        raise ValueError(f"it has {len(_trimmed(cells))} values, not {columns.width}")
    if len(cells) > columns.width and any(cells[place].endswith("\\") for place in columns.label):
        raise ValueError("a label that contains the separator needs quotes")
    return cells


def _cells(line: str, separator: str) -> list[str]:
    return line.split() if separator == _SPACES else text.cells(line, separator)


def _trimmed(cells: list[str]) -> list[str]:
    """Return the cells without the empty ones at the end."""
    while cells and not cells[-1].strip():
        cells = cells[:-1]
    return cells


def _separator_of_numbers(line: str, fewest: int = FEWEST_PIXELS) -> str | None:
    """Return the separator that splits the line into mostly numbers, and at least `fewest`, if there is one."""
    for separator in (";", "\t", "|", ",", _SPACES):
        cells = _trimmed(_cells(line, separator))
        numbers = sum(_NUMBER.fullmatch(cell) is not None for cell in cells)
        if numbers >= fewest and numbers > len(cells) / 2:
            return separator
    return None


def _one_hot_line(line: str) -> str | None:
    """Return the label that a line gives as a one-hot row, or None if it is no such row."""
    if separator := _separator_of_numbers(line, fewest=2):
        with suppress(ValueError):
            return one_hot(floats(_trimmed(_cells(line, separator))))
    return None


def _lone_cell(line: str) -> str:
    """Return the whole line as one cell, so that a label may hold a separator."""
    return text.cells(line, "\0")[0]


READER = PixelTableReader
