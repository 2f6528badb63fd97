"""How the time and memory of a build grow with its boxes: 100 on each of 100 pages, and of 1,000.

python -m benchmarks.boxes [PAGES ...]
"""

import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import ENGINES, measure
from tests.support.running import Bench

WIDTH, HEIGHT = 1240, 1754
"""An A4 page at 150 dots to the inch."""
BOX = 90


def write_pages(folder: Path, count: int) -> None:
    """Write JPEG pages with ten rows of ten digits each, and one COCO file for them all."""
    random = np.random.default_rng(0)
    paper = random.normal((215, 230, 238), 4, (HEIGHT, WIDTH, 3)).astype(np.uint8)
    images, annotations = [], []
    folder.mkdir()
    for number in range(count):
        page = paper.copy()
        for row, column in np.ndindex(10, 10):
            left, top = 60 + 112 * column, 100 + 155 * row
            digit, x, y = random.integers(10, size=3).tolist()
            scale = random.uniform(2, 3)
            cv2.putText(page, str(digit), (left + 8 + x, top + 72 + y), 0, scale, (90, 40, 30), 6, cv2.LINE_AA)
            annotations.append({"image_id": number, "category_id": digit, "bbox": [left, top, BOX, BOX]})
        images.append({"id": number, "file_name": f"{number:05d}.jpg", "width": WIDTH, "height": HEIGHT})
        cv2.imwrite(str(folder / f"{number:05d}.jpg"), page, [cv2.IMWRITE_JPEG_QUALITY, 85])
    categories = [{"id": digit, "name": str(digit)} for digit in range(10)]
    (folder / "coco.json").write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )


def build(pages: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_pages(folder / "pages", pages)
        megabytes = sum(file.stat().st_size for file in (folder / "pages").iterdir()) / 1e6
        bench = Bench(folder).configure({"pages": {"path": "pages", "format": "boxes"}})
        taken = measure(folder, "hasy-lake", "build", memory=True, MASTER=ENGINES["embedded"])
        print(taken.output, file=sys.stderr)
        assert sum(shard["rows"] for shard in bench.manifest("splits/mine")["shards"]) == 100 * pages
    seconds = f"{taken.seconds:.1f} s ({taken.processor_seconds:.1f} s of processor time)"
    memory = f"largest task {taken.worker_mb:.0f} MB, driver {taken.driver_mb:.0f} MB, in all {taken.peak_mb:.0f} MB"
    print(f"{100 * pages:,} boxes on {pages:,} pages ({megabytes:.0f} MB): {seconds}; {memory}", flush=True)


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or [100, 1000]):
        build(count)
