"""The command that runs an SQL query over a lake."""

from typing import Annotated

import typer

from hasy_lake.cli.display import columns
from hasy_lake.cli.options import PARAMS, LakeUri, Master, ParamsFile, open_lake

commands = typer.Typer()

_MOST_PRINTED_ROWS = 1000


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
    # One row more than is printed shows whether there are further rows.
    limit = None if file else _MOST_PRINTED_ROWS + 1
    rows = OpenLake(open_lake(params, lake), master=master)._answer(query, limit)
    if file:
        Location.parse(file).write(results.as_file(rows, file))
        print(f"Wrote {len(rows):,} rows to {file}.")
        return
    cells = (map(results.as_cell, column.to_pylist()) for column in rows.slice(0, _MOST_PRINTED_ROWS).columns)
    columns([rows.column_names, *zip(*cells, strict=True)])
    if len(rows) > _MOST_PRINTED_ROWS:
        typer.echo(f"These are the first {_MOST_PRINTED_ROWS:,} rows. --out writes them all.", err=True)
