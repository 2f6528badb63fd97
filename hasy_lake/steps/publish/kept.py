"""What `keep` takes from the raw table: each sample as it was released, and its pen strokes."""

from collections.abc import Collection
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hasy_lake.imaging import strokes
from hasy_lake.lake.columns import STROKES
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import RawSummary
from hasy_lake.records.encoded import Encoded

FIELDS = [("released", pa.binary()), ("strokes", pa.binary()), ("full_size", pa.float64())]


def read(
    keep: Collection[str], raw: Snapshot[RawSummary] | None, normalized: Shard, ids: pa.ChunkedArray
) -> dict[str, Any]:
    """Return the columns `FIELDS` for the rows with these `ids`, which lie in one normalized shard."""
    values: dict[str, Any] = {name: pa.nulls(len(ids), kind) for name, kind in FIELDS}
    if raw is None or not ("original" in keep or raw.summary.has_strokes):
        return values
    # A normalized shard is named after the raw shard that it was made from.
    stem = normalized.stem.partition("/")[2].partition("-from-")[0]
    rows = raw.read(next(shard for shard in raw.manifest.part() if shard.stem == stem))
    samples = Encoded.in_table(rows.take(pc.index_in(ids, rows["id"])))
    if "original" in keep:
        values["released"] = [sample.as_file(raw.summary.ink, raw.summary.transposed) for sample in samples]
    if "strokes" in keep and raw.summary.has_strokes:
        values["strokes"], values["full_size"] = [], []
        for drawing in (strokes.parse(sample.data) for sample in samples):
            upright = replace(drawing, points=drawing.points[:, [1, 0, 2]]) if raw.summary.transposed else drawing
            values["strokes"].append(upright.as_json())
            values["full_size"].append(drawing.full_size or raw.summary.full_size)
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
