"""All of HASY as NumPy arrays: `load_arrays` beside `datasets`. Each call runs in a new process, imports aside.

python -m benchmarks.arrays LAKE/published/hasy
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import measure

RUNS = 3
TIMED = "{setup}\nimport time; start = time.perf_counter()\n{call}\nprint(time.perf_counter() - start, len(images))"
OURS = {
    "setup": "from hasy_lake import load_arrays; import hasy_lake.releases.arrays, hasy_lake.releases.locate",
    "call": "images, labels = load_arrays(sys.argv[1], split='train+test')",
}
# `datasets` is timed from its finished cache, so its conversion of the Parquet does not count against it.
THEIRS = {
    "setup": "from datasets import load_dataset; data = load_dataset(sys.argv[1], split='train+test')",
    "call": "rows = data.select_columns(['image', 'label']).with_format('numpy')[:]; images = rows['image']",
}


def seconds(code: dict[str, str], folder: Path, cache: Path) -> float:
    """Run one way of loading in a new process, and return the time that its call took."""
    command = [sys.executable, "-c", "import sys\n" + TIMED.format(**code), folder]
    output = measure(folder, *command, HASY_LAKE_CACHE=str(cache), HF_HOME=str(cache)).output
    taken, rows = output.split()[-2:]
    assert rows == "168233", output
    return float(taken)


def main(published: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        alone = shutil.copytree(published, Path(scratch, "hasy"))
        caches = [Path(scratch, str(run)) for run in range(RUNS)]
        ways = {
            'with_format("numpy")': (THEIRS, alone),
            "load_arrays, first call": (OURS, alone),
            "load_arrays, repeat": (OURS, alone),
            "load_arrays, in the lake": (OURS, published),
        }
        times = {name: statistics.median(seconds(*way, cache) for cache in caches) for name, way in ways.items()}
    for name, taken in times.items():
        print(f"{name:<28}{taken:6.2f} s {next(iter(times.values())) / taken:6.1f} x")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
