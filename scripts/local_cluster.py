"""A standalone Spark master and its workers on 127.0.0.1, from the pyspark package. Ctrl-C stops them.

python scripts/local_cluster.py [--workers 2] [--cores 1] [--memory 1g]
"""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import typer

SPARK_HOME = Path(str(files("pyspark")))
STARTUP_SECONDS = 120


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def cluster(folder: Path, workers: int, cores: int, memory: str) -> Iterator[tuple[str, list[subprocess.Popen[bytes]]]]:
    """Run a cluster for the length of the block, and yield the master's URL and the workers' processes.

    The logs go to `folder`.
    """
    port = free_port()
    url = f"spark://127.0.0.1:{port}"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        "SPARK_DAEMON_JAVA_OPTS": "-XX:TieredStopAtLevel=1",
    }
    processes = []

    def start(name: str, kind: str, *arguments: object) -> None:
        command = [SPARK_HOME / "bin/spark-class", f"org.apache.spark.deploy.{kind}", "--host", "127.0.0.1"]
        words = list(map(str, [*command, "--webui-port", free_port(), *arguments]))
        with (folder / f"{name}.log").open("wb") as log:
            processes.append(subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log))

    try:
        start("master", "master.Master", "--port", port)
        for name in (f"worker-{number}" for number in range(workers)):
            start(name, "worker.Worker", "--cores", cores, "--memory", memory, "--work-dir", folder / name, url)
        deadline = time.monotonic() + STARTUP_SECONDS
        while (log := (folder / "master.log").read_text()).count("Registering worker") < workers:
            if time.monotonic() > deadline or any(process.poll() is not None for process in processes):
                sys.exit(f"The cluster did not start. The master's log:\n{log}")
            time.sleep(0.2)
        yield url, processes[1:]
    finally:
        for process in reversed(processes):
            process.terminate()
        for process in processes:
            process.wait()


def main(workers: int = 2, cores: int = 1, memory: str = "1g") -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, cluster(Path(folder), workers, cores, memory) as (url, _):
        print(f"export MASTER={url} PYSPARK_PYTHON={sys.executable}  # logs: {folder}", flush=True)
        signal.pause()


if __name__ == "__main__":
    typer.run(main)
