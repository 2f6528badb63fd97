"""Files that a format does not read are named, with the format that does read them."""

import json

import cv2
import numpy as np
import pytest

from tests.support.examining import examine, pasted
from tests.support.files import encoded, lines, put, tarred
from tests.support.layouts import digit_set
from tests.support.running import own

X = digit_set(12, seed=0)[0]
PAGES = [f"book{n % 2}/p{n}" for n in range(4)]
"""The folders could pass for two classes."""
PAGE = np.zeros((100, 200), np.uint8)
PAGE[10:38, 20:48], PAGE[50:78, 120:148] = X[:2]
BOXES = [("a", 20, 10, 48, 38), ("b", 120, 50, 148, 78)]
SCANS = {f"{page}.png": encoded(~PAGE) for page in PAGES}
CROPS = {f"{n % 2}/c{n}.png": encoded(~image) for n, image in enumerate(X)}


def beside(extension, content):
    return {f"{page}.{extension}": content for page in PAGES}


def box_table(boxes=BOXES, header=("file", "label", "xmin", "ymin", "xmax", "ymax")):
    return lines([header, *([f"{page}.png", *box] for page in PAGES for box in boxes)])


COCO = json.dumps(
    {
        "info": {"description": "long " * 1000},
        "images": [{"id": n, "file_name": f"{page}.png", "width": 200, "height": 100} for n, page in enumerate(PAGES)],
        "annotations": [
            {"id": 2 * n + k, "image_id": n, "category_id": k, "bbox": [left, top, 28, 28]}
            for n in range(4)
            for k, (_, left, top, *_) in enumerate(BOXES)
        ],
        "categories": [{"id": 0, "name": "a"}, {"id": 1, "name": "b"}],
    }
)
VOC = "<annotation><size><width>200</width><height>100</height></size>{}</annotation>".format(
    "".join(
        "<object><name>{}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>".format(
            *box
        )
        for box in BOXES
    )
)
YOLO = "0 0.17 0.24 0.14 0.28\n1 0.67 0.64 0.14 0.28\n"
IN_CELLS = lines([["image_id", "labels"], *([page[-2:], "a 20 10 28 28 b 120 50 28 28"] for page in PAGES)])
BOX_FILES = {
    "COCO": ({"all.json": COCO}, "all.json"),
    "YOLO": (beside("txt", YOLO) | {"classes.txt": "a\nb\n"}, "p*.txt"),
    "Pascal VOC": (beside("xml", VOC), "*.xml"),
    "Tesseract": (beside("box", "a 20 62 48 90 0\nb 120 22 148 50 0\n"), "*.box"),
    "a table": ({"t.csv": box_table()}, "t.csv"),
    "a cell": ({"t.csv": IN_CELLS}, "t.csv"),
}


@pytest.mark.parametrize("is_named", [False, True], ids=["unread", "as labels"])
@pytest.mark.parametrize("dialect", BOX_FILES)
def test_boxes_stop_the_reading_of_whole_pages_and_the_advice_cuts_them(tmp_path, dialect, is_named):
    files, glob = BOX_FILES[dialect]
    settings = {"ink": "dark", "labels": {"table": glob} if is_named else None}
    outcome = examine(tmp_path, SCANS | files, **settings)
    assert outcome.stopped and pasted(outcome.said, "format") == {"format": "boxes"}
    outcome = examine(tmp_path, {}, format="boxes", **settings)
    assert (outcome.said, sorted(label for label, _ in outcome.samples)) == ("", list("aaaabbbb"))


PAGE_XML = '<?xml version="1.0"?><!-- <b> --><pc:PcGts xmlns:pc="x"><pc:Page imageFilename="{}.png"/></pc:PcGts>'


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({f"page/0{n}_x.xml": PAGE_XML.format(page) for n, page in enumerate(PAGES)}, "`format: page-xml`"),
        (beside("xml", "<alto></alto>".encode("utf-16")), "`format: alto`"),
        (beside("gt.txt", "a line"), "`format: lines`"),
        (beside("txt", "a line"), "`format: lines`"),
        (beside("cls", "1"), "`format: webdataset`"),
        (beside("json", '{"label": 1}'), "`format: webdataset`"),
        ({f"labels/{page[-2:]}.txt": YOLO for page in PAGES}, "YOLO boxes (labels/p0.txt and 3 more)"),
        ({"t.csv": box_table(BOXES[:1])}, "`format: boxes`"),
        ({f"gt/gt_{page[-2:]}.txt": "20,10,48,10,48,38,20,38,a\n" for page in PAGES}, "boxes in another layout"),
        (beside("txt", YOLO.replace(".", ",")), "boxes in another layout"),
        (beside("label", "1"), "`format: webdataset`"),
        (beside("hocr", ""), "Convert them to ALTO"),
    ],
)
def test_other_annotations_stop_it_until_they_are_allowed(tmp_path, files, said):
    outcome = examine(tmp_path, SCANS | files, ink="dark")
    assert outcome.stopped and said in outcome.said
    outcome = examine(tmp_path, {}, ink="dark", **pasted(outcome.said, "allow"))
    assert (outcome.said, len(outcome.samples)) == ("", 4)


def test_one_small_box_on_each_page_is_not_a_label_of_the_page(tmp_path):
    outcome = examine(tmp_path, SCANS | {"t.csv": box_table(BOXES[:1])}, ink="dark", labels={"table": "t.csv"})
    assert outcome.stopped and "`format: boxes`" in outcome.said


def test_a_table_of_labels_that_repeats_its_images_with_coordinates_is_one_of_boxes(tmp_path):
    headings = ["col start", "row start", "col end", "row end"]
    table = box_table([("a", *box[1:]) for box in BOXES], ["file", "label", *headings])
    outcome = examine(tmp_path, SCANS | {"t.csv": table}, ink="dark", labels={"table": "t.csv"})
    assert outcome.stopped and "`labels.box_columns`" in outcome.said
    labels = {"table": "t.csv", "box_columns": headings, "box_form": "corners"}
    outcome = examine(tmp_path, {}, format="boxes", ink="dark", labels=labels)
    assert np.array_equal([image for _, image in outcome.samples], [*X[:2]] * 4)


def test_unknown_files_of_each_sample_in_numbered_shards_are_warned_of(tmp_path):
    shards = {f"{k}.tar": tarred({f"{k}.png": encoded(X[k]), f"{k}.y": "7"}) for k in (0, 1)}
    assert "`labels.extension`" in examine(tmp_path, shards).said
    outcome = examine(tmp_path, {}, format="webdataset", labels={"extension": "y"})
    assert [label for label, _ in outcome.samples] == ["7", "7"]


CUT_FROM = lines([["file", "label", "x", "y", "w", "h"], *([name, name[0], 500, 70, 30, 26] for name in CROPS)])


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"t.csv": CUT_FROM}, {"labels": {"table": "t.csv"}}),
        ({"t.csv": CUT_FROM}, {}),
        ({"README.txt": "Hello", "0/about.txt": "Zeros", "info.json": "{}", "paper.pdf": "%PDF", "a.xml": "<a/>"}, {}),
        ({f"strokes/{name[:-4]}.txt": "START\n1.5,-2,0\nBREAK" for name in CROPS}, {}),
        ({f"{name[:-4]}.cls": name[0] for name in CROPS}, {}),
        ({f"{name[:-4]}.txt": f"{name[0]}\r\n" for name in CROPS}, {}),
        ({f"{name[:-4]}.json": json.dumps({"label": name[0]}) for name in CROPS}, {}),
        ({f"{name[:-4]}.txt": f"{name[0]} 0.5 0.5 1.0 1.0" for name in CROPS}, {}),
    ],
)
def test_files_that_leave_nothing_to_read_are_passed_over(tmp_path, files, settings):
    outcome = examine(tmp_path, CROPS | files, ink="dark", **settings)
    assert (outcome.said, len(outcome.samples)) == ("", 12)


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        ({"all.json": COCO}, {}),
        (SCANS | beside("xml", VOC), {"only": "^[01]/"}),
        ({f"{name[:-4]}.json": '{"device": "x"}' for name in CROPS}, {}),
        ({f"{name[:-4]}.txt": "START\n1.5,-2,0\nBREAK" for name in CROPS}, {}),
        ({"0/c0.txt": "Scanned on Monday"}, {}),
        ({"all.json": json.dumps([{"file": name, "label": "a"} for name in CROPS])}, {}),
        ({"all.txt": "".join(f"{name} 1,2,9,9,0 5,6,20,20,1\n" for name in CROPS)}, {}),
        ({f"xml/{name[2:-4]}.xml": '<form><cmp x="1"/></form>' for name in CROPS}, {}),
    ],
)
def test_notes_and_annotations_of_other_images_only_warn(tmp_path, files, settings):
    outcome = examine(tmp_path, CROPS | files, ink="dark", **settings)
    assert "are not read" in outcome.said and len(outcome.samples) == 12


def test_a_build_and_a_preview_find_the_annotations_of_many_images_across_tasks(bench):
    tiny = encoded(cv2.resize(X[0], (8, 8)))
    shards = {
        f"a/{k}.tar": tarred({f"{n}.{end}": data for n in range(150) for end, data in (("png", tiny), ("cls", "7"))})
        for k in (0, 1)
    }
    put(bench.folder, shards)
    said = "WebDataset labels (0.tar/0.cls and 299 more)"
    assert said in bench.configure({"a": own("a")}).refusal() and said in bench.run("preview", "a")
    assert "300 rows, 1 class" in bench.configure({"a": own("a", format="webdataset")}).build()


@pytest.mark.parametrize(
    ("members", "format", "said"),
    [
        (
            {"usps": "3 1:-1 2:0.5 3:1\n", "usps.t": "3 1:-1 2:0 3:1\n"},
            "pixel-table",
            "libsvm files (usps and 1 more), which no",
        ),
        ({"usps.txt": "3 1:-1 2:0.5 3:1\n"}, "pixel-table", "no format reads: libsvm"),
        (
            {"a.txt": "3 1:-1 2:0.5 3:1\n", "b.txt": "3 1:-1 2:0 3:1\n"},
            "pixel-table",
            "libsvm files (a.txt and 1 more)",
        ),
        ({"a.dat": ".VERSION 1.0\n.PEN_DOWN\n1 2\n"}, "strokes", "UNIPEN files (a.dat), which no format reads"),
        ({"a.dat": ".VERSION 1.0\n.PEN_DOWN\n1 2\n"}, "pixel-table", "no format reads: UNIPEN"),
        ({"a.7z": b"7z\xbc\xaf\x27\x1c"}, "images", "7z archive"),
        ({"a.pkl": b"\x80"}, "arrays", "pickles (a.pkl), which no format reads"),
        ({"a.foo": b"\0", "b.FOO": b"\0"}, "images", ".foo files (a.foo and 1 more), which no format reads"),
        ({"a.gnt": b""}, "images", "which `format: gnt` reads"),
        ({"a.h5": b""}, "parquet", "HDF5 files (a.h5), which `format: arrays` reads"),
        ({"a.arff": b""}, "arrays", "ARFF files (a.arff), which `format: pixel-table` reads"),
        ({"all.json": COCO}, "images", "Let `path` hold the images too"),
        (SCANS | {"all.json": COCO}, "arrays", "Set `format: boxes`"),
    ],
)
def test_a_source_without_samples_says_what_it_has(tmp_path, members, format, said):
    outcome = examine(tmp_path, members, format=format, ink="dark")
    assert outcome.stopped and said in outcome.said
