"""Each view of `hasy-lake browse` in Chromium, on a wide page with a mouse and on a phone's with a finger."""

import re
from urllib.parse import parse_qs, urlsplit

import cv2
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from ruamel.yaml import YAML

from hasy_lake import load_model
from tests.support.browsing import NARROW, button, choose, expect_rows, is_narrow, press, tile, wide_only
from tests.support.files import encoded
from tests.support.flawed import MARKUP, glyphs

pytestmark = pytest.mark.xdist_group("browser")


def trace(page, points):
    """Draw a line through some points of the page, with the mouse or with a finger."""
    if is_narrow(page):
        screen = page.context.new_cdp_session(page)
        for kind, (x, y) in zip(["touchStart"] + ["touchMove"] * len(points), points, strict=False):
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return
    page.mouse.move(*points[0])
    page.mouse.down()
    for point in points[1:]:
        page.mouse.move(*point)
    page.mouse.up()


def test_the_gallery_scrolls_and_filters_and_its_address_holds_the_view(served, page):
    page.goto(served.address(sort="id"))
    expect(page.locator(".count")).to_have_text(f"{len(served.rows)} rows")
    expect(tile(page, "a/000.png")).to_contain_text(MARKUP)
    assert page.locator(".tile").count() < len(served.rows) / 2
    page.locator(".gallery").evaluate("(gallery) => gallery.scrollTo(0, gallery.scrollHeight)")
    expect(tile(page, max(served.rows))).to_be_in_viewport()

    choose(page, "class", MARKUP)
    zeros = {id: row for id, row in served.rows.items() if row["name"] == MARKUP}
    tested = [id for id, row in zeros.items() if row["split"] == "test"]
    expect(page.locator('[data-facet="split"] [data-value="test"] .number')).to_have_text(str(len(tested)))
    choose(page, "split", "test")
    expect_rows(page, tested)
    page.go_back()
    page.get_by_label("Condition").fill("lable = 1")
    page.keyboard.press("Enter")
    expect(page.locator(".toolbar [role=alert]")).to_contain_text("The columns are")
    expect(page.locator(".tile")).to_have_count(0)  # Those of the filter before could be taken for its rows.
    page.get_by_label("Condition").fill("id < 'a/050'")
    page.keyboard.press("Enter")
    page.reload()
    expect_rows(page, [id for id in zeros if id < "a/050"])


def test_a_row_shows_its_original_its_copies_its_guesses_and_its_likes(served, page):
    page.goto(served.address(finding="conflicting"))
    press(page, tile(page, "a/conflict.png"))
    panel = page.locator(".panel")
    for image in ("The original image", "The normalized image"):
        expect(panel.get_by_alt_text(image)).to_be_in_viewport()
    expect(panel.get_by_role("button", name="Drop")).to_be_in_viewport()
    expect(panel.locator(".verdict")).to_contain_text("Conflicting labels")
    expect(panel.locator(".guesses .class-name").first).to_be_visible()
    expect(panel.locator("section", has_text="Identical images (1)").get_by_alt_text("a/000.png")).to_be_visible()
    expect(panel.locator(".similar .caption").nth(4)).to_be_visible()
    assert panel.locator(".similar .caption").all_inner_texts()[:5] == [MARKUP] * 5
    press(page, panel.get_by_text("Its way through the lake"))
    expect(panel.locator(".stages")).to_contain_text("a, as released")
    press(page, panel.get_by_text("More in the gallery"))
    expect(page.locator(".tile").nth(1)).to_have_attribute("data-id", "a/000.png")


@wide_only
def test_a_suggestion_is_accepted_with_one_key_and_a_poor_judge_is_named(served, page, monkeypatch):
    monkeypatch.setattr("hasy_lake.audit.judging.LEAST_SKILL", 1.1)
    page.goto(served.address(finding="doubted", row="a/016.png"))
    expect(page.locator(".toolbar .caveat")).to_contain_text("linear is a poor judge")
    expect(page.locator(".suggestion strong")).to_have_text("6")
    page.keyboard.press("a")
    expect(page.locator(".toast")).to_contain_text("Relabelled 1 row as 6")
    assert served.decided() == {"a/016.png": "relabel 6"}


def test_a_lasso_on_the_map_fills_the_gallery_and_dots_become_images(served, page):
    page.goto(served.address(view="map"))
    canvas = page.locator(".scatter")
    expect(page.locator(".legend")).to_contain_text(MARKUP)
    expect(canvas).to_have_attribute("data-images", "0")
    expect(page.locator(".count")).to_have_text(f"{len(served.rows)} rows")  # Nothing moves the canvas after this.

    # The whole map lies in the middle of the canvas, and fills nine tenths of it.
    points = pd.read_parquet(served.bench.folder / "lake/maps/mine-sum/map.parquet").set_index("id")[["x", "y"]]
    box = canvas.bounding_box()
    size, corner = np.array([box["width"], box["height"]]), np.array([box["x"], box["y"]])
    scale = 0.9 * min(size / (points.max() - points.min()))
    places = (points - (points.max() + points.min()) / 2) * scale + corner + size / 2
    centre = places.loc[np.hypot(*(places - corner - size / 2).to_numpy().T).argmin() == np.arange(len(places))]
    reach = (places - centre.iloc[0]).abs().max(axis=1).sort_values()
    half = reach.iloc[4] + 3
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * half
    press(page, page.get_by_label("Lasso"))
    trace(page, (centre.to_numpy() + square).tolist())
    # A pointer and the address both round, so the outline is a little off the one that was meant.
    expect(page).to_have_url(re.compile("lasso="))
    outline = np.array(parse_qs(urlsplit(page.url).query)["lasso"][0].split("_"), float).reshape(-1, 2)
    inside = ((points > outline.min(axis=0)) & (points < outline.max(axis=0))).all(axis=1)
    assert inside[reach < half - 2].all() and not inside[reach > half + 2].any()
    expect(page.locator(".count strong")).to_have_text(str(inside.sum()))
    expect(page.locator(".tile[data-id]").first).to_be_visible()
    assert inside[page.locator(".tile[data-id]").evaluate_all("(tiles) => tiles.map((tile) => tile.dataset.id)")].all()

    press(page, page.get_by_role("link", name="Clear"))
    expect(page.locator(".chips")).to_be_hidden()
    button(page, "Zoom in")
    expect(canvas).not_to_have_attribute("data-images", "0")
    button(page, "Show the whole map")
    expect(canvas).to_have_attribute("data-images", "0")
    (page.touchscreen.tap if is_narrow(page) else page.mouse.click)(*centre.iloc[0])
    expect(page.locator(".panel > header code")).to_be_visible()
    assert reach[page.inner_text(".panel > header code")] < 2


@wide_only
def test_a_filter_lights_its_points_and_any_column_colours_them(served, page):
    def wait_for_hues(count):
        page.wait_for_function(
            """(count) => {
              const canvas = document.querySelector(".scatter");
              const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
              const hues = new Set(new Uint32Array(data.buffer).filter((pixel, place) => {
                const [red, green, blue] = [data[4 * place], data[4 * place + 1], data[4 * place + 2]];
                return Math.max(red, green, blue) - Math.min(red, green, blue) > 40;
              }));
              return hues.size === count;
            }""",
            arg=count,
            polling=200,
        )

    page.goto(served.address(view="map"))
    page.get_by_label("Colour").select_option("writer")
    expect(page.locator(".legend button")).to_have_count(6)
    wait_for_hues(6)
    press(page, page.locator(".legend button", has_text="w3"))
    wait_for_hues(1)
    page.get_by_label("Colour").select_option("doubt")
    expect(page.locator(".legend .ramp")).to_be_visible()


def test_the_hardest_class_and_two_models_differences_lead_to_their_images(served, page):
    linear, knn = (
        pd.read_parquet(served.bench.folder / f"lake/models/{name}/predictions.parquet").set_index("id").sort_index()
        for name in ("linear", "mine-knn-3")
    )
    linear["wrong"] = linear["predicted"] != linear["label"]
    hardest = linear.groupby("label")["wrong"].agg(["mean", "sum"]).sort_values(["mean", "sum"]).iloc[-1]
    page.goto(served.address(view="models", of="linear"))
    expect(page.locator(".model[aria-current]")).to_contain_text(f"{1 - linear['wrong'].mean():.2%}")
    first = page.locator(".hard-class").first
    expect(first.locator(".wrong")).to_contain_text(f"{hardest['mean']:.0%}{hardest['sum']:.0f} of")
    name = first.locator("a.label").inner_text()
    press(page, first.locator("a.label"))
    expect_rows(page, [id for id in linear.index[linear["wrong"]] if served.rows[id]["name"] == name])
    page.go_back()
    press(page, page.get_by_role("link", name=re.compile(r"\d+ of the \d+ rows")))
    expect_rows(page, linear.index[linear["predicted"] != knn["predicted"]])


def test_a_drawing_and_a_photo_get_guesses_and_their_nearest_images(served, page):
    page.goto(served.address(view="draw"))
    box = page.locator(".pad canvas").bounding_box()
    oval = [(0.5 + 0.2 * np.sin(angle), 0.5 - 0.33 * np.cos(angle)) for angle in np.linspace(0, 2 * np.pi, 14)]
    trace(page, [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in oval])
    best = page.locator(".reading .class-name").first
    expect(best).to_have_text(MARKUP)
    expect(best).to_be_in_viewport()
    expect(page.locator(".nearest .caption").first).to_have_text(MARKUP)

    def give(data):
        page.set_input_files("input[type=file]", {"name": "photo.png", "mimeType": "image/png", "buffer": data})

    give(b"no image")
    expect(page.locator(".readings .notice")).to_contain_text("It cannot be read")
    photo = np.pad(230 - cv2.resize(glyphs()[0][4], (200, 200)) // 4 * 3, 80, constant_values=230)
    give(encoded(photo))
    [guesses] = load_model(served.bench.folder / "lake/models/linear").predict([photo], top=5)
    expect(page.locator(".reading .class-name")).to_have_text([name for name, _ in guesses])
    expect(page.locator(".reading > .number").first).to_have_text(f"{guesses[0][1]:.0%}")


def test_rows_and_selections_are_decided_undone_and_made_a_dataset(served, page):
    def decide(title, within, confirmation):
        button(page, title, within) if is_narrow(page) else page.keyboard.press(title[0].lower())
        if title == "Relabel":
            page.get_by_role("dialog").get_by_label("Find a class").fill("<")
            page.keyboard.press("Enter")
        expect(page.locator(".toast")).to_contain_text(confirmation)

    page.goto(served.address(sort="id"))
    press(page, tile(page, "a/001.png"))
    expect(page.locator(".panel .verdict")).to_be_visible()
    decide("Keep", ".panel", "Kept 1 row")
    decide("Relabel", ".panel", f"Relabelled 1 row as {MARKUP}")
    decide("Drop", ".panel", "Dropped 1 row")
    assert served.decided() == {"a/001.png": "keep", "a/002.png": f"relabel {MARKUP}", "a/003.png": "drop"}
    decide("Undo", ".toast", "Undid the decision on 1 row")
    button(page, "Close the row")
    for id in ("a/005.png", "a/006.png"):
        press(page, tile(page, id).locator(".check"))
    decide("Drop", ".selection-bar", "Dropped 2 rows")
    assert list(served.decided()) == ["a/001.png", "a/002.png", "a/005.png", "a/006.png"]

    page.reload()
    expect(tile(page, "a/006.png")).to_have_attribute("data-decision", "drop")
    button(page, "Make a dataset")
    page.get_by_label("Corrections by").fill("Ann")
    expect(page.locator("dialog pre").first).to_contain_text("Ann")
    expect(page.locator("dialog")).to_contain_text(f"It will have {len(served.rows) - 2} rows.")
    corrections = {"path": "mine-corrections.csv", "credit": "Ann", "apply": True}
    pasted = YAML(typ="safe").load(page.locator("dialog pre").first.inner_text())
    assert pasted == {"mine-fixed": {"from": "mine", "corrections": corrections}}


@wide_only
def test_a_held_key_decides_one_row_and_a_second_tab_loses_nothing(served, page, tabs):
    page.goto(served.address(sort="id"))
    (second := tabs[NARROW]).goto(served.address(row="a/009.png"))
    expect(tile(page, "a/000.png")).to_be_visible()
    page.keyboard.press("ArrowRight")
    for _ in range(5):
        page.keyboard.down("d")
    page.keyboard.up("d")
    expect(page.locator(".toast")).to_contain_text("Dropped 1 row")
    button(second, "Keep", ".panel")
    expect(tile(page, "a/009.png")).to_have_attribute("data-decision", "keep")
    second.goto("about:blank")
    assert served.decided() == {"a/000.png": "drop", "a/009.png": "keep"}
    page.keyboard.press("u")
    expect(page.locator(".toast")).to_contain_text("Undid")
    assert served.decided() == {"a/009.png": "keep"}

    served.corrections.write_text(served.corrections.read_text() + "a/gone.png,,,drop\n")
    expect(page.locator(".banner")).to_contain_text("do not fit the rows as they are now: 3.")


def test_a_view_that_lacks_something_gives_the_command_that_makes_it(served, page):
    page.goto(served.address("bare", sort="doubt"))
    expect(page.locator(".empty pre")).to_have_text("hasy-lake train bare\nhasy-lake guess bare")
    expect(page.locator(".sidebar pre")).to_have_text("hasy-lake audit bare")
    for view, command in {"Map": "embed bare --perplexity", "Models": "train bare", "Draw": "train bare"}.items():
        press(page, page.get_by_role("link", name=view))
        expect(page.locator(".empty pre:visible")).to_contain_text(f"hasy-lake {command}")


@wide_only
def test_the_advice_works_and_the_open_page_notices_it_and_a_rebuild(served, page):
    served.configure(growing={"from": "mine", "where": "id between 'a/200' and 'a/250'"}).build("growing")
    page.goto(served.address("growing"))
    expect(page.locator(".count")).to_have_text("50 rows")
    served.bench.run(*page.inner_text(".sidebar pre").split()[1:])
    expect(page.locator('[data-value="blank"]')).to_be_visible()
    served.configure(growing={"from": "mine", "where": "id between 'a/150' and 'a/250'"}).build("growing")
    expect(page.locator(".toast")).to_contain_text("growing has been built anew")
    expect(page.locator(".count")).to_have_text("100 rows")
    expect(page.locator(".sidebar pre")).to_have_text("hasy-lake audit growing")
