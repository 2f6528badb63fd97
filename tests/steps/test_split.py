import hashlib
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from hasy_lake.steps.split.assign import draw, running_total
from hasy_lake.steps.split.rules import assign_writers, quotas


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=30))
def test_quotas_are_a_fifth_rounded_up_and_fair_to_each_class(counts):
    result = quotas(dict(enumerate(counts)), 0.2)
    total = -(-sum(counts) // 5)
    assert sum(result.values()) == total
    assert all(abs(result[label] - Fraction(count * total, sum(counts))) < 1 for label, count in enumerate(counts))


def test_quotas_give_the_papers_totals():
    totals = [sum(quotas({0: rows}, 0.2).values()) for rows in (3000, 6000, 17768, 19748)]
    assert totals == [600, 1200, 3554, 3950]


@given(st.integers(2, 60), st.integers(0, 99), st.sampled_from([0.1, 0.2, 0.5, 0.9]))
def test_one_more_writer_moves_one_other_at_most(count, seed, share):
    before, after = (assign_writers([f"w{n}" for n in range(total)], seed, share, None) for total in (count, count + 1))
    assert sum(before[writer] != after[writer] for writer in before) <= 1
    assert set(before.values()) == {"train", "test"} and abs(list(before.values()).count("test") - count * share) <= 1


@given(st.integers(5, 40), st.integers(0, 99))
def test_every_fold_gets_a_writer(count, seed):
    assert len(set(assign_writers([f"w{n}" for n in range(count)], seed, 0.2, 5).values())) == 5


def test_ranks_follow_the_seeded_hash_within_each_class(spark):
    rows = [(f"s/{n}", "s", n % 2) for n in range(1200)]
    frame = spark.createDataFrame(rows, "id string, source string, label int")
    ranked = running_total(frame.withColumn("draw", draw(7, frame.id)), ["source", "label"]).collect()
    expected = {}
    for label in (0, 1):
        ids = sorted((row[0] for row in rows[label::2]), key=lambda id: hashlib.sha256(f"7:{id}".encode()).digest())
        expected |= {id: rank for rank, id in enumerate(ids)}
    assert {row.id: row.before for row in ranked} == expected
