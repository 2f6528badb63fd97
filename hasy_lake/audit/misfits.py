"""Finding a dataset's misfits: the lines whose width does not fit the length of their text. `fit.py` has the rule."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from hasy_lake.audit import fit
from hasy_lake.engine import tasks
from hasy_lake.lake import schemas
from hasy_lake.lake.rows import DatasetRows

FEWEST_LINES = 5
"""It takes this many lines to tell how wide a character is."""
MEASURES = pa.schema(
    [
        ("id", pa.string()),
        ("source_number", pa.int32()),
        ("page", pa.string()),
        ("reading_order", pa.int32()),
        ("length", pa.int32()),
        ("width", pa.int32()),
        ("width_on_page", pa.float64()),
    ]
)
"""What the rule needs to know of a line. `width` is in the dataset's pixels, and `width_on_page` in the scan's."""
_FOUND = pa.schema(map(schemas.TEXT_FINDINGS["misfits"].field, ["id", "page", "width", "expected_width", "shift"]))


def find(spark: SparkSession, stored: DatasetRows) -> DataFrame:
    """Return the id of each misfit, with its page, its width, the width that its text should have, and its shift."""
    measures = tasks.spread(spark, stored.shards, lambda number: [measure(stored, number)], MEASURES)
    return tasks.by_group(measures, "source_number", len(stored.normalized.summary.sources), _in_source, _FOUND)


def measure(stored: DatasetRows, number: int) -> pa.Table:
    """Return the `MEASURES` of one shard's lines."""
    stated = [name for name in ("page", "reading_order", "box") if name in stored.carried]
    sources = list(stored.normalized.summary.sources)
    height = stored.normalized.summary.size
    lines = stored.read(number, ["id", "source", "text", "line_width", *stated]).to_pylist()
    for line in lines:
        line["source_number"] = sources.index(line["source"])
        line["length"] = fit.written_length(line["text"])
        line["width"] = line["width_on_page"] = line["line_width"]
        # A line that slopes or has a long tail is scaled down more than its neighbours, which the box undoes.
        # The scale is taken from the areas, so that it also holds for a vertical line, which was turned.
        if box := line.get("box"):
            left, top, right, bottom = box
            line["width_on_page"] *= ((right - left) * (bottom - top) / (line["width"] * height)) ** 0.5
    return pa.Table.from_pylist(lines, MEASURES)


def in_reading_order(lines: pd.DataFrame) -> pd.DataFrame:
    """Sort lines by their pages and their places on them, or else by their ids, in which 9 comes before 10."""
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), id) for id in lines["id"]]
    return lines.assign(padded=padded).sort_values(["page", "reading_order", "padded", "id"]).drop(columns="padded")


def among(lines: pd.DataFrame) -> pd.DataFrame:
    """Return the misfits among one source's lines, which are given by their `MEASURES` and in reading order."""
    has_page = lines.groupby("page")["id"].transform("size") >= FEWEST_LINES
    on_pages, loose = lines[has_page], lines[~has_page]
    # The scans of loose lines may differ in resolution, so those lines are compared at the dataset's height.
    pools = [
        (on_pages, "width_on_page", pd.factorize(on_pages["page"])[0]),
        (loose, "width", np.zeros(len(loose), np.intp)),
    ]
    found = []
    for pool, width, pages in pools:
        if len(pool) >= FEWEST_LINES:
            fits = fit.fit(pool[width].to_numpy(float), pool["length"].to_numpy(float), pages)
            judged = pool.assign(expected_width=(pool["width"] / fits.ratio).round().astype(int), shift=fits.shift)
            found.append(judged.loc[fits.is_misfit, _FOUND.names])
    return pd.concat(found) if found else _FOUND.empty_table().to_pandas()


def _in_source(measures: pa.Table) -> pa.Table:
    found = among(in_reading_order(measures.to_pandas()))
    return pa.Table.from_pandas(found, _FOUND, preserve_index=False).replace_schema_metadata()
