"""Opening a dataset's results by its name, and only those that belong to its latest build. It needs no params."""

from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.models import finished
from hasy_lake.models.finished import Finished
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


def best_classifier(lake: Lake, dataset: str) -> Finished | None:
    """Of the lake's classifiers of the dataset's rows, choose one that can judge the most, and the most accurate."""
    trainings = [each for each in finished.under(lake.models(), "train") if each.metrics["dataset"] == dataset]
    return max((each for each in trainings if _classifies(each, lake, dataset)), key=_worth, default=None)


def named_classifier(lake: Lake, dataset: str, folder: Location) -> Finished:
    training = finished.at(folder, "train")
    if not _classifies(training, lake, dataset):
        cause = f"it is not a classifier of `{dataset}`, or was trained on another version of it"
        raise LakeError(cause, f"Run `hasy-lake build {dataset}`, and train it again.", str(folder))
    return training


def _tables(lake: Lake, dataset: str) -> dict[str, Input]:
    return {"normalized": lake.normalized(dataset), "splits": lake.splits(dataset)}


def _classifies(training: Finished, lake: Lake, dataset: str) -> bool:
    version = published_of(lake, dataset) if training.metrics["task"] == "classification" else None
    return version is not None and is_result_of(training, version)


def _worth(training: Finished) -> tuple[bool, bool, int, float]:
    """A network judges every row of its classes, and a baseline only the rows that it was tested on."""
    metrics = training.metrics
    is_network = metrics.get("parameters") is not None
    judges_all = is_network and metrics.get("config", "fold-").startswith(("fold-", "default"))
    return judges_all, is_network, 0 if judges_all else metrics["rows"], metrics["accuracy"]
