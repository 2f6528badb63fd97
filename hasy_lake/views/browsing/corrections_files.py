"""Which file of corrections takes the decisions about a dataset, and which datasets apply it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hasy_lake.errors import LakeError
from hasy_lake.params import load_params
from hasy_lake.storage import Location


@dataclass(frozen=True)
class _Named:
    """A file of corrections that one entry of `datasets` names."""

    path: Path
    dataset: str
    parents: tuple[str, ...]
    applies: bool

    def is_about(self, dataset: str) -> bool:
        """Say whether the file's lines speak of a dataset's rows as they are published.

        A dataset that applies a file no longer has the labels and the rows that the file speaks of.
        """
        return (self.dataset == dataset and not self.applies) or self.parents == (dataset,)


@dataclass(frozen=True)
class CorrectionsFiles:
    """The files of corrections on this machine that a params file names."""

    named: list[_Named]

    @classmethod
    def named_in(cls, params: Path) -> Self:
        try:
            datasets = load_params(params).datasets
        except LakeError:  # A lake can be browsed without params.
            datasets = {}
        named = []
        for name, entry in datasets.items():
            if entry.corrections and not (file := Location.parse(entry.corrections.path, params.parent)).bucket:
                named.append(_Named(Path(file.path).absolute(), name, tuple(entry.parents), entry.corrections.apply))
        return cls(named)

    def about(self, dataset: str) -> Path | None:
        """Return the first of the files that is about a dataset's rows."""
        return next((each.path for each in self.named if each.is_about(dataset)), None)

    def new_for(self, dataset: str, folder: Path) -> Path:
        """Return the dataset's own file in a folder. It is never one that the params use for other rows."""
        taken = {each.path.resolve() for each in self.named if not each.is_about(dataset)}
        path, number = folder / f"{dataset}-corrections.csv", 2
        while path.resolve() in taken:
            path, number = folder / f"{dataset}-corrections-{number}.csv", number + 1
        return path

    def applying(self, path: Path) -> list[str]:
        """List the datasets that apply a file."""
        return [each.dataset for each in self.named if each.applies and each.path.resolve() == path.resolve()]
