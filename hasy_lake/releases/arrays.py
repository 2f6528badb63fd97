"""A published dataset as NumPy arrays.

A shard's pixels come from the quickest place that has them: this machine's cache, the lake's normalized table,
or the shard's own PNGs.
"""

import os
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from hasy_lake.errors import LakeError
from hasy_lake.imaging.png import decode_all
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.paths import Lake
from hasy_lake.releases.version import Version
from hasy_lake.storage.cache import cache_folder

_BATCH_ROWS = 1024


@dataclass(frozen=True)
class Rows:
    """Images, with a table that has a row for each."""

    images: NDArray[np.uint8]
    columns: pa.Table

    @property
    def labels(self) -> NDArray[np.int64]:
        return _as_int64(self.columns["label"])


def load(version: Version, config: str | None, split: str, columns: Sequence[str] = ()) -> Rows:
    """Load a split's images, with `label` and any further `columns`."""
    shards = version.require_classes("an array of images").shards(config, split)
    size = version.summary.spec.size
    images = np.empty((sum(shard.rows for shard in shards), size, size), np.uint8)
    # Each target is a view of the part of `images` that one shard fills.
    targets = np.split(images, np.cumsum([shard.rows for shard in shards])[:-1])
    wanted = list(dict.fromkeys(["label", *columns]))

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        if _is_in_lake(version):
            tables = list(pool.map(lambda shard: version.read(shard, [*wanted, "duplicate_group"]), shards))
            if _fill_from_lake(version, pa.concat_tables(tables)["duplicate_group"], images, pool):
                return Rows(images, pa.concat_tables(tables).select(wanted))
        tables = list(pool.map(lambda shard, target: _fill_from_shard(version, shard, target, wanted), shards, targets))
    return Rows(images, pa.concat_tables(tables))


def load_some(version: Version, shards: Sequence[Shard], chosen: NDArray[np.int64]) -> NDArray[np.uint8]:
    """Load only the images at the `chosen` places among the shards' rows. The places must be in ascending order."""
    size = version.summary.spec.size
    images = np.empty((len(chosen), size, size), np.uint8)
    start = 0
    for shard in shards:
        low, high = np.searchsorted(chosen, [start, start + shard.rows])
        if high > low:
            files = pc.struct_field(version.read(shard, ["image"])["image"], "bytes").take(chosen[low:high] - start)
            decode_all(files.to_pylist(), images[low:high])
        start += shard.rows
    return images


def _is_in_lake(version: Version) -> bool:
    """Return whether a version lies in a lake on this machine, where its normalized table may be at hand."""
    return version.folder is not None and not version.folder.bucket and version.folder.parent.name == "published"


def _fill_from_lake(
    version: Version, hashes: pa.ChunkedArray, images: NDArray[np.uint8], pool: ThreadPoolExecutor
) -> bool:
    """Fill `images` from the lake's normalized table, and return whether that table had them all.

    Pixels are looked up by their hash, so a table that has been rebuilt since cannot give wrong ones.
    """
    assert version.folder is not None
    lake = Lake(version.folder.parent.parent)
    table = lake.normalized(version.folder.name)
    try:
        normalized = table.open()
        if pointer := normalized.summary.pixels_in:
            normalized = lake.normalized(pointer.dataset).open()
        files = list(pool.map(normalized.parquet, normalized.manifest.part()))
    except LakeError:
        return False
    known = pa.concat_tables(file.read(["content_hash"], use_threads=False) for file in files)
    # For each image, this is the number of a row with its pixels, counted through all the table's files.
    places = pc.index_in(hashes, known["content_hash"])
    if places.null_count:
        return False
    flat = images.reshape(len(images), -1)
    wanted = _as_int64(places)
    # In sorted order, the rows that one batch holds are a slice, and `order` says where each of them belongs.
    order = np.argsort(wanted)
    wanted = wanted[order]

    def scatter(file: pq.ParquetFile, start: int) -> None:
        """Copy the wanted images of one file to their places. `start` is the number of the file's first row."""
        # In small batches the pixels stay in the processor's cache on their way.
        for batch in file.iter_batches(_BATCH_ROWS, columns=["pixels"], use_threads=False):
            # The third buffer of a binary column holds its values end to end, so no copy is made.
            pixels = np.frombuffer(batch[0].buffers()[2], np.uint8, len(batch) * flat.shape[1]).reshape(len(batch), -1)
            low, high = np.searchsorted(wanted, [start, start + len(batch)])
            flat[order[low:high]] = pixels[wanted[low:high] - start]
            start += len(batch)

    list(pool.map(scatter, files, accumulate((file.metadata.num_rows for file in files), initial=0)))
    return True


def _as_int64(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """Return a column as an array. pyarrow's `to_numpy` imports pandas, which takes as long as all the loading."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks], dtype=np.int64)


def _fill_from_shard(version: Version, shard: Shard, target: NDArray[np.uint8], columns: list[str]) -> pa.Table:
    """Fill `target` with a shard's images, from the cache or else from its PNGs, and return its `columns`."""
    # A cache file is the pixels and then their CRC-32 in four bytes. If it was cut or changed, the PNGs are decoded.
    cached = cache_folder("arrays") / f"{shard.sha256}.u8"
    if cached.size() == target.nbytes + 4:
        with cached.open() as file:
            file.readinto(target.data)  # type: ignore[attr-defined]
            if file.read() == zlib.crc32(target.data).to_bytes(4):
                return version.read(shard, columns)
    rows = version.read(shard, [*columns, "image"])
    decode_all(pc.struct_field(rows["image"], "bytes").to_pylist(), target)
    # A home folder that is full or read-only costs only the next call's speed.
    with suppress(OSError), cached.create() as copy:
        copy.writelines([target.data, zlib.crc32(target.data).to_bytes(4)])
    return rows.select(columns)
