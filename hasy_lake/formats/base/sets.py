"""The base of formats that keep many samples in one file, with the labels in it or in a second file.

A set is such a file or pair of files, as MNIST's `train` is. A format's `read` asks `rows_of` for a `Rows`, makes its
records with that, and passes them through `Rows.settle_labels`.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import PurePosixPath
from typing import ClassVar, Literal, Self

from pydantic import Field

from hasy_lake.archives.members import COMPRESSION_SUFFIX, Member
from hasy_lake.errors import DataWarning, LakeError
from hasy_lake.formats.base.globs import matches
from hasy_lake.formats.base.pairing import NAME_THEM, FileSet, one_set_per_file, pair_by_name
from hasy_lake.formats.base.reader import Reader, changing_ids, nothing_found
from hasy_lake.imaging.gray import Pixels
from hasy_lake.labels import naming
from hasy_lake.labels.spelling import label_of, with_whole_labels
from hasy_lake.records.record import NO_LABEL, Kind, Record, observation


class Rows:
    """Makes the records of one file of a set, numbered from 0, so that images and labels meet by position."""

    def __init__(
        self, name: str, files: FileSet, origin: str, label_of_all: str | None = None, is_label_file: bool = False
    ) -> None:
        self.name = name
        self.origin = origin
        self.split: str | None = files.split
        self.labels_apart = files.labels is not None
        """Whether the set has a second file for its labels."""
        self.is_label_file = is_label_file
        """Whether this file is that second file."""
        self.label_of_all = label_of_all
        """The label of every sample, if the file is named after its class."""
        self.count = 0

    def sample(self, encoding: str | None, data: bytes | None, label: str | None = None) -> Record:
        """Return the next sample."""
        label = self.label_of_all or label
        record = self._next(Kind.SAMPLE, label)
        record.encoding = encoding
        record.data = data
        record.split = self.split
        if label is None and not self.labels_apart:
            record.reason = NO_LABEL
        return record

    def pixels(self, image: Pixels, label: str | None = None) -> Record:
        """Return the next sample, from a gray image."""
        record = self.sample("pixels", image.tobytes(), label)
        record.height, record.width = image.shape
        return record

    def reject(self, reason: str) -> Record:
        """Return the next sample as a reject. It takes a number too, so the rows after it still meet their labels."""
        record = self.sample(None, None)
        record.reason = reason
        return record

    def label(self, label: str | None, fault: str = NO_LABEL) -> Record:
        """Return the next line of a label file. If `label` is None, its sample is rejected for `fault`."""
        record = self._next(Kind.ANNOTATION, label)
        record.reason = fault if label is None else None
        return record

    def settle_labels(self, records: Iterator[Record]) -> Iterator[Record]:
        """Return the file's records, with a label such as `1.0` spelt `1`.

        If the file's name is the label, it stays as it is, and an observation that says so comes first.
        """
        if self.label_of_all:
            return chain([observation("labels", "the files' names")], records)
        return with_whole_labels(records)

    def require_label_file(self, other_fix: str = "") -> None:
        """Refuse a file of bare images if neither a second file nor its own name gives their labels."""
        if not (self.labels_apart or self.label_of_all):
            fix = f"{NAME_THEM.format(key='sets')} If each file is named after its class, set `label_from: file`."
            raise LakeError("no label file goes with it", fix + other_fix)

    def _next(self, kind: Kind, label: str | None) -> Record:
        name = f"{self.name}/{self.count:05d}"
        record = Record(kind, name, name, f"{self.origin}#{self.count}", label=label)
        self.count += 1
        return record


class SetReader(Reader):
    """A reader whose files form sets. It finds the set of each file."""

    sets: dict[str, FileSet] = Field(default_factory=dict)
    """The globs for each set's files. If this is left out, the files are paired by their names."""
    optional_sets: bool = False
    """Whether a copy may lack whole sets. The catalogue allows that, since its row counts notice."""

    label_from: Literal["data", "file"] = "data"
    """Whether labels stand in the data, or each file is named after the class of all its samples."""
    _paired: dict[str, str] = {}
    """The set of each path, where the sets were found by name and so hold paths in place of globs."""
    _shared_stems: dict[str, str] = {}
    """The longer name that a file has in ids if another has its stem, as `a/x.csv` and `b/x.csv` do, by its path."""

    label_fix: ClassVar[str] = "Check `sets`, and which column or array holds the labels."
    pairs_by_row: ClassVar[bool] = True
    file_name: ClassVar[str]
    """A regular expression for the names of this format's files."""
    second_choice: ClassVar[str | None] = None
    """A regular expression for those of the files that are passed over if another has their name, as a copy would."""
    labels_may_be_apart: ClassVar[bool] = True
    """Whether the format can read labels from a second file."""

    def growth_warning(self) -> DataWarning | None:
        left_out = naming.shared_folders(self._paired)[0]
        return changing_ids(left_out, f"Name each batch's files in `sets`, as in `sets: {self._as_setting()}`.")

    def _as_setting(self) -> str:
        """Write the sets that were found by name as the value of `sets` that gives the same ids."""
        return json.dumps(
            {name: files.model_dump(exclude_none=True) for name, files in self.sets.items()}, ensure_ascii=False
        )

    def wants(self, path: str) -> bool:
        return self.holds_samples(path)

    def holds_samples(self, path: str) -> bool:
        """Return whether a file belongs to a set. A format may want other files too, such as a list of classes."""
        if self._paired:
            return path in self._paired
        if not self.sets:
            return re.search(self.file_name, path, re.IGNORECASE) is not None
        return any(_fits(glob, path) for files in self.sets.values() for glob in files.names)

    def expects(self) -> str:
        return ", ".join(files.images for files in self.sets.values()) or f"{self.format} files"

    def rows_of(self, member: Member) -> Rows:
        """Find the set that a file belongs to, and return the maker of that file's records."""
        path = member.path
        if path in self._paired:
            set_name = rows_name = self._paired[path]
            glob = path
        else:
            glob, set_name = self._longest_glob(path)
            rows_name = set_name
            if _may_be_many(self.sets[set_name]):
                rows_name += f"/{self._shared_stems.get(path, PurePosixPath(path).stem)}"
        files = self.sets[set_name]
        is_label_file = glob == files.labels
        if is_label_file and not self.labels_may_be_apart:
            raise LakeError(f"`{self.format}` files hold their own labels", "Remove `labels` from `sets`.")

        label = _label_in_name(path) if self.label_from == "file" else None
        rows = Rows(rows_name, files, member.origin, label, is_label_file)
        # A set that is named after its class says nothing of a split, even if the class is `train`.
        is_named_after_class = label and self._paired
        if not (files.split or is_named_after_class):
            rows.split = naming.split_named(set_name)
        return rows

    def _longest_glob(self, path: str) -> tuple[str, str]:
        """Return the longest glob that fits `path`, and its set's name. So `b/x.npy` wins over `x.npy`."""
        fitting = [(glob, name) for name, files in self.sets.items() for glob in files.names if _fits(glob, path)]
        return max(fitting, key=lambda pair: len(pair[0]))

    def survey(self, paths: Iterable[str]) -> Self:
        return self._survey_given_sets(paths) if self.sets else self._find_sets(paths)

    def _survey_given_sets(self, paths: Iterable[str]) -> Self:
        """Check that the files under `sets` exist, and return a reader that can tell apart those of one stem."""
        surveyed = self.model_copy()
        for glob in (glob for files in self.sets.values() for glob in files.names if glob.lower().endswith(".npz")):
            paths = list(paths)
            _require_one_array([path for path in paths if _fits(glob, path)])
        if globs := [files.images for files in self.sets.values() if _may_be_many(files)]:
            paths = list(paths)
            surveyed._shared_stems = {}
            for glob in globs:
                surveyed._shared_stems |= _tell_apart([path for path in paths if _fits(glob, path)])
        self._require_files(paths)
        return surveyed

    def _find_sets(self, paths: Iterable[str]) -> Self:
        """Return a reader whose `sets` are worked out from the files' names."""
        wanted = self._without_copies(sorted(path for path in paths if self.holds_samples(path)))
        if not wanted:
            raise nothing_found([self])
        if self.label_from == "file":
            sets = one_set_per_file(wanted)
        else:
            sets = _pair_npz_files(wanted) or pair_by_name(wanted, "sets", self.labels_may_be_apart)
        surveyed = self.model_copy(update={"sets": sets})
        surveyed._paired = {path: name for name, files in sets.items() for path in files.names}
        return surveyed

    def _without_copies(self, paths: list[str]) -> list[str]:
        """Keep one of the files that differ only in their extensions, as `mnist.csv` and `mnist.arff` do."""
        seconds = [path for path in paths if self.second_choice and re.search(self.second_choice, path, re.IGNORECASE)]
        kept = set(paths).difference(seconds)
        stems = {_outer_file(path).rpartition(".")[0] for path in kept}
        for path in seconds:
            if (stem := path.rpartition(".")[0]) not in stems:
                stems.add(stem)
                kept.add(path)
        return sorted(kept)

    def _require_files(self, paths: Iterable[str]) -> None:
        """Refuse a glob that fits no file. A misspelt one would otherwise leave its set out of the dataset.

        With `optional_sets`, a whole set may be absent, but not just its images or just its labels.
        """
        globs_by_set = [files.names for files in self.sets.values() if len(files.names) > 1 or not self.optional_sets]
        missing = {glob for globs in globs_by_set for glob in globs}
        if not missing:
            return
        # Listing a tar is a pass over it, so this stops as soon as it can.
        for path in paths:
            missing = {glob for glob in missing if not _fits(glob, path)}
            if not missing:
                return
        for globs in globs_by_set:
            absent = [glob for glob in globs if glob in missing]
            if absent and not (self.optional_sets and absent == globs):
                fix = "Put it there, or correct `path` or `sets`."
                raise LakeError("there is no such file under the source's `path`", fix, absent[0])


def _outer_file(path: str) -> str:
    """Return the path of the npz that holds an array. Any other path stays as it is."""
    return re.sub(r"(?i)(?<=\.npz)/.*", "", path)


def _fits(glob: str, path: str) -> bool:
    """Return whether a glob in `sets` fits a file. It may name the file as it lies on disk: compressed, or an npz."""
    if glob.lower().endswith(".npz"):
        return matches(glob, _outer_file(path))
    return matches(glob, path) or matches(COMPRESSION_SUFFIX.sub("", glob), path)


def _require_one_array(arrays: list[str]) -> None:
    """Refuse an npz that `sets` names as a whole, if it has several of these arrays."""
    for first, second in pairwise(sorted(arrays)):
        if _outer_file(first) == _outer_file(second):
            fix = f"Name one of them in `sets`, such as `{first}` or `{second}`."
            raise LakeError("it holds several arrays", fix, _outer_file(first))


def _pair_npz_files(paths: list[str]) -> dict[str, FileSet] | None:
    """Pair npz files of one array each by their own names, as Kuzushiji-49's `k49-train-imgs.npz` needs.

    Return None if the names of the arrays pair them already, since those are then part of the ids.
    """
    array_counts = Counter(map(_outer_file, paths))
    by_name = {_outer_file(path) if array_counts[_outer_file(path)] == 1 else path: path for path in paths}
    if list(by_name) == paths:
        return None
    with suppress(LakeError):
        if all(files.labels for files in pair_by_name(paths, "sets").values()):
            return None
    return {
        name: files.model_copy(update={"images": by_name[files.images], "labels": by_name.get(files.labels or "")})
        for name, files in pair_by_name(list(by_name), "sets").items()
    }


def _label_in_name(path: str) -> str | None:
    """Return the label that a file's name gives: `cat` for both `cat.npy` and `cat.npz/arr_0.npy`."""
    return label_of(PurePosixPath(_outer_file(path)).stem)


def _may_be_many(files: FileSet) -> bool:
    """Return whether a set can have many files, each of which holds its own labels and numbers its rows from 0."""
    return files.labels is None and "*" in files.images


def _tell_apart(paths: list[str]) -> dict[str, str]:
    """Return a longer name for each file whose stem another shares: its path below the folders that all share."""
    stems = Counter(PurePosixPath(path).stem for path in paths)
    depth = len(naming.shared_folders(paths)[0])
    return {path: "/".join(path.split("/")[depth:]) for path in paths if stems[PurePosixPath(path).stem] > 1}
