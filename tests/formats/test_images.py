import unicodedata

import pytest

from hasy_lake.errors import LakeError
from hasy_lake.records import record
from tests.support.files import encoded, noise, tarred, zipped
from tests.support.reading import labels, read

PNG = encoded(noise(1)[0])
CLEAN = {"train/é 1/a.png": PNG, "train/10/a.png": PNG, "test/10/b.png": PNG}


def summary(assembly):
    return {sample.name: (sample.label, sample.split) for sample in assembly.kept}


@pytest.mark.parametrize(
    "members",
    [
        CLEAN,
        {"set.zip": zipped(CLEAN)},
        {"set.tgz": tarred({f"./My Set/v2/{name}": data for name, data in CLEAN.items()}, "gz")},
        {name.replace(".png", ".PNG"): data for name, data in CLEAN.items()},
        {"set.zip": zipped({unicodedata.normalize("NFD", name).replace("/", "\\"): PNG for name in CLEAN})},
        {"train.zip": zipped({"é 1/a.png": PNG, "10/a.png": PNG}), "test.zip": zipped({"10/b.png": PNG})},
    ],
)
def test_packaging_changes_no_name_label_or_split(tmp_path, members):
    assert summary(read(tmp_path, members, format="images")) == {
        "train/é 1/a.png": ("é 1", "train"),
        "train/10/a.png": ("10", "train"),
        "test/10/b.png": ("10", "test"),
    }


def test_litter_is_counted_as_ignored(tmp_path):
    litter = ["__MACOSX/train/10/._a.png", ".DS_Store", "train/10/Thumbs.db", "train/.ipynb_checkpoints/a.png", "a.txt"]
    assembly = read(tmp_path, {"set.zip": zipped(CLEAN | dict.fromkeys(litter, b"x"))}, format="images")
    assert sorted(file.origin for file in assembly.ignored) == sorted(f"set.zip/{name}" for name in litter)
    assert (len(assembly.kept), len(assembly.rejected)) == (3, 0)


def test_each_unusable_file_is_a_reject_with_its_reason(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "MAX_IMAGE_BYTES", 1 << 20)
    bad = {"1/empty.png": b"", "1/text.png": b"hello", "1/cut.png": PNG[:200], "1/big.png": bytes(2 << 20)}
    assembly = read(tmp_path, {"1/good.png": PNG, "cover.png": PNG, **bad}, format="images")
    assert {sample.origin: sample.reason.split(" (")[0] for sample in assembly.rejected} == {
        "1/empty.png": "the file is empty",
        "1/text.png": "the file is not an image",
        "1/cut.png": "the image is damaged",
        "1/big.png": "the file is past the limit of 1 MiB",
        "cover.png": "it has no label",
    }


def test_a_split_folder_is_not_a_class(tmp_path):
    assembly = read(tmp_path, {"val/a.png": PNG, "train/test/b.png": PNG}, format="images")
    assert [(sample.label, sample.split) for sample in assembly.kept] == [("test", "train")]


def test_a_pattern_reads_the_file_name_and_hides_a_writer(tmp_path):
    members = {"bo_9_x/ann_3_x.png": PNG, "bo_9_x/cover.png": PNG}
    assembly = read(tmp_path, members, format="images", labels={"pattern": r"(?P<writer>\w+?)_(?P<label>\d)_"})
    [sample] = assembly.kept
    assert (sample.label, sample.writer) == ("3", "ann") and "ann" not in sample.name
    assert "pattern" in assembly.rejected[0].reason


@pytest.mark.parametrize("listed", ["img/a.png", "a.png", "A.PNG", "a", "./img/a.png", "C:\\scans\\img\\a.png"])
def test_a_table_may_name_a_file_in_any_usual_way(tmp_path, listed):
    members = {"img/a.png": PNG, "img/b.png": PNG, "labels.csv": f"file,label\n{listed},7\nb.png,8\n"}
    assert labels(read(tmp_path, members, format="images", labels={"table": "labels.csv"})) == {
        "a.png": "7",
        "b.png": "8",
    }


def test_a_table_beside_each_split_labels_its_own_folder(tmp_path):
    members = {
        "train/1.png": PNG,
        "test/1.png": PNG,
        "train/t.csv": "file,label\n1.png,x",
        "test/t.csv": "id;class\n1.png;y",
    }
    assembly = read(tmp_path, members, format="images", labels={"table": "t.csv"})
    assert summary(assembly) == {"train/1.png": ("x", "train"), "test/1.png": ("y", "test")}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("z/1.png,a", "`z/1.png` has no image"),
        ("1.png,a", "could be x/1.png or y/1.png"),
        ("x/1.png,a\nx/1.png,b", "is `b` here and `a` elsewhere"),
    ],
)
def test_a_table_that_does_not_fit_the_images_names_its_line(tmp_path, rows, message):
    members = {"x/1.png": PNG, "y/1.png": PNG, "t.csv": f"file,label\n{rows}"}
    with pytest.raises(LakeError, match=message) as error:
        read(tmp_path, members, format="images", labels={"table": "t.csv"})
    assert error.value.file.startswith("t.csv, line")


def test_a_missing_table_is_named(tmp_path):
    with pytest.raises(LakeError, match="no such label table"):
        read(tmp_path, CLEAN, format="images", labels={"table": "t.csv"})


@pytest.mark.parametrize(
    ("folders", "splits"),
    [
        (["digits_test/0", "digits_train/0"], ["test", "train"]),
        (["top/TestDigits/0", "top/TrainDigits/0", "top/val/0"], ["test", "train", "validation"]),
        (["digits_test/0", "digits_train/0", "more/0"], [None] * 3),
        (["pen_test/0", "pen_test/1"], [None] * 2),
        (["steam_train", "test_tube"], [None] * 2),
    ],
)
def test_longer_folder_names_are_splits_only_if_all_of_them_are(tmp_path, folders, splits):
    assembly = read(tmp_path, {f"{folder}/a.png": PNG for folder in folders}, format="images")
    assert [sample.split for sample in assembly.kept] == splits


@pytest.mark.parametrize("heading", ["name", "Image Name", "image_id"])
def test_a_row_number_is_not_taken_for_the_file(tmp_path, heading):
    members = {"1.png": PNG, "2.png": PNG, "t.csv": f"id,{heading},label\n1,2.png,x\n2,1.png,y"}
    assert labels(read(tmp_path, members, format="images", labels={"table": "t.csv"})) == {"1.png": "y", "2.png": "x"}
