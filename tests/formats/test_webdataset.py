import json

import numpy as np
import pytest

from hasy_lake.errors import LakeError
from tests.support.files import encoded, noise, tarred, zipped
from tests.support.reading import pixels, read

X = noise(4, 6)
LABELS = ["2", "0", "é", "0"]


def shard(numbers, files, compression=""):
    """The labels come first, as they do in a shard that is sorted by name."""
    samples = (files(n) | {"png": encoded(X[n])} for n in numbers)
    members = {f"s{n}.{end}": data for n, sample in zip(numbers, samples, strict=True) for end, data in sample.items()}
    return tarred(members, compression)


def shards(files):
    return {"train/0.tar": shard([0, 1], files), "train/1.tar": shard([2], files), "test/0.tar": shard([3], files)}


def cls(n):
    return {"cls": f"{LABELS[n]}\r\n"}


def as_json(make):
    return lambda n: {"json": json.dumps(make(n))}


@pytest.mark.parametrize(
    ("members", "settings"),
    [
        (shards(cls), {}),
        (shards(cls) | {"_info.json": '{"splits": {}}', "train/sizes.json": '[{"0.tar": 2}]'}, {}),
        ({"set.zip": zipped(shards(cls))}, {}),
        ({"a-train-00.tar.gz": shard([0, 1, 2], cls, "gz"), "a-test-00.tar": shard([3], cls)}, {}),
        (shards(lambda n: cls(n) | {"json": '{"label": "a name"}', "txt": "a caption"}), {}),
        (shards(as_json(lambda n: {"Label": LABELS[n], "width": 6})), {}),
        (shards(as_json(lambda n: LABELS[n])), {}),
        (shards(as_json(lambda n: {"meta": {"char": LABELS[n]}})), {"labels": {"key": "meta.char"}}),
        (shards(lambda n: {"cls": "9", "json": json.dumps({"c": LABELS[n]})}), {"labels": {"key": "c"}}),
        (shards(lambda n: {"cls": "9", "fine.txt": LABELS[n]}), {"labels": {"extension": ".fine.txt"}}),
        (shards(lambda n: cls(n) | {"mask.png": encoded(~X[n])}), {"image_extension": "png"}),
        ({"0.tar": shard(range(4), as_json(lambda n: {"label": LABELS[n], "split": ["train", "test"][n // 3]}))}, {}),
    ],
)
def test_each_image_gets_the_label_of_its_stem_and_the_split_of_its_shard(tmp_path, members, settings):
    assembly = read(tmp_path, members, format="webdataset", **settings)
    kept = sorted(assembly.kept, key=lambda sample: sample.name[-5:])
    assert [(sample.label, sample.split) for sample in kept] == list(zip(LABELS, 3 * ["train"] + ["test"], strict=True))
    assert np.array_equal([pixels(sample) for sample in kept], X) and not assembly.rejected


def test_one_stem_in_two_shards_is_two_samples(tmp_path):
    members = {f"{n}.tar": tarred({"a.png": encoded(X[n]), "a.cls": LABELS[n]}) for n in (0, 1)}
    kept = read(tmp_path, members, format="webdataset").kept
    assert [(sample.name, sample.label) for sample in kept] == [("0/a.png", "2"), ("1/a.png", "0")]


def test_json_beside_the_label_gives_the_writer_and_further_columns(tmp_path):
    members = shards(lambda n: cls(n) | {"json": json.dumps({"writer": 7.0, "pen": {"width": n}})})
    sample = read(tmp_path, members, format="webdataset", columns=["pen.width"]).kept[0]
    assert (sample.label, sample.writer, json.loads(sample.columns)) == ("0", "7", {"pen_width": "3"})


def test_a_sample_without_one_label_is_a_reject(tmp_path):
    files = [{"cls": "1"}, {}, {"cls": "1\n2"}, {"cls": " "}]
    rejected = read(tmp_path, {"0.tar": shard(range(4), files.__getitem__)}, format="webdataset").rejected
    reasons = ["it has no label", "its .cls file has several lines, and not one label", "it has no label"]
    assert [sample.reason for sample in rejected] == reasons


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"b.cls": "1"}, "`b` has no image"),
        ({"a.json": "{"}, "not JSON"),
        ({"a.json": '{"writer": "\\ud800"}'}, "surrogate"),
        ({"a.cls": b"\xff"}, "not UTF-8"),
        ({"a.cls": bytes(2 << 20)}, "past the limit"),
    ],
)
def test_a_damaged_shard_is_refused(tmp_path, more, message):
    with pytest.raises(LakeError, match=message):
        read(tmp_path, {"0.tar": tarred({"a.png": encoded(X[0]), "a.cls": "1"} | more)}, format="webdataset")
