import json
import logging
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from hasy_lake.models.samples import Samples
from hasy_lake.training import devices, feeding, fitting
from hasy_lake.training.networks import NETWORKS
from hasy_lake.training.validation import hold_out, look_alike_groups
from tests.support.running import shell

pytestmark = pytest.mark.xdist_group("keras")

QUICK = ("--model", "2-layer", "--epochs", 6)


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.mark.parametrize(
    ("name", "count"), [("2-layer", 3_023_537), ("3-layer", 1_530_609), ("4-layer", 848_753), ("tf-cnn", 4_592_369)]
)
def test_hasys_networks_have_the_papers_parameters(name, count):
    assert NETWORKS[name].build(32, "dark", 369).count_params() == count


def test_the_default_model_learns_and_its_score_is_that_of_its_predictions(digits, trained):
    test = digits.load("digits", "fold-2", split="test")
    predicted = pd.read_parquet(trained / "predictions.parquet").set_index("id")["predicted"]
    accuracy = np.mean(predicted[list(test["id"])] == list(test["label"]))
    assert accuracy > 0.9 and metrics(trained)["accuracy"] == pytest.approx(accuracy)


def test_a_few_steps_are_enough_for_a_network_with_batch_normalization(digits, tmp_path):
    output = digits.run("train", "digits", "--fold", 1, "--epochs", 2, "--out", tmp_path)  # These are 18 steps.
    assert metrics(tmp_path)["accuracy"] > 0.8 and "near chance" not in output


def test_shuffled_labels_score_near_chance_and_every_run_of_the_command_says_so(digits, tmp_path):
    for _ in range(2):
        assert "is near chance" in digits.run("train", "shuffled", *QUICK, "--out", tmp_path)
    assert metrics(tmp_path)["accuracy"] < 0.17 and "group_accuracy" not in metrics(tmp_path)


def test_an_interrupted_run_leaves_no_result_and_resumes_to_the_same_one(digits, trained, tmp_path, monkeypatch):
    command, save = ("train", "digits", "--fold", 2, "--epochs", 6, "--out", tmp_path), fitting.Checkpoint.save

    def interrupted(checkpoint, variables, best, history):
        if len(history) == 4:
            raise KeyboardInterrupt
        save(checkpoint, variables, best, history)

    with monkeypatch.context() as patch:
        patch.setattr(fitting.Checkpoint, "save", interrupted)
        digits.run(*command, status=130)
    assert "no finished model" in digits.refusal("predict", tmp_path, "a.png")
    assert "Resuming after epoch 3" in digits.run(*command)
    pd.testing.assert_frame_equal(*(pd.read_parquet(run / "predictions.parquet") for run in (tmp_path, trained)))
    assert "up to date" in digits.run(*command) and not list(tmp_path.rglob("checkpoint*"))


@pytest.mark.parametrize("model", ["random-forest", "mlp", "lda", "qda", "knn-3", "tree", "naive-bayes", "adaboost"])
def test_a_baseline_is_scored_on_every_fold(digits, tmp_path, model):
    digits.run("train", "digits", "--model", model, "--out", tmp_path)
    found = metrics(tmp_path)
    folds = [fold["accuracy"] for fold in found["folds"].values()]
    assert (found["rows"], len(folds)) == (1797, 3) and found["top3"] > found["accuracy"] > 0.4
    assert [found[f"{key}accuracy"] for key in ("min_", "", "max_")] == pytest.approx(
        [min(folds), np.mean(folds), max(folds)]
    )


def test_a_frozen_model_keeps_its_features_and_counts_what_its_base_has_seen(digits, trained, tmp_path):
    from hasy_lake.models.classifier import Classifier
    from hasy_lake.storage import Location

    digits.run("train", "digits", "--fold", 1, "--model", "frozen", "--base", trained, "--epochs", 8, "--out", tmp_path)
    images = np.random.default_rng(0).integers(0, 256, (3, 16, 16), np.uint8)
    assert np.array_equal(*(Classifier.load(Location(str(run))).features(images) for run in (trained, tmp_path)))
    assert metrics(tmp_path)["accuracy"] > 0.9 and metrics(tmp_path)["by_source"]["digits"]["seen_by_base"] == 599


def test_verification_never_trains_on_an_unseen_symbol(digits, tmp_path):
    digits.run("train", "digits", "--task", "verification", *QUICK, "--out", tmp_path)
    found = metrics(tmp_path)
    assert [found[test]["official"] for test in ("v1", "v2", "v3")] == [False, False, True]
    assert sum(found["v3"][cell] for cell in ("tp", "tn", "fp", "fn")) == 300 and found["v1"]["accuracy"] > 0.7
    assert max(json.loads((tmp_path / "runs/verification/manifest.json").read_text())["facts"]["classes"]) < 8


def test_the_best_model_learns_while_it_skips_easy_rows(digits, tmp_path, monkeypatch):
    monkeypatch.setattr(feeding, "FEWEST_ROWS_TO_SKIP", 0)
    digits.run("train", "digits", "--fold", 1, "--model", "best", "--epochs", 8, "--out", tmp_path)
    first, *later = (epoch["images"] for epoch in json.loads((tmp_path / "history.json").read_text()))
    assert metrics(tmp_path)["accuracy"] > 0.9 and set(later) == {int(0.4 * first)}


def test_the_rows_that_are_fed_are_the_hard_ones_and_stand_for_all():
    losses = np.random.default_rng(0).lognormal(-4, 3, 50_000).astype(np.float32).clip(max=8)
    chosen, weights = feeding.mostly_hard(losses)
    assert len(set(chosen)) == 20_000 and set(np.flatnonzero(losses > 1)) <= set(chosen)
    assert np.mean(weights * losses[chosen]) == pytest.approx(losses.mean(), rel=0.02)


def test_the_averaged_weights_are_those_after_the_last_third_of_the_epochs():
    average = []
    for epoch in range(1, 10):
        model = SimpleNamespace(get_weights=lambda epoch=epoch: [np.array(epoch**2)])
        average = fitting._with_epoch_averaged_in(average, model, epoch, 9)
    assert average == [pytest.approx((49 + 64 + 81) / 3)]


def test_a_class_that_is_taken_for_another_joins_its_group():
    labels, guesses = np.array([2, 2, 2, 5, 5, 5, 7, 7, 9, 9]), [0, 0, 0, 0, 0, 1, 2, 3, 3, 3]
    assert look_alike_groups(np.eye(4, dtype=np.float32)[guesses], labels, np.array([2, 5, 7, 9])) == [[2, 5]]


@pytest.mark.parametrize("guesses", [[1] * 12, [0, 0, 0, 0, 0, 0, 0, 0, 4, 4, 5, 5]])
def test_a_model_that_confuses_most_classes_finds_no_look_alikes(guesses):
    assert look_alike_groups(np.eye(6, dtype=np.float32)[guesses], np.repeat(range(6), 2), np.arange(6)) is None


def test_the_cuda_extra_without_a_gpu_is_warned_of(monkeypatch, caplog):
    monkeypatch.setattr(devices, "_has_cuda_extra", lambda: True)
    monkeypatch.setattr(devices, "_gpu_name", lambda _: None)
    monkeypatch.setattr(logging.getLogger("hasy_lake"), "propagate", True)
    assert "cores" in devices.find_device().name and "finds no GPU" in caplog.text


def test_what_cannot_be_trained_or_scored_is_explained(digits, built, trained, tmp_path):
    def refusal(bench, *arguments):
        return bench.refusal("train", *arguments, "--out", tmp_path)

    assert "from 1 to 3" in refusal(digits, "digits", "--fold", 4)
    assert "`tf-cnn`" in refusal(digits, "digits", "--model", "tfcnn")
    assert "no split named `test`" in refusal(built, "wide")
    assert "no class has the 5" in refusal(built, "mnist-mix")
    assert "16 x 16" in refusal(built, "hasy", "--model", "frozen", "--base", trained)
    assert "labels are not the dataset's" in digits.refusal("predict", trained, "--dataset", "shuffled")
    assert not (tmp_path / "metrics.json").exists()


def test_without_keras_a_baseline_runs_and_a_network_names_the_extra(digits, tmp_path):
    code = "import sys; sys.modules.update(keras=None, pyspark=None); from hasy_lake.cli.main import app; app()"
    command = [sys.executable, "-c", code, "train", digits.published("shuffled"), "--out", tmp_path]
    assert "accuracy" in shell(tmp_path, *command, "--model", "lda")
    assert "[tensorflow]" in shell(tmp_path, *command, status=1)


def test_a_drawn_validation_set_cuts_no_group_of_duplicates():
    rows = pd.DataFrame({"label": np.arange(210) % 2, "duplicate_group": [f"g{n // 7}" for n in range(210)]})
    parts = hold_out(Samples(np.zeros((210, 4, 4), np.uint8), rows), ["a", "b"], seed=0)
    train, validation = (set(part.rows["duplicate_group"]) for part in parts)
    assert validation and len(train) > 20 and not train & validation


def test_balancing_takes_the_skew_out_where_that_costs_nothing():
    counts = np.array([1000, 10])
    logits = np.array([[3.0, 0.0], [0.0, 3.0]]) + np.log(counts)
    assert list(logits.argmax(axis=1)) == [0, 0]
    assert list((logits + feeding.balancing_bias(logits, np.array([0, 1]), counts, counts)).argmax(axis=1)) == [0, 1]
