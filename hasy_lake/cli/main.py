"""The `hasy-lake` command. Each command imports what it runs, so that none waits for another's libraries."""

import atexit
import gc
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hasy_lake.cli import (
    asking,
    auditing,
    browsing,
    building,
    collecting,
    inspecting,
    learning,
    mapping,
    releasing,
    training,
)
from hasy_lake.cli.display import terminal
from hasy_lake.cli.program import Program


class _Commands(TyperGroup):
    """The group of all commands. It runs each of them with progress lines and short errors."""

    def invoke(self, ctx: Any) -> Any:
        # The libraries' million objects live as long as the process. Searching them for cycles, as they are imported
        # and again at the end, would take a second.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        with terminal():
            return super().invoke(ctx)


app = Program(
    cls=_Commands,
    help="Turn handwriting collections into versioned Hugging Face datasets.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Loading rich would take longer than all else in --help.
    pretty_exceptions_enable=False,
)


def _version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"hasy-lake {version('hasy-lake')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version, and exit.")
    ] = False,
) -> None:
    pass  # This function only declares the options that come before a command. `_version` does their work.


for module in (building, asking, inspecting, collecting, releasing, training, learning, mapping, auditing, browsing):
    app.add_typer(module.commands)
