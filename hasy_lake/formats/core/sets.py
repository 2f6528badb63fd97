"""The base of formats that keep many samples in one file, with the labels in it or in a second file."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from glob import escape
from pathlib import PurePosixPath
from typing import ClassVar, Self

from pydantic import Field

from hasy_lake.errors import LakeError
from hasy_lake.formats.core import naming
from hasy_lake.formats.core.containers import Member
from hasy_lake.formats.core.reader import Reader, matches, nothing_found
from hasy_lake.formats.core.record import Kind, Record
from hasy_lake.imaging.gray import Pixels
from hasy_lake.params import Settings, Split

_LABEL_WORDS = {"label", "labels", "y", "target", "targets", "idx1"}
_ROLE_WORDS = _LABEL_WORDS | {"image", "images", "img", "imgs", "x", "data", "pixels", "idx3", "idx", "ubyte"}
_NAME_THEM = "Say which belong together: `{key}: {{train: {{images: NAME, labels: NAME}}}}`."


class FileSet(Settings):
    images: str
    labels: str | None = None
    split: Split | None = None
    """By default, the one that the set's name stands for."""


class Rows:
    """Makes the records of one member of a set, numbered from 0, so that images and labels meet by position."""

    def __init__(self, name: str, files: FileSet, origin: str) -> None:
        self.name = name
        self.origin = origin
        self.split: str | None = files.split
        self.labels_apart = files.labels is not None
        self.count = 0

    def sample(self, encoding: str | None, data: bytes | None, label: str | None = None) -> Record:
        record = self._next(Kind.SAMPLE, label)
        record.encoding, record.data, record.split = encoding, data, self.split
        if label is None and not self.labels_apart:
            record.reason = "it has no label"
        return record

    def pixels(self, image: Pixels, label: str | None = None) -> Record:
        record = self.sample("pixels", image.tobytes(), label)
        record.height, record.width = image.shape
        return record

    def reject(self, reason: str) -> Record:
        record = self.sample(None, None)
        record.reason = reason
        return record

    def label(self, label: str | None) -> Record:
        note = self._next(Kind.NOTE, label)
        note.reason = "it has no label" if label is None else None
        return note

    def require_label_file(self) -> None:
        if not self.labels_apart:
            raise LakeError("no label file goes with it", _NAME_THEM.format(key="sets"))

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
        return self.format not in ("arrays", "cdb", "idx")

    def wants(self, path: str) -> bool:
        return self.holds_samples(path)

    def holds_samples(self, path: str) -> bool:
        if not self.sets:
            return re.search(self.file_name, path, re.IGNORECASE) is not None
        return any(glob and matches(glob, path) for s in self.sets.values() for glob in (s.images, s.labels))

    def expects(self) -> str:
        return ", ".join(files.images for files in self.sets.values()) or f"{self.format} files"

    def read(self, member: Member) -> Iterator[Record]:
        # Of two globs that fit, the longer says more: `b/x.npy` is not meant by `x.npy` too.
        globs = [(glob, name) for name, s in self.sets.items() for glob in (s.images, s.labels) if glob]
        glob, name = max((pair for pair in globs if matches(pair[0], member.path)), key=lambda p: len(p[0]))
        read = self.read_labels if glob == self.sets[name].labels else self.read_samples
        # A set of files that hold their own labels may be many, each numbering its rows from 0.
        many = self.sets[name].labels is None and "*" in glob
        rows = Rows(f"{name}/{PurePosixPath(member.path).stem}" if many else name, self.sets[name], member.origin)
        rows.split = self.sets[name].split or naming.split_named(name)
        return read(member, rows)

    def survey(self, paths: Iterable[str]) -> Self:
        if self.sets:
            self._require_files(paths)
            return self
        found = sorted(path for path in paths if self.holds_samples(path))
        if not found:
            raise nothing_found([self])
        return self.model_copy(update={"sets": pair_by_name(found, "sets", self.labels_may_be_apart)})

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


def pair_by_name(paths: list[str], key: str, labels_apart: bool = True) -> dict[str, FileSet]:
    """Pair files whose names differ only in words such as `images` and `labels`, or `X` and `y`.

    `key` is the setting with which the user can do it instead.
    """
    fix = _NAME_THEM.format(key=key)
    shared = len(naming.shared_folders(paths)[0])
    roles: defaultdict[str, dict[str, str]] = defaultdict(dict)
    splits = {}
    for path in paths:
        *folders, file = re.sub(r"\.npz/", ".npz/", path, flags=re.IGNORECASE).split("/")
        stem = naming.words(re.sub(r"\.[A-Za-z]+$", "", file))
        role = "labels" if labels_apart and _LABEL_WORDS & set(stem) else "images"
        # Sizes, as in `60k x 784`, differ between the two files of a pair.
        stem = re.sub(r"\b\d+k? x \d+\b", "", " ".join(stem)).split()
        above = [word for folder in folders[shared:] for word in naming.words(folder.removesuffix(".npz"))]
        name = "-".join(above + [word for word in stem if word not in _ROLE_WORDS]) or "all"
        if role in roles[name]:
            raise LakeError(f"it and {roles[name][role]} both look like the {role} of one set", fix, path)
        roles[name][role] = path
        hints = [naming.split_named(file), *map(naming.split_of_folder, reversed(folders))]
        hints += [naming.split_named(folder) for folder in folders[-1:] if folder.endswith(".npz")]
        splits[name] = next(filter(None, hints), None)
    # Two files alone are a pair whatever else their names say, as are `digits.csv` and `labels.csv`.
    if sorted(map(list, roles.values())) == [["images"], ["labels"]] and len(set(splits.values()) - {None}) < 2:
        name = next(name for name in roles if "images" in roles[name])
        roles = defaultdict(dict, {name: {role: path for files in roles.values() for role, path in files.items()}})
    sets = {}
    for name, files in roles.items():
        # A lone file called `labels` may hold both; if it does not, reading it says so.
        if "images" not in files and len(roles) > 1:
            raise LakeError("no file of images has a name like this label file's", fix, files["labels"])
        images = files.get("images") or files.pop("labels")
        labels = escape(files["labels"]) if "labels" in files else None
        sets[name] = FileSet.model_validate({"images": escape(images), "labels": labels, "split": splits[name]})
    return sets
