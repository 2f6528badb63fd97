import json
import re
import shutil
import sys

import numpy as np
import pytest

from hasy_lake import load_arrays, load_model
from hasy_lake.models.classifier import Classifier
from hasy_lake.models.network import NetworkFile, OnnxNetwork
from hasy_lake.models.runs import SavedModel
from hasy_lake.storage import Location
from tests.support.files import encoded, npz, put
from tests.support.lakes import real_digits
from tests.support.running import Bench, shell

pytestmark = pytest.mark.xdist_group("keras")

SLOW_LIBRARIES = ("keras", "tensorflow", "onnx", "pandas", "scipy", "sklearn", "skimage", "pyspark")


def command_without(*libraries):
    blocked = dict.fromkeys(libraries)
    return sys.executable, "-c", f"import sys; sys.modules.update({blocked}); from hasy_lake.cli.main import app; app()"


@pytest.fixture(scope="module")
def run(trained):
    return SavedModel(Location(str(trained))).open()


@pytest.fixture(scope="module")
def images(digits):
    return load_arrays(digits.published("digits"), "fold-2", "test")[0]


@pytest.fixture(scope="module")
def without_onnx(tmp_path_factory, spark):
    """Openly licensed digits, and a model of them that was trained where no exporter is installed."""
    pixels, labels = real_digits()
    bench = Bench(put(tmp_path_factory.mktemp("open"), {"a.npz": npz(X=pixels[:400], y=labels[:400])}))
    source = {"path": "a.npz", "format": "arrays", "ink": "light", "license": "CC-BY-4.0"}
    bench.configure({"a": source}, {"mine": {"sources": "a", "size": 16}}).build()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "onnx", None)
        output = bench.run("train", "mine", "--model", "2-layer", "--epochs", 5, "--out", bench.folder / "model")
    assert "The model is saved, but using it will need Keras" in output and not list(bench.folder.rglob("*.onnx"))
    return bench


def test_onnx_runtime_gives_what_keras_gives(run, images):
    from hasy_lake.training.saving import KerasClassifier

    classifier, in_keras = Classifier.of(run), KerasClassifier.of(run)
    assert isinstance(classifier.network, OnnxNetwork)
    probabilities, features = classifier.probabilities_and_features(images)
    assert np.allclose(probabilities, in_keras.probabilities(images), atol=1e-4)
    assert np.allclose(features, in_keras.features(images), atol=1e-3) and features.std() > 0.01


def test_an_images_result_depends_on_neither_its_batch_nor_the_threads(run, images):
    expected = np.hstack(Classifier.of(run, threads=1).probabilities_and_features(images))
    for threads in (2, 3):
        network = NetworkFile.of(run).open(run.files, threads)
        for part in (slice(None), slice(5, 6), slice(3, 40), slice(None, None, -7), slice(0, 0)):
            found = np.hstack([network.probabilities(images[part]), network.features(images[part])])
            assert np.array_equal(found, expected[part])


def test_predict_needs_neither_tensorflow_nor_any_other_slow_library(trained, tmp_path):
    image, label = (each[4] for each in real_digits())
    put(tmp_path, {"a.png": encoded(image)})
    output = shell(tmp_path, *command_without(*SLOW_LIBRARIES), "predict", trained, "a.png")
    assert f"a.png\td{label}\t" in output


def test_features_have_a_row_for_each_sample_and_bring_a_class_together(trained):
    model = load_model(trained)
    pixels, labels = (each[:200] for each in real_digits())
    features = model.features(pixels)
    assert features.dtype == np.float32 and features.shape == (200, 512)
    assert np.array_equal(model.features(pixels[7]), features[7:8]) and model.features([]).shape == (0, 512)
    distances = np.linalg.norm(features[:, None] - features, axis=2)
    assert np.mean(labels[distances.argsort(axis=1)[:, 1]] == labels) > 0.9


def test_a_damaged_onnx_file_is_named(trained, digits, tmp_path):
    [file] = shutil.copytree(trained, tmp_path / "model").rglob("model-*.onnx")
    file.write_bytes(file.read_bytes()[:-1])
    output = digits.refusal("predict", tmp_path / "model", "--dataset", "digits", "--config", "fold-2")
    assert "damaged" in output and file.name in output


def test_a_model_without_onnx_is_exported_and_then_needs_nothing_of_ours(without_onnx, tmp_path):
    bench, model = without_onnx, without_onnx.folder / "model"
    bench.run("export", model, "--format", "onnx", "--out", tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {"model.onnx", "labels.json", "input.json", "README.md"}
    described = json.loads((tmp_path / "input.json").read_text())
    assert (described["shape"], described["ink"], described["paper"]) == (["batch", 16, 16], "light", 0)

    pixels = load_arrays(bench.published(), split="test")[0]
    np.save(tmp_path / "images.npy", pixels)
    [snippet] = re.findall(r"```python\n(.*?)```", (tmp_path / "README.md").read_text(), re.DOTALL)
    ending = "print(*(labels[n] for n in session.run(None, {'images': np.load('images.npy')})[0].argmax(axis=1)))"
    code = f"import sys; sys.modules.update(hasy_lake=None, keras=None)\n{snippet}{ending}"
    expected = [guesses[0][0] for guesses in load_model(model).predict(pixels)]
    assert len(set(expected)) > 1 and " ".join(expected) in shell(tmp_path, sys.executable, "-c", code)


def test_a_model_without_onnx_says_that_it_needs_keras(without_onnx):
    put(without_onnx.folder, {"a.png": encoded(real_digits()[0][0])})
    output = shell(without_onnx.folder, *command_without("keras"), "predict", "model", "a.png", status=1)
    assert "has no ONNX file" in output and "[tensorflow]" in output


def test_export_asks_for_the_terms_that_a_push_asks_for(digits, trained, tmp_path):
    command = "export", trained, "--format", "onnx", "--out", tmp_path / "out"
    assert "may not be redistributed" in digits.refusal(*command) and not (tmp_path / "out").exists()
    assert "--config does not go with a model" in digits.refusal(*command, "--config", "fold-2")

    params = json.loads((digits.folder / "params.yaml").read_text())
    params["sources"]["digits"]["license"] = "MIT"
    Bench(tmp_path).configure(params["sources"], params["datasets"], lake=str(digits.folder / "lake")).run(*command)
    assert (tmp_path / "out/model.onnx").read_bytes() == next(trained.rglob("model-*.onnx")).read_bytes()
