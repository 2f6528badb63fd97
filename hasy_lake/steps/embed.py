"""Embed: a dataset's images as the points of a map. It needs no Spark."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from hasy_lake.lake.documents import Documents
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.paths import Lake
from hasy_lake.models.finished import map_at
from hasy_lake.models.guesses import FeatureStore
from hasy_lake.models.runs import SavedModel
from hasy_lake.params import EmbedParams
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.step import Input, Job, Step
from hasy_lake.releases.locate import Published
from hasy_lake.storage import Location


@dataclass(frozen=True, eq=False)
class Embed(Step[Documents]):
    """One entry under `embed` in the params, or one `hasy-lake embed` command."""

    params: EmbedParams
    dataset: Published
    out: Location
    models: Sequence[SavedModel]

    kind = section = "embed"
    in_build = needs_lock = needs_spark = False

    @classmethod
    def over(cls, project: Project) -> Iterable[Self]:
        for name, params in project.params.embed.items():
            models = [SavedModel(Location.parse(model, project.folder)) for model in params.models]
            yield cls(name, params, project.dataset(params.dataset), project.lake.maps(name), models)

    def settings(self) -> dict[str, Any]:
        return self.params.model_dump(exclude={"dataset"})

    def reads(self, lake: Lake) -> Mapping[str, Input]:
        models = {f"model {typed}": model for typed, model in zip(self.params.models, self.models, strict=True)}
        return {"dataset": self.dataset, **models}

    def discovers(self, lake: Lake) -> Mapping[str, Input]:
        if not self.models:
            return {}
        # Only a dataset that is named by its name in the lake has tables of guesses.
        guessers = lake.guessers(self.dataset.text) if self.dataset.location else []
        return {"features": FeatureStore([lake.guesses(self.dataset.text, model) for model in guessers])}

    def writes(self, lake: Lake) -> Documents:
        return map_at(self.out)

    def run(self, job: Job, output: Documents) -> Contents:
        from hasy_lake.maps.embed import embed

        store = job.inputs.optional("features", FeatureStore) or FeatureStore([])
        return embed(self.dataset.open().require_classes("a map"), self.params, output.folder, self.models, store)
