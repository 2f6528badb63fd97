import numpy as np
from sklearn.metrics import roc_auc_score

from hasy_lake.training.similarity import Similarity


def drawn(centres, labels, random):
    """Return features in which the first four columns say much about the writer, and nothing about the class."""
    noise = random.normal(0, [3] * 4 + [0.2] * 12, (len(labels), 16))
    return (centres[labels] + noise).astype(np.float32)


def test_unseen_classes_are_told_apart_whatever_varies_within_a_class():
    random = np.random.default_rng(0)
    centres = random.normal(0, [0] * 4 + [1] * 12, (40, 16))
    known, unseen = np.arange(900) % 30, 30 + np.arange(100) % 10
    similarity = Similarity.fit(drawn(centres, known, random), known)
    features, pairs = drawn(centres, unseen, random), np.transpose(np.triu_indices(100, 1))
    is_same = unseen[pairs[:, 0]] == unseen[pairs[:, 1]]

    units = features / np.linalg.norm(features, axis=1, keepdims=True)
    plain = roc_auc_score(is_same, (units[pairs[:, 0]] * units[pairs[:, 1]]).sum(axis=1))
    assert roc_auc_score(is_same, similarity.of_pairs(features, pairs)) > plain + 0.1


def test_the_same_cosine_counts_for_less_among_known_examples():
    random = np.random.default_rng(0)
    centres = random.normal(0, 3, (21, 16))
    known = np.arange(2000) % 20
    similarity = Similarity.fit(drawn(centres, known, random), known)

    among_known, apart = similarity.of_pairs(centres[[0, 20]].astype(np.float32), np.array([[0, 0], [1, 1]]))
    assert among_known < apart - 0.1
