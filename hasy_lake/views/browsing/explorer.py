"""A dataset together with what has been made from it, each part opened when it is first needed."""

from collections.abc import Mapping
from functools import cached_property, lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

from hasy_lake.audit.decisions import Decided, Decision, DecisionFile
from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location
from hasy_lake.views.browsing.answers import Answers, answers_for
from hasy_lake.views.browsing.conditions import meeting
from hasy_lake.views.browsing.dataset import OpenDataset
from hasy_lake.views.browsing.points import Map, maps_of

if TYPE_CHECKING:
    from hasy_lake.models.classifier import Classifier
    from hasy_lake.views.similar import Similar

Named = TypeVar("Named")


class Explorer:
    """One build of a dataset, with its models, its maps, and the decisions in its file of `corrections`."""

    def __init__(self, lake: Lake, name: str, corrections: Path) -> None:
        self.dataset = OpenDataset(lake, name)
        self.corrections = corrections
        self.meeting = lru_cache(8)(partial(meeting, self.dataset))
        """Marks the rows that meet a condition. It is asked again after each decision, and for each other facet."""
        self._classifiers: dict[str, Classifier] = {}
        self._decided = "", Decided()
        self._lock = Lock()

    @cached_property
    def models(self) -> dict[str, Answers]:
        return answers_for(self.dataset)

    @cached_property
    def maps(self) -> dict[str, Map]:
        return maps_of(self.dataset)

    def model(self, name: str) -> Answers:
        return self._named("model", self.models, name)

    def map(self, name: str) -> Map:
        return self._named("map", self.maps, name)

    def classifier(self, name: str) -> "Classifier":
        """Open a model's network. Of a training on several folds, that is the first fold's."""
        from hasy_lake.models.classifier import Classifier
        from hasy_lake.models.runs import SavedModel

        if name not in self._classifiers:
            self._classifiers[name] = Classifier.of(SavedModel(self.model(name).folder).first()[0])
        return self._classifiers[name]

    @cached_property
    def similar(self) -> "Similar":
        from hasy_lake.views.similar import Similar

        return Similar(self.dataset.lake, self.dataset.name)

    @cached_property
    def decision_file(self) -> DecisionFile:
        dataset = self.dataset
        positions = {id: position for position, id in enumerate(dataset.table["id"].to_pylist())}
        sources = dataset.rows.splits.summary.sources
        raw = {source: table for source in sources if (table := dataset.lake.raw(source).find())}
        values = dataset.table[dataset.target.column].to_pylist()
        return DecisionFile(self.corrections, positions, values, dataset.target, raw)

    def decided(self) -> Decided:
        """Return what the file of corrections says now."""
        with self._lock:
            if (marker := marker_of(self.corrections)) != self._decided[0]:
                self._decided = marker, self.decision_file.read()
            return self._decided[1]

    def decisions(self) -> dict[int, Decision]:
        """Return the decisions, or none if their file has a fault. That is reported elsewhere, and hides no image."""
        try:
            return self.decided().decisions
        except LakeError:
            return {}

    def _named(self, kind: str, known: Mapping[str, Named], name: str) -> Named:
        if name not in known:
            raise LakeError(f"this build of `{self.dataset.name}` has no {kind} `{name}`", "Choose another.")
        return known[name]


def marker_of(file: Path) -> str:
    """Return a text that changes when a file is written. It is empty if there is no such file."""
    try:
        return "-".join(map(str, Location(str(file)).change_marker()))
    except FileNotFoundError:
        return ""
