"""Arrays of numbers as images and labels: the base of the formats that say nothing of scale or shape."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import Field, PositiveInt

from hasy_lake.errors import LakeError
from hasy_lake.formats.core.sets import SetReader
from hasy_lake.imaging import gray
from hasy_lake.imaging.gray import MAX_PIXELS, Pixels

_CHANNELS = (1, 3, 4)


class NumbersReader(SetReader):
    shape: tuple[PositiveInt, PositiveInt] | None = None
    """Height and width of an image that is stored flat. By default it is square."""
    max_value: float | None = Field(default=None, gt=0)

    def white_of(self, arrays: Iterable[NDArray[Any]]) -> float:
        """The value that becomes 255. It is one for a whole file: a single faint image must stay faint."""
        ranges = [(array.min(), array.max(), array.dtype) for array in arrays if _is_numeric(array) and array.size]
        if not ranges:
            return 255
        low, high = np.min([r[0] for r in ranges]), np.max([r[1] for r in ranges])
        deep = high > 255 and ranges[0][2].str.endswith("u2")
        white = self.max_value or (1 if high <= 1 else 65535 if deep else 255)
        if not (low >= 0 and high <= white):
            raise LakeError(
                f"its values run from {low:g} to {high:g}, outside 0 to {white:g}",
                "Set `max_value` to the value of full brightness. No value may be negative or missing.",
            )
        return white

    def image(self, values: NDArray[Any], white: float) -> Pixels:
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
        if values.dtype != np.uint8 or white != 255:
            values = np.rint(values.astype(np.float64) * (255 / white)).astype(np.uint8)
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


def labels_in(array: NDArray[Any]) -> Iterator[str | None]:
    """A list of numbers or texts, as a row or a column, or one-hot rows."""
    if array.ndim == 2 and min(array.shape) > 1:
        return map(one_hot, array)
    if array.size != max(array.shape, default=1):
        raise LakeError(f"its shape is {array.shape}, not a list of labels", "Check which array is `labels`.")
    return map(_as_label, array.flat)


def one_hot(row: NDArray[Any]) -> str:
    [places] = np.nonzero(row)
    if len(places) != 1 or row[places[0]] != 1:
        raise LakeError(f"{row.tolist()[:12]} is not a one-hot label", "Give each sample one label.")
    return str(places[0])


def _as_label(value: Any) -> str | None:
    value = np.asarray(value).item() if np.size(value) == 1 else None
    if isinstance(value, float):
        return None if math.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    return None if value is None else str(value).strip() or None
