"""Run the trainings behind docs/results.md, keep their scores in benchmarks/results/, and write the page from those.

python -m benchmarks.results train LAKE [NAME...]
python -m benchmarks.results transfer LAKE
python -m benchmarks.results page
"""

import json
import re
import sys
import time
from pathlib import Path

import jinja2

from benchmarks.measuring import measure
from hasy_lake.releases.version import Version
from hasy_lake.report import papers
from hasy_lake.storage import Location
from hasy_lake.training.classical import ESTIMATORS

HERE = Path(__file__).parent
SOURCES = ("hoda", "urdu", "cmaterdb-bangla", "cmaterdb-arabic", "cmaterdb-devanagari", "cmaterdb-telugu")
PARTIAL_SOURCES = ("emnist", "kannada", "madbase", "tibetan")
FROZEN = "--model frozen --base models/mnist-lenet"
THREE_SEEDS = "--seed 0 --seed 1 --seed 2"
FIVE_SEEDS = f"{THREE_SEEDS} --seed 3 --seed 4"
RUNS = {
    "hasy-ensemble": f"hasy --fold 1 --model best {FIVE_SEEDS} --ensemble --shifts",
    "hasy-best": "hasy --fold 1 --model best",
    "hasy-default": "hasy --fold 1",
    "hasy-ten-folds": "hasy --epochs 3",
    **{
        f"hasy-{model}": f"hasy --fold 1 --model {model}"
        for model in ("tf-cnn", "4-layer", "3-layer", "2-layer", *ESTIMATORS)
    },
    "hasy-verification": f"hasy --task verification --model best --epochs 4 {FIVE_SEEDS} --ensemble",
    "hasy-plus-verification": "hasy-plus --task verification --model best --epochs 2",
    "hasy-plus": "hasy-plus --fold 1 --model best --epochs 2",
    "crohme": f"crohme --model best {THREE_SEEDS} --ensemble --shifts",
    "mix-twelve": "mnist-mix --model best --epochs 1",
    "mnist-lenet": "mnist --model lenet",
    **{f"frozen-{source}": f"mnist-mix --config {source} {FROZEN}" for source in SOURCES + PARTIAL_SOURCES},
    "mix-frozen": f"mnist-mix {FROZEN}",
    "mix-default": "mnist-mix --epochs 3",
}
TIMED_RUNS = ("hasy-default", "mix-default", "mnist-lenet", "frozen-hoda", "hasy-random-forest", "hasy-knn-3")
"""The runs whose times the page shows. They were all made on one machine, so that their times can be compared."""
CLASSES_KEPT = 6
TRANSFER = HERE / "results/hasy-on-crohme.json"


def train(lake: Path, names: list[str]) -> None:
    """Make the named runs, or all of them, and keep their scores."""
    for name in names or RUNS:
        measure(lake, "hasy-lake", "train", *RUNS[name].split(), "--lake", ".", "--out", f"models/{name}")
        keep(name, lake / "models" / name)


def keep(name: str, folder: Path) -> None:
    """Copy a training's scores into the repository, with the name of this machine's processor."""
    metrics, classes = (json.loads((folder / file).read_text()) for file in ("metrics.json", "classes.json"))
    metrics["processor"] = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    if name == "hasy-best":
        easiest = sorted(classes, key=lambda scores: (-scores["accuracy"], -scores["rows"]))
        metrics |= {"hardest": classes[:CLASSES_KEPT], "easiest": easiest[:CLASSES_KEPT]}
    (HERE / "results").mkdir(exist_ok=True)
    (HERE / f"results/{name}.json").write_text(json.dumps(metrics) + "\n")


def transfer(lake: Path) -> None:
    """Keep the scores that `hasy-lake predict models/hasy-best --dataset crohme` prints."""
    start = time.perf_counter()
    from hasy_lake.models.classifier import Classifier
    from hasy_lake.models.evaluation import evaluate

    classifier = Classifier.load(Location.parse(str(lake / "models/hasy-best")))
    scores = evaluate(classifier, Version.at(Location.parse(str(lake / "published/crohme"))), None)
    TRANSFER.write_text(json.dumps(scores | {"seconds": time.perf_counter() - start}) + "\n")


def page() -> str:
    """Return the text of docs/results.md."""
    files = {name: HERE / f"results/{name}.json" for name in RUNS}
    runs = {name: json.loads(file.read_text()) for name, file in files.items() if file.exists()}
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"n": "{:,}".format, "p": "{:.2%}".format, "minutes": lambda seconds: f"{seconds / 60:.1f}"}
    template = environment.from_string((HERE / "results.md.jinja").read_text())
    return template.render(
        runs=runs,
        transfer=json.loads(TRANSFER.read_text()),
        commands=RUNS,
        papers=papers,
        partial=PARTIAL_SOURCES,
        timed=TIMED_RUNS,
    )


if __name__ == "__main__":
    if sys.argv[1] == "train":
        train(Path(sys.argv[2]).absolute(), sys.argv[3:])
    elif sys.argv[1] == "transfer":
        transfer(Path(sys.argv[2]).absolute())
    (HERE.parent / "docs/results.md").write_text(page())
