"""The command that prints a form to collect handwriting on."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from hasy_lake.cli.options import PARAMS, LakeUri, ParamsFile
from hasy_lake.errors import LakeError

commands = typer.Typer()


@commands.command()
def form(
    file: Annotated[Path, typer.Option("--out", metavar="FILE", help="The PDF to write.")] = Path("form.pdf"),
    labels: Annotated[str, typer.Option(help="The rows' labels, parted by commas.")] = "0,1,2,3,4,5,6,7,8,9",
    prompts: Annotated[str | None, typer.Option(help="What to print beside the rows, if not the labels.")] = None,
    rows: Annotated[
        int | None,
        typer.Option(min=1, help="The number of rows, over which the labels repeat. By default, one for each."),
    ] = None,
    columns: Annotated[int, typer.Option(min=1, help="The number of cells in a row.")] = 10,
    title: str = "Handwriting samples",
    paper: Annotated[Literal["a4", "letter"], typer.Option(case_sensitive=False)] = "a4",
    font: Annotated[Path | None, typer.Option(help="A TrueType file, for text that is not ASCII.")] = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Write a printable collection form, and print the settings that read it back."""
    from hasy_lake.imaging.sheets import form
    from hasy_lake.storage import Location

    cycle = [label.strip() for label in labels.split(",")]
    row_prompts = [prompt.strip() for prompt in prompts.split(",")] if prompts else cycle
    rows = rows or len(cycle)
    if not all(cycle) or len(row_prompts) != len(cycle) or rows < len(cycle):
        raise LakeError("every label needs a name, a prompt and a row", "Correct --labels, --prompts or --rows.")
    if rows > form.MOST_ROWS or columns > form.MOST_COLUMNS:
        cause = f"a form holds at most {form.MOST_ROWS} rows and {form.MOST_COLUMNS} columns"
        raise LakeError(cause, "Make several forms, and give each an entry in `layouts`.")
    form.require_letters("".join([title, *row_prompts]), font)
    if file.exists():
        raise LakeError("it would be overwritten", "Name another file with --out.", str(file))
    pdf = form.draw([row_prompts[row % len(row_prompts)] for row in range(rows)], columns, title, paper, font)
    Location.parse(str(file)).write(pdf)
    print(
        f"# Print {json.dumps(str(file))}, put the scans or photos in scans/, and add this to params.yaml.",
        "sources:",
        "  forms:",
        "    path: scans",
        "    format: sheets",
        "    markers: true",
        f"    grid: {{rows: {rows}, columns: {columns}}}",
        f"    labels: {{by: row, cycle: {json.dumps(cycle, ensure_ascii=False)}}}",
        "    max_rejected: 0.05  # blotted and struck-out cells",
        sep="\n",
    )
