import gzip
import json

import idx2numpy
import numpy as np
import pytest

from tests.support.lakes import DIGITS, WIDE
from tests.support.running import tree

pytestmark = pytest.mark.quick


def test_exported_mnist_is_the_original_files(built, tmp_path):
    built.run("export", "mnist-mix", "--config", "mnist", "--format", "idx", "--out", tmp_path)
    for name, original in tree(built.folder / "mnist").items():
        assert gzip.decompress((tmp_path / f"{name}.gz").read_bytes()) == original


def test_labels_past_a_byte_are_written_wide_under_another_name(built, tmp_path):
    assert "32-bit" in built.run("export", "wide", "--format", "idx", "--no-gzip", "--out", tmp_path)
    assert np.array_equal(idx2numpy.convert_from_file(str(tmp_path / "train-labels-idx1-int")), WIDE[1])
    assert np.array_equal(idx2numpy.convert_from_file(str(tmp_path / "train-images-idx3-ubyte")), WIDE[0])
    assert json.loads((tmp_path / "label-names.json").read_text()) == list(map(str, WIDE[1]))


def test_the_mix_is_exported_in_its_authors_layout(built, tmp_path):
    built.run("export", "mnist-mix", "--format", "npz", "--out", tmp_path)
    assert sorted(file.name for file in tmp_path.glob("*.npz")) == [
        f"{name}_train_test.npz" for name in ("ARDIS", "MNIST_MIX", "mnist", "thai")
    ]
    ours, theirs = (np.load(folder / "ARDIS_train_test.npz") for folder in (tmp_path, built.folder))
    assert sorted(ours) == sorted(theirs) and all(np.array_equal(ours[key], theirs[key]) for key in theirs)
    whole = np.load(tmp_path / "MNIST_MIX_train_test.npz")
    assert list(whole["y_test"]) == [*range(30, 40), *range(60, 70), 101, 101, 102, 102]
    assert np.array_equal(whole["X_test"][:10], DIGITS[0][20:])


def test_an_export_replaces_other_files_only_by_force_and_then_wholly(built, tmp_path):
    for _ in range(2):
        built.run("export", "hasy", "--format", "idx", "--out", tmp_path)
    before = tree(tmp_path)
    assert "--force" in built.refusal("export", "wide", "--format", "idx", "--out", tmp_path)
    assert tree(tmp_path) == before
    built.run("export", "wide", "--format", "idx", "--out", tmp_path, "--force")
    assert sorted(tree(tmp_path)) == ["label-names.json", "train-images-idx3-ubyte.gz", "train-labels-idx1-int.gz"]
