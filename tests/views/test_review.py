import shutil

from playwright.sync_api import expect

from tests.support.flawed import MARKUP, MINE, SOURCES
from tests.support.running import Bench


def test_decisions_outlast_a_reload_and_become_a_dataset(flawed, page, tmp_path):
    bench = Bench(shutil.copytree(flawed.folder, tmp_path / "copy"))
    bench.run("review", "mine", "--out", tmp_path / "review.html")
    page.goto((tmp_path / "review.html").as_uri())

    def go_to(id):
        while page.inner_text("#id") != id:
            assert "That was all" not in page.inner_text("#progress")
            page.keyboard.press("ArrowRight")

    go_to("a/blank.png")
    for key in "kud":
        page.keyboard.press(key)
    page.reload()
    expect(page.locator("#progress")).to_contain_text("1 decided")
    go_to("a/conflict.png")
    assert (page.inner_text("#given"), page.inner_text("#suggested")) == ("7", MARKUP)
    assert page.locator("#suggested-examples img").count() == 6 and page.locator("b").count() == 0
    page.keyboard.press("r")
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(bench.folder / "saved.csv")

    fixed = {"from": "mine", "corrections": {"path": "saved.csv", "credit": "Ann", "apply": True}}
    bench.configure(SOURCES, MINE | {"fixed": fixed}).build("fixed")
    expected = {id: row["name"] for id, row in bench.rows().items() if id != "a/blank.png"} | {"a/conflict.png": MARKUP}
    assert {id: row["name"] for id, row in bench.rows("fixed").items()} == expected
