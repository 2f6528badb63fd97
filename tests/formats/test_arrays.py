import gzip

import numpy as np
import pytest
from scipy.sparse import csc_array

from hasy_lake.errors import LakeError
from tests.support.files import cells, mat, noise, npy, npz
from tests.support.reading import pixels, read

X, Y = noise(3, 6), np.array([2, 0, 1])


@pytest.mark.parametrize(
    ("members", "settings"),
    [
        ({"a.npz": npz(images=X, labels=Y)}, {}),
        ({"a.npz": npz(X=X.reshape(3, 36).astype(np.int64), y=Y[:, None].astype(float))}, {}),
        ({"a.npz": npz(data=X[..., None] / 255, target=np.eye(3)[Y])}, {}),
        ({"a.npz": npz(x=np.stack([X] * 3, axis=1), y=Y.astype(str))}, {}),
        ({"a.npz": npz(x=X.astype(np.uint16) * 257, y=Y.astype(bytes))}, {}),
        ({"a.npz": npz(x=X * 4.0, y=Y)}, {"max_value": 1020}),
        ({"a.npz": npz(arr_0=X, arr_1=Y)}, {"sets": {"all": {"images": "arr_0.npy", "labels": "arr_1.npy"}}}),
        ({"digits.npy": npy(np.asfortranarray(X)), "labels.npy": npy(Y)}, {}),
        ({"a.mat": mat(X=X, y=Y)}, {}),
        ({"a.mat": mat(X=csc_array(X.reshape(3, -1)), y=Y)}, {}),
        ({"a.mat": mat(Data=cells(X), labels=Y)}, {}),
        ({"a.mat": mat(X=np.moveaxis(X, 0, -1), y=Y)}, {"sample_axis": "last"}),
        ({"a.mat": mat(p=X, q=Y, r=Y)}, {"variables": {"all": {"images": "p", "labels": "q"}}}),
        ({"images.mat": mat(a=X), "labels.mat": mat(b=Y)}, {}),
    ],
)
def test_the_usual_ways_to_store_images_read_alike(tmp_path, members, settings):
    kept = read(tmp_path, members, format="arrays", **settings).kept
    assert np.array_equal([pixels(sample) for sample in kept], X)
    assert [sample.label for sample in kept] == ["2", "0", "1"]


@pytest.mark.parametrize(("name", "save"), [("a.npz", npz), ("a.mat", mat)])
def test_the_names_of_arrays_give_the_splits(tmp_path, name, save):
    kept = read(tmp_path, {name: save(XTrain=X, YTrain=Y, x_test=X[:1], y_test=Y[:1])}, format="arrays").kept
    assert sorted(sample.split for sample in kept) == ["test", "train", "train", "train"]


def test_a_mask_of_zeros_and_ones_is_full_ink(tmp_path):
    [sample] = read(tmp_path, {"a.npz": npz(x=np.eye(2, dtype=np.uint8)[None], y=[1])}, format="arrays").kept
    assert pixels(sample).tolist() == [[255, 0], [0, 255]]


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.npz": npz(x=cells(X), y=Y)}, "pickled"),
        ({"a.npz": npz(x=X - 99.0, y=Y)}, "max_value"),
        ({"a.npz": npz(x=X.reshape(3, 36)[:, :35], y=Y)}, "not a square"),
        ({"a.npz": npz(x=X, y=np.full((3, 3), 0.3))}, "not one-hot"),
        ({"a.npz": npz(x=X, y=Y[:2])}, "more images than labels"),
        ({"x.npy": npy(X)[:-1], "y.npy": npy(Y)}, "header states 108 bytes"),
        ({"x.npy": npy(X).replace(b"(3, 6, 6), }" + b" " * 9, b"(3000000000, 6, 6), }"), "y.npy": npy(Y)}, "limit"),
        ({"a.mat": mat(X=X, y=Y)[:-20]}, "truncated|not a whole"),
        ({"a.mat": b"hello" * 40}, "not a whole mat file"),
    ],
)
def test_unusable_arrays_are_refused_with_the_cause(tmp_path, members, message):
    with pytest.raises(LakeError, match=message):
        read(tmp_path, members, format="arrays")


def test_a_bad_row_is_a_reject_and_leaves_the_others_as_they_are(tmp_path):
    images, hot = noise(8, 6) / 255, np.eye(2)[np.arange(8) % 2]
    images[1], images[2], hot[3] = images.sum(axis=0), np.nan, 1
    assembly = read(tmp_path, {"a.npz": npz(x=images, y=hot)}, format="arrays")
    reasons = [sample.reason for sample in assembly.rejected]
    assert len(reasons) == 3 and all(map(str.__contains__, reasons, ["max_value", "missing", "one-hot"]))
    assert [sample.data for sample in assembly.kept] == [image.tobytes() for image in noise(8, 6)[[0, 4, 5, 6, 7]]]


def test_an_upper_case_extension_changes_no_name(tmp_path):
    data = npz(X=noise(1), y=[1])
    assembly = read(tmp_path, {"a_train.NPZ": data, "a_test.NPZ": data}, format="arrays")
    assert [(s.name, s.split) for s in assembly.kept] == [("a-test/00000", "test"), ("a-train/00000", "train")]


@pytest.mark.parametrize("key", ["arr_0", "data"])
@pytest.mark.parametrize("is_named", [False, True])
def test_npz_files_of_one_array_pair_by_their_own_names(tmp_path, key, is_named):
    sets = {s: {"images": f"k49-{s}-imgs.npz", "labels": f"k49-{s}-labels.npz"} for s in ("train", "test")}
    arrays = [X, Y, X[2:], Y[2:]]
    names = [name for files in sets.values() for name in files.values()]
    members = {name: npz(**{key: array}) for name, array in zip(names, arrays, strict=True)}
    kept = read(tmp_path, members, format="arrays", sets=sets if is_named else {}).kept
    assert [(s.split, s.label) for s in kept] == [("test", "1"), ("train", "2"), ("train", "0"), ("train", "1")]
    assert np.array_equal([pixels(sample) for sample in kept], X[[2, 0, 1, 2]])


def test_sets_may_name_a_compressed_file_but_no_npz_of_several_arrays(tmp_path):
    members = {"p.npy.gz": gzip.compress(npy(X)), "q.npz": npz(a=Y)}
    sets = {"all": {"images": "p.npy.gz", "labels": "q.npz"}}
    assert len(read(tmp_path, members, format="arrays", sets=sets).kept) == 3
    with pytest.raises(LakeError, match=r"such as `q\.npz/a\.npy`"):
        read(tmp_path, members | {"q.npz": npz(a=Y, b=Y)}, format="arrays", sets=sets)
