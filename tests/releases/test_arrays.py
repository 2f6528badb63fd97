import shutil
import sys

import numpy as np
import pytest

from hasy_lake import LakeError, load_arrays
from hasy_lake.imaging.gray import encode_png
from hasy_lake.imaging.png import decode_all
from tests.support.files import encoded, noise
from tests.support.running import shell


@pytest.mark.parametrize(("name", "config"), [("hasy", "fold-3"), ("mnist-mix", None), ("mnist-mix", "thai")])
def test_every_way_gives_the_rows_of_load_dataset(built, tmp_path, monkeypatch, name, config):
    monkeypatch.setenv("HASY_LAKE_CACHE", str(tmp_path / "cache"))
    expected = built.load(name, config, split="train+test").with_format("numpy")[:]
    alone = shutil.copytree(built.published(name), tmp_path / name)
    for path, cached in ((built.published(name), False), (alone, True), (alone, True)):
        images, labels = load_arrays(path, config, "train+test")
        assert np.array_equal(images, expected["image"]) and np.array_equal(labels, expected["label"])
        assert images.dtype == np.uint8 and images.flags.writeable and (tmp_path / "cache").exists() == cached


def test_a_cache_file_of_the_right_size_and_wrong_pixels_is_not_used(built, tmp_path, monkeypatch):
    monkeypatch.setenv("HASY_LAKE_CACHE", str(tmp_path / "cache"))
    alone = shutil.copytree(built.published("wide"), tmp_path / "wide")
    images = load_arrays(alone)[0]
    [cached] = tmp_path.glob("cache/arrays/*")
    cached.write_bytes(bytes(cached.stat().st_size))
    assert np.array_equal(load_arrays(alone)[0], images)


def test_a_normalized_table_of_other_pixels_is_not_used(built, copy):
    shutil.rmtree(copy.folder / "lake/normalized/wide")
    shutil.copytree(copy.folder / "lake/normalized/mnist-mix", copy.folder / "lake/normalized/wide")
    assert np.array_equal(load_arrays(copy.published("wide"))[0], load_arrays(built.published("wide"))[0])


def test_the_hub_is_read_by_revision_without_spark_or_tensorflow(built, hub, tmp_path):
    built.run("push", "hasy", "user/set", "--tag", "v1")
    built.run("push", "wide", "user/set")
    code = """import sys, hasy_lake
print([hasy_lake.load_arrays("user/set", revision=r)[0].shape for r in ("v1", None)])
print({"pyspark", "tensorflow", "keras"} & set(sys.modules))"""
    for offline in ("0", "1"):
        hub.requests.clear()
        output = shell(tmp_path, sys.executable, "-c", code, HF_HUB_OFFLINE=offline)
        assert output == "[(45, 32, 32), (300, 28, 28)]\nset()\n" and bool(hub.requests) == (offline == "0")


@pytest.mark.parametrize(("config", "split", "shown"), [("fold1", "train", "`fold-1`"), (None, "dev", "train, test")])
def test_an_unknown_config_or_split_lists_the_known_ones(built, config, split, shown):
    with pytest.raises(LakeError, match=shown):
        load_arrays(built.published("hasy"), config, split)


@pytest.mark.parametrize("size", [4, 28, 200])
@pytest.mark.parametrize("encode", [encode_png, encoded])
def test_pngs_of_any_size_and_filter_are_decoded(size, encode):
    images = noise(30, size)
    decoded = np.empty_like(images)
    decode_all([encode(image) for image in images], decoded)
    assert np.array_equal(decoded, images)
