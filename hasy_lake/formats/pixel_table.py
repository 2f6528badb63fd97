"""Text with one image a line. The label is in a column, in a second file, or one-hot in either."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.numbers import NOT_ONE_HOT, NumbersReader, one_hot
from hasy_lake.formats.base.reader import UNREADABLE
from hasy_lake.formats.base.sets import Rows
from hasy_lake.labels import naming, text
from hasy_lake.labels.carried import CarriedColumns, delimited, left_out, pack_values
from hasy_lake.labels.spelling import label_of
from hasy_lake.params import Settings
from hasy_lake.records.record import Record, ignored, observation

_LABEL_HEADINGS = ("label", "labels", "class", "digit", "target", "character", "y")
_OTHER_HEADINGS = ("", "id", "index", "unnamed:0", "imageid", "split", "writer")
_NUMBER = re.compile(r"\s*([-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?|nan)\s*", re.IGNORECASE)
_SPACES = " "
"""The separator that stands for any run of white space."""
_FEWEST_PIXELS = 4
_ADD_HEADER = "If the labels are one of its columns, head that column `label`."


class ColumnLabels(Settings):
    """The setting `labels`, which says which of a table's columns hold the label."""

    column: str | None = None
    """The label column's heading, or `first` or `last`."""
    one_hot: int | None = Field(default=None, ge=2)
    """The label is this many columns, at the `first` or `last` end of the line."""


@dataclass(frozen=True)
class _Columns:
    """The positions of a table's columns, by what they hold."""

    width: int
    pixels: list[int]
    label: list[int]
    """One column, several for a one-hot label, or none if the labels lie elsewhere."""
    extras: dict[str, int]
    """The columns with known headings that are no pixels, such as `id`, `split` and `writer`."""
    carried: dict[str, int]
    """The columns that the setting `columns` carries along."""


class PixelTableReader(NumbersReader, CarriedColumns):
    labels: ColumnLabels = Field(default_factory=ColumnLabels)

    labelled_by: ClassVar[str] = "the label files"
    file_name: ClassVar[str] = r"\.(csv|tsv|txt|data?)$"

    @property
    def carrier(self) -> CarriedColumns:
        return self

    def holds_samples(self, path: str) -> bool:
        return super().holds_samples(path) and not re.search(r"(read_?me|licen[cs]e)[^/]*$", path, re.IGNORECASE)

    def read(self, member: Member) -> Iterator[Record]:
        rows = self.rows_of(member)
        records = self._read_labels(member, rows) if rows.is_label_file else self._read_samples(member, rows)
        return rows.settle_labels(records)

    def _read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        """Find the table's separator, header and columns near the top of the file, and then yield its records."""
        lines = text.lines(member.stream)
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
        columns = self._columns(header, max(width, len(header)), rows)
        if columns.label and not rows.label_of_all:
            named = f"the column `{header[columns.label[0]]}`" if header else f"the {self.labels.column} column"
            yield observation("labels", "one-hot columns" if len(columns.label) > 1 else named)
        read = {*columns.pixels, *columns.label, *columns.extras.values(), *columns.carried.values()}
        yield delimited()
        yield from left_out(heading for place, heading in enumerate(header) if place not in read)
        for number, _ in above[:title_count]:
            yield ignored(f"{member.origin}, line {number}", "a title above the table")
        # What lies between the header and the first row of numbers is a bad row, and keeps its place.
        yield from self._samples(chain(above[title_count + 1 :], [first], lines), separator, columns, rows)

    def _find_header(self, above: list[str], separator: str, width: int) -> tuple[int, list[str]]:
        """Return how many of the lines above the numbers are titles, and the headings, if there is a header.

        The header is the last line that is as wide as the numbers. One that has a label's heading is preferred.
        """
        lines = [(index, _headings(line, separator)) for index, line in enumerate(above)]
        wide = [(index, headings) for index, headings in lines if len(headings) >= width]
        with_label = [(index, headings) for index, headings in wide if self._label_place(headings) is not None]
        if candidates := with_label or wide:
            return candidates[-1]
        return len(above), []

    def _read_labels(self, member: Member, rows: Rows) -> Iterator[Record]:
        """Yield the labels of a label file: the column under a label's heading, or else one label for each line."""
        lines = text.lines(member.stream)
        top = list(islice(lines, text.TITLE_LINES))
        for index, (_, line) in enumerate(top):
            for separator in text.SEPARATORS:
                header = [text.heading(cell) for cell in text.cells(line, separator)]
                # A label may well be the letter y, so alone on its line that word is no heading.
                if (place := self._label_place(header)) is not None and _trimmed(header) != ["y"]:
                    for number, row in chain(top[index + 1 :], lines):
                        cells = text.cells(row, separator) if len(header) > 1 else [_lone_cell(row)]
                        yield rows.label(label_of(text.fit(cells, len(header), number, separator)[place]))
                    return
        yield from _labels_without_header(top, lines, rows)

    def _label_place(self, header: list[str]) -> int | None:
        """Return the position of the label's column among the headings, if it is there."""
        named = self.labels.column not in (None, "first", "last")
        names = [text.heading(self.labels.column or "")] if named else _LABEL_HEADINGS
        return next((header.index(name) for name in names if name in header), None)

    def _is_header(self, cells: list[str]) -> bool:
        """Return whether a line that is mostly numbers is a header.

        It is if the numbers count up, as pandas's headings do, or if they all differ and a label's heading is there.
        """
        numbers = [cell.strip() for cell in cells if _NUMBER.fullmatch(cell)]
        # A sample's label may be the word `digit`, but its pixels repeat, as headings do not.
        distinct = len(set(numbers)) == len(numbers)
        words = [text.heading(cell) for cell in cells if cell.strip() != "y"]
        return _counts_up(numbers) or (distinct and self._label_place(words) is not None)

    def _columns(self, header: list[str], width: int, rows: Rows) -> _Columns:
        """Decide what each column of the table holds."""
        extras = {name: place for place, name in enumerate(header) if name in _OTHER_HEADINGS}
        carried = {name: header.index(heading) for name, heading in self.find(header, ["split", "writer"]).items()}
        free = [place for place in range(width) if place not in (*extras.values(), *carried.values())]
        count = self.labels.one_hot or 1
        place = self._label_place(header)
        if self.labels.column in ("first", "last"):
            label = free[:count] if self.labels.column == "first" else free[-count:]
        elif place is not None:
            if header.count(header[place]) > 1:
                raise LakeError(f"two columns are headed `{header[place]}`", "Leave one column for the label.")
            label = [place]
        elif rows.labels_apart or rows.label_of_all or self.unlabelled == "ignore":
            label = []
        else:
            raise LakeError(
                f"no column is headed `{self.labels.column or 'label'}`, and no label file goes with it",
                "Set `labels: {column: first}` (or `last`, or a heading), or name a label file in `sets`. "
                "If it has no labels, as a competition's test set, `unlabelled: ignore` leaves it out.",
            )
        pixels = _in_pixel_order(header, [place for place in free if place not in label])
        self.flat_shape(len(pixels))  # This refuses a number of pixels that makes no image.
        return _Columns(width, pixels, label, extras, carried)

    def _samples(
        self, lines: Iterator[tuple[int, str]], separator: str, columns: _Columns, rows: Rows
    ) -> Iterator[Record]:
        """Yield a sample for each numbered line."""
        # The scale is known only after the last line, so the values wait in a scratch file.
        records = []
        with tempfile.TemporaryFile() as spool:
            for number, line in lines:
                try:
                    records.append(_parse_line(_cells(line, separator), columns, rows, spool))
                except ValueError as error:
                    records.append(rows.reject(f"line {number}: {error}"))
            spool.flush()
            table = np.memmap(spool, np.float32, "r") if spool.tell() else np.empty(0)
            images = np.asarray(table).reshape(-1, len(columns.pixels))
            scale = self.scale_of(images)
            yield scale.observation
            numbered = enumerate(images)
            while records:  # Letting go of each batch keeps the pixels of the whole file from piling up in memory.
                batch, records = records[:10_000], records[10_000:]
                for record in batch:
                    if record.encoding:  # A line that was rejected has no values in the scratch file.
                        place, values = next(numbered)
                        if fault := scale.outliers.get(place):
                            record.reason = fault
                        else:
                            image = self.image(values, scale)
                            record.data = image.tobytes()
                            record.height, record.width = image.shape
                    yield record


def _headings(line: str, separator: str) -> list[str]:
    return [text.heading(cell) for cell in _trimmed(_cells(line, separator))]


def _counts_up(cells: list[str]) -> bool:
    """Return whether the cells are 0, 1, 2 and so on, or 1, 2, 3 and so on."""
    return any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))


def _in_pixel_order(header: list[str], places: list[int]) -> list[int]:
    """Return the columns of pixels among `places`, in the order of an image.

    If most are headed `pixel0`, `pixel1` and so on, those alone count, in the order of their numbers. A program that
    sorts columns by name puts `pixel10` before `pixel2`, which would scramble every image.
    """
    if not header:
        return places
    series: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for place in places:
        if match := re.fullmatch(r"(\D*)(\d+)", header[place]):
            series[match[1]].append((int(match[2]), place))
    for numbered in map(sorted, series.values()):
        if len(numbered) > len(places) / 2 and _counts_up([str(number) for number, _ in numbered]):
            return [place for _, place in numbered]
    return places


def _labels_without_header(top: list[tuple[int, str]], rest: text.Lines, rows: Rows) -> Iterator[Record]:
    """Read a label file that has no header, and one label or one one-hot row on each line."""
    has_numbers = [bool(_separator_of_numbers(line, fewest=2)) for _, line in top]
    if top and has_numbers[-1]:  # The lines are rows of numbers, perhaps below a title, so they must be one-hot.
        start = has_numbers.index(True)
        first = re.findall(r"[\d.]+", top[start][1])
        if len(first) > 2 and _counts_up(first):  # pandas heads unnamed columns 0, 1, 2 and so on.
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


def _parse_line(cells: list[str], columns: _Columns, rows: Rows, spool: IO[bytes]) -> Record:
    """Return a line's sample without its pixels, whose values go to `spool`. A bad line raises ValueError."""
    if len(cells) < columns.width or any(cell.strip() for cell in cells[columns.width :]):
        raise ValueError(f"it has {len(_trimmed(cells))} values, not {columns.width}")
    values = _floats([cells[place] for place in columns.pixels])
    stated = [cells[place] for place in columns.label]
    if len(cells) > columns.width and any(cell.endswith("\\") for cell in stated):
        raise ValueError("a label that contains the separator needs quotes")
    if len(stated) > 1:
        label = one_hot(_floats(stated))
        if label is None:
            raise ValueError(NOT_ONE_HOT)
    else:
        label = label_of(stated[0]) if stated else None
    extras = {name: cells[place].strip() for name, place in columns.extras.items()}
    sample = rows.sample("pixels", None, label)
    sample.writer = extras.get("writer") or None
    sample.split = naming.split_stated(extras.get("split", "")) or sample.split
    sample.columns = pack_values({name: cells[place] for name, place in columns.carried.items()})
    spool.write(values.tobytes())
    return sample


def _floats(cells: list[str]) -> NDArray[np.float32]:
    """Parse cells as numbers, with a decimal point or comma. Raise ValueError unless all are finite numbers."""
    try:
        values = np.array(cells, np.float32)
    except ValueError:  # A decimal comma can only be here if the separator is something else.
        values = np.array([cell.replace(",", ".") for cell in cells], np.float32)
    if not np.isfinite(values).all():
        raise ValueError("a value is missing")
    return values


def _cells(line: str, separator: str) -> list[str]:
    return line.split() if separator == _SPACES else text.cells(line, separator)


def _trimmed(cells: list[str]) -> list[str]:
    """Return the cells without the empty ones at the end."""
    while cells and not cells[-1].strip():
        cells = cells[:-1]
    return cells


def _separator_of_numbers(line: str, fewest: int = _FEWEST_PIXELS) -> str | None:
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
            return one_hot(_floats(_trimmed(_cells(line, separator))))
    return None


def _lone_cell(line: str) -> str:
    """Return the whole line as one cell, so that a label may hold a separator."""
    return text.cells(line, "\0")[0]


READER = PixelTableReader
