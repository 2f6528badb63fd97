import hashlib
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from hasy_lake.steps.sides import quotas
from hasy_lake.steps.split import rank_in_class


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=30))
def test_quotas_are_a_fifth_rounded_up_and_fair_to_each_class(counts):
    result = quotas(dict(enumerate(counts)), 0.2)
    total = -(-sum(counts) // 5)
    assert sum(result.values()) == total
    assert all(abs(result[label] - Fraction(count * total, sum(counts))) < 1 for label, count in enumerate(counts))


def test_quotas_give_the_papers_totals():
    totals = [sum(quotas({0: rows}, 0.2).values()) for rows in (3000, 6000, 17768, 19748)]
    assert totals == [600, 1200, 3554, 3950]


def test_ranks_follow_the_seeded_hash_within_each_class(spark):
    rows = [(f"s/{n}", "s", n % 2) for n in range(1200)]
    ranked = rank_in_class(spark.createDataFrame(rows, "id string, source string, label int"), 7).collect()
    expected = {}
    for label in (0, 1):
        ids = sorted((row[0] for row in rows[label::2]), key=lambda id: hashlib.sha256(f"7:{id}".encode()).digest())
        expected |= {id: rank for rank, id in enumerate(ids)}
    assert {row.id: row["rank"] for row in ranked} == expected
