"""The command that asks a lake a question."""

from typing import Annotated

import typer

from hasy_lake.cli.display import columns
from hasy_lake.cli.options import PARAMS, LakeUri, Master, ParamsFile, open_lake

commands = typer.Typer()

_PRINTED = 1000


# A query that starts with a `--` comment would otherwise be taken for an option.
@commands.command(context_settings={"ignore_unknown_options": True})
def sql(
    query: Annotated[str, typer.Argument(help="Spark SQL. `show tables` lists the tables.")],
    file: Annotated[str | None, typer.Option("--out", metavar="FILE", help="A .csv or .parquet to write.")] = None,
    master: Master = None,
    params: ParamsFile = PARAMS,
    lake: LakeUri = None,
) -> None:
    """Print or write the result of a query over the lake's tables."""
    from hasy_lake.api import OpenLake
    from hasy_lake.storage import Location
    from hasy_lake.views import results

    if file:
        results.require_kind(file)
    rows = OpenLake(open_lake(params, lake), master=master)._answer(query, None if file else _PRINTED + 1)
    if file:
        Location.parse(file).write(results.as_file(rows, file))
        print(f"Wrote {len(rows):,} rows to {file}.")
        return
    cells = (map(results.as_cell, column.to_pylist()) for column in rows.slice(0, _PRINTED).columns)
    columns([rows.column_names, *zip(*cells, strict=True)])
    if len(rows) > _PRINTED:
        typer.echo(f"These are the first {_PRINTED:,} rows. --out writes them all.", err=True)
