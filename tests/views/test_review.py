import csv
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

from hasy_lake.views import review
from tests.support.flawed import MARKUP, MINE, SOURCES
from tests.support.pasting import paste_under_datasets
from tests.support.running import Bench

PAGE_DATA = re.compile(r'(?<=id="page">).*(?=</script>)')


@pytest.fixture(scope="module")
def html(flawed, tmp_path_factory):
    file = tmp_path_factory.mktemp("review") / "review.html"
    flawed.run("review", "mine", "--out", file)
    return file


def data_of(file):
    return json.loads(PAGE_DATA.search(file.read_text())[0])


def visit(page, file):
    page.goto(file.as_uri())
    expect(page.locator("#progress")).to_contain_text("decided")
    return page


def go_to(page, id):
    while page.locator("#id").all_text_contents() != [id]:
        assert "That was all" not in page.inner_text("#progress")
        page.keyboard.press("ArrowRight")


def saved(page):
    with page.expect_download() as download:
        page.keyboard.press("s")
    return Path(download.value.path())


def actions(file):
    return {row["id"]: row["action"] for row in csv.DictReader(file.read_text().splitlines())}


def test_decisions_outlast_a_reload_and_the_pasted_advice_builds(flawed, html, page, tmp_path):
    visit(page, html)
    for key in "kud":
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("Dropped 1 row")
    page.reload()
    expect(page.locator("#progress")).to_contain_text("1 decided")
    other = page.inner_text("#id")
    page.keyboard.press("o")
    page.keyboard.type("9\n")
    expect(page.get_by_role("status")).to_contain_text("Relabelled 1 row as 9")
    go_to(page, "a/conflict.png")
    assert (page.inner_text("#given"), page.inner_text("#suggested")) == ("7", MARKUP)
    assert page.locator("#suggested-examples img").count() == 6 and page.locator("b").count() == 0
    page.keyboard.press("r")
    file = saved(page)
    expect(page.get_by_role("dialog")).to_contain_text("Saved 3 decisions")

    bench = Bench(shutil.copytree(flawed.folder, tmp_path / "copy")).configure(SOURCES, MINE)
    shutil.copy(file, bench.folder / "mine-corrections.csv")
    paste_under_datasets(bench, page.text_content(".snippet pre")).build("mine-fixed")
    expected = {id: row["name"] for id, row in bench.rows().items() if id != "a/blank.png"}
    expected |= {other: "9", "a/conflict.png": MARKUP}
    assert {id: row["name"] for id, row in bench.rows("mine-fixed").items()} == expected


def test_tabs_share_their_decisions_and_another_lake_has_its_own(flawed, html, page, tmp_path):
    first, second = visit(page, html), visit(page.context.new_page(), html)
    second.keyboard.press("ArrowRight")
    row = second.inner_text("#id")
    first.keyboard.press("d")
    second.keyboard.press("k")
    for tab in (first, second):
        expect(tab.locator("#progress")).to_contain_text("2 decided")
    assert actions(saved(second)) == {"a/blank.png": "drop", row: "keep"}
    for _ in range(2):  # The second finds nothing of this tab's to undo.
        first.keyboard.press("u")
    expect(first.get_by_role("status")).to_contain_text("nothing to undo")
    assert actions(saved(first)) == {row: "keep"}

    Bench(shutil.copytree(flawed.folder, tmp_path / "other")).run("review", "mine", "--out", tmp_path / "other.html")
    expect(visit(second, tmp_path / "other.html").locator("#progress")).to_contain_text("0 decided")
    flawed.run("review", "mine", "--limit", 1, "--out", tmp_path / "short.html")
    data = data_of(tmp_path / "short.html")
    data["findings"] = [finding for finding in data["findings"] if finding["id"] != row]
    (tmp_path / "short.html").write_text(PAGE_DATA.sub(lambda _: json.dumps(data), html.read_text()))
    expect(visit(second, tmp_path / "short.html").locator("#notices")).to_contain_text("1 earlier decision")
    assert actions(saved(second)) == {row: "keep"}


def test_on_a_phone_blanks_are_one_step_and_a_held_key_decides_once(html, page, tmp_path):
    data = data_of(html)
    for finding in data["findings"][:3]:
        finding |= {"is_blank": True, "suggested": None}
    data["classes"].append({"name": "unused", "glyph": None, "rows": 0})
    (tmp_path / "a.html").write_text(PAGE_DATA.sub(lambda _: json.dumps(data), html.read_text()))
    page.set_viewport_size({"width": 390, "height": 660})
    visit(page, tmp_path / "a.html").locator(".blanks button").nth(1).click()
    page.get_by_role("button", name="Drop", exact=True).click()
    expect(page.locator(".blanks .badge")).to_have_text(["Dropped", "Dropped"])
    for _ in range(15):
        page.keyboard.down("k")
    expect(page.locator("#progress")).to_contain_text("3 decided")
    for shown in (page.locator("#image"), *page.locator("footer button").all()):
        expect(shown).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Other class").click()
    expect(page.get_by_role("option")).to_have_count(9)  # The row's own class and the empty one are left out.


def test_more_blanks_than_fit_on_the_screen_stay_inside_their_card(html, page, tmp_path):
    data = data_of(html)
    data["findings"] = [finding | {"is_blank": True} for finding in data["findings"][:40]]
    (tmp_path / "a.html").write_text(PAGE_DATA.sub(lambda _: json.dumps(data), html.read_text()))
    page.set_viewport_size({"width": 390, "height": 660})
    visit(page, tmp_path / "a.html")
    card, tiles = page.locator("main").bounding_box(), page.locator(".blanks").bounding_box()
    assert 660 < tiles["y"] + tiles["height"] < card["y"] + card["height"]


def test_the_decisions_of_an_earlier_release_are_offered(html, page):
    log = [{"key": json.dumps(["a/blank.png", "4"]), "action": "drop", "name": ""}]
    visit(page, html).evaluate("log => localStorage.setItem('hasy-lake review mine', log)", json.dumps(log))
    page.reload()
    expect(page.locator("#progress")).to_contain_text("0 decided")
    page.get_by_role("button", name="Take over").click()
    assert actions(saved(page)) == {"a/blank.png": "drop"}


def test_suspects_come_in_the_audits_order_and_blanks_leave_room_for_them(flawed, html):
    files = (flawed.folder / "lake/reports/audits/mine").rglob("*suspects*.parquet")
    ranked = list(pd.concat(map(pd.read_parquet, files)).sort_values("rank")["id"])
    shown = [finding["id"] for finding in data_of(html)["findings"] if finding["why"].startswith("A model gives")]
    assert len(shown) > 20 and shown == [id for id in ranked if id in shown]
    findings = [review.Finding(str(number), 0, None, "", is_blank=number < 10) for number in range(20)]
    assert [finding.id for finding in review._first(findings, 4)] == ["0", "1", "10", "11"]
