import html
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from hasy_lake.report import advice
from hasy_lake.yamltext import parse_yaml
from tests.support.files import encoded, put
from tests.support.flawed import glyphs, recompressed
from tests.support.pasting import paste_under_datasets
from tests.support.running import own


def test_the_pasted_line_builds_and_mends_every_fault(bench):
    images, _ = glyphs()
    names = ["rare"] * 2 + ["small"] * 40 + ["mid"] * 45 + ["large"] * 213
    rows = [
        (image, name, "test" if n % 4 == 0 else "train")
        for n, (image, name) in enumerate(zip(images, names, strict=True))
    ]
    rows += [(images[101], "large", "test"), (images[102], "mid", "train"), (images[0] * 0, "large", "train")]
    rows.append((recompressed(images[103], 90), "large", "test"))
    table = ["file,label,split,writer", *(f"{n}.png,{name},{side},w{n // 2}" for n, (_, name, side) in enumerate(rows))]
    put(bench.folder, {f"a/{n}.png": encoded(row[0]) for n, row in enumerate(rows)})
    put(bench.folder, {"a/labels.csv": "\n".join(table).encode()})
    bench.configure({"a": own("a", labels={"table": "labels.csv"})}).build()

    def verdict(dataset):
        bench.run("audit", dataset)
        bench.run("report", dataset, "--out", bench.folder / "a.html")
        return html.unescape(
            re.search(r'<section class="card verdict">.*?</section>', (bench.folder / "a.html").read_text(), re.DOTALL)[
                0
            ]
        )

    line = re.search("<pre>(.*)</pre>", verdict("mine"))[1]
    assert line == (
        "  mine-clean: {from: mine, drop: [leaked, near_leaked, conflicting, duplicates, blank], "
        "split: {by: writer, test_share: 0.25}, classes: {top: 3}, per_class: 200}"
    )
    paste_under_datasets(bench, line).build("mine-clean")
    assert "The audit found nothing wrong" in verdict("mine-clean")
    assert set(Counter(row["name"] for row in bench.rows("mine-clean").values())) == {"small", "mid", "large"}


def test_in_a_mix_one_source_is_split_by_writer_and_blanks_are_no_examples_of_copies(bench):
    images, _ = glyphs()
    put(bench.folder, {f"a/{n % 2}/w{n // 2}_{n}.png": encoded(images[n]) for n in range(100)})
    put(bench.folder, {f"b/{n % 2}/{n}.png": encoded(images[n] * (n > 115)) for n in range(100, 200)})
    put(bench.folder, {"a/0/w0_blank.png": encoded(images[0] * 0 + 1)})
    sources = {"b": own("b"), "a": own("a", labels={"pattern": r"(?P<writer>w\d+)_"}, private=False)}

    def report():
        bench.configure(sources).build()
        bench.run("audit")
        bench.run("report")
        return (bench.folder / "lake/reports/report.html").read_text()

    page = report()
    assert "set <code>split_by: writer</code> under <code>sources.a</code>." in page
    assert "One image under different labels" not in page
    blanks = re.findall(r'data-id="(\w)/', page.partition("<h4>Blank images")[2])
    assert blanks[:3] == ["a", "b", "b"]
    sources["a"]["split_by"] = "writer"
    assert "in several splits or folds" not in report()


def test_a_name_that_is_taken_or_that_looks_like_a_number_is_no_trap():
    line = advice.corrected("007", {"007", "007-fixed"})
    assert parse_yaml(line.encode())["007-fixed-2"]["from"] == "007"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, {"split": {"by": "writer"}}),
        ({"writer": np.minimum(np.arange(2000), 200)}, "one writer has 90% of the rows"),
        ({"writer": [*range(1000), *[None] * 1000]}, "50% of the rows have no writer"),
        ({"label": np.arange(2000) // 20}, "some classes or sources have too few writers to be in every split or fold"),
        (
            {"side": ["train"] * 1200 + ["validation"] * 200 + ["test"] * 600},
            {"split": {"by": "writer", "test_share": 0.3, "validation_share": 0.1}},
        ),
    ],
)
def test_a_split_by_writer_is_suggested_only_where_it_keeps_the_parts_whole(change, expected):
    numbers = np.arange(2000)
    rows = {
        "writer": numbers // 10,
        "source": "a",
        "label": numbers % 10,
        "side": [f"fold-{n % 5 + 1}" for n in numbers],
    }
    assert advice.split_by_writer(pd.DataFrame(rows | change)) == expected
