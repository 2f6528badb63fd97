"""HDF5 and mat 7.3, and the advice on files of several arrays."""

import io
import re

import h5py
import numpy as np
import pytest

from hasy_lake.errors import LakeError
from hasy_lake.formats.arrays import hdf5 as loader
from hasy_lake.yamltext import parse_yaml
from tests.support.containers import hdf5, mat73
from tests.support.files import mat, noise, npy, npz
from tests.support.reading import pixels, read

X, Y = noise(5, 8)[:, :6], np.array([2, 0, 1, 1, 0])
LAST = np.moveaxis(X, 0, -1)
NAMES = [str(label) for label in Y]


def assert_is_x_and_y(assembly):
    assert np.array_equal([pixels(sample) for sample in assembly.kept], X)
    assert [sample.label for sample in assembly.kept] == NAMES


def changed(data, change):
    file = io.BytesIO(data)
    with h5py.File(file, "r+") as opened:
        change(opened)
    return file.getvalue()


@pytest.mark.parametrize(
    ("members", "settings"),
    [
        ({"a.h5": hdf5({"images": X, "labels": Y})}, {}),
        ({"a.hdf5": hdf5({"X": X / 255, "y": np.eye(3)[Y]}, compression="gzip")}, {}),
        ({"a.h5": hdf5({"data": X.reshape(5, -1).astype(">i2"), "target": NAMES})}, {"shape": [6, 8]}),
        ({"a.h5": hdf5({"g/p": X, "g/q": Y})}, {"variables": {"all": {"images": "/g/p", "labels": "g.q"}}}),
        ({"a.h5": hdf5({"x": X, "y": Y, "alias": h5py.SoftLink("/x")})}, {}),
        ({"images.h5": hdf5({"a": X}), "labels.npy": npy(Y)}, {}),
        ({"x.npy": npy(X), "y.npy": npy(Y), "x.h5": b"a copy", "best_model.h5": b"a network"}, {}),
        ({"a.mat": mat73(X=X, y=Y)}, {}),
        ({"a.mat": mat73(X=LAST, y=Y.astype(float))}, {"sample_axis": "last"}),
        ({"a.mat": mat73(data={"images": list(X), "labels": NAMES})}, {}),
    ],
)
def test_the_usual_ways_to_store_images_read_alike(tmp_path, members, settings):
    assert_is_x_and_y(read(tmp_path, members, format="arrays", **settings))


def test_a_large_array_is_read_in_slabs(tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "_SLAB_BYTES", 100)
    assert_is_x_and_y(read(tmp_path, {"a.mat": mat73(X=X, y=Y)}, format="arrays"))
    assert_is_x_and_y(read(tmp_path, {"a.h5": hdf5({"X": X, "y": Y}, chunks=True)}, format="arrays"))


def test_groups_give_splits_and_variables_that_are_no_images_are_accounted_for(tmp_path):
    arrays = {"train/data": X, "train/target": Y, "train/writers": Y, "test/data": X[:2], "test/target": Y[:2]}
    assembly = read(tmp_path, {"a.h5": hdf5(arrays | {"label_names": ["a", "b", "c"]})}, format="arrays")
    assert [sample.split for sample in assembly.kept] == ["test"] * 2 + ["train"] * 5
    assert [record.origin for record in assembly.ignored] == ["a.h5/label_names", "a.h5/train.writers"]


def test_a_file_for_each_class_with_its_samples_last_is_refused_until_the_axis_is_set(tmp_path):
    squares = noise(5, 8)
    members = {f"{label}.mat": mat(images=np.moveaxis(squares, 0, -1)) for label in "ab"}
    with pytest.raises(LakeError, match="`sample_axis: last`"):
        read(tmp_path, members, format="arrays", label_from="file")
    kept = read(tmp_path, members, format="arrays", label_from="file", sample_axis="last").kept
    assert np.array_equal([pixels(sample) for sample in kept], [*squares, *squares])
    assert len(read(tmp_path, members, format="arrays", label_from="file", sample_axis="first").kept) == 16


def with_virtual_x(file):
    layout = h5py.VirtualLayout(X.shape, X.dtype)
    layout[:] = h5py.VirtualSource("other.h5", "x", X.shape)
    file.create_virtual_dataset("x", layout)


LABELS = hdf5({"y": Y})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (hdf5({"x": h5py.ExternalLink("other.h5", "x"), "y": Y}), "link to another file"),
        (changed(LABELS, with_virtual_x), "lie in another file"),
        (changed(LABELS, lambda f: f.create_dataset("x", X.shape, "u1", external="other.bin")), "lie in another file"),
        (changed(LABELS, lambda f: f.create_dataset("x", (10**9, 8, 8), "u1", chunks=True)), "past the limit"),
        (changed(LABELS, lambda f: f.create_group("df").attrs.create("pandas_type", "frame")), "pickled"),
        (hdf5({"x": X, "y": Y, "x_test": X}), r"x_test \(5 x 6 x 8\).* not clear"),
        (hdf5({"x": NAMES, "y": Y}), "text or references"),
        (hdf5({"x": X, "y": Y})[:-20], "not a whole HDF5"),
        (b"", "not a whole HDF5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_the_cause(tmp_path, data, message):
    with pytest.raises(LakeError, match=message):
        read(tmp_path, {"a.h5": data}, format="arrays")


@pytest.mark.parametrize(
    ("members", "settings", "key"),
    [
        ({"a.mat": mat(X=LAST, y=Y)}, {}, "sample_axis"),
        ({"a.mat": mat(X=np.stack([LAST] * 3, axis=2), y=Y[:, None])}, {}, "sample_axis"),
        ({"a.mat": mat(X=X.reshape(5, -1).T, y=np.eye(3)[Y].T)}, {"shape": [6, 8]}, "sample_axis"),
        ({"a.mat": mat73(X=LAST, y=np.eye(3)[Y])}, {}, "sample_axis"),
        ({"images.mat": mat(a=LAST), "labels.mat": mat(b=Y)}, {}, "sample_axis"),
        ({"a.npz": npz(x=LAST, y=Y)}, {}, "sample_axis"),
        ({"a.npz": npz(x=X, y=Y)}, {"sample_axis": "last"}, "sample_axis"),
        ({"a.h5": hdf5({"digits/fea": X, "digits/gnd": Y, "classes": [0, 1, 2]})}, {}, "variables"),
    ],
)
def test_the_advised_setting_reads_the_file(tmp_path, members, settings, key):
    with pytest.raises(LakeError) as refusal:
        read(tmp_path, members, format="arrays", **settings)
    advised = parse_yaml(re.search(f"`({key}: .*)`", refusal.value.fix)[1].encode())
    assert_is_x_and_y(read(tmp_path, members, format="arrays", **settings | advised))
