"""The demo, which runs the real pipeline offline on sample data."""

import logging
from importlib.resources import as_file, files
from importlib.util import find_spec
from pathlib import Path

from hasy_lake.errors import LakeError
from hasy_lake.pipeline import runner
from hasy_lake.pipeline.plans import write_plans
from hasy_lake.pipeline.project import Project
from hasy_lake.steps import graph_of
from hasy_lake.workspace import samples
from hasy_lake.workspace.create import create, dvc

log = logging.getLogger(__name__)

_MARKER = ".hasy-lake-demo"
"""An empty file that marks a folder as a demo's, which a later demo may overwrite."""


def run_demo(folder: Path, params: Path | None = None, lake: str | None = None) -> Project:
    """Make a workspace with sample data in `folder`, run every step there, and record the results in DVC."""
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise LakeError("the folder is in use, and is not an earlier demo", "Name a new one.", str(folder))
    (folder / "data").mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    samples.write_digits(folder / "data" / "digits.zip")
    samples.write_symbols(folder / "data" / "synthetic-symbols.tar.bz2")
    with as_file(files(__package__) / "demo.yaml") as default:
        create(folder, params or default, lake, overwrite=True)
    if params is None and find_spec("tensorflow") is None:
        log.warning("TensorFlow is not installed, so the demo trains a random forest in place of its network.")
        settings = folder / "params.yaml"
        settings.write_text(settings.read_text().replace("model: default, epochs: 6", "model: random-forest"))
    # One process does the work, and DVC only records it: `dvc repro` would start Python for every stage.
    graph = graph_of(Project.load(folder / "params.yaml"))
    write_plans(graph)
    runner.run(graph, graph.steps)
    dvc(folder, "commit", "--force", "--quiet")
    return graph.project
