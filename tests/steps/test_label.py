import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from hasy_lake import LakeError, load_model
from hasy_lake.audit.corrections import DROP, Corrections
from hasy_lake.catalog.resolve import CorrectionsFile
from hasy_lake.storage import Location
from hasy_lake.workspace.create import create
from tests.support.files import encoded, put
from tests.support.lakes import real_digits
from tests.support.models import linear_model
from tests.support.running import Bench, own, steps_run, tree
from tests.support.stages import dvc

IMAGES, DIGITS = (each[real_digits()[1] != 9][:90] for each in real_digits())
SOURCE = own("new", labels={"model": "model"}, license="CC0-1.0", max_rejected=0.1)


@pytest.fixture(scope="module")
def original(tmp_path_factory, spark):
    """Digits without a 9, in two folders that are no classes, and a file that is no image."""
    files = {f"new/day-{n % 2}/{n:02d}.png": encoded(image) for n, image in enumerate(IMAGES)}
    bench = Bench(put(tmp_path_factory.mktemp("labelled"), files | {"new/day-0/broken.png": b"no image"}))
    linear_model(bench.folder / "model")
    output = bench.configure({"new": SOURCE}).build()
    assert "90 rows (1 rejected)" in output and "labels from the model model" in output
    return bench


@pytest.fixture
def labelled(original, tmp_path):
    return Bench(shutil.copytree(original.folder, tmp_path / "copy"))


def findings(bench, dataset, *options):
    bench.run("review", dataset, "--out", bench.folder / "review.html", *options)
    return json.loads(re.search(r'id="page">(.*)</script>', (bench.folder / "review.html").read_text())[1])["findings"]


def card(bench, name):
    return (bench.published(name) / "README.md").read_text()


def test_the_labels_and_their_probabilities_are_those_of_predict(original):
    rows = original.rows()
    ids = [f"new/day-{n % 2}/{n:02d}.png" for n in range(len(IMAGES))]
    predicted = load_model(original.folder / "model").predict([original.folder / id for id in ids], top=1)
    assert [rows[id]["name"] for id in ids] == [label for [(label, _)] in predicted]
    assert [rows[id]["label_probability"] for id in ids] == pytest.approx([p for [(_, p)] in predicted], abs=1e-6)
    assert np.mean([rows[id]["name"] == f"d{digit}" for id, digit in zip(ids, DIGITS, strict=True)]) > 0.8


def test_an_image_in_the_other_ink_is_labelled_as_it_is_after_its_inversion(tmp_path, spark):
    digit = np.pad(IMAGES[0], 4)
    black_on_transparent = np.dstack([np.zeros((*digit.shape, 3), np.uint8), digit])
    images = {"light": digit, "dark": ~digit, "canvas": black_on_transparent}
    bench = Bench(put(tmp_path, {f"new/{name}.png": encoded(image) for name, image in images.items()}))
    linear_model(tmp_path / "model")
    bench.configure({"new": SOURCE | {"ink": "light", "other_ink": "invert"}}).build()
    rows = bench.rows().values()
    assert len(rows) == 3 and len({(row["name"], row["label_probability"]) for row in rows}) == 1


def test_the_card_and_a_push_tell_of_the_model_and_its_terms(original, hub):
    text = card(original, "mine")
    assert "A model gave 90 of its 90 labels, and 0 of those were reviewed" in text
    assert "learnt from digits. Its terms may bear on the labels: None stated." in text
    assert str(original.folder) not in text + json.dumps(original.manifest("published/mine"))
    assert "a model that learnt from digits" in original.run("push", "mine", "user/mine", "--dry-run")


def test_review_starts_at_the_least_certain_rows_and_the_card_counts_the_decisions(labelled):
    rows = labelled.rows()
    by_doubt = sorted(rows, key=lambda id: (rows[id]["label_probability"], id))
    assert [finding["id"] for finding in findings(labelled, "mine", "--limit", 10)] == by_doubt[:10]

    kept, changed, dropped, later = by_doubt[:4]
    lines = f"id,suggested,action\n{kept},,keep\n{changed},d9,relabel\n{dropped},,drop\n"
    put(labelled.folder, {"1.csv": lines.encode(), "2.csv": f"id,action\n{kept},keep\n{later},keep\n".encode()})
    datasets = {
        "mine": {"sources": "new"},
        "fixed": {"from": "mine", "corrections": {"path": "1.csv", "credit": "Ann", "apply": True}},
        "suggested": {"from": "fixed", "corrections": {"path": "2.csv", "credit": "Bo"}},
        "again": {
            "from": "fixed",
            "corrections": {"path": "2.csv", "credit": "Bo", "apply": True},
            "where": "label_reviewed",
        },
    }
    labelled.configure({"new": SOURCE}, datasets).build()
    fixed = labelled.rows("fixed")
    assert fixed[changed]["name"] == "d9" and {id for id in fixed if fixed[id]["label_reviewed"]} == {kept, changed}
    assert "A model gave 89 of its 89 labels, and 2 of those were reviewed" in card(labelled, "fixed")
    assert "A model gave 89 of its 89 labels, and 3 of those were reviewed" in card(labelled, "suggested")
    assert "A model gave 3 of its 3 labels, and 3 of those were reviewed" in card(labelled, "again")
    assert [finding["id"] for finding in findings(labelled, "fixed")] == by_doubt[3:]


def test_a_decision_outlasts_the_label_that_it_was_about(tmp_path):
    lines = "id,given,suggested,action\nnew/1,a,,keep\nnew/2,a,,keep\nnew/3,a,c,relabel\nnew/4,a,,drop\nold/1,a,,keep\n"
    file = CorrectionsFile(Location(str(put(tmp_path, {"1.csv": lines.encode()}) / "1.csv")), "Ann", apply=True)
    corrections = replace(Corrections.read(file, ["a", "b", "c"]), model_labelled=["new"])
    assert corrections.apply(["new/1", "new/2", "new/3", "new/4"], [0, 1, 1, 1])[0] == [None, 0, 2, DROP]
    with pytest.raises(LakeError, match="says that `old/1` is `a`"):
        corrections.apply(["old/1"], [1])


def test_a_retrained_model_relabels_the_source_also_under_dvc(labelled, tmp_path):
    create(workspace := tmp_path / "workspace")
    for name in ("new", "model"):
        shutil.copytree(labelled.folder / name, workspace / name)
    bench = Bench(workspace).configure({"new": SOURCE}, lake="lake")
    dvc(workspace, "repro", "ingest@new")
    assert "ingest new" not in bench.stale()

    before = bench.manifest("raw/new")["shards"]
    linear_model(workspace / "model", rows=200)
    assert bench.stale()["ingest new"] == "its input `model` has changed"
    dvc(workspace, "repro", "ingest@new")
    assert bench.manifest("raw/new")["shards"] != before and "ingest new" not in bench.stale()


def test_a_batch_is_not_reused_with_another_model(labelled, monkeypatch):
    monkeypatch.setattr("hasy_lake.steps.ingest.batches.SMALL_SOURCE_BYTES", 0)
    shutil.rmtree(labelled.folder / "lake")
    labelled.build()
    before = labelled.manifest("raw/new")
    linear_model(labelled.folder / "model", rows=200)
    labelled.build()
    assert before["task_results"] and labelled.manifest("raw/new")["shards"] != before["shards"]


def test_apache_spark_gives_the_same_bytes(original, labelled, apache_spark):
    shutil.rmtree(labelled.folder / "lake")
    assert ("ingest", "new") in steps_run(apache_spark(labelled.build))
    assert tree(labelled.published()) == tree(original.published())


def test_preview_shows_the_models_classes(original, tmp_path):
    assert re.search(r"new: (9|10) classes; labels from the model", original.run("preview", "new", "--out", tmp_path))


@pytest.mark.parametrize(
    ("labels", "cause"),
    [({"model": "nowhere"}, "no finished model"), ({"model": "model", "folders": 1}, "goes with no `folders`")],
)
def test_a_missing_model_and_a_second_origin_of_labels_are_refused(labelled, labels, cause):
    assert cause in labelled.configure({"new": SOURCE | {"labels": labels}}).refusal()
