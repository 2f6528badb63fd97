"""The base of formats that read tables with a column for each pixel, whether as text, ARFF or Parquet."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic import Field

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.numbers import NOT_ONE_HOT, NumbersReader, one_hot
from hasy_lake.formats.base.parquet_files import ClassNames
from hasy_lake.formats.base.sets import Rows
from hasy_lake.labels import naming, text
from hasy_lake.labels.carried import CarriedColumns, left_out, pack_values
from hasy_lake.labels.spelling import label_of
from hasy_lake.params import Settings
from hasy_lake.records.record import Record, observation

FEWEST_PIXELS = 4
_LABEL_HEADINGS = ("label", "labels", "class", "digit", "target", "character", "y")
_OTHER_HEADINGS = ("", "id", "index", "unnamed:0", "indexlevel0", "imageid", "split", "writer")
_VALUES_IN_BATCH = 1 << 22

Parsed = tuple[Record, NDArray[np.float32] | None]
"""A row's sample, which has no pixels yet, and its values. A reject has none."""


class ColumnLabels(Settings):
    """The setting `labels`, which says which of a table's columns hold the label."""

    column: str | None = None
    """The label column's heading, or `first` or `last`."""
    one_hot: int | None = Field(default=None, ge=2)
    """The label is this many columns, at the `first` or `last` end of the line."""

    def place_among(self, header: list[str]) -> int | None:
        """Return the position of the label's column among the headings, if it is there."""
        names = _LABEL_HEADINGS if self.column in (None, "first", "last") else [text.heading(self.column or "")]
        return next((header.index(name) for name in names if name in header), None)

    def or_the_only(self, nominal: Sequence[str], header: list[str]) -> "ColumnLabels":
        """Take the only column of categories for the labels, if neither a setting nor a heading names their column."""
        nominal = [name for name in nominal if name not in _OTHER_HEADINGS]
        is_open = self.column is None and self.place_among(header) is None
        return ColumnLabels(column=nominal[0]) if is_open and len(nominal) == 1 else self


@dataclass(frozen=True)
class Columns:
    """The positions of a table's columns, by what they hold."""

    width: int
    pixels: list[int]
    label: list[int]
    """One column, several for a one-hot label, or none if the labels lie elsewhere."""
    extras: dict[str, int]
    """The columns with known headings that are no pixels, such as `id`, `split` and `writer`."""
    carried: dict[str, int]
    """The columns that the setting `columns` carries along."""

    @property
    def others(self) -> set[int]:
        """The columns that are read, and are no pixels."""
        return {*self.label, *self.extras.values(), *self.carried.values()}

    def observations(self, header: list[str], labels: ColumnLabels, rows: Rows) -> Iterator[Record]:
        """Yield the records that tell the user where the labels are from, and which columns are left out."""
        if self.label and not rows.label_of_all:
            named = f"the column `{header[self.label[0]]}`" if header else f"the {labels.column} column"
            yield observation("labels", "one-hot columns" if len(self.label) > 1 else named)
        read = {*self.pixels, *self.others}
        yield from left_out(heading for place, heading in enumerate(header) if place not in read)

    def sample(self, cells: Sequence[str] | Mapping[int, str], rows: Rows) -> Record:
        """Return a row's sample without its pixels, given the cells of `others`. A bad row raises ValueError."""
        stated = [cells[place] for place in self.label]
        if len(stated) > 1:
            label = one_hot(floats(stated))
            if label is None:
                raise ValueError(NOT_ONE_HOT)
        else:
            label = label_of(stated[0]) if stated else None
        extras = {name: cells[place].strip() for name, place in self.extras.items()}
        sample = rows.sample("pixels", None, label)
        sample.writer = extras.get("writer") or None
        sample.split = naming.split_stated(extras.get("split", "")) or sample.split
        sample.columns = pack_values({name: cells[place] for name, place in self.carried.items()})
        return sample


class PixelColumnsReader(NumbersReader, CarriedColumns):
    """A reader of tables in which each row is an image."""

    @property
    def carrier(self) -> CarriedColumns:
        return self

    def columns_of(self, header: list[str], width: int, labels: ColumnLabels, rows: Rows) -> Columns:
        """Decide what each column of a table holds."""
        extras = {name: place for place, name in enumerate(header) if name in _OTHER_HEADINGS}
        carried = {name: header.index(heading) for name, heading in self.find(header, ["split", "writer"]).items()}
        free = [place for place in range(width) if place not in (*extras.values(), *carried.values())]
        count = labels.one_hot or 1
        place = labels.place_among(header)
        if labels.column in ("first", "last"):
            label = free[:count] if labels.column == "first" else free[-count:]
        elif place is not None:
            if header.count(header[place]) > 1:
                raise LakeError(f"two columns are headed `{header[place]}`", "Leave one column for the label.")
            label = [place]
        elif rows.labels_apart or rows.label_of_all or self.unlabelled == "ignore":
            label = []
        else:
            raise LakeError(
                f"no column is headed `{labels.column or 'label'}`, and no label file goes with it",
                "Set `labels: {column: first}` (or `last`, or a heading), or name a label file in `sets`. "
                "If it has no labels, as a competition's test set, `unlabelled: ignore` leaves it out.",
            )
        pixels = _in_pixel_order(header, [place for place in free if place not in label])
        self.flat_shape(len(pixels))  # This refuses a number of pixels that makes no image.
        if not pixels:
            raise LakeError("it has no columns of pixels", "Check `path`, `format` and `sets`.")
        return Columns(width, pixels, label, extras, carried)

    def with_pixels(self, parsed: Iterable[Parsed], pixel_count: int) -> Iterator[Record]:
        """Yield the sample of each row, with its pixels."""
        # The scale is known only after the last row, so the values wait in a scratch file.
        records = []
        with tempfile.TemporaryFile() as spool:
            for record, row_values in parsed:
                records.append(record)
                if row_values is not None:
                    spool.write(row_values.tobytes())
            spool.flush()
            table = np.memmap(spool, np.float32, "r") if spool.tell() else np.empty(0)
            images = np.asarray(table).reshape(-1, pixel_count)
            scale = self.scale_of(images)
            yield scale.observation
            numbered = enumerate(images)
            while records:  # Letting go of each batch keeps the pixels of the whole file from piling up in memory.
                batch, records = records[:10_000], records[10_000:]
                for record in batch:
                    if record.encoding:  # A row that was rejected has no values in the scratch file.
                        place, values = next(numbered)
                        if fault := scale.outliers.get(place):
                            record.reason = fault
                        else:
                            image = self.image(values, scale)
                            record.data = image.tobytes()
                            record.height, record.width = image.shape
                    yield record

    def read_parquet_pixels(self, file: pq.ParquetFile, labels: ColumnLabels, rows: Rows) -> Iterator[Record]:
        """Yield the records of a Parquet file that has a column for each pixel."""
        schema = file.schema_arrow
        header = list(map(text.heading, schema.names))
        if not (rows.labels_apart or rows.label_of_all):
            labels = labels.or_the_only(list(map(text.heading, categories_in(schema))), header)
        columns = self.columns_of(header, len(header), labels, rows)
        for place in columns.pixels:
            if not is_number(kind := schema.field(place).type):
                fix = "For a column of image files, set `format: parquet`. Carry any other along with `columns`."
                raise LakeError(f"the column `{schema.names[place]}` holds {kind}, not a pixel", fix)
        names = ClassNames(schema, schema.names[columns.label[0]] if len(columns.label) == 1 else "")
        yield from columns.observations(header, labels, rows)
        if not rows.label_of_all:
            yield from names.observations()
        yield from self.with_pixels(_parquet_rows(file, columns, names, rows), len(columns.pixels))


def _parquet_rows(file: pq.ParquetFile, columns: Columns, names: ClassNames, rows: Rows) -> Iterator[Parsed]:
    for batch in file.iter_batches(_VALUES_IN_BATCH // columns.width + 1):
        images = np.stack([_numbers(batch.column(place)) for place in columns.pixels], axis=1)
        others = {
            place: [
                (names.label if place in columns.label else label_of)(value) or ""
                for value in batch.column(place).to_pylist()
            ]
            for place in columns.others
        }
        for row, values in enumerate(images):
            try:
                if not np.isfinite(values).all():
                    raise ValueError("a value is missing")
                yield columns.sample({place: cells[row] for place, cells in others.items()}, rows), values
            except ValueError as error:
                yield rows.reject(str(error)), None


def _numbers(column: pa.Array) -> NDArray[np.float32]:
    """Return a column as floats, with NaN for a null. OpenML keeps pixels of 0 and 1 as categories of text."""
    try:
        plain = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        return plain.cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid as error:
        raise LakeError(f"a column of pixels holds text ({error})", "Carry that column along with `columns`.") from None


def categories_in(schema: pa.Schema) -> list[str]:
    """Return the names of the columns of categories, which are OpenML's nominal attributes."""
    return [field.name for field in schema if pa.types.is_dictionary(field.type)]


def is_number(kind: Any) -> bool:
    """Return whether a column of this Arrow type can hold a pixel."""
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_dictionary)
    return any(test(kind) for test in tests)


def floats(cells: list[str]) -> NDArray[np.float32]:
    """Parse cells as numbers, with a decimal point or comma. Raise ValueError unless all are finite numbers."""
    try:
        values = np.array(cells, np.float32)
    except ValueError:  # A decimal comma can only be here if the separator is something else.
        values = np.array([cell.replace(",", ".") or "nan" for cell in cells], np.float32)
    if not np.isfinite(values).all():
        raise ValueError("a value is missing")
    return values


def counts_up(cells: list[str]) -> bool:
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
        if len(numbered) > len(places) / 2 and counts_up([str(number) for number, _ in numbered]):
            return [place for _, place in numbered]
    return places
