"""A dataset of texts with planted flaws, built and audited."""

import re

import numpy as np

from tests.support.files import encoded, put
from tests.support.lines import PAPER, equivalent, line_files, page_files, sentences, written
from tests.support.running import Bench

ARABIC, MARKUP = "كتب الولد", "<b>the dog</b>"
SOURCES = {
    "a": {"path": "lines", "format": "lines", "ink": "dark"},
    "p": {"path": "pages", "format": "page-xml", "ink": "dark"},
}
MINE = {"sources": ["a", "p"], "height": 32}


def build_lines(folder):
    """Loose lines with one flaw of each kind, and two pages, of which the second has every text one line late."""
    texts = sentences(74)
    named = {f"{'test' if n % 2 else 'train'}/{n}": text for n, text in enumerate(texts[:50])}
    named |= {"test/leak": texts[0], "test/unseen": "the lazy d\u00f6g", "train/rtl": ARABIC, "train/markup": MARKUP}
    files = line_files(named | {"train/conflict": texts[2][::-1], "train/blank": "the fox", "train/cut": "a dog"})
    files["lines/train/conflict.png"] = encoded(written(texts[2]))
    files["lines/train/blank.png"] = encoded(np.full_like(written("the fox"), PAPER))
    files["lines/train/cut.png"] = encoded(written("a dog jumps over the fox"))
    files |= page_files({"1": texts[50:62], "2": texts[62:]})
    late = iter([texts[-1], *texts[62:-1]])
    files["pages/2.xml"] = re.sub("<TextEquiv.*?</TextEquiv>", lambda _: equivalent(next(late)), files["pages/2.xml"])
    put(folder, {name.replace("pages/", "pages/train/"): data for name, data in files.items()})
    bench = Bench(folder).configure(SOURCES, {"mine": MINE})
    bench.build()
    bench.run("audit")
    return bench
