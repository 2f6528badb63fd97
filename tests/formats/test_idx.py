import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from hasy_lake.errors import LakeError
from tests.support.files import idx, noise
from tests.support.reading import labels, pixels, read

IMAGES, LABELS = "train-images-idx3-ubyte", "train-labels-idx1-ubyte"


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 6), st.integers(1, 6))))
def test_any_array_of_images_reads_back(tmp_path_factory, images):
    members = {f"{IMAGES}.gz": gzip.compress(idx(images)), LABELS: idx(range(len(images)))}
    kept = read(tmp_path_factory.mktemp("idx"), members, format="idx").kept
    assert np.array_equal([pixels(sample) for sample in kept], images)
    assert [(sample.label, sample.split) for sample in kept] == [(str(n), "train") for n in range(len(images))]


def test_files_are_paired_by_their_names(tmp_path):
    members = {
        "top/X_a_test-idx3-ubyte": idx(noise(1)),
        "top/y_a_test-idx1-ubyte": idx([4]),
        "top/t10k-images.idx3-ubyte": idx(noise(1)),
        "top/t10k-labels.idx1-ubyte": idx([7]),
    }
    assert labels(read(tmp_path, members, format="idx")) == {"a-test/00000": "4", "t10k/00000": "7"}


@pytest.mark.parametrize(
    ("members", "file", "message"),
    [
        ({IMAGES: idx(noise(3))[:-1], LABELS: idx([1, 2, 3])}, IMAGES, "states 3 items, but its length holds 2"),
        ({IMAGES: idx(noise(3)) + b"\0", LABELS: idx([1, 2, 3])}, IMAGES, "holds more"),
        ({IMAGES: idx(noise(2)), LABELS: idx([1, 2, 3])}, LABELS, "label has no image"),
        ({IMAGES: idx(noise(3)), LABELS: idx([1, 2])}, IMAGES, "image has no label"),
        ({IMAGES: idx([1]), LABELS: idx(noise(1))}, IMAGES, "not images"),
        ({IMAGES: b"<html>", LABELS: idx([1])}, IMAGES, "not an IDX file"),
        ({IMAGES: b"\0\0\x08\x03" + b"\xff" * 12, LABELS: idx([1])}, IMAGES, "past the limit"),
        ({IMAGES: idx(noise(1)), "notes.txt": b""}, IMAGES, "no label file"),
    ],
)
def test_files_that_disagree_are_named(tmp_path, members, file, message):
    with pytest.raises(LakeError, match=message) as error:
        read(tmp_path, members, format="idx")
    assert error.value.file.startswith(file)


@pytest.mark.parametrize(
    ("extra", "optional", "missing"),
    [
        ({}, False, "b-images"),
        ({"b-images": idx(noise(1))}, True, "b-labels"),
        ({"b-labels": idx([1])}, True, "b-images"),
    ],
)
def test_a_missing_file_of_a_set_is_named(tmp_path, extra, optional, missing):
    sets = {"train": {"images": IMAGES, "labels": LABELS}, "test": {"images": "b-images", "labels": "b-labels"}}
    train = {IMAGES: idx(noise(1)), LABELS: idx([1])}
    assert len(read(tmp_path, train, format="idx", sets=sets, optional_sets=True).kept) == 1
    with pytest.raises(LakeError, match="no such file") as error:
        read(tmp_path, train | extra, format="idx", sets=sets, optional_sets=optional)
    assert error.value.file == missing
