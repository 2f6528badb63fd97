"""HDF5 files, among which are MATLAB's mat files of version 7.3. Nothing outside the file itself is ever opened."""

import tempfile
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hasy_lake.archives.streams import MAX_MEMBER_BYTES
from hasy_lake.errors import LakeError

_SLAB_BYTES = 32 << 20
"""A larger array is copied to a scratch file in slabs of about this size, and is mapped from there."""
_CELL_BYTES = 128
"""The memory that each cell, or each value of varying length, counts for besides its content."""
_MATLAB_INTERNALS = ("#refs#", "#subsystem#")
_KEEP_INSIDE = "Save the values in the file itself."


def load_hdf5(path: str) -> dict[str, NDArray[Any]]:
    """Return every array of a file by its name, in which a dot stands for each slash."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            loader = _Loader(file, _has_matlab_header(path))
            return {name.replace("/", "."): loader.array(file[name]) for name in _dataset_names(file)}
    except (OSError, KeyError, RuntimeError, ValueError, TypeError) as error:
        if getattr(error, "errno", None):  # This is a fault of the disk, and not of the file.
            raise
        fix = "Download or copy it again. If it was compressed by a plugin, such as Blosc, save it with gzip."
        raise LakeError(f"it is not a whole HDF5 file that can be read ({error})", fix) from None


def _has_matlab_header(path: str) -> bool:
    return np.fromfile(path, np.uint8, 6).tobytes() == b"MATLAB"


def _dataset_names(file: h5py.File) -> list[str]:
    """List a file's datasets without following any link. A soft link is only another name for one of them."""
    links: dict[str, object] = {}
    file.visititems_links(links.__setitem__)
    names = []
    for name, link in links.items():
        if isinstance(link, h5py.ExternalLink):
            raise LakeError(f"`{name}` is a link to another file, which is never followed", _KEEP_INSIDE)
        if isinstance(link, h5py.HardLink) and not name.startswith(_MATLAB_INTERNALS):
            if "pandas_type" in file[name].attrs:
                fix = "Save it with `to_parquet`, and read that with `format: parquet`."
                raise LakeError("it is a table of pandas, whose columns may be pickled, and is never loaded", fix)
            if isinstance(file[name], h5py.Dataset):
                names.append(name)
    return names


class _Loader:
    """Reads the datasets of one file, within one limit on their size."""

    def __init__(self, file: h5py.File, is_matlab: bool) -> None:
        self._file = file
        self._is_matlab = is_matlab
        self._bytes = 0

    def array(self, dataset: h5py.Dataset, in_cell: bool = False) -> NDArray[Any]:
        """Return a dataset's values. MATLAB's come as SciPy gives those of an older mat file."""
        attributes = dataset.attrs
        # An empty array holds its shape, and an object, such as a `categorical`, holds where its parts are.
        if dataset.shape is None or attributes.get("MATLAB_empty") or "MATLAB_object_decode" in attributes:
            return np.empty((0, 0))
        values = self._values(dataset)
        if not (self._is_matlab or "MATLAB_class" in attributes):
            return values
        values = values.T  # MATLAB stores columns first, and so lists the axes in reverse.
        if h5py.check_ref_dtype(dataset.dtype) is h5py.Reference:
            return np.empty((0, 0)) if in_cell else self._cells(values)
        if attributes.get("MATLAB_class") in (b"char", "char"):
            rows = np.atleast_2d(values).astype("<u2")
            return np.array([row.tobytes().decode("utf-16-le", "surrogatepass") for row in rows])
        return values

    def _cells(self, references: NDArray[Any]) -> NDArray[Any]:
        """Return a cell array. A cell that holds a struct or further cells is empty."""
        cells = np.empty(references.shape, object)
        for place, reference in np.ndenumerate(references):
            content = self._file[reference] if reference else None
            cells[place] = self.array(content, in_cell=True) if isinstance(content, h5py.Dataset) else np.empty((0, 0))
        return cells

    def _values(self, dataset: h5py.Dataset) -> NDArray[Any]:
        if dataset.is_virtual or dataset.external:
            raise LakeError(f"the values of `{dataset.name}` lie in another file, which is never opened", _KEEP_INSIDE)
        size = dataset.size * (_CELL_BYTES if dataset.dtype.hasobject else dataset.dtype.itemsize)
        self._bytes += size
        if self._bytes > MAX_MEMBER_BYTES:
            raise LakeError(f"its arrays are past the limit of {MAX_MEMBER_BYTES >> 30} GiB", "Split it.")
        if size <= _SLAB_BYTES or dataset.dtype.hasobject or not dataset.shape:
            return np.asarray(dataset[()])
        # A slab is whole chunks, so that none is decompressed twice.
        chunk = dataset.chunks[0] if dataset.chunks else 1
        step = max(1, _SLAB_BYTES * len(dataset) // size // chunk) * chunk
        with tempfile.TemporaryFile() as copy:
            for start in range(0, len(dataset), step):
                copy.write(dataset[start : start + step])
            copy.flush()
            return np.asarray(np.memmap(copy, dataset.dtype, "r", 0, dataset.shape))
