"""NumPy's npy and npz, and MATLAB's mat. An npz is a zip, so its arrays arrive here one by one, as npy."""

import math
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import IO, Any, ClassVar, Literal

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from pydantic import NonNegativeInt

from hasy_lake.archives.members import Member
from hasy_lake.archives.streams import MAX_MEMBER_BYTES, on_disk
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.numbers import NumbersReader, labels_in_array
from hasy_lake.formats.base.pairing import FileSet, pair_by_name
from hasy_lake.formats.base.sets import Rows
from hasy_lake.labels import naming
from hasy_lake.records.record import Record

MAX_MAT_VALUES = 1 << 30


class ArraysReader(NumbersReader):
    sample_axis: Literal["first", "last"] = "first"
    variables: dict[str, FileSet] | None = None
    """The variables of a mat file that hold each set's images and labels. By default they are paired by name."""
    label_column: NonNegativeInt | None = None

    labelled_by: ClassVar[str] = "an array"
    file_name: ClassVar[str] = r"\.(npy|mat)$"

    @property
    def may_name_writers(self) -> bool:
        return False

    def read(self, member: Member) -> Iterator[Record]:
        rows = self.rows_of(member)
        records = self._read_labels(member, rows) if rows.is_label_file else self._read_samples(member, rows)
        return rows.settle_labels(records)

    def _read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        if _is_mat(member) and not (rows.labels_apart or rows.label_of_all):
            yield from self._read_whole_mat(member, rows)
            return
        rows.require_label_file()
        with _sole_array(member) as array:
            yield from self._samples(array, rows)

    def _read_labels(self, member: Member, rows: Rows) -> Iterator[Record]:
        with _sole_array(member) as array:
            yield from self._labels(array, rows)

    def _read_whole_mat(self, member: Member, file: Rows) -> Iterator[Record]:
        """Read a mat file that holds both images and labels, perhaps of several sets."""
        arrays = _load_mat(member.stream)
        for name, pair in (self.variables or _pair_variables(arrays)).items():
            if pair.images not in arrays or pair.labels is None or pair.labels not in arrays:
                raise LakeError(
                    f"its variables are {', '.join(arrays)}, and it is not clear which are images and which labels",
                    "Name them: `variables: {all: {images: X, labels: y}}`.",
                )
            # The name `all` stands for a set whose name says nothing, so it is left out where there is another.
            set_name = file.name if name == "all" else f"{file.name}-{name}".removeprefix("all-")
            with_split = pair.model_copy(update={"split": pair.split or naming.split_named(name) or file.split})
            yield from self._samples(arrays[pair.images], Rows(set_name, with_split, f"{file.origin}/{pair.images}"))
            yield from self._labels(arrays[pair.labels], Rows(set_name, with_split, f"{file.origin}/{pair.labels}"))

    def _samples(self, array: NDArray[Any], rows: Rows) -> Iterator[Record]:
        if array.dtype == object:  # A MATLAB cell array has an image of its own size in each cell.
            images = array.ravel()
        elif array.ndim < 2:
            raise LakeError(f"its shape is {array.shape}, not a list of images", "Check which array is `images`.")
        else:
            images = array if self.sample_axis == "first" else np.moveaxis(array, -1, 0)
        scale = self.scale_of(images)
        yield scale.observation
        for place, values in enumerate(images):
            fault = scale.outliers.get(place) if values.size else "the image has no pixels"
            yield rows.reject(fault) if fault else rows.pixels(self.image(values, scale))

    def _labels(self, array: NDArray[Any], rows: Rows) -> Iterator[Record]:
        return labels_in_array(array if self.sample_axis == "first" else array.T, rows, self.label_column)


def _pair_variables(arrays: Collection[str]) -> dict[str, FileSet]:
    """Pair a mat file's variables by name, treating the fields of a struct as the files of a folder."""
    sets = pair_by_name(sorted(name.replace(".", "/") for name in arrays), "variables")
    dotted = {}
    for name, pair in sets.items():
        labels = pair.labels.replace("/", ".") if pair.labels else None
        dotted[name] = FileSet(images=pair.images.replace("/", "."), labels=labels, split=pair.split)
    return dotted


def _fields(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Yield a variable, or a struct's arrays under dotted names. An array of structs gives a cell array per field."""
    if not array.dtype.names:
        yield name, array
        return
    for field in array.dtype.names:
        yield from _fields(f"{name}.{field}", np.asarray(array[field].item()) if array.size == 1 else array[field])


def _is_mat(member: Member) -> bool:
    return member.path.lower().endswith(".mat")


@contextmanager
def _sole_array(member: Member) -> Iterator[NDArray[Any]]:
    """Open the one array that an npy or mat file holds."""
    if _is_mat(member):
        arrays = _load_mat(member.stream)
        if len(arrays) != 1:
            raise LakeError(f"it has the variables {', '.join(arrays)}, not one", "Save each in a file of its own.")
        yield arrays.popitem()[1]
        return
    shape, fortran, dtype = _npy_header(member.stream)
    # Mapped from a scratch file, an array of any size and order can be read twice in bounded memory.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(member.stream, copy)
        copy.flush()
        if copy.tell() != (size := math.prod(shape) * dtype.itemsize):
            cause = f"its header states {size:,} bytes of values, but it holds {copy.tell():,}"
            raise LakeError(cause, "Download or copy it again.")
        order: Literal["F", "C"] = "F" if fortran else "C"
        yield np.asarray(np.memmap(copy, dtype, "r", 0, shape, order)) if size else np.empty(shape, dtype)


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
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


def _load_mat(stream: IO[bytes]) -> dict[str, NDArray[Any]]:
    """Return every array of a mat file by its name."""
    from scipy.io import matlab  # This import takes a third of a second, which no other format should pay.

    with on_disk(stream) as file:
        try:
            if sum(math.prod(shape) for _, shape, _ in matlab.whosmat(file)) > MAX_MAT_VALUES:
                raise LakeError(f"it is past the limit of {MAX_MAT_VALUES:,} values", "Split it, or save it as npy.")
            arrays: dict[str, NDArray[Any]] = {}
            for name, value in matlab.loadmat(file).items():
                if not name.startswith("__"):
                    arrays.update(_fields(name, np.asarray(value)))
            return arrays
        except NotImplementedError:
            raise LakeError("it is a version 7.3 mat file", "Save it with MATLAB's `-v7` option.") from None
        except (ValueError, TypeError, IndexError, matlab.MatReadError) as error:
            raise LakeError(f"it is not a whole mat file ({error})", "Download or copy it again.") from None


READER = ArraysReader
