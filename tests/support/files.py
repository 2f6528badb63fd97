"""Writers of the formats, from their specifications. They share no code with the readers."""

import io
import itertools
import json
import struct
import tarfile
import zipfile
import zlib
from xml.sax.saxutils import escape

import numpy as np
import scipy.io
from PIL import Image

VIEW = '<traceView traceDataRef="{}"/>'


def noise(count, size=28, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, size, size), dtype=np.uint8)


def encoded(pixels, format="PNG", **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(file, format, **options)
    return file.getvalue()


def idx(array):
    array = np.asarray(array, np.uint8)
    return bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape) + array.tobytes()


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def tarred(members, compression=""):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(as_bytes(content))
            archive.addfile(info, io.BytesIO(as_bytes(content)))
    return file.getvalue()


def rarred(members):
    """RAR 4, with the members stored."""

    def block(kind, flags, body=b""):
        rest = struct.pack("<BHH", kind, flags, 7 + len(body)) + body
        return struct.pack("<H", zlib.crc32(rest) & 0xFFFF) + rest

    blocks = [b"Rar!\x1a\x07\x00", block(0x73, 0, bytes(6))]
    for name, content in members.items():
        name, data = name.encode(), as_bytes(content)
        fields = struct.pack("<IIBIIBBHI", len(data), len(data), 3, zlib.crc32(data), 0, 20, 0x30, len(name), 0o100644)
        blocks += [block(0x74, 0x8200, fields + name), data]
    return b"".join([*blocks, block(0x7B, 0x4000)])


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def mat(**arrays):
    file = io.BytesIO()
    scipy.io.savemat(file, arrays, do_compression=True)
    return file.getvalue()


def cells(images):
    array = np.empty((len(images), 1), object)
    for row, image in enumerate(images):
        array[row, 0] = image
    return array


def cdb(images, labels, gray=False, fixed=False):
    header = bytearray(1024)
    struct.pack_into("<BBI", header, 4, *(images[0].shape if fixed else (0, 0)), len(images))
    header[522] = gray
    records = []
    for image, label in zip(images, labels, strict=True):
        payload = image.T.tobytes() if gray else b"".join(map(_runs, image))
        size = b"" if fixed else bytes(image.shape[::-1])
        records.append(bytes([0xFF, label]) + size + struct.pack("<H", len(payload)) + payload)
    return bytes(header) + b"".join(records)


def _runs(row):
    return bytes([0] * bool(row[0]) + [len(list(run)) for _, run in itertools.groupby(row.tolist())])


def lines(rows, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


def put(folder, members):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(as_bytes(content))
    return folder


def class_folders(counts, seed=0, prefix=""):
    """`counts` distinct images for each label."""
    images = iter(noise(sum(counts.values()), seed=seed))
    return {f"{prefix}{label}/{n}.png": encoded(next(images)) for label, count in counts.items() for n in range(count)}


HASY_SYMBOLS = {31: "A", 90: "\\#", 59: "/", 117: "a", 70: "0"}


def hasy_layout(count=50):
    """Image n shows symbol n % 5 and is in fold n // 5 % 10 + 1. Returns the members and the pixels."""
    pixels = (noise(count, 32) > 200).astype(np.uint8) * 255
    symbols = list(HASY_SYMBOLS.items())
    paths = [f"hasy-data/v2-{n:05d}.png" for n in range(count)]
    lines = [f"{paths[n]},{symbols[n % 5][0]},{symbols[n % 5][1]},{16925 if n % 2 else n % 3}" for n in range(count)]

    def table(header, rows):
        return "\r\n".join([header, *rows, ""])

    header = "path,symbol_id,latex,user_id"
    members = {path: encoded(np.dstack([image] * 3)) for path, image in zip(paths, pixels, strict=True)}
    members["README.txt"] = "About."
    members["symbols.csv"] = table("symbol_id,latex,training_samples", [f"{n},{name},1" for n, name in symbols])
    members["hasy-data-labels.csv"] = table(header, lines)
    for fold in range(10):
        for name, inside in (("test", True), ("train", False)):
            rows = [f"../../{line}" for n, line in enumerate(lines) if (n // 5 % 10 == fold) == inside]
            members[f"classification-task/fold-{fold + 1}/{name}.csv"] = table(header, rows)
    members["verification-task/train.csv"] = table(header, [f"../{line}" for line in lines[:3]])
    pairs = [f"../{paths[5]},../{paths[0]},True", f"../{paths[1]},../{paths[2]},False"]
    members["verification-task/test-v3.csv"] = table("path1,path2,is_same", pairs)
    return members, pixels


def inkml(traces, groups=(), head="", **annotations):
    """As CROHME writes it. A group is a label and the numbers of its traces."""

    def note(kind, text):
        return f'<annotation type="{kind}">{escape(str(text))}</annotation>'

    parts = [head, *(note(*pair) for pair in annotations.items())]
    parts += [f'<trace id="{number}">\n{text}\n</trace>' for number, text in enumerate(traces)]
    inner = "".join(
        f"<traceGroup>{note('truth', label)}{''.join(map(VIEW.format, numbers))}</traceGroup>"
        for label, numbers in groups
    )
    parts += [f'<traceGroup xml:id="0">{note("truth", "Segmentation")}{inner}</traceGroup>'] * bool(groups)
    return f'<ink xmlns="http://www.w3.org/2003/InkML">{"".join(parts)}</ink>'


def detexify_layout(recordings, folder=""):
    """Each recording is a command and its strokes. A command's id says in which half of the list it stands."""
    ids = [f"latex:{number % 2}:{command}" for number, (command, _) in enumerate(recordings)]
    symbols = {id: {"id": id, "command": command} for id, (command, _) in zip(ids, recordings, strict=True)}
    rows = [json.dumps({"symbolId": id, "strokes": strokes}) for id, (_, strokes) in zip(ids, recordings, strict=True)]
    files = {
        "symbols.json": json.dumps({"symbols": [*symbols.values(), {"id": "latex:unused", "command": "\\unused"}]}),
        "samples/manifest.json": "{}",
        "samples/latex/all.jsonl": "\n".join(rows),
    }
    return {"detexify.zip": zipped({folder + name: text for name, text in files.items()})}
