"""The command that runs an SQL query over a lake."""

from typing import TYPE_CHECKING, Annotated

import typer

from hasy_lake.cli.display import columns
from hasy_lake.cli.options import PARAMS, LakeUri, Master, ParamsFile, open_lake

if TYPE_CHECKING:
    import pyarrow as pa

commands = typer.Typer()

_MOST_PRINTED_ROWS = 1000
_MOST_PAGE_ROWS = 5000
"""A browser is slow to open a longer table."""


# A query that starts with a `--` comment would otherwise be taken for an option.
@commands.command(context_settings={"ignore_unknown_options": True})
def sql(
    query: Annotated[str, typer.Argument(help="Spark SQL. `show tables` lists the tables.")],
    file: Annotated[
        str | None, typer.Option("--out", metavar="FILE", help="A .csv, a .parquet, or a .html with the pictures.")
    ] = None,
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
    opened = OpenLake(open_lake(params, lake), master=master)
    # One row more than is shown tells whether there are further rows.
    if file and file.lower().endswith(".html"):
        _write_page(opened._answer(query, _MOST_PAGE_ROWS + 1), query, file)
        return
    rows = opened._answer(query, None if file else _MOST_PRINTED_ROWS + 1)
    if file:
        Location.parse(file).write(results.as_file(rows, file))
        print(f"Wrote {len(rows):,} rows to {file}.")
        return
    cells = (map(results.as_cell, column.to_pylist()) for column in rows.slice(0, _MOST_PRINTED_ROWS).columns)
    columns([rows.column_names, *zip(*cells, strict=True)])
    if len(rows) > _MOST_PRINTED_ROWS:
        typer.echo(f"These are the first {_MOST_PRINTED_ROWS:,} rows. --out writes them all.", err=True)


def _write_page(rows: "pa.Table", query: str, file: str) -> None:
    from hasy_lake.storage import Location
    from hasy_lake.views.gallery import Gallery

    gallery = Gallery(rows, _MOST_PAGE_ROWS)
    Location.parse(file).write(gallery.as_page(query))
    print(f"Wrote {len(gallery):,} rows to {file}.")
    if len(rows) > len(gallery):
        typer.echo(f"A page has only the first {_MOST_PAGE_ROWS:,} rows. A .parquet file takes them all.", err=True)
