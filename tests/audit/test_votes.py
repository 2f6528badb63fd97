import numpy as np
import pytest

from hasy_lake.audit import votes
from hasy_lake.audit.doubt import Classes, doubt


def unit(vectors):
    return np.float32(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def everyone_votes(vectors, labels):
    counts = np.bincount(labels)
    seats = votes.seats(labels, np.zeros_like(counts), counts)
    return votes.Voters(unit(vectors), labels, len(counts)).vote(unit(vectors), labels, seats)


def test_a_row_has_no_vote_on_itself_and_a_class_of_one_gets_no_verdict():
    features = [[1, 0, 0], [1, 0.1, 0], [1, 0, 0.1], [0, 1, 0], [0, 1, 0.1], [0.1, 1, 0], [0, 0.9, 0]]
    shares, _ = everyone_votes(features, np.array([0, 0, 1, 1, 1, 1, 2]))
    assert shares[2, 0] > 0.99 and not shares[6].any()


def test_asking_only_the_nearest_classes_gives_the_vote_of_all_and_a_stray_row_is_the_most_unusual():
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(60), 10)
    vectors = unit(random.normal(size=(60, 32))[labels] + random.normal(size=(600, 32)) / 2)
    vectors[7] = unit(random.normal(size=(1, 32)))
    weights = np.exp(vectors @ vectors.T / votes.TEMPERATURE) * (1 - np.eye(600))
    expected = weights.reshape(600, 60, 10).sum(axis=2) / weights.sum(axis=1, keepdims=True)
    shares, unusual = everyone_votes(vectors, labels)
    assert shares == pytest.approx(expected, abs=0.02) and unusual.argmax() == 7


@pytest.mark.parametrize("seed", range(5))
def test_each_seat_is_taken_once_however_the_rows_are_cut_into_shards(seed, monkeypatch):
    monkeypatch.setattr(votes, "VOTERS", 50)
    monkeypatch.setattr(votes, "MOST_OF_A_CLASS", 30)
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(4), [100, 57, 10, 0]))
    counts, cut = np.bincount(labels, minlength=4), random.integers(len(labels))
    whole = votes.seats(labels, counts * 0, counts)
    assert [sorted(whole[(labels == label) & (whole >= 0)]) for label in range(3)] == [
        list(range(count)) for count in (20, 20, 10)
    ]
    assert (votes.seats(labels[cut:], np.bincount(labels[:cut], minlength=4), counts) == whole[cut:]).all()


def test_a_look_alike_or_an_unknown_class_is_never_suggested():
    probabilities = np.float32([[0.1, 0.6, 0.05, 0.25], [0.1, 0.05, 0.8, 0.05]])
    weighed = Classes(4, [0, 1, 2], [[0, 1]]).weigh(probabilities, np.array([0, 0])).to_pydict()
    assert weighed["suggested"] == [2, 2] and weighed["odds"] == pytest.approx([0.05 / 0.6, 0.8 / 0.1])


def test_a_rare_confusion_is_doubted_before_a_common_one_and_both_before_any_plausible_label():
    rare, common, plausible, certain = doubt(np.array([3, 9, 1.9, 0]), np.array([0.01, 1, 0.01, 1]))
    assert rare > common >= 2 / 3 > plausible > certain == 0
