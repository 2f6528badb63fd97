"""What a dataset says of each image: its class, or its text. Each kind answers for its own columns and statistics."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import pyarrow as pa
from pydantic import BaseModel

from hasy_lake.catalog.entries import DatasetEntry
from hasy_lake.errors import LakeError
from hasy_lake.lake.summaries import RawSummary, TextCounts

EXAMPLE_LINES = 8
"""The number of lines of each source that a card shows."""


class Tally(BaseModel):
    """What has been counted of some rows. Each kind of target fills only its own fields."""

    labels: Counter[int] = Counter()
    characters: Counter[str] = Counter()
    lengths: Counter[int] = Counter()

    @classmethod
    def total(cls, tallies: Iterable[Self]) -> Self:
        total = cls()
        for tally in tallies:
            for name, counts in tally:
                getattr(total, name).update(counts)
        return total

    @property
    def texts(self) -> TextCounts | None:
        """The counts of the texts as a summary stores them, or None if there were no texts."""
        if not self.lengths:
            return None
        return TextCounts(characters=dict(sorted(self.characters.items())), lengths=dict(sorted(self.lengths.items())))


@dataclass(frozen=True)
class Classes:
    """Each row has a `label`, which is the number of its class."""

    names: Sequence[str]

    column: ClassVar[str] = "label"
    """The published column. Corrections add the same with `suggested_` or `given_` before it."""
    stored_type: ClassVar[str] = "int32"
    """The Arrow type of that column before it is published."""
    named_columns: ClassVar[tuple[str, ...]] = ("label", "label_name")
    """The columns of the target that a key of the params may name, beside the carried ones."""
    hub_task: ClassVar[str] = "image-classification"
    drawn: ClassVar[str] = "by class"
    """How a split that keeps no writers or groups together is drawn, in the words of advice."""

    @property
    def described(self) -> str:
        return f"{len(self.names)} labels"

    def require_classes(self, user: str, dataset: str) -> None:
        """Fail unless the dataset has classes. `user` is what needs them, such as `a training`."""

    def labels_of(self, raw: pa.Table, numbers: Mapping[str, int]) -> list[int]:
        """Return the stored `label` of each raw row. `numbers` has the class number of each label as released."""
        return [numbers[label] for label in raw["label"].to_pylist()]

    def rows_by_label(self, source: RawSummary, numbers: Mapping[str, int]) -> Counter[int]:
        """Count a source's rows by their stored `label`. A label that `numbers` lacks is left out."""
        rows: Counter[int] = Counter()
        for label, number in numbers.items():
            rows[number] += source.labels[label]
        return rows

    def renumbered(self, numbers: Mapping[str, int]) -> list[int]:
        """Return what each stored `label` becomes among the classes that `numbers` has by name."""
        return [numbers[name] for name in self.names]

    def names_of(self, rows: pa.Table, column: str = "label") -> pa.ChunkedArray:
        """Return the target of each row as a person reads it. `column` may be one that corrections add."""
        return pa.array(self.names, pa.string()).take(rows[column])

    def tally(self, rows: pa.Table) -> Tally:
        return Tally(labels=Counter(rows["label"].to_pylist()))

    def example_keys(self, rows: pa.Table) -> pa.ChunkedArray:
        """Return a key for each row. A picture of samples shows the first row that has each key."""
        return rows["label"]

    def keys_in(self, tally: Tally) -> Iterable[int]:
        """Return the `example_keys` of the rows that were counted in `tally`."""
        return tally.labels


@dataclass(frozen=True)
class Texts:
    """Each row has a `text`. The members mean what they mean in `Classes`.

    Until it is published, each row also has the `label` 0, so that a split draws all the rows as one class.
    """

    column: ClassVar[str] = "text"
    stored_type: ClassVar[str] = "string"
    named_columns: ClassVar[tuple[str, ...]] = ()
    hub_task: ClassVar[str] = "image-to-text"
    drawn: ClassVar[str] = "anew"
    described: ClassVar[str] = "each with its text"

    def require_classes(self, user: str, dataset: str) -> None:
        fix = "Name a dataset of classes. `load_dataset` and `export --format pairs` hand lines to other tools."
        raise LakeError(f"{dataset} holds lines of text, and {user} needs classes on squares", fix)

    def labels_of(self, raw: pa.Table, numbers: Mapping[str, int]) -> list[int]:
        return [0] * len(raw)

    def rows_by_label(self, source: RawSummary, numbers: Mapping[str, int]) -> Counter[int]:
        return Counter({0: source.total_rows})

    def renumbered(self, numbers: Mapping[str, int]) -> list[int]:
        return [0]

    def names_of(self, rows: pa.Table, column: str = "text") -> pa.ChunkedArray:
        return rows[column]

    def tally(self, rows: pa.Table) -> Tally:
        texts = rows["text"].to_pylist()
        return Tally(characters=Counter("".join(texts)), lengths=Counter(map(len, texts)))

    def example_keys(self, rows: pa.Table) -> pa.ChunkedArray:
        # Rows that follow each other share a page and a hand, so the examples are spread over all the rows.
        count = min(len(rows), EXAMPLE_LINES)
        return pa.chunked_array([[place * count // len(rows) for place in range(len(rows))]], pa.int64())

    def keys_in(self, tally: Tally) -> Iterable[int]:
        return range(min(tally.lengths.total(), EXAMPLE_LINES))


Target = Classes | Texts


def of(spec: DatasetEntry, names: Sequence[str] = ()) -> Target:
    """Return a dataset's target. `names` are those of its classes, where they are known."""
    return Texts() if spec.height else Classes(names)
