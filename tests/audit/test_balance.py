"""Datasets that no model can be trained or scored on get a warning, whose advice mends them."""

import re

import pytest

from hasy_lake.audit.balance import missing_classes
from hasy_lake.yamltext import parse_yaml
from tests.support.files import encoded, put
from tests.support.layouts import digit_set
from tests.support.running import Bench, own

IMAGES = digit_set(48, seed=3)[0]
BY_WRITER = {"labels": {"pattern": r"(?P<label>\d)_(?P<writer>\w+)_"}, "split_by": "writer"}
SOURCES = {
    "trained": own("trained", split="train"),
    "busy": own("busy", **BY_WRITER),
    "narrow": own("narrow", **BY_WRITER),
}
DATASETS = {
    "untested": {"sources": "trained"},
    "allowed": {"sources": "trained", "allow": "no-test"},
    "uneven": {"sources": "busy", "folds": 2},
    "lacking": {"sources": "narrow", "folds": 2},
    "single": {"from": "uneven", "classes": ["0"], "split": {"test_share": 0.5}},
    "untrained": {"from": "lacking", "where": "fold = 1", "allow": "one-class"},
}


def warned(output):
    found = {}
    for name, warning in re.findall(r"^warning: (\S+): .*`allow: \[([\w-]+)\]`", output, re.MULTILINE):
        found.setdefault(name, set()).add(warning)
    return found


@pytest.fixture(scope="module")
def lake(tmp_path_factory, spark):
    files = {f"trained/{n % 2}/{n}.png": IMAGES[n] for n in range(10)}
    files |= {f"busy/{n % 2}_{'ann' if n < 4 else 'bob'}_{n}.png": IMAGES[n] for n in range(24)}
    files |= {f"narrow/{n % 2 + n // 12}_{'ann' if n < 12 else 'bob'}_{n}.png": IMAGES[n] for n in range(24)}
    folder = put(tmp_path_factory.mktemp("balance"), {name: encoded(image) for name, image in files.items()})
    bench = Bench(folder).configure(SOURCES, DATASETS)
    bench.output = bench.build()
    return bench


def test_build_warns_of_each_fault_also_when_it_is_current(lake):
    expected = {
        "untested": {"no-test"},
        "uneven": {"uneven-split"},
        "lacking": {"missing-classes"},
        "single": {"one-class"},
        "untrained": {"no-train"},
    }
    assert warned(lake.output) == warned(lake.configure(SOURCES, DATASETS).build()) == expected
    assert "4 training and 20 test rows" in lake.output


def test_the_audit_and_the_report_have_the_same_findings(lake):
    output = lake.configure(SOURCES, DATASETS).run("audit", "lacking")
    cause = re.search(r"warning: lacking: (fold-\d has no rows of `[02]`, and .*? fold-\d)\.", lake.output)[1]
    assert cause in output and lake.manifest("reports/audits/lacking")["facts"]["balance"][0]["cause"] == cause
    lake.run("report", "lacking")
    assert re.sub("`(.*?)`", r"<code>\1</code>", cause) in (lake.folder / "lake/reports/report.html").read_text()


def test_the_advice_works_when_pasted(lake):
    added = {}
    for text in re.findall(r"add `([^`]+)` under `datasets`", lake.output):
        added |= parse_yaml(text.encode())
    assert set(added) == {"uneven-by-class", "lacking-by-class", "untrained-by-class"}
    assert "set `resplit: true` under `sources.trained`" in lake.output
    sources = SOURCES | {"trained": SOURCES["trained"] | {"resplit": True}}
    output = lake.configure(sources, DATASETS | added).build("untested", *added)
    assert not {"untested", *added} & set(warned(output))


def test_a_class_that_is_too_small_to_be_everywhere_is_not_missing():
    sizes = {(f"fold-{fold}", 0): 5 for fold in (1, 2, 3)} | {("fold-1", 1): 2, ("fold-1", 2): 2, ("fold-2", 2): 1}
    assert missing_classes(sizes) == {"fold-3": [2]}
    sizes = {("train", 0): 80, ("test", 0): 20, ("validation", 0): 5, ("train", 1): 3, ("train", 2): 9, ("test", 3): 2}
    assert missing_classes(sizes) == {"train": [3], "test": [2]}
