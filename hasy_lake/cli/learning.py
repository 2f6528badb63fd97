"""The commands that train a model and use it."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from hasy_lake.cli.display import columns, one_line
from hasy_lake.cli.options import (
    PARAMS,
    VERSION_FORMS,
    InkFlag,
    LakeUri,
    ParamsFile,
    graph_around,
    open_lake,
    published,
)
from hasy_lake.errors import LakeError

commands = typer.Typer()

_SCORES = ("accuracy", "top3", "weighted_f1", "balanced_accuracy")
_OPTIONAL_SCORES = ("group_accuracy", "min_accuracy", "max_accuracy")
_CLASSES_SHOWN = 5
_UNKNOWN_CLASSES_SHOWN = 40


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
    _show_scores(metrics | {"classes": classes})
    print(f"\nThe scores and predictions are in {target}.")


@commands.command()
def predict(
    model: Annotated[str, typer.Argument(help="The --out of `train`, one of its runs, or USER/NAME on the Hub.")],
    files: Annotated[
        list[Path] | None, typer.Argument(help="Images, strokes as .json, .jsonl or .inkml, or folders of them.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many labels to show.")] = 3,
    ink: InkFlag = None,
    table: Annotated[str | None, typer.Option("--out", metavar="FILE", help="A .csv or .parquet to write.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Score the model on this dataset's test rows.")] = None,
    config: Annotated[str | None, typer.Option(help="The fold, language or source of --dataset.")] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Print each sample's likeliest labels and their probabilities, parted by tabs."""
    from hasy_lake.models.runs import open_run
    from hasy_lake.storage import Location
    from hasy_lake.views import results

    if bool(files) == bool(dataset):
        raise LakeError("it takes either files or --dataset", "Name one of the two.")
    if dataset and (table or ink):
        raise LakeError(f"{'--out' if table else '--ink'} does not go with --dataset", "Leave it out.")
    if files and config:
        raise LakeError("--config does not go with files", "Leave it out.")
    if table:
        results.require_kind(table)
    run = open_run(model)
    # Keras takes seconds to import, so a wrong name is refused first.
    from hasy_lake.models import predict
    from hasy_lake.models.classifier import Classifier

    classifier = Classifier.of(run)
    if dataset:
        _show_evaluation(predict.evaluate(classifier, published(dataset, params, lake).open(), config))
        return
    predictions = predict.predict(classifier, files, ink, top)
    look_alikes = predict.Model(classifier).look_alikes
    if table:
        rows = predict.as_table(predictions, look_alikes)
        Location.parse(table).write(results.as_file(rows, table))
        print(f"Wrote {len(rows):,} rows to {table}.")
        return
    likeliest = set()
    for name, guesses in predictions:
        print(one_line(name), *(f"{one_line(label)}\t{probability:.4f}" for label, probability in guesses), sep="\t")
        likeliest.add(guesses[0][0])
    for label in sorted(likeliest):
        if others := look_alikes(label):
            typer.echo(one_line(f"{label} is drawn like {', '.join(others)}"), err=True)


def _show_evaluation(metrics: dict[str, Any]) -> None:
    """Print the scores of `predict --dataset`, and how many of the dataset's rows and classes they cover."""
    _show_scores(metrics)
    print(
        f"\nScored {metrics['rows']:,} of {metrics['test_rows']:,} test rows, in {metrics['shared_classes']} classes."
    )
    if unknown := metrics["unknown"]:
        shown = " ".join(unknown[:_UNKNOWN_CLASSES_SHOWN])
        if len(unknown) > _UNKNOWN_CLASSES_SHOWN:
            shown += " ..."
        print(one_line(f"The model lacks {len(unknown)} classes: {shown}"))
    print(f"{metrics['seen']:,} of these images were among those it was trained on.")


def _show_scores(metrics: dict[str, Any]) -> None:
    """Print a table of each test's scores, and then the hardest and easiest classes if `metrics` has them."""
    print()
    if "v3" in metrics:  # The verification task has the tests v1, v2 and v3.
        keys: tuple[str, ...] = ("rows", "accuracy", "tp", "tn", "fp", "fn")
        tests = {}
        for test in ("v1", "v2", "v3"):
            pairs = "official" if metrics[test]["official"] else "drawn"
            tests[f"{test} ({pairs})"] = metrics[test]
    else:
        keys = ("rows", *_SCORES, *(key for key in _OPTIONAL_SCORES if key in metrics))
        tests = {"test": metrics}
        if "among_shared" in metrics:
            tests["guessing among shared classes"] = metrics["among_shared"]
    rows = []
    for name, scores in tests.items():
        rows.append([name, *_cells(scores, keys)])
        rows.append(["  without leaked", *_cells(scores["without_leaked"], keys)])
    columns([("", *keys), *rows])
    if classes := metrics.get("classes"):
        _show_classes("hardest", classes)
        _show_classes("easiest", sorted(classes, key=lambda scores: (-scores["accuracy"], -scores["rows"])))


def _show_classes(heading: str, classes: list[dict[str, Any]]) -> None:
    print()
    keys = ("rows", "accuracy")
    rows = [
        [scores["name"], *_cells(scores, keys), scores["confused_with"] or ""] for scores in classes[:_CLASSES_SHOWN]
    ]
    columns([(heading, *keys, "confused with"), *rows])


def _cells(scores: dict[str, Any], keys: tuple[str, ...]) -> list[str]:
    """Format the scores under `keys`: a count with commas, a share as a percentage, and a missing one as nothing."""
    cells = []
    for key in keys:
        if key not in scores:
            cells.append("")
        elif isinstance(scores[key], int):
            cells.append(f"{scores[key]:,d}")
        else:
            cells.append(f"{scores[key]:.2%}")
    return cells
