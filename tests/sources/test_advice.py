"""A setting that a message about a source suggests reads that source rightly, once it is pasted."""

import gzip
import json
import re
import zipfile
from io import BytesIO

import numpy as np
import pyarrow as pa
import pytest

from hasy_lake.lake.documents import as_parquet
from tests.support.examining import examine, pasted
from tests.support.files import cdb, encoded, idx, inkml, lines, mat, npy, npz, tarred, zipped
from tests.support.layouts import digit_set

X, Y = digit_set(12, seed=0)[0], np.arange(12) % 3
FLAT = X.reshape(12, -1).astype(int)
PIXELS = [f"pixel{n}" for n in range(784)]
RINGING = np.where(X > 250, 0.15, 0) - 0.06 * (np.roll(X, 2, axis=2) > 127) * (X == 0)
"""What resampling adds to images that run from 0 to 1."""


def images(name=lambda n: f"{Y[n]}/{n}.png", change=lambda image, n: image):
    return {name(n): encoded(change(image, n)) for n, image in enumerate(X)}


def on_transparent(gray):
    return lambda image, n: np.dstack([np.full_like(image, gray)] * 3 + [image])


def loose(name=lambda n: f"{n}.png"):
    return images(lambda n: f"img/{name(n)}")


def table(header, row=lambda n: [f"{n}.png", Y[n]]):
    return lines([header, *map(row, range(12))])


def shard(label):
    return {"0.tar": tarred(images(lambda n: f"{n}.png") | dict(map(label, range(12))))}


def in_gbk(pack):
    """Pack images in the classes 0, 1 and 2, with a folder that has a Chinese name in GBK."""
    name = "零七".encode("gbk")
    if pack is tarred:
        return tarred(images(lambda n: f"{name.decode('ascii', 'surrogateescape')}/{Y[n]}/{n}.png"))
    file = BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for path, data in images(lambda n: f"ABCD/{Y[n]}/{n}.png").items():
            archive.writestr(path, data)
    return file.getvalue().replace(b"ABCD/", name + b"/")


def assert_read_rightly(outcome, tolerance=0):
    assert (outcome.said, len(outcome.samples)) == ("", 12)
    for label, image in outcome.samples:
        assert np.abs(X[int(label) == Y].astype(int) - image).max(axis=(1, 2)).min() <= tolerance


ARRAYS, TABLE, SHARDS = {"format": "arrays"}, {"format": "pixel-table"}, {"format": "webdataset"}
LISTED = {"labels": {"table": "t.csv"}}
PASTED = {
    "dark ink": (images(change=lambda image, n: ~image), {}, "ink"),
    "light ink": (images(), {"ink": "dark"}, "ink"),
    "black on transparent": (images(change=on_transparent(0)), {}, "ink"),
    "white on transparent": (images(change=on_transparent(255)), {"ink": "dark"}, "ink"),
    "one negative": (images(change=lambda image, n: image if n else ~image), {}, "other_ink"),
    "half negatives": (images(change=lambda image, n: image if n % 2 else ~image), {"ink": "dark"}, "other_ink"),
    "two on transparent": (images(change=lambda x, n: x if n > 1 else on_transparent(0)(x, n)), {}, "other_ink"),
    "negatives in an array": ({"a.npz": npz(x=np.r_[~X[:2], X[2:]], y=Y)}, ARRAYS, "other_ink"),
    "12 bits in 16": (images(change=lambda image, n: image.astype(np.uint16) * 16), {}, "max_value"),
    "floats up to 3": ({"a.npz": npz(x=X / 85, y=Y)}, ARRAYS, "max_value"),
    "-1 to 1": ({"a.npz": npz(x=X / 127.5 - 1, y=Y)}, ARRAYS, "min_value"),
    "-1 to 1 with overshoot": ({"a.npz": npz(x=(X / 255 + RINGING.clip(max=0)) * 2 - 1, y=Y)}, ARRAYS, "min_value"),
    "standardized": ({"a.npz": npz(x=(X / 255 - 0.1307) / 0.3081, y=Y)}, ARRAYS, "min_value"),
    "standardized and dark": ({"a.npz": npz(x=(0.13 - X / 255) / 0.3, y=Y)}, ARRAYS | {"ink": "dark"}, "min_value"),
    "less the mean": ({"a.npz": npz(x=X / 255 - 0.13, y=Y)}, ARRAYS, "min_value"),
    "never positive": ({"a.npz": npz(x=X - 255.0, y=Y)}, ARRAYS, "min_value"),
    "signed bytes": ({"t.csv": lines([["label", *PIXELS], *np.c_[Y, FLAT - 128]])}, TABLE, "min_value"),
    "millions": ({"a.npz": npz(x=X * 12345.678, y=Y)}, ARRAYS, "min_value"),
    "no header": ({"t.csv": lines(np.c_[Y, FLAT])}, TABLE, "labels"),
    "a file for each class": ({f"{y}.npy": npy(X[y::3]) for y in range(3)}, ARRAYS, "label_from"),
    "folders in classes": (images(lambda n: f"{Y[n]}/images/{n}.png"), {}, "labels"),
    "hidden": (images(lambda n: f"{Y[n]}/{'.' * (n == 0)}{n}.png"), {}, "read_hidden"),
    "some unlabelled": (images() | {"a.png": encoded(X[0])}, {}, "unlabelled"),
    "unlabelled table": (
        {"a.csv": lines([["label", *PIXELS], *np.c_[Y, FLAT]]), "b.csv": lines([PIXELS, *FLAT])},
        TABLE,
        "unlabelled",
    ),
    "damaged": (images() | {"0/a.png": b"?"}, {}, "max_rejected"),
    "a container for a class": (images() | {"scans/a.png": encoded(X[0])}, {}, "rename"),
    "a spreadsheet's errors": (
        loose() | {"img/a.png": encoded(X[0]), "t.csv": table(["file", "label"]) + "a.png,#NAME?"},
        LISTED,
        "rename",
    ),
    "one split": (images(lambda n: f"test/{Y[n]}/{n}.png"), {}, "split"),
    "an unread table": (loose() | {"my labels [1].csv": table(["file", "label"])}, {}, "format"),
    "unread lists": (
        loose() | {f"{k}.txt": lines(([f"img/{n}.png", Y[n]] for n in range(k, 12, 2)), " ") for k in (0, 1)},
        {},
        "format",
    ),
    "a table beside folders": (
        images(lambda n: f"batch{n % 2}/{n}.png") | {"t.csv": table(["file", "label"])},
        {},
        "labels",
    ),
    "shards": (shard(lambda n: (f"{n}.cls", str(Y[n]))), {}, "format"),
    "shards with JSON": (shard(lambda n: (f"{n}.json", json.dumps({"class": int(Y[n])}))), {}, "format"),
    "several images": (
        {
            "0.tar": tarred(
                images(lambda n: f"{n}.a.png") | {f"{n}.cls": str(Y[n]) for n in range(12)} | {"0.b.png": b""}
            )
        },
        SHARDS,
        "image_extension",
    ),
    "images as arrays": (images(), ARRAYS, "format"),
    "images and a table as arrays": (loose() | {"t.csv": table(["file", "label"])}, ARRAYS, "format"),
    "npz as images": ({"a.npz": npz(x=X, y=Y)}, {}, "format"),
    "mat as a table": ({"a.mat": mat(x=X, y=Y)}, TABLE, "format"),
    "IDX as images": ({"images-ubyte": idx(X), "labels-ubyte": idx(Y)}, {}, "format"),
    "pixels as images": ({"t.csv": lines([["label", *PIXELS], *np.c_[Y, FLAT]])}, {}, "format"),
    "cdb as IDX": ({"a.cdb": cdb(X, Y, gray=True)}, {"format": "idx"}, "format"),
    "Parquet as images": ({"a.parquet": as_parquet(pa.table({"image": [*map(encoded, X)], "label": Y}))}, {}, "format"),
}


@pytest.mark.parametrize("case", PASTED)
def test_a_suggested_setting_reads_the_source_rightly(tmp_path, case):
    members, settings, key = PASTED[case]
    advice = pasted(examine(tmp_path, members, **settings).said, key)
    assert_read_rightly(examine(tmp_path, {}, **settings | advice), tolerance=1)


FILLED_IN = {
    "labels in names": (images(lambda n: f"{Y[n]}_{n}.png"), {}, {"labels": {"pattern": r"(?P<label>\d)_"}}),
    "other headings": (
        loose() | {"t.csv": table(["scan", "answer"])},
        LISTED,
        {"labels": {"table": "t.csv", "file_column": "scan", "label_column": "answer"}},
    ),
    "row numbers": (
        loose(lambda n: f"s{n}.png") | {"t.csv": table(["id", "scan", "label"], lambda n: [n, f"s{n}.png", Y[n]])},
        LISTED,
        {"labels": {"table": "t.csv", "file_column": "scan"}},
    ),
    "one-hot": (
        loose() | {"t.csv": table(["file", 0, 1, 2], lambda n: [f"{n}.png", *np.eye(3, dtype=int)[Y[n]]])},
        LISTED,
        {"labels": {"table": "t.csv", "one_hot": True}},
    ),
    "another key": (
        loose() | {"t.jsonl": "\n".join(json.dumps({"scan": f"{n}.png", "label": int(Y[n])}) for n in range(12))},
        {"labels": {"table": "t.jsonl"}},
        {"labels": {"table": "t.jsonl", "file_column": "scan"}},
    ),
    "a key in shards": (shard(lambda n: (f"{n}.json", json.dumps({"c": int(Y[n])}))), SHARDS, {"labels": {"key": "c"}}),
    "a file in shards": (shard(lambda n: (f"{n}.y1", str(Y[n]))), SHARDS, {"labels": {"extension": "y1"}}),
    "GBK in a zip": ({"a.zip": in_gbk(zipped)}, {}, {"name_encoding": "gbk"}),
    "GBK in a tar": ({"a.tar": in_gbk(tarred)}, {}, {"name_encoding": "gbk"}),
    "unpaired": ({"p.npy": npy(X), "q.npy": npy(Y)}, ARRAYS, {"sets": {"all": {"images": "p.npy", "labels": "q.npy"}}}),
    "unpaired variables": ({"a.mat": mat(p=X, q=Y)}, ARRAYS, {"variables": {"all": {"images": "p", "labels": "q"}}}),
    "a column of labels": ({"a.npz": npz(x=X, y=np.c_[Y + 0.5, Y])}, ARRAYS, {"label_column": 1}),
    "a wrong shape": ({"a.npz": npz(x=FLAT, y=Y)}, ARRAYS | {"shape": [20, 20]}, {"shape": [28, 28]}),
    "Parquet's columns": (
        {"a.parquet": as_parquet(pa.table({"scan": [*map(encoded, X)], "answer": Y}))},
        {"format": "parquet"},
        {"image_column": "scan", "label_column": "answer"},
    ),
}


@pytest.mark.parametrize("case", FILLED_IN)
def test_a_setting_that_is_named_without_its_value_reads_the_source_rightly(tmp_path, case):
    members, settings, more = FILLED_IN[case]
    said = examine(tmp_path, members, **settings).said
    keys = more["labels"].keys() - {"table"} if "labels" in more else more
    assert all(re.search(rf"`(labels\.|labels: {{)?{key}\b", said) for key in keys), said
    assert_read_rightly(examine(tmp_path, {}, **settings | more))


STROKES = [[[0, 0], [20, 40], [40, 0]]]


@pytest.mark.parametrize(
    ("members", "settings", "named", "more"),
    [
        ({f"{y}.inkml": inkml(["0 0, 9 9"], truth=y) for y in "01"}, {}, "`format: inkml`", {"format": "inkml"}),
        ({f"{y}.xml": inkml(["0 0, 9 9"], truth=y) for y in "01"}, {}, "`format: inkml`", {"format": "inkml"}),
        ({"a.jsonl": [{"strokes": STROKES}] * 2}, {}, "`format: strokes`", {"format": "strokes"}),
        ({"a.jsonl": [{"pen": STROKES}] * 2}, {"format": "strokes"}, "`strokes_column`", {"strokes_column": "pen"}),
    ],
)
def test_the_advice_for_pen_strokes_reads_them(tmp_path, members, settings, named, more):
    if rows := members.get("a.jsonl"):
        members = {"a.jsonl": "\n".join(json.dumps(row | {"label": y}) for y, row in enumerate(rows))}
    assert named in examine(tmp_path, members, ink="dark", **settings).said
    outcome = examine(tmp_path, {}, ink="dark", **settings | more)
    assert (outcome.said, [label for label, _ in outcome.samples]) == ("", ["0", "1"])


@pytest.mark.parametrize("white", [1, 255])
@pytest.mark.parametrize("ringing", [RINGING, RINGING.clip(min=0), RINGING.clip(max=0)], ids=["both", "over", "under"])
@pytest.mark.parametrize("ink", ["light", "dark"])
def test_overshoot_is_clipped_and_leaves_the_paper_as_it_is(tmp_path, white, ringing, ink):
    values = X / 255 + ringing
    members = {"a.npz": npz(x=white * (values if ink == "light" else 1 - values), y=Y)}
    assert_read_rightly(examine(tmp_path, members, **ARRAYS, ink=ink), tolerance=4)


def test_a_scale_of_16_is_suggested_for_small_whole_numbers(tmp_path):
    advice = pasted(examine(tmp_path, images(change=lambda image, n: image // 16)).said, "max_value")
    assert advice == {"max_value": 16}
    assert_read_rightly(examine(tmp_path, {}, **advice), tolerance=16)


@pytest.mark.parametrize("listed", ["{}", "{}.0", "{}.png", "img/{}.png", "{:05d}"])
def test_a_number_finds_its_image_whatever_zeros_either_has(tmp_path, listed):
    rows = table(["id", "label"], lambda n: [listed.format(n), Y[n]])
    assert_read_rightly(examine(tmp_path, loose(lambda n: f"{n:03d}.png") | {"t.csv": rows}, **LISTED))


def test_zeros_count_where_they_tell_images_apart(tmp_path):
    name = lambda n: f"{n // 2:0{3 + n % 2}d}"  # noqa: E731
    members = loose(lambda n: f"{name(n)}.png") | {"t.csv": table(["id", "label"], lambda n: [name(n), Y[n]])}
    assert_read_rightly(examine(tmp_path, members, **LISTED))
    assert "could be img/000.png or img/0000.png" in examine(tmp_path, {"t.csv": "id,label\n0,1"}, **LISTED).said


def test_a_line_with_another_extension_is_shown_the_image_that_is_there(tmp_path):
    said = examine(tmp_path, loose() | {"t.csv": table(["file", "label"], lambda n: [f"{n}.jpg", Y[n]])}, **LISTED).said
    assert "though there is img/" in said and "Add the image" not in said


def test_a_compressed_file_can_be_named_as_the_user_sees_it(tmp_path):
    members = loose() | {"t.csv.gz": gzip.compress(table(["file", "label"]).encode())}
    assert_read_rightly(examine(tmp_path, members, labels={"table": "t.csv.gz"}))


def test_nothing_is_suggested_that_would_leave_no_sample(tmp_path):
    assert "unlabelled" not in examine(tmp_path / "bare", images(lambda n: f"{n}.png")).said
    assert "max_rejected:" not in examine(tmp_path / "damaged", {"0/a.png": b"?", "1/a.png": b"?"}).said
