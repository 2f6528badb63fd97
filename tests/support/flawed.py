"""A lake with one planted flaw of each kind."""

import cv2
import numpy as np

from tests.support.files import encoded, put
from tests.support.lakes import real_digits
from tests.support.running import Bench, own

MARKUP = "<b>&"
ROWS = 300
SOURCES = {"a": own("a", labels={"table": "labels.csv"}), "b": own("b", split="train")}
MINE = {"mine": {"sources": ["a", "b"]}}


def recompressed(image, quality=60):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_GRAYSCALE)


def shifted(image, down, right):
    return cv2.warpAffine(image, np.float32([[1, 0, right], [0, 1, down]]), image.shape[::-1])


def glyphs():
    images, labels = real_digits()
    large = [np.pad(cv2.resize(image, (20, 20), interpolation=cv2.INTER_CUBIC), 4) for image in images[:ROWS]]
    return np.array(large), labels[:ROWS]


def flawed_lake(folder):
    images, labels = glyphs()
    names = [MARKUP if label == 0 else str(label) for label in labels]
    rows = [(f"{n:03d}", images[n], names[n], "test" if n >= 240 else "train", f"w{n // 50}") for n in range(ROWS)]
    rows += [
        ("leak", images[1], "1", "test", "w5"),
        ("conflict", images[0], "7", "train", "w0"),
        ("jpeg", recompressed(images[2]), "2", "test", "w5"),
        ("shift", shifted(images[3], 1, -1), "3", "train", "w0"),
        ("blank", images[0] * 0, "4", "train", "w0"),
    ]
    rows[16] = (*rows[16][:2], "3", *rows[16][3:])  # It is a 6.
    table = [
        "file,label,split,writer",
        *(f"{name}.png,{label},{side},{writer}" for name, _, label, side, writer in rows),
    ]
    files = {f"a/{name}.png": encoded(image) for name, image, *_ in rows} | {"a/labels.csv": "\n".join(table).encode()}
    put(folder, files | {"b/5/copy.png": encoded(images[5]), "b/<i>x.txt": b"a note"})
    bench = Bench(folder).configure(SOURCES, MINE)
    bench.build()
    bench.run("train", "mine", "--model", "knn-3")
    bench.run("embed", "mine", "--perplexity", 10)
    bench.run("audit", "mine")
    return bench
