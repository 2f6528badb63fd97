"""`hasy-lake predict` on one image from a cold start, in a process in which Keras and TensorFlow cannot be imported.

python -m benchmarks.predicting MODEL IMAGE
"""

import resource
import statistics
import sys
from pathlib import Path

from benchmarks.measuring import measure

RUNS = 7
COMMAND = "import sys; sys.modules.update(keras=None, tensorflow=None); from hasy_lake.cli.main import app; app()"


def processor_seconds() -> float:
    """Return the processor time of all the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(model: str, image: str) -> None:
    times = []
    for _ in range(RUNS):
        before = processor_seconds()
        result = measure(Path.cwd(), sys.executable, "-c", COMMAND, "predict", model, image)
        times.append((result.seconds, processor_seconds() - before))
    seconds, processor = map(statistics.median, zip(*times, strict=True))
    print(f"{result.output}The median of {RUNS} runs: {seconds:.2f} s, and {processor:.2f} s of processor time.")


if __name__ == "__main__":
    main(*sys.argv[1:])
