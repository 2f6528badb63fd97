import io
from collections import Counter
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import pytest
from PIL import Image

from hasy_lake.errors import LakeError
from hasy_lake.formats.sheets.layouts import Layout
from hasy_lake.imaging.sheets.view import leveling
from hasy_lake.params import parse_yaml
from tests.support.files import put
from tests.support.pages import distorted, filled_form, page, squares
from tests.support.reading import pixels, read

DIGITS = {"by": "row", "cycle": list(range(10))}
FORM = {"format": "sheets", "ink": "dark", "grid": {"rows": 12, "columns": 8}, "labels": DIGITS}


def cut(folder, drawn, **settings):
    return read(folder, {"a.png": drawn.png()}, **FORM | settings)


def refusal(assembly):
    assert not assembly.kept
    return assembly.pictures[0].reason


def bound(drawings, kind):
    first, *rest = (Image.fromarray(drawn.image) for drawn in drawings)
    first.save(file := io.BytesIO(), kind, save_all=True, append_images=rest, resolution=300)
    return file.getvalue()


@pytest.mark.parametrize("photo", [False, True], ids=["scan", "photo"])
@pytest.mark.parametrize(("seed", "ruling"), list(enumerate(["full", "broken", "open", "frame", "notebook", "none"])))
def test_every_cell_of_a_distorted_page_has_its_label(tmp_path, seed, ruling, photo):
    drawn = distorted(page(ruling, seed, empty={(2, 3), (7, 0)}, title=ruling in ("full", "frame")), seed, photo)
    result = cut(tmp_path, drawn)
    assert result.pictures[0].reason is None
    drawn.check(result.kept)
    assert Counter(record.reason for record in result.ignored) == {"empty cell": 2}


@pytest.mark.parametrize(
    ("ruling", "rows", "columns"),
    [("full", 11, 8), ("open", 10, 6), ("frame", 13, 8), ("none", 12, 4), ("none", 24, 8)],
)
def test_a_wrong_grid_size_is_refused_with_the_right_one(tmp_path, ruling, rows, columns):
    result = cut(tmp_path, distorted(page(ruling), 1), grid={"rows": rows, "columns": columns})
    assert "12 rows and 8 columns" in refusal(result)


def test_a_blank_page_and_an_unused_form_are_refused(tmp_path):
    everywhere = set(np.ndindex(12, 8))
    assert "blank" in refusal(cut(tmp_path, page("none", empty=everywhere)))
    assert "no cell is written in" in refusal(cut(tmp_path, page(empty=everywhere)))


def test_an_empty_first_row_shifts_no_label(tmp_path):
    first = {(0, column) for column in range(8)}
    ruled, unruled = (distorted(page(ruling, empty=first, title=True), 2) for ruling in ("full", "none"))
    ruled.check(cut(tmp_path, ruled).kept)
    assert refusal(cut(tmp_path, unruled))
    unruled.check(cut(tmp_path, unruled, corners=unruled.corners.round().tolist()).kept)


def test_labels_that_run_the_wrong_way_are_refused(tmp_path):
    assert "each row" in refusal(cut(tmp_path, page(), labels={"by": "column", "cycle": list("abcdefgh")}))


def test_a_page_that_lies_on_its_side_is_turned(tmp_path):
    drawn = distorted(page(), 3, quarter_turns=-1)
    assert "8 rows and 12 columns" in refusal(cut(tmp_path, drawn))
    drawn.check(cut(tmp_path, drawn, turn=90).kept)
    drawn.check(cut(tmp_path, drawn, turn=90, corners=np.roll(drawn.corners, -1, axis=0).tolist()).kept)


@pytest.mark.parametrize(("rows", "skipped", "expected"), [(4, 0, "abc"), (6, 1, "acabc"), (5, 4, "abca")])
def test_a_skipped_heading_takes_no_label_and_a_spoilt_row_does(rows, skipped, expected):
    labels = {"by": "row", "cycle": list("abc")}
    layout = Layout(grid={"rows": rows, "columns": 1}, labels=labels, skip=[{"row": skipped}])
    assert "".join(layout.cell_labels().values()) == expected


def test_a_stroke_over_a_line_stays_whole_and_a_blot_is_rejected(tmp_path):
    drawn = page(empty={(0, 0), (0, 1)})
    cv2.ellipse(drawn.image, (228, 325), (22, 38), 0, 0, 360, (20, 30, 120), 3)
    cv2.circle(drawn.image, (345, 300), 28, (20, 30, 120), -1)
    result = cut(tmp_path, drawn)
    [ring] = [sample for sample in result.kept if "row 0, column 0," in sample.origin]
    assert cv2.connectedComponents((pixels(ring, "dark") > 127).view(np.uint8), connectivity=4)[0] == 3
    assert [(sample.name, sample.reason) for sample in result.rejected] == [("a.png/p1/r0c1", "it is blotted")]


SIX_BY_FIVE = {"grid": {"rows": 6, "columns": 5}, "labels": {"by": "row", "cycle": list(range(6))}}


def assert_no_edges(samples):
    """The glyphs are under 100 pixels wide and high, and a square's edge is 120 long."""
    for sample in samples:
        left, top, right, bottom = map(int, sample.origin.split()[-4:])
        assert max(right - left, bottom - top) < 100, sample.origin


@pytest.mark.parametrize(
    ("look", "photo"),
    [
        ({"thickness": 6}, False),
        ({"gap": (14, 14), "thickness": 2}, True),
        ({"gap": (0, 40)}, False),
        ({"gap": (24, 80), "prompts": True}, True),
        ({"dashed": True}, False),
    ],
    ids=["thick", "close", "shared sides", "prompts", "dashed"],
)
def test_separate_squares_leave_no_edges_in_the_crops(tmp_path, look, photo):
    drawn = distorted(squares(empty={(0, 0), (3, 2)}, **look), 4, photo)
    result = cut(tmp_path, drawn, **SIX_BY_FIVE)
    drawn.check(result.kept)
    assert_no_edges(result.kept)
    assert len(result.ignored) == 2


def test_slightly_tilted_squares_are_read_and_a_wrong_count_is_told_the_right_one(tmp_path):
    drawn = squares().moved(np.vstack([cv2.getRotationMatrix2D((600, 800), 0.6, 1), [0, 0, 1]]), (1275, 1650))
    result = cut(tmp_path, drawn, **SIX_BY_FIVE)
    drawn.check(result.kept)
    assert_no_edges(result.kept)
    assert refusal(cut(tmp_path, drawn)) == "its squares stand in 6 rows and 5 columns"


def test_a_stroke_that_cuts_a_square_in_two_stays_whole(tmp_path):
    drawn = squares(empty={(1, 1)})
    cv2.line(drawn.image, (335, 355), (355, 495), (20, 30, 120), 4)
    [stroke] = [sample for sample in cut(tmp_path, drawn, **SIX_BY_FIVE).kept if "row 1, column 1," in sample.origin]
    assert np.allclose(list(map(int, stroke.origin.split()[-4:])), [333, 353, 358, 498], atol=3)
    assert cv2.connectedComponents((pixels(stroke, "dark") < 127).view(np.uint8))[0] == 2


def test_a_few_glyphs_close_together_can_be_levelled():
    for seed in range(40):
        points = np.random.default_rng(seed).uniform(500, 530, (seed % 4 + 1, 2))
        assert np.isfinite(leveling(points, finest=3 + seed, shape=(10, 10))).all()


def test_ink_of_another_colour_is_removed(tmp_path):
    drawn = page(empty={(0, 0)})
    cv2.line(drawn.image, (200, 280), (250, 320), (220, 20, 20), 3)
    drawn.check(cut(tmp_path, drawn, pen="Blue").kept)


def test_pages_of_a_tiff_and_a_pdf_have_their_own_layouts_writers_and_exclusions(tmp_path):
    small = page(rows=3, columns=4)
    files = {"b/one.TIF": bound([page(), small], "TIFF"), "b/two.pdf": bound([small, page("none")], "PDF")}
    layout = {
        "grid": {"rows": 3, "columns": 4},
        "labels": {"by": "cell", "cycle": ["NA", "b"]},
        "skip": [{"column": 0}],
    }
    result = read(
        tmp_path,
        files,
        **FORM,
        layouts=[layout | {"files": "one.tif", "page": 2}, layout | {"files": "*.pdf"}],
        exclude=[{"file": "two.pdf", "page": 2}, {"file": "one.tif", "page": 1, "rows": "0-1", "column": 7}],
        writers={"one.*": "anna"},
        writer_per="page",
    )
    assert Counter(sample.writer for sample in result.kept) == {"anna": 94 + 9, "b/two.pdf/p1": 9}
    assert Counter(sample.label for sample in result.kept)["NA"] == 10
    assert Counter(record.reason for record in result.ignored) == {"excluded": 3, "skipped": 6}
    with pytest.raises(LakeError, match="no page 3"):
        read(tmp_path, files, **FORM, exclude=[{"file": "one.tif", "page": 3}])


def test_a_font_that_lacks_the_script_is_refused(bench):
    font = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")
    assert "has no `ก`" in bench.refusal("form", "--labels", "ก,ข", "--font", font)
    assert "nope.ttf" in bench.refusal("form", "--font", "nope.ttf")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"labels": None}, "needs `grid` and `labels`"),
        ({"skip": [{"rows": "3-12"}]}, "no row 12"),
        ({"labels": DIGITS | {"by": "column"}}, "10 labels for 8 columns"),
        ({"corners": [[0, 0], [0, 9], [9, 9], [9, 0]]}, "in that order"),
        ({"exclude": [{"file": "b.png"}]}, "no file fits `b.png`"),
        ({"skip": [{"row": 0}]}, "whether a skipped row uses up a label"),
        ({"labels": {"by": "row", "cycle": ["0-9"]}}, "would be one label"),
        ({"labels": {"by": "row", "cycle": ["a b c"]}}, "would be one label"),
        ({"layouts": [{"file": "a.png", "page": 0}]}, "no page 0"),
        ({"layouts": [{"file": "*.png"}, {"file": "a.png", "turn": 180}]}, "never used"),
        ({}, "not an image"),
    ],
)
def test_bad_settings_and_files_are_named(tmp_path, settings, cause):
    with pytest.raises(LakeError, match=cause):
        read(tmp_path, {"a.png": b"text"}, **FORM | settings)


def test_a_printed_form_in_any_orientation_becomes_an_eleventh_language(bench):
    printed = parse_yaml(bench.run("form", "--out", bench.folder / "form.pdf", "--columns", 4))["sources"]["forms"]
    filled = filled_form((bench.folder / "form.pdf").read_bytes(), 10, 4)
    photos = [distorted(filled, turns, photo=True, quarter_turns=turns) for turns in range(4)]
    settings = {key: value for key, value in printed.items() if key not in ("path", "max_rejected")} | {"ink": "dark"}
    photos[2].check(read(bench.folder, {"a.png": photos[2].png()}, **settings).kept)
    assert "10 rows and 4 columns" in refusal(cut(bench.folder, filled))

    put(bench.folder, {f"scans/Anna {turns}.png": photo.png() for turns, photo in enumerate(photos)})
    bench.configure(
        {"forms": printed | {"language": "Thai", "split_by": "writer"}}, {"mnist-mix": {"sources": ["forms"]}}
    ).build()
    rows = list(bench.rows("mnist-mix").values())
    assert Counter(row["label"] for row in rows) == dict.fromkeys(range(100, 110), 16)
    assert len({(row["writer"], row["split"]) for row in rows}) == 4 and "Anna" not in str(rows)
    images = np.array([np.frombuffer(row["image"], np.uint8) for row in rows], float)
    labels = np.array([row["label"] - 100 for row in rows])
    means = np.array([images[labels == label].mean(axis=0) for label in range(10)])
    assert np.mean(np.linalg.norm(images[:, None] - means, axis=2).argmin(axis=1) == labels) > 0.9


def test_a_refused_page_fails_the_build_and_leaves_a_picture(bench):
    put(bench.folder, {"scans/good.png": page().png(), "scans/bad.png": page(rows=11).png()})
    bench.configure({"forms": FORM | {"path": "scans"}})
    message = bench.refusal()
    [picture] = (bench.folder / "lake/reports/previews/forms").iterdir()
    assert "bad.png" in message and "11 rows" in message and picture.name in message
    assert "bad.png is refused" in bench.run("preview", "forms") and len(list(picture.parent.iterdir())) == 2
