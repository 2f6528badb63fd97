"""What each table's manifest says of the table as a whole, so that later steps need not scan it."""

from pydantic import Field

from hasy_lake.catalog.entries import About, DatasetEntry
from hasy_lake.errors import DataWarning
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
    repack: bool = False
    """It is a copy that the catalogue knows, and not the makers' own."""
    by_rows: bool = Field(False, exclude_if=lambda value: not value)
    """The digest is of the rows and not of the files, whose checksums would confirm a guess at a name in them."""


class RawSummary(Summary):
    format: str
    ink: Ink
    transposed: bool
    fit_ink: bool = False
    has_strokes: bool = False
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
    first_ids: dict[str, str] = {}
    """In a private source, each writer's first id. It stands for the writer where a split is drawn by writer."""
    full_size: float = 32
    """The extent from which a drawing fills its image."""
    understood: list[str] = []
    warnings: list[DataWarning] = Field([], alias="doubts")
    columns: dict[str, str] = {}
    """The type of each that is carried along."""
    renamed: dict[str, str | None] = {}

    @property
    def total_rows(self) -> int:
        return self.counts.kept


class NormalizedSource(Stored):
    labels: dict[int, int]
    writers: dict[str, int]
    splits: dict[str, int]
    folds: dict[int, int]
    warnings: list[DataWarning] = Field([], alias="doubts")
    left_out: int = 0
    """Rows of classes that the dataset takes from its earlier sources alone."""


class Pointer(Stored):
    dataset: str
    digest: str


class NormalizedSummary(Summary):
    size: int
    names: list[str]
    symbol_ids: list[int | None]
    languages: list[str]
    sources: dict[str, NormalizedSource]
    columns: dict[str, str] = {}
    unicode: list[str | None] = []
    packages: list[str | None] = []
    """This and `unicode` are by label, in a dataset of symbols."""
    pixels_in: Pointer | None = None
    """A dataset that is cut from another has no shards of its own."""

    @property
    def total_rows(self) -> int:
        return 0 if self.pixels_in else sum(sum(source.labels.values()) for source in self.sources.values())


class SplitSource(Stored):
    method: str
    rows: dict[str, int]
    """By assignment: `train`, `test`, or `fold-1` and so on."""
    leaked: dict[str, int]
    duplicated: int


class Curated(Stored):
    names: list[str]
    columns: dict[str, str]
    renumbered: bool
    rows_before: int
    removed: dict[str, int] = {}
    """Rows, by the key that removed them."""
    corrected: int = 0
    warnings: list[str] = []


class SplitSummary(Summary):
    sources: dict[str, SplitSource]
    curated: Curated | None = None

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
    format: str = ""
    fit_ink: bool = False
    has_strokes: bool = False
    full_size: float = 32
    left_out: int = 0
    has_official_split: bool = True
    renamed: dict[str, str | None] = {}


class CorrectionsSummary(Stored):
    credit: str
    sha256: str
    """Empty if a source is private, since the file may hold its rows' names."""


class Cut(Stored):
    """One curated dataset, in the line that leads to a published one."""

    name: str
    parent: str | None
    rows_before: int
    changes: list[tuple[str, str, int]]
    """Each key with its setting, and the rows that it removed."""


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
    carried: dict[str, str] = {}
    """The type of each column that not every dataset has."""
    cuts: list[Cut] = []
    class_rows: dict[str, dict[int, int]] = {}
    """By source, then by label."""
    missing_classes: dict[str, list[int]] = Field({}, exclude_if=lambda value: not value)
    """The labels that train, test or a fold lacks, although they have rows enough."""

    @property
    def total_rows(self) -> int:
        return sum(sum(source.split.rows.values()) for source in self.sources.values())


class ClassSummary(Stored):
    label: int
    name: str
    rows: int
    ink: float


class FindingCounts(Stored):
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
    counts: FindingCounts
    model: str | None
    judged: int
    """The rows that `model` gave an opinion on."""
    balance: list[DataWarning] = []
    """What keeps a model from being trained or scored fairly, such as a fold that lacks classes."""

    @property
    def distinct(self) -> int:
        return self.rows - self.counts.duplicated + self.counts.groups

    @property
    def imbalance(self) -> float:
        sizes = [each.rows for each in self.classes]
        return max(sizes) / min(sizes)
