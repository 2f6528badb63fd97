"""Guess: one model's guesses and features for every row of a dataset, and its doubt of each label."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Self

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.summaries import GuessSummary
from hasy_lake.lake.table import Table
from hasy_lake.models.finished import Finished
from hasy_lake.models.network import NetworkFile
from hasy_lake.models.runs import SavedModel
from hasy_lake.pipeline import results
from hasy_lake.pipeline.step import Input, Job, Step
from hasy_lake.steps.rows import open_rows, row_tables


@dataclass(frozen=True, eq=False)
class Guess(Step[Table[GuessSummary]]):
    """The guesses of one model for one dataset. The params list none: an audit or a command asks for them."""

    dataset: Dataset
    model: Finished
    is_own: bool
    """Whether the model was trained on this very build of the dataset."""
    is_in_lake: bool

    kind = "guess"
    in_build = False
    libraries = ("numpy", "pyarrow", "cv2", "onnxruntime")

    @classmethod
    def of(cls, lake: Lake, dataset: Dataset, model: Finished) -> Self:
        is_own = results.classifies(model, lake, dataset.name)
        return cls(f"{dataset.name}/{model.name}", dataset, model, is_own, model.location == lake.models(model.name))

    def settings(self) -> dict[str, Any]:
        spec = self.dataset.spec
        # A lake may be moved, so only a model outside it is named by its folder.
        folder = {} if self.is_in_lake else {"model": str(self.model.location)}
        return {"ink": spec.ink, "recipe": spec.recipe, "is_own": self.is_own, "network": self._network()} | folder

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        return row_tables(lake, self.dataset)

    def discovers(self, lake: Lake) -> Mapping[str, Input]:
        return {"model": self.model}

    def writes(self, lake: Lake) -> Table[GuessSummary]:
        return lake.guesses(self.dataset.name, self.model.name)

    def run(self, job: Job, output: Table[GuessSummary]) -> Contents:
        from hasy_lake.steps.guess.table import guess

        model = job.inputs.get("model", Finished)
        return guess(job.spark, open_rows(job.inputs), self.dataset, model, self.is_own, self._network(), output)

    def _network(self) -> NetworkFile | None:
        """Return the model's network, or None if it has none that can be run here."""
        run, _ = SavedModel(self.model.location).first()
        if not run.manifest.files:  # A baseline from scikit-learn saves no network.
            return None
        network = NetworkFile.of(run)
        has_keras = all(map(find_spec, ["keras", os.environ.get("KERAS_BACKEND", "tensorflow")]))
        # Another dataset's model has no predictions to fall back on, so its task fails and says what to install.
        return network if network.is_onnx or has_keras or not self.is_own else None
