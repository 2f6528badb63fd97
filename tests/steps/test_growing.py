"""A collection that grows: stable and pinned splits, the warning of moved rows, and datasets from several others."""

import hashlib
import json
import re
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest
from ruamel.yaml import YAML

from hasy_lake.errors import LakeError
from hasy_lake.steps.curate import pins
from hasy_lake.storage import Location
from tests.support.batches import in_batches
from tests.support.files import encoded, inkml, noise, npz, put, zipped
from tests.support.running import own

PATTERN = {"pattern": r"(?P<writer>[a-z]+)_(?P<label>\d)"}
FIRST = ["bob", "cat", "dan", "eve", "fay", "gus", "hal", "ida"]
LATER = ["amy", "bob", "ben", "joe"]


def add_batch(bench, number, writers):
    """Add six images by each writer, in three classes."""
    names = [f"scans/batch-{number}/{writer}_{n % 3}-{n}.png" for writer in writers for n in range(6)]
    put(bench.folder, dict(zip(names, map(encoded, noise(len(names), seed=number)), strict=True)))


def places(bench, name):
    rows = published_rows(bench, name)
    return {row["id"]: (row["split"], row["writer"]) for row in rows}


def published_rows(bench, name):
    shards = [shard for shard in bench.manifest(f"published/{name}")["shards"] if shard["part"] == "rows"]
    read = ((shard, pq.read_table(bench.published(name) / shard["path"])) for shard in shards)
    return [row | {"split": shard["side"]} for shard, table in read for row in table.to_pylist()]


def splits(bench, name):
    return {id: split for id, (split, _) in places(bench, name).items()}


def test_with_stable_a_new_batch_moves_no_row_and_renumbers_no_writer(bench):
    sources = {
        "open": own("scans", labels=PATTERN, private=False),
        "hidden": own("scans", labels=PATTERN, split_by="writer"),
    }
    datasets = {
        "plain": {"sources": ["open", "hidden"]},
        "folded": {"sources": ["open", "hidden"], "folds": 3},
        "validated": {"from": "plain", "split": {"validation_share": 0.2}},
        "grouped": {"from": "plain", "split": {"by": "writer", "test_share": 0.3, "validation_share": 0.3}},
    }
    bench.configure(sources, datasets, split={"stable": True})
    add_batch(bench, 8, FIRST[:4])
    add_batch(bench, 9, FIRST[4:])
    bench.build()
    before = {name: places(bench, name) for name in datasets}
    add_batch(bench, 10, LATER)
    assert "have moved" not in bench.build()

    for name, earlier in before.items():
        now = places(bench, name)
        assert len(now) == 144 and {id: now[id] for id in earlier} == earlier, name
    assert set(splits(bench, "validated").values()) == {"train", "validation", "test"}
    assert set(Counter(writer for _, writer in set(places(bench, "grouped").values())).values()) == {1}
    for id, split in splits(bench, "folded").items():
        if id.startswith("open/"):
            assert split == f"fold-{int.from_bytes(hashlib.sha256(f'0:{id}'.encode()).digest()) * 3 // 2**256 + 1}"


def test_with_stable_neither_a_further_copy_nor_a_new_class_moves_a_group(bench):
    def add_blanks(batch, writers, label):
        names = [f"scans/batch-{batch}/{writer}_{label}.png" for writer in writers]
        put(bench.folder, dict.fromkeys(names, encoded(np.zeros_like(noise(1)[0]))))

    def of_drawn_rows(name):
        return {id: place for id, place in places(bench, name).items() if blank not in id}

    datasets = {by: {"sources": ["a"], "split": {"by": by, "test_share": 0.5}} for by in ("writer", "label")}
    bench.configure({"a": own("scans", labels=PATTERN)}, datasets, split={"stable": True})
    add_blanks(0, FIRST, 5)
    names = [f"scans/batch-1/{writer}_{label}.png" for writer in FIRST for label in range(2, 10)]
    put(bench.folder, dict(zip(names, map(encoded, noise(len(names))), strict=True)))
    bench.build()
    blank = next(id for id in places(bench, "writer") if id.endswith("-2")).removesuffix("-2")
    before = {name: of_drawn_rows(name) for name in datasets}
    add_blanks(2, ["amy"], 1)
    bench.build()
    assert {name: of_drawn_rows(name) for name in datasets} == before


@pytest.mark.parametrize("dataset", [{}, {"folds": 4}])
def test_a_build_that_moves_rows_counts_them_and_its_advice_puts_them_back(bench, dataset):
    sources, dataset = {"a": own("scans", labels=PATTERN)}, dataset | {"sources": ["a"]}
    add_batch(bench, 1, FIRST)
    bench.configure(sources, {"mine": dataset}).build()
    before = splits(bench, "mine")
    add_batch(bench, 2, LATER)
    output = bench.build()
    moved = sum(split != before.get(id, split) for id, split in splits(bench, "mine").items())
    assert moved and f"mine: {moved} of its published rows have moved" in output and "{stable: true}" in output

    advice = YAML(typ="safe").load(re.search(r"set `(split: \{pin.*?\})`", output)[1])
    assert "have moved" not in bench.configure(sources, {"mine": dataset | advice}).build()
    after = splits(bench, "mine")
    assert len(after) == 72 and {id: after[id] for id in before} == before
    assert "48 rows keep the places" in (bench.published() / "README.md").read_text()


def test_rows_that_move_because_their_ids_have_changed_are_counted_too(bench):
    add_batch(bench, 1, FIRST)
    bench.configure({"a": own("scans", labels=PATTERN, private=False)}).build()
    before = {row["origin"]: row["split"] for row in published_rows(bench, "mine")}
    add_batch(bench, 2, LATER)
    output = bench.build()
    moved = sum(before.get(row["origin"], row["split"]) != row["split"] for row in published_rows(bench, "mine"))
    assert moved and f"mine: {moved} of its published rows have moved" in output and "ids have changed" in output


def test_a_renamed_file_does_not_cost_the_other_rows_their_earlier_split(bench):
    add_batch(bench, 1, FIRST)
    source = own("scans", labels=PATTERN, private=False, top_folders=0)
    bench.configure({"a": source}, {"mine": {"sources": ["a"], "folds": 4}}).build()
    add_batch(bench, 2, LATER)
    for file in list(bench.folder.glob("scans/batch-1/bob_*")):
        file.rename(file.with_stem(f"{file.stem}-renamed"))
    output = bench.build()
    assert "of them the ids have changed" in output and "To put the rest back" in output


def test_images_that_cross_a_stable_split_because_rows_were_renumbered_are_noticed(bench):
    images, labels = noise(41), np.arange(41) % 2
    bench.configure({"a": {"path": "a.npz", "format": "arrays", "ink": "light"}}, split={"stable": True})
    seen = []
    for start in (1, 0):
        put(bench.folder, {"a.npz": npz(X=images[start:], y=labels[start:])})
        output = bench.build()
        seen.append({row["duplicate_group"]: row["split"] for row in published_rows(bench, "mine")})
    moved = sum(seen[1][image] != split for image, split in seen[0].items())
    assert moved and f"mine: {moved} of its published rows have moved" in output


def test_a_dataset_that_inherits_its_split_pins_whole_groups_and_one_that_redraws_it_stays_stable(bench):
    datasets = {
        "base": {"sources": ["a"], "split": {"by": "writer"}},
        "child": {"from": "base"},
        "redrawn": {"from": "base", "split": {"by": "writer", "stable": True, "test_share": 0.4}},
    }
    add_batch(bench, 1, FIRST)
    assert "no stable numbers" in bench.configure({"a": own("scans", labels=PATTERN)}, datasets).refusal()
    sources = {"a": own("scans", labels=PATTERN, private=False, top_folders=0)}
    bench.configure(sources, datasets).build()
    bench.run("sql", "select id, split from child where label = 0", "--out", bench.folder / "v1.parquet")
    before = {name: splits(bench, name) for name in ("child", "redrawn")}
    add_batch(bench, 2, ["amy", "ben", "joe"])
    datasets["base"]["split"]["seed"], datasets["child"]["split"] = 3, {"pin": "v1.parquet"}
    bench.configure(sources, datasets).build()
    for name, earlier in before.items():
        assert earlier.items() <= splits(bench, name).items(), name


def test_a_pin_from_sql_holds_its_rows_and_takes_their_writers_new_rows_along(bench):
    sources, dataset = {"a": own("scans", labels=PATTERN, split_by="writer")}, {"sources": ["a"]}
    add_batch(bench, 1, FIRST)
    bench.configure(sources, {"mine": dataset | {"split": {"validation_share": 0.2, "by": "writer"}}}).build()
    bench.run("sql", "select id, split from mine", "--out", bench.folder / "v1.csv")
    before = splits(bench, "mine")
    add_batch(bench, 2, FIRST + LATER[2:])
    next(bench.folder.glob("scans/batch-1/*")).unlink()
    output = bench.configure(sources, {"mine": dataset | {"split": {"pin": "v1.csv", "seed": 5}}}).build()

    assert "1 of the 48 ids in `split.pin` are not in the dataset" in output and "have moved" not in output
    assert all(before.get(id, split) == split for id, split in splits(bench, "mine").items())
    assert set(Counter(writer for _, writer in set(places(bench, "mine").values())).values()) == {1}
    put(bench.folder, {"v1.csv": b"id,split\nb/1,test\n"})
    assert "names none of the dataset's rows" in bench.refusal()


@pytest.mark.parametrize(
    ("text", "folds", "expected"),
    [
        ("My splits\n\nSplit;ID\nTest;a/1\nval;a/2\ntest;a/1\n", None, {"a/1": "test", "a/2": "validation"}),
        ("id,split\na/1,fold-3\na/2,Fold 1\na/3,2", 3, {"a/1": "fold-3", "a/2": "fold-1", "a/3": "fold-2"}),
        ("id,split\na/1,test\na/1,train", None, "puts `a/1` in two splits"),
        ("id,split\na/1,fold-1", None, "names the split `fold-1`"),
        ("id,split\na/1,fold-4", 3, "has 3 folds"),
        ("id,split\na/1,", None, "names the split ``"),
        ("id,split\n,test", None, "no id"),
        ("a/1,test\n", None, "needs the columns `id` and `split`"),
        ("id,split\n", None, "pins no row"),
    ],
)
def test_a_pin_file_is_read_as_people_save_it_or_refused_with_the_cause(tmp_path, text, folds, expected):
    file = Location(str(put(tmp_path, {"pins.csv": text.encode()}) / "pins.csv"))
    if isinstance(expected, dict):
        assert dict(zip(*pins.read(file, folds).to_pydict().values(), strict=True)) == expected
    else:
        with pytest.raises(LakeError, match=expected):
            pins.read(file, folds)


def test_a_dataset_from_several_has_each_row_once_with_its_class_split_and_pixels(copy):
    params = json.loads((copy.folder / "params.yaml").read_text())
    datasets = params["datasets"] | {
        "few": {"from": "mnist-mix", "where": "source = 'mnist'", "label": "digit", "classes": ["3", "2", "1"]},
        "thai": {"from": "mnist-mix", "where": "source = 'thai' or digit = 1", "label": "digit"},
        "both": {"from": ["few", "thai"], "keep": ["original"]},
        "less": {"from": "both", "where": "language != 'Thai'"},
    }
    output = copy.configure(params["sources"], datasets).build("less", "both")
    few, thai, both = (copy.rows(name) for name in ("few", "thai", "both"))

    assert both.keys() == few.keys() | thai.keys() and f"`from` removed {len(few.keys() & thai.keys())}" in output
    for id, row in (thai | few).items():
        compared = ("name", "split", "image", "digit", "language", "source", "origin")
        assert [both[id][key] for key in compared] == [row[key] for key in compared] and both[id]["original"]
    assert copy.load("both")["train"].features["label"].names == list("3210456789")
    assert copy.rows("less").keys() == {id for id in both if not id.startswith("thai/")}
    assert "rows of few and thai" in (copy.published("less") / "README.md").read_text()


@pytest.mark.parametrize(
    ("second", "mixed", "message"),
    [
        ({"size": 32}, {}, "a has 28 pixels and light ink, and b has 32"),
        ({"folds": 2}, {}, "a has no folds, b has 2 folds"),
        ({}, {"split": {"stable": True}}, "it cannot be `stable`"),
        ({}, {"from": ["a", "a"]}, "lists `a` twice"),
    ],
)
def test_datasets_that_cannot_be_mixed_are_refused_at_once(bench, second, mixed, message):
    datasets = {"a": {"sources": ["s"]}, "b": {"sources": ["s"]} | second, "both": {"from": ["a", "b"]} | mixed}
    assert message in bench.configure({"s": own("scans")}, datasets).refusal("status")


def test_the_advice_against_changing_ids_keeps_ids_and_labels_when_a_second_batch_arrives(bench):
    def add(week):
        names = [f"{label}/scans/{number}.png" for label in "ab" for number in range(4)]
        put(
            bench.folder,
            {f"batches/week-{week}.zip": zipped(dict(zip(names, map(encoded, noise(8, seed=week)), strict=True)))},
        )

    add(1)
    source = own("batches", labels={"folders": 1})
    assert "changing-ids" not in bench.configure({"a": source}).build()
    output = bench.configure({"a": source}, split={"stable": True}).build()
    warning = re.search(r"its ids leave out `week-1`.* Set `(.+?)` and `(.+?)`.*`allow: \[changing-ids\]`", output)
    source |= YAML().load("\n".join(warning.groups()))
    assert "changing-ids" not in bench.configure({"a": source}, split={"stable": True}).build()
    before = splits(bench, "mine")
    add(2)
    assert "have moved" not in bench.build() and before.items() < splits(bench, "mine").items()
    assert bench.manifest("published/mine")["facts"]["names"] == ["a", "b"] and "a/week-1/a/scans/0.png" in before
    assert "fewer folders than the 4" in bench.configure({"a": source | {"top_folders": 4}}).refusal()


def inkml_batch(week):
    drawings = {f"{n}.inkml": inkml([f"0 0, {week + 5} {n + 9}, 20 3"], truth="ab"[n % 2]) for n in range(6)}
    return {f"batches/week-{week}.zip": zipped(drawings)}


def arrays_batch(week):
    return {f"batches/week-{week}.npz": npz(images=noise(6, seed=week), labels=[0, 1] * 3)}


@pytest.mark.parametrize(
    ("format", "ink", "batch"), [("inkml", "dark", inkml_batch), ("arrays", "light", arrays_batch)]
)
def test_other_formats_warn_of_changing_ids_too_and_their_advice_keeps_the_ids(bench, monkeypatch, format, ink, batch):
    in_batches(monkeypatch, batch_bytes=1000)
    source = own("batches", format=format, ink=ink)
    put(bench.folder, batch(1))
    output = bench.configure({"a": source}, split={"stable": True}).build()
    source |= YAML().load(re.search(r"its ids leave out .*`((top_folders|sets): .+?)`", output)[1])
    assert "changing-ids" not in bench.configure({"a": source}, split={"stable": True}).build()
    before = splits(bench, "mine")
    put(bench.folder, batch(2))
    bench.build()
    assert len(before) == 6 and before.items() <= splits(bench, "mine").items()
