"""A standalone master with two workers, whose Python has the dependencies and not hasy-lake."""

import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest

from scripts.local_cluster import cluster
from tests.support.lakes import DATASETS, SOURCES
from tests.support.running import shell, tree

JOBS = Path(__file__).parents[2] / "jobs"


@pytest.fixture(scope="module")
def submit(tmp_path_factory, java):
    folder = tmp_path_factory.mktemp("cluster")
    venv.create(folder / "python")
    # A folder named in a .pth file has its own .pth files, and so an editable install, left unread.
    next(folder.glob("python/lib/*/site-packages")).joinpath("deps.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "python/bin/python"
    assert subprocess.run([python, "-I", "-c", "import hasy_lake"], capture_output=True).returncode

    with cluster(folder, workers=2, cores=1, memory="1g") as (url, _):

        def run(step, *arguments, executors=2, status=0):
            options = ["--master", url, "--total-executor-cores", executors]
            pythons = {"PYSPARK_PYTHON": str(python), "PYSPARK_DRIVER_PYTHON": "python"}
            return shell(folder, "spark-submit", *options, JOBS / f"{step}.py", *arguments, status=status, **pythons)

        yield run


def test_a_job_on_the_cluster_writes_the_bytes_of_the_embedded_engine(submit, built, copy):
    (copy.folder / "lake/raw/hasy/manifest.json").unlink()
    assert "up to date" not in submit("ingest", "hasy", "--params", copy.folder / "params.yaml")
    assert tree(copy.folder / "lake/raw") == tree(built.folder / "lake/raw")


def test_a_lake_that_executors_cannot_see_is_refused_before_any_work(submit, copy):
    # Every process has a folder of its own at this path, as every machine has its own disk.
    copy.configure(SOURCES, DATASETS, lake="/proc/self/cwd/lake")
    output = submit("ingest", "hasy", "--params", copy.folder / "params.yaml", executors=1, status=1)
    assert "executors cannot see the lake" in output and "Traceback" not in output
