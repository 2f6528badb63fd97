"""Whole commands on both engines, HASY's build beside its peers, and the same bytes on a cluster and S3.

python -m benchmarks.build DATA [speed] [asking] [pen] [peers] [sameness]

DATA is a folder of the released files, with a params.yaml that has `hasy`, `urdu` and `mnist-mix`.
"""

import statistics
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.measuring import ENGINES, measure
from hasy_lake.params import load_params
from scripts.local_cluster import cluster
from tests.support.running import Bench, tree
from tests.support.s3 import serving_s3

RUNS = 3
ROOT = Path(__file__).parents[1]


def peer(name: str, archive: Path) -> float:
    """Time one of the ways in `benchmarks.peers` on the HASY archive."""
    with tempfile.TemporaryDirectory() as folder:
        taken = measure(ROOT, sys.executable, "-m", "benchmarks.peers", name, archive, folder, HF_HOME=f"{folder}/hf")
        assert len(pq.read_table(f"{folder}/out.parquet")) == 168_233
    return taken.seconds


def show(way: str, *seconds: float, note: str = "") -> None:
    """Print the median of these times, and then each of them."""
    print(f"{way:<36}{statistics.median(seconds):7.2f} s  {[round(each, 2) for each in seconds]} {note}", flush=True)


def speed(data: Path, folder: Path) -> None:
    """Time the builds of HASY and Urdu, a build with nothing to do and the demo, on each engine."""
    paths = {name: str(data / source.path) for name, source in load_params(data / "params.yaml").sources.items()}
    Bench(folder).configure(
        {n: {"path": paths[n]} for n in ("hasy", "urdu")}, {n: {"sources": n} for n in ("hasy", "urdu")}
    )
    for engine, master in ENGINES.items():

        def seconds(*command: str, master: str = master) -> float:
            return measure(folder, "hasy-lake", *command, MASTER=master).seconds

        # The two take turns, so that a slow minute of the machine costs both alike.
        lakes = [f"{engine}-{run}" for run in range(RUNS)]
        pairs = [(seconds("build", "hasy", "--lake", lake), peer("script", Path(paths["hasy"]))) for lake in lakes]
        ours, script = zip(*pairs, strict=True)
        show(f"{engine}: hasy", *ours, note=f"{statistics.median(ours) / statistics.median(script):.2f} of the script")
        show("the script", *script)
        show(f"{engine}: urdu", *(seconds("build", "urdu", "--lake", lake) for lake in lakes))
        show(f"{engine}: nothing changed", *(seconds("build", "hasy", "--lake", lake) for lake in lakes))
        show(f"{engine}: demo", seconds("demo", f"demo-{engine}"))
    show("--help", *(measure(folder, "hasy-lake", "--help").seconds for _ in range(RUNS)))


def asking(data: Path, folder: Path) -> None:
    """Time a query over HASY, and the build of a dataset that is cut from it."""
    source = {"path": str(data / load_params(data / "params.yaml").sources["hasy"].path)}
    cuts = {f"hasy-{n}": {"from": "hasy", "classes": {"top": 100}} for n in range(RUNS)}
    Bench(folder).configure({"hasy": source}, {"hasy": {"sources": "hasy"}, **cuts})
    measure(folder, "hasy-lake", "build", "hasy")
    query = "select label_name, count(*) from hasy group by 1"
    show("a grouped count", *(measure(folder, "hasy-lake", "sql", query).seconds for _ in range(RUNS)))
    show("the 100 largest classes", *(measure(folder, "hasy-lake", "build", cut).seconds for cut in cuts))


def pen(data: Path, folder: Path) -> None:
    """Time the build of CROHME, whose images are drawn from strokes, beside that of HASY."""
    paths = {"hasy": data / load_params(data / "params.yaml").sources["hasy"].path, "crohme": data / "crohme"}
    Bench(folder).configure({n: {"path": str(path)} for n, path in paths.items()}, {n: {"sources": n} for n in paths})
    for name in paths:
        show(name, measure(folder, "hasy-lake", "build", name).seconds)


def peers(data: Path, folder: Path) -> None:
    """Time the other tools' ways from the HASY archive to Parquet."""
    for name in ("script", "imagefolder", "binaryfile"):
        show(name, peer(name, data / load_params(data / "params.yaml").sources["hasy"].path))


def sameness(data: Path, folder: Path) -> None:
    """Build on the embedded engine, on local Apache Spark, on a cluster and on S3, and compare the published bytes."""

    def build(lake: str, *options: str, **variables: str) -> float:
        words = ["build", "hasy", "mnist-mix", "--params", data / "params.yaml", "--lake", lake, *options]
        return measure(folder, "hasy-lake", *words, **variables).seconds

    def verdict(published: dict) -> str:
        return "the same bytes" if published == tree(folder / "embedded/published") else "OTHER BYTES"

    show("embedded", build("embedded"))
    show("local[2]", build("local", "--master", "local[2]"), note=verdict(tree(folder / "local/published")))
    with cluster(folder, workers=2, cores=1, memory="1g") as (url, _):
        seconds = build("cluster", "--master", url, PYSPARK_PYTHON=sys.executable)
        show("cluster", seconds, note=verdict(tree(folder / "cluster/published")))
    with serving_s3() as s3:
        show("S3", build(s3.uri("lake")), note=verdict(s3.tree("lake/published")))


if __name__ == "__main__":
    for part in (speed, asking, pen, sameness, peers):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(sys.argv[1]).absolute(), Path(scratch))
