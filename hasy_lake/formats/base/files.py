"""The base of formats that keep one sample in a file, as image files do.

A sample's label is its folder, a part of its name, a line of a table, or a model's guess.
"""

import posixpath
import re
import unicodedata
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from hasy_lake.archives.members import Member
from hasy_lake.errors import DataWarning, LakeError
from hasy_lake.formats.base.globs import matches
from hasy_lake.formats.base.patterns import Pattern
from hasy_lake.formats.base.reader import NOT_WANTED, Reader, changing_ids
from hasy_lake.labels import naming
from hasy_lake.labels.carried import CarriedColumns
from hasy_lake.labels.folders import Folders
from hasy_lake.labels.listings import LabelTable
from hasy_lake.labels.spelling import as_plain_number, is_text, with_whole_labels
from hasy_lake.params import Split, listed
from hasy_lake.records.record import Kind, Record

_read_folder = lru_cache(1024)(Folders.read)


class FileLabels(LabelTable):
    """The setting `labels`, which says where the labels of the files come from."""

    folders: Annotated[tuple[int, ...], BeforeValidator(listed), Field(min_length=1)] | None = None
    """The levels of folders whose names make the label.

    Level 1 is the outermost folder that is neither packaging nor a split, and -1 is the image's own.
    """
    pattern: Pattern | None = None
    """A regular expression with the groups `label`, `split` or `writer`.

    It is searched for in each file's name, or in its whole path if the expression has a slash.
    """
    table: str | None = None
    """A glob for the table that lists each image with its label."""
    model: str | None = Field(default=None, min_length=1)
    """The folder of a trained model, whose likeliest class for each image becomes its label."""

    group: ClassVar[str] = "label"
    """The group that `pattern` may have besides `split` and `writer`."""
    example: ClassVar[str] = r"(?P<label>\d)_.*"

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if self.folders and (0 in self.folders or self.table or "(?P<label>" in (self.pattern or "")):
            raise ValueError("`folders` counts from 1 or from -1, and goes with no `table` and no `label` group")
        if self.model and (self.folders or self.table or "(?P<label>" in (self.pattern or "")):
            raise ValueError("`model` gives the labels, and so goes with no `folders`, `table` or `label` group")
        return self

    @field_validator("pattern")
    @classmethod
    def _has_known_groups(cls, pattern: str | None) -> str | None:
        if pattern is None:
            return None
        groups = set(re.compile(pattern).groupindex)
        if not groups or groups - {cls.group, "split", "writer"}:
            raise ValueError(f"name its groups `{cls.group}`, `split` or `writer`, as in `{cls.example}`")
        return pattern

    @model_validator(mode="before")
    @classmethod
    def _folder_is_the_default(cls, data: object) -> object:
        return {} if data == "folder" else data


class FilesReader(Reader, CarriedColumns):
    """A reader of one sample a file. A format declares its `extension`, and defines `read_sample_file`."""

    labels: FileLabels = Field(default_factory=FileLabels)
    only: Pattern | None = None
    """A regular expression. An image is ignored unless this is found in its path."""
    split: Split | None = None
    top_folders: int | None = Field(default=None, ge=0)
    """How many folders at the start of each path are packaging. They are left out of ids, so they change no split.

    By default, those are the folders that lie above every image.
    """
    split_folders: bool | None = None
    """Whether the folders just below those are splits, under longer names such as `digits_train`.

    By default, they are if all their names say so.
    """
    _found_folders: list[str] = []
    """The folders that `survey` took as packaging, where `top_folders` was not set."""

    extension: ClassVar[re.Pattern[str]]
    """The ending of the names of the files that hold a sample."""
    file_kind: ClassVar[str]
    """What messages call those files, such as `image`."""
    is_for_models: ClassVar[bool] = True
    """Whether the files are images, which `labels.model` can label."""

    @field_validator("labels")
    @classmethod
    def _model_needs_images(cls, labels: FileLabels) -> FileLabels:
        if labels.model and not cls.is_for_models:
            raise ValueError(f"`model` labels image files, and not {cls.file_kind} files")
        return labels

    @property
    def hides_names(self) -> bool:
        return "(?P<writer>" in (self.labels.pattern or "") if self.private is None else self.private

    @property
    def may_name_writers(self) -> bool:
        return "(?P<writer>" in (self.labels.pattern or "") or self.labels.table is not None

    @property
    def carrier(self) -> CarriedColumns:
        return self

    @property
    def label_table(self) -> str | None:
        return self.labels.table

    @property
    def label_model(self) -> str | None:
        return self.labels.model

    @property
    def reads_files_apart(self) -> bool:
        return self.labels.table is None

    def with_label_table(self, glob: str) -> Self:
        return self.model_copy(update={"labels": self.labels.model_copy(update={"table": glob})})

    @property
    def labelled_by(self) -> str:  # type: ignore[override]
        if self.labels.table:
            return self.labels.table
        if self.labels.model:
            return f"the model {self.labels.model}"
        return "the folders' names" if self._is_by_folder else "`labels.pattern`"

    @property
    def label_fix(self) -> str:  # type: ignore[override]
        if self.labels.model:
            return "See with `hasy-lake preview` whether `labels.model` suits these images."
        return "Say where the labels are with `labels.folders`, `labels.pattern` or `labels.table`."

    @property
    def _has_class_folders(self) -> bool:
        """Whether the images are expected to lie in a folder for each class."""
        return not (self.labels.table or self.labels.pattern or self.labels.model)

    @property
    def _is_by_folder(self) -> bool:
        return not (self.labels.table or self.labels.model or "(?P<label>" in (self.labels.pattern or ""))

    @property
    def _folders(self) -> Folders:
        return Folders(self.top_folders or 0, bool(self.split_folders))

    def growth_warning(self) -> DataWarning | None:
        fix = "Set `top_folders: 0`"
        # Levels are counted below the packaging, so those that count from the top have to move down.
        added = sum(not naming.split_of_folder(name) for name in self._found_folders)
        if added and self.labels.folders and max(self.labels.folders) > 0:
            fix += f" and `labels: {{folders: {[n + added if n > 0 else n for n in self.labels.folders]}}}`"
        fix += " before you use the dataset."
        if self.split_folders:
            fix += " Then name the splits' folders `train` and `test`, since longer names count only at the top."
        return changing_ids(self._found_folders, fix)

    def warnings(self, folders: Collection[str], splits: Collection[str]) -> Iterator[DataWarning]:
        if self._is_by_folder and not self.labels.folders:
            yield from self._folders.warnings(folders)
        if splits or not self.official_split:
            return
        for top in min(folders).split("/")[: self._folders.packaging]:
            if split := naming.split_of_folder(top):
                cause = f"every image lies in the folder `{top}`, which is taken as packaging, so a split is drawn"
                yield DataWarning("split-folder", cause, f"If they are all for {split}, set `split: {split}`.")

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        if not self.labels.table:
            for key in sorted(self.labels.model_fields_set & LabelTable.model_fields.keys()):
                yield f"labels.{key}", "`labels.table`"

    def why_not(self, path: str) -> str:
        return "`only` leaves it out" if self.extension.search(path) else NOT_WANTED

    def wants(self, path: str) -> bool:
        return self.is_sample_file(path) or self._is_table(path)

    def expects(self) -> str:
        return f"{self.file_kind} files" + (f" whose path has `{self.only}`" if self.only else "")

    def survey(self, paths: Iterable[str]) -> Self:
        """Find how many folders are packaging and whether those below are splits, and require the label table."""
        if self.labels.table:
            paths = self._requiring_table(paths)
        folders: set[str] = set()
        images = _collecting_folders((path for path in paths if self.is_sample_file(path)), folders)
        found: list[str] = []
        if self.top_folders is None:
            found, deeper = naming.shared_folders(images)
            depth = len(found)
            if self._has_class_folders and not deeper:
                found = found[:-1]  # The innermost folder is the only class, and not packaging.
        else:
            depth = self.top_folders
            # This lists paths until two differ below the packaging, which `_are_splits` needs to have seen.
            below, deeper = naming.shared_folders(path.split("/", depth)[-1] for path in images)
            deeper = deeper and not below
        split_folders = self.split_folders
        if split_folders is None:
            split_folders = deeper and self._are_splits(folders, images, depth)
        if self.labels.table:
            _exhaust(paths)  # A missing table is noticed only at the end.
        top_folders = len(found) if self.top_folders is None else self.top_folders
        surveyed = self.model_copy(update={"top_folders": top_folders, "split_folders": split_folders})
        surveyed._found_folders = found
        return surveyed

    def _are_splits(self, seen: set[str], rest: Iterator[str], depth: int) -> bool:
        """Return whether the folders at `depth` are splits.

        One name such as `digits_train` could be chance, so every folder there has to name a split, and not all the same
        one. `seen` holds the folders of the images so far, and grows as `rest` is consumed.
        """
        # Where the label is the folder, `steam_train` and `test_tube` may be the classes.
        fewest_levels = depth + (2 if self._has_class_folders else 1)

        def split(folder: str) -> str | None:
            steps = folder.split("/") if folder else []
            return naming.split_named(steps[depth]) if len(steps) >= fewest_levels else None

        # The rest may take a pass over a tar, so it is listed only if it can change the answer.
        if not all(map(split, seen)) or all(naming.split_of_folder(folder.split("/")[depth]) for folder in seen):
            return False
        _exhaust(rest)  # This adds the remaining folders to `seen`.
        splits = set(map(split, seen))
        return len(splits) > 1 and None not in splits

    def read(self, member: Member) -> Iterator[Record]:
        if self._is_table(member.path):
            return with_whole_labels(self._read_table(member))
        return self.read_sample_file(member)

    @abstractmethod
    def read_sample_file(self, member: Member) -> Iterator[Record]:
        """Yield the sample in a file, named by `key_and_name` and passed through `described_by_path`."""

    def is_sample_file(self, path: str) -> bool:
        """Return whether the file at `path` is to be read as a sample."""
        return bool(self.extension.search(path) and (not self.only or re.search(self.only, path, re.IGNORECASE)))

    def _is_table(self, path: str) -> bool:
        return self.labels.table is not None and matches(self.labels.table, path)

    def _requiring_table(self, paths: Iterable[str]) -> Iterator[str]:
        """Pass the paths on, and fail at their end if the label table was not among them."""
        has_table = False
        for path in paths:
            has_table = has_table or self._is_table(path)
            yield path
        if not has_table:
            raise LakeError(
                "there is no such label table, under the source's `path` or beside the params file",
                "Correct `labels.table`.",
                self.labels.table,
            )

    def key_and_name(self, member: Member) -> tuple[str, str]:
        """Return the key and the name of the sample in a file."""
        steps = self.extension.sub(lambda extension: extension[0].lower(), member.path).split("/")
        packaging = self.top_folders or 0
        if len(steps) <= packaging:
            cause = f"it lies in fewer folders than the {packaging} that `top_folders` leaves out"
            raise LakeError(cause, "Lower `top_folders`, or move the file.", member.origin)
        name = "/".join(steps[packaging:])
        return self._stem(name) if self.labels.table else name, name

    def described_by_path(self, sample: Record, path: str) -> Record:
        """Give a sample the label, split and writer that its file's path states, and return it."""
        sample.path = path
        stated: dict[str, str | None] = {}
        if self.labels.pattern:
            subject = path if "/" in self.labels.pattern else path.rpartition("/")[2]
            if match := re.search(self.labels.pattern, subject, re.IGNORECASE):
                stated = match.groupdict()
            else:
                sample.reason = sample.reason or "its name does not fit `labels.pattern`"
        levels = self.labels.folders if self._is_by_folder else ()
        label, split = _read_folder(self._folders, path.rpartition("/")[0], levels)
        sample.label = stated.get("label", label)
        sample.writer = stated.get("writer") or sample.writer
        sample.split = self.split or naming.split_named(stated.get("split") or "") or split
        return sample

    def _read_table(self, member: Member) -> Iterator[Record]:
        """Yield an annotation for each line of the label table."""
        folder, _, table = member.path.rpartition("/")
        split = naming.split_named(table)
        for line in self.labels.lines(member, self):
            if isinstance(line, Record):
                yield line
                continue
            origin = line.origin_in(member.origin)
            if not is_text(f"{line.file}{line.label}{line.split}{line.writer}"):
                raise LakeError("it has half of a surrogate pair, which is not text", "Correct that line.", origin)
            if not line.file:
                raise LakeError(f"the label `{line.label}` has no image", "Name one, or remove the line.", origin)
            file = posixpath.normpath(unicodedata.normalize("NFC", line.file).replace("\\", "/"))
            yield Record(
                Kind.ANNOTATION,
                key=self._stem(file),
                name=re.sub(r"^(\.\./)+", "", file),
                origin=origin,
                path=posixpath.normpath(posixpath.join(folder, file)),
                label=line.label,
                split=naming.split_stated(line.split) or split,
                writer=line.writer or None,
                columns=line.columns,
                reason=line.fault,
            )

    def _stem(self, path: str) -> str:
        """Return a file's name without its folder, extension, case or leading zeros, which a table may change."""
        return as_plain_number(self.extension.sub("", path.rpartition("/")[2]).casefold())


def _exhaust(paths: Iterable[str]) -> None:
    for _ in paths:
        pass


def _collecting_folders(paths: Iterable[str], folders: set[str]) -> Iterator[str]:
    """Pass the paths on, adding the folder of each to `folders`."""
    for path in paths:
        folders.add(path.rpartition("/")[0])
        yield path
