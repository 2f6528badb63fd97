"""One network, trained on digits of which every ninetieth has a wrong label, judges its own dataset and others."""

import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest

from hasy_lake import load_model
from hasy_lake.lake.paths import Lake
from hasy_lake.models.network import Network
from hasy_lake.pipeline import results
from hasy_lake.storage import Location
from tests.support.files import npz, put
from tests.support.lakes import real_digits
from tests.support.running import Bench, steps_run, tree

pytestmark = pytest.mark.xdist_group("keras")

WRONG = np.arange(0, 1797, 90)
SOURCES = {"a": {"path": "a.npz", "format": "arrays", "ink": "light"}}
MINE = {"mine": {"sources": "a", "size": 16}}


@pytest.fixture(scope="module")
def audited(tmp_path_factory, spark):
    bench = Bench(tmp_path_factory.mktemp("guess"))
    images, labels = real_digits()
    given = labels.copy()
    given[WRONG] = (labels[WRONG] + 1 + WRONG % 7) % 10
    put(bench.folder, {"a.npz": npz(X=images, y=given)})
    bench.configure(SOURCES, MINE).build()
    bench.run("train", "mine", "--epochs", 5, "--out", bench.folder / "lake/models/net")
    assert bench.stale()["guess mine/net"] == "it has not been made"
    assert steps_run(bench.run("audit")) == {("guess", "mine/net"), ("audit", "mine")}
    return bench


@pytest.fixture
def lake(audited, tmp_path):
    return Bench(shutil.copytree(audited.folder, tmp_path / "copy"))


def query(bench, text):
    bench.run("sql", text, "--out", bench.folder / "result.parquet")
    rows = pd.read_parquet(bench.folder / "result.parquet")
    return rows.set_index(rows["id"].map(lambda id: int(id.rpartition("/")[2])).to_numpy())


def test_one_training_finds_wrong_labels_among_the_rows_that_it_learnt(audited):
    found = query(audited, "select * from suspects_mine order by rank")
    assert found.index[:25].isin(WRONG).sum() >= 18
    assert (found["suggested"] == real_digits()[1][found.index])[found.index.isin(WRONG)].mean() >= 0.9


def test_every_row_has_a_doubt_and_the_list_is_filled_with_the_highest(audited):
    rows = query(audited, "select * from guesses_mine_net order by doubt desc, id")
    assert len(rows) == 1797 and rows["doubt"].between(0, 1).all() and rows["unusual"].between(0, 2).all()
    assert list(query(audited, "select id from suspects_mine order by rank")["id"]) == list(rows["id"][:200])

    doubted = len(query(audited, "select id from guesses_mine where doubt >= 2 / 3"))
    output = " ".join(audited.run("audit").split())
    assert 18 <= doubted < 60 and f"doubted labels {doubted} suspects 200 listed for review" in output
    assert "Its accuracy is 9" in output and "poor" not in output
    audited.run("report")
    page = (audited.folder / "lake/reports/report.html").read_text()
    assert f"A model doubts {doubted} of 1,797 labels" in page
    assert "a model suggests" in audited.run("explain", rows["id"].iloc[0])
    assert "a model suggests" not in (story := audited.run("explain", rows["id"].iloc[199])) and "guess of net" in story


def test_the_table_has_the_models_own_guesses_and_features(audited):
    [guesses] = results.guesses_of(Lake(Location(str(audited.folder / "lake"))), "mine")
    rows = guesses.rows().to_pandas()
    tested = pd.read_parquet(audited.folder / "lake/models/net/predictions.parquet").merge(rows, on="id")
    assert len(tested) > 300 and (tested["predicted_x"] == tested["predicted_y"]).all()
    assert tested["top_probabilities"].str[0].to_numpy() == pytest.approx(tested["probability_x"], abs=1e-3)

    image = np.frombuffer(audited.rows()[rows["id"][5]]["image"], np.uint8).reshape(1, 16, 16)
    [vector] = guesses.project(load_model(audited.folder / "lake/models/net").features(image))
    assert guesses.vectors()[5] == pytest.approx(vector, abs=0.01)


def test_the_table_is_made_once_and_again_when_it_is_damaged(lake):
    folder = lake.folder / "lake/guesses/mine/net"
    before = tree(folder)
    assert {name.partition("-")[0] for name in before} == {"rows", "features", "projection", "manifest.json"}
    assert not steps_run(lake.run("guess", "mine") + lake.run("audit") + lake.run("review", "mine"))
    next(folder.glob("features-*")).unlink()
    stale = lake.stale()
    assert stale["guess mine/net"].startswith("it is damaged") and stale["audit mine"] == "it waits for guess mine/net"
    assert "guesses/mine/net" in lake.refusal("verify")
    assert steps_run(lake.run("audit")) == {("guess", "mine/net")} and tree(folder) == before


def test_a_map_reads_the_features_and_is_the_same_without_them(lake, monkeypatch):
    command = ["embed", "mine", "--model", lake.folder / "lake/models/net", "--sample", 40, "--perplexity", 5]
    with monkeypatch.context() as patch:
        patch.delattr(Network, "run")
        lake.run(*command, "--out", lake.folder / "read")
    shutil.rmtree(lake.folder / "lake/guesses")
    lake.run(*command, "--out", lake.folder / "run")
    assert (lake.folder / "read/map.parquet").read_bytes() == (lake.folder / "run/map.parquet").read_bytes()


def test_a_model_of_another_dataset_judges_the_shared_classes_whatever_their_order_size_and_ink(audited, bench):
    images, labels = (array[:400] for array in real_digits())
    names = np.array(["zero", "one", *"23456789"])[labels]
    wrong = np.flatnonzero(labels == 4)[:3]
    names[wrong] = "7"
    large = np.array([~cv2.resize(image, (24, 24), interpolation=cv2.INTER_CUBIC) for image in images])
    put(bench.folder, {"a.npz": npz(X=large, y=names)})
    bench.configure({"a": SOURCES["a"] | {"ink": "dark"}}, {"other": {"sources": "a", "size": 24, "ink": "dark"}})
    bench.build()
    output = " ".join(bench.run("audit", "--model", audited.folder / "lake/models/net").split())
    assert f"judged {(labels > 1).sum()} of 400" in output and "which were not judged: one, zero." in output
    assert "It was trained on mine" in output and "Here it agrees with 9" in output and "poor" not in output
    rows = query(bench, "select * from guesses_other order by doubt desc nulls last")
    assert set(wrong) <= set(rows.index[:8]) and (rows["doubt"].isna() == (labels[rows.index] < 2)).all()

    put(bench.folder, {"a.npz": npz(X=large, y=np.char.add("digit ", names))})
    bench.build()
    assert "share fewer than two classes" in bench.refusal("audit", "--model", audited.folder / "lake/models/net")


def test_a_poor_judge_gets_a_caveat_and_its_doubts_are_no_verdict(lake):
    folder = lake.folder / "lake/models/net"
    (folder / "runs/stamp.json").unlink()  # It would show the edit below as damage.
    metrics = json.loads((folder / "metrics.json").read_text())
    (folder / "metrics.json").write_text(json.dumps(metrics | {"accuracy": 0.2}))
    shutil.rmtree(lake.folder / "lake/guesses")
    assert "poor judge: it is right on only 20.0% of the rows, where chance is 10.0%" in lake.run("audit")
    lake.run("report")
    page = (lake.folder / "lake/reports/report.html").read_text()
    assert "is a poor judge" in page and "A model doubts" not in page
