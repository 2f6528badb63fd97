import json
import re
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from hasy_lake import LakeError, load_arrays, load_model
from hasy_lake.models.preprocessing import Preprocessor
from hasy_lake.models.runs import ImageForm
from tests.support.files import encoded, npz, put
from tests.support.lakes import real_digits
from tests.support.running import Bench, shell
from tests.support.scenes import SCENES, traced

pytestmark = pytest.mark.xdist_group("keras")

CIRCLE = [[[20 * np.sin(turn), 32 * np.cos(turn)] for turn in np.linspace(0, 6.3, 20)]]
BLANK = np.zeros((8, 8), np.uint8)


@pytest.fixture(scope="module")
def model(trained):
    return load_model(trained)


@pytest.fixture(scope="module")
def twins(tmp_path_factory, spark):
    """Dark digits in a light dataset, where every fourth 0 is called `=O`, and a model of them."""
    images, labels = real_digits()
    names = np.where((labels == 0) & (np.arange(len(labels)) % 4 == 0), "=O", labels.astype(str))
    bench = Bench(put(tmp_path_factory.mktemp("twins"), {"a.npz": npz(X=~images, y=names)}))
    source = {"path": "a.npz", "format": "arrays", "ink": "dark", "license": "CC-BY-4.0"}
    some = {"from": "mine", "classes": ["7", "3"]}
    bench.configure({"a": source}, {"mine": {"sources": "a", "size": 16, "ink": "light"}, "some": some}).build()
    bench.run("train", "mine", "--epochs", 6, "--out", bench.folder / "model")
    return bench


def test_predict_normalizes_images_of_either_ink_and_strokes(digits, trained, tmp_path):
    images, labels = real_digits()
    circle = [[[20 * np.sin(turn), 32 * np.cos(turn)] for turn in np.linspace(0, 6.3, 20)]]
    put(tmp_path, {"a.png": encoded(images[4]), "b.png": encoded(~images[4]), "c.json": json.dumps(circle).encode()})
    light = digits.run("predict", trained, tmp_path / "a.png", tmp_path / "c.json", "--top", 10).splitlines()
    dark = digits.run("predict", trained, tmp_path / "b.png", "--ink", "dark", "--top", 10).splitlines()
    assert light[0].split("\t")[1] == f"d{labels[4]}" and light[0].split("\t")[1:] == dark[0].split("\t")[1:]
    assert sum(map(float, light[1].split("\t")[2::2])) == pytest.approx(1, abs=0.01)
    assert "set --ink" in digits.run("predict", trained, tmp_path / "b.png", "--frame", "none")
    assert digits.run("predict", trained, tmp_path / "b.png", "--top", 10).splitlines() == dark


def test_every_form_of_an_image_gets_the_same_answer(model, tmp_path):
    image, label = (each[4] for each in real_digits())
    put(tmp_path, {"in/a.png": encoded(image)})
    forms = [tmp_path / "in/a.png", str(tmp_path / "in"), Image.fromarray(image), image, np.dstack([image] * 3)]
    answers = [*model.predict(forms), *model.predict(image), *model.predict([~image], ink="dark")]
    assert len(answers) == 7 and answers[0][0][0] == f"d{label}" and len(answers[0]) == 3
    assert all(dict(answer) == pytest.approx(dict(answers[0]), abs=1e-5) for answer in answers)
    assert model.predict([]) == []


def test_a_row_of_symbols_is_read_one_by_one_or_gets_a_warning(digits, trained, model, tmp_path):
    four = [[(85, 0), (66, 26), (94, 26)], [(86, 8), (86, 40)]]
    row = traced([np.add(np.multiply(CIRCLE[0], 0.6), (14, 20)), *four], extent=400, pen=12, centre=(0.5, 0.5))
    put(tmp_path, {"row.jpg": encoded(np.asarray(SCENES["soft shadow"](row, np.random.default_rng(0))), "JPEG")})
    assert "Pass --each" in digits.run("predict", trained, tmp_path / "row.jpg")
    lines = [line.split("\t") for line in digits.run("predict", trained, tmp_path / "row.jpg", "--each").splitlines()]
    answers = model.predict_each(tmp_path / "row.jpg")
    assert [line[1:3] for line in lines] == [[",".join(map(str, box)), guesses[0][0]] for box, guesses in answers]
    assert [guesses[0][0] for _, guesses in answers] == ["d0", "d4"]
    assert (answers[0][0][0], answers[1][0][2]) == pytest.approx((114, 526), abs=4)


def test_every_form_of_strokes_gets_the_same_answer(model, tmp_path):
    points = np.array(CIRCLE[0])
    trace = ",".join(f"{x} {y}" for x, y in points)
    put(tmp_path, {"a.inkml": f'<ink xmlns="http://www.w3.org/2003/InkML"><trace>{trace}</trace></ink>'.encode()})
    named = [[{"x": x, "y": y} for x, y in CIRCLE[0]]]
    answers = model.predict([CIRCLE, [points], named, [points / 64 + 0.5], tmp_path / "a.inkml"], top=1)
    assert all(dict(answer) == pytest.approx(dict(answers[0]), abs=0.05) for answer in answers)


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (BLANK + 0.5, "dtype is float64"),
        (BLANK.astype(int) + 300, "dtype is int64"),
        (np.eye(8, dtype=np.uint8), "reach only 1"),
        (Image.fromarray(np.eye(8, dtype=np.uint16) * 255), "reach only 255"),
        (Image.new("L", (0, 0)), "damaged"),
        (np.zeros((30, 2), np.uint8), "is not an image"),
        (np.zeros((3, 8, 8), np.uint8), "is not an image"),
        ([[1, 2], [3, 4]], "not JSON lists of points"),
        ([], "no points"),
        (7, "is not a sample"),
        ("nowhere.png", "no such file"),
    ],
)
def test_a_wrong_sample_is_refused(model, sample, cause):
    with pytest.raises(LakeError, match=cause):
        model.predict([sample])


def test_flattened_images_are_not_taken_for_one(model):
    with pytest.raises(LakeError, match="one image or many"):
        model.predict(np.zeros((100, 16 * 16), np.uint8))


def test_inkml_is_drawn_at_the_scale_that_the_dataset_states(tmp_path):
    put(tmp_path, {"a.inkml": b"<ink><trace>0 0, 100 100</trace></ink>"})
    inputs = ImageForm(size=32, ink="dark", recipe="resize", source_inks=["dark"], full_size=400)
    [(_, image)] = Preprocessor.for_inputs(inputs, None).read([tmp_path / "a.inkml"])
    assert np.ptp(np.nonzero(image < 128)[0]) == pytest.approx(8, abs=2)


def test_a_datasets_own_arrays_score_as_in_training(twins):
    images, labels, names = load_arrays(twins.published(), split="test", return_names=True)
    guesses = load_model(twins.folder / "model").predict(np.tile(images, (2, 1, 1)), top=1)[-len(images) :]
    accuracy = np.mean([guess[0][0] == names[label] for guess, label in zip(guesses, labels, strict=True)])
    metrics = json.loads((twins.folder / "model/metrics.json").read_text())
    assert accuracy == pytest.approx(metrics["accuracy"]) and metrics["group_accuracy"] > accuracy + 0.01


def test_a_folder_becomes_a_table_that_names_look_alikes(twins, tmp_path):
    images, _ = real_digits()
    files = {
        "in/b/1.PNG": encoded(~images[1]),
        "in/a.png": encoded(~images[0]),
        "in/notes.txt": b"",
        "in/settings.json": b'{"theme": "dark"}',
        "in/.DS_Store": b"",
    }
    command = "predict", twins.folder / "model", put(tmp_path, files) / "in"
    assert "notes.txt (2 in all)" in twins.run(*command, "--out", tmp_path / "t.csv")
    rows = pd.read_csv(tmp_path / "t.csv", dtype=str).fillna("")
    zero, one = rows[["label", "look_alikes"]].to_numpy().tolist()
    assert sorted(zero) == ["'=O", "0"] and one == ["1", ""]
    assert rows["file"][1].endswith("b/1.PNG") and "probability_3" in rows
    assert re.search("0 is drawn like =O|=O is drawn like 0", twins.run(*command))


def test_classes_are_matched_by_name(twins, tmp_path):
    output = twins.run("predict", twins.folder / "model", "--dataset", "some")
    assert re.search(r"Scored (\d+) of \1 test rows, in 2 classes", output)
    assert float(re.search(r"shared classes +\d+ +([\d.]+)%", output)[1]) > 95
    twins.run("train", "some", "--model", "2-layer", "--epochs", 4, "--out", tmp_path)
    rows = [len(twins.load(name, split="test")) for name in ("some", "mine")]
    output = twins.run("predict", tmp_path, "--dataset", "mine")
    assert "Scored {} of {} test rows".format(*rows) in output and "lacks 9 classes" in output


def test_a_model_comes_back_from_the_hub(twins, hub, tmp_path):
    folder, images = twins.folder / "model", load_arrays(twins.published(), split="test")[0][:20]
    twins.run("push-model", folder, "user/model", "--tag", "v1")
    assert len(hub.repos["user/model"].commits) == 2 and hub.repos["user/model"].kind == "model"
    output = twins.run("push-model", folder, "user/model", "--permitted-only")
    assert "Nothing changed" in output and "--permitted-only left nothing out" in output
    expected = load_model(folder).predict(images)
    assert load_model("user/model", revision="v1").predict(images) == expected

    files = hub.repos["user/model"].files()
    assert files["model.onnx"] == next(folder.rglob("model-*.onnx")).read_bytes() and "input.json" in files
    card = files["README.md"].decode()
    metrics = json.loads((folder / "metrics.json").read_text())
    assert all(
        fact in card for fact in (f"{metrics['accuracy']:.2%}", metrics["dataset_digest"], "16 x 16", "cc-by-4.0")
    )
    np.save(tmp_path / "images.npy", images)
    snippet = re.findall(r"```python\n(.*?)```", card, re.DOTALL)[1]
    ending = "print(*(labels[n] for n in model.predict(np.load('images.npy'), verbose=0).argmax(axis=1)))"
    output = shell(tmp_path, sys.executable, "-c", f"import sys; sys.modules['hasy_lake'] = None\n{snippet}{ending}")
    assert " ".join(guesses[0][0] for guesses in expected) in output


def test_a_model_of_a_source_without_terms_stays_here(digits, trained, hub, bench):
    put(bench.folder, {"a.npz": npz(X=real_digits()[0][:50], y=np.arange(50) % 2)})
    bench.configure({"digits": {"path": "a.npz", "format": "arrays", "ink": "light", "license": "MIT"}}).build()
    assert "may not be redistributed" in bench.refusal("push-model", trained, "user/model")
    assert "may not be redistributed" in digits.refusal("push-model", trained, "user/model", "--permitted-only")
    assert not hub.writes()
    with pytest.raises(LakeError, match="no such model"):
        load_model("user/model")
