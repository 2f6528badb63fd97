"""A query's result, as a file or as lines."""

import io
import json

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import as_parquet

# A spreadsheet runs a cell that starts with one of these, quoted or not. A text that only looks guarded is guarded too,
# so that a file of corrections which is made from the result reads it back as it was.
_FORMULA = r"^([=+\-@\t\r]|'[=+\-@'])"


def require_kind(name: str) -> None:
    """Fail unless `name` ends in the suffix of a kind of file that `sql --out` can write."""
    if not name.lower().endswith((".csv", ".parquet", ".html")):
        raise LakeError("it is not a .csv, a .parquet or a .html file", "Correct --out.", name)


def as_file(rows: pa.Table, name: str) -> bytes:
    """Return the bytes of a Parquet or CSV file of these rows, whichever the suffix of `name` asks for."""
    if len(set(rows.column_names)) < rows.num_columns:
        raise LakeError("two columns of the result have one name", "Give each its own with `as`.")
    if name.lower().endswith(".parquet"):
        return as_parquet(rows)
    rows = pa.table(list(map(_with_lists_as_text, rows.columns)), rows.column_names)
    for field in rows.schema:
        if pa.types.is_nested(field.type) or "binary" in str(field.type):
            raise LakeError(
                f"a CSV file cannot hold the column `{field.name}`", "Leave it out, or write a .parquet or a .html."
            )
    cells = [_escape_formulas(column) if "string" in str(column.type) else column for column in rows.columns]
    file = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(cells, _escape_formulas(pa.array(rows.column_names)).to_pylist()), file)
    return file.getvalue()


def as_cell(value: object) -> str:
    """Return a value as the terminal shows it. An image or other binary value is shown by its size."""
    if isinstance(value, dict) and "bytes" in value:
        value = value["bytes"]
    if value is None:
        return "null"
    return f"<{len(value):,} bytes>" if isinstance(value, bytes) else str(value)


def _with_lists_as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Spell each list of whole numbers, such as a box, as the terminal shows it. Any other column stays as it is."""
    if not (pa.types.is_list(column.type) and pa.types.is_integer(column.type.value_type)):
        return column
    return pa.chunked_array([[None if row is None else json.dumps(row) for row in column.to_pylist()]], pa.string())


def _escape_formulas(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula."""
    return pc.replace_substring_regex(cells.cast(pa.large_string()), _FORMULA, r"'\1")
