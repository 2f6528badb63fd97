"""The `hasy-lake` command. Each command imports what it runs, so that none waits for another's libraries."""

from typing import Any

import typer
from typer.core import TyperGroup

from hasy_lake.cli import auditing, building, collecting, inspecting, learning, mapping, releasing
from hasy_lake.cli.display import terminal


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        with terminal():
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Commands,
    help="Turn handwriting collections into versioned Hugging Face datasets.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (building, inspecting, collecting, releasing, learning, mapping, auditing):
    app.add_typer(module.commands)
