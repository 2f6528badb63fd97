"""A small lake with one dataset of each kind."""

import numpy as np

from tests.support.files import class_folders, hasy_layout, idx, noise, npz, put, tarred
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
