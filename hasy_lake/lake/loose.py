"""Results that lie under a fixed name, for people and other programs, each replaced in one step."""

import json
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from hasy_lake.storage import Location


def write_json(file: Location, value: Any) -> None:
    file.write(json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False).encode() + b"\n")


def write_parquet(file: Location, rows: pa.Table) -> None:
    with file.create() as sink:
        pq.write_table(rows, sink, compression="zstd")


def read_parquet(file: Location) -> pa.Table:
    return pq.read_table(pa.BufferReader(file.read()))
