"""Declaring a dataset's rows as the input of a step, and opening them again when the step runs."""

from hasy_lake.catalog.resolve import Dataset
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.summaries import NormalizedSummary, SplitSummary
from hasy_lake.pipeline.step import Input, Inputs


def pixel_tables(lake: Lake, dataset: Dataset) -> dict[str, Input]:
    """Name the dataset's normalized table and, if it is cut `from` another, the table that holds its pixels."""
    root = dataset
    while root.parent:
        root = root.parent
    own: dict[str, Input] = {"normalized": lake.normalized(dataset.name)}
    return own if root is dataset else own | {"pixels": lake.normalized(root.name)}


def row_tables(lake: Lake, dataset: Dataset) -> dict[str, Input]:
    return pixel_tables(lake, dataset) | {"splits": lake.splits(dataset.name)}


def open_rows(inputs: Inputs, splits: str = "splits") -> DatasetRows:
    """Open the pixels that `pixel_tables` declared, beside the split table that was declared as `splits`."""
    pixels = inputs.table("pixels" if "pixels" in inputs else "normalized", NormalizedSummary)
    return DatasetRows(pixels, inputs.table(splits, SplitSummary))
