import json
from collections import Counter, defaultdict

import numpy as np
import pytest
from PIL import Image

from hasy_lake.errors import LakeError
from hasy_lake.records.encoded import Encoded
from tests.support.containers import workbook
from tests.support.files import encoded, lines, put, tarred, zipped
from tests.support.reading import read
from tests.support.running import tree

PAGE = np.random.default_rng(0).integers(0, 256, (50, 100), dtype=np.uint8)
PNG = encoded(PAGE)
BOXES = [("a", [10, 20, 40, 35]), ("b", [50, 5, 70, 45])]
YOLO = "0 0.25 0.55 0.3 0.3\n1 0.6 0.5 0.2 0.8\n"


def coco(file="p.png", **changes):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": file, "width": 100, "height": 50}],
            "categories": [{"id": 0, "name": "all"}, {"id": 2, "name": "b"}, {"id": 1, "name": "a"}],
            "annotations": [
                {"image_id": 7, "category_id": 1, "bbox": [10, 20, 30, 15]},
                {"image_id": 7, "category_id": 2, "bbox": [50, 5, 20.2, 40]},
            ],
        }
        | changes
    )


def voc(file="p.png"):
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    part = f"<part><name>dot</name>{box.format(1, 1, 2, 2)}</part>"
    objects = "".join(f"<object>{part}<name>{name}</name>{box.format(*at)}</object>" for name, at in BOXES)
    size = "<size><width>100</width><height>50</height></size>"
    return f"<annotation><filename>{file}</filename>{size}{objects}</annotation>"


def studio_shapes():
    size = {"original_width": 100, "original_height": 50}
    places = [{"x": 10, "y": 40, "width": 30, "height": 30}, {"x": 50, "y": 10, "width": 20, "height": 80}]
    return [(size, place | {"rectanglelabels": [name]}) for place, name in zip(places, "ab", strict=True)]


def boxes(folder, files, **settings):
    return read(folder, files, format="boxes", ink="dark", **settings)


def found(assembly):
    assert not assembly.rejected
    for sample in assembly.kept:
        left, top, right, bottom = sample.box
        assert np.array_equal(Encoded.of(sample).gray("dark"), PAGE[top:bottom, left:right])
    return [(sample.label, list(sample.box)) for sample in assembly.kept]


UPLOADED = {"image": "/data/upload/1/0a1b2c3d-p.png"}
DIALECTS = {
    "COCO": {"annotations/instances.json": coco("C:\\scans\\p.png")},
    "COCO of no known size": {"a.json": coco(images=[{"id": 7, "file_name": "p.png", "width": np.inf, "height": 50}])},
    "Pascal VOC": {"Annotations/p.xml": voc("before-it-was-renamed.jpg")},
    "YOLO with data.yaml": {"labels/p.txt": YOLO, "data.yaml": "names: {1: b, 0: a}", "README.txt": "2 classes"},
    "YOLO with obj.names": {"images/p.txt": YOLO.replace("\n", " 0.9\r\n"), "obj.names": "\ufeffa\r\nb\r\n"},
    "YOLO with numbered names": {"labels/p.txt": YOLO, "class_names.txt": "1: b\n0: a"},
    "YOLO from Label Studio": {"labels/0a1b2c3d-p.txt": YOLO, "classes.txt": "a\nb"},
    "Pascal VOC with masks": {"Annotations/p.xml": voc(), "SegmentationClass/p.png": encoded(~PAGE)},
    "COCO from Detectron2": {
        "a.json": coco(
            annotations=[
                {"image_id": 7, "category_id": n, "bbox": at, "bbox_mode": 0} for n, (_, at) in enumerate(BOXES, 1)
            ]
        )
    },
    "Tesseract": {"images/p.box": "a 10 15 40 30 0\n  40 15 50 30 0\nb 50 5 70 45 0\n\t 70 5 71 6 0\n"},
    "CVAT": {
        "annotations.xml": '<annotations><image name="p.png" width="100" height="50"><tag label="neat"/>'
        '<box label="a" xtl="10.1" ytl="20" xbr="40" ybr="35"/><box label="b" xtl="50" ytl="5" xbr="70" ybr="45"/>'
        "</image></annotations>"
    },
    "Label Studio": {
        "project.json": json.dumps(
            [{"data": UPLOADED, "annotations": [{"result": [size | {"value": at} for size, at in studio_shapes()]}]}]
        )
    },
    "Label Studio, short": {"min.json": json.dumps([UPLOADED | {"label": [a | b for a, b in studio_shapes()]}])},
    "LabelMe": {
        "images/p.json": json.dumps(
            {"shapes": [{"label": n, "shape_type": "rectangle", "points": [at[2:], at[:2]]} for n, at in BOXES]}
        )
    },
    "CreateML": {
        "_annotations.json": '[{"image": "p.png", "annotations": ['
        '{"label": "a", "coordinates": {"x": 25, "y": 27.5, "width": 30, "height": 15}},'
        '{"label": "b", "coordinates": {"x": 60, "y": 25, "width": 20, "height": 40}}]}]'
    },
}
TABLES = [
    "filename,width,height,class,xmin,ymin,xmax,ymax\np.png,100,50,a,10,20,40,35\np.png,100,50,b,50,5,70,45",
    "image,label,x1,y1,x2,y2,width,height\np,a,10,20,40,35,30,15\np,b,50,5,70,45,20,40",
    "Unicode,Image,X,Y,Block ID,Char ID,Width,Height\na,p,10,20,B1,C1,30,15\nb,p,50,5,B1,C2,20,40",
    "My boxes\n\nFile;Name;Left;Top;W;H;Width;Height\np.png;a;10,2;20;30;15;100;50\n;;;;;\np.png;b;50;5;20;40;100;50",
    "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
    "a,10,20,30,15,p.png,100,50\nb,50,5,20,40,p.png,100,50",
    "ImageID,LabelName,XMin,XMax,YMin,YMax\np,a,0.1,0.4,0.4,0.7\np,b,0.5,0.7,0.1,0.9",
    "file\tchar\tx_center\ty_center\tw\th\np.png\ta\t25\t27.5\t30\t15\np.png\tb\t60\t25\t20\t40",
    "image_id,labels\nblank,\np,a 10 20 30 15 b 50 5 20 40",
    "File,Label,X (px),Y (px),Width (px),Height (px)\np,a,10,20,30,15\np,b,50,5,20,40",
    "file,label,top_left_x,top_left_y,bottom_right_x,bottom_right_y\np,a,10,20,40,35\np,b,50,5,70,45",
]


@pytest.mark.parametrize(
    "files", [*DIALECTS.values(), *({"t.csv": table} for table in TABLES)], ids=[*DIALECTS, *range(len(TABLES))]
)
def test_every_dialect_gives_the_same_boxes(tmp_path, files):
    result = boxes(tmp_path, {"images/p.png": PNG, **files})
    assert found(result) == BOXES
    assert [sample.name for sample in result.kept] == ["images/p.png/0001", "images/p.png/0002"]


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_boxes_meet_their_pages_in_an_archive_in_any_order(tmp_path, pack):
    files = {"b/p.txt": YOLO, "a/p.png": encoded(~PAGE), "b/p.png": PNG, "classes.txt": "a\nb", "a/p.txt": ""}
    result = boxes(tmp_path, {"all": pack(files)})
    assert found(result) == BOXES
    reasons = {"it lists no box", "it names the classes", "no annotation is about this image"}
    assert {record.reason for record in result.ignored} == reasons


def test_four_corners_are_a_polygon_and_not_a_box_of_the_first_two(tmp_path):
    table = "file,label,x1,y1,x2,y2,x3,y3,x4,y4\np.png,a,20,10,40,20,30,40,10,30"
    for number, files in enumerate([{"t.csv": table}, {"p.txt": "0 .2 .2 .4 .4 .3 .8 .1 .6"}]):
        [sample] = boxes(tmp_path / str(number), {"p.png": PNG, **files}).kept
        assert list(sample.box) == [10, 10, 40, 40]


def test_a_turned_box_is_cut_where_it_was_drawn(tmp_path):
    box = '<box label="a" xtl="40" ytl="20" xbr="70" ybr="30" rotation="90"/>'
    [sample] = boxes(
        tmp_path, {"p.png": PNG, "a.xml": f'<annotations><image name="p.png">{box}</image></annotations>'}
    ).kept
    assert list(sample.box) == [50, 10, 60, 40]


def test_a_column_of_whole_boxes_is_read_only_once_its_form_is_given(tmp_path):
    files = {"p.png": PNG, "t.csv": 'file,label,bbox\np.png,a,"[10, 20, 30, 15]"\np.png,b,"[50, 5, 20, 40]"'}
    with pytest.raises(LakeError, match=r"labels\.box_form"):
        boxes(tmp_path, files)
    assert found(boxes(tmp_path, files, labels={"box_form": "xywh"})) == BOXES


@pytest.mark.parametrize(("form", "place"), [("center", "0.25,0.55"), ("xywh", "0.1,0.4")])
def test_a_bare_x_and_y_in_shares_are_read_only_once_their_form_is_given(tmp_path, form, place):
    files = {"p.png": PNG, "t.csv": f"file,label,x,y,w,h\np,a,{place},0.3,0.3"}
    with pytest.raises(LakeError, match=r"box_form: center.*`xywh`"):
        boxes(tmp_path, files)
    assert found(boxes(tmp_path, files, labels={"box_form": form})) == BOXES[:1]


def test_every_visible_sheet_of_boxes_is_read_and_a_number_finds_its_page(tmp_path):
    header = ["page", "label", "xmin", "ymin", "xmax", "ymax"]
    train, test = ([["Boxes"], [], header, [page, name, *at]] for page, (name, at) in enumerate(BOXES, 11))
    book = workbook({"About": [["Drawn by hand"]], "train": train, "test": test})
    result = boxes(tmp_path, {"011.png": PNG, "012.png": PNG, "boxes.xlsx": book})
    assert found(result) == BOXES
    assert [(sample.page, sample.split) for sample in result.kept] == [("011.png", "train"), ("012.png", "test")]
    assert [record.origin for record in result.ignored] == ["boxes.xlsx, sheet About"]


def test_unusual_headings_can_be_named_and_further_columns_carried(tmp_path):
    files = {"p.png": PNG, "t.csv": "scan,sign,l,o,r,u,writer,pen\np,a,10,20,40,35,w1,red\np,b,50,5,70,45,w2,blue"}
    with pytest.raises(LakeError, match=r"labels\.box_columns"):
        boxes(tmp_path, files)
    named = {"file_column": "scan", "label_column": "sign", "box_columns": list("loru"), "box_form": "corners"}
    result = boxes(tmp_path, files, labels=named, columns=["pen"])
    assert found(result) == BOXES
    assert (result.kept[1].writer, json.loads(result.kept[1].columns)) == ("w2", {"pen": "blue"})


@pytest.mark.parametrize(
    ("files", "splits"),
    [
        ({f"{name}/_annotations.coco.json": coco() for name in ("train", "valid", "test")}, "test train validation"),
        ({"labels/train/p.txt": YOLO, "labels/val/p.txt": YOLO}, "train test"),
        ({"annotations/instances_train.json": coco(), "annotations/instances_val.json": coco()}, "train test"),
        ({"all.json": coco("train/p.png"), "more.json": coco("test/p.png")}, "test train"),
        ({"train/_annotations.coco.json": coco()}, "None"),
    ],
)
def test_folders_and_names_give_the_split(tmp_path, files, splits):
    folders = [name for name in ("train", "valid", "val", "test") if any(f"{name}{end}" in str(files) for end in "/.")]
    result = boxes(tmp_path, files | {f"{folder}/p.png": PNG for folder in folders})
    assert [str(sample.split) for sample in result.kept[::2]] == splits.split()


@pytest.mark.parametrize(
    "lists",
    [
        {"ImageSets/Main/train.txt": "1\n3\n", "ImageSets/Main/test.txt": "2\n"},
        {"ImageSets/Main/trainval.txt": "1\n3\n", "ImageSets/Main/test.txt": "2\n"},
        {"trainval.txt": "1\n2\n3\n", "train.txt": "1\n3\n", "val.txt": "2\n"},
        {"Train.txt": "data/JPEGImages/1.png\ndata/JPEGImages/3.png", "Validation.txt": "data/JPEGImages/2.png"},
        {"autosplit_train.txt": "./JPEGImages/1.png\n./JPEGImages/3.png", "autosplit_val.txt": "./JPEGImages/2.png"},
    ],
)
def test_lists_of_pages_give_the_split(tmp_path, lists):
    files = {f"JPEGImages/{n}.png": PNG for n in "123"} | {f"Annotations/{n}.xml": voc() for n in "123"}
    assert [sample.split for sample in boxes(tmp_path, files | lists).kept[::2]] == ["train", "test", "train"]


def test_each_folder_of_yolo_files_has_its_own_names(tmp_path):
    files = {f"{folder}/p.{end}": data for folder in "xy" for end, data in (("png", PNG), ("txt", YOLO))}
    result = boxes(tmp_path, files | {"x/classes.txt": "a\nb", "y/classes.txt": "b\na"})
    assert [sample.label for sample in result.kept] == list("abba")


def test_names_that_disagree_stop_the_source_until_one_is_chosen(tmp_path):
    files = {"p.png": PNG, "p.txt": YOLO, "classes.txt": "a\nb", "data.yaml": "names: [b, a]"}
    with pytest.raises(LakeError, match=r"names: classes\.txt"):
        boxes(tmp_path, files)
    for names in ("classes.txt", ["a", "b"]):
        assert found(boxes(tmp_path, files, labels={"names": names})) == BOXES


def test_two_descriptions_of_a_page_stop_the_source_until_one_is_chosen(tmp_path):
    files = {"p.png": PNG, "p.txt": YOLO, "p.xml": voc()}
    with pytest.raises(LakeError, match=r"(?s)described twice.*table: '\*.xml'"):
        boxes(tmp_path, files)
    assert found(boxes(tmp_path, files, labels={"table": "*.xml"})) == BOXES


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"a.json": coco("gone.png")}, "its page `gone.png` is missing"),
        ({"a.json": coco(images=[])}, "not among the file's `images`"),
        ({"a.json": coco(categories=[])}, "not among the file's `categories`"),
        ({"p.txt": "5 .5 .5 .1 .1", "classes.txt": "a"}, "class 5 has no name"),
        ({"p.txt": "0 25.0 27 30 15"}, "off the page"),
        ({"p.box": "a 0 0 90 20 0\nb 0 0 90 20 0"}, "share its box"),
        ({"t.csv": 'file,label,x,y,w,h\np,a,"1,250",2,3,4\np,a,,2,3,4'}, "not numbers"),
    ],
)
def test_a_box_that_cannot_be_read_is_a_reject(tmp_path, files, reason):
    result = boxes(tmp_path, {"p.png": PNG, **files})
    assert not result.kept
    assert {reason in sample.reason for sample in result.rejected} == {True}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.json": coco()[:-9]}, "not valid JSON"),
        ({"a.json": '[{"image_id": 1, "category_id": 1}]'}, "looks like COCO"),
        ({"p.xml": voc()[:-9]}, "not well-formed"),
        ({"q.xml": voc(), "p.xml": ""}, "the file is empty"),
        ({"p.box": "WordStr 0 0 90 20 0 #ab"}, "a whole line"),
        ({"README.txt": "", "t.csv": "p.png,1,2,30,40,a"}, r"(?s)Not recognised: t.csv\n.*with a header"),
        ({"p.txt": "0 .5 .5 .2 .2 .4 .4 .6 .6", "data.yaml": "names: [a]\nkpt_shape: [2, 2]"}, "keypoints"),
        ({"all.json": coco(), "train.json": coco()}, "Move one of those files away"),
    ],
)
def test_a_file_that_cannot_be_read_stops_the_source(tmp_path, files, cause):
    with pytest.raises(LakeError, match=cause):
        boxes(tmp_path, {"p.png": PNG, **files})


def ten_pages(bench):
    random = np.random.default_rng(1)
    pages = {f"{n}.png": encoded(random.integers(0, 256, (50, 100, 3), dtype=np.uint8)) for n in range(10)}
    rows = [(file, "ab"[n % 2], n * 20, 10, 20, 30) for file in pages for n in range(4)]
    put(bench.folder / "pages", pages | {"boxes.csv": lines([("file", "label", "x", "y", "w", "h"), *rows])})
    return {"path": "pages", "format": "boxes"}


def sides_by_page(rows):
    sides = defaultdict(set)
    for row in rows.values():
        sides[row["page"]].add(row["split"])
    return Counter(" and ".join(sorted(each)) for each in sides.values())


def test_a_page_stays_on_one_side_of_every_drawn_split_unless_its_source_says_otherwise(bench):
    source = ten_pages(bench)
    datasets = {
        "mine": {"sources": ["whole"], "keep": ["original"]},
        "three": {"from": "mine", "split": {"test_share": 0.3, "validation_share": 0.1}},
        "parted": {"sources": ["parted"]},
    }
    bench.configure({"whole": source, "parted": source | {"split_by": "sample"}}, datasets).build()
    rows = bench.rows()
    assert sides_by_page(rows) == {"train": 8, "test": 2}
    assert sides_by_page(bench.rows("three")) == {"train": 6, "validation": 1, "test": 3}
    assert "test and train" in sides_by_page(bench.rows("parted"))
    row = rows["whole/3.png/0002"]
    assert (row["page"], row["box"], row["name"]) == ("whole/3.png", [20, 10, 40, 40], "b")
    assert np.array_equal(row["original"], np.asarray(Image.open(bench.folder / "pages/3.png"))[10:40, 20:40])


def test_both_engines_cut_and_split_pages_alike(bench, apache_spark):
    bench.configure({"whole": ten_pages(bench)}).build()
    embedded = tree(bench.published())
    apache_spark(bench.build, "--lake", bench.folder / "other")
    assert tree(bench.folder / "other/published/mine") == embedded


def test_preview_draws_the_boxes_on_their_page_and_names_a_missing_one(bench):
    table = "file,label,x,y,w,h\np,a,10,20,30,15\np,b,90,5,20,40\ngone,a,1,1,5,5"
    put(bench.folder / "pages", {"p.png": encoded(np.full((50, 100), 255, np.uint8)), "t.csv": table})
    output = bench.configure({"s": {"path": "pages", "format": "boxes"}}).run("preview", "s")
    assert "its page `gone` is missing" in output
    [file] = (bench.folder / "lake/reports/previews/s").iterdir()
    picture = Image.open(file)
    assert (picture.getpixel((50, 70)), picture.getpixel((180, 50))) == ((0, 160, 60), (230, 40, 40))
