"""A workspace that 55e415f wrote (format version 1), after `dvc repro` on drawn shapes and noise."""

import shutil
from pathlib import Path

import pytest

from hasy_lake import load_arrays, load_model
from tests.support.running import Bench, shell


@pytest.fixture
def old(tmp_path, spark):
    shutil.unpack_archive(Path(__file__).parent / "fixtures/workspace-v1.tar.xz", tmp_path, filter="data")
    return Bench(tmp_path)


def test_its_lake_model_and_map_open(old):
    assert "damaged" not in old.run("verify") and len(load_arrays(old.published("symbols"))[1]) == 45
    assert "label ring" in " ".join(old.run("explain", "ring/03").split())
    assert old.run("place", old.folder / "lake/maps/shapes", old.folder / "ring.png").split()[-1] == "ring"
    then = (old.folder / "predicted.tsv").read_text().split()
    now = old.run("predict", old.folder / "lake/models/shapes", old.folder / "ring.png").split()
    assert now[1::2] == then[1::2] and float(now[2]) == pytest.approx(float(then[2]), abs=0.001)
    assert load_model(old.folder / "lake/models/shapes").predict([old.folder / "ring.png"])[0][0][0] == then[1]
    old.run("report")
    page = (old.folder / "lake/reports/report.html").read_text()
    assert all(mark in page for mark in ("<h3>Findings", 'id="training"', 'id="maps"'))


def test_its_own_stages_and_jobs_rebuild_the_same_rows(old):
    before = [old.rows(name) for name in ("shapes", "symbols")]
    assert old.stale()["ingest shapes"] == "its code has changed"
    shell(old.folder, "dvc", "init", "--no-scm")
    shell(old.folder, "dvc", "repro", "train@shapes", "embed@shapes")
    old.build()
    for name, rows in zip(("shapes", "symbols"), before, strict=True):
        assert {id: {key: row[key] for key in rows[id]} for id, row in old.rows(name).items()} == rows
    assert {step.split()[0] for step in old.stale()} == {"audit", "report"}
