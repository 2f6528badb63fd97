"""MNIST's IDX: two zero bytes, a type, the number of dimensions, each dimension, then the values."""

import math
import re
import struct
from collections.abc import Iterator
from typing import IO, Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt

from hasy_lake.archives.members import Member
from hasy_lake.archives.streams import MAX_MEMBER_BYTES
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.numbers import labels_in_array
from hasy_lake.formats.base.sets import Rows, SetReader
from hasy_lake.imaging.gray import MAX_PIXELS
from hasy_lake.labels import naming
from hasy_lake.records.record import Kind, Record

_TYPES = {0x08: ">u1", 0x09: ">i1", 0x0B: ">i2", 0x0C: ">i4"}
_QMNIST = re.compile(r"qmnist-(train|test)-labels.idx2-int$", re.IGNORECASE)
_COPY_AGAIN = "Download or copy it again."


class IdxReader(SetReader):
    label_column: NonNegativeInt | None = None
    writers: str | None = None
    """The place of QMNIST's label files, which name the writer of each of MNIST's rows."""

    labelled_by: ClassVar[str] = "the label files"
    file_name: ClassVar[str] = r"(idx\d?|ubyte|idx\d-(short|int))(\.bin)?$"

    @property
    def writers_path(self) -> str | None:
        return self.writers

    @property
    def may_name_writers(self) -> bool:
        return self.writers is not None

    def wants(self, path: str) -> bool:
        return self._is_writers_file(path) or super().wants(path)

    def holds_samples(self, path: str) -> bool:
        return not self._is_writers_file(path) and super().holds_samples(path)

    def read(self, member: Member) -> Iterator[Record]:
        if self._is_writers_file(member.path):
            return self._read_writers(member)
        rows = self.rows_of(member)
        records = self._read_labels(member, rows) if rows.is_label_file else self._read_samples(member, rows)
        return rows.settle_labels(records)

    def _is_writers_file(self, path: str) -> bool:
        return self.writers is not None and _QMNIST.search(path) is not None

    def _read_writers(self, member: Member) -> Iterator[Record]:
        """Yield the writer of each row of a QMNIST label file, for every set of the same split."""
        dtype, shape = _header(member.stream)
        if len(shape) != 2 or shape[1] < 3:
            raise LakeError(f"its shape is {shape}, not rows of a class, a series and a writer", _COPY_AGAIN)
        split = _QMNIST.findall(member.path)[0].lower()
        names = [name for name, files in self.sets.items() if (files.split or naming.split_named(name)) == split]
        rows = (row for block in _blocks(member.stream, dtype, shape) for row in block[:, :3].astype(str).tolist())
        for number, (label, _, writer) in enumerate(rows):
            for key in (f"{name}/{number:05d}" for name in names):
                yield Record(Kind.WRITER, key, key, f"{member.origin}#{number}", label=label, writer=writer)

    def _read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        dtype, shape = _header(member.stream)
        if len(shape) != 3 or dtype != np.uint8 or not 0 < shape[1] * shape[2] <= MAX_PIXELS:
            raise LakeError(
                f"it holds {dtype.name} of shape {shape}, not images of up to {MAX_PIXELS:,} bytes each",
                "Check which file is `images` and which `labels`.",
            )
        rows.require_label_file()
        return (rows.pixels(image) for block in _blocks(member.stream, dtype, shape) for image in block)

    def _read_labels(self, member: Member, rows: Rows) -> Iterator[Record]:
        dtype, shape = _header(member.stream)
        if len(shape) > 2 or not math.prod(shape[1:]):
            raise LakeError(f"its shape is {shape}, not a list of labels", "Check which file is `labels`.")
        labels = np.concatenate([np.empty((0, *shape[1:]), dtype), *_blocks(member.stream, dtype, shape)])
        return labels_in_array(labels, rows, self.label_column)


def _header(stream: IO[bytes]) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """Read an IDX file's header, and return the type and the shape of its values."""
    magic = stream.read(4)
    if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in _TYPES or not magic[3]:
        raise LakeError(f"it is not an IDX file of whole numbers: it begins {magic!r}", _COPY_AGAIN)
    sizes = stream.read(4 * magic[3])
    if len(sizes) < 4 * magic[3]:
        raise LakeError("its IDX header is cut short", _COPY_AGAIN)
    shape = struct.unpack(f">{magic[3]}I", sizes)
    if math.prod(shape) > MAX_MEMBER_BYTES:
        raise LakeError(f"its header states shape {shape}, past the limit of {MAX_MEMBER_BYTES >> 30} GiB", _COPY_AGAIN)
    return np.dtype(_TYPES[magic[2]]), shape


def _blocks(stream: IO[bytes], dtype: np.dtype[Any], shape: tuple[int, ...]) -> Iterator[NDArray[Any]]:
    """Yield the items after the header in arrays of about 4 MiB, and refuse a file that is too short or too long."""
    count, *item_shape = shape
    item_bytes = math.prod(item_shape) * dtype.itemsize
    items_per_block = max(1, (1 << 22) // item_bytes)
    for start in range(0, count, items_per_block):
        wanted = min(items_per_block, count - start) * item_bytes
        data = stream.read(wanted)
        if len(data) < wanted:
            held = start + len(data) // item_bytes
            raise LakeError(f"its header states {count:,} items, but its length holds {held:,}", _COPY_AGAIN)
        yield np.frombuffer(data, dtype).reshape(-1, *item_shape)
    if stream.read(1):
        raise LakeError(f"its header states {count:,} items, but its length holds more", _COPY_AGAIN)


READER = IdxReader
