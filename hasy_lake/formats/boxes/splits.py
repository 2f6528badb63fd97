"""Where a source of boxes states its splits: in lists of pages, in the names of its files, or in its folders."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Self

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.page_index import PageIndex
from hasy_lake.formats.base.pages import split_of_path
from hasy_lake.labels.naming import split_named

SPLIT_LIST = re.compile(
    r"(?!.*/(segmentation|layout|action)/)(.*/)?(autosplit_)?(train(ing|val)?|val(id|idation)?|test(ing)?)\.txt",
    re.IGNORECASE,
)
"""The lists of pages of Darknet, Ultralytics, CVAT and Pascal VOC. VOC has further lists for its other tasks."""


@dataclass(frozen=True)
class Splits:
    """The split of each file of boxes, or else of each scan. A source that names only one split has none."""

    of_files: Mapping[str, str] = field(default_factory=dict)
    of_scans: Mapping[str, str] = field(default_factory=dict)
    only: str | None = None
    """The one split that everything is named for, which is then taken as packaging."""
    tests_on_validation: bool = False

    @classmethod
    def find(
        cls, files: Mapping[str, bool], scans: Iterable[str], lists: Mapping[str, list[str]], index: PageIndex
    ) -> Self:
        """Find the splits. `files` says of each file of boxes whether it lists many pages, and `lists` has lines."""
        of_files = {path: _split_of_file(path, is_listing) for path, is_listing in files.items()}
        if len(set(of_files.values())) > 1:
            return cls._of("of_files", of_files)
        listed = _listed(lists, index)
        if len(set(listed.values())) > 1:
            return cls._of("of_scans", listed)
        # Beside one `train.csv`, the scans in `test_images` are those whose boxes are withheld.
        only = next(iter(of_files.values()), None)
        of_scans = {path: split_of_path(path) for path in scans}
        if only is None and len(set(of_scans.values())) > 1:
            return cls._of("of_scans", of_scans)
        return cls(only=only or next(iter(of_scans.values()), None))

    @classmethod
    def _of(cls, part: Literal["of_files", "of_scans"], splits: Mapping[str, str | None]) -> Self:
        # Detectors are scored on `val`, since the boxes of a test set are mostly withheld.
        is_test = set(splits.values()) == {"train", "validation"}
        named = {path: "test" if is_test and split != "train" else split for path, split in splits.items() if split}
        return cls(named, {}, None, is_test) if part == "of_files" else cls({}, named, None, is_test)


def _split_of_file(path: str, is_listing: bool) -> str | None:
    """Return the split of a file of boxes. The name of a file for one page is that page's, and so says nothing."""
    return (split_named(path.rpartition("/")[2]) if is_listing else None) or split_of_path(path)


def _listed(lists: Mapping[str, list[str]], index: PageIndex) -> dict[str, str | None]:
    splits: dict[str, str | None] = {}
    # VOC's `trainval.txt` names no one split. Its pages are for training, unless another list says otherwise.
    others: dict[str, str | None] = {}
    for path, lines in sorted(lists.items()):
        split = split_named(path.rpartition("/")[2])
        for page in (index.listed(path, line) for line in lines):
            if page.is_missing:
                continue
            if split is None:
                others[page.path] = "train"
            elif splits.setdefault(page.path, split) != split:
                cause = f"it lists {page.path}, which is in {splits[page.path]} too"
                raise LakeError(cause, "Take it out of one list, or set `official_split: false`.", path)
    return others | splits
