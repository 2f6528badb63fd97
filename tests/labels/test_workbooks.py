import datetime
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.labels.carried import CarriedColumns
from hasy_lake.labels.listings import LabelTable, Line
from tests.support.containers import workbook
from tests.support.files import encoded, lines, noise, zipped
from tests.support.reading import labels, read

IMAGES = {f"img/00{n}.png": encoded(image) for n, image in enumerate(noise(3))}
HEADER = ["File", "Label"]
ROWS = [["000.png", 7], ["001.png", "NA"], ["002.png", 2.0]]
EXPECTED = {"000.png": "7", "001.png": "NA", "002.png": "2"}
DAY = datetime.datetime(2024, 1, 2)


def labelled(folder, book, columns=(), name="labels.xlsx", **table):
    return read(folder, IMAGES | {name: book}, format="images", labels={"table": name, **table}, columns=list(columns))


def table_lines(book):
    found = LabelTable().lines(Member("a.xlsx", "a.xlsx", io.BytesIO(book)), CarriedColumns())
    return [line for line in found if isinstance(line, Line)]


def with_three_digits(book):
    for cell in book.active["A"]:
        cell.number_format = "000"


def with_a_wrong_size(book):
    parts = zipfile.ZipFile(io.BytesIO(book))
    return zipped({name: parts.read(name).replace(b'ref="A1:B4"', b'ref="A1:A2"') for name in parts.namelist()})


@pytest.mark.parametrize(
    "book",
    [
        workbook({"a": [HEADER, *ROWS]}),
        workbook({"a": ROWS}),
        workbook({"a": [["Class 3b, spring", DAY, DAY], [], *([None, *row] for row in [HEADER, *ROWS]), []]}),
        workbook({"a": [HEADER, ROWS[0], [], [*ROWS[1], None, 'a "remark",\nin two lines'], ROWS[2]]}),
        workbook({"a": [HEADER, *([n, row[1]] for n, row in enumerate(ROWS))]}, with_three_digits),
        workbook({"about": [["Collected in 2024"]], "empty": [], "a": [HEADER, *ROWS]}),
        with_a_wrong_size(workbook({"a": [HEADER, *ROWS]})),
    ],
    ids=["plain", "no header", "title", "remark", "numbers as names", "other sheets", "wrong size"],
)
def test_the_ways_to_lay_out_a_sheet_read_alike(tmp_path, book):
    assert labels(labelled(tmp_path, book)) == EXPECTED


def test_every_visible_sheet_with_the_columns_is_read_and_its_name_gives_the_split(tmp_path):
    sheets = {
        "Train": [HEADER, *ROWS[:2]],
        "Test": [HEADER, ROWS[2]],
        "notes": [["x"]],
        "old": [HEADER, ["000.png", 1]],
    }
    assembly = labelled(tmp_path, workbook(sheets, lambda book: setattr(book["old"], "sheet_state", "hidden")))
    assert labels(assembly) == EXPECTED and [s.split for s in assembly.kept] == ["train", "train", "test"]
    assert [record.origin for record in assembly.ignored] == ["labels.xlsx, sheet notes", "labels.xlsx, sheet old"]


def test_sheets_that_disagree_are_refused_until_one_is_chosen(tmp_path):
    book = workbook({"final": [HEADER, *ROWS], "old": [HEADER, ["000.png", 1]]})
    with pytest.raises(LakeError, match="sheet old, row 2"):
        labelled(tmp_path, book)
    assert labels(labelled(tmp_path, book, sheet="Final")) == EXPECTED
    with pytest.raises(LakeError, match="`final`, `old`"):
        labelled(tmp_path, book, sheet="new")


def test_values_are_spelt_as_the_spreadsheet_shows_them():
    book = workbook({"a": [HEADER, *(["a.png", value] for value in (0.1 + 0.2, 10**15, True, "#N/A", "007", "="))]})
    assert [line.label for line in table_lines(book)] == ["0.3", "1000000000000000", "TRUE", "#N/A", "007", "="]


def test_a_date_is_carried_along_but_is_no_label(tmp_path):
    book = workbook({"a": [[*HEADER, "day"], *([*row, DAY] for row in ROWS)]})
    assert json.loads(labelled(tmp_path, book, ["day"]).kept[0].columns) == {"day": "2024-01-02"}
    with pytest.raises(LakeError, match="the cell B2 is the date or time 2024-01-02"):
        labelled(tmp_path, workbook({"a": [HEADER, ["000.png", DAY], *ROWS[1:]]}))


@pytest.mark.parametrize(
    ("name", "book", "message"),
    [
        ("labels.xlsx", workbook({"a": ROWS})[:-30], "not a whole workbook"),
        ("labels.xlsx", zipped({"a.txt": "x"}), "not a whole workbook"),
        ("labels.xlsx", workbook({"a": [["x", "y"]]}), "no header has the columns"),
        ("labels.xls", b"\xd0\xcf\x11\xe0", r"Save it as \.xlsx"),
    ],
    ids=["cut", "other zip", "no table", "xls"],
)
def test_an_unusable_workbook_is_refused_with_the_cause(tmp_path, name, book, message):
    with pytest.raises(LakeError, match=message):
        labelled(tmp_path, book, name=name)


def test_a_workbook_may_hold_the_labels_of_a_table_of_pixels(tmp_path):
    members = {"images.csv": lines(np.eye(4, dtype=int)[:2]), "labels.xlsx": workbook({"a": [["label"], [","], [3]]})}
    assert list(labels(read(tmp_path, members, format="pixel-table")).values()) == [",", "3"]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.lists(st.text("a1\\\"',;|\t é", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=40))
def test_any_text_in_a_cell_is_its_label(typed):
    book = workbook({"a": [HEADER, *(["a.png", label] for label in typed)]})
    assert [line.label for line in table_lines(book)] == typed
