"""The split that the name of a file or folder stands for, and the folders that all of a source's files share."""

import re
from collections.abc import Iterable
from functools import lru_cache

from hasy_lake.errors import LakeError

IMAGE_EXTENSIONS = r"png|jpe?g|jfif|bmp|tiff?|gif|webp|p[bgpn]m|hei[cf]|avif"
_SPLITS = {
    **dict.fromkeys(("train", "training", "trainset", "trainingset"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "valset", "dev", "devset"), "validation"),
    **dict.fromkeys(("test", "testing", "testset", "t10k"), "test"),
}
_FILLER = re.compile(r"set|data|images|imgs|dataset|split|(19|20)\d\d")
"""The words that may stand beside a split's name in a folder's name, as in `train_images`."""


def words(name: str) -> list[str]:
    """Split a name into lower-case words: `csvTrainImages 60k` gives csv, train, images and 60k."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name).lower())


def split_named(name: str) -> str | None:
    """Return the split that a name such as `Train`, `val2017` or `digits_test_set` stands for.

    A name with no split in it gives None, and so does one with several, such as `train_test`.
    """
    splits = set(map(_split_of_word, words(name))) - {None}
    return splits.pop() if len(splits) == 1 else None


def split_stated(cell: str) -> str | None:
    """Return the split in a cell of a table's `split` column, or None if the cell is empty.

    Any other word is an error, since it must not pass for an empty cell.
    """
    if cell and not split_named(cell):
        raise LakeError(f"`{cell}` is not a split", "Use train, validation or test, or rename the `split` column.")
    return split_named(cell)


@lru_cache(4096)
def split_of_folder(name: str) -> str | None:
    """Return the split that a folder stands for, if its name says nothing else.

    `test_images` is the test split, but `my-test-collection` is only a name.
    """
    telling_words = [word for word in words(name) if not _FILLER.fullmatch(word)]
    return _split_of_word(telling_words[0]) if len(telling_words) == 1 else None


def _split_of_word(word: str) -> str | None:
    return _SPLITS.get(word.rstrip("0123456789"))


def shared_folders(paths: Iterable[str]) -> tuple[list[str], bool]:
    """Return the folders above every one of `paths`, and whether any file lies in a folder below those."""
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
