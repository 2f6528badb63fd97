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
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from platformdirs import user_cache_path

from hasy_lake.errors import LakeError
from hasy_lake.imaging.png import decode_all
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.paths import Lake
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

_BATCH_ROWS = 1024


@dataclass(frozen=True)
class Rows:
    images: NDArray[np.uint8]
    columns: pa.Table

    @property
    def labels(self) -> NDArray[np.int64]:
        return _numbers(self.columns["label"])


def load(version: Version, config: str | None, split: str, columns: Sequence[str] = ()) -> Rows:
    """The images, with `label` and any further `columns`."""
    shards, size = version.shards(config, split), version.summary.spec.size
    images = np.empty((sum(shard.rows for shard in shards), size, size), np.uint8)
    targets = np.split(images, np.cumsum([shard.rows for shard in shards])[:-1])
    wanted = list(dict.fromkeys(["label", *columns]))

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        if _is_in_lake(version):
            tables = list(pool.map(lambda shard: version.read(shard, [*wanted, "duplicate_group"]), shards))
            if _fill_from_lake(version, pa.concat_tables(tables)["duplicate_group"], images, pool):
                return Rows(images, pa.concat_tables(tables).select(wanted))
        tables = list(pool.map(lambda shard, target: _fill(version, shard, target, wanted), shards, targets))
    return Rows(images, pa.concat_tables(tables))


def load_some(version: Version, shards: Sequence[Shard], chosen: NDArray[np.int64]) -> NDArray[np.uint8]:
    """The images at these ascending places among the shards' rows. No other is decoded."""
    size = version.summary.spec.size
    images, start = np.empty((len(chosen), size, size), np.uint8), 0
    for shard in shards:
        low, high = np.searchsorted(chosen, [start, start + shard.rows])
        if high > low:
            files = pc.struct_field(version.read(shard, ["image"])["image"], "bytes").take(chosen[low:high] - start)
            decode_all(files.to_pylist(), images[low:high])
        start += shard.rows
    return images


def _is_in_lake(version: Version) -> bool:
    return version.folder is not None and not version.folder.bucket and version.folder.parent.name == "published"


def _fill_from_lake(
    version: Version, hashes: pa.ChunkedArray, images: NDArray[np.uint8], pool: ThreadPoolExecutor
) -> bool:
    """Pixels are looked up by their hash, so a table that has been rebuilt since cannot give wrong ones."""
    assert version.folder is not None
    table = (lake := Lake(version.folder.parent.parent)).normalized(version.folder.name)
    try:
        if pointer := (normalized := table.open()).summary.pixels_in:
            normalized = lake.normalized(pointer.dataset).open()
        files = list(pool.map(normalized.parquet, normalized.manifest.part()))
    except LakeError:
        return False
    known = pa.concat_tables(file.read(["content_hash"], use_threads=False) for file in files)
    places = pc.index_in(hashes, known["content_hash"])
    if places.null_count:
        return False
    flat, wanted = images.reshape(len(images), -1), _numbers(places)
    order = np.argsort(wanted)
    wanted = wanted[order]

    def scatter(file: pq.ParquetFile, start: int) -> None:
        # In small batches the pixels stay in the processor's cache on their way.
        for batch in file.iter_batches(_BATCH_ROWS, columns=["pixels"], use_threads=False):
            pixels = np.frombuffer(batch[0].buffers()[2], np.uint8, len(batch) * flat.shape[1]).reshape(len(batch), -1)
            low, high = np.searchsorted(wanted, [start, start + len(batch)])
            flat[order[low:high]] = pixels[wanted[low:high] - start]
            start += len(batch)

    list(pool.map(scatter, files, accumulate((file.metadata.num_rows for file in files), initial=0)))
    return True


def _numbers(column: pa.ChunkedArray) -> NDArray[np.int64]:
    """pyarrow's own way to NumPy imports pandas, which takes as long as all the rest."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks], dtype=np.int64)


def _fill(version: Version, shard: Shard, target: NDArray[np.uint8], columns: list[str]) -> pa.Table:
    # A checksum follows the pixels, so a cache file that was cut or changed is decoded again.
    cached = Location(str(_cache() / f"{shard.sha256}.u8"))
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


def _cache() -> Path:
    return Path(os.environ.get("HASY_LAKE_CACHE") or user_cache_path("hasy-lake")).absolute() / "arrays"
