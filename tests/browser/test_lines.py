"""`hasy-lake browse` on a dataset of texts, on a wide page with a mouse and on a phone's with a finger."""

import base64
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from hasy_lake.imaging.gray import open_image
from hasy_lake.pages.direction import direction_of
from tests.support.browsing import button, choose, expect_rows, is_narrow, press, tile, wide_only
from tests.support.flawed_lines import ARABIC, MARKUP, MINE, SOURCES
from tests.support.lines import sentences
from tests.support.pasting import paste_under_datasets

pytestmark = pytest.mark.xdist_group("browser")

RTL, UNSEEN = "a/train/rtl.png", "a/test/unseen.png"
SHIFTED = sentences(74)[62:]
"""The true texts of the page on which each is one line late."""


@pytest.fixture
def served(served_lines):
    served_lines.corrections.unlink(missing_ok=True)
    return served_lines


def published(bench, name="mine"):
    return {row["id"]: row for rows in bench.load(name).values() for row in rows}


def texts(bench, name="mine"):
    return {id: row["text"] for id, row in published(bench, name).items()}


def cards(served, sort="reading", dataset="mine", **chosen):
    order = served.ask("rows", dataset=dataset, filter=chosen, sort=sort)["order"]
    return served.ask("cards", dataset=dataset, positions=np.frombuffer(base64.b64decode(order), "<i4").tolist())


def build(served, line):
    """Paste a line of params and build it, and return the texts of its dataset."""
    name = line.partition(":")[0].strip()
    paste_under_datasets(served.bench.configure(SOURCES, {"mine": MINE}), line).build(name)
    return texts(served.bench, name)


def test_each_line_stands_above_its_text_in_the_texts_direction(served, page):
    page.goto(served.address(finding="rare-characters", view="map", sort="doubt"))
    for id, text, direction in ((RTL, ARABIC, "rtl"), ("a/train/markup.png", MARKUP, "ltr")):
        written = tile(page, id).locator(".text")
        expect(written).to_have_text(text)
        expect(written).to_have_css("direction", direction)
        boxes = "(parts) => parts.map((part) => part.getBoundingClientRect().toJSON())"
        above, below = tile(page, id).locator("img, .text").evaluate_all(boxes)
        assert above["top"] < above["bottom"] <= below["top"]
    expect(page.locator(".tabs")).to_be_hidden()
    expect(page.locator('[data-facet="class"]')).to_be_hidden()

    press(page, tile(page, UNSEEN))
    panel = page.locator(".panel")
    for part in (panel.get_by_alt_text("The original image"), panel.get_by_role("button", name="Correct")):
        expect(part).to_be_in_viewport()
    expect(panel).to_contain_text("Training never sees U+00F6 LATIN SMALL LETTER O WITH DIAERESIS.")
    press(page, panel.get_by_text("Its way through the lake"))
    expect(panel.locator(".stages")).to_contain_text("in mine")


def test_the_search_finds_and_marks_a_piece_of_text_however_it_is_typed(served, page):
    page.goto(served.address())
    search = page.get_by_label("Search the texts")
    for typed, id, found in (("DO\u0308G", UNSEEN, "d\u00f6g"), (ARABIC[:3], RTL, ARABIC[:3])):
        search.fill(typed)
        expect_rows(page, [id])
        expect(page.locator("mark")).to_have_text(found)
    page.reload()
    expect(search).to_have_value(ARABIC[:3])
    search.fill(".*")
    expect(page.get_by_text("No row matches")).to_be_visible()


def test_texts_are_corrected_and_undone_and_their_file_builds(served, page):
    def correct(text):
        button(page, "Correct", ".panel") if is_narrow(page) else page.keyboard.press("e")
        page.get_by_label("The text", exact=True).fill(text)
        button(page, "Save", "dialog") if is_narrow(page) else page.keyboard.press("Enter")

    fixed = f'={ARABIC}, "x"'
    page.goto(served.address(text=ARABIC, row=RTL))
    expect_rows(page, [RTL])
    expect(page.locator(".row-text")).to_have_text(ARABIC)
    correct(" ")
    expect(page.locator("dialog [role=alert]")).to_contain_text("A row needs a text")
    button(page, "Close", "dialog")
    expect(page.locator("dialog")).to_have_count(0)
    for text in (fixed, "a slip"):
        correct(text)
        expect(page.locator(".row-text .corrected")).to_have_text(text)
    expect(page.locator(".toast")).to_contain_text("Corrected 1 row")
    button(page, "Undo", ".toast") if is_narrow(page) else page.keyboard.press("u")
    expect(page.locator(".toast")).to_contain_text("Undid")

    page.goto(served.address(text='"x"'))
    expect(tile(page, RTL).locator(".corrected")).to_have_text(fixed)
    press(page, page.get_by_role("link", name="Clear", exact=True))
    button(page, "Make a dataset")
    page.get_by_label("Name", exact=True).fill(name := f"fixed-{page.viewport_size['width']}")
    expect(line := page.locator("dialog pre").first).to_contain_text(name)
    assert build(served, line.inner_text().rstrip()) == texts(served.bench) | {RTL: fixed}


@wide_only
def test_a_shifted_page_is_mended_with_one_key_a_line(served, page):
    lines = cards(served, facets={"finding": ["misfit"], "source": ["p"]})
    page.goto(served.address())
    choose(page, "page", published(served.bench)[lines[0]["id"]]["page"])
    expect(page.locator(".count strong")).to_have_text("12")
    press(page, tile(page, lines[0]["id"]))
    for line, text in zip(lines[:3], SHIFTED, strict=False):
        expect(page.locator(".shifted .text")).to_have_text(text)
        page.keyboard.press("a")
        expect(tile(page, line["id"]).locator(".corrected")).to_have_text(text)
    # The last line's text would be on the next page.
    assert [line["shifted"] for line in lines] == [*([1, text] for text in SHIFTED[:-1]), None]


def test_each_finding_and_each_order_lists_its_rows(served):
    def having(finding):
        return {card["id"].split("/")[-1] for card in cards(served, facets={"finding": [finding], "source": ["a"]})}

    assert having("leaked") == {"0.png", "leak.png"} and having("conflicting") == {"2.png", "conflict.png"}
    assert [having(kind) for kind in ("blank", "misfit", "unseen-characters")] == [
        {"blank.png"},
        {"cut.png"},
        {"unseen.png"},
    ]
    read = cards(served)
    assert [card["id"] for card in read[:6]] == [f"a/test/{number}.png" for number in range(1, 12, 2)]
    assert [card["text"] for card in read[-24:-12]] == sentences(74)[50:62]
    assert [len(card["text"]) for card in cards(served, "longest")] == sorted(map(len, texts(served.bench).values()))[
        ::-1
    ]
    assert "have no order" in served.ask("rows", 422, filter={}, sort="class")["cause"]
    assert "`box` holds several" in served.ask("rows", 422, filter={"where": "box = 1"}, sort="id")["cause"]
    assert "box" not in served.ask("maps")["columns"]
    assert "needs classes" in served.ask("inks", 422, positions=[0])["cause"]


def test_a_condition_on_texts_chooses_the_rows_that_were_shown_although_a_build_corrects_them_first(served):
    chosen = {"where": "length(text) < 20", "text": "the", "facets": {"split": ["train"]}}
    first, second, *others = cards(served, **chosen)
    changes = [[first["position"], {"action": "relabel", "label": "x" * 30}], [second["position"], {"action": "drop"}]]
    served.ask("decide", changes=changes)
    expected = {first["id"]: "x" * 30} | {card["id"]: card["text"] for card in others}
    assert build(served, served.ask("params", name="short", filter=chosen, credit="Ann")["line"]) == expected

    shutil.rmtree(served.bench.published("short"))  # So it is with a dataset that fails its audit's limits.
    rows = published(served.bench)
    for card in cards(served, dataset="short"):
        image = open_image(base64.b64decode(card["image"].partition(",")[2]))
        assert image.tobytes() == rows[card["id"]]["image"].tobytes()
        assert card["text"] == expected.pop(card["id"])
    assert not expected


def test_a_text_goes_in_the_direction_of_most_of_its_letters():
    assert [direction_of(text) for text in (f"[A] {ARABIC}", "\u05d0 and more", "12")] == ["rtl", "ltr", "ltr"]
