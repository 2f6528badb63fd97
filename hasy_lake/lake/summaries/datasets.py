"""The summaries of a dataset's normalized, split and published tables."""

from pydantic import Field

from hasy_lake.catalog.entries import About, DatasetEntry
from hasy_lake.errors import DataWarning
from hasy_lake.lake.manifest import Stored, Summary
from hasy_lake.lake.summaries.sources import LabellingModel, RecordCounts, RowsSummary, SourceCopy
from hasy_lake.params import Ink


class NormalizedSource(Stored):
    """What one source contributes to a dataset's normalized table."""

    labels: dict[int, int]
    """The number of rows with each of the dataset's labels."""
    writers: dict[str, int]
    """The number of rows by each writer, under the writer's published pseudonym."""
    splits: dict[str, int]
    """The number of rows in each split that the source states."""
    folds: dict[int, int]
    """The number of rows in each fold that the source states."""
    warnings: list[DataWarning] = Field([], alias="doubts")
    left_out: int = 0
    """The number of rows that are left out because the dataset takes their class from an earlier source alone."""
    stated: list[str] = Field([], exclude_if=lambda value: not value)
    """Those of the table's `stated` columns that this source has. The others are null in its rows."""


class PixelsReference(Stored):
    """One version of another dataset's normalized table, named by that dataset and the table's digest."""

    dataset: str
    digest: str


class NormalizedSummary(RowsSummary):
    """The summary of a dataset's normalized table."""

    size: int
    """The height of every image in pixels, and its width too unless it is a line."""
    names: list[str]
    """The name of each class, indexed by label. A dataset of texts has none, and gives every row the label 0."""
    symbol_ids: list[int | None]
    """In a dataset of symbols, each class's number in `symbols.csv`, indexed by label."""
    languages: list[str]
    """In a dataset that is labelled by language and digit, the languages in order: a label is 10 * language + digit."""
    sources: dict[str, NormalizedSource]
    columns: dict[str, str] = {}
    """The Arrow type of each column that is carried over from the sources."""
    unicode: list[str | None] = []
    """In a dataset of symbols, each class as a Unicode character, indexed by label."""
    packages: list[str | None] = []
    """In a dataset of symbols, the LaTeX package that defines each class, indexed by label."""
    pixels_in: PixelsReference | None = None
    """The table that holds the pixels, for a dataset that is cut from another and so has no shards of its own."""

    @property
    def total_rows(self) -> int:
        return 0 if self.pixels_in else sum(sum(source.labels.values()) for source in self.sources.values())


class SplitSource(Stored):
    """How one source's rows were split. An assignment is a split or a fold: `train`, `test`, `fold-1` and so on."""

    method: str
    """The rule that assigned the rows, such as `official` or `by writer`."""
    rows: dict[str, int]
    """The number of rows in each assignment."""
    leaked: dict[str, int]
    """The number of rows in each assignment that have an identical image in another assignment."""
    duplicated: int
    """The number of rows whose image occurs more than once."""


class Curated(Stored):
    """What curation (the keys `where`, `classes`, `drop` and their like) has made of a dataset."""

    names: list[str]
    """The name of each class after curation, indexed by label."""
    columns: dict[str, str]
    """The Arrow type of each carried column after curation."""
    renumbered: bool
    """Whether the classes were numbered anew, here or in a dataset that this one is cut from."""
    rows_before: int
    """The number of rows that curation started from."""
    removed: dict[str, int] = {}
    """The number of rows that each key removed, such as `where` or `drop: blank`."""
    corrected: int = 0
    """The number of rows to which the corrections file gave a label."""
    pinned: int = Field(0, exclude_if=lambda value: not value)
    """The number of rows that `split.pin` names."""
    warnings: list[str] = []


class SplitSummary(Summary):
    """The summary of a dataset's split table."""

    sources: dict[str, SplitSource]
    curated: Curated | None = None
    """The result of curation, or None if the dataset is not curated."""

    @property
    def total_rows(self) -> int:
        return sum(sum(source.rows.values()) for source in self.sources.values())


class TextCounts(Stored):
    """What some rows' texts are made of. A character is one of Unicode's code points."""

    characters: dict[str, int]
    """How often each character occurs."""
    lengths: dict[int, int]
    """The number of rows whose text has each number of characters."""


class PublishedSource(Stored):
    """What a dataset's card says of one source. Fields that `RawSummary` also has are copied from there."""

    about: About
    language: str | None
    ink: Ink
    copy_read: SourceCopy
    counts: RecordCounts = Field(alias="accounts")
    split: SplitSource
    expected_rows: int | None
    """The number of samples that the catalogue states for the whole collection."""
    partial: bool
    """Whether the user declared that this copy holds only a part of the collection."""
    resplit: bool
    """Whether the user had the source's own split set aside, and a new one drawn."""
    max_rejected: float
    """The share of rejected samples that the user allowed."""
    own_address: bool
    """Whether the source was downloaded from a `url` that the user gave."""
    format: str = ""
    fit_ink: bool = False
    has_strokes: bool = False
    full_size: float = 32
    left_out: int = 0
    """The number of rows that are left out because the dataset takes their class from an earlier source alone."""
    has_official_split: bool = True
    """Whether the catalogue vouches that a split which the files state is that of the collection's makers."""
    renamed: dict[str, str | None] = {}
    labelled_by: LabellingModel | None = Field(None, exclude_if=lambda value: value is None)
    model_labels: int = Field(0, exclude_if=lambda value: not value)
    """The number of the dataset's rows whose label came from `labelled_by`."""
    reviewed: int = Field(0, exclude_if=lambda value: not value)
    """The number of those rows that a file of corrections names, to keep the label or to change it."""
    texts: TextCounts | None = Field(None, exclude_if=lambda value: value is None)
    """What the texts of the dataset's rows from this source are made of, if it has texts."""


class CorrectionsSummary(Stored):
    """The file of label corrections whose suggestions a dataset publishes."""

    credit: str
    sha256: str
    """The file's checksum. It is empty if a source is private, since the file may hold the names of its rows."""


class Cut(Stored):
    """The curation of one dataset, in the chain of `from` that leads to the published dataset."""

    name: str
    parent: str | None
    """The dataset that it is cut from, or several as in `urdu and mnist`."""
    rows_before: int
    changes: list[tuple[str, str, int]]
    """For each key of the curation: the key, its setting as text, and the number of rows that it removed."""


class PublishedSummary(RowsSummary):
    """The summary of a published dataset. It holds everything that the dataset's card is written from."""

    name: str
    spec: DatasetEntry
    """The dataset's entry in the catalogue, with the user's settings laid over it."""
    seed: int
    test_share: float
    stable: bool = Field(False, exclude_if=lambda value: not value)
    names: list[str]
    """The name of each class, indexed by label."""
    sources: dict[str, PublishedSource]
    withheld: list[str] = []
    """The sources that were built, and that this release leaves out because of their terms."""
    corrections: CorrectionsSummary | None = Field(None, exclude_if=lambda value: value is None)
    carried: dict[str, str] = {}
    """The Arrow type of each published column that not every dataset has."""
    cuts: list[Cut] = []
    """The curations that led to this dataset, the earliest first."""
    class_rows: dict[str, dict[int, int]] = {}
    """The number of rows, by source and then by label."""
    missing_classes: dict[str, list[int]] = Field({}, exclude_if=lambda value: not value)
    """The labels that train, test or a fold lacks, although their classes have enough rows to be there."""

    @property
    def total_rows(self) -> int:
        return sum(sum(source.split.rows.values()) for source in self.sources.values())
