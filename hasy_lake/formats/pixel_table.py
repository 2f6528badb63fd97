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
from hasy_lake.labels.carried import Carrier, delimited, left_out, packed
from hasy_lake.labels.spelling import label_of
from hasy_lake.params import Settings
from hasy_lake.records.record import Record, ignored, remark

_LABEL_HEADINGS = ("label", "labels", "class", "digit", "target", "character", "y")
_OTHER_HEADINGS = ("", "id", "index", "unnamed:0", "imageid", "split", "writer")
_NUMBER = re.compile(r"\s*([-+]?(\d+[.,]?\d*|\.\d+)(e[-+]?\d+)?|nan)\s*", re.IGNORECASE)
_SPACES = " "
_FEWEST_PIXELS = 4
_ADD_HEADER = "If the labels are one of its columns, head that column `label`."


class ColumnLabels(Settings):
    column: str | None = None
    """A heading, `first` or `last`."""
    one_hot: int | None = Field(default=None, ge=2)
    """The label is this many columns, at the `first` or `last` end of the line."""


@dataclass(frozen=True)
class _Columns:
    width: int
    pixels: list[int]
    label: list[int]
    extras: dict[str, int]
    carried: dict[str, int]


class PixelTableReader(NumbersReader, Carrier):
    labels: ColumnLabels = Field(default_factory=ColumnLabels)

    labelled_by: ClassVar[str] = "the label files"
    file_name: ClassVar[str] = r"\.(csv|tsv|txt|data?)$"

    @property
    def carrier(self) -> Carrier:
        return self

    def holds_samples(self, path: str) -> bool:
        return super().holds_samples(path) and not re.search(r"(read_?me|licen[cs]e)[^/]*$", path, re.IGNORECASE)

    def read(self, member: Member) -> Iterator[Record]:
        rows = self.rows_of(member)
        records = self._read_labels(member, rows) if rows.is_label_file else self._read_samples(member, rows)
        return rows.settle_labels(records)

    def _read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        lines = text.lines(member.stream)
        above: list[tuple[int, str]] = []
        for first in islice(lines, text.TITLE_LINES):
            if (separator := _separator_of_numbers(first[1])) and not self._is_header(_cells(first[1], separator)):
                break
            above.append(first)
        else:
            if (
                self._paired and len(self.sets) > 1 and not rows.labels_apart
            ):  # No setting named it, and there are others.
                yield ignored(member.origin, UNREADABLE)
                return
            raise LakeError("no line near its top is a row of pixel values", "Check `path`, `format` and `sets`.")
        width = len(_trimmed(_cells(first[1], separator)))
        wide = [(n, _headings(line, separator)) for n, (_, line) in enumerate(above)]
        wide = [(n, cells) for n, cells in wide if len(cells) >= width]
        headed = [(n, cells) for n, cells in wide if self._label_place(cells) is not None]
        titles, header = (headed or wide or [(len(above), [])])[-1]
        columns = self._columns(header, max(width, len(header)), rows)
        if columns.label and not rows.label_of_all:
            named = f"the column `{header[columns.label[0]]}`" if header else f"the {self.labels.column} column"
            yield remark("labels", "one-hot columns" if len(columns.label) > 1 else named)
        read = {*columns.pixels, *columns.label, *columns.extras.values(), *columns.carried.values()}
        yield delimited()
        yield from left_out(heading for place, heading in enumerate(header) if place not in read)
        for number, _ in above[:titles]:
            yield ignored(f"{member.origin}, line {number}", "a title above the table")
        # What lies between the header and the first row of numbers is a bad row, and keeps its place.
        yield from self._samples(chain(above[titles + 1 :], [first], lines), separator, columns, rows)

    def _read_labels(self, member: Member, rows: Rows) -> Iterator[Record]:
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
        yield from _headless_labels(top, lines, rows)

    def _label_place(self, header: list[str]) -> int | None:
        named = self.labels.column not in (None, "first", "last")
        names = [text.heading(self.labels.column or "")] if named else _LABEL_HEADINGS
        return next((header.index(name) for name in names if name in header), None)

    def _is_header(self, cells: list[str]) -> bool:
        """pandas heads unnamed columns 0, 1, 2..., which must not be taken for an image."""
        numbers = [cell.strip() for cell in cells if _NUMBER.fullmatch(cell)]
        # A sample's label may be the word `digit`, but its pixels repeat, as headings do not.
        distinct = len(set(numbers)) == len(numbers)
        words = [text.heading(cell) for cell in cells if cell.strip() != "y"]
        return _counts(numbers) or (distinct and self._label_place(words) is not None)

    def _columns(self, header: list[str], width: int, rows: Rows) -> _Columns:
        extras = {name: place for place, name in enumerate(header) if name in _OTHER_HEADINGS}
        carried = {name: header.index(heading) for name, heading in self.find(header, ["split", "writer"]).items()}
        free = [place for place in range(width) if place not in (*extras.values(), *carried.values())]
        count, place = self.labels.one_hot or 1, self._label_place(header)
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
        pixels = _by_number(header, [place for place in free if place not in label])
        self.flat_shape(len(pixels))
        return _Columns(width, pixels, label, extras, carried)

    def _samples(
        self, lines: Iterator[tuple[int, str]], separator: str, columns: _Columns, rows: Rows
    ) -> Iterator[Record]:
        # The scale is known only after the last line, so the values wait in a scratch file.
        records = []
        with tempfile.TemporaryFile() as spool:
            for number, line in lines:
                try:
                    records.append(_parse(_cells(line, separator), columns, rows, spool))
                except ValueError as error:
                    records.append(rows.reject(f"line {number}: {error}"))
            spool.flush()
            table = np.memmap(spool, np.float32, "r") if spool.tell() else np.empty(0)
            images = np.asarray(table).reshape(-1, len(columns.pixels))
            yield (scale := self.scale_of(images)).remark
            numbered = enumerate(images)
            while records:
                batch, records = records[:10_000], records[10_000:]
                for record in batch:
                    if record.encoding:
                        place, values = next(numbered)
                        if fault := scale.outliers.get(place):
                            record.reason = fault
                        else:
                            image = self.image(values, scale)
                            record.data, (record.height, record.width) = image.tobytes(), image.shape
                    yield record


def _headings(line: str, separator: str) -> list[str]:
    return [text.heading(cell) for cell in _trimmed(_cells(line, separator))]


def _counts(cells: list[str]) -> bool:
    return any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))


def _by_number(header: list[str], places: list[int]) -> list[int]:
    """Where most of `places` are headed `pixel0`, `pixel1`..., those alone, in the order of their numbers.

    Sorting columns by name puts `pixel10` before `pixel2`, which would scramble every image.
    """
    series: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for place in places if header else []:
        if found := re.fullmatch(r"(\D*)(\d+)", header[place]):
            series[found[1]].append((int(found[2]), place))
    for numbered in map(sorted, series.values()):
        if len(numbered) > len(places) / 2 and _counts([str(number) for number, _ in numbered]):
            return [place for _, place in numbered]
    return places


def _headless_labels(top: list[tuple[int, str]], rest: text.Lines, rows: Rows) -> Iterator[Record]:
    """One label or one one-hot row a line."""
    hot = [bool(_separator_of_numbers(line, fewest=2)) for _, line in top]
    if any(hot[-1:]):
        start = hot.index(True)
        first = re.findall(r"[\d.]+", top[start][1])
        start += len(first) > 2 and _counts(first)  # pandas's headings.
        if sum(_one_hot_line(line) is not None for _, line in top[start:]) < len(top[start:]) / 2:
            raise LakeError(f"line {top[start][0]} is neither one label nor a one-hot row", _ADD_HEADER)
        return (rows.label(_one_hot_line(line), f"line {n}: {NOT_ONE_HOT}") for n, line in chain(top[start:], rest))
    padding = ""
    for separator in text.SEPARATORS:
        if sum(len(_trimmed(text.cells(line, separator))) > 1 for _, line in top) > len(top) / 2:
            raise LakeError("it has several columns, and none is headed `label`", _ADD_HEADER)
        if all(line.endswith(separator) and not line.endswith("\\" + separator) for _, line in top):
            padding = separator
    return (rows.label(label_of(_lone_cell(line.rstrip(padding) or line))) for _, line in chain(top, rest))


def _parse(cells: list[str], columns: _Columns, rows: Rows, spool: IO[bytes]) -> Record:
    if len(cells) < columns.width or any(cell.strip() for cell in cells[columns.width :]):
        raise ValueError(f"it has {len(_trimmed(cells))} values, not {columns.width}")
    values = _floats([cells[place] for place in columns.pixels])
    stated = [cells[place] for place in columns.label]
    if len(cells) > columns.width and any(cell.endswith("\\") for cell in stated):
        raise ValueError("a label that contains the separator needs quotes")
    label = one_hot(_floats(stated)) if len(stated) > 1 else label_of(stated[0]) if stated else None
    if label is None and len(stated) > 1:
        raise ValueError(NOT_ONE_HOT)
    extras = {name: cells[place].strip() for name, place in columns.extras.items()}
    sample = rows.sample("pixels", None, label)
    sample.writer = extras.get("writer") or None
    sample.split = naming.split_stated(extras.get("split", "")) or sample.split
    sample.columns = packed({name: cells[place] for name, place in columns.carried.items()})
    spool.write(values.tobytes())
    return sample


def _floats(cells: list[str]) -> NDArray[np.float32]:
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
    while cells and not cells[-1].strip():
        cells = cells[:-1]
    return cells


def _separator_of_numbers(line: str, fewest: int = _FEWEST_PIXELS) -> str | None:
    """The separator by which the line is mostly numbers, if there is one."""
    for separator in (";", "\t", "|", ",", _SPACES):
        cells = _trimmed(_cells(line, separator))
        numbers = sum(_NUMBER.fullmatch(cell) is not None for cell in cells)
        if numbers >= fewest and numbers > len(cells) / 2:
            return separator
    return None


def _one_hot_line(line: str) -> str | None:
    if separator := _separator_of_numbers(line, fewest=2):
        with suppress(ValueError):
            return one_hot(_floats(_trimmed(_cells(line, separator))))
    return None


def _lone_cell(line: str) -> str:
    """The whole line, so that a label may hold a separator."""
    return text.cells(line, "\0")[0]


READER = PixelTableReader
