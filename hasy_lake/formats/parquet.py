"""A Hugging Face image dataset, as its Parquet files."""

import json
from collections.abc import Iterator
from typing import ClassVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.archives.streams import MAX_MEMBER_BYTES, on_disk
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.sets import Rows, SetReader
from hasy_lake.labels import naming, text
from hasy_lake.labels.carried import CarriedColumns, left_out, pack_values
from hasy_lake.labels.spelling import label_of
from hasy_lake.params import Texts
from hasy_lake.records.record import MAX_IMAGE_BYTES, Record, observation


class ParquetReader(SetReader, CarriedColumns):
    image_column: Texts = Field(default=["image", "img"])
    label_column: Texts = Field(default=["label", "labels", "class", "digit", "target"])

    file_name: ClassVar[str] = r"\.parquet$"
    labels_may_be_apart: ClassVar[bool] = False

    @property
    def carrier(self) -> CarriedColumns:
        return self

    def read(self, member: Member) -> Iterator[Record]:
        rows = self.rows_of(member)
        return rows.settle_labels(self._read_file(member, rows))

    def _read_file(self, member: Member, rows: Rows) -> Iterator[Record]:
        with on_disk(member.stream) as path:
            try:
                yield from self._samples(pq.ParquetFile(path), rows)
            except pa.ArrowInvalid as error:
                raise LakeError(f"it is not a whole Parquet file ({error})", "Download or copy it again.") from None

    def _samples(self, file: pq.ParquetFile, rows: Rows) -> Iterator[Record]:
        schema = file.schema_arrow
        image = text.key_among(schema.names, self.image_column)
        label = text.key_among(schema.names, self.label_column)
        if image is None or (label is None and not rows.label_of_all and self.unlabelled == "reject"):
            cause = f"its columns are {', '.join(schema.names)}, with no {'label' if image else 'image'} among them"
            raise LakeError(cause, "Name them with `image_column` and `label_column`, or set `unlabelled: ignore`.")
        if any(file.metadata.row_group(n).total_byte_size > MAX_MEMBER_BYTES for n in range(file.num_row_groups)):
            raise LakeError(f"a row group is past the limit of {MAX_MEMBER_BYTES >> 30} GiB", "Write smaller ones.")
        writer = text.key_among(schema.names, ["writer", "writer_id"])
        split = text.key_among(schema.names, ["split"])
        names = _class_names(schema, label or "")
        if label and not rows.label_of_all:
            yield observation("labels", f"the column `{label}`")
            if names:
                yield observation("class names", json.dumps(list(map(label_of, names))))
        used = (image, label, writer, split)
        carried = self.find(schema.names, used)
        yield from left_out(schema.names, used, carried.values())
        for batch in file.iter_batches(256, columns=[*filter(None, used), *set(carried.values())]):
            for row in batch.to_pylist():
                data = row[image].get("bytes") if isinstance(row[image], dict) else row[image]
                if not isinstance(data, bytes):
                    yield rows.reject("the image's bytes are not in the file")
                elif len(data) > MAX_IMAGE_BYTES:
                    yield rows.reject(f"the image is past the limit of {MAX_IMAGE_BYTES >> 20} MiB")
                else:
                    sample = rows.sample("image", data, _label(row.get(label), names))
                    sample.writer = None if row.get(writer) is None else str(row[writer])
                    sample.split = naming.split_stated(str(row.get(split) or "")) or sample.split
                    sample.columns = pack_values({name: row[heading] for name, heading in carried.items()})
                    yield sample


def _class_names(schema: pa.Schema, column: str) -> list[str] | None:
    """Return the names that Hugging Face's metadata gives to the numbers in a column, if it gives any."""
    described = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
    return described.get("info", {}).get("features", {}).get(column, {}).get("names")


def _label(value: object, names: list[str] | None) -> str | None:
    """Return a row's label, which is the name of its class if the file names its classes."""
    if names and isinstance(value, int):
        return label_of(names[value]) if 0 <= value < len(names) else None  # -1 is the mark of an unlabelled row.
    return label_of(value)


READER = ParquetReader
