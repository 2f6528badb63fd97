"""A dataset's rows before they are published: the normalized table and the split table, side by side."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import NormalizedSummary, SplitSummary


def _number(text: str) -> float:
    """Ingest gives a column with commas a numeric type only if they are decimal commas."""
    return float(text.replace(",", "."))


_READ_AS: dict[str, Callable[[str], object]] = {
    "int64": lambda text: int(text) if text.lstrip("-").isdecimal() else int(_number(text)),
    "double": _number,
    "bool": lambda text: text.lower() == "true",
    "string": str,
}


@dataclass(frozen=True)
class DatasetRows:
    """The two tables line up shard for shard, so joining them takes no shuffle.

    They line up row for row too, unless the dataset is curated. Its split table then has each `row` that it keeps,
    with the label and the carried columns as they have become.
    """

    normalized: Snapshot[NormalizedSummary]
    splits: Snapshot[SplitSummary]

    @property
    def shards(self) -> range:
        return range(len(self.splits.manifest.shards))

    @property
    def total(self) -> int:
        return sum(shard.rows for shard in self.splits.manifest.shards)

    @property
    def names(self) -> list[str]:
        return (self.splits.summary.curated or self.normalized.summary).names

    @property
    def carried(self) -> dict[str, str]:
        """The type of each column that not every dataset has."""
        if curated := self.splits.summary.curated:
            return curated.columns
        return {name: str(values.type) for name, values in self.by_label.items()} | self.normalized.summary.columns

    @property
    def by_label(self) -> dict[str, pa.Array]:
        """The columns that follow from a normalized row's label, each with its value for every label."""
        summary = self.normalized.summary
        found = {"symbol_id": pa.array(summary.symbol_ids, pa.int32())} if summary.symbol_ids else {}
        if summary.unicode:
            found |= {"unicode": pa.array(summary.unicode, "string"), "package": pa.array(summary.packages, "string")}
        if summary.languages:
            found["digit"] = pa.array(list(range(10)) * len(summary.languages), pa.int32())
            found["language"] = pa.array([language for language in summary.languages for _ in range(10)])
        return found

    def normalized_shard(self, number: int) -> Shard:
        stem = self.splits.manifest.shards[number].stem.removesuffix(".draft")
        return next(shard for shard in self.normalized.manifest.shards if shard.stem == stem)

    def read(self, number: int, columns: Sequence[str]) -> pa.Table:
        rows = self.splits.read(self.splits.manifest.shards[number])
        values = dict(zip(rows.column_names, rows.columns, strict=True))
        lacking = [name for name in columns if name not in values and name != "row"]
        typed, by_label = self.normalized.summary.columns, self.by_label
        stored = {"label" if name in by_label else "columns" if name in typed else name for name in lacking}
        own = self.normalized.read(self.normalized_shard(number), sorted(stored))
        if lacking and "row" in values:
            own = own.take(values["row"])
        for name in lacking:
            if name in typed:
                cells = (json.loads(pack or "{}").get(name) for pack in own["columns"].to_pylist())
                read = [None if cell is None else _READ_AS[typed[name]](cell) for cell in cells]
                values[name] = pa.array(read, pa.type_for_alias(typed[name]))
            else:
                values[name] = by_label[name].take(own["label"]) if name in by_label else own[name]
        values.setdefault("row", np.arange(len(rows), dtype=np.int32))
        return pa.table({name: values[name] for name in columns})

    def schema(self, columns: Sequence[str]) -> pa.Schema:
        known = {field.name: field for field in (*schemas.NORMALIZED, *schemas.SPLITS, *schemas.CURATED)}
        known |= {name: pa.field(name, pa.type_for_alias(kind)) for name, kind in self.carried.items()}
        return pa.schema(known[name] for name in columns)

    def with_ids(self, ids: Collection[str], columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """For a few rows. It holds one shard at a time."""
        for number in self.shards:
            if places := [n for n, id in enumerate(self.read(number, ["id"])["id"].to_pylist()) if id in ids]:
                yield from self.read(number, columns).take(places).to_pylist()


def images_in(pixels: pa.ChunkedArray, size: int) -> NDArray[np.uint8]:
    """A `pixels` column as rows x height x width."""
    return np.frombuffer(b"".join(pixels.to_pylist()), np.uint8).reshape(-1, size, size)
