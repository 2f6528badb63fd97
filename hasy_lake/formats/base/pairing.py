"""Which file of images goes with which file of labels, where no setting says."""

import re
from collections import defaultdict

from hasy_lake.errors import LakeError
from hasy_lake.labels import naming
from hasy_lake.params import Settings, Split

NAME_THEM = (
    "Say which belong together: `{key}: {{all: {{images: NAME, labels: NAME}}}}`, with `train` and `test` in place of "
    "`all` if they are split."
)
_LABEL_WORDS = {"label", "labels", "y", "target", "targets", "idx1"}
_ROLE_WORDS = _LABEL_WORDS | {"image", "images", "img", "imgs", "x", "data", "pixels", "idx3", "idx", "ubyte"}
"""The words that say what a file holds, and so are no part of its set's name."""
# Sizes, as in `60k x 784`, differ between the two files of a pair.
_SIZES = r"\b\d+k? x \d+\b"
_ALL_SIZES = r"\b\d+k? ?x ?\d+\b|\bidx\d\b|\b(int|short)\b"
"""A wider pattern than `_SIZES`, which also finds `60kx784` and the dimensions and type in an IDX file's name."""


class FileSet(Settings):
    """A file of images, and the file of their labels if those lie apart."""

    images: str
    labels: str | None = None
    split: Split | None = None
    """The split of the set's samples. By default it is the one that the set's name stands for."""

    @property
    def names(self) -> list[str]:
        """The glob or path of the images, and that of the labels if they lie apart."""
        return [name for name in (self.images, self.labels) if name]


def pair_by_name(paths: list[str], key: str, labels_apart: bool = True) -> dict[str, FileSet]:
    """Pair files whose names differ only in words such as `images` and `labels`, or `X` and `y`.

    `key` is the setting with which the user can pair them instead. Unless `labels_apart`, the format has no label
    files, and each file is a set of its own.
    """
    fix = NAME_THEM.format(key=key)
    try:
        return _pair(paths, fix, labels_apart, _SIZES)
    except LakeError:  # A set's name is part of its ids, so the wider pattern is used only if the first one fails.
        return _pair(paths, fix, labels_apart, _ALL_SIZES)


def one_set_per_file(paths: list[str]) -> dict[str, FileSet]:
    """Make a set of each file, for files that are named after their class. Only folders can then give a split."""
    shared_count = len(naming.shared_folders([re.sub(r"\.npz/.*", "", path) for path in paths])[0])
    sets: dict[str, FileSet] = {}
    for path in paths:
        steps = re.sub(r"\.npz/.*|\.\w+$", "", path, flags=re.IGNORECASE).split("/")[shared_count:]
        if (name := "/".join(steps)) in sets:
            raise LakeError(f"it and {sets[name].images} have one name", "Name the right ones in `sets`.", path)
        split = next(filter(None, map(naming.split_of_folder, reversed(steps[:-1]))), None)
        sets[name] = FileSet.model_validate({"images": path, "split": split})
    return sets


def _pair(paths: list[str], fix: str, labels_apart: bool, sizes: str) -> dict[str, FileSet]:
    """Group files into sets by their names, without the words that the regular expression `sizes` finds.

    A file's role is `images` or `labels`. `fix` is the advice to give if the files do not pair.
    """
    shared_count = len(naming.shared_folders(paths)[0])
    roles: defaultdict[str, dict[str, str]] = defaultdict(dict)  # For each set, this has the path in each role.
    splits = {}
    for path in paths:
        *folders, file = re.sub(r"\.npz/", ".npz/", path, flags=re.IGNORECASE).split("/")
        name, role = _set_and_role(folders[shared_count:], file, labels_apart, sizes)
        if roles[name].get(role) == path:
            raise LakeError("it is there twice, packed and unpacked", "Keep one copy.", path)
        if role in roles[name]:
            raise LakeError(f"it and {roles[name][role]} both look like the {role} of one set", fix, path)
        roles[name][role] = path
        # The split comes from the file's name, or else from the nearest folder, or else from the name of its npz.
        hints = [naming.split_named(file), *map(naming.split_of_folder, reversed(folders[shared_count:]))]
        hints += [naming.split_named(folder) for folder in folders[-1:] if folder.endswith(".npz")]
        splits[name] = next(filter(None, hints), None)
    # The only two files, such as `digits.csv` and `labels.csv`, are a pair unless they name different splits.
    is_lone_pair = sorted(map(list, roles.values())) == [["images"], ["labels"]]
    if is_lone_pair and len(set(splits.values()) - {None}) < 2:
        name = next(name for name in roles if "images" in roles[name])
        both = {role: path for files in roles.values() for role, path in files.items()}
        roles = defaultdict(dict, {name: both})
    sets = {}
    for name, files in roles.items():
        # A lone file called `labels` may hold both; if it does not, reading it says so.
        if "images" not in files and len(roles) > 1:
            raise LakeError("no file of images has a name like this label file's", fix, files["labels"])
        images = files.get("images") or files.pop("labels")
        sets[name] = FileSet.model_validate({"images": images, "labels": files.get("labels"), "split": splits[name]})
    return sets


def _set_and_role(folders: list[str], file: str, labels_apart: bool, sizes: str) -> tuple[str, str]:
    """Return the name of a file's set, and what the file holds. `y_train.npy` gives `train` and `labels`."""
    words = naming.words(re.sub(r"\.[A-Za-z]+$", "", file))
    role = "labels" if labels_apart and _LABEL_WORDS & set(words) else "images"
    file_words = [word for word in re.sub(sizes, "", " ".join(words)).split() if word not in _ROLE_WORDS]
    folder_words = [word for folder in folders for word in naming.words(folder.removesuffix(".npz"))]
    return "-".join(folder_words + file_words) or "all", role
