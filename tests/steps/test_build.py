import shutil
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest

from tests.support.files import HASY_SYMBOLS, class_folders, encoded, hasy_layout, idx, noise, npz, put, tarred, zipped
from tests.support.running import Bench, own, steps_run, tree

pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def hasy(tmp_path_factory, spark):
    folder = put(tmp_path_factory.mktemp("hasy"), {"hasy.tar.bz2": tarred(hasy_layout()[0], "bz2")})
    bench = Bench(folder).configure(
        {"hasy": {"path": "hasy.tar.bz2", "partial": True}}, {"hasy": {"sources": ["hasy"]}}
    )
    bench.build()
    return bench


def test_hasy_keeps_its_pixels_labels_and_folds(hasy):
    data, pixels = hasy.load("hasy", "fold-3"), hasy_layout()[1]
    assert data["test"].features["label"].names == list(HASY_SYMBOLS.values())
    assert list(data["test"]["id"]) == [f"hasy/v2-{n:05d}" for n in range(10, 15)] and len(data["train"]) == 45
    for row in (*data["train"], *data["test"]):
        n = int(row["id"][-5:])
        assert np.array_equal(row["image"], pixels[n])
        assert (row["label"], row["symbol_id"], row["fold"]) == (n % 5, list(HASY_SYMBOLS)[n % 5], n // 5 + 1)
        assert row["origin"] == f"hasy.tar.bz2/hasy-data/v2-{n:05d}.png"
        assert (row["writer"] is None) == (n % 2 == 1)


def test_hasy_streams_and_opens_on_its_first_fold(hasy):
    assert [row["fold"] for row in hasy.load("hasy", split="test", streaming=True)] == [1] * 5


def test_the_verification_task_is_published_as_ids(hasy):
    assert hasy.load("hasy", "verification")["test_v3"].to_list() == [
        {"id1": "hasy/v2-00005", "id2": "hasy/v2-00000", "is_same": True},
        {"id1": "hasy/v2-00001", "id2": "hasy/v2-00002", "is_same": False},
    ]
    assert len(hasy.load("hasy", "verification-train")["train"]) == 3


def test_a_second_build_does_nothing(hasy):
    assert steps_run(hasy.build()) == set()


@pytest.mark.parametrize(
    ("damage", "shown"),
    [
        (lambda members: None, ["no such file"]),
        (lambda members: tarred(members, "bz2")[:-300], ["truncated"]),
        (lambda members: tarred({k: v for k, v in members.items() if "00007" not in k}), ["v2-00007` has no image"]),
        (lambda members: tarred({k: v for k, v in members.items() if k != "symbols.csv"}), ["symbols.csv", "missing"]),
        (lambda members: tarred(members | {"hasy-data/v2-00007.png": b""}), ["1 of 50", "the file is empty"]),
    ],
)
def test_bad_input_is_explained_and_the_old_tables_stay(hasy, bench, damage, shown):
    if data := damage(hasy_layout()[0]):
        put(bench.folder, {"bad.tar": data})
    before = tree(hasy.folder / "lake/raw") | tree(hasy.published("hasy"))
    bench.configure({"hasy": {"path": "bad.tar", "partial": True}}, {"hasy": {"sources": ["hasy"]}})
    message = bench.refusal("build", "--lake", hasy.folder / "lake")
    assert all(part in message for part in [*shown, "source: hasy", "file:", "cause:", "fix:"])
    assert tree(hasy.folder / "lake/raw") | tree(hasy.published("hasy")) == before


def test_fewer_rows_than_the_catalogue_states_needs_partial(hasy, bench):
    bench.configure({"hasy": {"path": str(hasy.folder / "hasy.tar.bz2")}})
    assert "it has 50 samples, but the catalogue states 168,233" in bench.refusal()


def test_a_drawn_split_is_stratified_and_only_its_seed_changes_it(bench):
    put(bench.folder, {"a.zip": zipped(class_folders({"10": 50, "2": 30, "1": 21}))})
    bench.configure({"a": own("a.zip")}).build()
    first = bench.rows()
    assert bench.load()["test"].features["label"].names == ["1", "2", "10"]
    assert Counter(row["name"] for row in first.values() if row["split"] == "test") == {"10": 11, "2": 6, "1": 4}

    output = bench.configure({"a": own("a.zip")}, split={"seed": 1}).build()
    assert steps_run(output) == {("split", "mine"), ("publish", "mine")}
    # The same cache serves both loads, so this also shows that a rebuild is not served stale.
    second = bench.rows()
    assert first.keys() == second.keys() and any(first[id]["split"] != second[id]["split"] for id in first)


def test_every_input_is_accounted_for_and_duplicates_are_flagged(bench):
    twin, pair, single = map(encoded, noise(3))
    images = {"train/1/a.png": twin, "test/2/a.png": twin, "train/2/b.png": pair, "train/2/c.png": pair}
    put(bench.folder / "a", images | {"train/10/d.png": single, "train/1/bad.png": b"?", ".DS_Store": b""})
    assert "1 rejected" in bench.configure({"a": own("a", max_rejected=0.2)}).build()

    assert bench.manifest("raw/a")["facts"]["accounts"] == {"read": 7, "kept": 5, "rejected": 1, "ignored": 1}
    rejects = pq.read_table(sorted((bench.folder / "lake/raw/a").glob("rejects-*"))).sort_by("origin").to_pylist()
    assert [tuple(row.values()) for row in rejects] == [
        (".DS_Store", "ignored", "system litter", None),
        ("train/1/bad.png", "rejected", "the file is not an image", b"?"),
    ]
    rows = bench.rows()
    assert {id for id, row in rows.items() if row["leaked"]} == {"a/train/1/a.png", "a/test/2/a.png"}
    assert sorted(Counter(row["duplicate_group"] for row in rows.values()).values()) == [1, 2, 2]
    assert bench.load()["test"].features["label"].names == ["1", "2", "10"]


def test_an_eleventh_language_changes_no_existing_row(bench):
    put(bench.folder / "k", {"X_dig_MNIST-idx3-ubyte": idx(noise(20)), "y_dig_MNIST-idx1-ubyte": idx([3, 9] * 10)})
    put(bench.folder / "t", class_folders({"0": 3, "๙": 3}, seed=1))
    kannada = {"kannada": {"path": "k", "partial": True, "resplit": True}}
    bench.configure(kannada, {"mnist-mix": {"sources": ["kannada"]}}).build()
    before, published = bench.rows("mnist-mix"), tree(bench.published("mnist-mix"))
    assert {(row["label"], row["digit"], row["name"]) for row in before.values()} == {
        (53, 3, "Kannada-3"),
        (59, 9, "Kannada-9"),
    }

    both = {"thai": own("t", language="Thai")} | kannada
    assert ("ingest", "kannada") not in steps_run(bench.configure(both, {"mnist-mix": {"sources": list(both)}}).build())
    after = bench.rows("mnist-mix")
    assert {id: after[id] for id in before} == before
    assert {(row["label"], row["language"]) for id, row in after.items() if id not in before} == {
        (100, "Thai"),
        (109, "Thai"),
    }
    assert sum(map(len, bench.load("mnist-mix", "thai").values())) == 6

    bench.configure(kannada, {"mnist-mix": {"sources": ["kannada"]}}).build()
    assert tree(bench.published("mnist-mix")) == published


def test_a_source_split_in_part_is_refused(bench):
    put(bench.folder / "a", class_folders({"train/1": 2, "extra/1": 1}))
    assert "1 of its samples are in no split" in bench.configure({"a": own("a")}).refusal()


def test_splitting_by_writer_keeps_each_on_one_side_and_publishes_no_name(bench):
    names = [f"{n % 2}_person{n % 10}aged9_{n}.png" for n in range(60)]
    put(bench.folder / "a", dict(zip(names, map(encoded, noise(60)), strict=True)))
    pattern = r"(?P<label>\d)_(?P<writer>\w+)_"
    bench.configure({"a": own("a", labels={"pattern": pattern}, split_by="writer")}).build()
    rows = bench.rows().values()
    writers = {side: {row["writer"] for row in rows if row["split"] == side} for side in ("train", "test")}
    assert (len(writers["train"]), len(writers["test"]), writers["train"] & writers["test"]) == (8, 2, set())
    assert "aged9" not in str(list(rows)) and not any(b"aged9" in data for data in tree(bench.published()).values())


def test_a_new_writer_moves_one_other_at_most(bench):
    def splits(people):
        names = [f"{person}_{n}.png" for person in people for n in range(1 + int(person[1:]) % 4)]
        put(bench.folder / "a", dict(zip(names, map(encoded, noise(len(names))), strict=True)))
        labels = {"pattern": r"(?P<writer>\w+)_(?P<label>\d)"}
        bench.configure({"a": own("a", labels=labels, split_by="writer", private=False)}).build()
        return {id.partition("_")[0]: row["split"] for id, row in bench.rows().items()}

    before = splits([f"p{n:02d}" for n in range(1, 41)])
    after = splits(["p00"])  # Their id comes first, so every other writer gets a new number.
    assert sum(before[writer] != after[writer] for writer in before) <= 1 and len(after) == 41


def test_splitting_by_writer_without_writers_fails_before_normalizing(bench):
    put(bench.folder / "a", {"a.png": encoded(noise(1)[0]), "labels.csv": "file,label\na.png,1"})
    assert "0 known writers" in bench.configure({"a": own("a", split_by="writer")}).refusal()
    assert not (bench.folder / "lake").exists()
    assert "0 known writers" in bench.configure({"a": own("a", split_by="writer", labels={"table": "*.csv"})}).refusal()
    assert not (bench.folder / "lake/normalized").exists()


def test_many_small_shards_give_the_same_rows_and_findings(bench, monkeypatch):
    images = noise(60)
    images[40:] = images[:20]
    put(bench.folder, {"a.npz": npz(X=images, y=np.arange(60) % 3)})
    bench.configure({"a": {"path": "a.npz", "format": "arrays", "ink": "light"}})

    def outcome():
        shutil.rmtree(bench.folder / "lake", ignore_errors=True)
        bench.build()
        bench.run("audit")
        tables = [bench.manifest(table) for table in ("normalized/mine", "published/mine", "reports/audits/mine")]
        return bench.rows(), tables[-1]["facts"], [len(table["shards"]) for table in tables]

    *whole, few = outcome()
    monkeypatch.setattr("hasy_lake.steps.normalize.shards.SHARD_PIXELS", 8 * 28 * 28)
    monkeypatch.setattr("hasy_lake.steps.publish.groups.SHARD_PIXELS", 10 * 28 * 28)
    monkeypatch.setattr("hasy_lake.audit.tables.SHARD_ROWS", 20)
    *parted, many = outcome()
    assert parted == whole and whole[1]["counts"]["groups"] == 20
    assert all(after >= before + 2 for before, after in zip(few, many, strict=True))


def test_a_source_without_folds_is_dealt_evenly_into_a_folded_dataset(bench):
    put(bench.folder / "a", class_folders({"x": 7, "y": 8}))
    bench.configure({"a": own("a")}, {"mine": {"sources": ["a"], "folds": 3}}).build()
    rows = bench.rows().values()
    assert Counter(row["fold"] for row in rows) == {1: 5, 2: 5, 3: 5}
    assert set(Counter((row["fold"], row["name"]) for row in rows).values()) == {2, 3}
