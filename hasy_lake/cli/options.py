"""The options that every command takes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from hasy_lake.releases.version import Version

PARAMS = Path("params.yaml")

ParamsFile = Annotated[Path, typer.Option("--params", metavar="FILE", help="The settings to use.")]
LakeUri = Annotated[
    str | None, typer.Option("--lake", metavar="URI", help="A folder or s3:// URI, in place of the settings' lake.")
]


def open_version(text: str, params: Path, lake: str | None) -> "Version":
    """A published dataset, in any form that `locate` knows. With `--lake`, a name needs no params file."""
    from hasy_lake.lake.layout import Lake
    from hasy_lake.releases.locate import locate
    from hasy_lake.steps.project import Project
    from hasy_lake.storage import Location

    return locate(text, lambda: Lake(Location.parse(lake)) if lake else Project.load(params).lake)
