"""`symbols.csv`, in which HASY and HWRT give each numbered symbol its name and its place."""

from collections.abc import Iterable

import pyarrow as pa

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.labels import text
from hasy_lake.labels.spelling import label_of
from hasy_lake.records.record import Record, open_side_table, side_table


def read_classes(member: Member) -> Record:
    """Read `symbols.csv` into the side table `classes`, which has each label and its name."""
    names: dict[str, str] = {}
    columns = {"id": ["symbol_id"], "name": ["latex", "name"]}
    for line, (symbol, name) in text.rows(member.stream, columns):
        if not (symbol.isdecimal() and name):
            raise LakeError(f"line {line} is not a number and a name", "Correct or remove the line.")
        name = label_of(name) or ""
        if symbol in names or name in names.values():
            raise LakeError(f"line {line} repeats an earlier symbol", "List each id and each name once.")
        names[symbol] = name
    return side_table("classes", member.origin, pa.table({"label": list(names), "name": list(names.values())}))


def class_names(tables: Iterable[Record]) -> dict[str, str]:
    """Return the name of each label, in order. The result is empty if `tables` hold no list of classes."""
    lists = (open_side_table(record).to_pylist() for record in tables if record.name == "classes")
    return {row["label"]: row["name"] for rows in lists for row in rows}
