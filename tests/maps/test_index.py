import logging

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hasy_lake.maps import embedding, index
from hasy_lake.maps.distances import fuse
from hasy_lake.maps.vectors import Bits
from tests.support.lakes import real_digits

COUNT = 15


@pytest.fixture(scope="module")
def spaces():
    """Real digits, as 256 black and white pixels and as their rows' and columns' sums."""
    images = real_digits()[0].astype(np.float32)
    masks = np.hstack([images.reshape(len(images), -1) > share * images.max() for share in (0.2, 0.4, 0.6, 0.8)])
    return masks, np.hstack([images.sum(axis=1), images.sum(axis=2)])


@pytest.mark.parametrize("distance", ["sum", "product", "pixels"])
def test_the_index_finds_nearly_all_of_the_dense_matrixs_neighbours(spaces, distance, caplog):
    pixels, sums = (each / np.sqrt(np.mean(each**2)) for each in (cdist(space, space) for space in spaces))
    dense = {"sum": (pixels + sums) / 2, "product": (pixels + 0.01) * (sums + 0.01), "pixels": pixels}[distance]
    np.fill_diagonal(dense, np.inf)
    with caplog.at_level(logging.INFO, index.log.name):
        index.log.addHandler(caplog.handler)
        found, distances = index.neighbours(fuse([Bits.of(spaces[0]), spaces[1]], distance, 0.5), COUNT)
        index.log.removeHandler(caplog.handler)
    assert "The index finds" in caplog.text
    true_distances = np.take_along_axis(dense, found, axis=1)
    assert np.allclose(distances, true_distances, atol=1e-4) and (np.diff(np.sort(found)) > 0).all()
    assert 0.95 < np.mean(true_distances <= np.sort(dense)[:, [COUNT - 1]]) < 1


def test_the_number_of_cores_changes_nothing(spaces, monkeypatch):
    results = []
    for cores in (1, 5):
        monkeypatch.setattr("os.cpu_count", lambda cores=cores: cores)
        index.faiss.omp_set_num_threads(cores)
        results.append(
            [part.tobytes() for part in index.neighbours(fuse([Bits.of(spaces[0]), spaces[1]], "sum", 0.5), COUNT)]
        )
    assert results[0] == results[1]


def test_noise_that_no_sketch_can_hold_gets_the_exact_search():
    fusion = fuse([np.random.default_rng(0).normal(size=(600, 1000)).astype(np.float32)], "pixels", 0.5)
    assert np.array_equal(index.neighbours(fusion, 10)[0], fusion.neighbours(10)[0])


def test_an_image_whose_cells_hold_too_few_candidates_is_measured_against_all(spaces):
    fusion = fuse([spaces[1]], "pixels", 0.5)
    _, distances = index._Index(fusion, [1.0]).search(np.arange(5), 300, index.Effort(cells=1, candidates=600))
    assert np.allclose(distances, fusion.neighbours(300)[1][:5], atol=1e-4)


def test_only_a_large_map_uses_the_index(spaces, monkeypatch):
    asked, search = [], index.neighbours
    monkeypatch.setattr(index, "neighbours", lambda fusion, count: asked.append(len(fusion)) or search(fusion, count))
    monkeypatch.setattr(embedding, "FEWEST_POINTS_FOR_INDEX", 61)
    for rows in (60, 61):
        assert embedding.graph(fuse([spaces[1][:rows]], "pixels", 0.5), 3)[0].shape == (rows, 3)
    assert asked == [61]
