"""The maps' scores, and their speed. Each mode prints what docs/maps.md shows.

python -m benchmarks.maps LAKE scores|speed|index|all
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.manifold import TSNE

from benchmarks.measuring import measure
from hasy_lake.maps import choosing, embedding, index, quality, spaces
from hasy_lake.maps.distances import Fusion, fuse
from hasy_lake.maps.embed import METHODS
from hasy_lake.maps.vectors import as_vectors
from hasy_lake.models.runs import ImageForm
from hasy_lake.params import EmbedParams
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location

SUBJECTS = {"urdu": ("mnist-mix", "--source", "urdu"), "hoda": ("mnist-mix", "--source", "hoda"), "hasy": ("hasy",)}
SEEDS = {"urdu": 3, "hoda": 1, "hasy": 1}
NEIGHBOURS = 210
"""The neighbours of each image that t-SNE takes at the default perplexity."""
SCORES = ("neighbour_accuracy", "silhouette", "trustworthiness")


def fused(lake: Path, **settings: object) -> tuple[Fusion, np.ndarray]:
    """Return the fused distance between the images that `embed` would choose with these settings, and their labels."""
    chosen = EmbedParams(**settings)
    version = Version.at(Location(str(lake / "published" / chosen.dataset)))
    rows = choosing.distinct(choosing.choose(version, chosen))
    return fuse(spaces.measure(rows.images, ImageForm.of(version), [])[0], "sum", 0.5), rows.labels


def scores(lake: Path) -> None:
    """Print each method's scores on each subject, averaged over the seeds."""
    for name, subject in SUBJECTS.items():
        runs = []
        for seed in range(SEEDS[name]):
            out = lake / "maps" / f"{name}-{seed}"
            measure(lake, "hasy-lake", "embed", *subject, "--compare", "--seed", seed, "--lake", lake, "--out", out)
            runs.append(json.loads((out / "metrics.json").read_text())["methods"])
        for method in METHODS:
            means = (np.mean([run[method][score] for run in runs]) for score in SCORES)
            print(name, method, *(f"{mean:.4f}" for mean in means), flush=True)


def speed(lake: Path) -> None:
    """Time the map of Urdu, beside scikit-learn's t-SNE on the same distances."""
    with tempfile.TemporaryDirectory() as out:
        taken = measure(lake, "hasy-lake", "embed", *SUBJECTS["urdu"], "--lake", lake, "--out", out)
    print(f"hasy-lake embed, the whole process: {taken.seconds:.1f} s; {taken.output}")
    fusion, labels = fused(lake, dataset="mnist-mix", source="urdu")
    start = time.perf_counter()
    dense = fusion.block(fusion.spaces)
    np.fill_diagonal(dense, 0)
    points = TSNE(perplexity=70, metric="precomputed", init="random", random_state=0, n_jobs=-1).fit_transform(dense)
    seconds = time.perf_counter() - start
    print(f"scikit-learn, the dense matrix and t-SNE alone: {seconds:.1f} s; {quality.score(points, labels, fusion)}")


def search(lake: Path) -> None:
    """Compare the index with the exact search on 20,000 images of HASY, by processor time, neighbours and maps."""
    compare(*fused(lake, dataset="hasy", sample=20_000))


def compare(fusion: Fusion, labels: np.ndarray) -> None:
    found = {}
    for name, find in {"exact": Fusion.neighbours, "index": index.neighbours}.items():
        start = time.process_time()
        found[name] = find(fusion, NEIGHBOURS)
        seconds = time.process_time() - start
        with patch.object(embedding, "graph", return_value=tuple(part.copy() for part in found[name])):
            points = embedding.tsne(fusion, EmbedParams(dataset="hasy"))
        mapping = time.process_time() - start - seconds
        print(f"{name}: {seconds:.1f} s, t-SNE {mapping:.0f} s; {quality.score(points, labels, fusion)}", flush=True)
    print(f"{index.recall(found['index'], found['exact']):.2%} of the true neighbours")


def everything(lake: Path) -> None:
    """Measure a map of all of HASY, and check its nearest neighbours against SciPy's."""
    taken = measure(
        lake, "hasy-lake", "embed", "hasy", "--all", "--lake", lake, "--out", lake / "maps/hasy-all", memory=True
    )
    print(f"{taken.seconds:.0f} s, {taken.peak_mb:.0f} MB; {taken.output}", flush=True)
    fusion, _ = fused(lake, dataset="hasy", everything=True)
    sample = np.random.default_rng(0).choice(len(fusion), 50)
    found = index.neighbours(fusion, NEIGHBOURS)[0][sample]
    dense = map(as_vectors, fusion.spaces)
    exact = sum(cdist(space[sample], space) / scale for space, scale in zip(dense, fusion.scales, strict=True))
    exact[np.arange(len(sample)), sample] = np.inf
    shared = [np.isin(row, true).mean() for row, true in zip(found, np.argsort(exact)[:, :NEIGHBOURS], strict=True)]
    print(f"{np.mean(shared):.2%} of the neighbours that SciPy finds in double precision")


if __name__ == "__main__":
    {"scores": scores, "speed": speed, "index": search, "all": everything}[sys.argv[2]](Path(sys.argv[1]).absolute())
