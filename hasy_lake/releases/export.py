"""A published dataset in the layouts that older code reads: MNIST's IDX files, and the MNIST-MIX author's npz."""

import gzip
import io
import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hasy_lake.catalog.entries import source_entry
from hasy_lake.errors import LakeError
from hasy_lake.releases import arrays
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

LABEL_NAMES = "label-names.json"
Files = dict[str, bytes]
"""The bytes of each file, by its name."""


def idx_files(version: Version, config: str | None, compress: bool) -> Files:
    """Return an IDX file of images and one of labels for each split, named as MNIST's are."""
    as_digits = _is_part_of_mix(version, config)
    # Over 256 labels need 32 bits each. Their file gets another name, or code that expects bytes would misread it.
    kind, dtype = ("ubyte", ">u1") if as_digits or len(version.summary.names) <= 256 else ("int", ">i4")
    files = {}
    for split in version.config(config):
        rows = arrays.load(version, config, split)
        prefix = "t10k" if split == "test" else split
        files[f"{prefix}-images-idx3-ubyte"] = _idx(rows.images)
        files[f"{prefix}-labels-idx1-{kind}"] = _idx((rows.labels % 10 if as_digits else rows.labels).astype(dtype))
    if compress:
        files = {f"{name}.gz": gzip.compress(data, 6, mtime=0) for name, data in files.items()}
    return files if as_digits else files | _label_names(version)


def npz_files(version: Version, config: str | None) -> Files:
    """Return an npz file with every split's images and labels.

    MNIST-MIX gets the files that its author has: one of the whole with its 100 labels, and one for each source with its
    digits.
    """
    summary = version.summary
    is_mix = summary.spec.labels == "language-digit"
    columns = ["source", "digit"] if is_mix else []
    splits = {split: arrays.load(version, config, split, columns) for split in version.config(config)}
    files = {}
    if not _is_part_of_mix(version, config):
        name = summary.spec.mnist_mix_file or f"{summary.name}_train_test.npz"
        files[name] = _npz({split: (rows.images, rows.labels) for split, rows in splits.items()})
        files |= _label_names(version)
    if is_mix:
        for source, split_arrays in _by_source(splits):
            entry = source_entry(source)
            name = entry.mnist_mix_file if entry and entry.mnist_mix_file else f"{source}_train_test.npz"
            # Some disks take `arabic` and `Arabic` for one name.
            files[f"source-{name}" if name.lower() in map(str.lower, files) else name] = _npz(split_arrays)
    return files


def _is_part_of_mix(version: Version, config: str | None) -> bool:
    """Return whether a config is one language or source of a mix.

    Such a part stands in for MNIST, so it is exported with the digits as its labels.
    """
    return version.summary.spec.labels == "language-digit" and config not in (None, "default")


def save(files: Files, folder: Path, force: bool) -> None:
    """Write the files into a folder. Without `force`, refuse to change or delete a file that is there.

    An export as IDX also deletes the IDX files of an earlier one, so that old labels never lie beside new images.
    """
    earlier = [*folder.glob("*-images-idx3-*"), *folder.glob("*-labels-idx1-*")]
    stale = [file for file in earlier if file.name not in files] if any("-idx" in name for name in files) else []
    differing = [folder / name for name in files if (folder / name).exists()]
    differing = [file for file in differing if file.read_bytes() != files[file.name]]
    if not force and (at_risk := differing + stale):
        cause = "it exists, and is not what this export would write"
        raise LakeError(cause, "Name another folder, or replace it with --force.", str(at_risk[0]))
    for name, data in files.items():
        Location.parse(str(folder / name)).write(data)
    for file in stale:
        file.unlink()


def _idx(values: NDArray[Any]) -> bytes:
    """Return an array of unsigned bytes or of big-endian 32-bit integers as an IDX file."""
    code = 0x08 if values.itemsize == 1 else 0x0C
    return struct.pack(f">HBB{values.ndim}I", 0, code, values.ndim, *values.shape) + values.tobytes()


SplitArrays = dict[str, tuple[NDArray[np.uint8], NDArray[Any]]]
"""The images and the labels of each split."""


def _npz(split_arrays: SplitArrays) -> bytes:
    contents: dict[str, Any] = {f"X_{split}": images for split, (images, _) in split_arrays.items()}
    contents |= {f"y_{split}": labels.astype(np.int32) for split, (_, labels) in split_arrays.items()}
    file = io.BytesIO()
    np.savez_compressed(file, **contents)
    return file.getvalue()


def _by_source(splits: dict[str, arrays.Rows]) -> Iterator[tuple[str, SplitArrays]]:
    """Yield each source's name, with its images and digits in each split."""
    sources = {split: np.array(rows.columns["source"]) for split, rows in splits.items()}
    for source in sorted({name for names in sources.values() for name in names}):
        split_arrays = {}
        for split, rows in splits.items():
            is_from_source = sources[split] == source
            split_arrays[split] = rows.images[is_from_source], np.array(rows.columns["digit"])[is_from_source]
        yield source, split_arrays


def _label_names(version: Version) -> Files:
    return {LABEL_NAMES: (json.dumps(version.summary.names, ensure_ascii=False, indent=0) + "\n").encode()}
