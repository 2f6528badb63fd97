import numpy as np
import pytest

from hasy_lake.imaging.expressions import line_width, render_line
from hasy_lake.imaging.strokes import Drawing


def drawing(*strokes, unit=1):
    return Drawing.of([[(x * unit, y * unit, np.nan) for x, y in stroke] for stroke in strokes])


TWO_BARS = [(0, 0), (0, 10)], [(40, 0), (40, 10)]


@pytest.mark.parametrize("unit", [0.001, 1, 5000])
def test_the_ink_fills_the_height_and_keeps_its_shape_in_any_unit(unit):
    image = render_line(drawing(*TWO_BARS, unit=unit), 128)
    rows, columns = np.nonzero(image < 128)
    assert image.shape == (128, pytest.approx(4 * 112 + 16, abs=1))
    assert np.ptp(rows) == pytest.approx(115, abs=2) and np.ptp(columns) == pytest.approx(451, abs=2)


@pytest.mark.parametrize("height", [32, 64, 128, 256])
def test_the_pen_grows_with_the_height(height):
    image = render_line(drawing(*TWO_BARS), height)
    pen = (255 - image[height // 2]).sum() / 255 / 2
    assert max(1, height / 64) <= pen <= height / 20
    assert image.shape[1] == line_width(drawing(*TWO_BARS), height)


@pytest.mark.parametrize(
    ("strokes", "most_width"),
    [([[(0, 5), (90, 5)]], 12 * 64), ([[(3, 3)]], 64), ([[(0, 0)], [(5, 0)], [(10, 0)]], 2 * 64)],
    ids=["dash", "dot", "ellipsis"],
)
def test_ink_without_a_height_is_seen_in_the_middle(strokes, most_width):
    image = render_line(drawing(*strokes), 64)
    rows, _ = np.nonzero(image < 128)
    assert image.shape[1] <= most_width and rows.min() >= 29 and rows.max() <= 34


def test_the_width_of_far_flung_ink_is_known_without_drawing_it():
    assert line_width(drawing([(0, 0), (0, 1e-300)], [(1e8, 0)]), 128) > 10**9
