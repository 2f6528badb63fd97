"""Which of an image's folders make its label, and which its split."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from hasy_lake.errors import DataWarning
from hasy_lake.labels import naming


@dataclass(frozen=True)
class Folders:
    packaging: int
    """How many lie above every image. They give no split, and no part of an id."""
    has_long_splits: bool
    """Those just below the packaging are splits, under longer names such as `digits_train` and `digits_test`."""

    def read(self, folder: str, levels: Sequence[int] | None) -> tuple[str | None, str | None]:
        """The label and the split. With no `levels`, the label is the image's own folder unless that is a split."""
        steps = folder.split("/") if folder else []
        splits = self._splits(steps)
        if levels is None:
            # `train/a.png` and `test/test/a.png` have no label, but in `train/test/a.png` the word is one.
            last, above = splits.get(len(steps) - 1), {*map(naming.split_of_folder, steps[:-1])}
            places = [len(steps) - 1] if len(steps) > self.packaging and (not last or above - {last, None}) else []
        else:
            free = [place for place in range(self.packaging, len(steps)) if place not in splits]
            reached = all(level <= len(free) and -level <= len(steps) for level in levels)
            places = [free[level - 1] if level > 0 else len(steps) + level for level in levels] if reached else []
        split = next((splits[place] for place in sorted(splits, reverse=True) if place not in places), None)
        return "/".join(steps[place] for place in places) or None, split

    def warnings(self, folders: Collection[str]) -> Iterator[DataWarning]:
        """Whether the image's own folder is the label, where others above it differ too."""
        paths = set()
        for steps in (folder.split("/") for folder in folders):
            splits = self._splits(steps[:-1])
            paths.add("/".join(steps[place] for place in range(self.packaging, len(steps)) if place not in splits))
        if (shared := len(naming.shared_folders(paths)[0])) == max(path.count("/") for path in paths):
            return
        by_label = defaultdict(list)
        for path in sorted(paths):
            by_label[path.rpartition("/")[2]].append(path)
        tops = {path.split("/")[shared] for path in paths}
        merged = next((found for found in by_label.values() if len(found) > 1), None)
        steps = max(merged or sorted(paths), key=lambda path: path.count("/")).split("/")
        cause = f"the images lie in folders within folders, such as {'/'.join(steps)}, and any may be the class"
        if merged:
            cause = f"different folders fall into the one label `{steps[-1]}`, such as {merged[0]} and {merged[1]}"
        levels = list(range(shared + 1, len(steps) + 1))
        fix = (
            f"Say which folders make the label: `labels: {{folders: {shared + 1}}}` gives `{steps[shared]}`, "
            f"`{{folders: {levels}}}` gives `{'/'.join(steps[shared:])}`, and `{{folders: -1}}` gives `{steps[-1]}`."
        )
        # A folder named by one character is hardly anything but a class.
        is_likely = all(len(label) == 1 for label in by_label) and not all(len(top) == 1 for top in tops)
        is_unlikely = merged or tops & paths or all(len(top) == 1 for top in tops)
        yield DataWarning("ambiguous-folders", cause, fix, stops=bool(is_unlikely) and not is_likely)

    def _splits(self, steps: Sequence[str]) -> dict[int, str]:
        named = {place: naming.split_of_folder(steps[place]) for place in range(self.packaging, len(steps))}
        if self.has_long_splits and named:
            named[self.packaging] = naming.split_named(steps[self.packaging])
        return {place: split for place, split in named.items() if split}
