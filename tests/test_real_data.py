"""The released files themselves. What is expected is read from them with the standard library and Pillow."""

import bz2
import csv
import gzip
import io
import json
import tarfile

import cv2
import idx2numpy
import numpy as np
import pytest
from datasets import Image as ImageFeature
from datasets import load_dataset
from PIL import Image

from tests.support.reading import pixels, read
from tests.support.real_sheets import SHEETS


@pytest.fixture(scope="module")
def lake(real_lake):
    return real_lake


@pytest.fixture(scope="module")
def archive(real_data):
    data = bz2.decompress((real_data / "hasy/HASYv2.tar.bz2").read_bytes())
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        return {info.name: data[info.offset_data : info.offset_data + info.size] for info in tar if info.isfile()}


def table(archive, name):
    return list(csv.DictReader(io.StringIO(archive[name].decode())))


def id_of(row):
    return "hasy/" + row["path"].rpartition("/")[2].removesuffix(".png")


def test_urdu_without_its_leaks_or_its_duplicates(lake):
    params = json.loads((lake.folder / "params.yaml").read_text())
    cuts = {f: {"from": "mnist-mix", "where": "source = 'urdu'", "drop": f} for f in ("leaked", "duplicates")}
    lake.configure(params["sources"], params["datasets"] | cuts).build(*cuts)
    images = {split: {i.tobytes() for i in rows["image"]} for split, rows in lake.load("leaked").items()}
    assert len(lake.load("leaked", split="test")) == 1414 and not images["train"] & images["test"]
    assert len(lake.load("duplicates", split="train+test")) == 7014


def test_no_catalogue_source_raises_a_warning(lake):
    assert "warning:" not in lake.build("hasy", "hwrt", "mnist-mix")


def test_every_fold_of_hasy_has_its_official_members(lake, archive):
    for fold in range(1, 11):
        data = lake.load("hasy", f"fold-{fold}")
        for split in ("train", "test"):
            official = table(archive, f"classification-task/fold-{fold}/{split}.csv")
            assert sorted(data[split].data["id"].to_pylist()) == sorted(map(id_of, official))


def test_every_image_and_label_of_hasy_is_the_archives(lake, archive):
    data = lake.load("hasy", split="train+test").cast_column("image", ImageFeature(decode=False))
    names = data.features["label"].names
    assert names == [row["latex"] for row in table(archive, "symbols.csv")] and len(names) == 369
    official = {id_of(row): row for row in table(archive, "hasy-data-labels.csv")}
    assert len(data) == len(official) == 168_233
    for row in data.data.to_pylist():
        original = official[row["id"]]
        assert (names[row["label"]], row["symbol_id"]) == (original["latex"], int(original["symbol_id"]))
        ours = cv2.imdecode(np.frombuffer(row["image"]["bytes"], np.uint8), cv2.IMREAD_COLOR_RGB)
        assert ours.tobytes() == Image.open(io.BytesIO(archive[original["path"]])).tobytes()


def test_each_language_has_its_own_ten_labels(lake):
    for config, first in (("english", 30), ("kannada", 50), ("urdu", 90)):
        assert set(lake.load("mnist-mix", config, split="test")["label"]) == set(range(first, first + 10))


def test_urdus_known_leaks_are_flagged(lake):
    assert np.sum(lake.load("mnist-mix", "urdu", split="test")["leaked"][:]) == 487
    assert len(set(lake.load("mnist-mix", "urdu", split="train+test")["duplicate_group"])) == 7014


def test_the_mix_has_the_papers_counts_where_a_source_is_whole(lake):
    sources = lake.manifest("published/mnist-mix")["facts"]["sources"]
    counts = {name: tuple(source["split"]["rows"].values()) for name, source in sources.items()}
    assert sum(map(sum, counts.values())) == 208_575
    assert [counts[f"cmaterdb-{name}"] for name in ("arabic", "devanagari", "telugu")] == [(2400, 600)] * 3
    assert [counts[name] for name in ("cmaterdb-bangla", "hoda", "urdu")] == [
        (4800, 1200),
        (60000, 20000),
        (6606, 1414),
    ]


def test_hodas_two_forms_hold_the_same_pixels(real_data, tmp_path):
    runs = read(tmp_path, {"train.cdb": (real_data / "hoda/Train 60000.cdb").read_bytes()}, format="cdb")
    cells = read(tmp_path, {"train.mat": (real_data / "other-forms/Data_hoda_full.mat").read_bytes()}, format="arrays")
    assert len(runs.kept) == 60_000
    for a, b in zip(runs.kept, cells.kept, strict=True):
        assert (a.name, a.label) == (b.name, b.label) and np.array_equal(pixels(a), pixels(b))


def test_hwrts_strokes_draw_hasys_images(lake, archive, real_data):
    drawn = {row["id"]: row["image"] for row in lake.load("hwrt", split="train+test")}
    twins = list(csv.DictReader((real_data / "hwrt/hwrt-to-hasy.csv").read_text().splitlines()))
    same = sum(
        drawn[f"hwrt/{twin['file'].removesuffix('-data.csv')}/{int(twin['row']):05d}"].convert("RGB").tobytes()
        == Image.open(io.BytesIO(archive[twin["hasy_path"]])).tobytes()
        for twin in twins
    )
    assert len(twins) == 2606 and same >= 2570


def test_hasy_comes_back_from_the_hub_by_tag(lake, built, archive, hub):
    lake.run("push", "hasy", "user/hasy", "--tag", "v1")
    built.run("push", "wide", "user/hasy", "--tag", "v2")
    official = sorted(map(id_of, table(archive, "classification-task/fold-3/test.csv")))
    names = [row["latex"] for row in table(archive, "symbols.csv")]
    for streaming in (False, True):
        rows = load_dataset("user/hasy", "fold-3", revision="v1", split="test", streaming=streaming)
        assert rows.features["label"].names == names
        assert sorted(row["id"] for row in rows.select_columns("id")) == official
    assert load_dataset("user/hasy", revision="v2").num_rows == {"train": 300}
    assert not any("hasy" in path for path in hub.repos["user/hasy"].files())


def test_exported_mnist_is_the_original(lake, real_data, tmp_path):
    lake.run("export", "mnist", "--format", "idx", "--out", tmp_path)
    originals = sorted((real_data / "mnist").glob("*-ubyte.gz"))
    assert len(originals) == 4
    for original in originals:
        ours, theirs = (gzip.decompress(file.read_bytes()) for file in (tmp_path / original.name, original))
        assert ours == theirs and len(idx2numpy.convert_from_string(ours)) in (60_000, 10_000)


def test_the_audit_of_hasy_has_the_papers_figures(lake):
    lake.run("audit", "hasy")
    facts = lake.manifest("reports/audits/hasy")["facts"]
    by_ink, sizes = (
        sorted(facts["classes"], key=lambda each: each["ink"]),
        sorted(each["rows"] for each in facts["classes"]),
    )
    assert round(facts["ink"], 3) == 0.167 and facts["components"] == {"90": 332, "95": 552, "99": 883}
    assert [(each["name"], round(each["ink"], 3)) for each in (by_ink[0], by_ink[-1])] == [
        ("\\dotsc", 0.037),
        ("\\blacksquare", 0.593),
    ]
    assert sum(sizes[-10:]) == 26_780 and sum(size > 1000 for size in sizes) == 47
    assert [facts["counts"][name] for name in ("groups", "duplicated", "conflicting_groups", "leaked_groups")] == [
        502,
        2292,
        132,
        461,
    ]


def test_the_audit_finds_urdus_leak(lake):
    output = " ".join(lake.run("audit", "urdu").split())
    assert "distinct 7,014" in output and "leaked test 487" in output and "blank 3" in output


@pytest.mark.parametrize("name", SHEETS)
def test_a_real_page_is_cut(real_data, tmp_path, name):
    settings, written, _ = SHEETS[name]
    assert (
        0.98 * written
        <= len(read(tmp_path, {name: (real_data / "sheets" / name).read_bytes()}, **settings).kept)
        <= written
    )


def test_crohme_accounts_for_every_symbol_and_hides_its_writers(real_data, bench):
    output = bench.configure({"crohme": {"path": str(real_data / "crohme")}}, {"crohme": {"sources": "crohme"}}).build()
    assert "3 rejected" in output and "warning:" not in output
    data = bench.load("crohme")
    assert data.num_rows == {"train": 85_782, "validation": 6_082, "test": 10_019}
    assert not any("carlos" in f"{row}" for row in data["train"].data.select(["id", "origin", "writer"]).to_pylist())


def test_mnists_writers_are_apart(lake):
    train, test = (set(rows.data["writer"].to_pylist()) for rows in lake.load("mnist").values())
    assert (len(train), len(test), train & test) == (539, 297, set())
