import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.flawed import MARKUP


@pytest.fixture(scope="module")
def report(flawed, tmp_path_factory):
    file = tmp_path_factory.mktemp("report") / "report.html"
    flawed.run("report", "--out", file)
    return file


def test_the_page_works_offline_and_shows_labels_as_text(flawed, report, page):
    page.goto(report.as_uri())
    expect(page.locator(".legend button")).to_have_count(10)
    text = page.inner_text("body")
    assert f"{MARKUP}\ntrain" in text and "<i>x.txt" in text and "knn-3" in text
    assert text.index("Verdict") < text.index("Findings") < text.index("Statistics") and "(1 fewer)" in text
    assert page.locator("b, i").count() == 0 and MARKUP in page.locator(".legend button").all_text_contents()
    assert "`" not in text and "1 groups" not in text and "The paper" not in text

    # Source b has one row, which is a copy, so its share is the worst although its count is the lowest.
    expect(page.locator(".verdict li", has_text="could go").locator("span").first).to_have_text(
        "b: 1 of 1 row (100.0%)"
    )
    expect(page.locator(".verdict li").first).to_contain_text("a: 1 of 62 test rows (1.6%)")
    expect(page.locator(".tallies td:first-child")).to_have_text(["b", "a"])
    hardest = json.loads((flawed.folder / "lake/models/mine-knn-3/classes.json").read_text())[0]
    expect(page.locator(".hardest tbody tr").first.locator(".class-name")).to_have_text(
        [hardest["name"], hardest["confused_with"]]
    )
    rows = flawed.rows()
    for figure in page.locator(".sheet figure").all():
        ids = figure.locator("img").evaluate_all("images => images.map(image => image.dataset.id)")
        assert {rows[id]["name"] for id in ids} == {figure.inner_text().strip()}


@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_fits_and_a_tap_on_the_map_gives_a_rows_id(flawed, report, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(report.as_uri())
    expect(page.locator("canvas")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width
    notes = page.locator("td.notes").first.bounding_box()
    assert notes["x"] + notes["width"] <= width

    points = pd.read_parquet(flawed.folder / "lake/maps/mine-sum/map.parquet").set_index("id")
    middle, span = (
        (points[["x", "y"]].max() + points[["x", "y"]].min()) / 2,
        points[["x", "y"]].agg("max") - points[["x", "y"]].agg("min"),
    )
    box = page.locator("canvas").bounding_box()
    scale = 0.9 * min(box["width"] / span["x"], box["height"] / span["y"])
    id = ((points[["x", "y"]] - middle) ** 2).sum(axis=1).idxmin()
    x, y = scale * (points.loc[id, ["x", "y"]] - middle)
    page.locator("canvas").click(position={"x": box["width"] / 2 + x, "y": box["height"] / 2 - y})
    page.get_by_role("button", name="Copy the id").click()
    expect(page.locator(".point")).to_have_text(points["name"][id] + id)
    assert page.evaluate("navigator.clipboard.readText()") == id
    page.get_by_role("button", name="Zoom in").click()
    page.wait_for_selector("canvas:not([data-images='0'])")


def test_what_has_not_run_is_absent(built, tmp_path):
    built.run("report", "wide", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert 'id="dataset-wide"' in page and "<td>hasy" not in page
    assert not any(mark in page for mark in ("<h3>Findings", 'id="training"', 'id="maps"'))
    assert "nothing has been built" in built.refusal("report", "--lake", tmp_path / "empty")
