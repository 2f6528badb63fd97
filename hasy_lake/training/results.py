"""The files beside a training's runs: the predictions of all the runs together, and their scores."""

from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from hasy_lake.lake.documents import as_json, as_parquet
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.models import scores
from hasy_lake.models.runs import RunSummary
from hasy_lake.params import TrainParams
from hasy_lake.releases.version import Version


def documents(version: Version, settings: TrainParams, runs: Mapping[str, Snapshot[RunSummary]]) -> dict[str, bytes]:
    """Return predictions.parquet, classes.json, history.json and metrics.json, each by its name."""
    tables = {name: run.read(run.manifest.shards[0]) for name, run in runs.items()}
    frames = {name: table.to_pandas() for name, table in tables.items()}
    rows = pd.concat(frames.values(), ignore_index=True)
    summary = next(iter(runs.values())).summary
    trained = {name: run.summary.trained for name, run in runs.items()}

    metrics: scores.Scores = {"dataset": version.summary.name, "dataset_digest": version.manifest.digest}
    metrics |= {"rows_digest": version.rows_digest}
    metrics |= settings.model_dump(include={"model", "task", "config", "epochs", "seed"}, exclude_none=True)
    metrics |= summary.trained.model_dump(exclude={"history"})
    metrics["seconds"] = sum(run.seconds for run in trained.values())
    classes = []
    if settings.task == "verification":
        metrics |= {"threshold": summary.threshold} | scores.verification(rows)
    else:
        by_run = {name: scores.classification(frame) for name, frame in frames.items()}
        metrics |= scores.over_folds(list(by_run.values())) | scores.breakdowns(rows)
        if version.summary.spec.folds:
            metrics["folds"] = by_run
        if summary.look_alikes is not None:
            metrics["look_alikes"] = [[summary.names[label] for label in group] for group in summary.look_alikes]
        classes = scores.by_class(rows, summary.names)
    epochs = [
        {"run": name, "epoch": number} | epoch.model_dump()
        for name, run in trained.items()
        for number, epoch in enumerate(run.history, 1)
    ]
    written = {"classes.json": classes, "history.json": epochs, "metrics.json": metrics}
    predictions = as_parquet(pa.concat_tables(tables.values()))
    return {"predictions.parquet": predictions} | {name: as_json(value) for name, value in written.items()}
