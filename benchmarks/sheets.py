"""Real pages: the cells cut, the time, and whether a classifier that was trained on other writers agrees.

python -m benchmarks.sheets SHEETS LAKE
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.svm import SVC

from hasy_lake import load_arrays
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.imaging.structure import describe
from hasy_lake.records.encoded import Encoded
from tests.support.reading import read
from tests.support.real_sheets import SHEETS


def features(images: list[np.ndarray]) -> pd.DataFrame:
    """Return the features of each image's lines, on which the classifier works."""
    return pd.DataFrame(map(describe, images)).filter(like="lines")


if __name__ == "__main__":
    for name, (settings, written, config) in SHEETS.items():
        data = (Path(sys.argv[1]) / name).read_bytes()
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            result = read(Path(folder), {name: data}, **settings)
        seconds = time.perf_counter() - start
        print(f"{name}: {len(result.kept)} kept, {len(result.rejected)} rejected of {written} in {seconds:.1f} s")
        if config:
            images, labels = load_arrays(Path(sys.argv[2]) / "published/mnist-mix", config)
            known = np.random.default_rng(0).permutation(len(images))[:4000]
            model = SVC(C=10).fit(features(images[known]), labels[known] % 10)
            crops = [
                Encoded.of(sample).normalized("dark", False, Recipe("center", 28, "light")) for sample in result.kept
            ]
            said = pd.DataFrame({"guess": model.predict(features(crops)), "label": [int(s.label) for s in result.kept]})
            rows = said.groupby([sample.origin.partition(", column")[0] for sample in result.kept]).agg(
                lambda votes: votes.mode()[0]
            )
            agreed = f"{(said['guess'] == said['label']).mean():.1%} of the cells"
            print(f"  agrees on {agreed}, and by vote on {(rows['guess'] == rows['label']).sum()} of {len(rows)} rows")
