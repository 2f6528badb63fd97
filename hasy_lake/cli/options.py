"""The options that commands share, and what they open."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from hasy_lake.lake.paths import Lake
    from hasy_lake.pipeline.graph import Graph
    from hasy_lake.releases.locate import Published

PARAMS = Path("params.yaml")

ParamsFile = Annotated[Path, typer.Option("--params", metavar="FILE", help="The file of settings to use.")]
LakeUri = Annotated[
    str | None, typer.Option("--lake", metavar="URI", help="The lake's folder or s3:// URI, in place of the settings'.")
]
Master = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="An Apache Spark master, or sc:// for Spark Connect. By default, the embedded engine."
    ),
]
InkFlag = Annotated[
    Literal["dark", "light"] | None,
    typer.Option("--ink", case_sensitive=False, help="The ink of the image files. By default, it is found in each."),
]
FrameFlag = Annotated[
    Literal["auto", "none"],
    typer.Option(
        "--frame", case_sensitive=False, help="auto frames the writing as the dataset's is; none is its recipe alone."
    ),
]
Names = Annotated[
    list[str] | None, typer.Argument(help="The names to work on, as in params.yaml. By default, all of them.")
]
VERSION_FORMS = "DATASET, DATASET@GIT-REVISION, a published folder, or USER/NAME[@REVISION] on the Hub."


def open_lake(params: Path, lake: str | None) -> "Lake":
    """Return the lake that `--lake` or the params file names. With `--lake`, no params file is needed."""
    from hasy_lake.errors import blame
    from hasy_lake.lake.paths import Lake
    from hasy_lake.params import load_params
    from hasy_lake.storage import Location

    if is_bare(params, lake):
        return Lake(Location.parse(lake or "lake"))
    if lake:
        return Lake(Location.parse(lake))
    with blame(file=str(params)):
        return Lake(Location.parse(load_params(params).lake, params.parent))


def is_bare(params: Path, lake: str | None) -> bool:
    """Return whether there is a lake and no params file for it. The commands that only read still work then."""
    return params == PARAMS and not params.exists() and bool(lake or Path("lake").is_dir())


def open_graph(params: Path, lake: str | None) -> "Graph":
    """Load the params file, and return the graph of its steps."""
    from hasy_lake.pipeline.project import Project
    from hasy_lake.steps import graph_of

    return graph_of(Project.load(params, lake))


def published(text: str, params: Path, lake: str | None) -> "Published":
    """Return the published dataset that an argument names, in any of the `VERSION_FORMS`."""
    from hasy_lake.releases.locate import Published

    return Published(text, lambda: open_lake(params, lake))


def graph_around(dataset: "Published", params: Path, lake: str | None) -> "Graph":
    """Return the graph in which the runner runs a `train` or an `embed` of `dataset`, and warn if it is stale.

    For a dataset that is given by its name in the lake, this is the graph of the params file, which knows whether the
    dataset is current. A folder, a Git revision or a Hub repository has no steps here, so it gets an empty graph. So
    does any dataset if there is no params file.
    """
    from hasy_lake.pipeline.project import Project
    from hasy_lake.steps import graph_of

    if not (dataset.location and params.exists()):
        return graph_of(Project.empty(lake))
    graph = open_graph(params, lake)
    publishing_step = graph.writer(dataset)  # This is None if the params do not list the dataset.
    if publishing_step and (cause := graph.staleness([publishing_step])):
        logging.getLogger(__name__).warning("%s is used as it is, although %s.", dataset.text, cause)
    return graph
