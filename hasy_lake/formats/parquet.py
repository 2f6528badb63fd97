"""Parquet files: a Hugging Face image dataset, or a table with a column for each pixel, as OpenML's are."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.parquet_files import PARQUET_NAME, ClassNames, open_parquet
from hasy_lake.formats.base.pixel_columns import ColumnLabels, Parsed, PixelColumnsReader, categories_in, is_number
from hasy_lake.formats.base.sets import Rows
from hasy_lake.labels import naming, text
from hasy_lake.labels.carried import left_out, pack_values
from hasy_lake.params import Texts
from hasy_lake.records.record import MAX_IMAGE_BYTES, Record, observation

_FEWEST_PIXEL_COLUMNS = 16
"""A file with no column of images is a table of pixels if it has this many columns of numbers, or `shape` is set."""
_ROWS_FOR_SHAPE = 9
"""Lists of pixels must have the shape that is the most common among this many rows at the top."""


class ParquetReader(PixelColumnsReader):
    image_column: Texts = Field(default=["image", "img", "pixels"])
    label_column: Texts = Field(default=["label", "labels", "class", "digit", "target"])

    file_name: ClassVar[str] = PARQUET_NAME
    labels_may_be_apart: ClassVar[bool] = False

    def read(self, member: Member) -> Iterator[Record]:
        rows = self.rows_of(member)
        return rows.settle_labels(self._read_file(member, rows))

    def _read_file(self, member: Member, rows: Rows) -> Iterator[Record]:
        with open_parquet(member) as file:
            schema = file.schema_arrow
            image = text.key_among(schema.names, self.image_column)
            label = text.key_among(schema.names, self.label_column)
            has_pixel_columns = image is None and self._has_pixel_columns(schema)
            if has_pixel_columns and label is None and "label_column" not in self.model_fields_set:
                label = self._unusual_label_column(schema)
            has_images = image is not None or has_pixel_columns
            if not has_images or (label is None and not rows.label_of_all and self.unlabelled == "reject"):
                names = schema.names if len(schema) <= 20 else [*schema.names[:3], "...", *schema.names[-3:]]
                cause = f"its columns are {', '.join(names)}, with no {'label' if has_images else 'image'} among them"
                raise LakeError(cause, "Name them with `image_column` and `label_column`, or set `unlabelled: ignore`.")
            if image is None:
                yield from self.read_parquet_pixels(file, ColumnLabels(column=label), rows)
            else:
                yield from self._read_images(file, image, label, rows)

    def _has_pixel_columns(self, schema: pa.Schema) -> bool:
        if "image_column" in self.model_fields_set:
            return False
        return self.shape is not None or sum(map(is_number, schema.types)) >= _FEWEST_PIXEL_COLUMNS

    @staticmethod
    def _unusual_label_column(schema: pa.Schema) -> str | None:
        """Return the column that `format: pixel-table` would take for the labels."""
        header = list(map(text.heading, schema.names))
        place = ColumnLabels().or_the_only(list(map(text.heading, categories_in(schema))), header).place_among(header)
        return None if place is None else schema.names[place]

    def _read_images(self, file: pq.ParquetFile, image: str, label: str | None, rows: Rows) -> Iterator[Record]:
        """Yield the records of a file whose column `image` holds image files, or lists of pixels."""
        schema = file.schema_arrow
        writer = text.key_among(schema.names, ["writer", "writer_id"])
        split = text.key_among(schema.names, ["split"])
        names = ClassNames(schema, label or "")
        if label and not rows.label_of_all:
            yield observation("labels", f"the column `{label}`")
            yield from names.observations()
        used = (image, label, writer, split)
        carried = self.find(schema.names, used)
        yield from left_out(schema.names, used, carried.values())

        def sample_of(row: dict[str | None, Any], encoding: str, data: bytes | None) -> Record:
            sample = rows.sample(encoding, data, names.label(row.get(label)))
            sample.writer = None if row.get(writer) is None else str(row[writer])
            sample.split = naming.split_stated(str(row.get(split) or "")) or sample.split
            sample.columns = pack_values({name: row[heading] for name, heading in carried.items()})
            return sample

        batches = file.iter_batches(256, columns=[*filter(None, used), *set(carried.values())])
        table = (row for batch in batches for row in batch.to_pylist())
        if _is_list(schema.field(image).type):
            yield from self._from_lists(((row[image], partial(sample_of, row, "pixels", None)) for row in table), rows)
            return
        if idle := sorted(self.model_fields_set & {"shape", "min_value"}):
            raise LakeError(
                f"its column `{image}` holds image files, and `{idle[0]}` is for pixels", "Remove that key."
            )
        for row in table:
            data = row[image].get("bytes") if isinstance(row[image], dict) else row[image]
            if not isinstance(data, bytes):
                yield rows.reject("the image's bytes are not in the file")
            elif len(data) > MAX_IMAGE_BYTES:
                yield rows.reject(f"the image is past the limit of {MAX_IMAGE_BYTES >> 20} MiB")
            else:
                yield sample_of(row, "image", data)

    def _from_lists(self, listed: Iterator[tuple[Any, Callable[[], Record]]], rows: Rows) -> Iterator[Record]:
        """Yield a sample for each list of pixels, which comes with the maker of its record. All have one shape."""
        arrays = ((_as_array(values), make_sample) for values, make_sample in listed)
        first = list(islice(arrays, _ROWS_FOR_SHAPE))
        shapes = Counter(values.shape for values, _ in first if values.size and values.ndim in (1, 2))
        if not shapes:
            fix = "Save each image as a list of gray values, as a list of rows of them, or as an image file."
            raise LakeError("its column of images holds no gray images", fix)
        [(shape, _)] = shapes.most_common(1)

        def parsed() -> Iterator[Parsed]:
            for values, make_sample in chain(first, arrays):
                if values.shape == shape:
                    yield make_sample(), values
                else:
                    yield rows.reject(f"its pixels do not have the shape of the other rows', {shape}"), None

        reader = self.model_copy(update={"shape": shape}) if len(shape) == 2 else self
        yield from reader.with_pixels(parsed(), math.prod(shape))


def _is_list(kind: pa.DataType) -> bool:
    """Return whether a column holds lists. Those of Hugging Face's `Array2D` may be wrapped in a type of its own."""
    kind = kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind
    return pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)


def _as_array(values: Any) -> NDArray[np.float32]:
    """Return nested lists of numbers as an array, which is empty if they are ragged or no numbers."""
    try:
        return np.array([] if values is None else values, np.float32)
    except (ValueError, TypeError):
        return np.empty(0, np.float32)


READER = ParquetReader
