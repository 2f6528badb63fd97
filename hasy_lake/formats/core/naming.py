"""What the names of files and folders say."""

import re
from collections.abc import Iterable

from hasy_lake.errors import LakeError

_SPLITS = {
    **dict.fromkeys(("train", "training", "trainset"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing", "testset", "t10k"), "test"),
}


def words(name: str) -> list[str]:
    """`csvTrainImages 60k` as csv, train, images, 60k."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower())


def split_named(name: str) -> str | None:
    """The split that a name such as `Train` or `digits_test_set` stands for. `train_test` stands for none."""
    found = {_SPLITS[word] for word in words(name) if word in _SPLITS}
    return found.pop() if len(found) == 1 else None


def split_stated(cell: str) -> str | None:
    """The split in a table's `split` column, where a word that is none must not pass for an empty cell."""
    if cell and not split_named(cell):
        raise LakeError(f"`{cell}` is not a split", "Use train, validation or test, or rename the `split` column.")
    return split_named(cell)


def split_of_folder(name: str) -> str | None:
    """As `split_named`, but a folder such as `my-test-collection` is only a name."""
    plain = [word for word in words(name) if word not in ("set", "data", "images", "dataset", "split")]
    return _SPLITS.get(plain[0]) if len(plain) == 1 else None


def shared_folders(paths: Iterable[str]) -> tuple[list[str], bool]:
    """The folders above every one of `paths`, and whether any file lies deeper than those."""
    shared: list[str] | None = None
    deepest = 0
    for path in paths:
        folders = path.split("/")[:-1]
        shared = folders if shared is None else shared
        while shared != folders[: len(shared)]:
            shared = shared[:-1]
        deepest = max(deepest, len(folders))
        if not shared and deepest:
            break
    return shared or [], deepest > len(shared or [])
