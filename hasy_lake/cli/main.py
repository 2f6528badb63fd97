"""The `hasy-lake` command. Each command imports what it runs, so that none waits for another's libraries."""

import typer

from hasy_lake.cli import auditing, building, collecting, inspecting, learning, mapping, releasing

app = typer.Typer(
    help="Turn handwriting collections into versioned Hugging Face datasets.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(building.commands)
app.add_typer(inspecting.commands)
app.add_typer(collecting.commands)
app.add_typer(releasing.commands)
app.add_typer(learning.commands)
app.add_typer(mapping.commands)
app.add_typer(auditing.commands)
