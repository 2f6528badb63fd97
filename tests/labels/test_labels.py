import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hasy_lake.errors import LakeError
from hasy_lake.labels import naming
from hasy_lake.labels.spelling import label_of, without_zero_fraction
from tests.support.files import encoded, idx, lines, noise, npy, zipped
from tests.support.reading import labels, read

PNG = encoded(noise(1)[0])
STROKE = [[[0, 0], [40, 40]]]


def in_each_format(typed):
    table = lines([["file", "label"], *([f"{n}.png", label] for n, label in enumerate(typed))])
    yield (
        {"t.csv": table, **{f"{n}.png": PNG for n in range(len(typed))}},
        {"format": "images", "labels": {"table": "t.csv"}},
    )
    yield {"a.csv": lines([["label", *"abcd"], *([label, 0, 9, 0, 9] for label in typed)])}, {"format": "pixel-table"}
    drawings = "\n".join(json.dumps({"label": label, "strokes": STROKE}) for label in typed)
    yield {"a.jsonl": drawings}, {"format": "strokes", "ink": "dark"}
    yield {"x.npy": npy(noise(len(typed))), "y.npy": npy(typed)}, {"format": "arrays"}


@pytest.mark.parametrize(
    ("typed", "spelt"),
    [
        (["1.0", "1", "007", "NA", "-2.00"], ["1", "1", "007", "NA", "-2"]),
        (["1.0", "1.5", "1.50"], ["1.0", "1.5", "1.50"]),
        (["e\u0301", "\u00e9"], ["\u00e9", "\u00e9"]),
    ],
)
def test_every_format_spells_a_label_alike(tmp_path, typed, spelt):
    for members, settings in in_each_format(typed):
        assert [sample.label for sample in read(tmp_path, members, **settings).kept] == spelt, settings


@given(st.text() | st.floats().map(str))
def test_spelling_a_label_twice_changes_nothing(text):
    once = without_zero_fraction(label_of(text) or "")
    assert without_zero_fraction(label_of(once) or "") == once


def test_keys_of_rename_are_spelt_as_labels_are(tmp_path):
    members = {"\u00e9/a.png": PNG, "1/a.png": PNG, "01/a.png": PNG}
    assembly = read(tmp_path, members, format="images", rename={"e\u0301": "e", "1.0": "one"})
    assert sorted(labels(assembly).values()) == ["01", "e", "one"]


@pytest.mark.parametrize(
    ("name", "split"),
    [("train2017", "train"), ("val_2014", "validation"), ("Dev", "validation"), ("t10k", "test"), ("train_30", None)],
)
def test_a_folders_name_gives_its_split(name, split):
    assert naming.split_of_folder(name) == split


def test_half_a_surrogate_pair_is_a_reject_with_its_line(tmp_path):
    drawings = "\n".join(json.dumps({"label": label, "strokes": STROKE}) for label in ("a", "\ud83d"))
    [reject] = read(tmp_path, {"a.jsonl": drawings}, format="strokes", ink="dark").rejected
    assert "line 2" in reject.reason and reject.origin.startswith("a.jsonl")


def test_a_glob_across_folders_gives_each_row_its_own_name(tmp_path):
    line = json.dumps({"label": "a", "strokes": STROKE})
    members = dict.fromkeys(["x/data.jsonl", "y/data.jsonl", "y/more.jsonl"], line)
    assembly = read(tmp_path, members, format="strokes", ink="dark", sets={"all": {"images": "*/*.jsonl"}})
    assert list(labels(assembly)) == ["all/more/00000", "all/x/data.jsonl/00000", "all/y/data.jsonl/00000"]


def test_names_that_differ_only_in_case_keep_their_own_labels(tmp_path):
    members = {"i/a.png": PNG, "i/A.png": PNG, "t.csv": "file,label\na.png,small\nA.png,big"}
    assert labels(read(tmp_path, members, format="images", labels={"table": "t.csv"})) == {
        "a.png": "small",
        "A.png": "big",
    }
    members = {"a.npy": npy(noise(1)), "A.npy": npy(noise(1)), "train.npy": npy(noise(1))}
    kept = read(tmp_path, members, format="arrays", label_from="file").kept
    assert [(sample.label, sample.split) for sample in kept] == [("A", None), ("a", None), ("train", None)]


def test_a_zips_names_are_read_in_the_encoding_that_is_set(tmp_path):
    def packed(members):
        return {"a.zip": zipped(members).replace(b"@@@@", "零七".encode("gbk"))}

    assert len(read(tmp_path, packed({"0/a.png": PNG, "@@@@.txt": ""}), format="images").kept) == 1
    with pytest.raises(LakeError, match="name_encoding"):
        read(tmp_path, packed({"@@@@/a.png": PNG}), format="images")
    assert read(tmp_path, packed({"@@@@/a.png": PNG}), format="images", name_encoding="gbk").kept[0].label == "零七"


@pytest.mark.parametrize(("content", "rows"), [(noise(2), 2), (noise(2, seed=1), None)])
def test_a_packed_copy_is_passed_over_only_if_it_is_one(bench, content, rows):
    (bench.folder / "a").mkdir()
    files = {"x-idx3": idx(noise(2)), "x-idx3.gz": gzip.compress(idx(content)), "y-idx1": idx([0, 1])}
    for name, data in files.items():
        (bench.folder / "a" / name).write_bytes(data)
    bench.configure({"a": {"path": "a", "format": "idx", "ink": "light"}})
    assert "2 rows (1 ignored)" in bench.build() if rows else "Keep one copy" in bench.refusal()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", 'file,label,note\na.png,1,"blurred,\nsee page 2"\n', "line 2 spans lines"),
        ("t.jsonl", '[\n{"file": "a.png", "label": 1}\n]', "JSON array"),
        ("t.txt", "a.png 1\nb.png 1 ann", "line 2 is not a file and one label"),
        ("t.csv.gz", gzip.compress(b"\n" * 3_000_000), "blank lines"),
    ],
    ids=["cell", "array", "bare", "blank"],
)
def test_a_table_that_cannot_be_read_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(LakeError, match=message):
        read(tmp_path, {"a.png": PNG, name: content}, format="images", labels={"table": "t.*"})
