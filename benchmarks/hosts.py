"""A cluster of hosts that share no disk: a master, two workers, a driver, and SeaweedFS as S3.

python -m benchmarks.hosts [plain] [speculation] [connect] [pause] [restart] [link]

It needs Linux, root, Java, iproute2, and SeaweedFS's `weed` on the PATH. The hosts are network namespaces with no route
out. They see the same installed programs, which must lie outside /tmp, and no data of each other's.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import traceback
import urllib.request
import venv
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from benchmarks.namespaces import Host, isolate, network
from scripts.local_cluster import SPARK_HOME
from tests.support.files import encoded, noise, put, tarred, zipped

MASTER = "spark://master:7077"
CONNECT = "sc://master:15002"
WORKERS = ("worker-1", "worker-2")
CHECKOUT = str(Path(__file__).parents[1])
BUCKET = "handwriting"
ROWS_OF_A_SOURCE = 1500
OUTAGE_SECONDS = 30
LAYERS = ("raw/", "normalized/", "splits/", "published/", "stamps/")
QUERY = (
    "select m.split, m.label_name, count(*) as n, max(sha2(m.image.bytes, 256)) as image "
    "from mine m join raw_a a using (id) group by 1, 2 order by 1, 2"
)
# Spark would wait two minutes for a silent host, and then try three times more.
SETTINGS = {"spark.network.timeout": "60s", "spark.shuffle.io.maxRetries": "1", "spark.sql.shuffle.partitions": "4"}
# With these, nearly every task that runs while a core is free gets a second attempt beside it.
SPECULATION = {
    "spark.speculation": "true",
    "spark.speculation.multiplier": "0.1",
    "spark.speculation.quantile": "0.1",
    "spark.speculation.efficiency.enabled": "false",
    "spark.speculation.task.duration.threshold": "100ms",
    "spark.eventLog.enabled": "true",
    "spark.eventLog.dir": "/tmp/events",
    "spark.eventLog.compress": "false",
}
ENVIRONMENT = {
    "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "SPARK_HOME": str(SPARK_HOME),
    "SPARK_CONF_DIR": "/tmp/conf",
    "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
    "JDK_JAVA_OPTIONS": f'"@{files("hasy_lake.engine") / "jvm.options"}"',
    "PYSPARK_PYTHON": "/tmp/python/bin/python",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "HF_HUB_OFFLINE": "1",
    **{name: value for name, value in os.environ.items() if name == "JAVA_HOME"},
}
# A notebook has a session of its own, with Spark's usual settings. It prints a join's plan, and a slow step's progress.
NOTEBOOK = """
import logging, sys, time
from pyspark.sql import SparkSession
import hasy_lake
from hasy_lake.engine import progress, session, tasks

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
lake = hasy_lake.open_lake(sys.argv[2], spark=spark)
lake.sql(sys.argv[3]).explain()
progress.log.setLevel(logging.DEBUG)
progress.log.addHandler(logging.StreamHandler())
with session.Engine(lake._lake, session=spark) as engine, progress.reporting("sleep"):
    tasks.arrays(engine.spark, range(6), lambda number: time.sleep(2) or number)
"""
Files = dict[str, bytes]


def uri(path: str) -> str:
    return f"s3://{BUCKET}/{path}?endpoint_override=store:8333&scheme=http&region=us-east-1"


def wait_until(what: str, is_so: Callable[[], object], seconds: int = 300) -> None:
    """Wait for a condition, which may raise an error for as long as a service is not up."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, BotoCoreError, ClientError):
            if is_so():
                return
        time.sleep(0.05)
    raise TimeoutError(f"Waited for {seconds} s until {what}.")


def part(lake: Files, *folders: str) -> Files:
    return {path: data for path, data in lake.items() if path.startswith(folders)}


def require_same(found: Files, expected: Files) -> None:
    differing = [path for path in found | expected if found.get(path) != expected.get(path)]
    assert expected and not differing, differing


class Cluster:
    """The running hosts, and what the embedded engine makes of an old and a new version of the sources."""

    def __init__(self, weed: str) -> None:
        self.hosts = network(["store", "master", "driver", *WORKERS], ENVIRONMENT)
        self.driver = self.hosts["driver"]
        for host in self.hosts.values():
            self.configure(host, {})
        self._start_spark()
        shutil.copy(weed, self.hosts["store"].disk / "weed")
        self.s3 = boto3.client("s3", endpoint_url="http://store:8333")
        self.start_store()
        self._put_sources("old", seed=1)
        self._put_sources("new", seed=2)
        self.run("build", "--lake", "old", "--params", "old.yaml")
        for command in (["build"], ["audit"], ["sql", QUERY, "--out", "embedded.csv"]):
            self.run(*command, "--lake", "new", "--params", "new.yaml")
        self.old, self.new = part(self._on_driver("old"), *LAYERS), self._on_driver("new")
        assert part(self.old, "published/") != part(self.new, "published/")

    def configure(self, host: Host, settings: dict[str, str]) -> None:
        lines = (f"{key} {value}\n" for key, value in (SETTINGS | settings).items())
        put(host.disk, {"conf/spark-defaults.conf": "".join(lines)})

    def _start_spark(self) -> None:
        spark_class = SPARK_HOME / "bin/spark-class"
        self.hosts["master"].start("master.log", spark_class, "org.apache.spark.deploy.master.Master")
        for host in (self.hosts[name] for name in ("master", *WORKERS)):
            # This Python has the libraries, but not hasy-lake: a .pth file is not searched for further ones.
            venv.create(host.disk / "python", symlinks=True)
            site = next(host.disk.glob("python/lib/*/site-packages"))
            (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
            if host.name in WORKERS:
                options = ["--cores", 1, "--memory", "1g", "--work-dir", "/tmp/work", MASTER]
                host.start("worker.log", spark_class, "org.apache.spark.deploy.worker.Worker", *options)

    def start_store(self) -> None:
        options = ["-s3", "-ip=store", "-dir=/tmp", "-master.volumeSizeLimitMB=64", "-master.telemetry=false"]
        self.store = self.hosts["store"].start("store.log", "/tmp/weed", "server", *options, "-volume.max=100")

        def takes_files() -> object:
            if not self.s3.list_buckets()["Buckets"]:
                self.s3.create_bucket(Bucket=BUCKET)
            return self.s3.put_object(Bucket=BUCKET, Key="ready", Body=bytes(1 << 16))

        wait_until("the store takes files", takes_files)

    def _put_sources(self, version: str, seed: int) -> None:
        """Put three archives of images on S3, and give the driver a params file for them."""
        sources = {}
        for number, (name, pack) in enumerate({"a.zip": zipped, "b.tar": tarred, "c.zip": zipped}.items()):
            images = noise(ROWS_OF_A_SOURCE, seed=10 * seed + number)
            images[-20:] = images[:20]  # The audit then has duplicates to find.
            archive = pack({f"{row % 10}/{row}.png": encoded(image) for row, image in enumerate(images)})
            self.s3.put_object(Bucket=BUCKET, Key=f"{version}/{name}", Body=archive)
            sources[name[0]] = {"path": uri(f"{version}/{name}"), "format": "images", "ink": "light"}
        params = {"sources": sources, "datasets": {"mine": {"sources": list(sources), "size": 64}}}
        put(self.driver.disk, {f"{version}.yaml": json.dumps(params)})

    def _on_driver(self, lake: str) -> Files:
        folder = self.driver.disk / lake
        return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}

    def on_s3(self, lake: str) -> Files:
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=BUCKET, Prefix=f"{lake}/")
        keys = [entry["Key"] for page in pages for entry in page.get("Contents", []) if entry["Key"][-1] != "/"]
        return {key.partition("/")[2]: self.s3.get_object(Bucket=BUCKET, Key=key)["Body"].read() for key in keys}

    def begin(self, *arguments: str) -> subprocess.Popen[bytes]:
        """Start a hasy-lake command on the driver."""
        return self.driver.start("command.log", "hasy-lake", *arguments, PYTHONPATH=CHECKOUT)

    @property
    def output(self) -> str:
        """What the driver's latest command has printed so far."""
        return (self.driver.disk / "command.log").read_text()

    def run(self, *arguments: str) -> None:
        assert self.begin(*arguments).wait(900) == 0, self.output

    def run_python(self, code: str, *arguments: str) -> None:
        program = self.driver.start("command.log", "python", "-c", code, *arguments, PYTHONPATH=CHECKOUT)
        assert program.wait(900) == 0, self.output

    def options(self, lake: str, master: str = MASTER) -> list[str]:
        """Return the options of a command on the cluster, for the new version in this lake on S3."""
        if master == MASTER:  # A Connect server holds the cores for as long as it runs.
            self.wait_for_workers()
        return ["--lake", uri(lake), "--params", "new.yaml", "--master", master]

    def wait_for_workers(self) -> None:
        wait_until("both workers are free", lambda: self._free_cores() == len(WORKERS))

    def _free_cores(self) -> int:
        with urllib.request.urlopen("http://master:8080/json/", timeout=10) as answer:
            return sum(worker["coresfree"] for worker in json.load(answer)["workers"] if worker["state"] == "ALIVE")

    def tasks(self, worker: str, state: str = "Finished") -> int:
        """Count the tasks that a worker's executors have logged as `Running` or `Finished`."""
        return sum(log.read_text().count(f"{state} task") for log in self.hosts[worker].disk.glob("work/*/*/stderr"))

    def begin_rebuild(self, lake: str) -> subprocess.Popen[bytes]:
        """Put the old version into a lake on S3, and start to build the new one over it."""
        for path, data in self.old.items():
            self.s3.put_object(Bucket=BUCKET, Key=f"{lake}/{path}", Body=data)
        return self.begin("build", *self.options(lake))

    def wait_for_task(self, build: subprocess.Popen[bytes], after: str, worker: str = WORKERS[0]) -> None:
        """Wait until the build has finished the step `after`, and the worker has then started a task."""
        wait_until(f"{after} has run", lambda: f"\n{after} " in self.output or build.poll() is not None)
        started = self.tasks(worker, "Running")
        wait_until("a task starts", lambda: self.tasks(worker, "Running") > started or build.poll() is not None)
        assert build.poll() is None, f"The build ended before the fault:\n{self.output}"

    def judge(self, build: subprocess.Popen[bytes], lake: str) -> str:
        """Check that a build ends with the right bytes, or with a clear error and the old version whole. Say which."""
        if build.wait(900) == 0:
            outcome = "the build went on, and wrote the embedded engine's bytes"
        else:
            assert "Traceback" not in self.output and "cause:" in self.output, self.output
            published = part(self.old, "published/")
            require_same({path: data for path, data in self.on_s3(lake).items() if path in published}, published)
            message = self.output.partition("hasy-lake failed")[2]
            outcome = f"the build failed with the old version whole, and a rerun wrote the right bytes{message}"
            self.run("build", *self.options(lake))
        require_same(part(self.on_s3(lake), *LAYERS), part(self.new, *LAYERS))
        return outcome

    def build_audit_and_query(self, lake: str, master: str) -> str:
        before = [self.tasks(worker) for worker in WORKERS]
        self.run("build", *self.options(lake, master))
        loading = self.output.splitlines()[-1].strip() + "; print(sum(map(len, data.values())))"
        self.run_python(loading)
        assert self.output.split()[-1] == str(3 * ROWS_OF_A_SOURCE), self.output
        self.run("audit", *self.options(lake, master))
        require_same(part(self.on_s3(lake), *LAYERS, "reports/audits/"), part(self.new, *LAYERS, "reports/audits/"))
        self.run("sql", QUERY, "--out", f"{lake}.csv", *self.options(lake, master))
        answer, expected = ((self.driver.disk / f"{name}.csv").read_bytes() for name in (lake, "embedded"))
        assert answer == expected and len(answer.splitlines()) > 10, answer
        counts = [self.tasks(worker) - earlier for worker, earlier in zip(WORKERS, before, strict=True)]
        assert all(counts)
        return f"build, audit and query gave the embedded engine's bytes; the workers ran {counts} tasks"


def plain(cluster: Cluster) -> str:
    """Build an empty lake, load it by the line that the build prints, audit it and query it."""
    return cluster.build_audit_and_query("plain", MASTER)


def speculation(cluster: Cluster) -> str:
    """Let both workers run the same tasks at once."""
    (events := cluster.driver.disk / "events").mkdir()
    cluster.configure(cluster.driver, SPECULATION)
    try:
        outcome = cluster.judge(cluster.begin_rebuild("speculation"), "speculation")
    finally:
        cluster.configure(cluster.driver, {})
    lines = [line for file in events.rglob("events_*") for line in file.read_text().splitlines()]
    repeated = sum("SparkListenerTaskStart" in line and '"Speculative":true' in line for line in lines)
    assert repeated
    return f"{repeated} tasks got a second attempt beside the first; {outcome}"


def connect(cluster: Cluster) -> str:
    """Build, audit and query through Apache Spark's own Connect server, which runs on the master's host."""
    host, program = cluster.hosts["master"], "org.apache.spark.sql.connect.service.SparkConnectServer"
    server = host.start("connect.log", SPARK_HOME / "bin/spark-submit", "--master", MASTER, "--class", program)
    try:
        wait_until("the server is up", lambda: "server started" in (host.disk / "connect.log").read_text())
        outcome = cluster.build_audit_and_query("connect", CONNECT)
        cluster.run_python(NOTEBOOK, CONNECT, uri("connect"), QUERY)
        assert "Join" in cluster.output and "Broadcast" not in cluster.output, cluster.output
        assert " of 6 tasks" in cluster.output, cluster.output
        return outcome
    finally:
        server.terminate()
        server.wait()


def pause(cluster: Cluster) -> str:
    """Freeze the store while the dataset is published, so that requests get no answer."""
    build = cluster.begin_rebuild("pause")
    cluster.wait_for_task(build, after="split")
    cluster.store.send_signal(signal.SIGSTOP)
    time.sleep(OUTAGE_SECONDS)
    cluster.store.send_signal(signal.SIGCONT)
    return cluster.judge(build, "pause")


def restart(cluster: Cluster) -> str:
    """Kill the store while the dataset is published, so that connections are refused, and start it again later."""
    build = cluster.begin_rebuild("restart")
    cluster.wait_for_task(build, after="split")
    cluster.store.kill()
    cluster.store.wait()
    time.sleep(OUTAGE_SECONDS)
    cluster.start_store()
    return cluster.judge(build, "restart")


def link(cluster: Cluster) -> str:
    """Cut a worker's link while it runs a task, and connect it again only after the build has ended."""
    build = cluster.begin_rebuild("link")
    cluster.wait_for_task(build, after="split")
    cluster.hosts[WORKERS[0]].set_link("down")
    try:
        build.wait(900)
    finally:
        cluster.hosts[WORKERS[0]].set_link("up")
    logs = cluster.driver.disk.glob("hasy-lake-*/spark.log")
    assert any(f"on {cluster.hosts[WORKERS[0]].address}" in line for log in logs for line in _lost_executors(log))
    cluster.wait_for_workers()  # When the worker comes back, its old task might yet write a shard.
    return cluster.judge(build, "link")


def _lost_executors(log: Path) -> list[str]:
    return [line for line in log.read_text().splitlines() if "Lost executor" in line]


def main() -> None:
    trials = {trial.__name__: trial for trial in (plain, speculation, connect, pause, restart, link)}
    if not (weed := shutil.which("weed")) or os.geteuid() or set(sys.argv[1:]) - trials.keys():
        sys.exit(__doc__)
    isolate()
    os.environ.clear()  # A proxy or a profile of the user's has no place here.
    os.environ.update(ENVIRONMENT, HOME="/nonexistent")
    cluster, failed = Cluster(weed), []
    for name in sys.argv[1:] or trials:
        start = time.monotonic()
        try:
            outcome = trials[name](cluster)
        except (AssertionError, TimeoutError, subprocess.TimeoutExpired):
            failed.append(name)
            outcome = f"FAILED\n{traceback.format_exc()}"
        print(f"{name} ({time.monotonic() - start:.0f} s): {outcome}", flush=True)
    sys.exit(f"These trials failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
