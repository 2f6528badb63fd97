"""A dataset's rows before they are published: the normalized table and the split table, side by side."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hasy_lake.lake import schemas
from hasy_lake.lake.columns import arrow_type, optional_among
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.shapes import Line, Shape, Square
from hasy_lake.lake.snapshot import Snapshot, TableFiles
from hasy_lake.lake.summaries import NormalizedSummary, SplitSummary
from hasy_lake.lake.targets import Classes, Target, Texts


def _parse_number(text: str) -> float:
    """Read a number, taking a comma for a decimal point. Ingest gives no other column with commas a numeric type."""
    return float(text.replace(",", "."))


_READ_AS: dict[str, Callable[[str], object]] = {
    "int64": lambda text: int(text) if text.lstrip("-").isdecimal() else int(_parse_number(text)),
    "int32": int,
    "double": _parse_number,
    "bool": lambda text: text.lower() == "true",
    "string": str,
}
"""For each Arrow type of a carried column, the function that reads a value from its stored text."""


def _unpack_column(packed: pa.ChunkedArray, name: str, kind: str) -> pa.Array:
    """Take one of a source's own columns out of `packed`, which holds them all as one JSON object for each row."""
    cells = (json.loads(row or "{}").get(name) for row in packed.to_pylist())
    return pa.array([None if cell is None else _READ_AS[kind](cell) for cell in cells], pa.type_for_alias(kind))


class RowFiles(NamedTuple):
    """The files of a dataset's normalized table and of its split table."""

    normalized: TableFiles
    splits: TableFiles


@dataclass(frozen=True)
class RowShard:
    """A shard of the split table with its shard of the normalized table, and what it takes to read the two as one."""

    normalized: Shard
    split: Shard
    source_types: dict[str, str]
    """The Arrow type of each column that is carried over from the sources."""
    by_label: dict[str, pa.Array]
    """The columns that follow from a normalized row's label, each with its value for every label."""

    def read(self, files: RowFiles, columns: Sequence[str]) -> pa.Table:
        """Read these columns. A column comes from the split table if that has it."""
        rows = files.splits.read(self.split)
        values = dict(zip(rows.column_names, rows.columns, strict=True))
        lacking = [name for name in columns if name not in values and name != "row"]

        def stored_in(name: str) -> str:
            if name in self.by_label:
                return "label"
            return "columns" if name in self.source_types else name

        normalized = files.normalized.read(self.normalized, sorted(set(map(stored_in, lacking))))
        if lacking and "row" in values:
            normalized = normalized.take(values["row"])
        for name in lacking:
            if name in self.source_types:
                values[name] = _unpack_column(normalized["columns"], name, self.source_types[name])
            elif name in self.by_label:
                values[name] = self.by_label[name].take(normalized["label"])
            else:
                values[name] = normalized[name]
        values.setdefault("row", np.arange(len(rows), dtype=np.int32))
        return pa.table({name: values[name] for name in columns})


@dataclass(frozen=True)
class DatasetRows:
    """A dataset's normalized table and split table, read as one.

    The two tables line up shard for shard, so joining them takes no shuffle. They line up row for row too, unless the
    dataset is curated. The split table then lists the rows that are kept: each has its place in the normalized shard
    (`row`), and its label and carried columns as curation left them.
    """

    normalized: Snapshot[NormalizedSummary]
    splits: Snapshot[SplitSummary]

    @property
    def shards(self) -> range:
        """The numbers of the shards, as `read` takes them."""
        return range(len(self.splits.manifest.shards))

    @property
    def total(self) -> int:
        """The number of rows."""
        return sum(shard.rows for shard in self.splits.manifest.shards)

    @property
    def names(self) -> list[str]:
        """The name of each class, indexed by label."""
        return (self.splits.summary.curated or self.normalized.summary).names

    @property
    def shape(self) -> Shape:
        summary = self.normalized.summary
        return Line(summary.size) if "text" in summary.stated else Square(summary.size)

    @property
    def target(self) -> Target:
        return Texts() if "text" in self.normalized.summary.stated else Classes(self.names)

    @property
    def carried(self) -> dict[str, str]:
        """The Arrow type of each column that not every dataset has."""
        if curated := self.splits.summary.curated:
            return curated.columns
        summary = self.normalized.summary
        stated = {column.name: str(column.type) for column in optional_among(summary.stated)}
        return stated | {name: str(values.type) for name, values in self.by_label.items()} | summary.columns

    @cached_property
    def by_label(self) -> dict[str, pa.Array]:
        """The columns that follow from a normalized row's label, each with its value for every label."""
        summary = self.normalized.summary
        columns = {"symbol_id": pa.array(summary.symbol_ids, pa.int32())} if summary.symbol_ids else {}
        if summary.unicode:
            columns |= {"unicode": pa.array(summary.unicode, "string"), "package": pa.array(summary.packages, "string")}
        if summary.languages:
            columns["digit"] = pa.array(list(range(10)) * len(summary.languages), pa.int32())
            columns["language"] = pa.array([language for language in summary.languages for _ in range(10)])
        return columns

    @property
    def files(self) -> RowFiles:
        return RowFiles(self.normalized.files, self.splits.files)

    @cached_property
    def _normalized_by_stem(self) -> dict[str, Shard]:
        return {shard.stem: shard for shard in self.normalized.manifest.shards}

    def normalized_shard(self, number: int) -> Shard:
        """Return the shard of the normalized table that lines up with this shard of the split table."""
        return self._normalized_by_stem[self.splits.manifest.shards[number].stem.removesuffix(".draft")]

    def shard(self, number: int) -> RowShard:
        """Return one shard on its own. With `files`, it is all that a task needs to read it."""
        split = self.splits.manifest.shards[number]
        return RowShard(self.normalized_shard(number), split, self.normalized.summary.columns, self.by_label)

    def read(self, number: int, columns: Sequence[str]) -> pa.Table:
        """Read these columns of one shard."""
        return self.shard(number).read(self.files, columns)

    def schema(self, columns: Sequence[str]) -> pa.Schema:
        """Return the schema of what `read` gives for these columns."""
        known = {
            field.name: field for field in (*schemas.NORMALIZED, schemas.LINE_WIDTH, *schemas.SPLITS, *schemas.CURATED)
        }
        known |= {name: pa.field(name, arrow_type(kind)) for name, kind in self.carried.items()}
        return pa.schema(known[name] for name in columns)

    def with_ids(self, ids: Collection[str], columns: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Yield the rows that have these ids. This scans every shard, one at a time, and is meant for a few rows."""
        for number in self.shards:
            shard_ids = self.read(number, ["id"])["id"].to_pylist()
            places = [place for place, id in enumerate(shard_ids) if id in ids]
            if places:
                yield from self.read(number, columns).take(places).to_pylist()


def images_in(pixels: pa.ChunkedArray, size: int) -> NDArray[np.uint8]:
    """Return the `pixels` column of a dataset of squares as an array of rows x height x width."""
    return Square(size).images(pixels)
