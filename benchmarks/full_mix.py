"""MNIST-MIX at the paper's full size, from stand-in files in the makers' layouts that are served on loopback.

python -m benchmarks.full_mix
"""

import hashlib
import json
import tempfile
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np

from benchmarks.measuring import measure
from tests.support import layouts
from tests.support.running import Bench
from tests.support.web import Site, serving

# Table 1 of the paper, with the layout that each stand-in is written in and the side of its images.
TABLE = {
    "ardis": (6_600, 1_000, layouts.ardis, 28),
    "banglalekha": (15_798, 3_950, layouts.banglalekha, 140),
    "cmaterdb-bangla": (4_800, 1_200, layouts.cmaterdb_rar, 32),
    "cmaterdb-devanagari": (2_400, 600, layouts.cmaterdb_npz, 32),
    "cmaterdb-arabic": (2_400, 600, layouts.by_the_mix_author("Arabic"), 28),
    "cmaterdb-telugu": (2_400, 600, layouts.cmaterdb_npz, 32),
    "emnist": (240_000, 40_000, layouts.emnist, 28),
    "hoda": (60_000, 20_000, layouts.hoda_cdb, 28),
    "isi-bangla": (19_392, 4_000, layouts.isi, 64),
    "kannada": (60_000, 20_240, layouts.kannada, 28),
    "madbase": (60_000, 10_000, layouts.madbase_bmp, 28),
    "tibetan": (14_214, 3_554, layouts.tibetan_jpeg, 350),
    "urdu": (6_606, 1_414, layouts.urdu, 28),
}


def scribbles(rows: int, side: int, smooth: bool, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return images of random strokes, which compress about as handwriting does, and their labels."""
    images = np.zeros((rows, side, side), np.uint8)
    points = np.random.default_rng(seed).integers(side // 7, side * 6 // 7, (rows, 6, 2), dtype=np.int32)
    for image, stroke in zip(images, points, strict=True):
        cv2.polylines(image, [stroke], False, 255, max(2, side // 14), cv2.LINE_AA if smooth else cv2.LINE_8)
    return images, np.arange(rows) % 10


def main() -> None:
    site, sources = Site(), {}
    with serving(site.handler()) as address, tempfile.TemporaryDirectory() as scratch:
        for seed, (name, (train, test, write, side)) in enumerate(TABLE.items()):
            images, digits = scribbles(train + test, side, name not in ("hoda", "isi-bangla", "madbase"), seed)
            files = write((images[:train], digits[:train]), (images[train:], digits[train:]))
            site.files |= {f"{name}/{file}": data for file, data in files.items()}
            sources[name] = {
                "url": [f"{address}/{name}/{quote(file)}" for file in files],
                "sha256": [hashlib.sha256(data).hexdigest() for data in files.values()],
            }
        print(f"Serving {sum(map(len, site.files.values())) / 1e6:.0f} MB", flush=True)
        bench = Bench(Path(scratch)).configure(sources, {"mnist-mix": {"sources": list(sources)}})
        result = measure(bench.folder, "hasy-lake", "build", memory=True)
        built = json.loads((bench.published("mnist-mix") / "manifest.json").read_text())["facts"]["sources"]
    counts = {name: tuple(source["split"]["rows"].values()) for name, source in built.items()}
    assert counts == {name: row[:2] for name, row in TABLE.items()}, counts
    train, test = map(sum, zip(*counts.values(), strict=True))
    print(f"{result.output}\n{train:,} + {test:,} rows in {result.seconds:.0f} s and {result.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
