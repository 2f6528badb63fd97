"""NumPy's npy files, which hold one array each."""

import math
import shutil
import tempfile
from typing import IO, Any, Literal

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from hasy_lake.archives.streams import MAX_MEMBER_BYTES
from hasy_lake.errors import LakeError


def load_npy(stream: IO[bytes]) -> NDArray[Any]:
    """Return the array of an npy file."""
    shape, fortran, dtype = _header(stream)
    # Mapped from a scratch file, an array of any size and order can be read twice in bounded memory.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        if copy.tell() != (size := math.prod(shape) * dtype.itemsize):
            cause = f"its header states {size:,} bytes of values, but it holds {copy.tell():,}"
            raise LakeError(cause, "Download or copy it again.")
        order: Literal["F", "C"] = "F" if fortran else "C"
        return np.asarray(np.memmap(copy, dtype, "r", 0, shape, order)) if size else np.empty(shape, dtype)


def _header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Read an npy file's header, and return the shape, whether the order is Fortran's, and the type."""
    try:
        read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, fortran, dtype = read(stream)
    except ValueError as error:
        raise LakeError(f"it is not an npy file ({error})", "Save it with `numpy.save`.") from None
    if dtype.hasobject:
        raise LakeError("it holds pickled objects, which are never loaded", "Save it as an array of numbers or text.")
    if math.prod(shape) * dtype.itemsize > MAX_MEMBER_BYTES:
        raise LakeError(f"its shape {shape} is past the limit of {MAX_MEMBER_BYTES >> 30} GiB", "Split it.")
    return shape, fortran, dtype
