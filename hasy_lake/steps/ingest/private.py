"""The further work of ingest for a private source: each row gets an id into which no name goes.

A hash of a name can be undone by trying names, and a secret to hash it with would differ from machine to machine. So an
id is a hash of the sample itself. Samples that are identical are numbered `-2`, `-3` and so on, in the order of what
is published about them. A page's name is likewise replaced by a hash of its samples.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
from pydantic import BaseModel
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from hasy_lake.engine import tasks
from hasy_lake.engine.spill import spilling
from hasy_lake.imaging import strokes
from hasy_lake.lake import schemas
from hasy_lake.lake.columns import OPTIONAL
from hasy_lake.lake.manifest import Contents, Shard, digest, sha256
from hasy_lake.lake.snapshot import TableFiles
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.lake.table import Table
from hasy_lake.params import Ink
from hasy_lake.records.encoded import Encoded
from hasy_lake.sources.privacy import content_hash

_STATED = ["label", "split", "fold", "columns", *(column.name for column in OPTIONAL if column.name != "page")]


class _HashedShard(BaseModel):
    """The result of hashing one shard: the shard itself, and a second that has the hash of each of its rows."""

    rows: Shard
    hashes: Shard
    sums: Counter[str]
    """The sum of the hashes of each writer's rows, which stands for the writer in any order of the rows."""
    page_sums: Counter[str]
    """The same sum for each page."""
    extents: list[float]


class _RenamedShard(BaseModel):
    """The files that one task wrote under the new ids, and the first id of each writer in them."""

    shards: list[Shard]
    first_ids: dict[str, str]


@dataclass(frozen=True)
class HashedRows:
    """The rows that ingest has written under their files' names, each with the hash of its content."""

    table: Table[RawSummary]
    written: TableFiles
    schema: pa.Schema
    parts: Sequence[_HashedShard]

    @property
    def sums(self) -> Counter[str]:
        """The sum of the hashes of each writer's rows, over all shards."""
        total: Counter[str] = Counter()
        for part in self.parts:
            total.update(part.sums)
        return total

    def page_names(self, source: str) -> dict[str, str]:
        """Return the name under which each page is published."""
        sums: Counter[str] = Counter()
        for part in self.parts:
            sums.update(part.page_sums)
        return {page: f"{source}/{digest(total)[:20]}" for page, total in sums.items()}

    @property
    def digest(self) -> str:
        """A digest that tells copies of the source apart, as that of its files would, but depends on no name."""
        return digest(sorted(self.sums.values()))

    @property
    def extents(self) -> list[float]:
        """The extent of every drawing. All are measured, since a sample of them would be chosen by name."""
        return [extent for part in self.parts for extent in part.extents]


def hash_rows(spark: SparkSession, table: Table[RawSummary], contents: Contents) -> HashedRows:
    """Hash the content of every row that ingest has written, with one task for each shard."""
    written = table.uncommitted(contents)
    work = partial(_hash_shard, table, written.files, written.summary.ink)
    parts = tasks.for_each(spark, written.manifest.part(), work, _HashedShard)
    return HashedRows(table, written.files, schemas.raw_with(written.summary.stated), parts)


def rename_rows(spark: SparkSession, hashed: HashedRows, source: str, count: int) -> tuple[list[Shard], dict[str, str]]:
    """Write the rows again, in `count` shards, under ids that are made from their hashes.

    Return the new shards, and each writer's first id, in the order of those ids.
    """
    written = hashed.written
    sums = hashed.sums
    # Writers with equal sums wrote the very same rows, so their order shows nowhere.
    ranks = {writer: rank for rank, writer in enumerate(sorted(sums, key=lambda writer: (sums[writer], writer)))}
    pages = hashed.page_names(source)
    reads = [(part.rows, part.hashes, {page: pages[page] for page in part.page_sums}) for part in hashed.parts]
    write = partial(_write_renamed, hashed.table, hashed.schema, source, ranks)
    with spilling(spark, pa.schema([*hashed.schema, ("hash", pa.string())]), "hash") as spill:
        rows = tasks.spread(spark, reads, lambda read: spill.put(_read_with_hashes(written, *read)), spill.schema)
        rows = rows.withColumn("shard", F.pmod(F.xxhash64("hash"), F.lit(count)).cast("int"))
        results = tasks.for_each_shard(
            rows, count, lambda number, shard_rows: write(number, spill.take(shard_rows)), _RenamedShard
        )
    first_ids: dict[str, str] = {}
    for id, writer in sorted((id, writer) for result in results for writer, id in result.first_ids.items()):
        first_ids.setdefault(writer, id)
    return [shard for result in results for shard in result.shards], first_ids


def _hash_shard(table: Table[RawSummary], written: TableFiles, ink: Ink, shard: Shard) -> _HashedShard:
    rows = written.read(shard)
    samples = Encoded.in_table(rows)
    hashes = [content_hash(sample, ink) for sample in samples]
    sums: Counter[str] = Counter()
    page_sums: Counter[str] = Counter()
    for hashed, stated, writer, page in zip(
        hashes, _stated(rows), rows["writer"].to_pylist(), _pages(rows), strict=True
    ):
        number = int(sha256(f"{hashed}{stated}".encode())[:16], 16)
        sums[writer or ""] += number
        if page:
            page_sums[page] += number
    drawings = (strokes.parse(sample.data) for sample in samples if sample.encoding == "strokes")
    return _HashedShard(
        rows=shard,
        # The manifest never lists this shard, so the runner's sweep removes it.
        hashes=table.write(pa.table({"hash": hashes}), f"{shard.stem}.hashes", shard.source),
        sums=sums,
        page_sums=page_sums,
        extents=[drawing.extent for drawing in drawings if not drawing.full_size],
    )


def _stated(rows: pa.Table) -> list[str]:
    """Return what the source states of each row apart from names, as text that can be sorted."""
    return [json.dumps(row) for row in rows.select([name for name in _STATED if name in rows.schema.names]).to_pylist()]


def _pages(rows: pa.Table) -> list[str | None]:
    return rows["page"].to_pylist() if "page" in rows.column_names else [None] * len(rows)


def _read_with_hashes(written: TableFiles, shard: Shard, hashes: Shard, pages: Mapping[str, str]) -> Iterator[pa.Table]:
    """Yield a shard's rows with their hashes, and with the name that `pages` gives each one's page."""
    rows = written.read(shard)
    if pages:
        renamed = pa.array([page and pages[page] for page in _pages(rows)], pa.string())
        rows = rows.set_column(rows.column_names.index("page"), "page", renamed)
    yield rows.append_column("hash", written.read(hashes)["hash"])


def _write_renamed(
    table: Table[RawSummary], schema: pa.Schema, source: str, ranks: Mapping[str, int], number: int, rows: pa.Table
) -> _RenamedShard:
    """Write one shard under its new ids, and beside it the table that leads from those to the former ids."""
    rows = rows.append_column("stated", [_stated(rows)])
    rows = rows.append_column("rank", [[ranks[writer or ""] for writer in rows["writer"].to_pylist()]])
    keys = [key for key in ("hash", "stated", "rank", "page", "id") if key in rows.column_names]
    rows = rows.sort_by([(key, "ascending") for key in keys])

    ids = []
    copies: Counter[str] = Counter()
    for hashed in rows["hash"].to_pylist():
        copies[hashed] += 1
        ids.append(f"{source}/{hashed}" if copies[hashed] == 1 else f"{source}/{hashed}-{copies[hashed]}")
    # The split table is sorted by id, and has to line up with this one row for row.
    rows = rows.append_column("new_id", [ids]).sort_by("new_id")

    renamed = pa.table([rows["new_id" if name == "id" else name] for name in schema.names], schema)
    former = pa.table([rows["new_id"], rows["id"]], schemas.FORMER_IDS)
    first_ids: dict[str, str] = {}
    for writer, id in zip(renamed["writer"].to_pylist(), renamed["id"].to_pylist(), strict=True):
        if writer:
            first_ids.setdefault(writer, id)
    shards = [
        table.write(renamed, f"rows-{number:05d}", source),
        table.write(former, f"former-ids-{number:05d}", source, "former-ids"),
    ]
    return _RenamedShard(shards=shards, first_ids=first_ids)
