"""The rows that a curated dataset has left, between one key of its params and the next.

A key is one of the dataset's settings, such as `where`, `classes` or `drop`. Each key's result is written to the lake
as shards that no manifest lists. The next key starts from those, so it neither repeats the earlier work nor holds it in
memory.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import pyarrow as pa
from pydantic import BaseModel
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from hasy_lake.engine import tasks
from hasy_lake.errors import LakeError
from hasy_lake.lake import schemas
from hasy_lake.lake.columns import arrow_type
from hasy_lake.lake.manifest import Contents, Shard
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.summaries import Curated, SplitSource, SplitSummary
from hasy_lake.lake.table import Table
from hasy_lake.steps.split.table import flag_duplicates, store

_STORED = ["id", "side", "duplicate_group", "leaked", "row", "label"]
"""The columns that a selection writes down, beside the carried ones."""
_SHOWN = ["source", "origin", "writer"]
"""The columns that a user may also name. They are read from the normalized table when they are needed."""
_SHARD = pa.field("shard", pa.int32())
_DERIVED = pa.schema([("split", pa.string()), ("label_name", pa.string()), ("fold", pa.int32())])
"""The columns that a user may name and that no table stores. They follow from `side` and `label`."""


class _Written(BaseModel):
    """A shard of selected rows that a task has written."""

    shard: Shard
    sizes: list[tuple[int, str, int]]
    """Each label and assignment in the shard, with its number of rows."""


@dataclass(frozen=True)
class Selection:
    """The rows that are left at one point of curation. `after` returns the selection that the next key leaves."""

    spark: SparkSession
    table: Table[SplitSummary]
    """The split table that is being made. Every selection is written into its folder."""
    stored: DatasetRows
    """The selected rows, as they were last written."""
    curated: Curated
    """The classes and columns at this point, and what each key has removed so far."""
    methods: dict[str, str]
    """How each source's split was made."""
    counted: Counter[tuple[int, str]] | None = None
    """The value of `sizes`, if the tasks that wrote the rows have counted it."""

    @classmethod
    def of(cls, spark: SparkSession, start: DatasetRows, table: Table[SplitSummary]) -> Self:
        """Select every row of `start`. Later selections are written into the folder of `table`."""
        before = start.splits.summary.curated
        curated = Curated(
            names=start.names,
            columns=start.carried,
            renumbered=bool(before and before.renumbered),
            rows_before=start.total,
        )
        methods = {name: source.method for name, source in start.splits.summary.sources.items()}
        return cls(spark, table, start, curated, methods)

    @property
    def rows(self) -> DataFrame:
        """The selected rows, with the stored columns and the number of each row's `shard`."""
        columns = [*_STORED, *self.curated.columns]
        schema = self.stored.schema(columns).append(_SHARD)
        return tasks.spread(self.spark, self.stored.shards, partial(_read, self.stored, columns), schema)

    @property
    def sizes(self) -> Counter[tuple[int, str]]:
        """The number of rows of each label in each split or fold."""
        if self.counted is None:
            return Counter(
                {(label, side): n for label, side, n in self.rows.groupBy("label", "side").count().collect()}
            )
        return self.counted

    @property
    def assignments(self) -> set[str]:
        """The splits or folds that still have rows."""
        return {assignment for _, assignment in self.sizes}

    def class_sizes(self, without: str | None = None) -> Counter[int]:
        """Count the rows of each label, in the labels' order. `without` names an assignment to leave out."""
        sizes: Counter[int] = Counter()
        for (label, assignment), count in sorted(self.sizes.items()):
            if assignment != without:
                sizes[label] += count
        return sizes

    @property
    def as_table(self) -> DataFrame:
        """The selected rows, with the columns that a user knows from `hasy-lake sql` as well."""
        return tasks.spread(self.spark, self.stored.shards, self._shown, self._shown_schema)

    def where(self, key: str, condition: str) -> DataFrame:
        """Return `as_table` with `_chosen`, which marks the rows that meet a condition. Errors name its `key`."""
        from hasy_lake.sql.conditions import Condition, UnknownColumn  # The parser is slow to import.

        schema, read = pa.schema(map(self._shown_schema.field, self.columns)), self._shown
        try:
            kind = Condition(condition, schema).type
        except ValueError as error:
            fix = self.columns_fix if isinstance(error, UnknownColumn) else f"Correct `{key}`."
            raise LakeError(f"`{key}` cannot be used: {error}", fix) from None
        if kind.name != "boolean":
            raise LakeError(f"`{key}` gives {kind}, and not true or false", "Write a comparison.")

        def marked(number: int) -> Iterator[pa.Table]:
            for rows in read(number):
                try:
                    chosen = Condition(condition, schema).evaluate(rows)
                except ValueError as error:
                    raise LakeError(f"`{key}` cannot be used: {error}", f"Correct `{key}`.") from None
                yield rows.append_column("_chosen", pa.array(chosen, pa.bool_()).fill_null(False))

        marked_schema = self._shown_schema.append(pa.field("_chosen", pa.bool_()))
        return tasks.spread(self.spark, self.stored.shards, marked, marked_schema)

    @property
    def columns(self) -> list[str]:
        """The columns that a key of the params may name."""
        return [
            "id",
            *self.stored.target.named_columns,
            "split",
            "fold",
            *_SHOWN,
            "duplicate_group",
            "leaked",
            # A box is a list, which neither a condition nor a group can be made of.
            *(name for name, kind in self.curated.columns.items() if not pa.types.is_list(arrow_type(kind))),
        ]

    @property
    def columns_fix(self) -> str:
        """The advice for an error about a column that does not exist."""
        return f"The columns are {', '.join(self.columns)}."

    def require(self, key: str, column: str) -> None:
        """Refuse a key of the params that names a column which the rows lack."""
        if column not in self.columns:
            raise LakeError(f"`{key}` names `{column}`, which is no column", self.columns_fix)

    def after(self, key: str, rows: DataFrame, **changes: Any) -> Self:
        """Write down the `rows` that `key` has left, and count what it removed. `changes` update the summary."""
        curated = self.curated.model_copy(update=changes)
        before = self.stored.total
        schema = self._reading(curated, []).schema([*_STORED, *curated.columns])
        write = partial(_write, self.table, self._normalized_shards, schema)
        chosen = rows.select(*schema.names, "shard")
        written = tasks.for_each_shard(chosen, len(self.stored.shards), write, _Written)
        if not written:
            raise LakeError(f"`{key}` leaves none of the {before:,} rows", "Correct that setting.")
        if removed := before - sum(result.shard.rows for result in written):
            curated.removed = curated.removed | {key: curated.removed.get(key, 0) + removed}
        sizes: Counter[tuple[int, str]] = Counter()
        for label, side, count in (size for result in written for size in result.sizes):
            sizes[label, side] += count
        stored = self._reading(curated, [result.shard for result in written])
        return replace(self, stored=stored, curated=curated, counted=sizes)

    def finish(self) -> tuple[list[Shard], dict[str, SplitSource]]:
        """Write the dataset's split table. Its duplicates and leaks are those among the rows that are left."""
        further = ["row", "label", *self.curated.columns]
        flagged = flag_duplicates(self.rows.withColumnRenamed("duplicate_group", "content_hash"), *further)
        schema = self.stored.schema([*schemas.SPLITS.names, *further])
        return store(flagged, self.table, self._normalized_shards, schema, self.methods)

    @property
    def _normalized_shards(self) -> list[Shard]:
        return list(map(self.stored.normalized_shard, self.stored.shards))

    def _reading(self, curated: Curated, shards: list[Shard]) -> DatasetRows:
        """Open shards that no manifest lists, beside the pixels that they belong to."""
        contents = Contents(SplitSummary(sources={}, curated=curated), shards)
        return DatasetRows(self.stored.normalized, self.table.uncommitted(contents))

    @property
    def _shown(self) -> Callable[[int], Iterator[pa.Table]]:
        """The function with which a task reads one shard of `as_table`."""
        return partial(_read_shown, self.stored, [*_STORED, *_SHOWN, *self.curated.columns])

    @property
    def _shown_schema(self) -> pa.Schema:
        return pa.schema([*self.stored.schema([*_STORED, *_SHOWN, *self.curated.columns]), _SHARD, *_DERIVED])


def by_label(values: list[Any], column: str = "label") -> Column:
    """Return the entry of `values` whose position is the row's label."""
    return F.element_at(F.array(*map(F.lit, values)), F.col(column) + 1)


def _read(stored: DatasetRows, columns: list[str], number: int) -> Iterator[pa.Table]:
    rows = stored.read(number, columns)
    yield rows.append_column("shard", pa.repeat(number, len(rows)))


def _read_shown(stored: DatasetRows, columns: list[str], number: int) -> Iterator[pa.Table]:
    """Yield one shard's `columns`, with the `_DERIVED` ones added."""
    for rows in _read(stored, columns, number):
        sides = rows["side"].to_pylist()
        folds = [int(side.removeprefix("fold-")) if side.startswith("fold-") else None for side in sides]
        for field, values in zip(_DERIVED, [sides, stored.target.names_of(rows), folds], strict=True):
            rows = rows.append_column(field, pa.array(values, field.type))
        yield rows


def _write(
    table: Table[SplitSummary], normalized: list[Shard], schema: pa.Schema, number: int, rows: pa.Table
) -> _Written:
    # The manifest never lists these shards, so the runner's sweep removes them.
    shard = table.write(rows.cast(schema).sort_by("id"), f"{normalized[number].stem}.draft", normalized[number].source)
    sizes = Counter(zip(rows["label"].to_pylist(), rows["side"].to_pylist(), strict=True))
    return _Written(shard=shard, sizes=[(*key, count) for key, count in sizes.items()])
