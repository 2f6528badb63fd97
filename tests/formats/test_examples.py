"""Each example in docs/sources.md, on files of the shape that it describes."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from hasy_lake.lake.documents import as_parquet
from hasy_lake.yamltext import parse_yaml
from tests.support.containers import arff, gnt, hdf5, workbook
from tests.support.files import cdb, encoded, hasy_layout, idx, inkml, lines, mat, npy, npz, put, tarred, zipped
from tests.support.layouts import digit_set
from tests.support.models import linear_model

PAGE = (Path(__file__).parents[2] / "docs/sources.md").read_text()
EXAMPLES = parse_yaml("".join(re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)).encode())
UNLABELLED = EXAMPLES.pop("new")

X, Y = digit_set(12, seed=0)[0], np.arange(12) % 3
FLAT = X.reshape(12, -1).astype(int)
DIGITS = {"0": 4, "1": 4, "2": 4}
DRAWN = {"train": 9, "test": 3}


def images(name, dark=True):
    return {name(n, y): encoded(~x if dark else x) for n, (x, y) in enumerate(zip(X, Y, strict=True))}


def under(folder, members):
    return {f"{folder}/{name}": data for name, data in members.items()}


def json_lines(rows):
    return "\n".join(map(json.dumps, rows))


LOOSE = images(lambda n, y: f"img/{n}.png")
LISTED = [[f"img/{n}.png", y] for n, y in enumerate(Y)]
PIXELS = [f"pixel{n}" for n in range(784)]
TABLE = lines([["label", *PIXELS], *np.c_[Y, FLAT]])
PARTS = [X[:9], Y[:9], X[9:], Y[9:]]
K49 = ["train-imgs", "train-labels", "test-imgs", "test-labels"]
USPS = ["train/data", "train/target", "test/data", "test/target"]
FILES = {
    "thai": {"thai.zip": zipped(images(lambda n, y: f"{y}/{n}.png"))},
    "gujarati": images(lambda n, y: f"gujarati/{'test/' * (n > 8)}{y}/{n}.png"),
    "omniglot": images(lambda n, y: f"omniglot/{['Greek', 'Latin'][n % 2]}/c{y}/{n}.png"),
    "nist": images(lambda n, y: f"by_class/{y}/{['hsf_0', f'train_{y}'][n % 2]}/{n}.png"),
    "named": images(lambda n, y: f"scans/{'abcd'[n // 3]}_{y}.png"),
    "listed": {"listed.zip": zipped(LOOSE | {"labels.csv": lines([["file", "label"], *LISTED])})},
    "beside": {
        "photos.zip": zipped(LOOSE),
        "answers.csv": lines([["file", "label", "pupil"], *([*row, "ann"] for row in LISTED)]),
    },
    "hub-folder": under(
        "hub-folder", LOOSE | {"metadata.jsonl": json_lines({"file_name": f, "label": float(y)} for f, y in LISTED)}
    ),
    "caffe": under("caffe", LOOSE | {"train.txt": lines(LISTED[:9], " "), "test.txt": lines(LISTED[9:], " ")}),
    "roboflow": under(
        "roboflow",
        LOOSE | {"_classes.csv": lines([["filename", 0, 1, 2], *([f, *np.eye(3, dtype=int)[y]] for f, y in LISTED)])},
    ),
    "excel": under("excel", LOOSE | {"labels.xlsx": workbook({"Sheet1": [["file", "label"], *LISTED]})}),
    "office": {f"office/{y}/{n}.inkml": inkml([f"0 0, 500 {100 * y}"]) for n, y in enumerate(Y)},
    "pad": {f"pad/{n}_{y}.json": json.dumps([{"points": [[0, 0], [90, n]]}]) for n, y in enumerate(Y)},
    "crops": {f"crops/{n}.npy": npy(x) for n, x in enumerate(X)}
    | {"crops.csv": lines([["id", "label"], *enumerate(Y)])},
    "shards": {"shards/a-0.tar": tarred(LOOSE | {f"img/{n}.cls": str(y) for n, y in enumerate(Y)})},
    "keyed": {
        "keyed.tar": tarred(LOOSE | {f"img/{n}.json": json.dumps({"meta": {"digit": int(y)}}) for n, y in enumerate(Y)})
    },
    "digit-recognizer": {"digit-recognizer.zip": zipped({"train.csv": TABLE, "test.csv": lines([PIXELS, *FLAT])})},
    "as-jpg": {
        "as-jpg.zip": zipped(
            images(lambda n, y: f"trainingSet/trainingSet/{y}/{n}.png", dark=False)
            | images(lambda n, y: f"testSet/testSet/{n}.png", dark=False)
        )
    },
    "headed": {"train.csv": TABLE},
    "usps": {"zip.txt": lines(np.c_[Y, FLAT / 127.5 - 1], " ")},
    "optdigits": {"digits.txt": lines(np.c_[FLAT // 15.9, Y].astype(int))},
    "openml": {
        "mnist_784.arff": arff(dict.fromkeys(PIXELS, "real") | {"class": "{0,1,2}"}, lines(np.c_[FLAT, Y]).split())
    },
    "semeion": {"semeion.data": lines(np.c_[FLAT > 127, np.eye(3)[Y]].astype(int), " ")},
    "fashion": under("fashion", {"images-idx3-ubyte": idx(X), "labels-idx2-int": idx(np.c_[Y, Y + 5])}),
    "packed": {"digits.npz": npz(x=X, y=Y)},
    "unnamed": {"unnamed.npz": npz(arr_0=X, arr_1=Y)},
    "k49": {f"k49/k49-{name}.npz": npz(arr_0=array) for name, array in zip(K49, PARTS, strict=True)},
    "grouped": {"usps.h5": hdf5(dict(zip(USPS, PARTS, strict=True)))},
    "bitmaps": {f"bitmaps/{y}.npy": npy(X[y::3].reshape(4, -1)) for y in range(3)},
    "svhn": {"train_32x32.mat": mat(X=np.moveaxis(X, 0, -1), y=Y)},
    "struct": {"struct.mat": mat(data={"images": X, "labels": Y})},
    "farsi": {"DigitDB/a.cdb": cdb(X, Y, gray=True)},
    "hwdb": {
        "hwdb/HWDB1.1trn_gnt/1001-c.gnt": gnt(~X[:9], map(str, Y[:9])),
        "hwdb/HWDB1.1tst_gnt/1241-c.gnt": gnt(~X[9:], map(str, Y[9:])),
    },
    "pen": {"drawings.jsonl": json_lines({"label": int(y), "strokes": [[[0, 0], [0.5, 0.1 * y]]]} for y in Y)},
    "quickdraw": {"quickdraw/a.ndjson": json_lines({"word": str(y), "drawing": [[[0, 90], [0, 9]]]} for y in Y)},
    "ink": {f"ink/{n}.inkml": inkml([f"0 0, 0.5 {0.1 * y}"], [(y, [0])]) for n, y in enumerate(Y)},
    "hub": {
        "my-dataset/data/a.parquet": as_parquet(pa.table({"picture": list(map(encoded, X)), "label": Y.astype(float)}))
    },
    "symbols": {"symbols.tar.bz2": tarred(hasy_layout()[0], "bz2")},
}
OTHERWISE = {
    "omniglot": ({f"{alphabet}/c{y}": 2 for alphabet in ("Greek", "Latin") for y in range(3)}, DRAWN),
    "headed": (DIGITS, {"train": 12}),
    "svhn": (DIGITS, {"train": 12}),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_the_rows_that_were_written(bench, name):
    put(bench.folder, FILES[name])
    output = bench.configure({name: EXAMPLES[name]}).build()
    rows = bench.rows().values()
    if name == "symbols":
        assert len(rows) == 50
        return
    found = Counter(row["name"] for row in rows), Counter(row["split"] for row in rows)
    assert found == OTHERWISE.get(name, (DIGITS, DRAWN))
    assert output.count("warning:") == output.count("it has no test rows") == (0 if "test" in found[1] else 1)
    inks = [np.frombuffer(row["image"], np.uint8) > 127 for row in rows]
    if EXAMPLES[name]["format"] in ("strokes", "inkml"):
        assert all(ink.reshape(28, 28).any(axis=0).sum() > 24 for ink in inks)
    else:
        written = {(str(y), (x > 127).tobytes()) for x, y in zip(X, Y, strict=True)}
        assert {(row["name"][-1], ink.tobytes()) for row, ink in zip(rows, inks, strict=True)} == written


def test_the_example_without_labels_takes_them_from_its_model(bench):
    linear_model(put(bench.folder, under("photos", LOOSE)) / "runs/digits")
    bench.configure({"new": UNLABELLED}).build()
    assert [0 < row["label_probability"] <= 1 for row in bench.rows().values()] == [True] * len(LOOSE)
