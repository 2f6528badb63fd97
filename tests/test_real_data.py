"""The released files themselves. What is expected is read from them with the standard library and Pillow."""

import bz2
import csv
import io
import tarfile
from pathlib import PurePosixPath

import numpy as np
import pytest
from datasets import Image as ImageFeature
from PIL import Image

from tests.support.running import Bench


@pytest.fixture(scope="module")
def lake(real_data, spark, tmp_path_factory):
    sources = {
        "hasy": {"path": f"{real_data}/hasy/HASYv2.tar.bz2"},
        "mnist": {"path": f"{real_data}/mnist"},
        "kannada": {"path": f"{real_data}/kannada", "partial": True, "resplit": True},
        "urdu": {"path": f"{real_data}/urdu"},
    }
    datasets = {"hasy": {"sources": ["hasy"]}, "mnist-mix": {"sources": ["mnist", "kannada", "urdu"]}}
    bench = Bench(tmp_path_factory.mktemp("real")).configure(sources, datasets)
    bench.build()
    return bench


@pytest.fixture(scope="module")
def archive(real_data):
    with bz2.open(real_data / "hasy/HASYv2.tar.bz2") as stream, tarfile.open(fileobj=stream) as tar:
        return {info.name: tar.extractfile(info).read() for info in tar if info.isfile()}


def table(archive, name):
    return list(csv.DictReader(io.StringIO(archive[name].decode())))


def id_of(row):
    return f"hasy/{PurePosixPath(row['path']).stem}"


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
        ours = Image.open(io.BytesIO(row["image"]["bytes"]))
        assert ours.convert("RGB").tobytes() == Image.open(io.BytesIO(archive[original["path"]])).tobytes()


def test_each_language_has_its_own_ten_labels(lake):
    for config, first in (("english", 30), ("kannada", 50), ("urdu", 90)):
        assert set(lake.load("mnist-mix", config, split="test")["label"]) == set(range(first, first + 10))


def test_urdus_known_leaks_are_flagged(lake):
    assert np.sum(lake.load("mnist-mix", "urdu", split="test")["leaked"][:]) == 487
    assert len(set(lake.load("mnist-mix", "urdu", split="train+test")["duplicate_group"])) == 7014
