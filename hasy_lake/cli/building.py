"""The commands that make a workspace and fill its lake."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import parse_qsl, urlsplit

import typer

from hasy_lake.cli.display import columns
from hasy_lake.cli.options import PARAMS, LakeUri, Master, Names, ParamsFile, open_graph
from hasy_lake.errors import Failures, LakeError

if TYPE_CHECKING:
    from hasy_lake.pipeline.project import Project
    from hasy_lake.storage import Location

commands = typer.Typer()


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    params: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings to start from.")] = None,
    lake: LakeUri = None,
) -> None:
    """Start a DVC workspace in DIR."""
    from hasy_lake.pipeline.plans import write_plans
    from hasy_lake.workspace.create import create

    create(folder, params, lake)
    with suppress(LakeError):  # Params that are there already may still need work, which the next command will say.
        write_plans(open_graph(folder / "params.yaml", None))
    print(f"Made a workspace in {folder.resolve()}. Edit its params.yaml, then run `dvc repro` there.")


@commands.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("hasy-lake-demo"),
    params: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings in place of the demo's.")] = None,
    lake: LakeUri = None,
) -> None:
    """Run the whole pipeline offline on sample data, in a workspace of its own."""
    from hasy_lake.workspace.demo import run_demo

    project = run_demo(folder, params, lake)
    _print_datasets(project, list(project.datasets))
    typer.secho(f"\nThe report, with the audit, the training and the map: {project.lake.report}", bold=True)


@commands.command()
def build(datasets: Names = None, master: Master = None, params: ParamsFile = PARAMS, lake: LakeUri = None) -> None:
    """Fetch, ingest, normalize, split and publish whatever is stale."""
    from hasy_lake.pipeline import runner

    graph = open_graph(params, lake)
    names = [dataset.name for dataset in graph.project.pick_datasets(datasets)]
    try:
        runner.run(graph, graph.to_build(datasets), master)
    except Failures as failures:
        _print_datasets(graph.project, [name for name in names if name not in failures.unmade])
        raise
    _print_datasets(graph.project, names)


@commands.command()
def fetch(sources: Names = None, params: ParamsFile = PARAMS, lake: LakeUri = None) -> None:
    """Download and verify sources, and no more."""
    from hasy_lake.pipeline import runner

    graph = open_graph(params, lake)
    runner.run(graph, graph.select("fetch", sources))


@commands.command()
def status(params: ParamsFile = PARAMS, lake: LakeUri = None) -> None:
    """Say for each step that it is current, or why it is not."""
    graph = open_graph(params, lake)
    reasons = dict(graph.status(graph.steps))
    # A step that only prepares another is not among the graph's own, and goes where its kind does.
    steps = sorted(dict.fromkeys([*graph.steps, *reasons]), key=lambda step: graph.kinds.index(type(step)))
    lines = [
        (step.kind, step.name, "; ".join(map(str, reasons[step][:3])) or "current")
        for step in steps
        if not step.is_silent
    ]
    columns([("step", "of", "state"), *lines])


@commands.command()
def plan(params: ParamsFile = PARAMS, lake: LakeUri = None) -> None:
    """Write the files that DVC's stages depend on. `dvc repro` does this itself, unless it is a dry run."""
    from hasy_lake.pipeline.plans import write_plans
    from hasy_lake.workspace.create import require_inside
    from hasy_lake.workspace.versioning import warn_of_ignored_pins

    graph = open_graph(params, lake)
    if "DVC_ROOT" in os.environ:
        require_inside(graph.project.lake.root, Path(os.environ["DVC_ROOT"]))
    write_plans(graph)
    warn_of_ignored_pins(graph.project.lake, params.parent.absolute())


def _print_datasets(project: "Project", names: list[str]) -> None:
    """Print the size of each of these datasets, and the line of Python that loads it."""
    from hasy_lake.lake import targets

    for name in names:
        table = project.lake.published(name)
        manifest = table.open().manifest
        summary = manifest.summary
        target = targets.of(summary.spec, summary.names)
        rows = sum(shard.rows for shard in manifest.part())
        typer.secho(f"\n{name}: {rows:,} images, {target.described}, from {', '.join(summary.sources)}", bold=True)
        print(f"  {_loading_code(table.folder)}")


def _loading_code(folder: "Location") -> str:
    """Return a line of Python that loads the dataset in this folder."""
    if not folder.bucket:
        return f"from datasets import load_dataset; data = load_dataset({str(folder)!r})"
    from hasy_lake.storage import s3

    # `load_dataset` follows a card only on a disk or on the Hub. A pattern for the shards on S3 would also match those
    # that an unfinished build has written. So the line copies the folder first.
    bucket = s3.bucket_at(folder.bucket)
    client = {"region_name": bucket.client.meta.region_name}
    if not bucket.client.meta.endpoint_url.endswith(".amazonaws.com"):
        client["endpoint_url"] = bucket.client.meta.endpoint_url
    if authority := dict(parse_qsl(urlsplit(folder.bucket).query)).get("tls_ca_file_path"):
        client["verify"] = authority
    store = f"s3fs.S3FileSystem(anon={bucket.credentials is None}, use_listings_cache=False, client_kwargs={client!r})"
    return (
        "import s3fs, tempfile; from datasets import load_dataset; folder = tempfile.mkdtemp(); "
        f"{store}.get({f'{folder}/'!r}, folder, recursive=True); data = load_dataset(folder)"
    )
