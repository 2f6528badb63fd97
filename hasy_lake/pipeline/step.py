"""What a step declares. The runner alone knows order, skipping, locking, committing, timing and blame."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.lake.layout import Lake
from hasy_lake.lake.manifest import Contents, Provenance
from hasy_lake.pipeline.project import Project
from hasy_lake.storage import Location

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Input(Protocol):
    @property
    def location(self) -> Location | None: ...
    def digest(self) -> str: ...


class Output(Input, Protocol):
    """A `Table`, or `Documents`."""

    def made_from(self) -> Provenance | None: ...
    def damaged(self) -> dict[str, str]: ...
    def commit(self, contents: Contents, provenance: Provenance) -> None: ...
    def sweep(self) -> None: ...


class Job(Protocol):
    """What the runner lends to a step's work."""

    @property
    def spark(self) -> "SparkSession": ...
    @property
    def provenance(self) -> Provenance: ...
    @property
    def reads(self) -> Mapping[str, Input]:
        """The very inputs that the provenance was taken from."""

    def staleness(self, output: Output) -> str | None:
        """Why another step's output, or anything before it, is not current."""

    def make(self, step: "Step") -> None:
        """Bring a part of the work up to date, such as one fold of a training."""


@dataclass(frozen=True, eq=False)
class Step(ABC):
    """One step for one source, dataset, training or map. Its code is whatever its module imports."""

    lake: Lake
    name: str

    kind: ClassVar[str]
    """The step's name, which is also its job's and its DVC stage's."""
    section: ClassVar[str] = ""
    """The key of the params file under which `name` stands."""
    in_build: ClassVar[bool] = True
    needs_lock: ClassVar[bool] = True
    """False for a long step that writes no table of the lake's. It runs alone, and keeps no build waiting."""
    needs_spark: ClassVar[bool] = True
    always_runs: ClassVar[bool] = False

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        """One for each thing in the project that it runs over."""
        return ()

    @abstractmethod
    def writes(self) -> Output: ...

    @abstractmethod
    def run(self, job: Job) -> Contents: ...

    def settings(self) -> dict[str, Any]:
        return {}

    def reads(self) -> Mapping[str, Input]:
        """An input that lies within another step's output makes that step come first."""
        return {}

    def finds(self) -> Mapping[str, str]:
        """The digests of what it uses if it is there, and does not wait for."""
        return {}

    def gates(self) -> Sequence[Output]:
        """Outputs that must be current, and pass their checks, before this step replaces its own."""
        return ()

    def check(self) -> None:  # noqa: B027
        """Refuse the result, or warn of it. It is called for a new result and for a current one alike."""

    def plugins(self) -> Sequence[str]:
        """Modules that it runs and that are chosen by a setting, so that no import names them."""
        return ()

    @property
    def is_silent(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@dataclass(frozen=True, eq=False)
class SourceStep(Step):
    source: Source

    section = "sources"

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [cls(project.lake, name, source) for name, source in project.sources.items()]


@dataclass(frozen=True, eq=False)
class DatasetStep(Step):
    dataset: Dataset

    section = "datasets"

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [cls(project.lake, name, dataset) for name, dataset in project.datasets.items()]
