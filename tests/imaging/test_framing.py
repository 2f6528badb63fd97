import cv2
import numpy as np
import pytest
from PIL import Image

from hasy_lake.imaging import defects
from hasy_lake.imaging.framing import stock
from hasy_lake.imaging.framing.frame import Measures, Spread
from hasy_lake.imaging.framing.writing import find_writing
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.models.preprocessing import BLANK, Preprocessor
from hasy_lake.models.runs import ImageForm
from hasy_lake.records.encoded import Encoded
from tests.support.scenes import SCENES, canvas, traced

TWO = [[(0, 8), (8, 0), (18, 0), (24, 8), (20, 20), (0, 40), (26, 40)]]
SEVEN = [[(0, 0), (26, 0), (10, 40)]]
EQUALS = [[(0, 13), (30, 13)], [(0, 27), (30, 27)]]
SPIRAL = [[(turn * np.cos(turn), turn * np.sin(turn)) for turn in np.linspace(0, 14, 80)]]


@pytest.fixture(scope="module")
def preprocessor():
    form = ImageForm(size=28, ink="light", recipe="resize", source_inks=["light"], framing=stock.MNIST)
    return Preprocessor.for_inputs(form)


def likeness(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


def in_a_row(*symbols):
    return [np.add(stroke, (45 * place, 0)) for place, strokes in enumerate(symbols) for stroke in strokes]


@pytest.mark.parametrize("scene", SCENES)
def test_a_symbol_is_framed_alike_on_any_paper(preprocessor, scene):
    clean, other = (preprocessor.prepare(canvas(traced(strokes), paper="white")).pixels for strokes in (TWO, SEVEN))
    framed = preprocessor.prepare(SCENES[scene](traced(TWO), np.random.default_rng(0)))
    assert (framed.parts, framed.warning) == (1, None)
    assert likeness(framed.pixels, clean) > 0.85 > likeness(framed.pixels, other)


@pytest.mark.parametrize(
    ("extent", "pen", "centre"), [(60, 2, (0.15, 0.2)), (300, 2, (0.5, 0.5)), (300, 36, (0.6, 0.5))]
)
def test_the_size_place_and_pen_become_the_datasets(preprocessor, extent, pen, centre):
    framed = preprocessor.prepare(canvas(traced(TWO, extent=extent, pen=pen, centre=centre))).pixels
    assert stock.MNIST.admits(framed, strictly=True)


def test_an_image_like_the_datasets_passes_unchanged_in_either_ink(preprocessor):
    pixels = preprocessor.prepare(canvas(traced(TWO))).pixels
    for given in (pixels, ~pixels):
        assert np.array_equal(preprocessor.prepare(Image.fromarray(given)).pixels, pixels)


@pytest.mark.parametrize(
    "scene", ["soft shadow", "hard shadow", "dim and noisy", "pencil", "ruled", "squared", "specks", "sheet on a table"]
)
def test_a_photo_of_bare_paper_is_called_blank(preprocessor, scene):
    photo = SCENES[scene](np.zeros((480, 640), np.float32), np.random.default_rng(0))
    assert preprocessor.prepare(photo).warning == BLANK
    [(_, writing)] = preprocessor.writing_of_all([photo])
    assert preprocessor.symbols(writing) == []


@pytest.mark.parametrize("strokes", [EQUALS, [*EQUALS, [(0, 41), (30, 41)]], [[(0, 0), (3, 40)]]])
def test_straight_strokes_from_edge_to_edge_are_not_bare_paper(preprocessor, strokes):
    photo = SCENES["tight crop"](traced(strokes, pen=3), np.random.default_rng(0))
    assert Preprocessor.for_inputs(preprocessor.inputs, "dark").prepare(photo).warning is None


def test_strokes_get_the_usual_pen_of_a_mix_although_its_range_admits_any():
    anywhere, any_size = Spread(0, 0.2, 0.5, 0.8, 1), Spread(0.1, 0.6, 1, 1, 1)
    pen = Spread(0.02, 0.03, 0.15, 0.2, 0.5)
    framing = stock.MNIST.model_copy(update={"x": anywhere, "y": anywhere, "extent": any_size, "pen": pen})
    form = ImageForm(size=28, ink="light", recipe="resize", source_inks=["dark", "light"], framing=framing)
    [(_, image)] = Preprocessor.for_inputs(form).read([TWO])
    assert Measures.of(image).pen == pytest.approx(pen.median, abs=0.03)


@pytest.mark.parametrize(
    ("radius", "side", "is_dot"), [(2, 400, True), (20, 400, True), (8, 48, True), (80, 400, False)]
)
def test_a_filled_circle_is_a_dot_unless_it_is_large(radius, side, is_dot):
    form = ImageForm(size=32, ink="dark", recipe="resize", source_inks=["dark"], framing=stock.HASY)
    preprocessor = Preprocessor.for_inputs(form)
    image = cv2.circle(np.full((side, side), 255, np.uint8), (side // 2, side // 2), radius, 0, cv2.FILLED)
    [(_, writing)] = preprocessor.writing_of_all([image])
    [symbol] = preprocessor.symbols(writing)
    inked = np.mean(preprocessor.draw(symbol, writing) == 0)
    assert 0 < inked < 0.05 if is_dot else inked > 0.6


@pytest.mark.parametrize(("dtype", "white"), [(np.uint8, 1), (np.uint16, 255), (np.uint16, 1023), (np.uint16, 4095)])
def test_a_file_that_uses_little_of_its_range_is_read_as_any_other(preprocessor, dtype, white):
    paper = traced(TWO) < 0.5
    files = (cv2.imencode(".png", each)[1].tobytes() for each in (paper * dtype(white), paper * np.uint8(255)))
    dim, usual = (preprocessor.prepare(Encoded("image", file, None, None)) for file in files)
    assert dim.warning is None and np.array_equal(dim.pixels, usual.pixels)


@pytest.mark.parametrize("scene", ["canvas", "soft shadow"])
def test_thick_strokes_that_lie_close_together_are_not_taken_for_rough_paper(scene):
    cover = traced(SPIRAL, (300, 300), extent=110, pen=16)
    found = find_writing(np.asarray(SCENES[scene](cover, np.random.default_rng(0)).convert("L")))
    assert likeness(found.light, cover) > 0.9


def test_a_row_is_cut_into_its_symbols_from_left_to_right():
    preprocessor = Preprocessor.for_inputs(ImageForm(size=32, ink="dark", recipe="resize", source_inks=["dark"]))
    row = canvas(traced(in_a_row(SEVEN, EQUALS, TWO), extent=480, centre=(0.5, 0.5)), paper="white")
    [(_, writing)] = preprocessor.writing_of_all([row])
    drawn = [preprocessor.draw(symbol, writing) for symbol in preprocessor.symbols(writing)]
    alone = [preprocessor.prepare(canvas(traced(strokes))).pixels for strokes in (SEVEN, EQUALS, TWO)]
    assert all(likeness(one, other) > 0.7 for one, other in zip(drawn, alone, strict=True))
    assert preprocessor.prepare(row).parts == 3


def test_digits_that_touch_are_cut_apart_and_a_long_tail_is_not(preprocessor):
    tailed = [[*TWO[0], (75, 40)]]
    touching = [np.add(SEVEN[0], (26 * place, 0)) for place in range(3)]
    counts = [preprocessor.prepare(canvas(traced(strokes, extent=300))).parts for strokes in (tailed, touching)]
    assert counts == [1, 3]


def test_a_shadow_is_noticed_and_fit_ink_leaves_it_out():
    cover = traced(TWO)
    clean = np.asarray(canvas(cover, paper="white").convert("L"))
    shaded = np.asarray(SCENES["soft shadow"](cover, np.random.default_rng(0)))
    assert "uneven-light" in defects.in_original(~shaded)
    assert "uneven-light" not in defects.in_original(~clean)
    recipe = Recipe("center", 28, "light", fit_ink=True)
    assert likeness(recipe.apply(shaded, "dark"), recipe.apply(clean, "dark")) > 0.85


def test_fit_ink_keeps_a_faint_dot_where_there_is_no_paper():
    light = np.zeros((64, 64), np.uint8)
    light[30, 24:40], light[24, 32] = 200, 90
    fitted = Recipe("center", 28, "light", fit_ink=True).apply(light, "light")
    assert np.ptp(np.nonzero(fitted)[0]) >= 7
