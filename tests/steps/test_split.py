import hashlib
from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from hasy_lake.steps.split.draw import Draw, hashed_folds, quotas, seeded_hash, with_rank


@given(st.lists(st.integers(1, 5000), min_size=1, max_size=30))
def test_quotas_are_a_fifth_rounded_up_and_fair_to_each_class(counts):
    result = quotas(dict(enumerate(counts)), 0.2)
    total = -(-sum(counts) // 5)
    assert sum(result.values()) == total
    assert all(abs(result[label] - Fraction(count * total, sum(counts))) < 1 for label, count in enumerate(counts))


def test_quotas_give_the_papers_totals():
    totals = [sum(quotas({0: rows}, 0.2).values()) for rows in (3000, 6000, 17768, 19748)]
    assert totals == [600, 1200, 3554, 3950]


@settings(max_examples=15)
@given(st.integers(2, 60), st.integers(0, 99), st.sampled_from([0.1, 0.2, 0.5, 0.9]))
def test_one_more_writer_moves_one_other_at_most(spark, count, seed, share):
    def drawn(total):
        rows = spark.createDataFrame([(f"w{n}",) for n in range(total) for _ in range(1 + n % 3)], "_group string")
        return dict(Draw(seed, share).by_group(rows, "groups").collect())

    before, after = drawn(count), drawn(count + 1)
    assert sum(before[writer] != after[writer] for writer in before) <= 1
    in_order = sorted(before, key=lambda writer: hashlib.sha256(f"{seed}:{writer}".encode()).digest())
    tested = min(max(round(count * share), 1), count - 1)
    assert [before[writer] for writer in in_order] == ["test"] * tested + ["train"] * (count - tested)


@given(st.integers(5, 40), st.integers(0, 99))
def test_every_fold_gets_a_writer(count, seed):
    assert len(set(hashed_folds([f"w{n}" for n in range(count)], seed, 5).values())) == 5


def test_ranks_follow_the_seeded_hash_within_each_class(spark):
    rows = [(f"s/{n}", "s", n % 2) for n in range(1200)]
    frame = spark.createDataFrame(rows, "id string, source string, label int")
    ranked = with_rank(frame, seeded_hash(7, frame.id), ["source", "label"]).collect()
    expected = {}
    for label in (0, 1):
        ids = sorted((row[0] for row in rows[label::2]), key=lambda id: hashlib.sha256(f"7:{id}".encode()).digest())
        expected |= {id: rank for rank, id in enumerate(ids)}
    assert {row.id: row["_rank"] for row in ranked} == expected
