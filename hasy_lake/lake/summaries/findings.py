"""The summaries of what models and the audit find in a dataset."""

from pydantic import Field

from hasy_lake.errors import DataWarning
from hasy_lake.lake.manifest import Stored, Summary
from hasy_lake.lake.summaries.datasets import TextCounts
from hasy_lake.params import TEXT_FLAWS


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
    misfit: int = Field(0, exclude_if=lambda value: not value)
    """The lines whose width does not fit the length of their text."""
    unseen_characters: int = Field(0, exclude_if=lambda value: not value)
    """The rows with a character that train lacks, or that is in only one fold."""
    rare_characters: int = Field(0, exclude_if=lambda value: not value)


class AuditSummary(Summary):
    """The summary of a dataset's audit."""

    rows: int
    ink: float | None = None
    """The mean amount of ink in the dataset's images, if they are squares."""
    classes: list[ClassSummary] = []
    components: dict[int, int] = {}
    """The number of principal components that it takes to explain each percentage of the pixels' variance."""
    counts: FindingCounts
    model: str | None = None
    """The name of the trained model that looked for wrong labels, if there was one."""
    judged: int = 0
    """The number of rows that `model` gave an opinion on."""
    doubted: int = Field(default_factory=lambda fields: fields["counts"].suspects)
    """The number of labels that `model` doubts. An audit of an earlier release listed no others as suspects."""
    judge: Judge | None = None
    balance: list[DataWarning] = []
    """Warnings of what keeps a model from being trained or scored fairly, such as a fold that lacks classes."""
    texts: TextCounts | None = Field(None, exclude_if=lambda value: value is None)
    """The characters and the lengths of a dataset of texts, which has no classes."""

    @property
    def format_version(self) -> int:
        return 3 if self.texts else 2

    @property
    def target_column(self) -> str:
        """The column that says what each of the audited images shows."""
        return "text" if self.texts else "label"

    @property
    def checked(self) -> dict[str, int]:
        """The counts of the flaws that were looked for, apart from the suspects."""
        unchecked = ("near_pairs", "conflicting_near_pairs", "leaked_near_pairs") if self.texts else TEXT_FLAWS
        return {name: count for name, count in self.counts if name not in (*unchecked, "suspects")}

    @property
    def distinct(self) -> int:
        """The number of different images."""
        return self.rows - self.counts.duplicated + self.counts.groups

    @property
    def imbalance(self) -> float:
        """The size of the largest class, divided by that of the smallest. Without classes, it is 1."""
        sizes = [class_summary.rows for class_summary in self.classes] or [1]
        return max(sizes) / min(sizes)
