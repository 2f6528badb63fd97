import numpy as np
import pytest

from hasy_lake.audit import fit
from hasy_lake.audit.images import is_blank_line


@pytest.fixture
def lines():
    """Four pages of 25 lines. Each page has a hand of its own, and each line's width is off by about 7%."""
    random = np.random.default_rng(0)
    lengths, pages = random.integers(10, 70, 100).astype(float), np.arange(100) // 25
    return (lengths + 2) * np.array([10, 25, 14, 60])[pages] * random.lognormal(0, 0.07, 100), lengths, pages


def test_hands_of_different_sizes_are_no_misfits(lines):
    assert not fit.fit(*lines).is_misfit.any()


def test_a_text_that_is_cut_short_is_a_misfit_on_its_own(lines):
    widths, lengths, pages = lines
    lengths[30] = (lengths[30] + 2) / 3 - 2
    found = fit.fit(widths, lengths, pages)
    assert np.flatnonzero(found.is_misfit).tolist() == [30] and not found.shift.any()
    assert found.ratio[30] == pytest.approx(3, rel=0.2)


@pytest.mark.parametrize("shift", [1, -1, 2, -2])
def test_a_shift_from_the_middle_of_a_page_is_found_with_its_direction(lines, shift):
    widths, lengths, pages = lines
    lengths[35:50] = np.roll(lengths[35:50], shift)
    found = fit.fit(widths, lengths, pages)
    assert (found.shift[37:48] == shift).all()
    assert set(np.flatnonzero(found.is_misfit)) <= set(range(33, 50))


def test_a_source_that_is_shifted_throughout_does_not_pass_for_an_irregular_one(lines):
    widths, lengths, pages = lines
    assert fit.fit(widths, np.roll(lengths, 1), pages).is_misfit.mean() > 0.9


def test_lines_whose_widths_say_little_of_their_texts_are_left_alone(lines):
    widths, lengths, pages = lines
    assert not fit.fit(widths * np.random.default_rng(1).lognormal(0, 0.5, 100), lengths, pages).is_misfit.any()


def test_chance_makes_no_run_among_many_loose_lines_such_as_formulas():
    random = np.random.default_rng(0)
    lengths = random.lognormal(3.3, 0.6, 10_000).round()
    widths = 100 * lengths**0.35 * random.lognormal(0, 0.6, len(lengths))
    assert not fit.fit(widths, lengths, np.zeros(len(lengths), np.intp)).shift.any()


def test_marks_take_no_room():
    assert [fit.written_length(text) for text in ("a b", "كَتَبَ", "\u200fq\u0303")] == [3, 3, 1]


def test_grainy_paper_in_uneven_light_is_blank_and_a_faint_dot_on_it_is_not():
    paper = np.linspace(170, 230, 1500) + np.random.default_rng(0).normal(0, 6, (128, 1500))
    assert is_blank_line(paper.astype(np.uint8))
    paper[60:68, 700:708] -= 50
    assert not is_blank_line(paper.astype(np.uint8))


def test_a_pencils_thin_stroke_is_not_blank():
    paper = np.full((128, 800), 220, np.uint8)
    paper[60:62, 100:700] -= 45
    assert not is_blank_line(paper)
