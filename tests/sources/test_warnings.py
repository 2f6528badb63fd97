"""A doubtful guess warns or stops, and its message names what settles it."""

import re

import cv2
import numpy as np
import pyarrow as pa
import pytest
from datasets import ClassLabel, Dataset

from hasy_lake.lake.documents import as_parquet
from tests.support.examining import examine
from tests.support.files import encoded, hasy_layout, npz, put, tarred
from tests.support.layouts import digit_set
from tests.support.running import own

X = digit_set(12, seed=0)[0]


def files(name=lambda n: f"{n % 2}/{n}.png", change=lambda image, n: image):
    return {f"a/{name(n)}": encoded(change(image, n)) for n, image in enumerate(X)}


def ring(side, radius, pen):
    return cv2.circle(np.zeros((side, side), np.uint8), (side // 2, side // 2), radius, 255, pen)


def warned(output):
    return set(re.findall(r"^warning: a: .*`allow: \[([\w-]+)\]`", output, re.MULTILINE))


SHADOW = np.tile(np.linspace(0, 120, 96).astype(np.uint8), (96, 1))
BAD_EXIF = encoded(X[0], "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0\x12\x01")
WARNINGS = [
    ("one-class", files(lambda n: f"all/{n}.png"), {}),
    ("many-classes", files(lambda n: f"c{n}/a.png"), {}),
    ("class-names", files(lambda n: f"{['0', 'images'][n % 2]}/{n}.png"), {}),
    ("class-names", files(lambda n: f"{n % 2 if n else 'NaN'}/{n}.png"), {}),
    ("unseen-classes", files(lambda n: f"{['train', 'test'][n % 2]}/{n % 4}/{n}.png"), {}),
    ("ambiguous-folders", files(lambda n: f"writer{n % 3}/{n % 2}/{n}.png"), {}),
    ("split-folder", files(lambda n: f"test/{n % 2}/{n}.png"), {}),
    ("inverted", files(), {"ink": "dark"}),
    ("inverted", files(change=lambda image, n: ~image if n % 2 else image), {}),
    ("faint", files(change=lambda image, n: image // 16), {}),
    ("uneven-light", files(change=lambda image, n: np.maximum(ring(96, 30, 8), SHADOW)), {}),
    ("dots", files(change=lambda image, n: ring(56, 3, -1)), {}),
    ("thin-strokes", files(change=lambda image, n: ring(800, 300, 4)), {}),
    ("ignored-files", files() | {"a/labels.csv": "file,label"}, {}),
    ("ignored-files", files() | {"a/.5/a.png": encoded(X[0])}, {}),
    ("damaged-exif", files() | {"a/0/a.jpg": BAD_EXIF}, {}),
    ("unused-setting", files(), {"rename": {"01": "one"}}),
    ("unused-setting", files(), {"labels": {"label_column": "x"}}),
]


@pytest.mark.parametrize(("name", "members", "settings"), WARNINGS, ids=[each[0] for each in WARNINGS])
def test_a_warning_is_repeated_until_it_is_allowed(bench, name, members, settings):
    put(bench.folder, members)
    bench.configure({"a": own("a", **settings)})
    assert warned(bench.build()) == warned(bench.build()) == {name}
    assert "warning:" not in bench.configure({"a": own("a", allow=name, **settings)}).build()


def test_a_clean_source_is_summed_up_in_a_line_with_no_warning(bench):
    litter = {"a/0/._0.png": b"\0\5\26\7", "a/.DS_Store": b"x", "a/README.txt": "Hello"}
    put(bench.folder, files(lambda n: f"{['train2017', 'dev'][n > 7]}/{n % 2}/{n}.png") | litter)
    output = bench.configure({"a": own("a")}).build()
    said = (
        "a: 12 rows (3 ignored), 2 classes; train 8, validation 4; labels from the folders' names; gray values 0 to 255"
    )
    assert said in output and "warning: a:" not in output


def test_the_report_and_preview_show_a_warning(bench):
    put(bench.folder, files(lambda n: f"all/{n}.png"))
    bench.configure({"a": own("a")}).build()
    bench.run("report")
    assert "it has only one class" in (bench.folder / "lake/reports/report.html").read_text()
    assert warned(bench.run("preview", "a")) == {"one-class"}


@pytest.mark.parametrize(
    ("name", "advice", "settings", "labels"),
    [
        (lambda n: f"{n % 2}/images/{n}.png", "{folders: 1}", {"labels": {"folders": 1}}, {"0", "1"}),
        (lambda n: f"{n % 2}/{'more/' * (n == 4)}{n}.png", "{folders: 1}", {"labels": {"folders": 1}}, {"0", "1"}),
        (lambda n: f"{n % 2}/box{n}/{n}.png", "{folders: 1}", {"labels": {"folders": 1}}, {"0", "1"}),
        (
            lambda n: f"train/{n % 2}/{n}.png" if n < 8 else f"test/unknown/{n}.png",
            '{"unknown": null}',
            {"rename": {"unknown": None}},
            {"0", "1"},
        ),
    ],
)
def test_a_likely_misread_stops_and_its_advice_works(bench, name, advice, settings, labels):
    put(bench.folder, files(name))
    assert advice in bench.configure({"a": own("a")}).refusal() and not bench.published().exists()
    assert "warning: a:" not in bench.configure({"a": own("a", **settings)}).build()
    assert {row["name"] for row in bench.rows().values()} == labels


def test_parquet_files_that_disagree_on_names_stop(bench):
    rows = {"image": list(map(encoded, X)), "label": [0, 1] * 6}
    put(bench.folder, {"a/test.parquet": as_parquet(pa.table(rows))})
    Dataset.from_dict(rows).cast_column("label", ClassLabel(names=["x", "y"])).to_parquet(
        bench.folder / "a/train.parquet"
    )
    assert '`rename: {"0": "x", "1": "y"}`' in bench.configure({"a": own("a", format="parquet")}).refusal()


def test_a_link_never_multiplies_the_data_and_a_broken_one_is_counted(bench):
    put(bench.folder, files() | {"elsewhere/2/a.png": encoded(X[0])})
    for name, target in {"latest": ".", "0/up": "../..", "!": "1", "2": "../elsewhere/2", "0/x.png": "gone"}.items():
        (bench.folder / "a" / name).symlink_to(target)
    assert warned(bench.configure({"a": own("a")}).build()) == {"broken-link"}
    assert {row["name"] for row in bench.rows().values()} == {"0", "1", "2"}
    assert bench.manifest("raw/a")["facts"]["accounts"] == {"read": 17, "kept": 13, "rejected": 0, "ignored": 4}


def test_rename_takes_a_class_by_its_name(bench):
    put(bench.folder, {"a.tar": tarred(hasy_layout()[0])})
    bench.configure({"a": {"path": "a.tar", "format": "hasy"}}).build()
    first = bench.load()["train"].features["label"].names[0]
    output = bench.configure({"a": {"path": "a.tar", "format": "hasy", "rename": {first: "new"}}}).build()
    assert "new" in bench.load()["train"].features["label"].names and "unused-setting" not in output


def test_center_keeps_a_thin_stroke_whole_and_bright(bench):
    put(bench.folder, files(change=lambda image, n: ring(800, 300, 4)))
    assert "warning:" not in bench.configure({"a": own("a")}, {"mine": {"sources": "a", "recipe": "center"}}).build()
    ink = np.frombuffer(bench.rows()["a/0/0.png"]["image"], np.uint8).reshape(28, 28) > 127
    assert cv2.connectedComponents((~ink).view(np.uint8), connectivity=4)[0] == 3


def test_negatives_among_many_images_are_counted_and_named(tmp_path):
    images = np.tile(X, (100, 1, 1))
    images[[7, 900, 1111]] ^= 255
    said = examine(tmp_path, {"a.npz": npz(x=images, y=np.arange(1200) % 2)}, format="arrays").said
    assert "3 of 1,200 images have dark ink" in said and re.findall(r"#(\d+)", said) == ["1111", "7", "900"]
    outcome = examine(tmp_path, {}, format="arrays", other_ink="ignore")
    assert (outcome.said, len(outcome.samples)) == ("", 1197) and "3 in the other ink ignored" in outcome.summary


def test_a_wrong_ink_that_shows_in_few_tight_crops_is_not_taken_for_a_minority(tmp_path):
    images = ~np.array([X[0], *[np.tri(28, dtype=np.uint8) * 255] * 11])
    assert "Try `ink: dark`" in examine(tmp_path, {"a.npz": npz(x=images, y=np.arange(12) % 2)}, format="arrays").said


def test_a_rare_odd_image_and_tight_bold_crops_are_not_the_other_ink(tmp_path):
    images = np.tile(X, (100, 1, 1))
    images[0] ^= 255
    images[1:100] = np.pad(np.zeros((20, 20), np.uint8), 4, constant_values=255)
    images[100:200] = ring(28, 14, -1)
    images[200:300] = 255
    assert examine(tmp_path, {"a.npz": npz(x=images, y=np.arange(1200) % 2)}, format="arrays").said == ""


@pytest.mark.parametrize(
    ("label", "is_error"),
    [
        *(
            (error, True)
            for error in ("#NAME?", "#N/A", "#DIV/0!", "#ERROR!", "#¿NOMBRE?", "#NOM ?", "#ИМЯ?", "Err:509")
        ),
        *((label, False) for label in ("#", "\\#", "#1", "#?", "#A", "##", "#hello!", "N/A", "NAME?")),
    ],
)
def test_a_spreadsheets_error_is_no_class(tmp_path, label, is_error):
    outcome = examine(tmp_path, {"a.npz": npz(x=X, y=["a", "b", label] * 4)}, format="arrays")
    assert outcome.stopped == is_error == (f"error is the label of 4 of the samples: `{label}`" in outcome.said)


def test_a_label_that_a_spreadsheet_took_for_a_date_is_named(tmp_path):
    outcome = examine(tmp_path, {"a.npz": npz(x=X, y=["1", "May", "02-Jan"] * 4)}, format="arrays")
    assert not outcome.stopped and "`3-4`: `02-Jan`. " in outcome.said


def test_the_summary_shows_the_first_and_the_last_classes(tmp_path):
    summary = examine(tmp_path, {"a.npz": npz(x=X, y=[*map(str, range(11)), "╢■"])}, format="arrays").summary
    assert summary.endswith("; classes `0`, `1`, `2`, `3`, ..., `10`, `╢■`")
