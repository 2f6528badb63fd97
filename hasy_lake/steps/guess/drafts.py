"""The files that the tasks of `guess` write, and read back before the table is committed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.snapshot import Snapshot, TableFiles
from hasy_lake.lake.summaries import GuessSummary
from hasy_lake.lake.table import Table
from hasy_lake.models.network import NetworkFile
from hasy_lake.models.runs import RunSummary
from hasy_lake.storage import Location

ROW_COLUMNS = ["id", "source", "side", "label"]


class Written(BaseModel):
    """What a task has written for the dataset's shard with this number."""

    number: int
    shard: Shard


@dataclass(frozen=True)
class Drafts:
    """The folder of a table of guesses, while it is being made."""

    table: Table[GuessSummary]
    dataset: str

    def write(self, rows: pa.Table, part: str, number: int = 0) -> Shard:
        return self.table.write(rows, f"{part}-{number:05d}", self.dataset, part, use_dictionary=["source", "side"])

    def copy_of_run(self, run: Snapshot[RunSummary], network: NetworkFile) -> Snapshot[RunSummary]:
        """Copy what tasks need of a run. Executors see the lake, and may not see the folder that the model is in."""
        for path, hashed in run.manifest.files.items():
            if path == network.path or path.startswith("seen-"):
                (self.table.folder / path).write(run.checked(path, hashed))
        return replace(run, fetch=self.table.folder.fetch)

    def copy_of(self, predictions: Location) -> Location:
        """Copy a file of predictions, for the same reason."""
        [path] = self.table.attach(predictions.read(), "predictions", ".parquet")
        return self.table.folder / path

    def read(self, shard: Shard) -> pa.Table:
        return TableFiles(str(self.table.folder), self.table.folder.fetch).read(shard)


def blocks(count: int, size: int) -> Iterator[slice]:
    """Cut `count` rows into blocks of `size`, which bounds the memory of what is worked out for each row."""
    return (slice(start, start + size) for start in range(0, count, size))


def as_lists(matrix: NDArray[Any]) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(len(matrix) + 1, dtype=np.int32) * matrix.shape[1], matrix.ravel())


def from_lists(column: pa.ChunkedArray) -> NDArray[Any]:
    """Undo `as_lists`, for a column that has at least one row."""
    values: NDArray[Any] = column.combine_chunks().flatten().to_numpy()
    return values.reshape(len(column), -1)
