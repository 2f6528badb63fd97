import html
import re
import shutil
from collections import Counter

import pandas as pd
import pytest
from playwright.sync_api import expect

from hasy_lake.audit.characters import Alphabet
from hasy_lake.lake.summaries import TextCounts
from tests.support.flawed_lines import ARABIC, MARKUP, MINE, SOURCES
from tests.support.pasting import paste_under_datasets
from tests.support.running import Bench, own


@pytest.fixture
def lines(flawed_lines):
    return flawed_lines


@pytest.fixture
def changed(lines, tmp_path):
    return Bench(shutil.copytree(lines.folder, tmp_path / "copy"))


def part(bench, name):
    folder = bench.folder / "lake/reports/audits/mine"
    return pd.concat(map(pd.read_parquet, folder.glob(f"{name}-*.parquet")))


def stems(rows):
    return {re.search(r"(\w+)(\.png)?$", id)[1] for id in rows["id"]}


def test_each_planted_flaw_is_found_as_its_kind(lines):
    copies, misfits, odd = (part(lines, name) for name in ("duplicates", "misfits", "odd-characters"))
    assert stems(copies.query("leaked")) == {"0", "leak"} and stems(copies.query("conflicting")) == {"2", "conflict"}
    assert stems(part(lines, "blank")) == {"blank"}
    assert stems(misfits.query("source == 'a'")) == {"cut"}
    shifted = misfits.query("source == 'p'")
    assert len(shifted) == 12 and shifted["page"].nunique() == 1 and set(shifted["shift"]) == {1}
    assert odd.query("unseen != ''")[["text", "unseen"]].values.tolist() == [["the lazy d\u00f6g", "\u00f6"]]
    assert dict(zip(odd["text"], odd["rare"], strict=True))[MARKUP] == "/<>" and len(odd) == 3
    published = Counter("".join(text for rows in lines.load().values() for text in rows["text"]))
    assert part(lines, "characters").set_index("character")["count"].to_dict() == published


def test_the_commands_show_the_findings(lines):
    printed = lines.run("audit")
    assert re.search(r"misfit +13\nunseen characters +1\nrare characters +3\n", printed) and "suspects" not in printed
    [cut] = part(lines, "misfits").query("source == 'a'")["id"]
    assert re.search(r"misfit +it is 288 pixels wide, and its text should take [678]\d\n", lines.run("explain", cut))
    [unseen] = part(lines, "odd-characters").query("unseen != ''")["id"]
    assert re.search(r"unseen characters +'\u00f6' \(U\+00F6\)", lines.run("explain", unseen))
    query = "select name from characters_mine join odd_characters_mine o on character = o.unseen"
    assert "LATIN SMALL LETTER O WITH DIAERESIS" in lines.run("sql", query)
    assert "the fox" in lines.run("sql", "select text from blank_mine")
    assert "hasy-lake browse mine" in lines.refusal("review", "mine")
    assert "needs classes" in lines.refusal("audit", "--model", lines.folder)


def test_a_limit_fails_the_build_until_the_rows_are_dropped(changed):
    limits = {"max_misfit": 0.1, "max_rare_characters": 0}
    # The limit at the top is for every dataset that has classes.
    refusal = changed.configure(SOURCES, {"mine": MINE | {"audit": limits}}, audit={"max_imbalance": 2}).refusal()
    assert "`max_misfit` is 0.1, and it has 0.16" in refusal and "`max_rare_characters` is 0" in refusal
    assert "imbalance" not in refusal
    output = changed.configure(
        SOURCES, {"mine": MINE | {"audit": limits, "drop": ["misfit", "rare_characters"]}}
    ).build()
    assert "`drop: misfit` removed 13; `drop: rare_characters` removed 3" in output


@pytest.mark.parametrize("settings", [{"drop": "misfit"}, {"audit": {"max_unseen_characters": 0}}])
def test_a_dataset_of_classes_refuses_the_flaws_of_texts(bench, settings):
    bench.configure({"a": own("a")}, {"mine": {"sources": ["a"], **settings}})
    assert "is for lines of text" in bench.refusal()


def test_the_reports_advice_builds_and_mends(changed):
    def verdict(dataset):
        changed.run("report", dataset, "--out", changed.folder / "a.html")
        return html.unescape((changed.folder / "a.html").read_text().partition('id="sources"')[0])

    line = re.search("<pre>(.*)</pre>", verdict("mine"))[1]
    assert (
        line == "  mine-clean: {from: mine, drop: [leaked, conflicting, duplicates, blank, misfit, unseen_characters]}"
    )
    paste_under_datasets(changed, line).build("mine-clean")
    changed.run("audit", "mine-clean")
    assert "The audit found nothing wrong with its 63 rows" in verdict("mine-clean")


def test_the_report_shows_each_line_above_its_text_in_the_texts_direction(lines, page, tmp_path):
    lines.run("report", "--out", tmp_path / "report.html")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    for text, direction in ((ARABIC, "rtl"), (MARKUP, "ltr")):
        figure = page.locator(".lines figure", has_text=text).first
        expect(figure).to_have_css("direction", direction)
        assert figure.locator("img").bounding_box()["y"] < figure.locator("figcaption").bounding_box()["y"]
    assert page.locator("b").count() == 0 and page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator(".characters .unseen bdi")).to_have_text(["\u00f6"])
    expect(page.locator("dt:text('Pages that look shifted') + dd")).to_contain_text("(12 lines)")
    lengths = [len(text) for rows in lines.load().values() for text in rows["text"]]
    expect(page.locator("dt:text('Lengths') + dd")).to_contain_text(f"from {min(lengths)} to {max(lengths)} characters")


@pytest.mark.parametrize(
    ("texts", "unseen"),
    [
        ({"train": "ab", "validation": "ac", "test": "ad"}, "cd"),
        ({"fold-1": "ab", "fold-2": "ac", "fold-3": "ac"}, "b"),
        ({"test": "ab"}, ""),
        ({"fold-1": "ab"}, ""),
    ],
)
def test_a_character_is_unseen_if_some_training_lacks_it(texts, unseen):
    counts = TextCounts(characters=Counter("".join(texts.values())), lengths={2: len(texts)})
    assert Alphabet(counts, {side: Counter(text) for side, text in texts.items()}).unseen == set(unseen)
