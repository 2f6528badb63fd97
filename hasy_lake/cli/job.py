"""What each script in jobs/ calls."""

from typing import Annotated

import typer

from hasy_lake.cli.display import terminal
from hasy_lake.cli.options import PARAMS, LakeUri, ParamsFile
from hasy_lake.lake.daemon import prefer_installed_pyspark


def run(step: str) -> None:
    """Run one step on the names, `--params` and `--lake` of the command line."""
    prefer_installed_pyspark()
    from hasy_lake.steps.project import Project

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)

    @app.command(help=f"Run the {step} step.")
    def job(
        names: Annotated[list[str] | None, typer.Argument(help="Names from the params file. By default, all.")] = None,
        params: ParamsFile = PARAMS,
        lake: LakeUri = None,
    ) -> None:
        with terminal():
            project = Project.load(params, lake)
            if step in ("train", "embed"):
                from hasy_lake.steps import studies

                getattr(studies, step)(project, names)
            else:
                from hasy_lake.steps import pipeline

                pipeline.run_step(step, project, names)

    app()
