"""The images of a few rows, read from the row groups that hold them."""

from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from threading import Lock
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pyarrow.fs import FileSystem

from hasy_lake.errors import LakeError
from hasy_lake.imaging import png
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.shapes import Line
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

KEPT_BYTES = 48 << 20
"""The most that is kept in memory of the row groups that were read last."""


class _RowGroup(NamedTuple):
    file: Location
    metadata: pq.FileMetaData
    number: int


class Pictures:
    """A reader of a dataset's images by their positions, which several threads may share.

    It reads the published shards, whose row groups are small. A dataset that is not published, as when it fails its
    audit's limits, is read from its normalized shards, each of which is one row group.
    """

    def __init__(self, lake: Lake, rows: DatasetRows, published: Version | None, ids: pa.ChunkedArray) -> None:
        self.size = rows.normalized.summary.size
        self._ids = ids
        self._is_published = published is not None
        self._are_pngs = self._is_published or isinstance(rows.shape, Line)
        if published:
            self._files = [lake.published(published.summary.name).folder / s.path for s in published.manifest.part()]
        else:
            folder = lake.root / "normalized" / rows.normalized.name.rpartition("/")[2]
            self._files = [folder / rows.normalized_shard(number).path for number in rows.shards]
        self._kept: OrderedDict[int, pa.Array] = OrderedDict()
        self._kept_bytes = 0
        self._lock = Lock()

    def images(self, positions: Sequence[int]) -> NDArray[np.uint8]:
        """Return the images of these rows, which must be squares, as rows x height x width."""
        stored = self._stored(positions)
        if not self._are_pngs:
            return np.frombuffer(b"".join(stored), np.uint8).reshape(-1, self.size, self.size)
        images = np.empty((len(stored), self.size, self.size), np.uint8)
        if stored:
            png.decode_all(stored, images)
        return images

    def pngs(self, positions: Sequence[int]) -> list[bytes]:
        if self._are_pngs:
            return self._stored(positions)
        from hasy_lake.imaging.gray import encode_png

        return list(map(encode_png, self.images(positions)))

    def _stored(self, positions: Sequence[int]) -> list[bytes]:
        with self._lock:  # The first call finds where every row is stored, and other calls wait for that.
            _, group_of, place_of = self._places
        by_group = defaultdict(list)
        for position in positions:
            by_group[int(group_of[position])].append(position)

        def take(group: int) -> dict[int, bytes]:
            images = self._column(group)
            return {position: images[place_of[position]].as_py() for position in by_group[group]}

        # What is in memory goes first, before the reading of the rest pushes it out. Threads hide the latency of S3.
        groups = sorted(by_group, key=lambda group: group not in self._kept)
        found: dict[int, bytes] = {}
        with ThreadPoolExecutor(8) as pool:
            for part in pool.map(take, groups) if self._is_published and self._files[0].bucket else map(take, groups):
                found |= part
        return [found[position] for position in positions]

    @cached_property
    def _places(self) -> tuple[list[_RowGroup], NDArray[np.int32], NDArray[np.int32]]:
        """Every row group, and for each position the number of its row group and its place in that."""
        with ThreadPoolExecutor(8) as pool:
            opened = list(pool.map(lambda file: _read(file, "id"), self._files))
        groups = [
            _RowGroup(file, metadata, number)
            for file, (metadata, _) in zip(self._files, opened, strict=True)
            for number in range(metadata.num_row_groups)
        ]
        starts = np.cumsum([0, *(group.metadata.row_group(group.number).num_rows for group in groups)])
        stored_at = pc.index_in(self._ids, pa.concat_arrays([ids for _, ids in opened])).to_numpy()
        group_of = np.searchsorted(starts, stored_at, side="right") - 1
        return groups, group_of.astype(np.int32), (stored_at - starts[group_of]).astype(np.int32)

    def _column(self, group: int) -> pa.Array:
        with self._lock:
            if group in self._kept:
                self._kept.move_to_end(group)
                return self._kept[group]
        row_group = self._places[0][group]
        _, images = _read(row_group.file, "image.bytes" if self._is_published else "pixels", row_group)
        with self._lock:
            if group not in self._kept:
                self._kept[group] = images
                self._kept_bytes += images.nbytes
            while self._kept_bytes > KEPT_BYTES:
                self._kept_bytes -= self._kept.popitem(last=False)[1].nbytes
        return images


def _read(file: Location, column: str, only: _RowGroup | None = None) -> tuple[pq.FileMetaData, pa.Array]:
    """Read a Parquet file's metadata, and one column of the whole file or of one row group."""

    def read(filesystem: FileSystem) -> tuple[pq.FileMetaData, pa.Array]:
        with pq.ParquetFile(file.path, filesystem=filesystem, metadata=only and only.metadata) as parquet:
            numbers = [only.number] if only else range(parquet.num_row_groups)
            rows = parquet.read_row_groups(numbers, [column], use_threads=False)
            return parquet.metadata, rows.flatten()[column].combine_chunks()

    try:
        return file.with_filesystem(read)
    except (FileNotFoundError, pa.ArrowInvalid):
        cause = "the file is missing or damaged, or a build has just replaced it"
        raise LakeError(cause, "If no build is running, build again or restore it (`dvc pull`).", str(file)) from None
