"""The commands that show sources, and write no table."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from hasy_lake.cli.display import columns, one_line
from hasy_lake.cli.options import PARAMS, LakeUri, ParamsFile

commands = typer.Typer()


@commands.command()
def sources(
    name: Annotated[str | None, typer.Argument(help="A source of the catalogue to describe in full.")] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """List the catalogue's sources and your own, with their terms and status."""
    from hasy_lake.pipeline.project import Project
    from hasy_lake.views.listing import details, listing

    if name:
        for heading, text in details(name):
            print(f"{heading + ':':<13}{text}")
        return
    # The default params file may be absent, and then only the catalogue is listed. One that was named must exist.
    project = Project.load(params, lake) if params != PARAMS or params.exists() else None
    columns([("source", "language", "samples", "licence", "redistribution", "status"), *listing(project)])
    print("\n`hasy-lake sources NAME` gives the full terms, the addresses and what is unconfirmed.")


@commands.command()
def preview(
    source: str,
    folder: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="The folder for the sheets. By default, they go in the lake."),
    ] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Draw contact sheets of a source, before and after normalization."""
    from hasy_lake.pipeline.project import Project
    from hasy_lake.pipeline.warnings import warn_of
    from hasy_lake.storage import Location
    from hasy_lake.views import preview

    project = Project.load(params, lake)
    [chosen] = project.pick_sources([source])
    result = preview.preview(project, chosen, Location.parse(str(folder)) if folder else None)
    classes = [f"{result.classes} classes"] if result.classes else []
    print(one_line(f"{source}: {'; '.join([*classes, *result.understood])}"))
    for page in result.pages:
        print(page)
    for problem in result.problems:
        logging.getLogger(__name__).warning("%s: %s", source, problem)
    warn_of(chosen, result.warnings)
