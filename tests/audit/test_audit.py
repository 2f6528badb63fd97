import json
import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from hasy_lake.audit import near, statistics
from hasy_lake.audit.corrections import Corrections
from hasy_lake.errors import LakeError
from hasy_lake.imaging import likeness
from hasy_lake.storage import Location
from tests.support.files import npz, put
from tests.support.flawed import MARKUP, glyphs, recompressed, shifted
from tests.support.running import Bench, tree


def part(bench, name):
    shards = [shard for shard in bench.manifest("reports/audits/mine")["shards"] if shard["part"] == name]
    return pd.concat(pd.read_parquet(bench.folder / "lake/reports/audits/mine" / shard["path"]) for shard in shards)


@pytest.fixture
def changed(flawed, tmp_path):
    """A copy of the lake, and a way to add to its dataset's settings."""
    bench = Bench(shutil.copytree(flawed.folder, tmp_path / "copy"))
    sources = json.loads((bench.folder / "params.yaml").read_text())["sources"]
    return lambda **settings: bench.configure(sources, {"mine": {"sources": list(sources), **settings}})


def test_each_planted_flaw_is_found_as_its_kind(flawed):
    same = part(flawed, "duplicates")
    assert set(same.query("conflicting")["id"]) == {"a/000.png", "a/conflict.png"}
    assert set(same.query("leaked")["id"]) == {"a/001.png", "a/leak.png"}
    assert set(same.query("across_sources")["id"]) == {"a/005.png", "b/5/copy.png"} and len(same) == 6
    pairs = {frozenset((row.id1, row.id2)): row.leaked for row in part(flawed, "near-duplicates").itertuples()}
    assert pairs == {frozenset(("a/002.png", "a/jpeg.png")): True, frozenset(("a/003.png", "a/shift.png")): False}
    assert list(part(flawed, "blank")["id"]) == ["a/blank.png"]
    assert [row.rows for row in part(flawed, "writers").itertuples() if len(row.sides) > 1] == [50]


def test_the_statistics_are_those_of_the_whole_array(flawed):
    facts, rows = flawed.manifest("reports/audits/mine")["facts"], flawed.rows().values()
    pixels = np.array([np.frombuffer(row["image"], np.uint8) for row in rows]) / 255
    assert facts["ink"] == pytest.approx(pixels.mean())
    [marked] = [each for each in facts["classes"] if each["name"] == MARKUP]
    assert marked["ink"] == pytest.approx(pixels[[row["name"] == MARKUP for row in rows]].mean())
    assert facts["components"] == {
        str(n): PCA(n / 100, svd_solver="full").fit(pixels).n_components_ for n in (90, 95, 99)
    }


def test_near_duplicates_are_found_across_many_blocks(bench, monkeypatch):
    monkeypatch.setattr(near, "_BLOCK_ROWS", 40)
    (images, labels), random = glyphs(), np.random.default_rng(0)
    copies = [recompressed(shifted(image, *random.integers(-1, 2, 2))) for image in images]
    put(bench.folder, {"a.npz": npz(X=np.concatenate([images, copies]), y=np.tile(labels, 2))})
    bench.configure({"a": {"path": "a.npz", "format": "arrays", "ink": "light"}}).build()
    bench.run("audit")
    rows = part(bench, "near-duplicates")[["id1", "id2"]].map(lambda id: int(id.rpartition("/")[2]))
    assert (abs(rows["id1"] - rows["id2"]) == len(images)).sum() >= 0.95 * max(len(images), len(rows))


def test_a_copy_that_lost_a_line_over_the_edge_is_still_alike():
    boxes = (image[np.ix_(image.max(axis=1) > 128, image.max(axis=0) > 128)] for image in glyphs()[0])
    images = np.array([cv2.resize(box, (32, 32)) for box in boxes])
    copies = np.array([shifted(image, 1, -1) for image in images])
    own, theirs = likeness.signatures(images), likeness.signatures(copies)
    assert np.median(np.linalg.norm(own - theirs, axis=1)) < 0.02
    assert likeness.differences(images, copies).max() < 0.01


def test_a_baseline_judges_its_test_rows_and_says_so(flawed):
    output = " ".join(flawed.run("audit", "mine").split())
    assert "judged 62 of 306 labels" in output and "Only its test rows were judged" in output
    listed = part(flawed, "suspects")
    assert set(listed["side"]) == {"test"} and len(listed) == 62 and (listed["suggested"] != listed["label"]).all()


def test_without_a_model_the_labels_are_called_unchecked(changed):
    bench = changed()
    shutil.rmtree(bench.folder / "lake/models")
    output = " ".join(bench.run("audit").split())
    assert "suspects not checked" in output and "`hasy-lake train mine`" in output
    bench.run("report")
    assert "run <code>hasy-lake train mine</code>" in (bench.folder / "lake/reports/report.html").read_text()
    assert "no model has been trained" in bench.refusal("guess", "mine")


def test_a_limit_fails_the_build_before_anything_is_published(changed):
    bench = changed(audit={"max_leaked": 0.001, "max_blank": 0.5}, title="New")
    before = tree(bench.published())
    message = bench.refusal()
    assert "`max_leaked` is 0.001" in message and "max_blank" not in message and tree(bench.published()) == before
    changed(audit={"max_leaked": 0.01}, title="New").build()
    assert tree(bench.published()) != before


def test_corrections_stand_beside_the_official_label(changed):
    bench = changed(corrections={"path": "errata.csv", "credit": "A <reader>"})
    put(
        bench.folder,
        {"errata.csv": "\ufeffErrata\r\n\r\nID;Given;Suggested\r\n016;3;6\r\na/leak.png;;<b>&\r\n".encode()},
    )
    bench.build()
    rows, names = bench.rows(), bench.load(split="train").features["suggested_label"].names
    found = {
        id: (row["name"], names[row["suggested_label"]], row["suggested_by"])
        for id, row in rows.items()
        if row["suggested_by"]
    }
    assert found == {"a/016.png": ("3", "6", "A <reader>"), "a/leak.png": ("1", MARKUP, "A <reader>")}
    assert (
        rows["a/017.png"]["suggested_label"] is None
        and "A &lt;reader&gt;" in (bench.published() / "README.md").read_text()
    )
    assert "6, by A <reader>" in bench.run("explain", "016")

    for line, cause in {"999,3,6": "fits no rows", "016,5,6": "and it is `3`", "016,3,six": "no label `six`"}.items():
        put(bench.folder, {"errata.csv": f"id,given,suggested\n{line}".encode()})
        assert cause in bench.refusal()
    put(bench.folder, {"errata.csv": b"id,file,suggested\n016,017.png,6"})
    assert "names both" in bench.refusal()
    assert bench.rows() == rows


def test_a_correction_may_name_the_file_that_an_id_is_made_from(tmp_path):
    put(tmp_path, {"errata.csv": b"path,given_label,suggested_label\nhasy-data/v2-00001.png,b,a"})
    corrections = Corrections.read(SimpleNamespace(path=Location(str(tmp_path / "errata.csv"))), ["a", "b"])
    assert corrections.apply(["hasy/v2-00000", "hasy/v2-00001"], [1, 1])[0] == [None, 0]
    with pytest.raises(LakeError, match="and it is `a`"):
        corrections.apply(["hasy/v2-00001"], [0])


@pytest.mark.parametrize(("change", "is_same"), [({"title": "Another card"}, True), ({"recipe": "center"}, False)])
def test_only_a_model_of_these_very_rows_is_audited_and_reported(changed, change, is_same):
    bench = changed(**change)
    bench.build()
    bench.run("audit")
    bench.run("report")
    page = (bench.folder / "lake/reports/report.html").read_text()
    assert (bench.manifest("reports/audits/mine")["facts"]["model"] is not None) == is_same
    assert ('id="training"' in page, "another version" in page) == (is_same, not is_same)
    output = bench.run("audit", "--model", bench.folder / "lake/models/mine-knn-3", status=int(not is_same))
    assert ("trained on another version" in output) != is_same


def test_explain_tells_a_rows_story(flawed):
    story = " ".join(flawed.run("explain", "a/001.png").split())
    assert "origin 001.png" in story and "split train leaked yes" in story and "same image a/leak.png (test)" in story
    assert "near-duplicate a/002.png" in " ".join(flawed.run("explain", "jpeg").split())
    assert "no row has the id" in flawed.refusal("explain", "a/nothing.png")


@pytest.mark.parametrize("size", [4, 9, 32])
def test_the_quick_bound_is_never_above_the_difference(size):
    random = np.random.default_rng(size)
    first = (random.random((600, size, size)) < random.random((600, 1, 1))).astype(np.uint8) * 255
    shifted = np.concatenate([np.roll(first[:300], 1, axis=2), first[300:]])
    second = np.where(random.random(first.shape) < random.random((600, 1, 1)) ** 4, ~shifted, shifted)
    bound, exact = likeness.least_differences(first, second), likeness.differences(first, second)
    assert (bound <= exact).all() and (size == 4 or (bound > 0.1).any())


def test_the_sums_of_products_are_exact_for_the_extreme_values_too():
    flat = np.random.default_rng(0).choice(np.array([0, 1, 254, 255], np.uint8), (3000, 5), p=[0.9, 0.02, 0.02, 0.06])
    assert (statistics._products(flat) == flat.astype(np.int64).T @ flat.astype(np.int64)).all()
