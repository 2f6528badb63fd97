"""Opening a dataset's results by its name, and only those that belong to its latest build. It needs no params."""

from contextlib import suppress
from operator import itemgetter

from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.models import finished
from hasy_lake.models.finished import Finished
from hasy_lake.models.guesses import Guesses
from hasy_lake.models.runs import SavedModel
from hasy_lake.pipeline.freshness import is_made_from, is_result_of
from hasy_lake.pipeline.step import Input
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location


def rows_of(lake: Lake, dataset: str) -> DatasetRows:
    """Open the dataset's pixels and its split. They do not fit together if a build stopped between the two."""
    normalized, splits = lake.normalized(dataset), lake.splits(dataset)
    rows = DatasetRows(normalized.open(), splits.open())
    is_whole = is_made_from(splits, {"normalized": normalized})
    # A dataset that is cut from another has no pixels of its own, and points at the table that has them.
    if pointer := rows.normalized.summary.pixels_in:
        rows = DatasetRows(lake.normalized(pointer.dataset).open(), rows.splits)
        is_whole = is_whole and rows.normalized.manifest.digest == pointer.digest
    if not is_whole:
        raise LakeError("its pixels have been made anew since it was split", f"Run `hasy-lake build {dataset}`.")
    return rows


def audit_of(lake: Lake, dataset: str) -> Snapshot[AuditSummary] | None:
    audit = lake.audit(dataset)
    return audit.open() if is_made_from(audit, _tables(lake, dataset)) else None


def published_of(lake: Lake, dataset: str) -> Version | None:
    published = lake.published(dataset)
    return Version.at(published.folder) if is_made_from(published, _tables(lake, dataset)) else None


def guesses_of(lake: Lake, dataset: str) -> list[Guesses]:
    """Open the tables of guesses whose rows and model are still what they were, the best judge's first."""
    current = []
    for name in lake.guessers(dataset):
        with suppress(LakeError):  # The table may be damaged, or its model gone.
            table = lake.guesses(dataset, name)
            named = (provenance := table.made_from()) and provenance.settings.get("model")
            model = finished.at(Location.parse(named) if named else lake.models(name), "train")
            if is_made_from(table, _tables(lake, dataset) | {"model": model}):
                guesses = Guesses(table.open(), model.location)
                current.append(((guesses.summary.judge.is_own, *_worth(model)), guesses))
    return [guesses for _, guesses in sorted(current, key=itemgetter(0), reverse=True)]


def classifiers(lake: Lake, dataset: str) -> list[Finished]:
    """List the lake's classifiers that were trained on the dataset's latest build."""
    trainings = [each for each in finished.under(lake.models(), "train") if each.metrics["dataset"] == dataset]
    return [each for each in trainings if classifies(each, lake, dataset)]


def best_classifier(lake: Lake, dataset: str) -> Finished | None:
    """Of the lake's classifiers of the dataset's rows, choose one that can judge the most, and the most accurate."""
    return max(classifiers(lake, dataset), key=_worth, default=None)


def named_classifier(lake: Lake, dataset: str, folder: Location) -> Finished:
    """Open a training that can judge the dataset: one of its latest build, or any network that shares its classes."""
    training = finished.at(folder, "train")
    if classifies(training, lake, dataset):
        return training
    if (task := training.metrics["task"]) != "classification":
        raise LakeError(f"it is not a classifier, but a model for {task}", "Name a classifier.", str(folder))
    run, _ = SavedModel(folder).first()
    if not run.manifest.files:
        cause = f"it saved no network, and is not a classifier of `{dataset}` or was trained on another version of it"
        raise LakeError(cause, f"Name a network, or run `hasy-lake build {dataset}` and train it again.", str(folder))
    names, outputs = rows_of(lake, dataset).names, run.summary.outputs
    if len(set(names) & set(outputs)) < 2:
        cause = (
            f"the model and `{dataset}` share fewer than two classes by name: "
            f"the model's start with {', '.join(outputs[:3])}, and the dataset's with {', '.join(names[:3])}"
        )
        raise LakeError(cause, "Name a model of the same classes, or `rename` the labels of the source.", str(folder))
    return training


def classifies(training: Finished, lake: Lake, dataset: str) -> bool:
    """Say whether a training is a classifier of the dataset's latest build."""
    version = published_of(lake, dataset) if training.metrics["task"] == "classification" else None
    return version is not None and is_result_of(training, version)


def _tables(lake: Lake, dataset: str) -> dict[str, Input]:
    return {"normalized": lake.normalized(dataset), "splits": lake.splits(dataset)}


def _worth(training: Finished) -> tuple[bool, bool, int, float]:
    """A network judges every row of its classes, and a baseline only the rows that it was tested on."""
    metrics = training.metrics
    is_network = metrics.get("parameters") is not None
    judges_all = is_network and metrics.get("config", "fold-").startswith(("fold-", "default"))
    return judges_all, is_network, 0 if judges_all else metrics["rows"], metrics["accuracy"]
