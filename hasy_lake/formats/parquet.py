"""A Hugging Face image dataset, as its Parquet files."""

import json
from collections.abc import Iterator
from typing import ClassVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field

from hasy_lake.errors import LakeError
from hasy_lake.formats.core import naming, text
from hasy_lake.formats.core.containers import Member, on_disk
from hasy_lake.formats.core.record import MAX_IMAGE_BYTES, Record
from hasy_lake.formats.core.sets import Rows, SetReader
from hasy_lake.formats.core.streams import MAX_MEMBER_BYTES
from hasy_lake.params import Texts


class ParquetReader(SetReader):
    image_column: Texts = Field(default=["image", "img"])
    label_column: Texts = Field(default=["label", "labels", "class", "digit", "target"])

    file_name: ClassVar[str] = r"\.parquet$"
    labels_may_be_apart: ClassVar[bool] = False

    def read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        with on_disk(member.stream) as path:
            try:
                yield from self._samples(pq.ParquetFile(path), rows)
            except pa.ArrowInvalid as error:
                raise LakeError(f"it is not a whole Parquet file ({error})", "Download or copy it again.") from None

    def _samples(self, file: pq.ParquetFile, rows: Rows) -> Iterator[Record]:
        schema = file.schema_arrow
        image, label = _column(schema, self.image_column), _column(schema, self.label_column)
        if image is None or label is None:
            cause = f"its columns are {', '.join(schema.names)}, with no {'label' if image else 'image'} among them"
            raise LakeError(cause, "Name them with `image_column` and `label_column`.")
        if any(file.metadata.row_group(n).total_byte_size > MAX_MEMBER_BYTES for n in range(file.num_row_groups)):
            raise LakeError(f"a row group is past the limit of {MAX_MEMBER_BYTES >> 30} GiB", "Write smaller ones.")
        writer, split = _column(schema, ["writer", "writer_id"]), _column(schema, ["split"])
        names = _class_names(schema, label)
        for batch in file.iter_batches(256, columns=list(filter(None, (image, label, writer, split)))):
            for row in batch.to_pylist():
                data = row[image].get("bytes") if isinstance(row[image], dict) else row[image]
                if not isinstance(data, bytes):
                    yield rows.reject("the image's bytes are not in the file")
                elif len(data) > MAX_IMAGE_BYTES:
                    yield rows.reject(f"the image is past the limit of {MAX_IMAGE_BYTES >> 20} MiB")
                else:
                    sample = rows.sample("image", data, _label(row[label], names))
                    sample.writer = None if row.get(writer) is None else str(row[writer])
                    sample.split = naming.split_stated(str(row.get(split) or "")) or sample.split
                    yield sample


def _column(schema: pa.Schema, names: list[str]) -> str | None:
    present = {text.heading(name): name for name in schema.names}
    return next((present[name] for name in map(text.heading, names) if name in present), None)


def _class_names(schema: pa.Schema, column: str) -> list[str] | None:
    described = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    return described.get("info", {}).get("features", {}).get(column, {}).get("names")


def _label(value: object, names: list[str] | None) -> str | None:
    if names and isinstance(value, int):
        return names[value] if 0 <= value < len(names) else None  # -1 is the mark of an unlabelled row.
    return None if value is None else str(value) or None


READER = ParquetReader
