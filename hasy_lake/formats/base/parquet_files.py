"""Opening a Parquet file of a source, and the names that its metadata gives to classes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.parquet as pq

from hasy_lake.archives.members import Member
from hasy_lake.archives.streams import MAX_MEMBER_BYTES, on_disk
from hasy_lake.errors import LakeError
from hasy_lake.labels.spelling import label_of
from hasy_lake.records.record import Record, observation

PARQUET_NAME = r"\.(parquet|pq)$"


@contextmanager
def open_parquet(member: Member) -> Iterator[pq.ParquetFile]:
    """Open a Parquet file, and turn the errors of reading it within the block into a `LakeError`."""
    with on_disk(member.stream) as path:
        try:
            file = pq.ParquetFile(path)
            if any(file.metadata.row_group(n).total_byte_size > MAX_MEMBER_BYTES for n in range(file.num_row_groups)):
                raise LakeError(f"a row group is past the limit of {MAX_MEMBER_BYTES >> 30} GiB", "Write smaller ones.")
            yield file
        except pa.ArrowInvalid as error:
            raise LakeError(f"it is not a whole Parquet file ({error})", "Download or copy it again.") from None


class ClassNames:
    """The names that Hugging Face's metadata gives to the numbers in a column, if it gives any."""

    def __init__(self, schema: pa.Schema, column: str) -> None:
        described = json.loads((schema.metadata or {}).get(b"huggingface", b"{}"))
        self._names: list[str] | None = described.get("info", {}).get("features", {}).get(column, {}).get("names")

    def observations(self) -> Iterator[Record]:
        if self._names:
            yield observation("class names", json.dumps(list(map(label_of, self._names))))

    def label(self, value: object) -> str | None:
        """Return a row's label, which is the name of its class if the file names its classes."""
        if self._names and isinstance(value, int):
            # -1 is the mark of an unlabelled row.
            return label_of(self._names[value]) if 0 <= value < len(self._names) else None
        return label_of(value)
