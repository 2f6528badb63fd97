"""Keeping the bulk of a shuffle on disk. Apache Spark does that itself, but Sail would hold every row in memory."""

import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from hasy_lake.engine.embedded import workers_of
from hasy_lake.errors import blame_temporary_folder

_PLACE = [pa.field("spill_file", pa.int64()), pa.field("spill_row", pa.int32())]


@dataclass(frozen=True)
class Spill:
    """Files in which rows wait while only their `keys` and their places in those files go through a shuffle.

    `full` is the schema of the whole rows. With no `folder`, nothing is written, and the whole rows go through the
    shuffle.
    """

    full: pa.Schema
    keys: tuple[str, ...]
    folder: Path | None

    @property
    def schema(self) -> pa.Schema:
        """The schema of the rows that go through the shuffle."""
        return pa.schema([*map(self.full.field, self.keys), *_PLACE]) if self.folder else self.full

    def put(self, tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """Write each table to a file of its own, and yield the rows that stand for it in the shuffle."""
        for rows in tables:
            if self.folder:
                number = uuid.uuid4().int >> 65  # A random number of 63 bits names the file, and fits an int64.
                rows = rows.select(self.full.names).cast(self.full).combine_chunks()
                with blame_temporary_folder(), pa.ipc.new_stream(str(self.folder / str(number)), self.full) as file:
                    file.write_table(rows)
                place = [pa.repeat(number, len(rows)), np.arange(len(rows), dtype=np.int32)]
                rows = pa.table([*rows.select(self.keys).columns, *place], self.schema)
            yield rows

    def once(self, name: str, make: Callable[[], pa.Table]) -> pa.Table:
        """Return the rows that `make` gives, from a file if a task has made them before.

        Sail runs a DataFrame's tasks again for each use of it, even within one query.
        """
        if self.folder is None:
            return make()
        if (self.folder / name).exists():
            return pa.ipc.open_stream((self.folder / name).read_bytes()).read_all()
        rows = make()
        unfinished = self.folder / uuid.uuid4().hex
        with blame_temporary_folder():
            with pa.ipc.new_stream(str(unfinished), rows.schema) as file:
                file.write_table(rows)
            unfinished.replace(self.folder / name)
        return rows

    def take(self, group: pa.Table) -> pa.Table:
        """Return the whole rows that a group of shuffled rows stands for, in any order."""
        if self.folder is None:
            return group.select(self.full.names)
        files, rows = (group[field.name].to_numpy() for field in _PLACE)
        order = np.lexsort([rows, files])
        numbers, starts = np.unique(files[order], return_index=True)
        parts = []
        for number, places in zip(numbers, np.split(rows[order], starts[1:]), strict=True):
            with pa.memory_map(str(self.folder / str(number))) as file:
                parts.append(pa.ipc.open_stream(file).read_all().take(places))
        return pa.concat_tables(parts)


@contextmanager
def spilling(spark: SparkSession, schema: pa.Schema, *keys: str) -> Iterator[Spill]:
    """Provide a `Spill` for rows of `schema`, of which Spark's own expressions need only `keys`."""
    if (workers := workers_of(spark)) is None:
        yield Spill(schema, keys, None)
        return
    with blame_temporary_folder():
        scratch = tempfile.TemporaryDirectory(dir=workers.folder, ignore_cleanup_errors=True)
    with scratch as folder:
        yield Spill(schema, keys, Path(folder))
