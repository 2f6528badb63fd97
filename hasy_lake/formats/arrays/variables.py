"""Files of several named arrays, which are mat and HDF5 files, and which of those arrays go together."""

import json
import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hasy_lake.archives.members import Member
from hasy_lake.archives.streams import on_disk
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.pairing import FileSet, pair_by_name
from hasy_lake.labels import naming

MAX_MAT_VALUES = 1 << 30
_FEWEST_PIXELS = 4
_MOST_LISTED = 12

Variables = Mapping[str, NDArray[Any]]


def load_variables(member: Member) -> dict[str, NDArray[Any]]:
    """Return every array of a mat or HDF5 file by its name. A field of a struct or group has a dotted name."""
    # These imports take a third of a second, which an npy file should not pay.
    import h5py

    from hasy_lake.formats.arrays.hdf5 import load_hdf5

    with on_disk(member.stream) as file:
        is_older_mat = member.path.lower().endswith(".mat") and not h5py.is_hdf5(file)
        arrays = _load_mat(file) if is_older_mat else load_hdf5(file)
    return dict(field for name, array in arrays.items() for field in _fields(name, array))


def _load_mat(file: str) -> dict[str, NDArray[Any]]:
    from scipy import sparse
    from scipy.io import matlab

    try:
        if sum(math.prod(shape) for _, shape, _ in matlab.whosmat(file)) > MAX_MAT_VALUES:
            raise LakeError(f"it is past the limit of {MAX_MAT_VALUES:,} values", "Split it, or save it as npy.")
        values = {name: value for name, value in matlab.loadmat(file).items() if not name.startswith("__")}
        return {
            name: value.toarray() if sparse.issparse(value) else np.asarray(value) for name, value in values.items()
        }
    except (ValueError, TypeError, IndexError, NotImplementedError, matlab.MatReadError) as error:
        raise LakeError(f"it is not a whole mat file ({error})", "Download or copy it again.") from None


def _fields(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield a variable, or a struct's arrays under dotted names. An array of structs gives a cell array per field."""
    if not array.dtype.names:
        yield name, array
        return
    for field in array.dtype.names:
        values = array[field]
        is_wrapped = values.dtype == object and array.size == 1
        yield from _fields(f"{name}.{field}", np.asarray(values.item()) if is_wrapped else values)


def pair_variables(arrays: Variables, given: Mapping[str, FileSet] | None) -> dict[str, FileSet]:
    """Return the sets that are `given`, or else pair the variables by name. Each set has images and labels.

    A variable is left without a partner only if it cannot be images, as a list of the classes' names cannot.
    """
    if given:
        sets = {name: _renamed(pair, "/", ".") for name, pair in given.items()}
        if all(pair.images in arrays and pair.labels in arrays for pair in sets.values()):
            return sets
        raise _unclear(arrays)
    images = [name for name, array in arrays.items() if _may_be_images(array)]
    labels = [name for name in arrays if name not in images and _is_named_as_labels(name)]
    for names in (list(arrays), images + labels):
        with suppress(LakeError):
            sets = _pair_by_name(names)
            if sets and all(pair.labels for pair in sets.values()):
                return sets
    raise _unclear(arrays)


def _pair_by_name(names: Collection[str]) -> dict[str, FileSet]:
    """Pair variables as files are paired, treating the fields of a struct as the files of a folder."""
    sets = pair_by_name(sorted(name.replace(".", "/") for name in names), "variables")
    return {name: _renamed(pair, "/", ".") for name, pair in sets.items()}


def _renamed(pair: FileSet, old: str, new: str) -> FileSet:
    """Return a set in whose variables' names `new` stands between the steps, in place of `old`."""
    images, labels = (name and name.strip(old).replace(old, new) for name in (pair.images, pair.labels))
    return pair.model_copy(update={"images": images, "labels": labels})


def _is_named_as_labels(name: str) -> bool:
    words = set(naming.words(name.rpartition(".")[2]))
    return bool(words & {"label", "labels", "y", "target", "targets"}) and not words & {"name", "names"}


def _may_be_images(array: NDArray[Any]) -> bool:
    if array.dtype == object:
        return any(isinstance(cell, np.ndarray) and cell.size >= _FEWEST_PIXELS for cell in array.flat)
    if array.dtype.kind not in "buif" or array.ndim < 2:
        return False
    return array.ndim > 2 or (len(array) > 1 and array.shape[1] >= _FEWEST_PIXELS)


def _unclear(arrays: Variables) -> LakeError:
    """Return the error for variables that do not pair. Its advice has the likeliest pairs, by their shapes."""
    by_size = sorted(arrays, key=lambda name: (arrays[name].dtype != object, -arrays[name].size))
    sets = {}
    for images in [name for name in by_size if _may_be_images(arrays[name])][:_MOST_LISTED]:
        split = naming.split_named(images)
        shape = arrays[images].shape
        fitting = [
            name
            for name, array in arrays.items()
            if name != images and not _may_be_images(array) and array.size in (shape[0], shape[-1])
        ]
        fitting.sort(key=lambda name: (naming.split_named(name) != split, not _is_named_as_labels(name)))
        if fitting and (split or "all") not in sets:
            sets[split or "all"] = {"images": images, "labels": fitting[0]}
    setting = json.dumps(sets or {"all": {"images": "NAME", "labels": "NAME"}}, ensure_ascii=False)
    return LakeError(
        f"its variables are {listed_with_shapes(arrays)}, and it is not clear which are images and which labels",
        f"Name them, as in `variables: {setting}`.",
    )


def listed_with_shapes(arrays: Variables) -> str:
    """List the variables for a message, as in `X (5000 x 400), y (5000 x 1)`."""
    shown = [f"{name} ({' x '.join(map(str, array.shape)) or 1})" for name, array in arrays.items()]
    more = f" and {len(shown) - _MOST_LISTED:,} more" if len(shown) > _MOST_LISTED else ""
    return (", ".join(shown[:_MOST_LISTED]) or "none") + more
