"""A dataset's maps: where each row lies, which rows a lasso holds, and a column as colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from natsort import natsorted
from numpy.typing import NDArray

from hasy_lake.models.finished import Finished
from hasy_lake.views.browsing.dataset import Mask, OpenDataset, Positions

SHADES = 64
"""The number of colours in which a column of numbers is shown."""
MOST_CATEGORIES = 5000
"""A column's rarer values share one colour beyond this number."""
_MOST_NUMBERS_AS_CATEGORIES = 20
_UNIQUE_TO_A_ROW = ("id", "origin", "duplicate_group")


@dataclass(frozen=True)
class Map:
    """A finished map of a dataset's latest build. One in three dimensions is seen along its third axis."""

    dataset: OpenDataset
    result: Finished

    @cached_property
    def points(self) -> tuple[Positions, NDArray[np.float32], NDArray[np.float32]]:
        """Each mapped row's position, x and y, in a random order, so that no class covers the others."""
        with (self.result.location / "map.parquet").open() as file:
            rows = pq.ParquetFile(file).read(["id", "x", "y"])
        rows = rows.take(np.random.default_rng(0).permutation(len(rows)))
        x, y = (rows[axis].to_numpy().astype(np.float32) for axis in "xy")
        return self.dataset.positions_of(rows["id"]), x, y

    def inside(self, outline: Sequence[tuple[float, float]]) -> Mask:
        """Mark the rows whose points lie inside a closed outline, which may cross itself."""
        positions, x, y = self.points
        (left, top), (right, bottom) = np.min(outline, axis=0), np.max(outline, axis=0)
        near = (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
        positions, x, y = positions[near], x[near], y[near]
        # The outline winds around a point as often as it passes on one side of it upwards, less the times downwards.
        windings = np.zeros(len(positions), np.int16)
        for (x1, y1), (x2, y2) in zip(outline, [*outline[1:], outline[0]], strict=True):
            level = np.flatnonzero((y1 > y) != (y2 > y))
            if len(level):
                windings[level[x[level] < x1 + (y[level] - y1) * ((x2 - x1) / (y2 - y1))]] += 1 if y2 > y1 else -1
        return self.dataset.mask_of(positions[windings != 0])


def maps_of(dataset: OpenDataset) -> dict[str, Map]:
    """Return the lake's maps of the dataset's latest build, by name, the one of the most rows first."""
    current = dataset.results_under(dataset.lake.maps(), "embed")
    return {each.name: Map(dataset, each) for each in sorted(current, key=lambda each: -each.metrics["points"])}


def colourable(dataset: OpenDataset) -> list[str]:
    """List the columns by which a map may be coloured."""
    table = dataset.columns
    left_out = (*_UNIQUE_TO_A_ROW, "label", "label_name")
    single = (field.name for field in table.schema if not pa.types.is_nested(field.type))
    others = (name for name in single if name not in left_out and table[name].null_count < len(table))
    return ["label_name", *others]


def colouring(dataset: OpenDataset, column: str, positions: Positions) -> tuple[NDArray[np.uint16], dict[str, Any]]:
    """Return the number of a colour for each of these rows, and the legend.

    The legend of a column of numbers has its `range`, which `SHADES` colours divide. That of any other column lists its
    `values`. The number after the last colour stands for a row that has no value, or a rare one.
    """
    values = dataset.columns[column].take(positions)
    is_number = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
    if is_number and pc.count_distinct(values).as_py() > _MOST_NUMBERS_AS_CATEGORIES:
        numbers = values.to_numpy().astype(np.float64)
        known = np.isfinite(numbers)
        low, high = float(numbers[known].min()), float(numbers[known].max())
        shades = np.where(known, np.minimum((numbers - low) / (high - low) * SHADES, SHADES - 1), SHADES)
        return shades.astype(np.uint16), {"range": [low, high], "shades": SHADES}
    counted = pc.value_counts(values.drop_null())
    commonest = counted.field("values").take(np.argsort(-counted.field("counts").to_numpy())[:MOST_CATEGORIES])
    listed = pa.array(natsorted(commonest.to_pylist()), values.type)
    codes = pc.index_in(values, listed).fill_null(len(listed)).to_numpy()
    return codes.astype(np.uint16), {"values": listed.cast(pa.string()).to_pylist()}
