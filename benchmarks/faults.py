"""Real faults in real processes. After each, the dataset is wholly old or new, and a rerun gives undisturbed bytes.

python -m benchmarks.faults [kills] [interrupts] [worker] [task] [disk] [second]

They run on the embedded engine, or on the one that MASTER names. `worker` and `task` are Apache Spark's.
`disk` mounts a small tmpfs, and so needs root.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import datasets
import numpy as np
import psutil

from benchmarks.measuring import OFFLINE, measure
from scripts.local_cluster import cluster
from tests.support.files import idx, noise, put
from tests.support.running import Bench, environment, shell, tree

BUILD, REPRO = ("hasy-lake", "build"), ("dvc", "repro", "publish@mine")
KILLS = {BUILD: 14, REPRO: 6}
"""How many times each command is killed."""
LAYERS = ("raw", "normalized", "splits", "published", "stamps")
# Python runs this at its start. A task's first attempt then fails after it has written its shard.
FAILING_TASKS = """
import sys
if "hasy_lake.engine.daemon" in sys.orig_argv:
    import pyarrow.parquet, os
    replace = os.replace
    def failing(draft, target):
        from pyspark import TaskContext
        replace(draft, target)
        if TaskContext.get().attemptNumber() == 0:
            raise RuntimeError("planted")
    os.replace = failing
"""


class Trial:
    """A DVC workspace that holds an old version, and a changed source from which the new one is due."""

    def __init__(self, scratch: Path) -> None:
        self.start, self.folder = scratch / "start", scratch / "work"
        shell(scratch, "hasy-lake", "init", self.folder)
        Bench(self.folder).configure({"a": {"path": "a", "format": "idx", "ink": "light"}}, lake="lake")
        self._source(seed=1)
        measure(self.folder, *REPRO)
        self.versions = {self.loaded(): "old"}
        self._source(seed=2)
        shutil.copytree(self.folder, self.start)
        self.seconds = {}
        for command in KILLS:
            self.reset()
            self.seconds[command] = measure(self.folder, *command).seconds
        self.versions[self.loaded()] = "new"
        self.undisturbed = self.lake()

    def _source(self, seed: int) -> None:
        images, labels = noise(12_000, seed=seed), np.arange(12_000) % 10
        put(self.folder, {"a/images-idx3-ubyte": idx(images), "a/labels-idx1-ubyte": idx(labels)})

    def reset(self) -> None:
        """Put the workspace back to the old version, with the new one due."""
        shutil.rmtree(self.folder)
        shutil.copytree(self.start, self.folder)

    def lake(self) -> list[dict[str, bytes]]:
        """Return the bytes of every file in the lake's tables."""
        return [tree(self.folder / "lake" / layer) for layer in LAYERS]

    def loaded(self) -> int:
        """Load the published dataset with `datasets`, and return a hash that tells its versions apart."""
        with tempfile.TemporaryDirectory() as cache:
            splits = Bench(self.folder).load(cache_dir=cache)
            return hash(tuple(tuple(rows.data["duplicate_group"].to_pylist()) for rows in splits.values()))

    def begin(self, *command: str, **variables: str) -> psutil.Popen:
        """Start a command in the workspace, in a process group of its own."""
        settings = {"cwd": self.folder, "env": environment(**OFFLINE | variables), "text": True}
        # A shell starts its background jobs with this signal ignored.
        settings |= {"process_group": 0, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **settings)

    def wait_for(self, step: str, process: psutil.Popen) -> None:
        """Wait until the process reports this step."""
        next(line for line in process.stdout if line.startswith(step))

    def judge(self, fault: str, command: tuple[str, ...] = BUILD) -> None:
        """After a fault, check that the dataset loads as one version and that a rerun gives the undisturbed bytes."""
        version = self.versions[self.loaded()]
        measure(self.folder, *command)
        assert self.lake() == self.undisturbed, fault
        print(f"{fault}: loads as {version}; the rerun is undisturbed", flush=True)


def kill(*processes: psutil.Process) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def cause(output: str) -> str:
    """Return the cause that a failed command printed, which must have come without a traceback."""
    assert "Traceback" not in output, output
    return next(line for line in output.splitlines() if line.startswith("cause:")).removeprefix("cause:").strip()


def kills(trial: Trial) -> None:
    """Kill a build and a `dvc repro` at moments that are spread over their runs."""
    draw = random.Random(0)
    for command, count in KILLS.items():
        for part in range(count):
            # One moment in each equal part of the run, leaving out a build's first half, which writes little.
            share = (part + draw.random()) / count
            while True:
                moment = trial.seconds[command] * (share if command == REPRO else (1 + share) / 2)
                trial.reset()
                start, process = time.perf_counter(), trial.begin(*command)
                try:
                    process.wait(moment)
                except psutil.TimeoutExpired:
                    break
                trial.seconds[command] = time.perf_counter() - start  # It was quicker this time, and is aimed at again.
            # A build's workers and JVM are left to notice by themselves. DVC's stage is the driver, and dies too.
            kill(process, *(process.children(recursive=True) if command == REPRO else []))
            process.wait()
            trial.judge(f"{' '.join(command)} killed at {moment:.1f} s", command)


def interrupts(trial: Trial) -> None:
    """Send Ctrl-C to a build's whole process group, as a terminal does, at several moments."""
    for share in (0.3, 0.5, 0.7, 0.85):
        trial.reset()
        process = trial.begin(*BUILD)
        time.sleep(trial.seconds[BUILD] * share)
        os.killpg(process.pid, signal.SIGINT)
        start, lines = time.perf_counter(), process.communicate()[0].splitlines()
        said = [line for line in lines if not line.endswith((" s", "up to date"))]
        trial.judge(f"Ctrl-C at {share:.0%} ended it in {time.perf_counter() - start:.1f} s with {said}")


def worker(trial: Trial) -> None:
    """Kill one of a cluster's two workers during a build."""
    with tempfile.TemporaryDirectory() as logs, cluster(Path(logs), 2, 1, "1g") as (url, workers):
        process = trial.begin(*BUILD, "--master", url, PYSPARK_PYTHON=sys.executable)
        trial.wait_for("normalize", process)
        time.sleep(1.5)
        victim = psutil.Process(workers[0].pid)
        kill(victim, *victim.children(recursive=True))
        assert process.wait() == 0 and trial.lake() == trial.undisturbed
        assert "Lost executor" in (trial.folder / "lake/.work/spark.log").read_text()
    trial.judge("a worker killed, and the build went on")


def task(trial: Trial) -> None:
    """Make every task that writes a shard fail once, with Spark's retries and without them."""
    hook = str(put(trial.folder.parent / "hook", {"sitecustomize.py": FAILING_TASKS.encode()}))
    hook = os.pathsep.join([hook, str(Path(__file__).parents[1])])
    measure(trial.folder, *BUILD, "--master", "local[2,2]", PYTHONPATH=hook)
    assert trial.lake() == trial.undisturbed and "planted" in (trial.folder / "lake/.work/spark.log").read_text()
    trial.judge("every writing task failed once, and was retried")
    for command in KILLS:
        trial.reset()
        output = trial.begin(*command, PYTHONPATH=hook, MASTER="local[2]").communicate()[0]
        trial.judge(f"{' '.join(command)}, a task failed with no retry ({cause(output)})", command)


def disk(trial: Trial) -> None:
    """Let the disk fill while the new version is published."""
    for command in KILLS:
        trial.reset()
        folder = trial.folder / "lake/published/mine"
        files = tree(folder)
        size = sum(map(len, files.values())) * 19 // 10
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder], check=True)
        try:
            put(folder, files)
            output = trial.begin(*command).communicate()[0]
            subprocess.run(["mount", "-o", f"remount,size={size * 2}", folder], check=True)
            trial.judge(f"{' '.join(command)}, the disk filled ({cause(output)})", command)
        finally:
            subprocess.run(["umount", folder], check=True)


def second(trial: Trial) -> None:
    """Start a second writer while the first one holds the lock."""
    first = trial.begin(*BUILD)
    trial.wait_for("ingest", first)
    first.suspend()  # It holds the lock for as long as the others take.
    causes = [cause(trial.begin(*command).communicate()[0]) for command in KILLS]
    first.resume()
    assert first.wait() == 0
    trial.judge(f"a second build and a repro were refused ({', '.join(set(causes))})")


if __name__ == "__main__":
    os.environ.update(OFFLINE)
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    datasets.disable_progress_bars()
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Trial(Path(scratch))
        for fault in (worker, task, disk, second, interrupts, kills):
            if fault.__name__ in sys.argv[1:] or not sys.argv[1:]:
                prepared.reset()
                fault(prepared)
