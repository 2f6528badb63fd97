"""What a careful user of lxml, Pillow and `datasets` would write to turn ALTO pages into lines.

python -m benchmarks.lines_script PAGES FOLDER PROCESSES
"""

import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import datasets
from lxml import etree
from PIL import Image, ImageDraw

HEIGHT = 128


def lines(files: list[Path]) -> Iterator[dict[str, Any]]:
    for file in files:
        document = etree.parse(file)
        page = Image.open(file.with_name(document.findtext(".//{*}fileName"))).convert("L")
        for line in document.iterfind(".//{*}TextLine"):
            text = " ".join(string.get("CONTENT") for string in line.iterfind("{*}String"))
            values = list(map(int, line.find("{*}Shape/{*}Polygon").get("POINTS").split()))
            xs, ys = values[::2], values[1::2]
            left, top = min(xs), min(ys)
            crop = page.crop((left, top, max(xs), max(ys)))
            mask = Image.new("1", crop.size)
            ImageDraw.Draw(mask).polygon([(x - left, y - top) for x, y in zip(xs, ys, strict=True)], fill=1)
            image = Image.composite(crop, Image.new("L", crop.size, 255), mask)
            image = image.resize((round(image.width * HEIGHT / image.height), HEIGHT))
            yield {"image": image, "text": unicodedata.normalize("NFC", text).strip()}


if __name__ == "__main__":
    pages, folder = map(Path, sys.argv[1:3])
    processes = int(sys.argv[3])
    features = datasets.Features({"image": datasets.Image(), "text": datasets.Value("string")})
    files = sorted(pages.glob("*.xml"))
    workers = processes if processes > 1 else None
    rows = datasets.Dataset.from_generator(lines, features, gen_kwargs={"files": files}, num_proc=workers)
    rows.to_parquet(folder / "lines.parquet")
