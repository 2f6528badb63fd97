"""The audit: how many planted near-duplicates and wrong labels it finds, and its time on HASY and on ten times that.

python -m benchmarks.audit LAKE planted|scale
python -m benchmarks.audit LAKE labels [mnist|hasy]
python -m benchmarks.audit LAKE judge MODEL_DIR    (with the lake's params.yaml beside it)
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import measure
from hasy_lake import load_arrays
from hasy_lake.training.feeding import distort
from tests.support.flawed import recompressed, shifted
from tests.support.running import Bench

PLANTED = 1000
SAMPLES = {"mnist": (10_000, 5), "hasy": (40_000, 4)}
"""The rows among which wrong labels are planted, and the epochs that a model is trained on them for."""


def audited(folder: Path, parts: list[tuple[np.ndarray, np.ndarray]]) -> pd.DataFrame:
    """Audit a dataset that has a source for each part (images with light ink, and labels).

    Return its near-duplicates.
    """
    sources = {f"s{number}": {"path": f"s{number}", "format": "arrays", "ink": "light"} for number in range(len(parts))}
    for name, (images, labels) in zip(sources, parts, strict=True):
        (folder / name).mkdir()
        np.savez(folder / name / "a.npz", X=images, y=labels)
    Bench(folder).configure(sources, {"mine": {"sources": list(sources), "size": parts[0][0].shape[1]}})
    for step in ("ingest", "normalize", "split"):
        measure(folder, sys.executable, Path(__file__).parents[1] / f"jobs/{step}.py")
    taken = measure(folder, "hasy-lake", "audit")
    print(f"{sum(len(labels) for _, labels in parts):,} rows in {taken.seconds:.0f} s", flush=True)
    return pd.concat(map(pd.read_parquet, folder.glob("lake/reports/audits/mine/near-*")))


def planted(lake: Path) -> None:
    """Print the share of recompressed and shifted copies that the audit pairs with their originals."""
    random = np.random.default_rng(0)
    steps = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
    ways = {
        "recompressed": lambda image: recompressed(image, int(random.integers(50, 91))),
        "shifted": lambda image: shifted(image, *random.choice(steps)),
        "both": lambda image: ways["recompressed"](ways["shifted"](image)),
    }
    for dataset in ("hasy", "mnist"):
        images, labels = load_arrays(lake / "published" / dataset, split="train+test")
        images = ~images if dataset == "hasy" else images
        chosen = random.permutation(len(images))[: PLANTED * len(ways)].reshape(len(ways), -1)
        copies = [
            (np.array([way(image) for image in images[rows]]), labels[rows])
            for way, rows in zip(ways.values(), chosen, strict=True)
        ]
        with tempfile.TemporaryDirectory() as folder:
            pairs = audited(Path(folder), [(images, labels), *copies])
        reported = {
            frozenset((id.partition("/")[0], int(id.rpartition("/")[2])) for id in pair)
            for pair in pairs[["id1", "id2"]].to_numpy()
        }
        for number, (way, rows) in enumerate(zip(ways, chosen, strict=True), 1):
            hits = [frozenset([("s0", row), (f"s{number}", place)]) in reported for place, row in enumerate(rows)]
            print(f"{dataset}, {way}: {np.mean(hits):.1%}", flush=True)


def labels(lake: Path, *datasets: str) -> None:
    """Print how many wrong labels the audit finds, after one label in 200 has been replaced by that of another row."""
    for dataset in datasets or SAMPLES:
        (rows, epochs), random = SAMPLES[dataset], np.random.default_rng(0)
        images, truth = load_arrays(lake / "published" / dataset, split="train")
        chosen = random.permutation(len(images))[:rows]
        images, truth = images[chosen], truth[chosen]
        given = np.where(np.arange(rows) % 200, truth, random.permutation(truth))
        folder = lake / "planted" / dataset
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(folder / "a.npz", X=~images if dataset == "hasy" else images, y=given)
        source = {"path": "a.npz", "format": "arrays", "ink": "light"}
        Bench(folder).configure({"a": source}, {"mine": {"sources": "a", "size": images.shape[1]}})
        for command in ("build", f"train mine --model best --epochs {epochs}", "audit"):
            measure(folder, "hasy-lake", *command.split())
        suspects = pd.concat(map(pd.read_parquet, folder.glob("lake/reports/audits/mine/suspects-*"))).sort_values(
            "rank"
        )
        is_wrong = given != truth
        hits = is_wrong[[int(id.rpartition("/")[2]) for id in suspects["id"]]]
        count, doubted = is_wrong.sum(), (suspects["doubt"] >= 2 / 3).sum()
        found = (f"{hits[:length].sum()} in the first {length}" for length in (count, doubted, len(hits)))
        print(f"{dataset}: of {count} planted, {', '.join(found)}; {doubted} are doubted", flush=True)


def judge(lake: Path, model: str) -> None:
    """Print the processor time and the memory of HASY's audit without a model, and then with one."""
    if any((lake / "models").glob("*")):
        raise SystemExit("Use a lake without models, since the audit would take its best.")
    for options in ([], ["--model", Path(model).absolute()]):
        for made in ("reports/audits/hasy", "guesses/hasy"):
            shutil.rmtree(lake / made, ignore_errors=True)
        taken = measure(lake.parent, "hasy-lake", "audit", "hasy", "--lake", lake, *options, memory=True)
        memory = f"{taken.driver_mb:.0f} MB on the driver, {taken.worker_mb:.0f} MB in a worker"
        print(f"{taken.output}\n{taken.processor_seconds:.0f} processor seconds, {memory}", flush=True)


def scale(lake: Path) -> None:
    """Time the audit on HASY and on ten times that. The further copies are distorted, so that none is a duplicate."""
    images, labels = load_arrays(lake / "published/hasy", split="train+test")
    parts = [(~images, labels)]
    for seed in range(9):
        parts.append((~images, labels))
        for again in range(3):
            distort(parts[-1][0], 0, np.random.default_rng([seed, again]))
    for count in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            audited(Path(folder), parts[:count])


if __name__ == "__main__":
    benchmarks = {"planted": planted, "labels": labels, "judge": judge, "scale": scale}
    benchmarks[sys.argv[2]](Path(sys.argv[1]).absolute(), *sys.argv[3:])
