"""The memory of MNIST's build, audit and map as the images grow.

python -m benchmarks.memory MNIST_FOLDER [--master URL]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import measure
from tests.support.running import Bench

if __name__ == "__main__":
    for size in (224, 512):
        with tempfile.TemporaryDirectory() as folder:
            sources = {"mnist": {"path": str(Path(sys.argv[1]).absolute())}}
            Bench(Path(folder)).configure(sources, {"mnist": {"sources": ["mnist"], "size": size}})
            for command in (["build", *sys.argv[2:]], ["audit", *sys.argv[2:]], ["embed", "mnist", "--sample", "300"]):
                taken = measure(Path(folder), "hasy-lake", *command, memory=True)
                memory = (
                    f"a worker {taken.worker_mb:.0f} MB, the driver {taken.driver_mb:.0f}, in all {taken.peak_mb:.0f}"
                )
                print(f"size {size}, {command[0]}: {taken.seconds:.0f} s; {memory}", flush=True)
