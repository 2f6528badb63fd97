"""What a step declares, and what it is given to work with.

A step holds no lake. It is shown one only to say what it reads and writes there, and `run` then gets exactly those
inputs and that output. So it cannot use a table that its fingerprint leaves out.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, Self, TypeVar

from hasy_lake.catalog.resolve import Dataset, Source
from hasy_lake.lake.manifest import Contents, Provenance, S
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.table import Table
from hasy_lake.pipeline.project import Project
from hasy_lake.storage import Location

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Input(Protocol):
    """Anything that a step reads: a table, a user's files, a published dataset or a model."""

    @property
    def location(self) -> Location | None: ...
    def digest(self) -> str: ...


class Output(Input, Protocol):
    """What a step writes: a `Table`, or `Documents`."""

    def made_from(self) -> Provenance | None: ...
    def damaged(self) -> dict[str, str]: ...
    def commit(self, contents: Contents, provenance: Provenance) -> None: ...
    def sweep(self) -> None: ...


In = TypeVar("In")
Out = TypeVar("Out", bound=Output)


@dataclass(frozen=True)
class Inputs:
    """The inputs that a step declared, by the names that it gave them. Its provenance was taken from these."""

    declared: Mapping[str, Input]

    def __contains__(self, name: str) -> bool:
        return name in self.declared

    def get(self, name: str, kind: type[In]) -> In:
        found = self.declared[name]
        assert isinstance(found, kind), f"the input `{name}` is no {kind.__name__}"
        return found

    def optional(self, name: str, kind: type[In]) -> In | None:
        return self.get(name, kind) if name in self else None

    def under(self, prefix: str) -> "Inputs":
        """Return the inputs that are named `PREFIX/NAME`, each as `NAME`."""
        parts = ((name.partition("/"), found) for name, found in self.declared.items())
        return Inputs({name: found for (start, _, name), found in parts if start == prefix})

    def table(self, name: str, summary_type: type[S]) -> Snapshot[S]:
        table = self.get(name, Table)
        assert table.summary_type is summary_type, f"the table `{name}` has no {summary_type.__name__}"
        return table.open()


class Job(Protocol):
    """What the runner lends to a step while it runs."""

    @property
    def spark(self) -> "SparkSession": ...
    @property
    def provenance(self) -> Provenance: ...
    @property
    def inputs(self) -> Inputs: ...
    @property
    def scratch(self) -> Path:
        """A folder on this machine for unfinished work."""

    def staleness(self, kind: str, name: str) -> str | None:
        """Return the reason why another step, or one before it, is not current."""

    def make(self, step: "AnyStep") -> None:
        """Bring a part of the work up to date, such as one fold of a training."""

    def provenance_if_stale(self, step: "AnyStep") -> Provenance | None:
        """Return the provenance with which a task is to commit a part of the work, or None if that part is current."""


@dataclass(frozen=True, eq=False)
class Step(ABC, Generic[Out]):
    """One step for one source, dataset, training or map. Its code is whatever its module imports."""

    name: str

    kind: ClassVar[str]
    """The step's name, which is also the name of its job and of its DVC stage."""
    section: ClassVar[str] = ""
    """The key of the params file under which `name` stands."""
    in_build: ClassVar[bool] = True
    needs_lock: ClassVar[bool] = True
    """A long step that writes none of the lake's tables needs no lock, so it keeps no build waiting. It runs alone."""
    needs_spark: ClassVar[bool] = True
    always_runs: ClassVar[bool] = False
    libraries: ClassVar[Collection[str] | None] = None
    """The libraries whose versions bear on the result. By default, those are all that its code imports."""

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        """Make a step for each thing in the project that this kind of step runs over."""
        return ()

    def settings(self) -> dict[str, Any]:
        """Return every value from the params or the catalogue that bears on the result."""
        return {}

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        """Name the step's inputs. If another step writes one of them, that step comes first."""
        return {}

    def discovers(self, lake: Lake) -> Mapping[str, Input]:
        """Name the inputs that the step uses because they are there. It does not ask for them to be made."""
        return {}

    def follows(self, other: "AnyStep") -> bool:
        """Say whether `other` may make something that this step discovers, and so goes first when both are run."""
        return False

    def prepared_by(self, lake: Lake) -> Sequence["AnyStep"]:
        """Make the steps that write an input which this step discovers. The runner brings them up to date first.

        What they are depends on what the lake holds, such as its best model, so the params cannot list them.
        """
        return ()

    def gates(self, lake: Lake) -> Sequence[Output]:
        """Name the outputs that must be current, and pass their checks, before this step replaces its own."""
        return ()

    @abstractmethod
    def writes(self, lake: Lake) -> Out: ...

    @abstractmethod
    def run(self, job: Job, output: Out) -> Contents:
        """Do the work, and return what the runner is to commit."""

    def check(self, output: Out) -> None:
        """Refuse the result, or warn of it. The runner calls this for a new result and for a current one alike."""

    def plugins(self) -> Sequence[str]:
        """Name the modules that a setting chooses for the step. No import leads to them."""
        return ()

    @property
    def is_silent(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


AnyStep = Step[Any]


@dataclass(frozen=True, eq=False)
class SourceStep(Step[Out]):
    source: Source

    section = "sources"


@dataclass(frozen=True, eq=False)
class DatasetStep(Step[Out]):
    dataset: Dataset

    section = "datasets"

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        return [cls(name, dataset) for name, dataset in project.datasets.items()]
