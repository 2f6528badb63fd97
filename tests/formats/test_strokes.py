import csv
import io
import json

import numpy as np
import pytest

from hasy_lake.imaging.strokes import MAX_POINTS, parse, render
from tests.support.reading import read

BAR = [[{"x": 100, "y": 50, "time": 1}, {"x": 164, "y": 50, "time": 2}]]


def as_spreadsheet(*rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize(
    "members",
    [
        {"a.csv": f"symbol_id;user_id;data;user_agent\nNA;7;{json.dumps(BAR)};'Mozilla (X11; it''s)'\n"},
        {"a.csv": f"Label;Strokes;Writer\r\n\r\nNA;{json.dumps(BAR, separators=(',', ':'))};7\r\n"},
        {"a.csv": as_spreadsheet(["label", "strokes", "writer", "note"], ["NA", json.dumps(BAR), 7, "it's"])},
        {"a.jsonl": json.dumps({"label": "NA", "writer": 7, "strokes": [[[100, 50], [164, 50, 2]]]})},
    ],
)
def test_strokes_read_alike_from_each_kind_of_file(tmp_path, members):
    [sample] = read(tmp_path, members, format="strokes", ink="dark").kept
    assert (sample.label, sample.writer) == ("NA", "7")
    assert [stroke[:, :2].tolist() for stroke in parse(sample.data).strokes] == [[[100, 50], [164, 50]]]


def test_each_unusable_drawing_is_a_reject(tmp_path):
    strokes = [[[[1, "a"]]], [[[float("nan"), 1]]], [[[1, 2, 3, 4]]], [[[0, 0]] * (MAX_POINTS + 1)], BAR]
    rows = [json.dumps({"label": 0, "strokes": drawing}) for drawing in strokes]
    assembly = read(tmp_path, {"a.jsonl": "\n".join([*rows, "[" * 5000, "{}"])}, format="strokes", ink="dark")
    assert [sample.name for sample in assembly.kept] == ["a/00004"]
    assert len(assembly.rejected) == 6 and "past the limit" in assembly.rejected[3].reason


@pytest.mark.parametrize("size", [32, 64, 128])
def test_a_bar_spans_the_image_with_a_pen_in_proportion(size):
    ink = render(parse(json.dumps(BAR).encode()), size) == 0
    assert ink.any(axis=0).all() and ink[:, size // 2].sum() == size // 16 and ink[size // 2].all()


def test_a_small_drawing_is_not_enlarged_and_a_point_is_a_dot():
    assert np.flatnonzero((render(parse(b"[[[0, 0], [8, 0]]]"), 32) == 0).any(axis=0)).tolist() == list(range(12, 21))
    assert np.flatnonzero((render(parse(b"[[[5, 5]]]"), 32) == 0).any(axis=0)).tolist() == list(range(14, 19))


def test_a_json_label_is_one_class_however_it_is_written(tmp_path):
    rows = [json.dumps({"label": label, "strokes": BAR}) for label in (3, 3.0, " 3 ", float("nan"), [0, 1])]
    assembly = read(tmp_path, {"a.jsonl": "\n".join(rows)}, format="strokes", ink="dark")
    assert [sample.label for sample in assembly.kept] == ["3"] * 3 and len(assembly.rejected) == 2


POINTS = [{"x": 0, "y": 1, "time": 5, "pressure": 0.5}, {"x": 20, "y": 30, "time": 6, "pressure": 0.5}]


@pytest.mark.parametrize(
    "fields",
    [
        {"strokes": [{"penColor": "black", "compositeOperation": "source-over", "points": POINTS}]},
        {"strokes": [{"points": [[0, 1, 5], [20, 30, 6]]}]},
        {"strokes": [{"Points": [{"X": 0, "Y": 1, "Time": 5}, {"X": 20, "Y": 30, "Time": 6}]}]},
        {"strokes": [{"X": [0, 20], "Y": [1, 30], "T": [5, 6]}]},
        {"strokes": [{"x": [0, 20], "y": [1, 30], "t": [5, 6], "p": [1, 1]}]},
        {"drawing": [{"x": [0, 20], "y": [1, 30], "time": [5, 6]}]},
        {"ink": [[[0, 20], [1, 30], [5, 6]]]},
    ],
)
def test_a_stroke_may_be_an_object_or_googles_lists(tmp_path, fields):
    [sample] = read(tmp_path, {"a.jsonl": json.dumps({"label": 1, **fields})}, format="strokes", ink="dark").kept
    assert parse(sample.data).points.tolist() == [[0, 1, 5], [20, 30, 6]]


@pytest.mark.parametrize(
    ("stroke", "reason"),
    [
        ({"x": [0, 20], "y": [1]}, "not JSON lists of points"),
        ({"x": 0, "y": 1}, "not JSON lists of points"),
        ({"points": [0, 1, 20, 30]}, "not JSON lists of points"),
        ({"points": POINTS, "compositeOperation": "destination-out"}, "erases"),
    ],
)
def test_an_object_that_is_no_stroke_of_ink_is_a_reject(tmp_path, stroke, reason):
    line = json.dumps({"label": 1, "strokes": [stroke]})
    [sample] = read(tmp_path, {"a.jsonl": line}, format="strokes", ink="dark").rejected
    assert reason in sample.reason
