"""The summaries of a source's downloads and of its raw table."""

from pydantic import Field

from hasy_lake.catalog.entries import About
from hasy_lake.errors import DataWarning
from hasy_lake.lake.manifest import Stored, Summary
from hasy_lake.params import Ink


class InputFile(Stored):
    """One of the files that a source was downloaded as, or read from."""

    name: str
    bytes: int
    sha256: str


class FetchSummary(Summary):
    """The summary of a source's downloads."""

    files: list[InputFile]


class RecordCounts(Stored):
    """What became of a source's records. They add up: read = kept + rejected + ignored."""

    read: int
    kept: int
    rejected: int
    """Samples that could not be used, such as a damaged image."""
    ignored: int
    """Files and rows that are not meant to be samples, such as a README."""


class SourceCopy(Stored):
    """The files that a source was read from. Two people's copies of one collection may differ."""

    digest: str
    """A hash that is the same for two copies with the same files."""
    file_count: int
    files: list[InputFile]
    """The list is empty if there are many files, or if their names are private."""
    official: bool
    """Whether every file has the checksum of one that the collection's makers released."""
    repack: bool = False
    """Whether the files are somebody else's re-pack of the collection, which the catalogue knows."""
    by_rows: bool = Field(False, exclude_if=lambda value: not value)
    """Whether `digest` is a hash of the rows. The files' checksums would confirm a guess at a private name in them."""


class LabellingModel(Stored):
    """The model that gave a source its labels."""

    model: str
    """The name of its architecture."""
    sha256: str
    """The checksum of its network's file."""
    classes: list[str]
    """Every label that it can give, as the source's `rename` leaves them."""
    datasets: list[str]
    """The dataset that it was trained on, and those of the models that it builds on. Format version 1 names none."""
    sources: list[About]
    """The sources of those datasets, whose terms may bear on the labels."""


class RowsSummary(Summary):
    """The summary of a table of samples, whose columns depend on what its sources state."""

    stated: list[str] = Field([], exclude_if=lambda value: not value)
    """The columns that only some sources state, such as `page` and `text`, and that this table has."""

    @property
    def format_version(self) -> int:
        return 3 if self.stated else 2


class RawSummary(RowsSummary):
    """The summary of a source's raw table, which ingest writes."""

    format: str
    ink: Ink
    """Whether the source's ink is dark or light."""
    transposed: bool
    """Whether the source stores its images with rows and columns swapped."""
    fit_ink: bool = False
    """Whether normalizing crops each image to its ink and brings it to full contrast, whatever the recipe."""
    has_strokes: bool = False
    """Whether the samples are pen strokes, from which the images are drawn."""
    hides_names: bool
    """Whether the source is private: its file names may describe a person, and so are never published."""
    copy_read: SourceCopy
    counts: RecordCounts = Field(alias="accounts")
    labels: dict[str, int]
    """The number of rows with each label."""
    classes: dict[str, str]
    """The name of each label, in the source's own order, if the source lists its classes."""
    splits: dict[str, int]
    """The number of rows in each split that the source states."""
    folds: dict[int, int]
    """The number of rows in each fold that the source states."""
    writers: dict[str, int]
    """The number of rows by each writer, in the order of each writer's first id."""
    first_ids: dict[str, str] = {}
    """In a private source, each writer's first id. It stands for the writer where a split is drawn by writer."""
    full_size: float = 32
    """The extent, in the strokes' own units, from which a drawing fills its image."""
    understood: list[str] = []
    """Phrases that tell the user how the files were read. The log and the report show them."""
    warnings: list[DataWarning] = Field([], alias="doubts")
    growth_warning: DataWarning | None = Field(None, exclude_if=lambda value: value is None)
    """A warning that a new batch may change the ids. It is shown only if a dataset with a stable split uses them."""
    columns: dict[str, str] = {}
    """The Arrow type of each of the source's own columns that is carried into datasets."""
    renamed: dict[str, str | None] = {}
    """The new name of each label that the user's `rename` changed, or None if `rename` left that label out."""
    labelled_by: LabellingModel | None = Field(None, exclude_if=lambda value: value is None)

    @property
    def total_rows(self) -> int:
        return self.counts.kept
