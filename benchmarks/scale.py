"""Many times HASY's rows (its archive as so many sources), built and audited. Or a skewed source, on Apache Spark.

python -m benchmarks.scale HASYv2.tar.bz2 embedded|apache [COPIES ...]    # by default 1 and 10
python -m benchmarks.scale HASYv2.tar.bz2 skew
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.measuring import ENGINES, measure
from tests.support.files import idx, noise, put
from tests.support.running import Bench

SKEWED_ROWS = 200_000


def build(archive: Path, copies: int, engine: str) -> None:
    """Measure the build and the audit of a dataset that has the HASY archive as each of `copies` sources."""
    sources = {f"hasy{number}": {"path": str(archive), "format": "hasy"} for number in range(copies)}
    dataset = {"sources": list(sources), "size": 32, "ink": "dark", "labels": "symbols", "folds": 10}
    with tempfile.TemporaryDirectory() as folder:
        Bench(Path(folder)).configure(sources, {"all": dataset})
        for command in ("build", "audit"):
            taken = measure(Path(folder), "hasy-lake", command, memory=True, MASTER=ENGINES[engine])
            print(taken.output, file=sys.stderr)
            seconds = f"{taken.seconds:6.0f} s ({taken.processor_seconds:.0f} s of processor time)"
            memory = f"Python driver {taken.driver_mb:.0f} MB, JVM {taken.jvm_mb:.0f} MB, in all {taken.peak_mb:.0f} MB"
            print(f"{copies:>3} x HASY, {engine}, {command}: {seconds}; {memory}", flush=True)


def skew(folder: Path) -> None:
    """Print how evenly Spark's tasks share the rows when half of them are one image of one class."""
    images, labels = noise(SKEWED_ROWS), np.arange(SKEWED_ROWS) % 10
    images[::2], labels[::2] = images[0], 0
    # Neither merging small tasks nor broadcasting: both would hide a pile-up that more rows bring out.
    settings = f"""
        spark.eventLog.enabled true
        spark.eventLog.dir {folder}
        spark.eventLog.compress false
        spark.eventLog.rolling.enabled false
        spark.sql.shuffle.partitions 16
        spark.sql.adaptive.enabled false
        spark.sql.autoBroadcastJoinThreshold -1
    """
    put(folder, {"a/images-idx3-ubyte": idx(images), "a/labels-idx1-ubyte": idx(labels)})
    put(folder, {"conf/spark-defaults.conf": settings.encode()})
    Bench(folder).configure({"a": {"path": "a", "format": "idx", "ink": "light"}})
    measure(folder, "hasy-lake", "build", MASTER=ENGINES["apache"], SPARK_CONF_DIR=str(folder / "conf"))
    stages = defaultdict(list)
    for event in map(json.loads, next(folder.glob("local-*")).read_text().splitlines()):
        if event["Event"] == "SparkListenerTaskEnd":
            stages[event["Stage ID"]].append(event["Task Metrics"]["Shuffle Read Metrics"]["Total Records Read"])
    for stage, rows in stages.items():
        if sum(rows) >= SKEWED_ROWS / 2:
            print(f"stage {stage}: {sum(rows):,} rows in {len(rows)} tasks, the largest {max(rows) / sum(rows):.0%}")


if __name__ == "__main__":
    if sys.argv[2] == "skew":
        with tempfile.TemporaryDirectory() as scratch:
            skew(Path(scratch))
    else:
        for count in map(int, sys.argv[3:] or [1, 10]):
            build(Path(sys.argv[1]).absolute(), count, sys.argv[2])
