"""The base of formats that keep many samples in one file, with the labels in it or in a second file."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePosixPath
from typing import ClassVar, Literal, Self

from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.pairing import NAME_THEM, FileSet, one_each, pair_by_name
from hasy_lake.formats.base.reader import Reader, matches, nothing_found
from hasy_lake.imaging.gray import Pixels
from hasy_lake.labels import naming
from hasy_lake.labels.spelling import as_column, label_of
from hasy_lake.records.record import NO_LABEL, Kind, Record, remark


class Rows:
    """Makes the records of one member of a set, numbered from 0, so that images and labels meet by position."""

    def __init__(self, name: str, files: FileSet, origin: str, label: str | None = None) -> None:
        self.name = name
        self.origin = origin
        self.split: str | None = files.split
        self.labels_apart = files.labels is not None
        self.label_of_all = label
        self.count = 0

    def sample(self, encoding: str | None, data: bytes | None, label: str | None = None) -> Record:
        record = self._next(Kind.SAMPLE, label := self.label_of_all or label)
        record.encoding, record.data, record.split = encoding, data, self.split
        if label is None and not self.labels_apart:
            record.reason = NO_LABEL
        return record

    def pixels(self, image: Pixels, label: str | None = None) -> Record:
        record = self.sample("pixels", image.tobytes(), label)
        record.height, record.width = image.shape
        return record

    def reject(self, reason: str) -> Record:
        record = self.sample(None, None)
        record.reason = reason
        return record

    def label(self, label: str | None, fault: str = NO_LABEL) -> Record:
        note = self._next(Kind.NOTE, label)
        note.reason = fault if label is None else None
        return note

    def require_label_file(self) -> None:
        if not (self.labels_apart or self.label_of_all):
            fix = f"{NAME_THEM.format(key='sets')} If each file is named after its class, set `label_from: file`."
            raise LakeError("no label file goes with it", fix)

    def _next(self, kind: Kind, label: str | None) -> Record:
        name = f"{self.name}/{self.count:05d}"
        record = Record(kind, name, name, f"{self.origin}#{self.count}", label=label)
        self.count += 1
        return record


class SetReader(Reader):
    sets: dict[str, FileSet] = Field(default_factory=dict)
    """Globs for each set's files. Left out, the files are paired by their names."""
    optional_sets: bool = False
    """A copy may lack whole sets. The catalogue allows that, since its row counts notice."""

    label_from: Literal["data", "file"] = "data"
    _paired: dict[str, str] = {}
    """The set of each path, where the sets were found by name and so hold paths in place of globs."""
    _shared_stems: dict[str, str] = {}
    """For each file that a glob finds under the same name as another, its path from the folder where they part."""

    label_fix: ClassVar[str] = "Check `sets`, and which column or array holds the labels."
    pairs_by_row: ClassVar[bool] = True
    file_name: ClassVar[str]
    """A regular expression for the names of this format's files."""
    labels_may_be_apart: ClassVar[bool] = True

    @abstractmethod
    def read_samples(self, member: Member, rows: Rows) -> Iterator[Record]: ...

    def read_labels(self, member: Member, rows: Rows) -> Iterator[Record]:
        raise LakeError(f"`{self.format}` files hold their own labels", "Remove `labels` from `sets`.")

    @property
    def may_name_writers(self) -> bool:
        return self.format not in ("arrays", "cdb")

    def wants(self, path: str) -> bool:
        return self.holds_samples(path)

    def holds_samples(self, path: str) -> bool:
        if self._paired:
            return path in self._paired
        if not self.sets:
            return re.search(self.file_name, path, re.IGNORECASE) is not None
        return any(glob and matches(glob, path) for s in self.sets.values() for glob in (s.images, s.labels))

    def expects(self) -> str:
        return ", ".join(files.images for files in self.sets.values()) or f"{self.format} files"

    def read(self, member: Member) -> Iterator[Record]:
        if (name := self._paired.get(path := member.path)) is not None:
            glob, many = path, False
        else:
            # Of two globs that fit, the longer says more: `b/x.npy` is not meant by `x.npy` too.
            globs = [(glob, name) for name, s in self.sets.items() for glob in (s.images, s.labels) if glob]
            glob, name = max((pair for pair in globs if matches(pair[0], path)), key=lambda pair: len(pair[0]))
            many = _is_many(self.sets[name])
        files, stem = self.sets[name], PurePosixPath(path).stem
        label = None
        if self.label_from == "file":
            label = label_of(PurePosixPath(re.sub(r"(?i)(?<=\.npz)/.*", "", path)).stem)
        rows = Rows(f"{name}/{self._shared_stems.get(path, stem)}" if many else name, files, member.origin, label)
        rows.split = files.split or (None if label and self._paired else naming.split_named(name))
        records = (self.read_labels if glob == files.labels else self.read_samples)(member, rows)
        return chain([remark("labels", "the files' names")], records) if label else as_column(records)

    def survey(self, paths: Iterable[str]) -> Self:
        surveyed = self.model_copy()
        if self.sets:
            if many := [files.images for files in self.sets.values() if _is_many(files)]:
                paths = list(paths)
                surveyed._shared_stems = {
                    path: name for glob in many for path, name in _told_apart([p for p in paths if matches(glob, p)])
                }
            self._require_files(paths)
            return surveyed
        if not (found := sorted(path for path in paths if self.holds_samples(path))):
            raise nothing_found([self])
        sets = one_each(found) if self.label_from == "file" else pair_by_name(found, "sets", self.labels_may_be_apart)
        surveyed = self.model_copy(update={"sets": sets})
        surveyed._paired = {path: name for name, s in sets.items() for path in (s.images, s.labels) if path}
        return surveyed

    def _require_files(self, paths: Iterable[str]) -> None:
        """A misspelt glob would otherwise leave its file ignored, and its set out of the dataset."""
        needs = [[glob for glob in (files.images, files.labels) if glob] for files in self.sets.values()]
        needs = [globs for globs in needs if len(globs) > 1 or not self.optional_sets]
        missing = {glob for globs in needs for glob in globs}
        # Listing a tar is a pass over it, so this stops as soon as it can.
        for path in paths if missing else ():
            if not (missing := {glob for glob in missing if not matches(glob, path)}):
                return
        for globs in needs:
            absent = [glob for glob in globs if glob in missing]
            if absent and not (self.optional_sets and absent == globs):
                fix = "Put it there, or correct `path` or `sets`."
                raise LakeError("there is no such file under the source's `path`", fix, absent[0])


def _is_many(files: FileSet) -> bool:
    """Files that hold their own labels may be many to a set, each numbering its rows from 0."""
    return files.labels is None and "*" in files.images


def _told_apart(paths: list[str]) -> Iterator[tuple[str, str]]:
    stems, shared = Counter(PurePosixPath(path).stem for path in paths), len(naming.shared_folders(paths)[0])
    return ((path, "/".join(path.split("/")[shared:])) for path in paths if stems[PurePosixPath(path).stem] > 1)
