"""Time and memory of a whole command, with every process that it starts."""

import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.support.running import environment

# No benchmark may leave this machine.
OFFLINE = {
    "HF_HUB_OFFLINE": "1",
    "SPARK_LOCAL_IP": "127.0.0.1",
    "DVC_NO_ANALYTICS": "1",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
ENGINES = {"embedded": "", "apache": "local[2]"}
"""The value of the variable MASTER that picks each engine."""


@dataclass
class Measure:
    """The time, the peaks of memory and the output of one command."""

    seconds: float
    peak_mb: float
    """The largest sum, over the process tree, of proportional set sizes: a shared page counts once."""
    driver_mb: float
    jvm_mb: float
    worker_mb: float
    """The largest of the Python processes that run tasks."""
    output: str
    processor_seconds: float
    """The processor time of the whole process tree, which is known only if memory was sampled."""


def measure(folder: Path, *command: object, memory: bool = False, **variables: str) -> Measure:
    """Run a command in `folder`, with these environment variables, and exit if it fails.

    Sampling memory takes processor time, so it is done only with `memory`.
    """
    peaks = {"all": 0, "driver": 0, "jvm": 0, "worker": 0}
    processor_seconds = {}
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)), cwd=folder, env=environment(**OFFLINE | variables), stdout=log, stderr=log
        )
        while True:
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.5 if memory else None)
                break
            with suppress(psutil.Error):
                sizes = {child: child.memory_full_info().pss for child in [process, *process.children(recursive=True)]}
                processor_seconds |= {child.pid: sum(child.cpu_times()[:2]) for child in sizes}
                jvm = sum(size for child, size in sizes.items() if child.name() == "java")
                now = {"all": sum(sizes.values()), "driver": sizes[process], "jvm": jvm}
                workers = (size for child, size in sizes.items() if child != process and child.name() != "java")
                now["worker"] = max(workers, default=0)
                peaks = {name: max(peaks[name], now[name]) for name in peaks}
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if process.returncode:
        raise SystemExit(output)
    return Measure(seconds, *(peak / 1e6 for peak in peaks.values()), output, sum(processor_seconds.values()))
