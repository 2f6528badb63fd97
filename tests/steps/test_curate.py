"""Curated datasets. What is expected is worked out from the parent's published rows."""

import shutil
from collections import Counter

import numpy as np
import pytest

from tests.support.files import encoded, lines, noise, put
from tests.support.flawed import MINE, SOURCES
from tests.support.running import Bench, own, steps_run, tree


@pytest.fixture(scope="module")
def lake(flawed, tmp_path_factory):
    return Bench(shutil.copytree(flawed.folder, tmp_path_factory.mktemp("curated") / "lake"))


@pytest.fixture(scope="module")
def parent(flawed):
    return flawed.rows()


@pytest.fixture
def cut(lake):
    def build(**settings):
        lake.configure(SOURCES, MINE | {"cut": {"from": "mine", **settings}})
        build.output = lake.build("cut")
        return lake.rows("cut")

    return build


def test_from_alone_has_the_parents_rows_and_reads_no_source(cut, parent):
    assert cut() == parent
    assert {name for _, name in steps_run(cut.output)} == {"cut"}


def test_merge_where_and_classes_apply_in_order(cut, parent, lake):
    rows = cut(merge={"round": ["8", "9"]}, where="split = 'train' and label_name != '2'", classes=["round", 1])
    names = {"8": "round", "9": "round", "1": "1"}
    expected = {id: names[r["name"]] for id, r in parent.items() if r["split"] == "train" and r["name"] in names}
    assert {id: row["name"] for id, row in rows.items()} == expected
    assert lake.load("cut")["train"].features["label"].names == ["round", "1"]
    assert not rows["a/001.png"]["leaked"] and parent["a/001.png"]["leaked"]
    removed = lake.manifest("splits/cut")["facts"]["curated"]["removed"]
    assert sum(removed.values()) == len(parent) - len(rows)
    assert f"| `classes` | round, 1 | {removed['classes']} |" in (lake.published("cut") / "README.md").read_text()


def test_the_largest_classes_and_a_column_as_label(cut, parent):
    sizes = Counter(row["name"] for row in parent.values())
    assert (
        sorted(Counter(row["name"] for row in cut(classes={"top": 3}).values()).values()) == sorted(sizes.values())[-3:]
    )
    assert {id: row["name"] for id, row in cut(label="writer").items()} == {
        id: row["writer"] for id, row in parent.items() if row["writer"]
    }


@pytest.mark.parametrize(
    ("flaw", "gone"),
    [
        ("leaked", {"a/001.png"}),
        ("near_leaked", {"a/002.png"}),
        ("blank", {"a/blank.png"}),
        ("conflicting", {"a/000.png", "a/conflict.png"}),
        ("duplicates", {"a/001.png", "a/conflict.png", "b/5/copy.png"}),
    ],
)
def test_drop_removes_the_planted_rows(cut, parent, flaw, gone):
    assert parent.keys() - cut(drop=flaw).keys() == gone


def test_a_smaller_set_lies_inside_a_larger_and_a_short_class_warns(cut, parent):
    small, large = cut(per_class=10), cut(per_class=20)
    assert set(Counter(row["name"] for row in small.values()).values()) == {10} and small.keys() < large.keys()
    rows = cut(per_class={"train": 3, "test": 7})
    sizes = Counter((row["name"], row["split"]) for row in parent.values())
    expected = {key: min(count, 3 if key[1] == "train" else 7) for key, count in sizes.items()}
    assert Counter((row["name"], row["split"]) for row in rows.values()) == expected
    assert "warning: cut: `per_class` is 7 in test" in cut.output


def test_splits_keep_groups_whole(cut, parent):
    rows = cut(split={"by": "writer", "validation_share": 0.2})
    placed = {(row["writer"], row["split"]) for row in rows.values() if row["writer"]}
    assert len(placed) == 6 and Counter(split for _, split in placed) == {"train": 4, "validation": 1, "test": 1}
    rows = cut(split={"test_where": "source = 'b'", "validation_share": 0.1})
    sizes = Counter(row["split"] for row in rows.values())
    assert (
        sizes["test"] == 1
        and 31 <= sizes["validation"] <= 33
        and rows["a/001.png"]["split"] == rows["a/leak.png"]["split"]
    )


def test_a_share_or_folds_draw_anew(cut, lake, parent):
    assert Counter(row["split"] for row in cut(split={"test_share": 0.5}).values()) == {"train": 153, "test": 153}
    for split in ({}, {"by": "duplicate_group"}):
        cut(folds=3, split=split)
        assert all(abs(len(lake.load("cut", f"fold-{n}", split="test")) - 102) <= 1 for n in (1, 2, 3))


def test_corrections_replace_labels_and_keep_the_given_one(cut, lake, parent):
    put(lake.folder, {"fix.csv": "id,given,suggested,action\n016,3,6,\nblank,4,,drop\n001,1,,keep"})
    rows = cut(corrections={"path": "fix.csv", "credit": "Ann", "apply": True})
    assert parent.keys() - rows.keys() == {"a/blank.png"}
    assert (rows["a/016.png"]["name"], rows["a/016.png"]["given_label"]) == ("6", parent["a/016.png"]["label"])
    assert "given_label 3" in lake.run("diff", "mine", "cut")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"where": "rand() < 0.5"}, "deterministic"),
        ({"where": "id in (select id from raw_a)"}, "deterministic"),
        ({"where": r"label_name = '\alpha'"}, "twice"),
        ({"where": "colour = 1"}, "The columns are id, label"),
        ({"where": "label"}, "not true or false"),
        ({"where": "label > 99"}, "leaves none"),
        ({"classes": ["ten"]}, "no class"),
        ({"label": "age"}, "no column"),
        ({"from": "cut"}, "circle"),
        ({"size": 8}, "needs `sources`"),
        ({"per_class": {"validation": 1}}, "no such split"),
    ],
)
def test_a_refusal_replaces_nothing(cut, lake, settings, message):
    cut()
    before = [tree(lake.folder / "lake" / layer) for layer in ("splits", "published")]
    assert message in lake.configure(SOURCES, MINE | {"cut": {"from": "mine", **settings}}).refusal("build", "cut")
    assert [tree(lake.folder / "lake" / layer) for layer in ("splits", "published")] == before


def test_it_is_a_dataset_like_any_other(cut, lake, tmp_path):
    rows = cut(classes=[1, 2, 3])
    lake.run("train", "cut", "--model", "knn-3")
    assert f"rows {len(rows)}" in " ".join(lake.run("audit", "cut").split())
    assert "in cut" in lake.run("explain", "a/002.png") and "in cut" not in lake.run("explain", "a/004.png")
    for command in (["verify"], ["report"], ["export", "cut", "--format", "npz", "--out", tmp_path]):
        lake.run(*command)
    child = {"from": "cut", "where": "label = 0"}
    lake.configure(SOURCES, MINE | {"cut": {"from": "mine", "classes": [2, 3]}, "child": child})
    assert "split cut" in lake.stale()
    lake.build("child")
    assert {row["name"] for row in lake.rows("child").values()} == {"2"}


def test_apache_spark_cuts_the_same_bytes(cut, lake, apache_spark, tmp_path):
    cut(
        label="label_name", merge={"1": "7"}, where="label < 8", split={"by": "writer"}, drop="duplicates", per_class=20
    )
    other = shutil.copytree(lake.folder / "lake", tmp_path / "lake", ignore=shutil.ignore_patterns("cut", "cut.json"))
    apache_spark(lake.build, "cut", "--lake", other)
    assert tree(other / "published/cut") == tree(lake.published("cut"))


def test_columns_arrive_typed_and_originals_as_released(bench):
    photos = {f"{n}.png": encoded(np.dstack([*noise(3, 9, seed=n)])) for n in range(6)}
    table = [["file", "label", "pupil", "age", "pen", "height", "mood"]]
    table += [[f"{n}.png", n % 2, f"p{n}", 7 + n if n else "", f"00{n}", 1.5 * n, "ok"] for n in range(6)]
    put(bench.folder / "a", photos | {"t.csv": lines(table)})
    source = own("a", columns=["age", "pen", "height"], labels={"table": "t.csv", "writer_column": "pupil"})
    output = bench.configure(
        {"a": source}, {"mine": {"sources": "a", "keep": "original", "where": "pen != '005'"}}
    ).build()
    rows = bench.rows()
    assert [[rows[f"a/{n}.png"][name] for name in ("age", "pen", "height")] for n in (0, 1)] == [
        [None, "000", 0],
        [8, "001", 1.5],
    ]
    assert len(rows) == 5 and encoded(rows["a/3.png"]["original"]) == photos["3.png"] and "names them: mood" in output
    assert (
        "private"
        in bench.configure({"a": source | {"private": True}}, {"m": {"sources": "a", "keep": "original"}}).refusal()
    )
    assert "`pupil` is read already" in bench.configure({"a": source | {"columns": "pupil"}}).refusal()
