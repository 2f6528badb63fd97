"""Datasets of texts, from their files to the Hub and to other tools."""

import contextlib
import csv
import json
import re
import shutil
import sys
from pathlib import Path

import mlcroissant
import numpy as np
import pytest
from datasets import load_dataset

from hasy_lake import LakeError, load_arrays, open_lake
from tests.support.files import encoded, put
from tests.support.running import Bench, own, shell, tree

TEXTS = [
    "  cafe\u0301 au lait-\u00a0",
    "שלום עולם",
    '"No", he said',
    "=1+1",
    "<b>a|b</b> `c`",
    "drop",
    *(f"line  number {number}" for number in range(6, 24)),
]
IDS = [f"lines/p{number // 3}_{'abc'[number // 8]}{number:02d}.png" for number in range(24)]
SOURCE = {
    "path": "lines",
    "format": "lines",
    "labels": {"pattern": r"(?P<page>p\d+)_"},
    "max_rejected": 0.1,
    "license": "CC-BY-4.0",
}
FIXES = [
    ["id", "given", "suggested", "action"],
    [IDS[2], TEXTS[2], '"Yes", he\tsaid ', "relabel"],
    [IDS[3], "'=1+1", "'=2", ""],
    [IDS[4], "", "drop", "relabel"],
    [IDS[5], "drop", "", "drop"],
    [IDS[6], "", "", "keep"],
]
CORRECTIONS = {"path": "fixes.csv", "credit": "A reader"}
DATASETS = {
    "mine": {"sources": ["lines"], "height": 32, "keep": ["original"], "corrections": CORRECTIONS},
    "fixed": {
        "from": "mine",
        "corrections": CORRECTIONS | {"apply": True},
        "where": "text not like '%number 2_'",
        "drop": ["conflicting"],
        "split": {"by": "page"},
    },
    "others": {"sources": ["others"], "height": 32},
    "both": {"from": ["fixed", "others"]},
}


def line(number):
    """A bar of dark blue on white, 64 pixels high. Lines 7 and 8 are one image."""
    pixels = np.full((64, 200 + 20 * (7 if number == 8 else number), 3), 255, np.uint8)
    pixels[24:40, 20:-20] = (0, 0, 88)
    return pixels


def text_lake(folder):
    files = {"lines/p9_wide.png": encoded(np.full((2, 400), 255, np.uint8)), "lines/p9_wide.gt.txt": "too wide"}
    for number, (id, text) in enumerate(zip(IDS, TEXTS, strict=True)):
        files |= {id: encoded(line(number)), id.replace(".png", ".gt.txt"): text.encode()}
    for number in range(30, 35):
        files |= {f"others/{number}.png": encoded(255 - line(number)), f"others/{number}.gt.txt": "Ж".encode()}
    put(folder, files)
    with (folder / "fixes.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(FIXES)
    sources = {"lines": SOURCE, "others": {"path": "others", "format": "lines", "ink": "light"}}
    Bench(folder).configure(sources, DATASETS).build()


@pytest.fixture(scope="module")
def texts(shared_lake, spark):
    return shared_lake(text_lake)


def rows_of(bench, name):
    return {row["id"]: row | {"split": split} for split, rows in bench.load(name).items() for row in rows}


def test_a_line_is_published_at_its_height_with_its_text_and_its_original(texts):
    rows = rows_of(texts, "mine")
    assert [rows[id]["text"] for id in IDS] == ["caf\u00e9 au lait-", *TEXTS[1:]]
    first = rows[IDS[0]]
    assert list(first)[:3] == ["id", "image", "text"] and "label" not in first and first["page"] == "lines/p0"
    expected = np.full((32, 100), 255)
    expected[12:20, 10:90] = 10  # This is 0.114 of the blue.
    assert first["image"].mode == "L" and np.array_equal(first["image"], expected)
    assert np.array_equal(first["original"], line(0))
    assert "too wide for a line: at 400 x 2" in texts.run("sql", "select reason from rejects_lines")
    assert texts.manifest("published/mine")["format_version"] == 3


def test_corrections_are_suggested_or_applied_and_the_other_keys_go_by_the_text(texts):
    new = {IDS[2]: '"Yes", he\tsaid', IDS[3]: "=2", IDS[4]: "drop"}
    assert {id: row["suggested_text"] for id, row in rows_of(texts, "mine").items() if row["suggested_by"]} == new
    fixed = rows_of(texts, "fixed")
    assert {id: row["text"] for id, row in fixed.items() if row["text"] != row["given_text"]} == new
    assert set(IDS) - set(fixed) == {IDS[5], IDS[7], IDS[8], *IDS[20:]}
    assert len({(row["page"], row["split"]) for row in fixed.values()}) == len({row["page"] for row in fixed.values()})


def test_all_the_texts_of_a_query_come_back_as_corrections_and_only_the_edited_one_counts(texts, tmp_path):
    copy = Bench(shutil.copytree(texts.folder, tmp_path / "copy"))
    edited = "''Yes'', he said"
    query = f"""select id, if(id = '{IDS[2]}', "{edited}", text) as text from mine where text != 'drop'"""
    copy.run("sql", query, "--out", copy.folder / "all.csv")
    corrected = {"from": "mine", "corrections": {"path": "all.csv", "credit": "me", "apply": True}}
    copy.configure({"lines": SOURCE}, {"mine": DATASETS["mine"], "edited": corrected}).build("edited")
    assert [row["text"] for row in rows_of(copy, "edited").values() if row["text"] != row["given_text"]] == [edited]
    assert "| 1 text, by me |" in (copy.published("edited") / "README.md").read_text()


def test_datasets_are_joined_with_their_corrections_and_in_one_ink(texts):
    both, fixed = rows_of(texts, "both"), rows_of(texts, "fixed")
    assert {id: both[id] for id in fixed} == {id: {key: row[key] for key in both[id]} for id, row in fixed.items()}
    other = both["others/30.png"]
    assert (other["text"], other["page"], other["image"].getpixel((0, 0))) == ("Ж", None, 255)


def test_the_card_gives_the_characters_and_the_lengths_and_croissant_gives_the_texts(texts):
    card = (texts.published() / "README.md").read_text()
    assert "from 4 to 15 characters, and their median is 15" in card and "image-to-text" in card
    assert "| \\| | U+007C | VERTICAL LINE | 1 |" in card and "| &lt; | U+003C | LESS-THAN SIGN | 2 |" in card
    assert "label" not in card and "class" not in card
    records = mlcroissant.Dataset(texts.published() / "croissant.json").records("rows")
    assert {record["rows/text"].decode() for record in records} > set(TEXTS[1:])


def test_the_cards_example_prints_an_image_and_a_text_where_nothing_of_ours_can_be_imported(texts):
    [example] = re.findall(r"```python\n(.*?)```", (texts.published() / "README.md").read_text(), re.DOTALL)
    # The example ends by streaming one row, and pyarrow may abort a process that exits in the middle of a stream.
    script = "import sys; sys.modules.update(hasy_lake=None, cv2=None)\n" + example.partition("first = ")[0]
    first = texts.load(split="train")[0]
    assert f"{first['image'].size} {first['text']}" in shell(texts.folder, sys.executable, "-c", script)


def test_a_text_stays_text_in_a_page_of_rows(texts):
    shown = open_lake(texts.folder).show("select image, text from mine")._repr_html_()
    assert "&lt;b&gt;a|b&lt;/b&gt;" in shown and "<b>" not in shown and shown.count("<img") == len(TEXTS)


def test_explain_draws_a_line_in_dots(texts):
    # At a height of 32, the bar fills the rows 12 to 19 and the columns 10 to 89. A character is 4 dots by 2.
    assert texts.run("explain", IDS[0]).count("\n" + " " * 5 + "\N{BRAILLE PATTERN DOTS-12345678}" * 40 + "\n") >= 2


def test_verify_names_a_damaged_shard_and_a_build_mends_it(texts, tmp_path):
    copy = Bench(shutil.copytree(texts.folder, tmp_path / "copy"))
    shard = min(copy.published().rglob("*.parquet"))
    shard.write_bytes(shard.read_bytes()[:-1])
    assert shard.name in copy.refusal("verify", "mine")
    copy.build("mine")
    assert tree(copy.published()) == tree(texts.published())


def test_diff_tells_a_height_from_a_size(texts, built):
    assert "had a size of 28, and now have a height of 32" in texts.run("diff", built.published("wide"), "mine")


def test_sql_explain_diff_and_verify_show_texts(texts):
    assert (
        texts.run("sql", "select count(*) from fixed where text like 'line%' and split is not null").split()[-1] == "12"
    )
    explained = " ".join(texts.run("explain", IDS[3]).split())
    assert "text =1+1" in explained and "correction =2, by A reader" in explained and "130 x 32 pixels" in explained
    assert f"relabelled {IDS[3]} =1+1 =2" in " ".join(texts.run("diff", "mine", "fixed", "--all").split())
    assert "damaged" not in texts.run("verify")


def test_a_push_leaves_out_a_source_without_terms_and_its_characters(texts, hub):
    assert "others" in texts.refusal("push", "both", "user/both")
    texts.run("push", "both", "user/both", "--permitted-only")
    files = hub.repos["user/both"].files()
    assert not any("Ж".encode() in files[name] for name in ("README.md", "manifest.json"))
    assert json.loads(files["manifest.json"])["format_version"] == 3
    pushed = {text for rows in load_dataset("user/both").values() for text in rows["text"]}
    assert pushed == {row["text"] for row in rows_of(texts, "fixed").values()}


def test_pairs_are_a_png_and_a_text_for_each_row_and_an_earlier_export_leaves_nothing_behind(texts, tmp_path):
    def exported():
        assert all(file.name.count(".") == 1 for file in tmp_path.glob("*/*.png"))
        return sorted((file.parent.name, file.with_suffix(".gt.txt").read_text()) for file in tmp_path.glob("*/*.png"))

    command = "--format", "pairs", "--out", tmp_path
    texts.run("export", "mine", *command)
    texts.run("export", "mine", *command)
    assert exported() == sorted((row["split"], row["text"]) for row in rows_of(texts, "mine").values())
    put(tmp_path, {"train/notes.txt": "mine"})
    before = tree(tmp_path)
    assert "--force" in texts.refusal("export", "fixed", *command) and tree(tmp_path) == before
    texts.run("export", "fixed", *command, "--force")
    assert exported() == sorted((row["split"], row["text"]) for row in rows_of(texts, "fixed").values())
    assert (tmp_path / "train/notes.txt").exists()


def test_pairs_of_light_ink_come_with_a_warning(texts, built, tmp_path):
    assert "warning" not in texts.run("export", "mine", "--format", "pairs", "--out", tmp_path / "dark")
    assert "`ink: dark`" in built.run("export", "mnist-mix", "--format", "pairs", "--out", tmp_path / "light")


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    """A lake with a model and a map of the dataset `shapes`."""
    folder = tmp_path_factory.mktemp("classes")
    shutil.unpack_archive(Path(__file__).parents[1] / "fixtures/workspace-v2.tar.xz", folder, filter="data")
    return folder


@pytest.mark.parametrize(
    "command",
    [
        "train mine",
        "embed mine",
        "guess mine",
        "review mine",
        "audit mine --model lake/models/shapes",
        "predict lake/models/shapes --dataset mine",
        "export mine --format idx --out out",
        "export mine --format npz --out out",
    ],
)
def test_a_command_that_needs_classes_refuses_texts(texts, classes, command):
    with contextlib.chdir(classes):
        assert re.search("^cause: +mine holds lines of text, and [^.]+$", texts.refusal(*command.split()), re.MULTILINE)
    assert not (classes / "out").exists()


def test_a_map_places_no_row_of_a_dataset_that_has_become_one_of_texts(texts, classes, tmp_path):
    shutil.copytree(texts.published(), tmp_path / "published/shapes")
    assert "holds lines of text" in texts.refusal("place", classes / "lake/maps/shapes", IDS[0], "--lake", tmp_path)


def test_a_function_that_needs_classes_refuses_texts(texts):
    with pytest.raises(LakeError, match="mine holds lines of text"):
        load_arrays(texts.published())
    with pytest.raises(LakeError, match="mine holds lines of text"):
        open_lake(texts.folder).similar("mine", IDS[0])


@pytest.mark.parametrize(
    ("dataset", "cause"),
    [
        ({"size": 28}, "`size` needs classes"),
        ({"recipe": "resize"}, "`recipe` needs classes"),
        ({"labels": "natural"}, "`labels` needs classes"),
        ({"label": "writer"}, "`label` needs classes"),
        ({"merge": {"a": ["b"]}}, "`merge` needs classes"),
        ({"classes": {"top": 2}}, "`classes` needs classes"),
        ({"per_class": 3}, "`per_class` needs classes"),
        ({"drop": "near_leaked"}, "`drop: near_leaked` needs classes"),
        ({"audit": {"max_imbalance": 2}}, "`audit.max_imbalance` needs classes"),
        ({"sources": ["lines", "digits"]}, "cannot mix the texts of lines with the classes of digits"),
        ({"sources": [], "from": ["digits", "lines"]}, "cannot mix the texts of lines with the classes of digits"),
        ({"sources": ["digits"], "height": 64}, "`height` is for lines of text"),
    ],
)
def test_a_key_of_the_other_kind_is_refused(tmp_path, dataset, cause):
    datasets = {name: {"sources": [name]} for name in ("lines", "digits")} | {"mine": {"sources": ["lines"]} | dataset}
    assert cause in Bench(tmp_path).configure({"lines": SOURCE, "digits": own("digits")}, datasets).refusal("status")


def test_a_source_of_texts_refuses_keys_for_classes_and_so_does_a_training_in_the_params(tmp_path):
    bench = Bench(tmp_path)
    assert "`rename` needs classes" in bench.configure({"a": SOURCE | {"rename": {"a": "b"}}}).refusal("status")
    assert "`fit_ink` needs" in bench.configure({"a": SOURCE | {"fit_ink": True}}).refusal("status")
    assert "only gives classes" in bench.configure({"a": SOURCE | {"labels": {"model": "net"}}}).refusal("status")
    assert "`train.net` needs" in bench.configure({"a": SOURCE}, train={"net": {"dataset": "mine"}}).refusal("status")


def test_lines_that_grow_past_a_shard_are_written_as_several(bench):
    # Each of these 40 small files grows to three million pixels.
    for number in range(40):
        pixels = np.full((4, 500), 255, np.uint8)
        pixels[1:3, number : number + 100] = 0
        put(bench.folder, {f"long/{number}.png": encoded(pixels), f"long/{number}.gt.txt": str(number)})
    bench.configure({"long": {"path": "long", "format": "lines"}}, {"long": {"sources": "long", "height": 160}}).build()
    assert max(shard["rows"] for shard in bench.manifest("normalized/long")["shards"]) == (48 << 20) // (160 * 20_000)
    for row in rows_of(bench, "long").values():
        dark = np.flatnonzero(np.asarray(row["image"])[80] < 128)
        assert round(dark[0] / 40) == int(row["text"])


def test_apache_spark_writes_the_same_bytes(texts, tmp_path, apache_spark):
    apache_spark(texts.build, "--lake", tmp_path)
    for layer in ("raw", "normalized", "splits", "published"):
        assert tree(tmp_path / layer) == tree(texts.folder / "lake" / layer)
