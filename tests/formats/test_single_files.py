"""Every format that can keep one sample in a file takes its labels from folders, names and tables."""

import json

import numpy as np
import pytest

from hasy_lake.errors import LakeError
from hasy_lake.imaging.strokes import parse
from tests.support.files import inkml, lines, mat, npy, npz
from tests.support.reading import pixels, read

SIZES = {"a": 40, "b": 50, "c": 60}
LABELS = {"a": "1", "b": "2", "c": "1"}
KINDS = {
    "inkml": ("inkml", lambda size: inkml([f"0 0, {size} 9"])),
    "xml": ("inkml", lambda size: "<?xml version='1.0'?>\n<!-- <b>Notes</b> -->" + inkml([f"0 0, {size} 9"])),
    "json": ("strokes", lambda size: json.dumps([{"points": [{"x": 0, "y": 0}, {"x": size, "y": 9}]}], indent=1)),
    "npy": ("arrays", lambda size: npy(np.full((2, 3), size))),
    "mat": ("arrays", lambda size: mat(image=np.full((2, 3), size))),
}


def labels_by_size(assembly):
    def size(sample):
        return parse(sample.data).extent if sample.encoding == "strokes" else pixels(sample).max()

    return {size(sample): sample.label for sample in assembly.kept}


@pytest.mark.parametrize("suffix", KINDS)
@pytest.mark.parametrize(
    ("path", "labels"),
    [
        ("{label}/{name}", "folder"),
        ("{label}/scans/{name}", {"folders": 1}),
        ("{name}_{label}", {"pattern": r"_(?P<label>\d)"}),
        ("files/{name}", {"table": "stems.csv"}),
        ("files/{name}", {"table": "bare.txt"}),
    ],
)
def test_the_labels_come_from_where_the_setting_says(tmp_path, suffix, path, labels):
    format, write = KINDS[suffix]
    members = {f"data/{path.format(name=name, label=LABELS[name])}.{suffix}": write(SIZES[name]) for name in SIZES}
    members["stems.csv"] = lines([["file", "label"], *LABELS.items()])
    members["bare.txt"] = lines([f"files/{name}.{suffix}", label] for name, label in LABELS.items())
    assembly = read(tmp_path, members, format=format, ink="dark", labels=labels)
    assert labels_by_size(assembly) == {40: "1", 50: "2", 60: "1"}


@pytest.mark.parametrize("suffix", ["inkml", "xml", "json"])
def test_drawings_that_hold_no_label_take_their_folders_without_a_setting(tmp_path, suffix):
    format, write = KINDS[suffix]
    members = {f"all/train/1/a.{suffix}": write(40), f"all/test/2/b.{suffix}": write(50), "about.xml": "<about/>"}
    kept = read(tmp_path, members, format=format, ink="dark").kept
    assert [(s.name, s.label, s.split) for s in kept] == [
        (f"test/2/b.{suffix}", "2", "test"),
        (f"train/1/a.{suffix}", "1", "train"),
    ]


@pytest.mark.parametrize("annotations", [{"truth": "x"}, {"character": "x"}])
def test_no_folder_becomes_a_label_where_any_inkml_file_has_an_annotation(tmp_path, annotations):
    members = {"ann/a.inkml": inkml(["0 0, 9 9"]), "bob/b.inkml": inkml(["0 0, 9 9"], **annotations)}
    assembly = read(tmp_path, members, format="inkml", ink="dark")
    assert [sample.label for sample in assembly.kept] == ["x"] * ("truth" in annotations)


def test_with_labels_an_inkml_file_is_one_sample_whatever_groups_it_has(tmp_path):
    members = {f"{word}/a.inkml": inkml(["0 0, 9 9", "20 0, 30 9"], [("o", [0]), ("n", [1])]) for word in ("no", "on")}
    assembly = read(tmp_path, members, format="inkml", ink="dark", labels="folder")
    assert [(sample.label, parse(sample.data).lengths) for sample in assembly.kept] == [("no", [2, 2]), ("on", [2, 2])]
    with pytest.raises(LakeError, match="remove one of them"):
        read(tmp_path, members, format="inkml", ink="dark", labels="folder", label_annotation="truth")


def test_other_xml_is_ignored_and_changes_no_id(tmp_path):
    text = inkml(["0 0, 9 9"], truth="x")
    members = {"ink/a.inkml": text, "ink/b.XML": text.encode("utf-16"), "ink/c.xml": text[:-3], "mets.xml": "<inked/>"}
    assembly = read(tmp_path, members, format="inkml", ink="dark")
    assert [sample.name for sample in assembly.kept + assembly.rejected] == ["a/000", "b/000", "c"]
    assert [(file.origin, file.reason) for file in assembly.ignored] == [("mets.xml", "it is XML, but not InkML")]


@pytest.mark.parametrize(
    ("writer", "path", "is_concealed"),
    [
        ("carlos", "90_Carlos.inkml", True),
        ("0", "a.inkml", False),
        ("1", "sample1.inkml", False),
        ("ann", "planned.inkml", False),
        ("user1", "user12.inkml", False),
        ("test", "test/a.inkml", False),
    ],
)
def test_a_writer_in_an_inkml_path_by_chance_conceals_nothing(tmp_path, writer, path, is_concealed):
    members = {path: inkml(["0 0, 9 9"], truth="x", writer=writer)}
    assert read(tmp_path, members, format="inkml", ink="dark").concealed == is_concealed


def test_a_json_file_may_hold_its_own_label_and_a_bad_one_is_a_reject(tmp_path):
    drawing = json.dumps({"label": 3.0, "writer": 7, "strokes": [[[0, 0], [9, 9]]]})
    members = {"ann/a.json": drawing, "bob/b.json": drawing[:-1], "bob/c.json": "{}"}
    assembly = read(tmp_path, members, format="strokes", ink="dark")
    assert [(sample.label, sample.writer) for sample in assembly.kept] == [("3", "7")]
    assert [sample.reason[:19] for sample in assembly.rejected] == ["it is not one JSON ", "it has no `strokes`"]
    assert read(tmp_path, members, format="strokes", ink="dark", labels="folder").kept[0].label == "ann"


def test_arrays_in_class_folders_are_told_the_setting_that_reads_them(tmp_path):
    with pytest.raises(LakeError, match="`labels: folder`"):
        read(tmp_path, {"1/a.npy": npy(np.eye(4)), "2/b.npy": npy(np.eye(4))}, format="arrays")


def test_an_npz_of_one_array_is_one_sample(tmp_path):
    members = {"all/1/a.npz": npz(arr_0=np.eye(4)), "all/2/b.npz": npz(image=np.eye(4))}
    kept = read(tmp_path, members, format="arrays", labels="folder").kept
    assert [(sample.name, sample.label) for sample in kept] == [("1/a.npz", "1"), ("2/b.npz", "2")]
    with pytest.raises(LakeError, match="several arrays"):
        read(tmp_path, {"1/a.npz": npz(x=np.eye(4), y=[1])}, format="arrays", labels="folder")


@pytest.mark.parametrize("format", ["inkml", "strokes", "arrays"])
def test_a_model_labels_only_image_files(tmp_path, format):
    with pytest.raises(LakeError, match="`model` labels image files"):
        read(tmp_path, {}, format=format, ink="dark", labels={"model": "runs/digits"})
