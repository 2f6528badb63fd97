"""How well a model reads photos and drawings that are not framed as its dataset is.

python -m benchmarks.framing digits MNIST_MODEL latin-unruled.jpg
python -m benchmarks.framing symbols HASY_MODEL 2015-01-28-data.tar
python -m benchmarks.framing unchanged MODEL PUBLISHED [CONFIG]
"""

import csv
import io
import json
import logging
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from skimage.morphology import skeletonize

from hasy_lake import load_arrays, load_model
from hasy_lake.imaging.sheets.reading import read_page
from hasy_lake.models.predict import Model
from tests.support.scenes import SCENES, canvas, shadow, traced

SHEET_ROWS = "1234567890"
PENS = {"Canvas, thin pen": 3, "Canvas, medium pen": 10, "Canvas, thick pen": 24}
PHOTOS = ("soft shadow", "pencil on ruled", "chalk", "sheet on a table")


def accuracy(model: Model, samples: Any, labels: list[str], **options: Any) -> str:
    guesses = model.predict(samples, top=1, **options)
    return f"{100 * np.mean([guess == label for [(guess, _)], label in zip(guesses, labels, strict=True)]):.4g}"


def print_table(heading: str, columns: list[str], rows: dict[str, list[str]]) -> None:
    print(f"| {heading} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")


def five_ways(crop: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return a digit that was cut tightly from a scan, in each of the ways in which it might be given."""
    side = max(crop.shape)
    before = rng.integers(side // 2, 3 * side // 2, 2)
    paper = np.percentile(crop.reshape(-1, 3), 75, axis=0)
    margin = (paper + rng.normal(0, 2, (3 * side, 3 * side, 1))).clip(0, 255).astype(np.uint8)
    margin[before[0] :, before[1] :][: crop.shape[0], : crop.shape[1]] = crop

    large = cv2.resize(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), None, fx=200 / side, fy=200 / side)
    line = skeletonize(cv2.threshold(np.pad(large, 8, constant_values=255), 0, 1, cv2.THRESH_OTSU)[1] == 0)
    top, left = rng.integers(20, 160, 2)
    off_line = np.ones((400, 400), np.uint8)
    off_line[top:, left:][: line.shape[0], : line.shape[1]] = ~line
    distance = cv2.distanceTransform(off_line, cv2.DIST_L2, 5)
    return {
        "Tight crop": crop,
        "With a margin": margin,
        "With a shadow": (margin * shadow(margin.shape[:2], rng)[..., None]).astype(np.uint8),
        "Canvas, thin pen": (distance > 1).astype(np.uint8) * 255,
        "Canvas, thick pen": (distance > 14).astype(np.uint8) * 255,
    }


def digits(model: Model, sheet: str) -> None:
    """Score the 100 digits of a scanned page one by one in five ways, and then the whole page at once."""
    page = np.asarray(Image.open(sheet).convert("RGB"))
    cells = read_page(page, (10, 10), {place: SHEET_ROWS[place[0]] for place in np.ndindex(10, 10)}).cells
    labels = [SHEET_ROWS[row] for row, _ in cells]
    rng = np.random.default_rng(0)
    boxes = (cell.box for cell in cells.values())
    ways = [five_ways(page[top:bottom, left:right], rng) for left, top, right, bottom in boxes]
    commands = {"`predict`": {}, "`--frame none`": {"frame": "none"}}
    commands["`--frame none --ink dark`"] = {"frame": "none", "ink": "dark"}
    rows = {
        command: [accuracy(model, [each[way] for each in ways], labels, **options) for way in ways[0]]
        for command, options in commands.items()
    }
    print_table(f"% right of {len(labels)}", list(ways[0]), rows)
    read = [guess for _, [(guess, _)] in model.predict_each(sheet, top=1)]
    right = sum(guess == label for guess, label in zip(read, labels, strict=False))
    print(f"\n`--each` finds {len(read)} symbols on the page, and reads {right} right and in their place.")


def recordings(archive: str, split: str = "test") -> Iterator[tuple[str, list[np.ndarray]]]:
    """Yield the label and the strokes of each of HWRT's recordings."""
    csv.field_size_limit(1 << 30)
    with tarfile.open(archive) as files:
        names, rows = (
            list(csv.DictReader(io.TextIOWrapper(files.extractfile(name)), delimiter=";", quotechar="'"))  # type: ignore[arg-type]
            for name in ("symbols.csv", f"{split}-data.csv")
        )
    latex = {row["symbol_id"]: row["latex"] for row in names}
    for row in rows:
        strokes = [np.array([(point["x"], point["y"]) for point in stroke]) for stroke in json.loads(row["data"])]
        yield latex[row["symbol_id"]], [stroke for stroke in strokes if len(stroke)]


def symbols(model: Model, archive: str) -> None:
    """Score HASY's test recordings as HASY draws them, and then large and off centre, with other pens and paper."""
    labels, drawings = map(list, zip(*recordings(archive), strict=True))
    rng = np.random.default_rng(0)

    def covers(pen: int) -> Iterator[np.ndarray]:
        return (traced(each, (480, 640), rng.integers(200, 300), pen, rng.uniform(0.4, 0.55, 2)) for each in drawings)

    rows = {"As HASY draws them": [accuracy(model, drawings, labels, frame="none")] * 2}
    for name, pen in PENS.items():
        images = [canvas(cover) for cover in covers(pen)]
        rows[name] = [accuracy(model, images, labels, frame=frame) for frame in ("auto", "none")]
    for name in PHOTOS:
        images = [SCENES[name](cover, rng) for cover in covers(6)]
        rows[f"Photo: {name}"] = [accuracy(model, images, labels, frame=frame) for frame in ("auto", "none")]
    print_table(f"% right of {len(labels)}", ["`predict`", "`--frame none`"], rows)


def unchanged(model: Model, published: str, config: str | None = None) -> None:
    """Score a dataset's own test images, which framing must not harm."""
    images, numbers, names = load_arrays(Path(published), config, split="test", return_names=True)
    labels = [names[number] for number in numbers]
    cells = [accuracy(model, images, labels), accuracy(model, ~images, labels)]
    cells.append(accuracy(model, images, labels, frame="none"))
    print_table("", ["`predict`", "Inverted", "`--frame none`"], {f"% right of {len(labels):,}": cells})


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    measure: Any = {"digits": digits, "symbols": symbols, "unchanged": unchanged}[sys.argv[1]]
    measure(load_model(sys.argv[2]), *sys.argv[3:])
