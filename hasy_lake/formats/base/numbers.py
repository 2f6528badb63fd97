"""Arrays of numbers as images and labels: the base of the formats that say nothing of scale or shape."""

import json
import math
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import PositiveInt

from hasy_lake.errors import LakeError
from hasy_lake.formats.base.sets import Rows, SetReader
from hasy_lake.imaging import gray
from hasy_lake.imaging.gray import MAX_PIXELS, Pixels
from hasy_lake.labels.spelling import is_text, label_of
from hasy_lake.records.record import Record, remark

NOT_ONE_HOT = "its label is not a one-hot row"
_CHANNELS = (1, 3, 4)


class Scale(NamedTuple):
    """It is one for a whole file: a single faint image must stay faint."""

    black: float
    white: float
    outliers: dict[int, str]
    """Why each image that lies beyond it is rejected, by its place."""
    remark: Record


class NumbersReader(SetReader):
    shape: tuple[PositiveInt, PositiveInt] | None = None
    """Height and width of an image that is stored flat. By default it is square."""
    min_value: float = 0

    scales_itself: ClassVar[bool] = True

    def scale_of(self, images: NDArray[Any]) -> Scale:
        """A hundredth of the images may lie beyond it, so that one row of totals cannot darken all the others."""
        if images.dtype == object:
            ends = [(i.min(), i.max()) if _is_numeric(i) and i.size else (self.min_value,) * 2 for i in images]
            (lows, highs), dtype = np.array(ends, float).reshape(-1, 2).T, images[0].dtype if ends else images.dtype
        else:
            axes, dtype = tuple(range(1, images.ndim)), images.dtype
            is_empty = not (_is_numeric(images) and images.size)
            lows, highs = (np.zeros(0) if is_empty else end(images, axes).astype(float) for end in (np.min, np.max))
        low, high = _usual_range(lows, highs)
        white = self.max_value or (1 if high <= 1 else 65535 if high > 255 and dtype.str.endswith("u2") else 255)
        if not (self.min_value <= low and high <= white and self.min_value < white):
            low, high = np.nanmin(lows, initial=0), np.nanmax(highs, initial=1)
            raise LakeError(
                f"its values run from {low:g} to {high:g}, outside {self.min_value:g} to {white:g}",
                f"Give the values of black and white, such as `min_value: {math.floor(low)}, max_value: {high:g}`.",
            )
        outliers = {
            int(place): "a value is missing"
            if np.isnan(lows[place])
            else f"its values run from {lows[place]:g} to {highs[place]:g}, and the other images' from "
            f"{low:g} to {high:g}; if it is an image, set `min_value` and `max_value`"
            for place in np.flatnonzero(~((lows >= self.min_value) & (highs <= white)))
        }
        said = remark("values", json.dumps([f"{self.min_value:g} to {white:g}", low, high]))
        return Scale(self.min_value, white, outliers, said)

    def image(self, values: NDArray[Any], scale: Scale) -> Pixels:
        """One sample's values: flat, height x width, or with channels last or first."""
        _is_numeric(values)
        if values.ndim == 1:
            values = values.reshape(self.flat_shape(len(values)))
        if values.ndim == 3 and values.shape[2] not in _CHANNELS and values.shape[0] in _CHANNELS:
            values = np.moveaxis(values, 0, 2)
        if values.ndim not in (2, 3) or values.shape[2:] not in ((), (1,), (3,), (4,)) or not values.size:
            raise LakeError(f"a sample has the shape {values.shape}, which is no image", "Check `sets` and `shape`.")
        if values.shape[0] * values.shape[1] > MAX_PIXELS:
            raise LakeError(f"its images are past the limit of {MAX_PIXELS:,} pixels", "Scale them down.")
        if values.dtype != np.uint8 or scale[:2] != (0, 255):
            values = np.rint((values.astype(np.float64) - scale.black) * (255 / (scale.white - scale.black)))
            values = values.astype(np.uint8)
        if values.shape[2:] in ((), (1,)):
            return values.reshape(values.shape[:2])
        return gray.from_image(Image.fromarray(np.ascontiguousarray(values)), self.ink)

    def flat_shape(self, count: int) -> tuple[int, int]:
        height, width = self.shape or (math.isqrt(count),) * 2
        if height * width != count:
            wanted = f"{height} x {width}" if self.shape else "a square"
            raise LakeError(f"an image has {count} values, which is not {wanted}", "Set `shape: [HEIGHT, WIDTH]`.")
        return height, width


def _is_numeric(array: NDArray[Any]) -> bool:
    if array.dtype.kind not in "buif":
        raise LakeError(f"it holds {array.dtype} where pixels should be", "Check which array is `images`.")
    return True


def _usual_range(lows: NDArray[Any], highs: NDArray[Any]) -> tuple[float, float]:
    """The lowest and the highest value, leaving out a few images whose values are of another order."""
    known = np.isfinite(lows) & np.isfinite(highs)
    if not known.any():
        return 0, 0
    lows, highs = np.sort(lows[known]), np.sort(highs[known])
    few = max(1, len(lows) // 100) if len(lows) >= 5 and highs[len(highs) // 2] > lows[len(lows) // 2] else 0
    floor = 0 if lows[few] >= 0 else -math.inf
    ceiling = next(limit for limit in (1, 255, math.inf) if highs[-1 - few] <= limit)
    return lows[lows >= floor][0], highs[highs <= ceiling][-1]


def label_notes(array: NDArray[Any], rows: Rows, column: int | None) -> Iterator[Record]:
    """From numbers or texts as a row or a column, from one-hot rows, or from one `column` of several."""
    if array.ndim == 2 and (min(array.shape) > 1 or column):
        is_hot = column is None and array.dtype.kind in "buif" and np.isin(array, (0, 1)).all(axis=1).mean() > 0.5
        if is_hot:
            yield remark("labels", "one-hot rows")
            yield from (rows.label(one_hot(row), NOT_ONE_HOT) for row in array)
            return
        if (column or 0) >= array.shape[1] or (column is None and array.dtype.kind == "f" and (array % 1).any()):
            raise LakeError(f"its shape is {array.shape}, and its rows are not one-hot", "Set `label_column`, from 0.")
        yield remark("labels", f"column {column or 0} of {array.shape[1]} (`label_column`)")
        array = array[:, column or 0]
    elif array.size != max(array.shape, default=1):
        raise LakeError(f"its shape is {array.shape}, not a list of labels", "Check which array is `labels`.")
    for value in array.flat if array.dtype == object else array.ravel().tolist():
        label = (
            label_of(np.asarray(value).item() if np.size(value) == 1 else None)
            if array.dtype == object
            else label_of(value)
        )
        yield rows.label(label) if is_text(label or "") else rows.label(None, "its label is not Unicode text")


def one_hot(row: NDArray[Any]) -> str | None:
    [places] = np.nonzero(row)
    return str(places[0]) if len(places) == 1 and row[places[0]] == 1 else None
