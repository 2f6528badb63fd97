"""One image file per sample. The label is its folder, a part of its name, or a line of a table."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Self

from pydantic import Field, field_validator, model_validator

from hasy_lake.errors import LakeError
from hasy_lake.formats.core import naming, text
from hasy_lake.formats.core.containers import Member
from hasy_lake.formats.core.reader import Reader, matches
from hasy_lake.formats.core.record import Kind, Record, image_file
from hasy_lake.params import Settings, Split, Texts

_EXTENSION = re.compile(r"\.(png|jpe?g|jfif|bmp|tiff?|gif|webp|p[bgpn]m|heic|avif)$", re.IGNORECASE)


class ImageLabels(Settings):
    pattern: str | None = None
    """Searched for in each file's name (its path, if it has a slash). Groups: `label`, `split`, `writer`."""
    table: str | None = None
    file_column: Texts = Field(
        # `id` is last: beside any of the others, it is a row number.
        ["file", "filename", "path", "filepath", "image", "imagepath", "imagename", "img", "imageid", "name", "id"]
    )
    label_column: Texts = Field(["label", "class", "digit", "category", "target"])

    @field_validator("pattern")
    @classmethod
    def _is_a_pattern(cls, pattern: str) -> str:
        try:
            groups = set(re.compile(pattern).groupindex)
        except re.error as error:
            raise ValueError(f"not a regular expression ({error})") from None
        if not groups or groups - {"label", "split", "writer"}:
            raise ValueError("name its groups `label`, `split` or `writer`, as in `(?P<label>\\d)_.*`")
        return pattern

    @model_validator(mode="before")
    @classmethod
    def _folder_is_the_default(cls, data: object) -> object:
        return {} if data == "folder" else data


class ImagesReader(Reader):
    labels: ImageLabels = Field(default_factory=ImageLabels)
    only: str | None = None
    """A regular expression. Images whose path it is not found in are ignored."""
    split: Split | None = None
    top_folders: int = 0
    """How many folders above every image are packaging. They are left out of ids, so they change no split."""
    split_folders: bool = False
    """The folders just below those are splits, under longer names such as `digits_train` and `digits_test`."""

    @field_validator("only")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            return re.compile(pattern).pattern
        except re.error as error:
            raise ValueError(f"not a regular expression ({error})") from None

    @property
    def hides_names(self) -> bool:
        return "(?P<writer>" in (self.labels.pattern or "") if self.private is None else self.private

    @property
    def may_name_writers(self) -> bool:
        return "(?P<writer>" in (self.labels.pattern or "") or self.labels.table is not None

    def wants(self, path: str) -> bool:
        return self._is_image(path) or self._is_table(path)

    def expects(self) -> str:
        return f"image files whose path has `{self.only}`" if self.only else "image files"

    def survey(self, paths: Iterable[str]) -> Self:
        if self.labels.table:
            paths = self._requiring_table(paths)
        folders: set[str] = set()
        images = _noting_folders((path for path in paths if self._is_image(path)), folders)
        shared, deeper = naming.shared_folders(images)
        split_folders = deeper and self._are_splits(folders, images, len(shared))
        if self.labels.table:
            for _ in paths:
                pass
        elif not deeper and not self.labels.pattern:
            shared = shared[:-1]  # The only class.
        return self.model_copy(update={"top_folders": len(shared), "split_folders": split_folders})

    def _are_splits(self, seen: set[str], rest: Iterator[str], depth: int) -> bool:
        """One such name could be chance, so every folder at `depth` has to name a split, and not all the same."""
        # Where the label is the folder, `steam_train` and `test_tube` may be the classes.
        least = depth + (1 if self.labels.table or self.labels.pattern else 2)

        def split(folder: str) -> str | None:
            steps = folder.split("/") if folder else []
            return naming.split_named(steps[depth]) if len(steps) >= least else None

        # The rest may take a pass over a tar, so it is listed only if it can change the answer.
        if not all(map(split, seen)) or all(naming.split_of_folder(folder.split("/")[depth]) for folder in seen):
            return False
        for _ in rest:
            pass
        splits = set(map(split, seen))
        return len(splits) > 1 and None not in splits

    def read(self, member: Member) -> Iterator[Record]:
        if self._is_table(member.path):
            return self._notes(member)
        return iter([self._sample(member)])

    def _is_image(self, path: str) -> bool:
        return bool(_EXTENSION.search(path) and (not self.only or re.search(self.only, path, re.IGNORECASE)))

    def _is_table(self, path: str) -> bool:
        return self.labels.table is not None and matches(self.labels.table, path)

    def _requiring_table(self, paths: Iterable[str]) -> Iterator[str]:
        found = False
        for path in paths:
            found = found or self._is_table(path)
            yield path
        if not found:
            raise LakeError(
                "there is no such label table under the source's `path`",
                "Let `path` be a folder or archive that holds both it and the images.",
                self.labels.table,
            )

    def _sample(self, member: Member) -> Record:
        steps = _EXTENSION.sub(lambda found: found[0].lower(), member.path).split("/")
        name = "/".join(steps[self.top_folders :])
        sample = image_file(_stem(name) if self.labels.table else name, name, member)
        sample.path = member.path
        above = steps[:-1]
        stated: dict[str, str | None] = {}
        if self.labels.pattern:
            subject = member.path if "/" in self.labels.pattern else member.path.rpartition("/")[2]
            if found := re.search(self.labels.pattern, subject, re.IGNORECASE):
                stated = found.groupdict()
            else:
                sample.reason = sample.reason or "its name does not fit `labels.pattern`"
        if "label" in stated:
            sample.label = stated["label"]
        elif not self.labels.table and "/" in name and _ends_in_class(above):
            sample.label = above.pop()
        sample.writer = stated.get("writer")
        splits = [naming.split_named(stated.get("split") or ""), *map(naming.split_of_folder, reversed(above))]
        if self.split_folders:
            splits.append(naming.split_named(name.partition("/")[0]))
        sample.split = self.split or next(filter(None, splits), None)
        return sample

    def _notes(self, member: Member) -> Iterator[Record]:
        columns = {"file": self.labels.file_column, "label": self.labels.label_column}
        extras = {"split": ["split"], "writer": ["writer", "writer_id"]}
        folder, _, table = member.path.rpartition("/")
        for line, (file, label, split, writer) in text.rows(member.stream, columns, extras):
            origin = f"{member.origin}, line {line}"
            if not file:
                raise LakeError(f"the label `{label}` has no image", "Name one, or remove the line.", origin)
            listed = posixpath.normpath(unicodedata.normalize("NFC", file).replace("\\", "/"))
            yield Record(
                Kind.NOTE,
                key=_stem(listed),
                name=re.sub(r"^(\.\./)+", "", listed),
                origin=origin,
                path=posixpath.normpath(posixpath.join(folder, listed)),
                label=label or None,
                split=naming.split_stated(split) or naming.split_named(table),
                writer=writer or None,
            )


def _noting_folders(paths: Iterable[str], folders: set[str]) -> Iterator[str]:
    for path in paths:
        folders.add(path.rpartition("/")[0])
        yield path


def _ends_in_class(folders: list[str]) -> bool:
    """`train/a.png` has no label, but in `train/test/a.png` the word is one."""
    return not naming.split_of_folder(folders[-1]) or any(map(naming.split_of_folder, folders[:-1]))


def _stem(path: str) -> str:
    """What every way of listing a file has in common."""
    return _EXTENSION.sub("", path.rpartition("/")[2]).casefold()


READER = ImagesReader
