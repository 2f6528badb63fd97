"""The files beside a training's runs: their predictions together, and the scores of those."""

from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

from hasy_lake.lake.loose import write_json, write_parquet
from hasy_lake.lake.table import Table
from hasy_lake.params import TrainParams
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location
from hasy_lake.training import scores, verification
from hasy_lake.training.runs import RunFacts


def write(out: Location, version: Version, settings: TrainParams, runs: Mapping[str, Table[RunFacts]]) -> scores.Scores:
    manifests = {name: run.manifest() for name, run in runs.items()}
    tables = {name: runs[name].read(manifest.shards[0]) for name, manifest in manifests.items()}
    frames = {name: table.to_pandas() for name, table in tables.items()}
    rows, facts = pd.concat(frames.values(), ignore_index=True), next(iter(manifests.values())).facts
    trained = {name: manifest.facts.trained for name, manifest in manifests.items()}

    metrics: scores.Scores = {"dataset": version.facts.name, "dataset_digest": version.manifest.digest}
    metrics |= settings.model_dump(include={"model", "task", "config", "epochs", "seed"}, exclude_none=True)
    metrics |= facts.trained.model_dump(exclude={"history"}) | {"seconds": sum(run.seconds for run in trained.values())}
    classes = []
    if settings.task == "verification":
        metrics |= {"threshold": facts.threshold} | verification.score(rows)
    else:
        by_run = {name: scores.classification(frame) for name, frame in frames.items()}
        metrics |= scores.over_folds(list(by_run.values())) | scores.breakdowns(rows)
        metrics |= {"folds": by_run} if version.facts.spec.folds else {}
        classes = scores.by_class(rows, facts.names)
    epochs = [
        {"run": name, "epoch": number} | epoch.model_dump()
        for name, run in trained.items()
        for number, epoch in enumerate(run.history, 1)
    ]

    # The scores go first and come back last, so they never stand beside another training's predictions.
    (out / "metrics.json").delete()
    write_parquet(out / "predictions.parquet", pa.concat_tables(tables.values()))
    write_json(out / "classes.json", classes)
    write_json(out / "history.json", epochs)
    write_json(out / "metrics.json", metrics)
    return metrics | {"classes": classes}
