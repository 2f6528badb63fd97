"""What each table's manifest says of the table as a whole, so that later steps need not scan it."""

from pydantic import Field

from hasy_lake.catalog.entries import About, DatasetEntry
from hasy_lake.errors import Doubt
from hasy_lake.lake.manifest import Stored, Summary
from hasy_lake.params import Ink


class InputFile(Stored):
    name: str
    bytes: int
    sha256: str


class FetchSummary(Summary):
    files: list[InputFile]


class RecordCounts(Stored):
    """read = kept + rejected + ignored."""

    read: int
    kept: int
    rejected: int
    ignored: int


class Copy(Stored):
    """Which files a source was read from."""

    digest: str
    file_count: int
    files: list[InputFile]
    """Empty if there are many, or their names are private."""
    official: bool


class RawSummary(Summary):
    format: str
    ink: Ink
    transposed: bool
    hides_names: bool
    copy_read: Copy
    counts: RecordCounts = Field(alias="accounts")
    labels: dict[str, int]
    classes: dict[str, str]
    """The name of each label in the source's own order, if it lists them."""
    splits: dict[str, int]
    folds: dict[int, int]
    writers: dict[str, int]
    """Rows per writer, in the order of each writer's first id."""
    full_size: float = 32
    """The extent from which a drawing fills its image."""
    understood: list[str] = []
    doubts: list[Doubt] = []

    @property
    def total_rows(self) -> int:
        return self.counts.kept


class NormalizedSource(Stored):
    labels: dict[int, int]
    writers: dict[str, int]
    splits: dict[str, int]
    folds: dict[int, int]
    doubts: list[Doubt] = []


class NormalizedSummary(Summary):
    size: int
    names: list[str]
    symbol_ids: list[int | None]
    languages: list[str]
    sources: dict[str, NormalizedSource]

    @property
    def total_rows(self) -> int:
        return sum(sum(source.labels.values()) for source in self.sources.values())


class SplitSource(Stored):
    method: str
    rows: dict[str, int]
    """By assignment: `train`, `test`, or `fold-1` and so on."""
    leaked: dict[str, int]
    duplicated: int


class SplitSummary(Summary):
    sources: dict[str, SplitSource]

    @property
    def total_rows(self) -> int:
        return sum(sum(source.rows.values()) for source in self.sources.values())


class PublishedSource(Stored):
    about: About
    language: str | None
    ink: Ink
    copy_read: Copy
    counts: RecordCounts = Field(alias="accounts")
    split: SplitSource
    expected_rows: int | None
    partial: bool
    resplit: bool
    max_rejected: float
    own_address: bool


class CorrectionsSummary(Stored):
    credit: str
    sha256: str


class PublishedSummary(Summary):
    """All that the card is written from."""

    name: str
    spec: DatasetEntry
    seed: int
    test_share: float
    names: list[str]
    sources: dict[str, PublishedSource]
    withheld: list[str] = []
    """Sources that were built, and are left out of this release for their terms."""
    corrections: CorrectionsSummary | None = Field(None, exclude_if=lambda value: value is None)

    @property
    def total_rows(self) -> int:
        return sum(sum(source.split.rows.values()) for source in self.sources.values())


class ClassSummary(Stored):
    label: int
    name: str
    rows: int
    ink: float


class Counts(Stored):
    """Of rows, unless the name says groups, pairs or writers. A group is the rows that have one image."""

    groups: int
    duplicated: int
    conflicting_groups: int
    conflicting: int
    leaked_groups: int
    leaked: int
    leaked_test: int
    groups_across_sources: int
    near_pairs: int
    conflicting_near_pairs: int
    leaked_near_pairs: int
    writers: int
    shared_writers: int
    blank: int
    suspects: int


class AuditSummary(Summary):
    rows: int
    ink: float
    classes: list[ClassSummary]
    components: dict[int, int]
    """By the percentage of the variance that they explain."""
    counts: Counts
    model: str | None
    judged: int
    """The rows that `model` made a prediction for."""

    @property
    def distinct(self) -> int:
        return self.rows - self.counts.duplicated + self.counts.groups

    @property
    def imbalance(self) -> float:
        sizes = [each.rows for each in self.classes]
        return max(sizes) / min(sizes)
