from playwright.sync_api import expect

from tests.support.flawed import MARKUP


def test_the_page_works_offline_and_shows_labels_as_text(flawed, page, tmp_path):
    flawed.run("report", "--out", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())

    text = page.inner_text("body")
    assert f"{MARKUP}\ntrain" in text and "<i>x.txt" in text and "knn-3" in text
    assert text.index("Verdict") < text.index("Findings") < text.index("Statistics") and "(1 fewer)" in text
    assert page.locator("b, i").count() == 0 and MARKUP in page.locator(".annotation-text").all_text_contents()

    chart = page.locator(".chart").last
    chart.scroll_into_view_if_needed()
    index = chart.evaluate("(chart, name) => chart.data[0].customdata.findIndex(row => row[1] == name)", MARKUP)
    chart.locator(".point").nth(index).hover(force=True)
    expect(page.locator("#tip")).to_contain_text(MARKUP)
    assert page.locator("#tip img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 28

    def span():
        return chart.evaluate("chart => chart.layout.xaxis.range[1] - chart.layout.xaxis.range[0]")

    before, box = span(), chart.bounding_box()
    page.mouse.move(box["x"] + 400, box["y"] + 250)
    page.mouse.down()
    page.mouse.move(box["x"] + 550, box["y"] + 350, steps=4)
    page.mouse.up()
    assert span() < before / 2


def test_what_has_not_run_is_absent(built, tmp_path):
    built.run("report", "wide", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert 'id="dataset-wide"' in page and "<td>hasy" not in page
    assert not any(mark in page for mark in ("<h3>Findings", 'id="training"', 'id="maps"'))
    assert "nothing has been built" in built.refusal("report", "--lake", tmp_path / "empty")
