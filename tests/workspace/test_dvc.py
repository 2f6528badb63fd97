"""The real dvc.yaml and jobs. The demo is the workspace.

Most tests run the stages in this process. The one on Apache Spark, and that of an old workspace in
test_compatibility.py, let DVC start a process for each.
"""

import re
import shutil
import sys
from importlib.metadata import version

import pytest
from datasets import load_dataset

from tests.support.files import class_folders, put, zipped
from tests.support.running import Bench, own, shell, tree
from tests.support.stages import dvc

pytestmark = pytest.mark.xdist_group("dvc")

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder / "hasy-lake-demo", shell(folder, "hasy-lake", "demo", JAVA_HOME="/nowhere")


@pytest.fixture
def workspace(demo, tmp_path, spark):
    return shutil.copytree(demo[0], tmp_path / "workspace")


def stale_stages(folder):
    dvc(folder, "repro", "plan")
    return set(re.findall(r"^(\w+@[\w-]+):", dvc(folder, "status"), re.MULTILINE))


def test_the_demo_ends_with_python_that_loads_what_it_built(demo):
    folder, output = demo
    line = next(line for line in output.splitlines() if "load_dataset" in line and "digits" in line)
    assert "1437" in shell(folder, sys.executable, "-c", f"{line.strip()}; print(len(data['train']))")
    assert len(load_dataset(str(folder / "lake/published/synthetic-symbols"), "fold-10", split="test")) == 48
    assert output.rstrip().endswith(str(report := folder / "lake/reports/report.html"))
    assert all(mark in report.read_text() for mark in ("<h3>Findings", 'id="training"', 'id="maps"'))
    assert not re.search(r" (INFO|WARN) \w+:", output)


def test_dvc_on_apache_spark_gives_the_demos_bytes_and_changing_engine_makes_nothing_stale(demo, workspace, java):
    shutil.rmtree(workspace / "lake/splits/digits")
    output = shell(workspace, "dvc", "repro", MASTER="local[1]")
    assert re.findall(r"Running stage '(.+)'", output) == ["plan", "split@digits"]
    assert (workspace / "lake/.work/spark.log").exists()
    assert tree(workspace / "lake/splits") == tree(demo[0] / "lake/splits")


def test_a_dataset_waits_for_its_own_sources_only(tmp_path, spark):
    shell(tmp_path, "hasy-lake", "init", ".")
    put(tmp_path, {"a.zip": zipped(class_folders({"1": 2, "2": 2}))})
    datasets = {"fine": {"sources": ["a"]}, "broken": {"sources": ["gone"]}}
    bench = Bench(tmp_path).configure({"gone": own("gone.zip"), "a": own("a.zip")}, datasets, lake="lake")
    dvc(tmp_path, "repro", "publish@fine")
    assert len(bench.rows("fine")) == 4
    put(tmp_path, {"a.zip": zipped(class_folders({"1": 3, "2": 2}))})
    dvc(tmp_path, "repro", "publish@fine")
    assert len(bench.rows("fine")) == 5


def test_a_second_repro_runs_no_job(workspace):
    assert re.findall(r"Running stage '(.+)'", dvc(workspace, "repro")) == ["plan"]


def test_the_audits_stage_makes_the_guesses_also_under_a_dvc_yaml_that_knows_nothing_of_them(workspace):
    before, stages = tree(workspace / "lake/guesses"), workspace / "dvc.yaml"
    stages.write_text(re.sub(".*guesses.*\n", "", stages.read_text()))
    for folder in ("guesses", "reports/audits/digits"):
        shutil.rmtree(workspace / "lake" / folder)
    dvc(workspace, "repro", "audit@digits")
    assert tree(workspace / "lake/guesses") == before


def test_a_dataset_past_its_limits_replaces_nothing(workspace):
    before, params = tree(workspace / "lake/published"), workspace / "params.yaml"
    params.write_text(params.read_text().replace("[digits]}", "[digits], title: New, audit: {max_imbalance: 1}}"))
    assert "max_imbalance" in dvc(workspace, "repro", "publish@digits", status=255)
    assert tree(workspace / "lake/published") == before


def test_one_repro_trains_a_base_and_then_what_builds_on_it(workspace):
    params, frozen = workspace / "params.yaml", "  frozen: {dataset: digits, model: frozen, base: lake/models/base}\n"
    text = params.read_text().replace(
        "train:\n", f"train:\n{frozen}  base: {{dataset: digits, model: 2-layer, epochs: 1}}\n"
    )
    scores = []
    for seed in (0, 1):
        params.write_text(text.replace("2-layer, epochs: 1", f"2-layer, epochs: 1, seed: {seed}"))
        dvc(workspace, "repro", "train@frozen")
        scores.append((workspace / "lake/models/frozen/predictions.parquet").read_bytes())
    assert scores[0] != scores[1] and not {"train base", "train frozen"} & set(Bench(workspace).stale())


def test_a_new_seed_starts_at_the_split(workspace):
    params = workspace / "params.yaml"
    params.write_text(params.read_text().replace("seed: 0", "seed: 1"))
    assert {stage.partition("@")[0] for stage in stale_stages(workspace)} == {"split", "publish"}


def test_a_changed_file_starts_at_its_own_source(workspace):
    (workspace / "data/digits.zip").write_bytes(zipped(class_folders({"1": 2})))
    assert stale_stages(workspace) == {"ingest@digits", "normalize@digits"}


def test_a_fresh_clone_pulls_the_published_folders(workspace, tmp_path):
    dvc(workspace, "remote", "add", "--default", "store", tmp_path / "remote")
    dvc(workspace, "push")
    shell(workspace, *GIT, "add", ".")
    shell(workspace, *GIT, "commit", "--message", "Build")
    shell(tmp_path, "git", "clone", workspace, "clone")
    dvc(tmp_path / "clone", "pull")
    for layer in ("published", "guesses"):
        assert tree(tmp_path / "clone/lake" / layer) == tree(workspace / "lake" / layer) != {}


def test_diff_reads_a_git_revision(workspace):
    shell(workspace, *GIT, "add", ".")
    shell(workspace, *GIT, "commit", "--message", "Build")
    params = workspace / "params.yaml"
    params.write_text(params.read_text().replace("seed: 0", "seed: 0\n  test_share: 0.25"))
    bench = Bench(workspace)
    bench.build("digits")
    # A quarter of 1,797 rows is 90 more than a fifth.
    assert re.search(r"digits +0 +0 +0 +0 +90 +0", bench.run("diff", "digits@HEAD", "digits"))
    assert "nowhere" in bench.refusal("diff", "digits@nowhere", "digits")


def test_a_job_under_spark_submit_fails_without_a_traceback(workspace, java):
    (workspace / "data/digits.zip").write_bytes(zipped(class_folders({"1": 2}))[:-30])
    output = shell(workspace, "spark-submit", "jobs/ingest.py", "digits", status=1)
    assert "truncated" in output and "Traceback" not in output and "Exception" not in output


def test_init_makes_a_workspace_and_overwrites_nothing(tmp_path):
    shell(tmp_path, "hasy-lake", "init", "new")
    assert f"hasy-lake=={version('hasy-lake')}" in (tmp_path / "new/requirements.txt").read_text().splitlines()
    assert "publish@mnist-mix" in dvc(tmp_path / "new", "repro", "--dry")
    (tmp_path / "new/dvc.yaml").write_text("stages: {}")
    assert "would be overwritten" in shell(tmp_path, "hasy-lake", "init", "new", status=1)


def test_only_apache_spark_asks_for_java(workspace):
    output = shell(
        workspace, "hasy-lake", "build", "--lake", "new", "--master", "local", status=1, JAVA_HOME="/nowhere"
    )
    assert output.count("Install Java 17") == 1 and "Traceback" not in output


def test_dvc_pushes_to_s3(workspace, s3):
    dvc(workspace, "remote", "add", "--default", "store", f"s3://{s3.bucket}/store")
    dvc(workspace, "remote", "modify", "store", "endpointurl", f"http://127.0.0.1:{s3.port}")
    dvc(workspace, "push", "publish@digits")
    assert (workspace / "lake/published/digits/README.md").read_bytes() in s3.tree("store").values()
