"""Workspaces that earlier releases wrote, from drawn shapes and noise.

55e415f wrote format version 1. 0f54949 wrote version 2, whose report was saved without the Plotly library in it.
"""

import shutil
from pathlib import Path

import pytest

from hasy_lake import load_arrays, load_model
from tests.support.running import Bench, shell
from tests.support.stages import dvc

uses_keras = pytest.mark.xdist_group("keras")


def unpacked(version, folder):
    shutil.unpack_archive(Path(__file__).parent / f"fixtures/workspace-v{version}.tar.xz", folder, filter="data")
    return Bench(folder)


@pytest.fixture
def v1(tmp_path, spark):
    return unpacked(1, tmp_path)


@pytest.fixture
def v2(tmp_path, spark):
    return unpacked(2, tmp_path)


def rows_of(bench, *names):
    return {name: bench.rows(name) for name in names}


def assert_has_rows(bench, datasets):
    """A later release may add columns, so only the old ones are compared."""
    for name, rows in datasets.items():
        assert {id: {key: row[key] for key in rows[id]} for id, row in bench.rows(name).items()} == rows


@uses_keras
@pytest.mark.parametrize(("version", "folded", "trained_on"), [("v1", "symbols", 45), ("v2", "pen", 15)])
def test_its_lake_model_and_map_open(request, version, folded, trained_on):
    old = request.getfixturevalue(version)
    assert "damaged" not in old.run("verify") and len(load_arrays(old.published(folded))[1]) == trained_on
    assert "label ring" in " ".join(old.run("explain", "ring/03").split())
    assert old.run("place", old.folder / "lake/maps/shapes", old.folder / "ring.png").split()[-1] == "ring"
    then = (old.folder / "predicted.tsv").read_text().split()
    now = old.run("predict", old.folder / "lake/models/shapes", old.folder / "ring.png").split()
    assert now[1::2] == then[1::2] and float(now[2]) == pytest.approx(float(then[2]), abs=0.001)
    assert load_model(old.folder / "lake/models/shapes").predict([old.folder / "ring.png"])[0][0][0] == then[1]
    if version == "v1":  # Its model records no terms, so an export can only warn of them.
        output = old.run("export", old.folder / "lake/models/shapes", "--format", "onnx", "--out", old.folder / "out")
        assert "without its sources' terms" in output and (old.folder / "out/model.onnx").exists()
    old.run("report")
    page = (old.folder / "lake/reports/report.html").read_text()
    assert all(mark in page for mark in ("<h3>Findings", 'id="training"', 'id="maps"'))


@uses_keras
def test_the_stages_and_jobs_of_version_1_rebuild_the_same_rows(v1, java):
    """Its stages call spark-submit. One does so here, and the others, whose options are the same, start no JVM."""
    before = rows_of(v1, "shapes", "symbols")
    assert v1.stale()["ingest shapes"] == "its code has changed"
    dvc(v1.folder, "init", "--no-scm")
    shell(v1.folder, "dvc", "repro", "ingest@shapes")
    assert "ingest shapes" not in v1.stale()
    dvc(v1.folder, "repro", "train@shapes", "embed@shapes")
    v1.build()
    assert_has_rows(v1, before)
    assert {step.split()[0] for step in v1.stale()} == {"guess", "audit", "report"}


def test_the_curated_rows_strokes_and_findings_of_version_2_open(v2):
    assert not any("damaged" in cause for cause in v2.stale().values())
    assert "in fewer" in v2.run("explain", "bar/00") and "No row differs" in v2.run("diff", "fewer", "fewer")
    assert v2.run("sql", "select count(*) from fewer").split()[-1] == "22"
    assert v2.run("sql", "select sum(size(strokes)) from pen").split()[-1] == "40"
    assert v2.run("sql", "select count(*) from predictions_shapes join map_shapes using (id)").split()[-1] == "12"
    pairs = v2.manifest("reports/audits/shapes")["facts"]["counts"]["near_pairs"]
    assert pairs and v2.run("sql", "select count(*) from near_duplicates_shapes").split()[-1] == str(pairs)


def test_a_model_without_an_onnx_file_judges_every_row(v2):
    v2.build("shapes")
    rows = len(v2.rows("shapes"))
    assert f"judged {rows} of {rows} labels" in v2.run("audit", "shapes", "--model", v2.folder / "lake/models/shapes")
    assert not list(v2.folder.glob("lake/guesses/shapes/shapes/*.keras"))


def test_version_2_rebuilds_to_the_same_rows_over_its_old_tables_and_through_its_own_stages(v2):
    before = rows_of(v2, "shapes", "pen", "fewer")
    v2.build()
    assert_has_rows(v2, before)

    for layer in ("raw", "normalized", "splits", "published"):
        shutil.rmtree(v2.folder / "lake" / layer)
    dvc(v2.folder, "init", "--no-scm")
    dvc(v2.folder, "repro", "publish@fewer")
    assert_has_rows(v2, {"fewer": before["fewer"]})
    v2.build()
    assert_has_rows(v2, before)
