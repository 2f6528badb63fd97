"""Each form of each catalogue source, written in its documented layout.

A writer takes two sets, train and test, each of 28 x 28 upright images (light on black, 0 or 255) and their digits.
"""

import gzip
import json

import numpy as np
from PIL import Image

from tests.support.files import (
    cdb,
    cells,
    detexify_layout,
    encoded,
    idx,
    inkml,
    lines,
    mat,
    npz,
    rarred,
    tarred,
    zipped,
)


def _idx(names, sets, turn=lambda images: images):
    files = {}
    for (image_file, label_file), (images, digits) in zip(names, sets, strict=True):
        files |= {image_file: gzip.compress(idx(turn(images)), 1), label_file: gzip.compress(idx(digits))}
    return files


def _each(train, test):
    """(split, number, image, digit) for every sample."""
    samples = [(split, *sample) for split, of in (("train", train), ("test", test)) for sample in zip(*of, strict=True)]
    return [(split, number, image, digit) for number, (split, image, digit) in enumerate(samples)]


def _palette(image, format):
    """A palette whose order is not that of brightness."""
    indexed = Image.fromarray((image == 0).astype(np.uint8)).convert("P")
    indexed.putpalette([255, 255, 255, 0, 0, 0])
    return encoded(indexed, format)


def mnist(*sets):
    return _idx([(f"{s}-images-idx3-ubyte.gz", f"{s}-labels-idx1-ubyte.gz") for s in ("train", "t10k")], sets)


def emnist(*sets):
    names = [
        [f"gzip/emnist-digits-{s}-{k}-ubyte.gz" for k in ("images-idx3", "labels-idx1")] for s in ("train", "test")
    ]
    others = {"gzip/emnist-letters-test-images-idx3-ubyte.gz": gzip.compress(b"other")}
    return {"gzip.zip": zipped(_idx(names, sets, lambda images: images.transpose(0, 2, 1)) | others)}


def kannada(train, test):
    names = [
        (f"X_{s}-idx3-ubyte.gz", f"y_{s}-idx1-ubyte.gz")
        for s in ("kannada_MNIST_train", "kannada_MNIST_test", "dig_MNIST")
    ]
    return _idx(names, [train, [part[::2] for part in test], [part[1::2] for part in test]])


def ardis(*sets):
    files = {}
    for split, (images, digits) in zip(("train", "test"), sets, strict=True):
        values = np.array([f"{value:.10f}" for value in range(256)])[images.reshape(len(images), -1)]
        files[f"ARDIS_{split}_2828.csv"] = lines(values, " ", "\r\n")
        files[f"ARDIS_{split}_labels.csv"] = lines(
            ([f"{int(n == d):5}" for n in range(10)] for d in digits), " ", "\r\n"
        )
    return {"ARDIS_DATASET_IV.rar": rarred(files)}


def banglalekha(*sets):
    top = "BanglaLekha-Isolated"
    files = {
        f"{top}/Images/{51 + digit}/01_0001_0_08_0916_{number // 10:04d}_{51 + digit}.png": encoded(image)
        for _, number, image, digit in _each(*sets)
    }
    others = {f"{top}/Images/5/01_0001_0_08_0916_1990_5.png": encoded(sets[0][0][0]), f"{top}/Readme.txt": "About."}
    return {f"{top}.zip": zipped(files | others | {f"{top}/Form-Marks.xlsx": zipped({"sheet.xml": "x"})})}


def cmaterdb_rar(*sets):
    files = {
        f"BengaliBMP/bn{number // 10 * 10 + digit:05d}.bmp": encoded(np.dstack([~image] * 3), "BMP")
        for _, number, image, digit in _each(*sets)
    }
    return {"CMATERdb.rar": rarred(files | {"BengaliBMP/Thumbs.db": b"x"})}


def cmaterdb_npz(*sets):
    return {
        f"{name}-images.npz": npz(images=np.stack([~images] * 3, axis=-1), labels=digits)
        for name, (images, digits) in zip(("training", "testing"), sets, strict=True)
    }


def hoda_cdb(train, test):
    return {"Train 60000.cdb": cdb(*train), "Test 20000.cdb": cdb(*test), "RemainingSamples.cdb": cdb(test[0][:1], [0])}


def hoda_mat(train, _):
    return {"Data_hoda_full.mat": mat(Data=cells(train[0]), labels=train[1][:, None])}


def isi(*sets):
    files = {f"{s.title()}/{digit}/bn{n}.TIF": _palette(~image, "TIFF") for s, n, image, digit in _each(*sets)}
    return {"isi.zip": zipped(files)}


def madbase_bmp(*sets):
    archives = {"train": {}, "test": {}}
    for split, number, image, digit in _each(*sets):
        name = f"writer{number // 100 + 1:03d}_pass{number // 10 % 10 + 1:02d}_digit{digit}.bmp"
        archives[split][f"MAHDBase_{split.title()}ingSet/Part01/{name}"] = _palette(~image, "BMP")
    return {f"MAHDBase_{split.title()}ingSet.rar": rarred(files) for split, files in archives.items()}


def madbase_png(*sets):
    archives = {"train": {}, "test": {}}
    for split, number, image, digit in _each(*sets):
        archives[split][f"{split}/id_{number}_label_{digit}.png"] = encoded(image)
    return {f"{split.title()} Images.zip": zipped(files) for split, files in archives.items()}


def madbase_csv(*sets):
    files = {}
    for split, (images, digits) in zip(("Train", "Test"), sets, strict=True):
        files[f"csv{split}Images 10k x 784.csv"] = lines(image.T.ravel() for image in images)
        files[f"csv{split}Label 10k x 1.csv"] = lines([digit] for digit in digits)
    return files


def tibetan_jpeg(*sets):
    folder = "TibetanMNIST-7178952/Datasets/TibetanMnist"
    files = {
        f"{folder}/{'6' if number == 6 else f'{digit}_{number // 100}_{number}'}.jpg": encoded(
            image, "JPEG", quality=95
        )
        for _, number, image, digit in _each(*sets)
    }
    return {"TibetanMNIST.zip": zipped(files | {"TibetanMNIST-7178952/pic/cover.jpg": b"x"})}


def tibetan_npz(train, test):
    return {
        "TibetanMNIST.npz": npz(image=np.concatenate([train[0], test[0]]), label=np.concatenate([train[1], test[1]]))
    }


def urdu(*sets):
    files = {
        f"data/data/digits {split} set/{digit}/{digit} ({number}).jpg": encoded(image, "JPEG", quality=95)
        for split, number, image, digit in _each(*sets)
    }
    return {"data.zip": zipped(files | {"data/data/characters_test_set/alif/1.jpg": b"x"})}


def by_the_mix_author(name):
    def write(train, test):
        own = npz(X_train=train[0], y_train=train[1], X_test=test[0], y_test=test[1])
        return {"MNIST-MIX.zip": zipped({f"data/{name}_train_test.npz": own, "data/MNIST_MIX_train_test.npz": own})}

    return write


def hwrt(*sets):
    """Each digit is a bar as many units long; the images are not used."""
    files = {"symbols.csv": lines([["symbol_id", "latex"], *([31 + digit, digit] for digit in range(10))], ";")}
    for split, (_, digits) in zip(("train", "test"), sets, strict=True):
        bars = ([[{"x": 0, "y": 0, "time": 0}, {"x": 10.5 + digit, "y": 0, "time": 1}]] for digit in digits.tolist())
        rows = ([31 + d, 7, json.dumps(bar), "'Mozilla/5.0 (X11; Linux)'"] for d, bar in zip(digits, bars, strict=True))
        files[f"{split}-data.csv"] = lines([["symbol_id", "user_id", "data", "user_agent"], *rows], ";")
    return {"2015-01-28-data.tar": tarred(files, "bz2")}


def crohme(*sets):
    """The same bars, in another unit."""
    files = {}
    for split, number, _, digit in _each(*sets):
        traces = [f"0 0, {(10.5 + digit) / 100} 0"]
        folder = "TrainINKML/HAMEX" if split == "train" else "TestEM2014GT"
        files[f"CROHME/{folder}/{number}_ann.inkml"] = inkml(traces, [(digit, [0])], writer="ann")
    return {"crohme.zip": zipped(files | {"CROHME/TestINKML/0.inkml": inkml(["0 0"])})}


def detexify(folder):
    def write(*sets):
        bars = [[{"x": n / (11 + 2 * digit), "y": 0.5} for n in range(12 + 2 * digit)] for digit in range(10)]
        return detexify_layout([(str(digit), [bars[digit]]) for *_, digit in _each(*sets)], folder)

    return write


def thai(folder):
    def write(*sets):
        files = {f"{folder}/{digit or 10}/{n}.png": encoded(~image) for _, n, image, digit in _each(*sets)}
        return {"thai.zip": zipped(files)}

    return write


def chinese(*sets):
    files = {
        f"data/input_{number // 10 + 1}_1_{digit + 1}.jpg": encoded(image, "JPEG", quality=95)
        for _, number, image, digit in _each(*sets)
    }
    return {"archive.zip": zipped(files | {"data/input_1_1_11.jpg": b"x", "chinese_mnist.csv": "suite_id"})}


def gujarati(*sets):
    files = {f"Dataset/{'test/' * (s == 'test')}{d}/{d}_{n}.png": encoded(~image) for s, n, image, d in _each(*sets)}
    return {"gujarati.zip": zipped(files | {"Dataset/data.csv": "0"})}


# For each source, a writer for each of its layouts in the catalogue's order, and the splits that the layout keeps.
BOTH, NONE = ("train", "test"), (None, None)
LAYOUTS = {
    "ardis": [(ardis, BOTH), (by_the_mix_author("ARDIS"), BOTH)],
    "banglalekha": [(banglalekha, NONE), (by_the_mix_author("BanglaLekha"), BOTH)],
    "chinese-mnist": [(chinese, NONE)],
    "cmaterdb-arabic": [(cmaterdb_rar, NONE), (by_the_mix_author("Arabic"), BOTH)],
    "cmaterdb-bangla": [(cmaterdb_rar, NONE), (cmaterdb_npz, NONE), (by_the_mix_author("Bangla"), BOTH)],
    "cmaterdb-devanagari": [(cmaterdb_rar, NONE), (cmaterdb_npz, NONE), (by_the_mix_author("Devanagari"), BOTH)],
    "cmaterdb-telugu": [(cmaterdb_rar, NONE), (cmaterdb_npz, NONE), (by_the_mix_author("Telugu"), BOTH)],
    "crohme": [(crohme, BOTH)],
    "detexify": [(detexify("next/packages/data/source/"), NONE), (detexify(""), NONE)],
    "emnist": [(emnist, BOTH), (by_the_mix_author("EMNIST"), BOTH)],
    "gujarati-digits": [(gujarati, BOTH)],
    "hoda": [(hoda_cdb, BOTH), (hoda_mat, ("train",)), (by_the_mix_author("Farsi"), BOTH)],
    "hwrt": [(hwrt, BOTH)],
    "isi-bangla": [(isi, BOTH), (by_the_mix_author("ISI_Bangla"), BOTH)],
    "kannada": [(kannada, BOTH), (by_the_mix_author("Kannada"), BOTH)],
    "madbase": [(madbase_bmp, BOTH), (madbase_png, BOTH), (madbase_csv, BOTH), (by_the_mix_author("MADBase"), BOTH)],
    "mnist": [(mnist, BOTH)],
    "thai-digits": [(thai("thai-7a79c7b/data/raw/site"), NONE), (thai("site"), NONE)],
    "tibetan": [(tibetan_jpeg, NONE), (tibetan_npz, NONE), (by_the_mix_author("Tibetan"), BOTH)],
    "urdu": [(urdu, BOTH)],
}


def digit_set(count, seed):
    """Distinct images that differ from their own transpose and inverse. Image n shows the digit n % 10."""
    blocks = np.random.default_rng(seed).random((count, 7, 7)) < 0.4
    blocks[:, (0, -1)] = blocks[:, :, (0, -1)] = False
    return blocks.repeat(4, 1).repeat(4, 2).astype(np.uint8) * 255, (np.arange(count) % 10).astype(np.uint8)
