"""The options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from hasy_lake.lake.layout import Lake
    from hasy_lake.releases.version import Version

PARAMS = Path("params.yaml")

ParamsFile = Annotated[Path, typer.Option("--params", metavar="FILE", help="The settings to use.")]
LakeUri = Annotated[
    str | None, typer.Option("--lake", metavar="URI", help="A folder or s3:// URI, in place of the settings' lake.")
]
Master = Annotated[str | None, typer.Option(metavar="URL", help="Spark's master. By default, all cores.")]
InkFlag = Annotated[
    Literal["dark", "light"] | None,
    typer.Option("--ink", case_sensitive=False, help="Of the image files. By default, that of the dataset's sources."),
]
VERSION_FORMS = "DATASET, DATASET@GIT-REVISION, a published folder, or USER/NAME[@REVISION] on the Hub."


def open_lake(params: Path, lake: str | None) -> "Lake":
    """With `--lake`, no params file is needed."""
    from hasy_lake.errors import blame
    from hasy_lake.lake.layout import Lake
    from hasy_lake.params import load_params
    from hasy_lake.storage import Location

    with blame(file=None if lake else str(params)):
        return Lake(Location.parse(lake) if lake else Location.parse(load_params(params).lake, params.parent))


def open_version(text: str, params: Path, lake: str | None) -> "Version":
    """A published dataset, in any form that `locate` knows."""
    from hasy_lake.releases.locate import locate

    return locate(text, lambda: open_lake(params, lake))
