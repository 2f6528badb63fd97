"""Small lakes that many tests share."""

import numpy as np
from ruamel.yaml import YAML
from sklearn.datasets import load_digits

from tests.support.files import class_folders, encoded, hasy_layout, idx, noise, npz, put, tarred
from tests.support.running import Bench, own

DIGITS = noise(30, seed=5), np.arange(30) % 10
WIDE = noise(300, seed=6), np.arange(300)
TITLE = '<b>"no"</b> | *x*: y'

SOURCES = {
    "hasy": {"path": "hasy.tar", "partial": True},
    "mnist": {"path": "mnist", "partial": True},
    "ardis": {"path": "ARDIS_train_test.npz", "partial": True},
    "thai": own("thai", language="Thai", title=TITLE),
    "wide": {"path": "wide.npz", "format": "arrays", "ink": "light", "license": "CC BY 4.0"},
}
DATASETS = {
    "hasy": {"sources": ["hasy"]},
    "mnist-mix": {"sources": ["mnist", "ardis", "thai"]},
    "wide": {"sources": ["wide"], "title": TITLE},
}


def small_lake(folder):
    images, digits = DIGITS
    swedish = noise(20, seed=7)
    files = {
        "hasy.tar": tarred(hasy_layout()[0]),
        "mnist/train-images-idx3-ubyte": idx(images[:20]),
        "mnist/train-labels-idx1-ubyte": idx(digits[:20]),
        "mnist/t10k-images-idx3-ubyte": idx(images[20:]),
        "mnist/t10k-labels-idx1-ubyte": idx(digits[20:]),
        "ARDIS_train_test.npz": npz(X_train=swedish[:10], y_train=digits[:10], X_test=swedish[10:], y_test=digits[:10]),
        "wide.npz": npz(X_train=WIDE[0], y_train=WIDE[1]),
    }
    put(folder / "thai", class_folders({"train/1": 4, "train/2": 4, "test/1": 2, "test/2": 2}, seed=8))
    bench = Bench(put(folder, files)).configure(SOURCES, DATASETS)
    bench.build()
    return bench


def released_lake(folder, real_data):
    params = YAML(typ="safe").load(real_data / "params.yaml")
    sources = {name: entry | {"path": str(real_data / entry["path"])} for name, entry in params["sources"].items()}
    sources["mnist"]["writers"] = str(real_data / "qmnist")
    datasets = {name: params["datasets"][name] for name in ("hasy", "hwrt", "mnist", "mnist-mix")}
    bench = Bench(folder).configure(sources, datasets | {"urdu": {"sources": "urdu"}})
    bench.build()
    return bench


def real_digits():
    found = load_digits()
    return np.rint(found.images * 255 / 16).astype(np.uint8), found.target


def digits_lake(folder):
    """`digits` has folds, and verification pairs of 8 and 9. `shuffled` has the same images under random labels."""
    images, labels = real_digits()
    paths = [f"hasy-data/{row:04d}.png" for row in range(len(images))]
    unseen = np.random.default_rng(0).choice(np.flatnonzero(labels >= 8), (300, 2))
    tables = {
        "symbols.csv": ["symbol_id,latex", *(f"{digit},d{digit}" for digit in range(10))],
        "hasy-data-labels.csv": ["path,symbol_id", *map("{},{}".format, paths, labels)],
        "verification-task/test-v3.csv": [
            "path1,path2,is_same",
            *(f"{paths[a]},{paths[b]},{labels[a] == labels[b]}" for a, b in unseen),
        ],
    }
    members = dict(zip(paths, map(encoded, images), strict=True)) | {
        k: "\n".join(v).encode() for k, v in tables.items()
    }
    put(
        folder,
        {"digits.tar": tarred(members), "shuffled.npz": npz(X=images, y=np.random.default_rng(0).permutation(labels))},
    )
    sources = {
        "digits": {"path": "digits.tar", "format": "hasy", "ink": "light"},
        "shuffled": {"path": "shuffled.npz", "format": "arrays", "ink": "light"},
    }
    datasets = {
        "digits": {"sources": ["digits"], "size": 16, "folds": 3},
        "shuffled": {"sources": ["shuffled"], "size": 16},
    }
    bench = Bench(folder).configure(sources, datasets)
    bench.build()
    return bench
