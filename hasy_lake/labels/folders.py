"""Which of an image's folders make its label, and which its split."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from hasy_lake.errors import DataWarning
from hasy_lake.labels import naming


@dataclass(frozen=True)
class Folders:
    """The rule by which the folders of one source give labels and splits."""

    packaging: int
    """The number of folders that lie above every image. They give no split, and no part of an id."""
    has_long_splits: bool
    """Whether the folders just below the packaging are splits with longer names, such as `digits_train`."""

    def read(self, folder: str, levels: Sequence[int] | None) -> tuple[str | None, str | None]:
        """Return the label and the split of an image in `folder`.

        `levels` say which folders make the label: 1 is the top one that is neither packaging nor a split, and -1 is
        the image's own. If `levels` is None, the label is the image's own folder unless that is a split.
        """
        names = folder.split("/") if folder else []
        splits = self._splits(names)
        if levels is None:
            label_depths = self._default_label_depths(names, splits)
        else:
            label_depths = self._depths_of_levels(levels, len(names), splits)
        split = next((splits[depth] for depth in sorted(splits, reverse=True) if depth not in label_depths), None)
        label = "/".join(names[depth] for depth in label_depths)
        return label or None, split

    def _default_label_depths(self, names: Sequence[str], splits: dict[int, str]) -> list[int]:
        """Return the depth of the image's own folder, or no depth if that folder is packaging or a split."""
        deepest = len(names) - 1
        if deepest < self.packaging:
            return []
        if deepest not in splits:
            return [deepest]
        # `train/a.png` and `test/test/a.png` have no label, but in `train/test/a.png` the word `test` is the label.
        other_splits_above = set(map(naming.split_of_folder, names[:-1])) - {splits[deepest], None}
        return [deepest] if other_splits_above else []

    def _depths_of_levels(self, levels: Sequence[int], folder_count: int, splits: dict[int, str]) -> list[int]:
        """Return the depth of the folder at each level. If the path lacks even one of the levels, return no depth."""
        candidates = [depth for depth in range(self.packaging, folder_count) if depth not in splits]
        if not all(-folder_count <= level <= len(candidates) for level in levels):
            return []
        return [candidates[level - 1] if level > 0 else folder_count + level for level in levels]

    def warnings(self, folders: Collection[str]) -> Iterator[DataWarning]:
        """Warn if the images' own folders may not be their labels, because the folders above those differ too.

        The warning stops the build if the own folders are probably not the classes. The first rule that fits decides:

        1. It stops if the outermost folders that differ all have names of one character, as in `a/writer1`.
        2. It does not stop if the own folders all have such names, as in `writer1/a`.
        3. It stops if two folders would share a label, as `Greek/01` and `Latin/01` would, or if images lie directly
           in one of those outermost folders too.
        """
        paths = set(map(self._without_packaging_and_splits, folders))
        shared_count = len(naming.shared_folders(paths)[0])
        if shared_count == max(path.count("/") for path in paths):  # Only the images' own folders differ.
            return

        by_label = defaultdict(list)
        for path in sorted(paths):
            by_label[path.rpartition("/")[2]].append(path)
        # These are the first folders that would share a label, such as `upper/a` and `lower/a`.
        merged = next((same_label for same_label in by_label.values() if len(same_label) > 1), None)
        example = max(merged or sorted(paths), key=lambda path: path.count("/")).split("/")
        cause = f"the images lie in folders within folders, such as {'/'.join(example)}, and any may be the class"
        if merged:
            cause = f"different folders fall into the one label `{example[-1]}`, such as {merged[0]} and {merged[1]}"
        levels = list(range(shared_count + 1, len(example) + 1))
        fix = (
            f"Say which folders make the label: `labels: {{folders: {shared_count + 1}}}` "
            f"gives `{example[shared_count]}`, "
            f"`{{folders: {levels}}}` gives `{'/'.join(example[shared_count:])}`, "
            f"and `{{folders: -1}}` gives `{example[-1]}`."
        )

        # A folder named by one character is hardly anything but a class.
        top_folders = {path.split("/")[shared_count] for path in paths}
        if all(len(name) == 1 for name in top_folders):
            is_likely_wrong = True
        elif all(len(label) == 1 for label in by_label):
            is_likely_wrong = False
        else:
            top_folder_has_images = not top_folders.isdisjoint(paths)
            is_likely_wrong = merged is not None or top_folder_has_images
        yield DataWarning("ambiguous-folders", cause, fix, stops=is_likely_wrong)

    def _without_packaging_and_splits(self, folder: str) -> str:
        """Return a folder's path without the packaging, and without any split above the folder itself."""
        names = folder.split("/")
        splits = self._splits(names[:-1])
        return "/".join(names[depth] for depth in range(self.packaging, len(names)) if depth not in splits)

    def _splits(self, names: Sequence[str]) -> dict[int, str]:
        """Return the split of each folder in a path that names one, by the folder's depth from 0."""
        named = {depth: naming.split_of_folder(names[depth]) for depth in range(self.packaging, len(names))}
        if self.has_long_splits and named:
            named[self.packaging] = naming.split_named(names[self.packaging])
        return {depth: split for depth, split in named.items() if split}
