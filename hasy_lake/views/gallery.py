"""A query's rows with their pictures, as HTML for a notebook or a file. Every other value is shown as text."""

import base64
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import cv2
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from hasy_lake.errors import LakeError
from hasy_lake.imaging import gray
from hasy_lake.imaging.gray import BadSample, Pixels
from hasy_lake.records.encoded import Encoded
from hasy_lake.report.rendering import counted, data_url, fill
from hasy_lake.views.results import as_cell

_LARGEST_HEIGHT, _LARGEST_WIDTH = 128, 1024
"""A larger picture is shrunk to this many pixels, so that a table of scans stays small."""
_THUMBNAIL = "data:image/png;base64,"
"""The start of a value in the column `image` of a map."""


@dataclass(frozen=True)
class Cell:
    """One value of a row: its pictures as data URLs, or else its text."""

    pictures: list[str]
    text: str
    kind: str
    """The class that styles the cell: `pictures`, `number`, `null` or `text`."""


class Gallery:
    """The first rows of a result, as `lake.show` returns them. A notebook draws them as a table with pictures."""

    def __init__(self, rows: pa.Table, most: int) -> None:
        """Keep up to `most` of `rows`. If there are further rows, the table says so."""
        self._rows = rows.slice(0, most)
        self._has_more = len(rows) > most

    def __len__(self) -> int:
        return len(self._rows)

    def _repr_html_(self) -> str:
        return self._filled(query=None).decode()

    def as_page(self, query: str) -> bytes:
        """Return a whole page, which is headed by the query and needs no other file."""
        return self._filled(query)

    def _filled(self, query: str | None) -> bytes:
        names = self._rows.column_names
        rows = []
        for values in zip(*(column.to_pylist() for column in self._rows.columns), strict=True):
            row = dict(zip(names, values, strict=True))
            rows.append([_cell(name, value, row) for name, value in zip(names, values, strict=True)])
        return fill("gallery.html.jinja", query=query, names=names, rows=rows, caption=self._caption)

    @property
    def _caption(self) -> str:
        rows = counted(len(self), "row")
        return f"The first {rows}. There are more." if self._has_more else rows

    def __repr__(self) -> str:
        return f"<{self._caption.rstrip('.')}: {', '.join(self._rows.column_names)}>"


def first_rows(rows: object, count: int) -> pa.Table:
    """Compute the first rows of a DataFrame of Spark or of pandas, or of an Arrow table."""
    if isinstance(rows, DataFrame):
        return rows.limit(count).toArrow()
    if isinstance(rows, pd.DataFrame):
        return pa.Table.from_pandas(rows.head(count))
    if isinstance(rows, pa.Table):
        return rows.slice(0, count)
    fix = "Give a query, a DataFrame of Spark or of pandas, or an Arrow table."
    raise LakeError(f"a {type(rows).__name__} cannot be shown", fix)


def _cell(name: str, value: Any, row: dict[str, Any]) -> Cell:
    # Binary data need be no image, and a rejected file is often a broken one. pyarrow raises OSError for a bad crop.
    with suppress(BadSample, OSError):
        images = (sample.gray("dark", is_line="text" in row) for sample in _samples(name, value, row))
        if pictures := [data_url(_png(image)) for image in images]:
            return Cell(pictures, "", "pictures")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Cell([], f"{value:.7g}" if isinstance(value, float) else str(value), "number")
    return Cell([], as_cell(value), "null" if value is None else "text")


def _samples(name: str, value: Any, row: dict[str, Any]) -> list[Encoded]:
    """Return the images or drawings that a value holds, if it holds any."""
    match value:
        case {"bytes": bytes(data)}:
            return [Encoded("image", data, None, None)]
        case [[{"x": _, "y": _}, *_], *_]:
            return [Encoded("strokes", json.dumps(value, default=str).encode(), None, None)]
        case list():  # This may be the result of `collect_list(image)`.
            return [sample for item in value for sample in _samples(name, item, {})]
        case str() if name == "image" and value.startswith(_THUMBNAIL):
            with suppress(ValueError):
                return [Encoded("image", base64.b64decode(value.removeprefix(_THUMBNAIL), validate=True), None, None)]
        case bytes():
            return [_raw_sample(name, value, row)]
    return []


def _raw_sample(name: str, data: bytes, row: dict[str, Any]) -> Encoded:
    """Return binary data as a sample. The other columns of a raw table say how its `data` and `pixels` are read."""
    match row:
        case {"encoding": "strokes"} if name == "data":
            return Encoded("strokes", data, None, None)
        case {"encoding": "crop", "height": int(height), "width": int(width)} if name == "pixels":
            return Encoded("crop", b"", height, width, data)
        case {"height": int(height), "width": int(width)} if height > 0 and 0 < height * width == len(data):
            if name == "pixels" or row.get("encoding") != "image":
                return Encoded("pixels", data, height, width)
    return Encoded("image", data, None, None)


def _png(image: Pixels) -> bytes:
    """Encode an image anew, so that a page holds nothing but small PNGs, whatever a table holds."""
    height, width = image.shape
    if (scale := min(_LARGEST_HEIGHT / height, _LARGEST_WIDTH / width)) < 1:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        image = cast(Pixels, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    return gray.encode_png(image)
