"""The command that uses a trained model."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hasy_lake.cli.display import one_line
from hasy_lake.cli.options import (
    PARAMS,
    FrameFlag,
    InkFlag,
    LakeUri,
    ParamsFile,
    published,
)
from hasy_lake.cli.scores import show_scores
from hasy_lake.errors import LakeError

commands = typer.Typer()

_UNKNOWN_CLASSES_SHOWN = 40


@commands.command()
def predict(
    model: Annotated[str, typer.Argument(help="The --out of `train`, one of its runs, or USER/NAME on the Hub.")],
    files: Annotated[
        list[Path] | None, typer.Argument(help="Images, strokes as .json, .jsonl or .inkml, or folders of them.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many labels to show.")] = 3,
    each: Annotated[bool, typer.Option("--each", help="Answer for each symbol in an image, with its box.")] = False,
    frame: FrameFlag = "auto",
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
    for flag, is_given in {"--out": table, "--ink": ink, "--each": each, "--frame": frame != "auto"}.items():
        if dataset and is_given:
            raise LakeError(f"{flag} does not go with --dataset", "Leave it out.")
    if each and frame == "none":
        raise LakeError("--each frames every symbol that it finds, so it does not go with --frame none", "Keep one.")
    if files and config:
        raise LakeError("--config does not go with files", "Leave it out.")
    if table:
        results.require_kind(table)
    run = open_run(model)
    from hasy_lake.models import predict
    from hasy_lake.models.classifier import Classifier

    if dataset:
        from hasy_lake.models.evaluation import evaluate  # Its scores need pandas, which is slow to import.

        version = published(dataset, params, lake).open().require_classes("the scoring of a model")
        _show_evaluation(evaluate(Classifier.of(run), version, config))
        return
    classifier = Classifier.of(run)
    if each:
        answers = predict.predict_each(classifier, files, ink, top)
    else:
        answers = predict.predict(classifier, files, ink, top, frame)
    look_alikes = predict.Model(classifier).look_alikes
    if table:
        rows = predict.as_table(answers, look_alikes)
        Location.parse(table).write(results.as_file(rows, table))
        print(f"Wrote {len(rows):,} rows to {table}.")
        return
    likeliest = set()
    for name, guesses, box in answers:
        place = [one_line(name), ",".join(map(str, box))] if box else [one_line(name)]
        print(*place, *(f"{one_line(label)}\t{probability:.4f}" for label, probability in guesses), sep="\t")
        likeliest.add(guesses[0][0])
    for label in sorted(likeliest):
        if others := look_alikes(label):
            typer.echo(one_line(f"{label} is drawn like {', '.join(others)}"), err=True)


def _show_evaluation(metrics: dict[str, Any]) -> None:
    """Print the scores of `predict --dataset`, and how many of the dataset's rows and classes they cover."""
    show_scores(metrics)
    print(
        f"\nScored {metrics['rows']:,} of {metrics['test_rows']:,} test rows, in {metrics['shared_classes']} classes."
    )
    if unknown := metrics["unknown"]:
        shown = " ".join(unknown[:_UNKNOWN_CLASSES_SHOWN])
        if len(unknown) > _UNKNOWN_CLASSES_SHOWN:
            shown += " ..."
        print(one_line(f"The model lacks {len(unknown)} classes: {shown}"))
    print(f"{metrics['seen']:,} of these images were among those it was trained on.")
