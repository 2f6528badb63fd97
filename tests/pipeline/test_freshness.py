import shutil

import pytest

from tests.support.files import class_folders, put
from tests.support.running import Bench, own, steps_run

SOURCES = {"a": own("a")}
DATASETS = {"mine": {"sources": ["a"]}, "cut": {"from": "mine", "per_class": 5}}


@pytest.fixture(scope="module")
def original(tmp_path_factory, spark):
    bench = Bench(tmp_path_factory.mktemp("freshness"))
    put(bench.folder / "a", class_folders({"x": 6, "y": 6, "z": 6}))
    bench.configure(SOURCES, DATASETS, train={"tree": {"dataset": "mine", "model": "tree"}}).build()
    bench.run("train", "mine", "--model", "tree", "--out", bench.folder / "lake/models/tree")
    bench.run("audit", "cut")
    return bench


@pytest.fixture
def lake(original, tmp_path):
    return Bench(shutil.copytree(original.folder, tmp_path / "copy"))


def test_explain_and_the_report_leave_out_an_audit_from_before_a_merge(lake):
    id = next(iter(lake.rows("cut")))
    assert "earlier build" not in lake.run("explain", id)
    lake.configure(SOURCES, DATASETS | {"cut": DATASETS["cut"] | {"merge": {"x": ["y"]}, "per_class": 50}}).build()
    assert "it is of an earlier build" in lake.run("explain", id)
    lake.run("report")
    assert "<h3>Findings" not in (lake.folder / "lake/reports/report.html").read_text()


@pytest.mark.parametrize("lost", ["runs/default/predictions-*", "runs/default/manifest.json", "classes.json"])
def test_a_training_that_has_lost_any_file_is_made_again(lake, lost):
    folder = lake.folder / "lake/models/tree"
    assert "train tree" not in lake.stale()
    next(folder.glob(lost)).unlink()
    assert lake.stale()["train tree"].startswith("it is damaged")
    assert ("train", "mine-tree") in steps_run(lake.run("train", "mine", "--model", "tree", "--out", folder))
    assert list(folder.glob(lost)) and "train tree" not in lake.stale()


@pytest.mark.parametrize("text", ["{", "[]", '{"dataset": "mine", "task": "classification"}'])
def test_one_damaged_metrics_file_is_named_and_stops_nothing_else(lake, text):
    (lake.folder / "lake/models/tree/metrics.json").write_text(text)
    status = lake.run("status")
    assert "models/tree is left out: metrics.json is damaged" in status and "it is damaged: metrics.json" in status
    lake.run("report")
    assert "metrics.json is damaged" in lake.refusal("audit", "mine", "--model", lake.folder / "lake/models/tree")


def test_a_review_keeps_the_model_that_its_audit_was_given(lake):
    elsewhere = shutil.move(lake.folder / "lake/models/tree", lake.folder / "elsewhere")
    lake.run("audit", "mine", "--model", elsewhere)
    assert not steps_run(lake.run("review", "mine"))
    assert lake.manifest("reports/audits/mine")["facts"]["model"] == "elsewhere"


def test_a_card_follows_an_ancestor_that_lost_only_rows_which_its_dataset_lacks(lake):
    corrections = {"path": "corrections.csv", "credit": "Someone", "apply": True}
    datasets = {
        "mine": DATASETS["mine"],
        "mended": {"from": "mine", "corrections": corrections},
        "fewer": {"from": "mended", "classes": ["x", "y"]},
        "last": {"from": "fewer", "classes": ["x"]},
    }
    ids = [id for id, row in lake.rows().items() if row["name"] == "z"]
    cards = []
    for line in (f"{ids[0]},drop\n", f"{ids[0]},drop\n{ids[1]},drop\n"):
        put(lake.folder, {"corrections.csv": f"id,suggested\n{line}".encode()})
        lake.configure(SOURCES, datasets).build("last")
        cards.append((lake.published("last") / "README.md").read_text())
    assert cards[0] != cards[1]


def test_a_renamed_source_leaves_no_file_under_its_old_name(bench):
    put(bench.folder / "a", class_folders({"train/x": 2, "train/y": 2, "test/x": 1, "test/y": 1}))
    for name in ("old", "new"):
        bench.configure({name: own("a")}).build()
    assert [path.name.partition("-")[0] for path in bench.published().glob("samples/*")] == ["new"]
