import re
from importlib.resources import files

import pytest

from hasy_lake.catalog.entries import About
from hasy_lake.hub import bibtex
from hasy_lake.yamltext import parse_yaml


def catalogued_citations():
    for kind in ("sources", "datasets"):
        for file in (files("hasy_lake.catalog") / kind).iterdir():
            entry = parse_yaml(file.read_bytes())
            if citation := entry.get("about", entry).get("citation"):
                yield citation


@pytest.mark.parametrize("key", bibtex._known_works())
def test_a_known_work_says_only_what_its_citation_in_the_catalogue_says(key):
    by_citation = {text: bibtex.entries({"x": About(title="x", citation=text)}) for text in catalogued_citations()}
    [citation] = [text for text, entry in by_citation.items() if f"{{{key}," in entry]
    stated = " ".join(map(str, bibtex._known_works()[key].values()))
    assert set(re.findall(r"\w+", stated)) - {"and"} <= set(re.findall(r"\w+", citation))


def test_a_users_source_is_cited_by_what_is_stated_and_its_text_stays_text():
    about = About(title="Class 3b: 100% {real", credit="Ann & Bo", date="2021-05", homepage="https://a.example/x_{y}")
    assert bibtex.entries({"ours": about, "bare": About(title="bare")}).splitlines() == [
        "@misc{ours,",
        r"  author = {{Ann \& Bo}},",
        r"  title = {{Class 3b: 100\% \textbraceleft{}real}},",
        "  year = {2021},",
        "  url = {https://a.example/x_%7By%7D},",
        "}",
    ]


def test_a_citation_that_is_bibtex_is_kept_and_given_once():
    about = About(title="Ours", citation="@book{ours, title={Ours}}")
    assert bibtex.entries({"first": about, "second": about}) == about.citation


def test_a_card_ends_with_the_bibtex_of_its_sources(built):
    card = (built.published("hasy") / "README.md").read_text()
    assert re.search(r"```bibtex\n@misc\{thoma2017hasy,\n  author = \{Thoma, Martin\},.*\}\n```\n$", card, re.DOTALL)
