"""HASY from its archive to Parquet: the product beside its peers, then on one core, a cluster and S3.

python -m benchmarks.build HASYv2.tar.bz2
"""

import statistics
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.measuring import measure
from scripts.local_cluster import cluster
from tests.support.running import Bench, tree
from tests.support.s3 import serving_s3

RUNS = 3
ROOT = Path(__file__).parents[1]


def peer(name: str, archive: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        taken = measure(ROOT, sys.executable, "-m", "benchmarks.peers", name, archive, folder, HF_HOME=f"{folder}/hf")
        assert len(pq.read_table(f"{folder}/out.parquet")) == 168_233
    return taken.seconds


def main(archive: Path, folder: Path) -> None:
    Bench(folder).configure({"hasy": {"path": str(archive)}}, {"hasy": {"sources": ["hasy"]}})

    def build(lake: str, *options: str, **variables: str) -> float:
        taken = measure(folder, "hasy-lake", "build", "hasy", "--lake", lake, *options, **variables)
        print(taken.output.partition("\n\n")[0], file=sys.stderr)
        return taken.seconds

    def show(way: str, seconds: float, note: str = "") -> None:
        print(f"{way:<24}{seconds:7.1f} s  {note}", flush=True)

    # In turns, so that a slow minute of the machine costs both alike.
    ours, script = zip(*((build(f"cold-{run}"), peer("script", archive)) for run in range(RUNS)), strict=True)
    show("hasy-lake build", statistics.median(ours), str([round(seconds, 1) for seconds in ours]))
    show("script", statistics.median(script), str([round(seconds, 1) for seconds in script]))
    show("repeat, without Java", build("cold-0", JAVA_HOME="/nowhere"))
    for name in ("imagefolder", "binaryfile"):
        show(name, peer(name, archive))

    def verdict(published: dict[str, bytes]) -> str:
        return "the same bytes" if published == tree(folder / "cold-0/published") else "OTHER BYTES"

    show("local[1]", build("one", "--master", "local[1]"), verdict(tree(folder / "one/published")))
    with cluster(folder, workers=2, cores=1, memory="1g") as (url, _):
        seconds = build("cluster", "--master", url, PYSPARK_PYTHON=sys.executable)
        show("cluster", seconds, verdict(tree(folder / "cluster/published")))
    with serving_s3() as s3:
        show("S3", build(s3.uri("lake")), verdict(s3.tree("lake/published")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).absolute(), Path(scratch))
