"""The command that trains a model."""

import json
from typing import Annotated, Literal

import typer

from hasy_lake.cli.options import PARAMS, VERSION_FORMS, LakeUri, ParamsFile, graph_around, open_lake, published
from hasy_lake.cli.scores import show_scores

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
    seed: int = 0,
    base: Annotated[str | None, typer.Option(metavar="DIR", help="The saved model that `frozen` builds on.")] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Train a classifier, and score it on the test rows. Run it again to resume."""
    from hasy_lake.models.runs import SavedModel
    from hasy_lake.params import TrainParams, validate
    from hasy_lake.pipeline import runner
    from hasy_lake.steps.train import Train
    from hasy_lake.storage import Location

    chosen = {"model": model, "fold": fold or [], "config": config, "task": task, "epochs": epochs, "seed": seed}
    settings = validate(TrainParams, {"dataset": dataset, **chosen})
    version = published(dataset, params, lake)
    unusual_task = None if task == "classification" else task
    # The name leaves out the parts that are not set, as in `hasy-default` or `mnist-mix-urdu-lenet`.
    name = "-".join(filter(None, [version.open().summary.name, config, settings.model, unusual_task]))
    target = Location.parse(folder) if folder else open_lake(params, lake).models(name)
    graph = graph_around(version, params, lake)
    base_model = SavedModel(Location.parse(base)) if base else None
    runner.run(graph, [Train(name, settings, version, target, base_model)])
    metrics, classes = (json.loads((target / file).read()) for file in ("metrics.json", "classes.json"))
    show_scores(metrics | {"classes": classes})
    print(f"\nThe scores and predictions are in {target}.")
