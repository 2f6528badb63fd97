"""How the time to pair files with their labels grows with their number.

python -m benchmarks.pairing
"""

import tempfile
from pathlib import Path

from benchmarks.measuring import measure
from tests.support.files import encoded, lines, noise, npy, put, zipped
from tests.support.running import Bench, own

IMAGE = noise(1, 8)


def namesakes(count: int) -> tuple[dict, dict]:
    """Return the files and settings of a source whose images all have one name, in folders that a table labels."""
    table = lines([["file", "label"], *([f"s{n}/image.png", n % 10] for n in range(count))])
    images = dict.fromkeys((f"all/s{n}/image.png" for n in range(count)), encoded(IMAGE[0]))
    return images | {"labels.csv": table}, {"labels": {"table": "labels.csv"}}


def pairs(count: int) -> tuple[dict, dict]:
    """Return the files and settings of a source with many pairs of an array of images and an array of labels."""
    files = {f"p{n}_{role}.npy": npy(IMAGE if role == "x" else [n % 10]) for n in range(count // 2) for role in "xy"}
    return files, {"format": "arrays"}


if __name__ == "__main__":
    for make in (namesakes, pairs):
        for count in (5_000, 50_000):
            with tempfile.TemporaryDirectory() as folder:
                members, settings = make(count)
                Bench(put(Path(folder), {"a.zip": zipped(members)})).configure({"a": own("a.zip", **settings)})
                print(f"{make.__name__}, {count:,} files: {measure(Path(folder), 'hasy-lake', 'build').seconds:.1f} s")
