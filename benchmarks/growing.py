"""What a new batch costs, and what a build costs when nothing has changed.

python -m benchmarks.growing [--archives 100] [--rows 10000] [--files 50000] [--check] [batch] [unchanged]
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import measure
from hasy_lake.pipeline.files import SETTLING_SECONDS
from tests.support.files import put, zipped
from tests.support.running import Bench, own, steps_run, tree

CLASSES = "abcdefghij"


def scribbles(count: int, seed: int) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the PNG of each of `count` scribbles, which take about as many bytes as MNIST's digits."""
    for number, points in enumerate(np.random.default_rng(seed).integers(3, 25, (count, 5, 2), dtype=np.int32)):
        image = cv2.polylines(np.zeros((28, 28), np.uint8), [points], False, 255, 1, cv2.LINE_AA)
        yield f"{CLASSES[number % len(CLASSES)]}/{number}.png", cv2.imencode(".png", image)[1].tobytes()


def build(folder: Path, *arguments: str) -> tuple[float, str]:
    taken = measure(folder, "hasy-lake", "build", *arguments)
    print(taken.output, file=sys.stderr)
    return taken.seconds, taken.output


def new_batch(folder: Path, archives: int, rows: int, check: bool) -> None:
    """Build a stable dataset from `archives` zips of `rows` images, add one more, and build again."""

    def add(week: int) -> None:
        put(folder, {f"batches/week-{week}.zip": zipped(dict(scribbles(rows, seed=week)))})

    def published() -> dict[str, int]:
        """Return the size of each published file. A file with a fixed name is taken to be rewritten."""
        files = (folder / "lake/published/mine").rglob("*.*")
        return {str(file): file.stat().st_size for file in files}

    for week in range(1, archives + 1):
        add(week)
    source = own("batches", labels={"folders": -1}, top_folders=0)
    Bench(folder).configure({"class": source}, split={"stable": True})
    time.sleep(SETTLING_SECONDS)
    cold, _ = build(folder)
    before = {path for path in published() if path.endswith((".parquet", ".png"))}
    add(archives + 1)
    again, _ = build(folder)
    after = published()
    rewritten = sum(size for path, size in after.items() if path not in before) / sum(after.values())
    print(f"{archives * rows:,} rows in {archives} archives: cold {cold:.1f} s")
    print(f"one more archive: {again:.1f} s, {again / cold:.1%} of the cold time")
    print(f"rewritten: {rewritten:.1%} of {sum(after.values()) / 1e6:.0f} MB, in {len(after)} published files")
    if check:
        build(folder, "--lake", "cold")
        for layer in ("raw", "normalized", "splits", "published", "stamps"):
            if tree(folder / "lake" / layer) != tree(folder / "cold" / layer):
                raise SystemExit(f"{layer} differs from that of a cold build")
        print("every file equals that of a cold build")


def unchanged(folder: Path, files: int) -> None:
    """Build from loose files, build again with nothing changed, and then with one edit that keeps size and time."""
    put(folder / "images", dict(scribbles(files, seed=0)))
    edited = folder / "images/a/0.png"
    # A PNG ends with its last chunk, so a byte after that changes the file and spoils nothing.
    edited.write_bytes(edited.read_bytes() + b"a")
    Bench(folder).configure({"loose": own("images")}, split={"stable": True})
    time.sleep(SETTLING_SECONDS)
    cold, _ = build(folder)
    idle = min(build(folder)[0] for _ in range(3))
    status = edited.stat()
    edited.write_bytes(edited.read_bytes()[:-1] + b"b")
    os.utime(edited, ns=(status.st_atime_ns, status.st_mtime_ns))
    again, output = build(folder)
    if ("ingest", "loose") not in steps_run(output):
        raise SystemExit("the edited file was not noticed")
    print(f"{files:,} loose files: cold {cold:.1f} s, nothing changed {idle:.2f} s, one file edited {again:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["batch", "unchanged"], help="batch, unchanged, or both")
    parser.add_argument("--archives", type=int, default=100)
    parser.add_argument("--rows", type=int, default=10_000, help="the number of rows in each archive")
    parser.add_argument("--files", type=int, default=50_000, help="the number of loose files")
    parser.add_argument("--check", action="store_true", help="compare the rebuilt lake with a cold build")
    options = parser.parse_args()
    if "batch" in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            new_batch(Path(scratch), options.archives, options.rows, options.check)
    if "unchanged" in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            unchanged(Path(scratch), options.files)
