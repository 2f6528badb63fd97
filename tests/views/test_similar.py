import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import hasy_lake
from hasy_lake import LakeError
from hasy_lake.imaging import structure
from hasy_lake.lake.paths import Lake
from hasy_lake.maps.spaces import Scaler
from hasy_lake.storage import Location
from hasy_lake.views.similar import Similar
from tests.support.files import encoded, npz, put
from tests.support.lakes import real_digits
from tests.support.running import Bench

IMAGES, LABELS = (values[:60] for values in real_digits())


@pytest.fixture(scope="module")
def few(tmp_path_factory, spark):
    """A lake with no model and no map, whose last row is a copy of its first."""
    bench = Bench(tmp_path_factory.mktemp("few"))
    rows = [*range(60), 0]
    put(bench.folder, {"a.npz": npz(X_train=IMAGES[rows], y_train=LABELS[rows])})
    bench.configure({"a": {"path": "a.npz", "format": "arrays", "ink": "light"}}).build()
    images, _, ids = hasy_lake.load_arrays(bench.published(), return_ids=True)
    return bench, hasy_lake.open_lake(bench.folder), images, list(ids)


def test_without_a_model_rows_are_ranked_by_equation_seven(few):
    _, lake, images, ids = few
    distinct, places = np.unique(images, axis=0, return_inverse=True)
    features = np.array([list(structure.describe(image).values()) for image in distinct], np.float32)
    spaces = [structure.binarize(image).ravel() * 1.0 for image in distinct], Scaler.of(features).apply(features)
    dense = [cdist(space, space) for space in spaces]
    fused = sum(0.5 * each / np.sqrt(np.mean(each**2)) for each in dense)[places[7], places]
    expected = {id: distance for id, distance in zip(ids, fused, strict=True) if id != ids[7]}
    found = lake.similar("mine", ids[7], top=1000)
    assert dict(found) == pytest.approx(expected, abs=1e-4)
    assert found == sorted(found, key=lambda match: match[1]) and lake.similar("mine", ids[7]) == found[:10]


def test_an_id_leaves_out_its_row_but_not_its_copy_and_a_sample_finds_both(few, tmp_path):
    _, lake, images, ids = few
    _, places, counts = np.unique(images, axis=0, return_inverse=True, return_counts=True)
    first, copy = np.flatnonzero(counts[places] == 2)
    assert lake.similar("mine", ids[first], top=1) == [(ids[copy], 0)]
    put(tmp_path, {"a.png": encoded(images[first])})
    for sample in (images[first], tmp_path / "a.png", str(tmp_path / "a.png")):
        assert dict(lake.similar("mine", sample, top=2)) == pytest.approx({ids[first]: 0, ids[copy]: 0}, abs=0.01)
    assert len(lake.similar("mine", [[(5, 0), (5, 30)]], top=3)) == 3


def test_a_wrong_question_is_told_its_cause(few, tmp_path):
    _, lake, images, ids = few
    put(tmp_path, {"a.png": encoded(images[0]), "b.png": encoded(images[1])})
    for arguments, cause in [
        (("mien", ids[0]), "no dataset `mien`"),
        (("mine", "a/typo"), "no row with the id `a/typo`"),
        (("mine", "x" * 300), "no row with the id"),
        (("mine", ids[0], 0), "`top` is 0"),
        (("mine", tmp_path), "several samples"),
    ]:
        with pytest.raises(LakeError, match=cause):
            lake.similar(*arguments)


def test_threads_share_one_index_and_a_rebuild_is_noticed(few, tmp_path):
    bench, ids = Bench(shutil.copytree(few[0].folder, tmp_path / "copy")), few[3]
    lake, index = hasy_lake.open_lake(bench.folder), Similar(Lake(Location(str(bench.folder / "lake"))), "mine")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(index.to_id, ids[:8])) == [lake.similar("mine", id) for id in ids[:8]]
    assert index.is_current() and index.model is None
    put(bench.folder, {"a.npz": npz(X_train=IMAGES[:30], y_train=LABELS[:30])})
    bench.build()
    assert not index.is_current() and len(lake.similar("mine", ids[0], top=1000)) == 29


@pytest.mark.xdist_group("keras")
def test_a_model_gives_the_distance_with_or_without_its_table_of_guesses(digits, trained, tmp_path):
    bench = Bench(shutil.copytree(digits.folder, tmp_path / "copy"))
    shutil.copytree(trained, bench.folder / "lake/models/net")
    images, _, ids = hasy_lake.load_arrays(bench.published("digits"), "fold-1", "train+test", return_ids=True)
    features = hasy_lake.load_model(trained).features(images)
    projected = PCA(96, svd_solver="full").fit_transform(features)
    cosine = dict(zip(ids, cdist(projected[:1], projected, "cosine")[0], strict=True))

    lake = hasy_lake.open_lake(bench.folder)
    computed = lake.similar("digits", ids[0])
    bench.run("guess", "digits")
    for found in (computed, lake.similar("digits", ids[0])):
        assert dict(found) == pytest.approx({id: cosine[id] for id, _ in found}, abs=0.01)
        assert found[0][1] == pytest.approx(sorted(cosine.values())[1], abs=0.01)
    assert lake.similar("digits", images[0], top=1) == [(ids[0], pytest.approx(0, abs=1e-3))]
