"""Datasets of the lines of pages: their splits, their growth, their crops, and their way through DVC."""

import base64
import csv
import io
import json
import re
import shutil
from collections import defaultdict

import mlcroissant
import numpy as np
import pytest
from PIL import Image

from hasy_lake import open_lake
from hasy_lake.workspace.create import create
from tests.support.files import encoded, put
from tests.support.lines import page_files, scan, sentences
from tests.support.pasting import paste_under_datasets
from tests.support.running import Bench, shell, tree
from tests.support.stages import dvc

TEXTS = sentences(80)
PAGES = {f"hand{n % 4}-book{n // 4}-{n}": TEXTS[5 * n : 5 * n + 5] for n in range(16)}
FIRST, LATER = dict(list(PAGES.items())[:12]), dict(list(PAGES.items())[12:])
TINTED = "hand0-book0-0"
SOURCE = {
    "path": "pages",
    "format": "page-xml",
    "labels": {"pattern": r"(?P<writer>hand\d)-(?P<book>book\d)"},
    "private": False,
    "license": "CC-BY-4.0",
}
SOURCES = {"pages": SOURCE, "hands": SOURCE | {"split_by": "writer"}, "parted": SOURCE | {"split_by": "sample"}}
DATASETS = {
    "mine": {"sources": ["pages"], "height": 16, "keep": ["original"]},
    "folded": {"from": "mine", "folds": 3},
    "validated": {"from": "mine", "split": {"validation_share": 0.2}},
    "books": {"from": "mine", "split": {"by": "book"}},
    "hands": {"sources": ["hands"], "height": 16, "split": {"validation_share": 0.2}},
    "parted": {"sources": ["parted"], "height": 16},
    "stable": {"sources": ["pages"], "height": 16, "split": {"stable": True, "test_share": 0.4}},
}


def tinted_scan():
    gray = scan(PAGES[TINTED])[0]
    return np.dstack([gray, gray, gray // 2])


def page_lake(folder):
    create(folder)
    put(folder, page_files(FIRST) | {f"pages/{TINTED}.png": encoded(tinted_scan())})
    Bench(folder).configure(SOURCES, DATASETS, lake="lake").build()


@pytest.fixture(scope="module")
def pages(shared_lake, spark):
    return shared_lake(page_lake)


@pytest.fixture
def changed(pages, tmp_path):
    """That lake, to change."""
    return Bench(shutil.copytree(pages.folder, tmp_path / "copy"))


def splits_by(bench, name, column):
    """The splits or folds in which each value of a column occurs."""
    found = defaultdict(set)
    for value, split in open_lake(bench.folder).sql(f"select {column}, split from {name}").collect():
        found[value].add(split)
    return found


@pytest.mark.parametrize(
    ("name", "column", "splits"),
    [
        ("mine", "page", {"train", "test"}),
        ("stable", "page", {"train", "test"}),
        ("folded", "page", {"fold-1", "fold-2", "fold-3"}),
        ("validated", "page", {"train", "validation", "test"}),
        ("hands", "page", {"train", "validation", "test"}),
        ("books", "book", {"train", "test"}),
    ],
)
def test_a_split_keeps_pages_together_or_the_values_of_any_column(pages, name, column, splits):
    found = splits_by(pages, name, column)
    assert len(found) == {"page": 12, "book": 3}[column]
    assert {split for (split,) in found.values()} == splits


def test_a_writer_is_kept_out_of_train_or_a_page_is_parted_on_request(pages):
    assert [splits for splits in splits_by(pages, "hands", "writer").values() if "test" in splits] == [{"test"}]
    assert {"train", "test"} in splits_by(pages, "parted", "page").values()


def test_new_pages_move_no_line_of_a_stable_or_pinned_split_and_a_new_line_joins_its_page(changed):
    stable, pinned = splits_by(changed, "stable", "id"), splits_by(changed, "mine", "id")
    changed.run("sql", "select id, split from mine", "--out", changed.folder / "pins.csv")
    put(changed.folder, page_files(LATER | {name: [*texts, "one more"] for name, texts in FIRST.items()}))
    # Another seed and share would move pages that the file did not hold.
    mine = DATASETS["mine"] | {"split": {"pin": "pins.csv", "seed": 1, "test_share": 0.5}}
    assert "have moved" not in changed.configure(SOURCES, DATASETS | {"mine": mine}).build("mine", "stable")
    for name, before in (("stable", stable), ("mine", pinned)):
        after = splits_by(changed, name, "id")
        assert len(after) == 92 and {id: after[id] for id in before} == before
        assert {len(splits) for splits in splits_by(changed, name, "page").values()} == {1}


def test_too_few_pages_for_a_draw_get_advice_that_works(changed):
    datasets = {"mine": DATASETS["mine"], "many": {"from": "mine", "folds": 13}}
    assert "`split_by: sample`" in changed.configure(SOURCES, datasets).refusal("build", "many")
    changed.configure({"pages": SOURCES["parted"]}, datasets).build("many")
    assert len(splits_by(changed, "many", "fold")) == 13


def test_the_advice_for_an_uneven_split_speaks_of_no_classes_and_works(changed):
    uneven = {"from": "mine", "where": "book != 'book2' or writer like '%0'", "folds": 3, "split": {"by": "book"}}
    output = changed.configure(SOURCES, {"mine": DATASETS["mine"], "uneven": uneven}).build("uneven")
    assert "class" not in output
    entry = re.search(r"add `(uneven-anew: .+?)` under", output)[1]
    assert "warning: uneven-anew" not in paste_under_datasets(changed, f"  {entry}").build("uneven-anew")


def test_the_original_is_the_crop_in_its_own_size_and_colour_and_the_card_says_so(pages):
    rows = [row for split in pages.load().values() for row in split if TINTED in row["page"]]
    assert [row["text"] for row in rows] == PAGES[TINTED]
    for row, (left, top, right, bottom) in zip(rows, scan(PAGES[TINTED])[1], strict=True):
        assert row["box"] == [left, top, right, bottom]
        assert np.array_equal(row["original"], tinted_scan()[top:bottom, left:right])
    assert "Its `original` is that crop" in (pages.published() / "README.md").read_text()


def test_croissant_reads_each_line_with_its_box_and_its_split(pages):
    records = mlcroissant.Dataset(pages.published() / "croissant.json").records("rows")
    read = {
        record["rows/text"].decode(): (
            list(record["rows/box"]),
            record["rows/split"].decode(),
            record["rows/image"].size,
        )
        for record in records
    }
    rows = ((split, row) for split, rows in pages.load().items() for row in rows)
    assert read == {row["text"]: (row["box"], split, row["image"].size) for split, row in rows}


def test_a_query_gives_a_box_to_a_csv_file_and_draws_lines_and_raw_crops(pages, tmp_path):
    where = f"where page like '%{TINTED}%' and reading_order = 0"
    box = list(scan(PAGES[TINTED])[1][0])
    pages.run("sql", f"select text, box from mine {where}", "--out", tmp_path / "a.csv")
    [row] = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (row["text"], json.loads(row["box"])) == (TEXTS[0], box)

    def sizes(html):
        return [Image.open(io.BytesIO(base64.b64decode(png))).size for png in re.findall('base64,(.+?)"', html)]

    width = box[2] - box[0]
    pages.run("sql", f"select image, original from mine {where}", "--out", tmp_path / "a.html")
    assert sizes((tmp_path / "a.html").read_text()) == [(width // 2, 16), (width, 32)]
    shown = open_lake(pages.folder).show(f"select pixels, encoding, height, width from raw_pages {where}")
    assert sizes(shown._repr_html_()) == [(width, 32)]


def test_dvc_builds_the_same_bytes_and_then_nothing_and_diff_reads_its_revision(pages, changed):
    shutil.rmtree(changed.folder / "lake")
    changed.configure({"pages": SOURCE}, {"mine": DATASETS["mine"]}, lake="lake")
    dvc(changed.folder, "repro")
    assert tree(changed.published()) == tree(pages.published())
    assert re.findall(r"Running stage '(.+)'", dvc(changed.folder, "repro")) == ["plan"]

    shell(changed.folder, "git", "add", ".")
    shell(
        changed.folder, "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Build"
    )
    xml = changed.folder / f"pages/{TINTED}.xml"
    xml.write_text(xml.read_text().replace(f">{TEXTS[0]}<", ">corrected<"))
    dvc(changed.folder, "repro", "publish@mine")
    difference = " ".join(changed.run("diff", "mine@HEAD", "mine").split())
    assert "pages 0 0 1 0 0 0" in difference and difference.endswith(f"{TEXTS[0]} corrected")


def test_apache_spark_draws_the_same_pages(pages, tmp_path, apache_spark):
    apache_spark(pages.build, "hands", "--lake", tmp_path)
    assert tree(tmp_path / "published/hands") == tree(pages.published("hands"))
