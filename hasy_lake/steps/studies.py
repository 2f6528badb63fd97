"""The entries of `train` and `embed` in params.yaml, as jobs. They read finished datasets, and need no Spark."""

from collections.abc import Mapping, Sequence

from hasy_lake.lake.code import code_digest
from hasy_lake.lake.table import Provenance
from hasy_lake.releases.locate import locate
from hasy_lake.releases.version import Version
from hasy_lake.steps.project import Named, Project, pick
from hasy_lake.storage import Location


def plans(project: Project) -> dict[tuple[str, str], Provenance]:
    """DVC follows these stages' settings by itself. It cannot see their code, or the models that they use."""

    def plan(models: Sequence[str | None], *code: str) -> Provenance:
        files = {model: Location.parse(model, project.folder) / "metrics.json" for model in models if model}
        inputs = {model: file.sha256() for model, file in files.items() if file.exists()}
        return Provenance(settings={}, inputs=inputs, code=code_digest(*code))

    listed = {"sources": list(project.sources), "datasets": list(project.datasets)}
    return (
        {("report", "all"): Provenance(settings=listed, inputs={}, code=code_digest("report"))}
        | {("train", name): plan([entry.base], "training") for name, entry in project.params.train.items()}
        | {("embed", name): plan(entry.models, "maps", "imaging") for name, entry in project.params.embed.items()}
    )


def train(project: Project, names: Sequence[str] | None) -> None:
    from hasy_lake.training.train import train

    for name, settings in _entries("train", project.params.train, names):
        base = Location.parse(settings.base, project.folder) if settings.base else None
        train(_dataset(project, settings.dataset), settings, project.lake.models(name), base)


def embed(project: Project, names: Sequence[str] | None) -> None:
    from hasy_lake.maps.embed import embed

    for name, settings in _entries("embed", project.params.embed, names):
        models = [Location.parse(model, project.folder) for model in settings.models]
        embed(_dataset(project, settings.dataset), settings, project.lake.maps(name), models)


def _entries(kind: str, listed: Mapping[str, Named], names: Sequence[str] | None) -> list[tuple[str, Named]]:
    return pick(kind, {name: (name, entry) for name, entry in listed.items()}, names)


def _dataset(project: Project, text: str) -> Version:
    return locate(text, lambda: project.lake)
