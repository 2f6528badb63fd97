"""The commands that make a workspace and fill its lake."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hasy_lake.cli.display import out, terminal
from hasy_lake.cli.options import PARAMS, LakeUri, Master, ParamsFile

if TYPE_CHECKING:
    from hasy_lake.steps.project import Project

commands = typer.Typer()


@commands.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    params: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings to start from.")] = None,
    lake: LakeUri = None,
) -> None:
    """Start a DVC workspace in DIR."""
    from hasy_lake.workspace.create import create

    with terminal():
        create(folder, params, lake)
        out.print(f"Made a workspace in {folder.resolve()}. Edit its params.yaml, then run `dvc repro` there.")


@commands.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("hasy-lake-demo"),
    params: Annotated[Path | None, typer.Option(metavar="FILE", help="Settings in place of the demo's.")] = None,
    lake: LakeUri = None,
) -> None:
    """Run the whole pipeline offline on sample data, in a workspace of its own."""
    from hasy_lake.workspace.demo import run_demo

    with terminal():
        project = run_demo(folder, params, lake)
        _show(project, list(project.datasets))
        out.print(f"\nThe report, with the audit, the training and the map: {project.lake.report}", style="bold")


@commands.command()
def build(
    datasets: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None,
    master: Master = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Fetch, ingest, normalize, split and publish, in one Spark session."""
    from hasy_lake.steps import pipeline
    from hasy_lake.steps.project import Project

    with terminal():
        project = Project.load(params, lake)
        _show(project, [dataset.name for dataset in pipeline.build(project, datasets, master)])


@commands.command()
def fetch(
    sources: Annotated[list[str] | None, typer.Argument(help="By default, all.")] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Download and verify sources, and no more."""
    from hasy_lake.steps import pipeline
    from hasy_lake.steps.project import Project

    with terminal():
        pipeline.run_step("fetch", Project.load(params, lake), sources)


@commands.command(hidden=True)
def plan(params: ParamsFile = PARAMS, lake: LakeUri = None) -> None:
    """Write the files that DVC's stages depend on."""
    from hasy_lake.steps import pipeline
    from hasy_lake.steps.project import Project

    with terminal():
        pipeline.write_plans(Project.load(params, lake))


def _show(project: "Project", names: list[str]) -> None:
    for name in names:
        table = project.lake.published(name)
        manifest = table.manifest()
        facts, rows = manifest.facts, sum(shard.rows for shard in manifest.part())
        out.print(
            f"\n{name}: {rows:,} images, {len(facts.names)} labels, from {', '.join(facts.sources)}", style="bold"
        )
        out.print(f"  from datasets import load_dataset; data = load_dataset({str(table.folder)!r})")
