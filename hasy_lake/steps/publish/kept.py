"""What `keep` takes from the raw table: each sample as it was released, and its pen strokes."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hasy_lake.imaging import strokes
from hasy_lake.lake.columns import STROKES
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.snapshot import Snapshot, TableFiles
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.params import Ink
from hasy_lake.records.encoded import Encoded

FIELDS = [("released", pa.binary()), ("strokes", pa.binary()), ("full_size", pa.float64())]


@dataclass(frozen=True)
class Released:
    """The raw shard that a normalized shard was made from, with the fields of its `RawSummary` that bear on it."""

    shard: Shard
    ink: Ink
    transposed: bool
    has_strokes: bool
    full_size: float
    is_line: bool


def released_by_stem(keep: Collection[str], raw: Snapshot[RawSummary]) -> dict[str, Released]:
    """Return each raw shard of a source by its stem, or none if `keep` takes nothing from that source."""
    summary = raw.summary
    if not ("original" in keep or (keep and summary.has_strokes)):
        return {}
    described = summary.ink, summary.transposed, summary.has_strokes, summary.full_size, "text" in summary.stated
    return {shard.stem: Released(shard, *described) for shard in raw.manifest.part()}


def raw_stem(normalized: Shard) -> str:
    """Return the stem of the raw shard that a normalized shard was made from, and is named after."""
    return normalized.stem.partition("/")[2].partition("-from-")[0]


def read(keep: Collection[str], files: TableFiles, raw: Released | None, ids: pa.ChunkedArray) -> dict[str, Any]:
    """Return the columns `FIELDS` for the rows with these `ids`, which lie in one raw shard."""
    values: dict[str, Any] = {name: pa.nulls(len(ids), kind) for name, kind in FIELDS}
    if raw is None:
        return values
    rows = files.read(raw.shard)
    samples = Encoded.in_table(rows.take(pc.index_in(ids, rows["id"])))
    if "original" in keep:
        values["released"] = [sample.as_file(raw.ink, raw.transposed, raw.is_line) for sample in samples]
    if "strokes" in keep and raw.has_strokes:
        values["strokes"], values["full_size"] = [], []
        for drawing in (strokes.parse(sample.data) for sample in samples):
            upright = replace(drawing, points=drawing.points[:, [1, 0, 2]]) if raw.transposed else drawing
            values["strokes"].append(upright.as_json())
            values["full_size"].append(drawing.full_size or raw.full_size)
    return values


def as_lists(packed: pa.ChunkedArray) -> pa.Array:
    """Turn drawings in JSON into the published `strokes` column: a list of strokes, each a list of points."""
    # One source fills a shard, so every row has strokes or none has.
    if packed.null_count:
        return pa.nulls(len(packed), STROKES)
    drawings = [strokes.parse(data.as_py()) for data in packed]
    points = np.concatenate([drawing.points for drawing in drawings])
    flat = pa.StructArray.from_arrays([pa.array(column, from_pandas=True) for column in points.T], ["x", "y", "t"])
    lengths = (length for drawing in drawings for length in drawing.lengths)
    by_stroke = pa.ListArray.from_arrays(list(accumulate(lengths, initial=0)), flat)
    return pa.ListArray.from_arrays(
        list(accumulate((len(drawing.lengths) for drawing in drawings), initial=0)), by_stroke
    )
