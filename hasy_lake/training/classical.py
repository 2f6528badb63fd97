"""The HASY paper's baselines from scikit-learn. They are scored and not saved, since that would take a pickle."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from hasy_lake.errors import LakeError
from hasy_lake.models.samples import Samples
from hasy_lake.params import Ink

NEIGHBOURS_PER_CLASS = 50
"""The most training rows of a class that the nearest-neighbour baselines keep."""
TREES = 50
# Every node holds a number for every class, so one tree on HASY is 400 MB. The forest is grown a few trees at a time.
_TREES_AT_ONCE = 5

ESTIMATORS: dict[str, Callable[[int], Any]] = {
    "random-forest": lambda seed: RandomForestClassifier(_TREES_AT_ONCE, n_jobs=os.cpu_count(), random_state=seed),
    "mlp": lambda seed: MLPClassifier((200,), early_stopping=True, n_iter_no_change=4, random_state=seed),
    "lda": lambda _: LinearDiscriminantAnalysis(),
    # Most classes have fewer rows than an image has pixels, and scikit-learn refuses their singular covariances.
    "qda": lambda _: QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.1),
    "knn-3": lambda _: KNeighborsClassifier(3),
    "knn-5": lambda _: KNeighborsClassifier(5),
    "tree": lambda seed: DecisionTreeClassifier(max_depth=5, random_state=seed),
    "naive-bayes": lambda _: GaussianNB(),
    "adaboost": lambda seed: AdaBoostClassifier(random_state=seed),
}
"""For each baseline's name, a function from a seed to an estimator that is not yet fitted."""


def probabilities(name: str, train: Samples, test: Samples, ink: Ink, seed: int) -> NDArray[np.float32]:
    """Fit the baseline `name` to `train`, and return its probabilities for `test`.

    The result has a row for each test row, and a column for each label in `train`, in ascending order.
    """

    def pixels(samples: Samples) -> NDArray[Any]:
        return (samples.images if ink == "light" else ~samples.images).reshape(len(samples), -1) / np.float32(255)

    if name.startswith("knn"):
        train = train[train.ranks(seed) < NEIGHBOURS_PER_CLASS]
    rounds = TREES // _TREES_AT_ONCE if name == "random-forest" else 1
    train_pixels, test_pixels = pixels(train), pixels(test)
    try:
        fitted = (ESTIMATORS[name](seed * rounds + number).fit(train_pixels, train.labels) for number in range(rounds))
        return np.mean([estimator.predict_proba(test_pixels) for estimator in fitted], axis=0, dtype=np.float32)
    except (ValueError, np.linalg.LinAlgError) as error:
        cause = f"{name} cannot be fitted to these rows ({str(error)[:200]})"
        raise LakeError(cause, "Add samples to the smallest classes, or choose another model.") from None
