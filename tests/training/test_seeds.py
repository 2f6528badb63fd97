import json

import numpy as np
import pandas as pd
import pytest

import hasy_lake
from hasy_lake.models.runs import ImageForm
from hasy_lake.params import TrainParams
from hasy_lake.training import ensembles
from hasy_lake.training.networks import NETWORKS
from hasy_lake.training.saving import outputs
from tests.support.running import steps_run, tree

pytestmark = pytest.mark.xdist_group("keras")

FOREST = ("train", "digits", "--fold", 1, "--model", "random-forest")


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


def accuracy_of(run):
    [file] = run.glob("predictions*.parquet")
    rows = pd.read_parquet(file)
    return (rows["label"] == rows["predicted"]).mean()


def test_each_seed_gets_a_run_and_a_seed_that_is_added_repeats_no_other(digits, tmp_path):
    digits.run(*FOREST, "--out", tmp_path)
    assert metrics(tmp_path)["seed"] == 0 and "seeds" not in metrics(tmp_path)
    output = digits.run(*FOREST, "--seed", 2, "--seed", 0, "--seed", 1, "--out", tmp_path)
    assert {name for kind, name in steps_run(output) if kind == "fit"} == {"fold-1-seed-1", "fold-1-seed-2"}
    each = [accuracy_of(tmp_path / "runs" / name) for name in ("fold-1", "fold-1-seed-1", "fold-1-seed-2")]
    found = metrics(tmp_path)
    assert len(set(each)) > 1 and [seed["accuracy"] for seed in found["seeds"].values()] == pytest.approx(each)
    assert [found["accuracy"], found["accuracy_std"]] == pytest.approx([np.mean(each), np.std(each, ddof=1)])
    assert f"mean accuracy of {np.mean(each):.2%}" in output and found["rows"] == 599
    assert {"hasy-lake", "python", "scikit-learn"} <= found["versions"].keys()
    assert "it holds 3 models" in digits.refusal("predict", tmp_path, "a.png")


def test_other_seeds_leave_the_folder_of_seed_0_alone(digits, tmp_path):
    command = ("train", digits.published("digits"), "--fold", 1, "--model", "tree", "--lake", tmp_path)
    digits.run(*command)
    before = tree(tmp_path / "models/digits-tree")
    digits.run(*command, "--seed", 1)
    digits.run(*command, "--seed", 1, "--seed", 2)
    assert tree(tmp_path / "models/digits-tree") == before
    assert [metrics(tmp_path / "models" / name)["seed"] for name in ("digits-tree-seed-1", "digits-tree-seeds")] == [
        1,
        [1, 2],
    ]


@pytest.mark.parametrize(("stated", "seeds"), [(3, [3]), ([2, 0, 2], [0, 2])])
def test_the_param_is_one_seed_or_a_list(stated, seeds):
    assert TrainParams(dataset="digits", seed=stated).seed == seeds


def test_an_ensemble_is_one_saved_model_that_averages_its_members(digits, tmp_path):
    seeds = ("--seed", 0, "--seed", 1, "--ensemble")
    output = digits.run("train", "digits", "--fold", 1, "--model", "2-layer", "--epochs", 3, *seeds, "--out", tmp_path)
    images, labels, names = hasy_lake.load_arrays(digits.published("digits"), "fold-1", "test", return_names=True)

    def log_probabilities(folder):
        guesses = hasy_lake.load_model(folder).predict(images, top=10)
        return np.log([[dict(row)[name] for name in names] for row in guesses])

    mean = np.mean([log_probabilities(tmp_path / "runs" / name) for name in ("fold-1", "fold-1-seed-1")], axis=0)
    expected = np.exp(mean) / np.exp(mean).sum(axis=1, keepdims=True)
    assert np.exp(log_probabilities(tmp_path)) == pytest.approx(expected, abs=1e-4)
    found = metrics(tmp_path)
    assert found["accuracy"] == pytest.approx(np.mean(expected.argmax(axis=1) == labels)) == accuracy_of(tmp_path)
    assert found["networks"] == 2 and "test, ensemble" in output
    assert list(tmp_path.glob("runs/fold-1-ensemble/*.onnx"))


@pytest.mark.parametrize(("ink", "paper"), [("dark", 255), ("light", 0)])
def test_shifts_average_the_image_with_four_copies_that_are_moved_over_paper(ink, paper):
    network = NETWORKS["2-layer"].build(8, ink, 3)
    images = np.random.default_rng(0).integers(0, 256, (2, 8, 8), np.uint8)
    padded = np.pad(images, ((0, 0), (1, 1), (1, 1)), constant_values=paper)
    copies = [padded[:, top : top + 8, left : left + 8] for top, left in ((1, 1), (0, 1), (2, 1), (1, 0), (1, 2))]
    joined = ensembles.join([network], ImageForm(size=8, ink=ink, recipe="resize", source_inks=[ink]), shifts=True)
    expected = np.mean([outputs(network, copy) for copy in copies], axis=0)
    assert outputs(joined, images) == pytest.approx(expected, abs=1e-5)


def test_what_cannot_be_joined_is_refused_before_any_training(digits, tmp_path):
    assert "needs several seeds" in digits.refusal("train", "digits", "--ensemble", "--out", tmp_path)
    assert "`random-forest` is none" in digits.refusal(*FOREST, "--shifts", "--out", tmp_path)
    assert not list(tmp_path.iterdir())
