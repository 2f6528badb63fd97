"""Published strokes, HASY-plus, and the catalogue's later sources."""

import gzip
import json
import re

import numpy as np
import pytest

from hasy_lake.catalog.symbols import facts_of
from tests.support import layouts
from tests.support.files import detexify_layout, encoded, hasy_layout, idx, inkml, put, tarred
from tests.support.layouts import digit_set
from tests.support.running import own, tree

SETS = digit_set(20, seed=1), digit_set(10, seed=2)
TIMED = '<traceFormat><channel name="X"/><channel name="Y"/><channel name="T"/></traceFormat>'


def test_strokes_are_the_sources_and_the_cards_code_draws_the_image_from_them(bench):
    random = np.random.default_rng(0)
    drawings = [[(random.random((n, 3)) * size).tolist() for n in (6, 1)] for size in (90, 200, 8, 150)]
    traces = [", ".join(" ".join(map(repr, point)) for point in stroke) for each in drawings for stroke in each]
    rows = [{"label": n % 2, "strokes": [[point[:2] for point in s] for s in each]} for n, each in enumerate(drawings)]
    files = {
        "ink/7_carlos.inkml": inkml(traces, [(n % 2, [2 * n, 2 * n + 1]) for n in range(4)], TIMED, writer="Carlos"),
        "pen.jsonl": "\n".join(map(json.dumps, rows)),
        **{f"scans/{n % 2}/{n}.png": encoded(SETS[0][0][n]) for n in range(4)},
    }
    put(bench.folder, files)
    sources = {"ink": {"path": "ink", "format": "inkml"}, "pen": {"path": "pen.jsonl", "format": "strokes"}}
    dataset = {"sources": [*sources, "scans"], "keep": "strokes", "size": 32, "ink": "dark"}
    bench.configure(sources | {"scans": own("scans")}, {"mine": dataset}).build()

    names = {}
    exec(re.search(r"```python\n(from PIL.*?)```", (bench.published() / "README.md").read_text(), re.S)[1], names)
    found = {"ink": [], "pen": [], "scans": []}
    for row in bench.rows().values():
        found[row["source"]].append(row["strokes"] and [[list(p.values()) for p in s] for s in row["strokes"]])
        assert row["source"] == "scans" or names["draw"](row).tobytes() == row["image"]
        assert "carlos" not in f"{row['id']}{row['origin']}{row['writer']}".lower()
    assert sorted(found["ink"]) == sorted(drawings) and found["scans"] == [None] * 4
    assert sorted(found["pen"]) == sorted([[[x, y, None] for x, y, _ in s] for s in each] for each in drawings)
    assert not any(b"carlos" in data.lower() for data in tree(bench.published()).values())


def test_keeping_strokes_needs_a_source_that_has_them_and_may_show_them(bench):
    assert (
        "no source of pen strokes"
        in bench.configure({"a": own("a")}, {"x": {"sources": "a", "keep": "strokes"}}).refusal()
    )
    private = {"path": "a", "format": "strokes", "private": True}
    assert "private" in bench.configure({"a": private}, {"x": {"sources": "a", "keep": "strokes"}}).refusal()


def test_hasy_plus_leaves_hasy_as_it_is_and_adds_only_new_commands(bench):
    put(bench.folder, {"hasy.tar": tarred(hasy_layout()[0], "")})
    sources = {"hasy": {"path": "hasy.tar", "partial": True}, "detexify": {"path": "detexify.zip", "partial": True}}
    datasets = {"hasy": {"sources": "hasy"}, "hasy-plus": {"sources": ["detexify", "hasy"]}}
    bench.configure(sources, datasets).build("hasy")
    old = bench.load("hasy", split="train+test")
    names = old.features["label"].names

    def line(across, height):
        return [[{"x": n / across, "y": n % 2 * height / across} for n in (0, 1, across)]]

    recordings = [(command, line(97, n)) for command in (r"\iint", r"\Bat", names[0]) for n in range(1, 11)]
    put(bench.folder, detexify_layout([*recordings, (r"\cdotp", line(4, 1))]))
    bench.build()
    plus = bench.load("hasy-plus", split="train+test")
    assert plus.features["label"].names == [*names, r"\Bat", r"\cdotp", r"\iint"]

    def facts(rows):
        return {row["id"]: (row["label"], row["fold"], row["symbol_id"], row["image"].tobytes()) for row in rows}

    assert facts(row for row in plus if row["source"] == "hasy") == facts(old)
    new = [row for row in plus if row["source"] == "detexify"]
    assert len(new) == 21 and {row["fold"] for row in new} == set(range(1, 11))
    widths = {(row["unicode"], row["package"], (np.asarray(row["image"]) == 0).any(axis=0).sum() // 8) for row in new}
    assert widths == {("∬", "amsmath", 4), (None, "marvosym", 4), ("·", None, 0)}
    assert "Left out of this dataset: 10 rows" in (bench.published("hasy-plus") / "README.md").read_text()


@pytest.mark.parametrize(
    ("command", "facts"),
    [
        (r"\alpha", ("\N{GREEK SMALL LETTER ALPHA}", None)),
        (r"\mathds{R}", ("\N{DOUBLE-STRUCK CAPITAL R}", "dsfont")),
        (r"\mathfrak{A}", ("\N{MATHEMATICAL FRAKTUR CAPITAL A}", "amssymb")),
        (r"\mathfrak{C}", ("\N{BLACK-LETTER CAPITAL C}", "amssymb")),
        (r"\#", ("#", None)),
        ("x", ("x", None)),
        (r"\sin", (None, None)),
    ],
)
def test_a_commands_character_and_package(command, facts):
    assert facts_of(command) == facts


def test_further_languages_keep_their_order_and_change_no_other_row(bench):
    put(bench.folder, layouts.urdu(*SETS) | layouts.gujarati(*SETS))
    faint = np.zeros((10, 64, 64), np.uint8)
    faint[:, 20:32, 30], faint[:, 25, 24:36] = 50, 50
    put(bench.folder, layouts.chinese((faint, range(10)), (faint, range(10))))
    paths = {"urdu": "data.zip", "gujarati-digits": "gujarati.zip", "chinese-mnist": "archive.zip"}
    sources = {name: {"path": path, "partial": True} for name, path in paths.items()}
    bench.configure(sources, {"mnist-mix": {"sources": "urdu"}}).build()
    before = bench.rows("mnist-mix")
    assert "warning:" not in bench.configure(sources, {"mnist-mix": {"sources": list(sources)}}).build()
    rows = bench.rows("mnist-mix")
    assert {id: rows[id] for id in before} == before
    assert {(row["language"], row["label"] // 10) for row in rows.values()} == {
        ("Urdu", 9),
        ("Chinese", 11),
        ("Gujarati", 12),
    }
    row = bench.load("mnist-mix", "chinese", split="train")[0]
    assert (np.asarray(row["image"]) == 255).any(axis=0).sum() >= 18 and row["writer"].startswith("chinese-mnist/w")


def test_a_name_that_the_catalogue_gained_later_stays_the_users_own(bench):
    put(bench.folder, {f"scans/{n % 2}/{n}.png": encoded(SETS[0][0][n]) for n in range(10)})
    bench.configure({"crohme": own("scans")}, {"crohme": {"sources": "crohme"}}).build()
    assert bench.load("crohme", split="train")[0]["image"].size == (28, 28)
    assert "Mouchère" not in (bench.published("crohme") / "README.md").read_text()


def test_mnists_writers_come_from_qmnist_if_every_label_agrees(bench):
    def qmnist(split, labels, first):
        rows = np.c_[labels, np.zeros(len(labels)), first + np.arange(len(labels)) // 5, np.zeros((len(labels), 5))]
        return {f"qmnist/qmnist-{split}-labels-idx2-int.gz": gzip.compress(idx(rows.astype(np.int32)))}

    put(bench.folder / "mnist", layouts.mnist(*SETS))
    put(bench.folder, qmnist("train", SETS[0][1], 300))
    bench.configure({"mnist": {"path": "mnist", "partial": True, "writers": "qmnist"}})
    assert "names no writer for 10 of its rows" in bench.refusal()
    put(bench.folder, qmnist("test", [*SETS[1][1], 4, 4, 4], 2000))
    bench.build()
    writers = {split: set(rows["writer"]) for split, rows in bench.load().items()}
    assert (len(writers["train"]), len(writers["test"])) == (4, 2) and not writers["train"] & writers["test"]
    put(bench.folder, qmnist("test", [*SETS[1][1][:-1], 3], 2000))
    assert "its label is `3`, and that of t10k-images-idx3-ubyte.gz#9 is `9`" in bench.refusal()
