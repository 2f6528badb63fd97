"""What each table's manifest says of the table as a whole, so that later steps need not scan it."""

from pydantic import Field

from hasy_lake.catalog.entries import About, DatasetEntry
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
    """The height and width of every image, in pixels."""
    names: list[str]
    """The name of each class, indexed by label."""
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


class Judge(Stored):
    """What is known of a model as a judge of one dataset's labels."""

    dataset: str
    """The dataset that the model was trained on."""
    is_own: bool
    """Whether that is the very build of the dataset that it judges."""
    accuracy: float
    """Its accuracy on the test rows of the dataset that it was trained on."""
    test_rows: int
    new_rows: int
    """For a model of another dataset, the judged rows whose images it was not trained on."""
    agreement: float | None
    """The share of the new rows whose label is its first guess, or None if no row is new."""
    runs_network: bool
    """Whether its network was run. If not, only its test rows were judged, by their saved predictions."""
    classes: int
    """The number of the dataset's classes that it knows."""
    unknown_classes: list[str]
    """The classes that have rows, and that it does not know. Their rows are not judged."""


class GuessSummary(Summary):
    """The summary of one model's guesses for a dataset."""

    model: str
    """The name of the training's folder."""
    judge: Judge
    rows: int
    judged: int
    """The number of rows that have a doubt."""
    doubted: int
    """The number of rows for which another class is at least twice as likely as the label."""
    network: str | None
    """The SHA-256 of the network's file, or None if no network was run, and the table has no features."""
    is_converted: bool
    """Whether the images had to be brought to the size, ink or recipe that the network takes."""

    @property
    def total_rows(self) -> int:
        return self.rows


class ClassSummary(Stored):
    """One class, as the audit found it."""

    label: int
    name: str
    rows: int
    ink: float
    """The mean amount of ink in the class's images."""


class FindingCounts(Stored):
    """How much of each flaw the audit found.

    A field counts rows, unless its name says groups, pairs or writers. A group is two or more rows with identical
    images. A near pair is two images that are nearly identical.
    """

    groups: int
    duplicated: int
    """The rows that are in any group."""
    conflicting_groups: int
    conflicting: int
    """The rows in groups that have more than one label."""
    leaked_groups: int
    leaked: int
    """The rows in groups that span more than one split or fold."""
    leaked_test: int
    """The leaked rows that are in the test split."""
    groups_across_sources: int
    near_pairs: int
    conflicting_near_pairs: int
    leaked_near_pairs: int
    writers: int
    shared_writers: int
    """The writers who have rows in more than one split or fold."""
    blank: int
    suspects: int
    """The length of the list of suspects, which goes on past the labels that the model doubts."""


class AuditSummary(Summary):
    """The summary of a dataset's audit."""

    rows: int
    ink: float
    """The mean amount of ink in the dataset's images."""
    classes: list[ClassSummary]
    components: dict[int, int]
    """The number of principal components that it takes to explain each percentage of the pixels' variance."""
    counts: FindingCounts
    model: str | None
    """The name of the trained model that looked for wrong labels, if there was one."""
    judged: int
    """The number of rows that `model` gave an opinion on."""
    doubted: int = Field(default_factory=lambda fields: fields["counts"].suspects)
    """The number of labels that `model` doubts. An audit of an earlier release listed no others as suspects."""
    judge: Judge | None = None
    balance: list[DataWarning] = []
    """Warnings of what keeps a model from being trained or scored fairly, such as a fold that lacks classes."""

    @property
    def distinct(self) -> int:
        """The number of different images."""
        return self.rows - self.counts.duplicated + self.counts.groups

    @property
    def imbalance(self) -> float:
        """The size of the largest class, divided by that of the smallest."""
        sizes = [class_summary.rows for class_summary in self.classes]
        return max(sizes) / min(sizes)
