import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from hasy_lake.maps import quality
from hasy_lake.maps.distances import fuse
from tests.support.files import encoded, npz, put
from tests.support.lakes import real_digits

pytestmark = pytest.mark.xdist_group("keras")

SMALL = ("--sample", 300, "--perplexity", 15)
SPACES = [
    np.random.default_rng(seed).normal(0, scale, (300, 6)).astype(np.float32) for seed, scale in enumerate([1, 50, 3])
]


@pytest.fixture(scope="module")
def mapped(digits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("map")
    digits.run("embed", "digits", *SMALL, "--compare", "--out", folder)
    return folder, json.loads((folder / "metrics.json").read_text()), pd.read_parquet(folder / "map.parquet")


@pytest.mark.parametrize("count", [2, 3])
def test_the_neighbours_are_those_of_equation_seven_on_the_dense_matrix(count):
    dense = [cdist(space, space) for space in SPACES[:count]]
    weights = [0.3, 0.7] if count == 2 else [0.3, 0.35, 0.35]
    fused = sum(weight * each / np.sqrt(np.mean(each**2)) for weight, each in zip(weights, dense, strict=True))
    indices, distances = fuse(SPACES[:count], "sum", 0.3).neighbours(5)
    assert np.array_equal(indices, fused.argsort(axis=1)[:, 1:6])
    assert np.allclose(distances, np.sort(fused, axis=1)[:, 1:6], atol=1e-4)


def test_the_product_multiplies_the_normalized_distances():
    a, b = (cdist(space, space) / np.sqrt(np.mean(cdist(space, space) ** 2)) + 0.01 for space in SPACES[:2])
    assert np.array_equal(fuse(SPACES[:2], "product", 0.5).neighbours(1)[0], (a * b).argsort(axis=1)[:, 1:2])


def test_trustworthiness_is_scikit_learns():
    points = SPACES[0][:, :2].astype(float)
    found = quality.score(points, np.arange(300) % 3, fuse(SPACES, "pixels", 0.5))
    assert found["trustworthiness"] == pytest.approx(trustworthiness(SPACES[0], points, n_neighbors=10), abs=1e-4)
    assert found["neighbour_accuracy"] < 0.45


def test_a_balanced_sample_is_parted_better_than_by_pca(mapped):
    folder, metrics, rows = mapped
    assert set(rows["label"].value_counts()) == {30} and list(rows.columns[:3]) == ["id", "x", "y"]
    assert metrics["neighbour_accuracy"] > 0.85 > metrics["methods"]["pca"]["neighbour_accuracy"]
    assert len(metrics["methods"]) == 6
    for name in ("scatter", "images", "methods"):
        assert Image.open(io.BytesIO((folder / f"pictures/{name}.png").read_bytes())).width > 300


def test_a_new_image_is_placed_among_its_class(digits, mapped, tmp_path):
    (folder, _, rows), (images, labels) = mapped, real_digits()
    new = [row for row in range(60) if f"digits/{row:04d}" not in set(rows["id"])]
    put(tmp_path, {f"{row}.png": encoded(images[row]) for row in new})
    placed = pd.read_table(io.StringIO(digits.run("place", folder, *(tmp_path / f"{row}.png" for row in new))))
    nearest = cdist(placed[["x", "y"]], rows[["x", "y"]]).argmin(axis=1)
    assert np.mean(rows["label"].to_numpy()[nearest] == labels[new]) > 0.8


def test_a_row_is_placed_by_its_id_whether_or_not_it_is_on_the_map(digits, mapped, tmp_path):
    (folder, _, rows), (images, _) = mapped, real_digits()
    on, off = rows.iloc[0], next(row for row in range(60) if f"digits/{row:04d}" not in set(rows["id"]))
    put(tmp_path, {"off.png": encoded(images[off])})
    given = [on["id"], str(tmp_path / "off.png"), f"digits/{off:04d}"]
    placed = pd.read_table(io.StringIO(digits.run("place", folder, *given, "--frame", "none")), index_col="file")
    assert list(placed.index) == given and list(placed.iloc[1]) == pytest.approx(list(placed.iloc[2]), abs=0.05)
    assert list(placed.iloc[0][["x", "y"]]) == pytest.approx([on["x"], on["y"]], abs=1e-3)
    assert placed.iloc[0]["nearest"] != on["id"]
    assert "no row of `digits` has this id" in digits.refusal("place", folder, "digits/typo")
    assert "cannot be searched" in digits.refusal("place", folder, given[2], "--lake", tmp_path)


def test_blank_and_identical_images_give_a_sound_map_in_three_dimensions(bench):
    images = np.concatenate(
        [real_digits()[0][:40], np.zeros((5, 8, 8)), np.full((5, 8, 8), 9), np.eye(8)[None].repeat(300, 0) * 255]
    )
    put(bench.folder, {"a.npz": npz(X_train=images.astype(np.uint8), y_train=np.arange(350) % 2)})
    bench.configure({"a": {"path": "a.npz", "format": "arrays", "ink": "light"}}).build()
    assert "perplexity of 14 or less" in bench.refusal("embed", "mine")
    bench.run(
        "embed", "mine", "--all", "--perplexity", 5, "--dimensions", 3, "--distance", "product", "--preset", "paper"
    )
    points = pd.read_parquet(bench.folder / "lake/maps/mine-product/map.parquet")[["x", "y", "z"]]
    assert len(points) == 350 and len(points.drop_duplicates()) == 43 and np.isfinite(points).all(axis=None)


def test_a_models_features_are_fused_and_classes_are_chosen_by_name(digits, tmp_path):
    digits.run("train", "digits", "--fold", 1, "--model", "4-layer", "--epochs", 1, "--out", tmp_path / "model")
    chosen = ("--class", "d3", "--class", "d8", "--sample", 100, "--perplexity", 10)
    digits.run("embed", "digits", *chosen, "--model", tmp_path / "model", "--out", tmp_path)
    assert set(pd.read_parquet(tmp_path / "map.parquet")["name"]) == {"d3", "d8"}
    assert "`d3`" in digits.refusal("embed", "digits", "--class", "D3", "--out", tmp_path)
