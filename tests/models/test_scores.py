import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from hasy_lake.models import intervals, scores


def predictions(labels, predicted, **columns):
    rows = {"label": labels, "predicted": predicted, "top3": [[guess] for guess in predicted], "leaked": False}
    return pd.DataFrame(rows | columns)


@pytest.mark.parametrize(("right", "rows"), [(0, 5), (5, 5), (81, 263), (14603, 16992)])
def test_an_accuracy_has_wilsons_interval(right, rows):
    found = scores.classification(predictions(np.zeros(rows, int), (np.arange(rows) >= right).astype(int)))
    assert found["accuracy_interval"] == pytest.approx(binomtest(right, rows).proportion_ci(method="wilson"), abs=1e-9)


def test_the_interval_of_balanced_accuracy_holds_with_very_unequal_classes():
    random, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [1000, 20, 10])
    rows = intervals.rows_behind_balanced(pd.Series(labels))
    drawn = np.mean([random.binomial(size, 0.7, 500) / size for size in np.bincount(labels)], axis=0)
    covered = [low <= 0.7 <= high for low, high in (intervals.wilson(share, rows) for share in drawn)]
    assert 0.92 < np.mean(covered) < 0.98


def test_pairs_that_share_their_images_count_for_fewer():
    random = np.random.default_rng(0)
    first, second = (pd.Series(random.integers(200, size=5000)) for _ in range(2))
    # A pair is judged wrongly if one of its images is badly drawn, and each test set has other such images.
    tests = [~(is_bad[first] | is_bad[second]) for is_bad in random.random((200, 200)) < 0.05]
    counted = np.mean([intervals.rows_behind_pairs(first, second, pd.Series(test)) for test in tests])
    accuracies = np.mean(tests, axis=1)
    assert counted == pytest.approx(accuracies.mean() * (1 - accuracies.mean()) / accuracies.var(), rel=0.3)


def test_folds_share_one_interval_and_give_no_mean_of_a_score_that_one_lacks():
    folds = [predictions([0, 1] * 50, [0, 0] * 50, right_group=True), predictions([0, 1] * 50, [0, 1] * 50)]
    found = scores.over_folds(list(map(scores.classification, folds)), pd.concat(folds))
    assert found["accuracy_interval"] == pytest.approx(binomtest(150, 200).proportion_ci(method="wilson"))
    assert "group_accuracy" not in found
