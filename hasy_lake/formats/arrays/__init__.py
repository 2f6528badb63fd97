"""NumPy's npy and npz, MATLAB's mat, and HDF5. An npz is a zip, so its arrays arrive here one by one, as npy."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveInt

from hasy_lake.archives.members import Member, reading
from hasy_lake.errors import LakeError
from hasy_lake.formats.arrays.npy import load_npy
from hasy_lake.formats.arrays.variables import listed_with_shapes, load_variables, pair_variables
from hasy_lake.formats.base.files import FilesReader
from hasy_lake.formats.base.numbers import NumbersReader, labels_in_array
from hasy_lake.formats.base.pairing import FileSet
from hasy_lake.formats.base.reader import Listing, Reader
from hasy_lake.formats.base.sets import Rows
from hasy_lake.labels import naming
from hasy_lake.records.record import Kind, Record, ignored

Axis = Literal["first", "last"]
_HDF5 = "h5|hdf5?|he5"
_IN_NPZ = re.compile(r"(?<=\.npz)/.*", re.IGNORECASE)
_SINGLE_FILES = " If each file is one image in a folder for its class, set `labels: folder`."


class ArraysReader(NumbersReader):
    sample_axis: Axis = "first"
    variables: dict[str, FileSet] | None = None
    """The variables of a mat or HDF5 file that hold each set's images and labels. By default they pair by name."""
    label_column: NonNegativeInt | None = None
    _label_counts: dict[str, dict[Axis, int]] = {}
    """For each set that has a file of labels, the number of its labels under each `sample_axis`."""

    labelled_by: ClassVar[str] = "an array"
    file_name: ClassVar[str] = rf"\.(npy|mat|{_HDF5})$"
    second_choice: ClassVar[str] = rf"\.({_HDF5})$"

    @classmethod
    def class_for(cls, settings: Mapping[str, Any]) -> type[Reader]:
        return ArrayFilesReader if "labels" in settings else cls

    @property
    def may_name_writers(self) -> bool:
        return False

    def holds_samples(self, path: str) -> bool:
        # Keras saves a network as HDF5, and it often lies beside the arrays that it was trained on.
        is_network = not self.sets and re.search(rf"(model|weights)[^/]*\.({_HDF5})$", path, re.IGNORECASE)
        return super().holds_samples(path) and not is_network

    def survey_files(self, listing: Listing) -> Reader:
        """Find the sets, and count the labels that lie apart. Only their number shows which axis has the samples."""
        surveyed = self.survey(member.path for member in listing())
        surveyed._label_counts = {}
        uncounted = {name for name, files in surveyed.sets.items() if files.labels}
        for member in listing() if uncounted else ():
            if surveyed.wants(member.path) and (rows := surveyed.rows_of(member)).is_label_file:
                with reading(member.origin):
                    surveyed._label_counts[rows.name] = self._count_labels(_sole_array(member))
                if uncounted <= surveyed._label_counts.keys():
                    break
        return surveyed

    def read(self, member: Member) -> Iterator[Record]:
        rows = self.rows_of(member)
        records = self._read_labels(member, rows) if rows.is_label_file else self._read_samples(member, rows)
        return rows.settle_labels(records)

    def _read_samples(self, member: Member, rows: Rows) -> Iterator[Record]:
        if _has_variables(member) and not (rows.labels_apart or rows.label_of_all):
            yield from self._read_variables(member, rows)
            return
        rows.require_label_file(_SINGLE_FILES)
        yield from self._samples(_sole_array(member), rows, self._label_counts.get(rows.name, {}))

    def _read_labels(self, member: Member, rows: Rows) -> Iterator[Record]:
        yield from self._labels(_sole_array(member), rows)

    def _read_variables(self, member: Member, file: Rows) -> Iterator[Record]:
        """Read a file that holds both images and labels, perhaps of several sets."""
        arrays = load_variables(member)
        if len(arrays) == 1:
            file.require_label_file(_SINGLE_FILES)
        sets = pair_variables(arrays, self.variables)
        if not self.variables:
            for name in arrays.keys() - {name for pair in sets.values() for name in pair.names}:
                yield ignored(f"{file.origin}/{name}", "a variable that is neither images nor their labels")
        for name, pair in sets.items():
            # The name `all` stands for a set whose name says nothing, so it is left out where there is another.
            set_name = file.name if name == "all" else f"{file.name}-{name}".removeprefix("all-")
            with_split = pair.model_copy(update={"split": pair.split or naming.split_named(name) or file.split})
            images, labels = (Rows(set_name, with_split, f"{file.origin}/{variable}") for variable in pair.names)
            label_array = arrays[pair.names[1]]
            yield from self._samples(arrays[pair.images], images, self._count_labels(label_array))
            yield from self._labels(label_array, labels)

    def _samples(self, array: NDArray[Any], rows: Rows, label_counts: Mapping[Axis, int]) -> Iterator[Record]:
        if array.dtype == object:  # A MATLAB cell array has an image of its own size in each cell.
            images = array.ravel()
            if not all(isinstance(image, np.ndarray) for image in images):
                raise LakeError("it holds text or references where pixels should be", "Check which array is `images`.")
        elif array.ndim < 2:
            raise LakeError(f"its shape is {array.shape}, not a list of images", "Check which array is `images`.")
        else:
            self._check_axis(array.shape, label_counts)
            images = array if self.sample_axis == "first" else np.moveaxis(array, -1, 0)
        scale = self.scale_of(images)
        yield scale.observation
        for place, values in enumerate(images):
            fault = scale.outliers.get(place) if values.size else "the image has no pixels"
            yield rows.reject(fault) if fault else rows.pixels(self.image(values, scale))

    def _check_axis(self, shape: tuple[int, ...], label_counts: Mapping[Axis, int]) -> None:
        """Refuse images that lie along the axis that `sample_axis` does not name."""
        lengths: dict[Axis, int] = {"first": shape[0], "last": shape[-1]}
        fitting = [axis for axis, count in label_counts.items() if lengths[axis] == count]
        if fitting and self.sample_axis not in fitting:
            axis = fitting[0]
            cause = f"its shape is {shape} for {lengths[axis]:,} labels, so the samples lie along its {axis} axis"
            raise LakeError(cause, f"Set `sample_axis: {axis}`.")
        # With no labels to count, as in a file for each class, 100 images of 28 x 28 would pass for 28 of 28 x 100.
        has_square_first = len(shape) > 2 and shape[0] == shape[1] not in shape[2:] and shape[-1] > 4
        if has_square_first and not label_counts and "sample_axis" not in self.model_fields_set:
            cause = f"its shape is {shape}, so the samples seem to lie along its last axis"
            raise LakeError(cause, f"Set `sample_axis: last`. If there are only {shape[0]} images, set it to `first`.")

    def _labels(self, array: NDArray[Any], rows: Rows) -> Iterator[Record]:
        return labels_in_array(self._label_rows(array, self.sample_axis), rows, self.label_column)

    def _count_labels(self, array: NDArray[Any]) -> dict[Axis, int]:
        """Return the number of labels in an array under each `sample_axis`."""
        is_list = array.size == max(array.shape, default=1)
        axes: tuple[Axis, ...] = ("first", "last")
        return {axis: array.size if is_list else len(self._label_rows(array, axis)) for axis in axes}

    def _label_rows(self, array: NDArray[Any], axis: Axis) -> NDArray[Any]:
        """Return labels with a row for each sample. One-hot labels may lie otherwise than the images."""
        rows = array if axis == "first" else array.T
        if self.label_column is None and not _is_one_hot(rows) and _is_one_hot(rows.T):
            return rows.T
        return rows


class ArrayFilesReader(FilesReader):
    """A reader of files that each hold the array of one image."""

    shape: tuple[PositiveInt, PositiveInt] | None = None
    min_value: float = 0

    extension: ClassVar[re.Pattern[str]] = re.compile(rf"\.(np[yz]|mat|{_HDF5})$", re.IGNORECASE)
    file_kind: ClassVar[str] = "npy, npz, mat or HDF5"
    is_for_models: ClassVar[bool] = False
    scales_itself: ClassVar[bool] = True

    def survey(self, paths: Iterable[str]) -> Self:
        return super().survey(_as_whole_files(paths))

    def read_sample_file(self, member: Member) -> Iterator[Record]:
        member = member._replace(path=_IN_NPZ.sub("", member.path))
        key, name = self.key_and_name(member)
        sample = self.described_by_path(Record(Kind.SAMPLE, key, name, member.origin), member.path)
        numbers = ArraysReader(**self.model_dump(include={"format", "ink", "shape", "min_value", "max_value"}))
        try:
            values = _sole_array(member)
            if values.ndim == 0 or not values.size:
                raise LakeError("it has no pixels", "Remove it.")
            scale = numbers.scale_of(values[np.newaxis])
            sample.reason = scale.outliers.get(0)
            if not sample.reason:
                image = numbers.image(values.ravel() if values.size == max(values.shape) else values, scale)
                sample.encoding, sample.data = "pixels", image.tobytes()
                sample.height, sample.width = image.shape
                yield scale.observation
        except LakeError as error:
            sample.reason = f"{error.cause}. {error.fix}"
        yield sample


def _as_whole_files(paths: Iterable[str]) -> Iterator[str]:
    """Yield the paths with each npz in place of its one array, so that its name does not pass for a folder's."""
    for file, arrays in groupby(paths, lambda path: _IN_NPZ.sub("", path)):
        if file.lower().endswith(".npz") and len(list(arrays)) > 1:
            raise LakeError("it has several arrays, and `labels` is for files of one", "Take `labels` out.", file)
        yield file


def _is_one_hot(array: NDArray[Any]) -> bool:
    """Return whether most rows of a matrix have one 1, and otherwise zeros."""
    if array.ndim != 2 or min(array.shape) < 2 or array.dtype.kind not in "buif":
        return False
    return bool((((array == 1).sum(axis=1) == 1) & (np.count_nonzero(array, axis=1) == 1)).mean() > 0.9)


def _has_variables(member: Member) -> bool:
    return re.search(rf"\.(mat|{_HDF5})$", member.path, re.IGNORECASE) is not None


def _sole_array(member: Member) -> NDArray[Any]:
    """Return the one array that a file holds."""
    if not _has_variables(member):
        return load_npy(member.stream)
    arrays = load_variables(member)
    if len(arrays) != 1:
        cause = f"it has the variables {listed_with_shapes(arrays)}, not one"
        raise LakeError(cause, "Save each in a file of its own.")
    return arrays.popitem()[1]


READER = ArraysReader
