"""The command that trains a model."""

import json
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hasy_lake.cli.options import PARAMS, VERSION_FORMS, LakeUri, ParamsFile, graph_around, open_lake, published
from hasy_lake.cli.scores import show_scores

if TYPE_CHECKING:
    from hasy_lake.params import TrainParams

commands = typer.Typer()


@commands.command()
def train(
    dataset: Annotated[str, typer.Argument(help=VERSION_FORMS)],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="The model to train. docs/training.md lists them.")
    ] = "default",
    fold: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="A fold to test on. It may be repeated. By default, every fold."),
    ] = None,
    folder: Annotated[
        str | None,
        typer.Option("--out", metavar="DIR", help="The folder for the results. By default, they go in the lake."),
    ] = None,
    config: Annotated[str | None, typer.Option(help="The one language or source to train and test on.")] = None,
    task: Literal["classification", "verification"] = "classification",
    epochs: Annotated[int | None, typer.Option(help="The number of epochs. By default, the model's own.")] = None,
    seed: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="The seed of a run. It may be repeated, for a mean and spread. By default, 0."),
    ] = None,
    ensemble: Annotated[bool, typer.Option("--ensemble", help="Also save and score the seeds as one model.")] = False,
    shifts: Annotated[
        bool, typer.Option("--shifts", help="Average over five shifted copies of an image, at five times the cost.")
    ] = False,
    base: Annotated[str | None, typer.Option(metavar="DIR", help="The saved model that `frozen` builds on.")] = None,
    master: Annotated[
        str | None,
        typer.Option(metavar="URL", help="A Spark master, on which each fold and seed is a task. By default, none."),
    ] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Train a classifier, and score it on the test rows. Run it again to resume."""
    from hasy_lake.models.runs import SavedModel
    from hasy_lake.params import TrainParams, validate
    from hasy_lake.pipeline import runner
    from hasy_lake.steps.train import Train
    from hasy_lake.storage import Location

    chosen: dict[str, object] = {
        "model": model,
        "fold": fold or [],
        "config": config,
        "task": task,
        "epochs": epochs,
        "base": base,
    }
    chosen |= {"seed": seed or [0], "ensemble": ensemble, "shifts": shifts}
    settings = validate(TrainParams, {"dataset": dataset, **chosen})
    version = published(dataset, params, lake)
    name = _folder_name(version.open().summary.name, settings)
    target = Location.parse(folder) if folder else open_lake(params, lake).models(name)
    graph = graph_around(version, params, lake)
    base_model = SavedModel(Location.parse(base)) if base else None
    runner.run(graph, [Train(name, settings, version, target, base_model, in_tasks=bool(master))], master)
    metrics, classes = (json.loads((target / file).read()) for file in ("metrics.json", "classes.json"))
    show_scores(metrics | {"classes": classes})
    print(f"\nThe scores and predictions are in {target}.")


def _folder_name(dataset: str, settings: "TrainParams") -> str:
    """Return a training's name in the lake, such as `hasy-default`, `mnist-mix-urdu-lenet` or `hasy-best-seed-1`.

    All trainings with several seeds share one name, so that adding a seed keeps the runs of the others.
    """
    parts = [dataset, settings.config, settings.model]
    if settings.task != "classification":
        parts.append(settings.task)
    if len(settings.seed) > 1:
        parts.append("seeds")
    elif settings.seed != [0]:
        parts.append(f"seed-{settings.seed[0]}")
    return "-".join(filter(None, parts))
