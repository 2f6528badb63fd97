"""The options that every command takes."""

from pathlib import Path
from typing import Annotated

import typer

PARAMS = Path("params.yaml")

ParamsFile = Annotated[Path, typer.Option("--params", metavar="FILE", help="The settings to use.")]
LakeUri = Annotated[
    str | None, typer.Option("--lake", metavar="URI", help="A folder or s3:// URI, in place of the settings' lake.")
]
