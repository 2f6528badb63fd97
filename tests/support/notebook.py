"""What a user does in a notebook whose Spark session is on a cluster. These functions run in the notebook's process."""

import os
import sys
from importlib.metadata import version
from unittest.mock import patch

from pyspark.sql import SparkSession

import hasy_lake
from hasy_lake.engine import cluster, tasks
from hasy_lake.errors import LakeError
from hasy_lake.params import TrainParams
from hasy_lake.pipeline import runner
from hasy_lake.pipeline.project import Project
from hasy_lake.steps import graph_of
from hasy_lake.steps.train import Train
from hasy_lake.storage import Location
from hasy_lake.training.train import Run

THRESHOLDS = ("spark.sql.autoBroadcastJoinThreshold", "spark.sql.adaptive.autoBroadcastJoinThreshold")


def start(master, python):
    sys.modules["pysail"] = None  # A call that turned to the embedded engine would fail.
    os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)
    os.environ["PYSPARK_PYTHON"] = str(python)
    settings = {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "2", THRESHOLDS[0]: "50m"}
    settings |= {"spark.cores.max": "1", "spark.default.parallelism": "1"}
    SparkSession.builder.master(master).config(map=settings).getOrCreate()


def thresholds():
    return [SparkSession.active().conf.get(key, None) for key in THRESHOLDS]


def build(folder, *datasets):
    """Build, and return the broadcast thresholds that the session had when it last ran tasks."""
    seen, collect = [], tasks._collect
    with patch.object(tasks, "_collect", lambda results: seen.append(thresholds()) or collect(results)):
        hasy_lake.open_lake(folder, spark=SparkSession.active()).build(*datasets)
    return seen[-1]


def refusal(folder, newer=()):
    """Return the message of a build that fails, on a driver that has other versions of the libraries in `newer`."""
    try:
        with patch.object(cluster, "version", lambda name: "99" if name in newer else version(name)):
            build(folder, "hasy")
    except LakeError as error:
        return str(error)


def train(folder, out, **settings):
    """Train as `--master` does, on this session. Return the failure, or the number of runs that the driver made."""
    graph = graph_of(Project.load(folder / "params.yaml"))
    params = TrainParams(**settings)
    step = Train("mine", params, graph.project.dataset(params.dataset), Location(str(out)), None, in_tasks=True)
    try:
        with patch.object(Run, "make") as made_here:
            runner.run(graph, [step], spark=SparkSession.active())
    except LakeError as error:
        return str(error)
    return made_here.call_count


def query(folder, text):
    """Return a query's first cell, and the plan that Spark starts with."""
    result = hasy_lake.open_lake(folder, spark=SparkSession.active()).sql(text)
    plan = result._jdf.queryExecution().executedPlan().toString()
    return result.first()[0], plan
