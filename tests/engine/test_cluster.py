"""A standalone cluster, whose executors' Python has the dependencies and not hasy-lake.

Each executor takes seconds to start, so a session here has only one. `benchmarks/hosts.py` runs on several.
"""

import json
import multiprocessing
import os
import shutil
import subprocess
import sysconfig
import venv
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from hasy_lake.engine import cluster, gpus
from scripts import local_cluster
from tests.support import notebook
from tests.support.lakes import DATASETS, SOURCES
from tests.support.running import shell, tree

JOBS = Path(__file__).parents[2] / "jobs"


@pytest.fixture(scope="module")
def standalone(tmp_path_factory, java):
    """The master's URL and the executors' Python. The worker has a core for a submitted job beside the notebook's."""
    folder = tmp_path_factory.mktemp("cluster")
    venv.create(folder / "python")
    # A folder named in a .pth file has its own .pth files, and so an editable install, left unread.
    next(folder.glob("python/lib/*/site-packages")).joinpath("deps.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "python/bin/python"
    assert subprocess.run([python, "-I", "-c", "import hasy_lake"], capture_output=True).returncode
    with local_cluster.cluster(folder, workers=1, cores=2, memory="2g") as (url, _):
        yield url, python


@pytest.fixture(scope="module")
def in_notebook(standalone):
    """A function that runs a function of `notebook` in the one process that has its own session on the cluster."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        process.submit(notebook.start, *standalone).result()
        yield lambda function, *arguments: process.submit(function, *arguments).result()


@pytest.fixture
def stale(copy):
    (copy.folder / "lake/raw/hasy/manifest.json").unlink()
    return copy


def test_a_submitted_job_refuses_a_lake_that_executors_cannot_see_before_any_work(standalone, copy, tmp_path):
    url, python = standalone
    # Every process has a folder of its own at this path, as every machine has its own disk.
    copy.configure(SOURCES, DATASETS, lake="/proc/self/cwd/lake")
    job = [JOBS / "ingest.py", "hasy", "--params", copy.folder / "params.yaml"]
    submit = ["spark-submit", "--master", url, "--total-executor-cores", 1, *job]
    output = shell(tmp_path, *submit, status=1, PYSPARK_PYTHON=str(python), PYSPARK_DRIVER_PYTHON="python")
    assert "executors cannot see the lake" in output and "Traceback" not in output


def test_a_notebook_queries_in_tasks_without_a_broadcast_or_a_write_to_the_lake(in_notebook, built, tmp_path):
    # Tasks read a lake whose path the engine would take for a pattern.
    lake = shutil.copytree(built.folder / "lake", tmp_path / "[lake]", ignore=shutil.ignore_patterns(".work"))
    count, plan = in_notebook(notebook.query, lake, "select count(*) from raw_hasy a join raw_hasy b using (id)")
    assert count == sum(shard["rows"] for shard in built.manifest("raw/hasy")["shards"] if shard["part"] == "rows")
    assert "Join" in plan and "Broadcast" not in plan
    assert not (lake / ".work").exists()


def test_a_notebook_builds_the_bytes_of_the_embedded_engine_and_keeps_its_settings(in_notebook, built, stale):
    assert in_notebook(notebook.build, stale.folder, "hasy") == ["-1", "2m"]
    assert in_notebook(notebook.thresholds) == ["50m", None]
    assert tree(stale.folder / "lake/raw") == tree(built.folder / "lake/raw")
    assert not list(stale.folder.glob("lake/.work/probe*"))


def test_executors_that_cannot_write_to_the_lake_are_refused(in_notebook, stale):
    (stale.folder / "lake/.work/probe-answer").mkdir()  # Permissions would not stop root.
    assert "the executors cannot write to the lake" in in_notebook(notebook.refusal, stale.folder)
    assert in_notebook(notebook.thresholds) == ["50m", None]


def test_executors_with_other_versions_of_the_libraries_are_refused(in_notebook, stale):
    libraries = ["numpy", "scikit-image", "pypdfium2", "pi-heif"]
    message = in_notebook(notebook.refusal, stale.folder, libraries)
    assert all(f"{name} " in message for name in libraries) and "pyarrow" not in message


def test_tasks_train_each_seed_into_the_lake_as_the_driver_would(in_notebook, digits, tmp_path):
    settings = {"dataset": "digits", "model": "random-forest", "fold": 1, "seed": [0, 1]}
    folder = shutil.copytree(digits.folder, tmp_path / "copy")
    assert in_notebook(partial(notebook.train, folder, folder / "lake/models/mine", **settings)) == 0
    flags = ("--model", "random-forest", "--fold", 1, "--seed", 0, "--seed", 1)
    digits.run("train", "digits", *flags, "--out", tmp_path / "here")
    there, here = (
        json.loads((out / "metrics.json").read_text()) for out in (folder / "lake/models/mine", tmp_path / "here")
    )
    assert there["seeds"] == here["seeds"] and there["seeds"]["0"] != there["seeds"]["1"]
    # Every process has a folder of its own at this path.
    in_notebook(os.chdir, tmp_path)
    refusal = in_notebook(partial(notebook.train, folder, "/proc/self/cwd/mine", **settings))
    assert "the executors cannot see this folder" in refusal


def test_a_task_with_a_gpu_works_in_a_process_that_sees_only_that_one(monkeypatch):
    task = SimpleNamespace(cpus=lambda: 1, resources=lambda: {"gpu": SimpleNamespace(addresses=["3"])})
    monkeypatch.setattr(gpus.TaskContext, "get", lambda: task)
    monkeypatch.setenv("TF_NUM_INTRAOP_THREADS", "1")
    process, visible = gpus._on_own_share(lambda: (os.getpid(), os.environ["CUDA_VISIBLE_DEVICES"]))
    assert process != os.getpid() and visible == "3" != os.environ.get("CUDA_VISIBLE_DEVICES")


def test_the_check_is_repeated_for_as_long_as_executors_register(monkeypatch):
    monkeypatch.setattr(cluster, "SETTLING", 0)
    monkeypatch.setattr(cluster, "is_remote", lambda: False)
    registered, waiting = ["driver"], ["first", "second"]
    tracker = SimpleNamespace(getExecutorInfos=lambda: registered)
    context = SimpleNamespace(statusTracker=lambda: tracker, defaultParallelism=2)
    rounds = []
    for tasks in cluster._rounds(SimpleNamespace(sparkContext=context)):
        rounds.append(tasks)
        if waiting:  # An executor with four cores registers during this round.
            registered.append(waiting.pop())
            context.defaultParallelism = 4 * (len(registered) - 1)
    assert rounds == [2, 4, 8]
