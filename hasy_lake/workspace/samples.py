"""The demo's two archives. They have the same bytes each time, so a second demo finds everything up to date."""

import io
import tarfile
import zipfile
from pathlib import Path

import cv2
import numpy as np
from sklearn.datasets import load_digits

from hasy_lake.imaging.gray import Pixels, encode_png

_CIRCLE = [(np.cos(angle), np.sin(angle)) for angle in np.linspace(0, 2 * np.pi, 17)]
# Each symbol is its strokes, in a square from -1 to 1 with y pointing down.
_SYMBOLS: dict[str, list[list[tuple[float, float]]]] = {
    "+": [[(-1, 0), (1, 0)], [(0, -1), (0, 1)]],
    "/": [[(-0.5, 1), (0.5, -1)]],
    r"\times": [[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]],
    r"\circ": [_CIRCLE],
    r"\Delta": [[(0, -1), (1, 1), (-1, 1), (0, -1)]],
    r"\square": [[(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]],
    r"\sum": [[(0.8, -1), (-0.8, -1), (0.1, 0), (-0.8, 1), (0.8, 1)]],
    r"\rightarrow": [[(-1, 0), (1, 0)], [(0.4, -0.5), (1, 0), (0.4, 0.5)]],
}
_PER_SYMBOL = 60


def write_digits(file: Path) -> None:
    """Write scikit-learn's 1,797 real handwritten digits as a zip with a folder for each class."""
    digits = load_digits()
    with zipfile.ZipFile(file, "w") as archive:
        for row, (image, label) in enumerate(zip(digits.images, digits.target, strict=True)):
            pixels = np.rint(image * 255 / 16).astype(np.uint8)
            archive.writestr(zipfile.ZipInfo(f"{label}/{row:04d}.png"), encode_png(pixels))


def write_symbols(file: Path) -> None:
    """Write synthetic symbols in the layout of the HASY archive."""
    random = np.random.default_rng(0)
    header = "path,symbol_id,latex,user_id"
    tables = {"symbols.csv": ["symbol_id,latex"], "hasy-data-labels.csv": [header]}
    members: dict[str, bytes] = {}
    for symbol, (latex, strokes) in enumerate(_SYMBOLS.items(), 1):
        tables["symbols.csv"].append(f"{symbol},{latex}")
        for copy in range(_PER_SYMBOL):
            path = f"hasy-data/synthetic-{len(members):05d}.png"
            members[path] = encode_png(_draw(strokes, random))
            line = f"{path},{symbol},{latex},"
            tables["hasy-data-labels.csv"].append(line)
            tables.setdefault(f"classification-task/fold-{copy % 10 + 1}/test.csv", [header]).append(f"../../{line}")
    members |= {path: "\r\n".join([*lines, ""]).encode() for path, lines in tables.items()}
    with tarfile.open(file, "w:bz2") as archive:
        for path, data in members.items():
            info = tarfile.TarInfo(path)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))


def _draw(strokes: list[list[tuple[float, float]]], random: np.random.Generator) -> Pixels:
    """Draw a symbol in 32 x 32 pixels, with a random slant and jitter."""
    canvas = np.full((32, 32), 255, np.uint8)
    slant = np.eye(2) + random.normal(0, 0.1, (2, 2))
    for stroke in strokes:
        points = np.array(stroke) @ slant * 12 + 16 + random.normal(0, 0.7, (len(stroke), 2))
        cv2.polylines(canvas, [np.rint(points).astype(np.int32)], isClosed=False, color=0, thickness=2)
    return canvas
