"""A build of transcribed pages beside a plain script, and its memory at a tenth of the size.

python -m benchmarks.lines DATA [PAGES]

DATA is a folder of the released files, with CREMMA's letters in `lines/cremma`. PAGES is 1,000 unless it is given.
"""

import sys
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from lxml import etree
from PIL import Image

from benchmarks.measuring import Measure, measure
from tests.support.running import Bench

ROOT = Path(__file__).parents[1]
LETTERS = "lines/cremma/data/Lettre_de_ETessier_a_G-VTessier"
LINES_PER_PAGE = 10


def write_pages(data: Path, folder: Path, count: int) -> None:
    """Write copies of seven real pages with their first lines. Each copy has a tone of its own, so no line repeats."""
    folder.mkdir(parents=True)
    originals = [(etree.parse(file), Image.open(file.with_suffix(".jpg"))) for file in sorted(data.glob("*.xml"))]
    for document, _ in originals:
        for line in document.findall(".//{*}TextLine")[LINES_PER_PAGE:]:
            line.getparent().remove(line)
    for number, (document, scan) in zip(range(count), cycle(originals)):
        tones = np.rint(255 * np.linspace(0, 1, 256) ** (0.7 + 0.6 * number / count)).astype(int).tolist()
        scan.point(tones * len(scan.getbands())).save(folder / f"{number:05d}.jpg", quality=85)
        document.find(".//{*}fileName").text = f"{number:05d}.jpg"
        document.write(folder / f"{number:05d}.xml", encoding="utf-8")


def rows_in(folder: Path) -> int:
    return sum(pq.read_metadata(file).num_rows for file in folder.rglob("*.parquet"))


def ours(folder: Path, count: int) -> Measure:
    Bench(folder).configure({"letters": {"path": "pages", "format": "alto"}})
    with tempfile.TemporaryDirectory() as lake:
        taken = measure(folder, "hasy-lake", "build", "--lake", lake, memory=True)
        assert rows_in(Path(lake) / "published") == count * LINES_PER_PAGE
    return taken


def script(folder: Path, count: int, processes: int) -> Measure:
    with tempfile.TemporaryDirectory() as out:
        command = sys.executable, "-m", "benchmarks.lines_script", folder / "pages", out, processes
        taken = measure(ROOT, *command, memory=True, HF_HOME=f"{out}/hf")
        assert rows_in(Path(out)) == count * LINES_PER_PAGE
    return taken


def show(way: str, taken: Measure) -> None:
    print(f"{way:<24}{taken.seconds:7.1f} s{taken.processor_seconds:7.1f} s of processor{taken.peak_mb:6.0f} MB")


if __name__ == "__main__":
    pages = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    with tempfile.TemporaryDirectory() as work:
        few, many = Path(work, "few"), Path(work, "many")
        write_pages(Path(sys.argv[1], LETTERS), few / "pages", pages // 10)
        write_pages(Path(sys.argv[1], LETTERS), many / "pages", pages)
        show(f"hasy-lake, {pages // 10} pages", small := ours(few, pages // 10))
        show(f"hasy-lake, {pages} pages", large := ours(many, pages))
        show("the script", plain := script(many, pages, 1))
        show("the script, 2 processes", parallel := script(many, pages, 2))
    print(f"time: {large.seconds / plain.seconds:.2f} of the script's")
    print(f"time: {large.seconds / parallel.seconds:.2f} of the script's in two processes")
    print(f"memory: {large.peak_mb / small.peak_mb:.2f} times that of a tenth of the pages")
