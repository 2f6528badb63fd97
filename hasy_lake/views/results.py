"""A query's result, as a file or as lines."""

import io

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hasy_lake.errors import LakeError
from hasy_lake.lake.documents import as_parquet

# A spreadsheet runs a cell that starts with one of these, quoted or not.
_FORMULA = r"^([=+\-@\t\r])"


def require_kind(name: str) -> None:
    if not name.lower().endswith((".csv", ".parquet")):
        raise LakeError("it is neither a .csv nor a .parquet", "Correct --out.", name)


def as_file(rows: pa.Table, name: str) -> bytes:
    if len(set(rows.column_names)) < rows.num_columns:
        raise LakeError("two columns of the result have one name", "Give each its own with `as`.")
    if name.lower().endswith(".parquet"):
        return as_parquet(rows)
    for field in rows.schema:
        if pa.types.is_nested(field.type) or "binary" in str(field.type):
            raise LakeError(f"a CSV file cannot hold the column `{field.name}`", "Leave it out, or write a .parquet.")
    cells = [_as_text(column) if "string" in str(column.type) else column for column in rows.columns]
    file = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(cells, _as_text(pa.array(rows.column_names)).to_pylist()), file)
    return file.getvalue()


def as_cell(value: object) -> str:
    if isinstance(value, dict) and "bytes" in value:
        value = value["bytes"]
    return "null" if value is None else f"<{len(value):,} bytes>" if isinstance(value, bytes) else str(value)


def _as_text(cells: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(cells.cast(pa.large_string()), _FORMULA, r"'\1")
