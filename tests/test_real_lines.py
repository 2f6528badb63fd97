"""Real transcribed lines and expressions. What is expected is read from the files with the standard library."""

import csv
import unicodedata
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest
from datasets import concatenate_datasets
from PIL import Image

from tests.support.running import Bench

SOURCES = {
    "timeus-page": {"path": "lines/timeus", "format": "page-xml"},
    "timeus-alto": {"path": "lines/timeus", "format": "alto"},
    "cremma": {"path": "lines/cremma", "format": "alto"},
    "transkribus": {"path": "lines/kraken", "format": "page-xml"},
    "syriac": {"path": "lines/kraken", "format": "lines", "only": r"\.png$"},
    "bullinger": {"path": "lines/bullinger", "format": "lines"},
    "rasam": {"path": "lines/rasam", "format": "lines", "labels": {"table": "metadata.csv"}},
    "mathwriting": {"path": "mathwriting", "format": "inkml", "unit": "expression"},
}


@pytest.fixture(scope="module")
def lake(real_data, spark, tmp_path_factory):
    sources = {name: source | {"path": str(real_data / source["path"])} for name, source in SOURCES.items()}
    datasets = {name: {"sources": name} for name in sources}
    datasets["transkribus"]["keep"] = ["original"]
    bench = Bench(tmp_path_factory.mktemp("lines")).configure(sources, datasets)
    bench.build()
    return bench


def rows(lake, name):
    return concatenate_datasets(list(lake.load(name).values())).sort("id")


def plain(text):
    return unicodedata.normalize("NFC", text).strip()


def alto_texts(files):
    files = sorted(map(str, files))
    return [plain(string.get("CONTENT")) for f in files for string in ElementTree.parse(f).iterfind(".//{*}String")]


def test_time_us_is_the_same_from_its_page_and_its_alto(lake, real_data):
    page, alto = rows(lake, "timeus-page"), rows(lake, "timeus-alto")
    assert len(page) == 404
    assert list(page["text"]) == list(alto["text"]) == alto_texts((real_data / "lines/timeus").rglob("alto/*.xml"))
    assert list(page["box"]) == list(alto["box"])
    assert all(one.tobytes() == other.tobytes() for one, other in zip(page["image"], alto["image"], strict=True))


def test_cremma_keeps_its_lines_in_order_and_its_pages_together(lake, real_data):
    lines = rows(lake, "cremma")
    assert len(lines) == 224 and list(lines["text"]) == alto_texts((real_data / "lines/cremma").rglob("*.xml"))
    assert Counter(lines["region_type"]) == {"MainZone": 221, "NumberingZone": 3}
    train, test = (set(split["page"]) for split in lake.load("cremma").values())
    assert len(train | test) == 13 and test and not train & test


def test_the_transkribus_page_gives_its_lines_and_not_its_regions_texts(lake, real_data):
    lines = rows(lake, "transkribus")
    assert len(lines) == 44 and not any("\n" in text for text in lines["text"])
    assert (lines[0]["text"], lines[0]["region_type"], lines[0]["box"]) == ("$pag:39", "$pag", [2336, 182, 2428, 244])
    # This line's polygon is its box but for the corners.
    scan = Image.open(real_data / "lines/kraken/tests/resources/170025120000003,0074.jpg")
    assert np.array_equal(np.asarray(lines[2]["original"])[10:40], np.asarray(scan.crop(lines[2]["box"]))[10:40])


def test_images_of_lines_have_the_texts_beside_them(lake, real_data):
    files = (real_data / "lines/bullinger").rglob("*.txt")
    expected = {f"bullinger/{file.parent.name}/{file.stem}.png": plain(file.read_text()) for file in files}
    assert len(expected) == 40 and {row["id"]: row["text"] for row in rows(lake, "bullinger")} == expected
    [syriac] = rows(lake, "syriac")
    assert syriac["text"] == plain((real_data / "lines/kraken/tests/resources/000236.gt.txt").read_text())
    assert (syriac["image"].mode, syriac["image"].size) == ("L", (round(2544 * 128 / 156), 128))


def test_rasams_words_keep_their_logical_order(lake, real_data):
    table = csv.DictReader((real_data / "lines/rasam/metadata.csv").read_text().splitlines())
    expected = {row["file_name"]: plain(row["text"]) for row in table}
    assert len(expected) == 342 and {row["origin"]: row["text"] for row in rows(lake, "rasam")} == expected


def test_the_lines_of_rasams_pages_are_counted_as_having_no_scan(real_data, bench):
    refusal = bench.configure({"rasam": {"path": str(real_data / "lines/rasam"), "format": "page-xml"}}).refusal()
    assert "24 of 24" in refusal and "BULAC_MS_ARA_417_0010.jpg` is missing" in refusal


def test_mathwriting_has_its_splits_and_its_normalized_latex(lake, real_data):
    assert lake.load("mathwriting").num_rows == {"train": 4, "validation": 4, "test": 3}
    for row in rows(lake, "mathwriting"):
        ink = ElementTree.parse(real_data / "mathwriting" / row["origin"])
        assert row["text"] == ink.findtext("{*}annotation[@type='normalizedLabel']")


def test_crohme_accounts_for_every_expression_and_hides_its_writers(real_data, bench):
    name = "crohme-expressions"
    datasets = {name: {"sources": name, "keep": ["strokes"]}}
    output = bench.configure({name: {"path": str(real_data / "crohme")}}, datasets).build()
    assert "5 rejected" in output and "warning:" not in output
    data = bench.load(name)
    assert data.num_rows == {"train": 8834, "validation": 668, "test": 986}
    assert sum(not text.startswith("$") for text in data["train"]["text"]) == 4040
    assert not any("carlos" in f"{row}" for row in data["train"].data.select(["id", "origin", "writer"]).to_pylist())
    assert np.median(data["test"][0]["image"]) == 255
    assert data["test"][0]["image"].height == 128 and data["test"][0]["strokes"]
