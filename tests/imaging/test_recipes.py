import numpy as np

from hasy_lake.imaging.recipes import Recipe


def test_resize_is_bilinear_and_turns_dark_ink_light():
    dark = np.tile(np.array([255, 55], np.uint8), (2, 1))
    assert Recipe("resize", 4, "light").apply(dark, "dark").tolist() == [[0, 50, 150, 200]] * 4


def test_center_fits_twenty_pixels_and_keeps_the_aspect():
    page = np.full((200, 300), 235, np.uint8)
    page[10:90, 20:60] = 0
    expected = np.zeros((28, 28), np.uint8)
    expected[4:24, 10:20] = 235
    assert np.array_equal(Recipe("center", 28, "light").apply(page, "dark"), expected)


def test_center_goes_by_mass_and_not_by_the_box():
    glyph = np.zeros((40, 40), np.uint8)
    glyph[:, :8] = glyph[-8:, :] = 255
    result = Recipe("center", 28, "light").apply(glyph, "light")
    centre = [np.average(axis, weights=result) for axis in np.indices(result.shape)]
    assert np.allclose(centre, 14, atol=0.5)


def test_center_keeps_a_blank_image_blank():
    assert not Recipe("center", 28, "light").apply(np.full((9, 9), 255, np.uint8), "dark").any()
