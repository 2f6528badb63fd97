import shutil
import signal
import subprocess
import sys
import time
from importlib.metadata import version

import numpy as np
import psutil
import pytest

from tests.support.files import idx, noise, put
from tests.support.running import Bench, environment, shell, tree

LAYERS = ("raw", "normalized", "splits", "published")


def test_apache_spark_writes_the_bytes_of_the_embedded_engine(built, tmp_path, apache_spark):
    apache_spark(built.build, "--lake", tmp_path)
    assert all(tree(tmp_path / layer) == tree(built.folder / "lake" / layer) for layer in LAYERS)


def test_apache_spark_audits_as_the_embedded_engine_does(flawed, tmp_path, apache_spark):
    lake = shutil.copytree(
        flawed.folder / "lake", tmp_path / "lake", ignore=shutil.ignore_patterns("reports", "guesses")
    )
    apache_spark(flawed.run, "audit", "--lake", lake)
    assert all(tree(lake / layer) == tree(flawed.folder / "lake" / layer) for layer in ("guesses", "reports/audits"))


def test_a_spark_connect_server_writes_them_too(built, tmp_path):
    code = (
        "from pysail.spark import SparkConnectServer as S; s = S(); s.start(); print(s.listening_address[1]); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-uc", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        master = f"sc://127.0.0.1:{server.stdout.readline().strip()}"
        shell(built.folder, "hasy-lake", "build", "hasy", "--lake", tmp_path, MASTER=master)
    assert tree(tmp_path / "published/hasy") == tree(built.published("hasy"))
    output = shell(built.folder, "hasy-lake", "build", "wide", "--master", master, "--lake", tmp_path, status=1)
    assert "no Spark Connect server answers" in output


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_build_says_one_line_and_leaves_no_process(tmp_path, sent):
    put(tmp_path, {"a/images-idx3-ubyte": idx(noise(4000)), "a/labels-idx1-ubyte": idx(np.arange(4000) % 2)})
    Bench(tmp_path).configure(
        {"a": {"path": "a", "format": "idx", "ink": "light"}}, {"a": {"sources": "a", "size": 256}}
    )
    options = {"cwd": tmp_path, "env": environment(), "stderr": subprocess.PIPE, "text": True}
    # The engine's threads abort Python's teardown only now and then. This exit handler does so every time.
    code = "import atexit, os; atexit.register(os.abort); from hasy_lake.cli.main import app; app()"
    # A shell starts its background jobs with this signal ignored.
    build = psutil.Popen(
        [sys.executable, "-c", code, "build"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )
    next(line for line in build.stderr if line.startswith("split"))
    time.sleep(0.3)
    workers = build.children(recursive=True)
    build.send_signal(sent)
    rest = build.stderr.read()  # It ends when no process holds it any longer.
    assert workers and not (tmp_path / "lake/published/a/manifest.json").exists()
    assert (build.wait(), rest) == (
        (130, "Interrupted. What had finished is kept.\n") if sent == signal.SIGINT else (-sent, "")
    )


def test_help_and_an_idle_build_import_no_engine(built):
    code = "import atexit, sys; atexit.register(lambda: print(sorted({%s} & set(sys.modules))))\n"
    code += "from hasy_lake.cli.main import app; app()"
    assert shell(built.folder, sys.executable, "-c", code % "'pyspark', 'pandas', 'unrar'", "build").endswith("[]\n")
    output = shell(built.folder, sys.executable, "-c", code % "'pyarrow', 'rich'", "push", "--help")
    assert output.endswith("[]\n") and "<bool>" not in output
    assert shell(built.folder, "hasy-lake", "--version") == f"hasy-lake {version('hasy-lake')}\n"


def test_the_line_that_a_build_prints_for_s3_loads_the_dataset_when_pasted(bench, s3, monkeypatch):
    put(bench.folder, {"a/images-idx3-ubyte": idx(noise(10)), "a/labels-idx1-ubyte": idx(np.arange(10) % 2)})
    bench.configure({"a": {"path": "a", "format": "idx", "ink": "light"}})
    line = bench.build("--lake", s3.uri("lake")).splitlines()[-1].strip()
    assert f"http://127.0.0.1:{s3.port}" in line
    # An unfinished build leaves shards beside those that count, and a deletion leaves a marker for their folder.
    path, shard = next(file for file in s3.tree("lake/published/mine").items() if file[0].endswith(".parquet"))
    s3.put(f"lake/published/mine/{path.rpartition('-')[0]}-{'0' * 16}.parquet", shard)
    s3.put(f"lake/published/mine/{path.rpartition('/')[0]}/", b"")
    s3.put("lake/published/mine/", b"")
    monkeypatch.setattr("tempfile.tempdir", str(bench.folder))
    exec(line, names := {})
    assert sum(map(len, names["data"].values())) == 10
