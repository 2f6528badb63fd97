"""The base of formats that hold bare arrays of numbers, and so say nothing of an image's scale or shape."""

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
from hasy_lake.records.record import Record, observation

NOT_ONE_HOT = "its label is not a one-hot row"
_CHANNELS = (1, 3, 4)
_OVERSHOOT = 0.3
"""How far resampling may carry a value beyond black or white, as a share of the scale. Such values are clipped."""


class Scale(NamedTuple):
    """The values that stand for black and white. A whole file shares one scale, so that a faint image stays faint."""

    black: float
    white: float
    outliers: dict[int, str]
    """The reason for rejecting each image whose values lie beyond the scale, by the image's index."""
    observation: Record
    """The record that tells the user which scale was chosen."""


class NumbersReader(SetReader):
    """A reader of bare arrays, with the helpers that turn their numbers into gray images."""

    shape: tuple[PositiveInt, PositiveInt] | None = None
    """The height and width of an image that is stored flat. By default it is square."""
    min_value: float = 0

    scales_itself: ClassVar[bool] = True

    def scale_of(self, images: NDArray[Any]) -> Scale:
        """Choose one scale for all the images of a file.

        A hundredth of the images may lie beyond it and be rejected, so that one row of totals cannot darken all the
        others. Values that only overshoot it are clipped.
        """
        lows, highs = self._extremes(images)
        values = _some_values(images)
        has_fractions = bool((values % 1).any())
        overshoot = _OVERSHOOT if has_fractions else 0
        low, high = _usual_range(lows, highs, overshoot)
        white = self.max_value or _likely_white(high, images, overshoot)
        if not (self.min_value <= low and high <= white and self.min_value < white):
            paper = float(np.median(values)) if values.size else low
            if not ((has_fractions or self.max_value) and self._only_overshoots(low, paper, high, white)):
                raise LakeError(
                    f"its values run from {low:g} to {high:g}, outside {self.min_value:g} to {white:g}",
                    f"Give the values of black and white, which seem to be `{_fitting_scale(low, paper, high)}`.",
                )
            overshoot = _OVERSHOOT
        margin = overshoot * (white - self.min_value)
        outliers = {}
        for index in np.flatnonzero(~((lows >= self.min_value - margin) & (highs <= white + margin))).tolist():
            if np.isnan(lows[index]):
                outliers[index] = "a value is missing"
            else:
                outliers[index] = (
                    f"its values run from {lows[index]:g} to {highs[index]:g}, and the other images' from "
                    f"{low:g} to {high:g}; if it is an image, set `min_value` and `max_value`"
                )
        seen = observation("values", json.dumps([f"{self.min_value:g} to {white:g}", low, high]))
        return Scale(self.min_value, white, outliers, seen)

    def _only_overshoots(self, low: float, paper: float, high: float, white: float) -> bool:
        """Return whether values from `low` to `high` are on the scale that ends at `white`, but for some overshoot.

        Overshoot leaves the paper where it was. In values that were shifted to a mean of 0, it is off the scale too.
        """
        span = white - self.min_value
        is_near = self.min_value - _OVERSHOOT * span <= low and high <= white + _OVERSHOOT * span
        keeps_paper = self.min_value - (high - low) / 50 <= paper <= white + (high - low) / 50
        fills_scale = self.max_value is not None or high - low > span / 2
        return span > 0 and is_near and keeps_paper and fills_scale

    def _extremes(self, images: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the lowest value of each image, and the highest."""
        if images.dtype == object:  # Each element is an image of its own size.
            for image in images:
                _require_numbers(image)
            lows = [image.min() if image.size else self.min_value for image in images]
            highs = [image.max() if image.size else self.min_value for image in images]
            return np.array(lows, float), np.array(highs, float)
        _require_numbers(images)
        if not images.size:
            return np.zeros(0), np.zeros(0)
        axes = tuple(range(1, images.ndim))
        return images.min(axes).astype(float), images.max(axes).astype(float)

    def image(self, values: NDArray[Any], scale: Scale) -> Pixels:
        """Turn one sample's values into a gray image. They may be flat, in rows, or have channels last or first."""
        _require_numbers(values)
        if values.ndim == 1:
            values = values.reshape(self.flat_shape(len(values)))
        if values.ndim == 3 and values.shape[2] not in _CHANNELS and values.shape[0] in _CHANNELS:
            values = np.moveaxis(values, 0, 2)
        if values.ndim not in (2, 3) or values.shape[2:] not in ((), (1,), (3,), (4,)) or not values.size:
            raise LakeError(f"a sample has the shape {values.shape}, which is no image", "Check `sets` and `shape`.")
        if values.shape[0] * values.shape[1] > MAX_PIXELS:
            raise LakeError(f"its images are past the limit of {MAX_PIXELS:,} pixels", "Scale them down.")
        if values.dtype != np.uint8 or (scale.black, scale.white) != (0, 255):
            values = np.rint((values.astype(np.float64) - scale.black) * (255 / (scale.white - scale.black)))
            values = values.clip(0, 255).astype(np.uint8)
        if values.shape[2:] in ((), (1,)):
            return values.reshape(values.shape[:2])
        return gray.from_image(Image.fromarray(np.ascontiguousarray(values)), self.ink)

    def flat_shape(self, count: int) -> tuple[int, int]:
        """Return the height and width of an image that is stored as `count` values in a row."""
        height, width = self.shape or (math.isqrt(count),) * 2
        if height * width != count:
            wanted = f"{height} x {width}" if self.shape else "a square"
            raise LakeError(f"an image has {count} values, which is not {wanted}", _shape_fix(count))
        return height, width


def _shape_fix(count: int) -> str:
    """Return the advice for flat images of `count` values. No `shape` suits those that hold more than gray pixels."""
    fix = "Set `shape: [HEIGHT, WIDTH]`."
    if count > 50 and (side := math.isqrt(count - 1)) ** 2 == count - 1:
        return (
            f"If they are {side} x {side} pixels and a label or an id, put that apart or head its column. Else: {fix}"
        )
    if count > 50 and 3 * (side := math.isqrt(count // 3)) ** 2 == count:
        return f"If they are in colour, save them as an array of the shape (N, {side}, {side}, 3). Else: {fix}"
    return fix


def _require_numbers(array: NDArray[Any]) -> None:
    if array.dtype.kind not in "buif":
        raise LakeError(f"it holds {array.dtype} where pixels should be", "Check which array is `images`.")


def _some_values(images: NDArray[Any]) -> NDArray[np.float64]:
    """Return the finite values of about a hundred images, taken evenly from all."""
    # An odd step through a large image's values does not stay in the same few columns.
    some = [image.flat[:: image.size // 10_000 | 1] for image in images[:: len(images) // 100 + 1]]
    values = np.concatenate([np.zeros(0), *some]).astype(float)
    return values[np.isfinite(values)]


def _fitting_scale(low: float, paper: float, high: float) -> str:
    """Write the settings for values from `low` to `high`. Paper near an end is that end, and so is not gray."""
    if paper - low <= _OVERSHOOT / 2 * (high - low):
        low = paper
    elif high - paper <= _OVERSHOOT / 2 * (high - low):
        high = paper
    # `max_value` has to be positive, and adding 0 turns -0 into 0.
    return f"min_value: {low + 0:.5g}, max_value: {max(high, (high - low) / 1000):.5g}"


def _likely_white(highest: float, images: NDArray[Any], overshoot: float) -> int:
    """Guess the value of white from the highest value in the images: 1, 255, or 65535 for 16-bit integers."""
    if highest <= 1 + overshoot:
        return 1
    dtype = images[0].dtype if images.dtype == object else images.dtype
    return 65535 if highest > 255 and dtype.str.endswith("u2") else 255


def _usual_range(lows: NDArray[Any], highs: NDArray[Any], overshoot: float) -> tuple[float, float]:
    """Return the lowest and the highest value, leaving out a few images whose values are of another magnitude.

    `lows` and `highs` are each image's extremes. If all but a hundredth of the images (or all but one) stay within 1 or
    255, the higher values of the others are left out. So are negative values, if as few images have them.
    `overshoot` is the share by which a value may pass 1 or 255 and still count as within it.
    """
    is_finite = np.isfinite(lows) & np.isfinite(highs)
    if not is_finite.any():
        return 0, 0
    lows = np.sort(lows[is_finite])
    highs = np.sort(highs[is_finite])
    # No image counts as an outlier among a handful, or where the usual image is blank.
    middle = len(lows) // 2
    most_outliers = max(1, len(lows) // 100) if len(lows) >= 5 and highs[middle] > lows[middle] else 0
    floor = 0 if lows[most_outliers] >= 0 else -math.inf
    limits = (1 + overshoot, 255 * (1 + overshoot), math.inf)
    ceiling = next(limit for limit in limits if highs[-1 - most_outliers] <= limit)
    return lows[lows >= floor][0], highs[highs <= ceiling][-1]


def labels_in_array(array: NDArray[Any], rows: Rows, column: int | None) -> Iterator[Record]:
    """Yield a record for each label in an array: a row or column of labels, one-hot rows, or `column` of several."""
    if array.ndim == 2 and (min(array.shape) > 1 or column):
        is_one_hot = column is None and array.dtype.kind in "buif" and np.isin(array, (0, 1)).all(axis=1).mean() > 0.5
        if is_one_hot:
            yield observation("labels", "one-hot rows")
            yield from (rows.label(one_hot(row), NOT_ONE_HOT) for row in array)
            return
        if (column or 0) >= array.shape[1] or (column is None and array.dtype.kind == "f" and (array % 1).any()):
            raise LakeError(f"its shape is {array.shape}, and its rows are not one-hot", "Set `label_column`, from 0.")
        yield observation("labels", f"column {column or 0} of {array.shape[1]} (`label_column`)")
        array = array[:, column or 0]
    elif array.size != max(array.shape, default=1):
        raise LakeError(f"its shape is {array.shape}, not a list of labels", "Check which array is `labels`.")
    if array.dtype == object:  # A MATLAB cell array wraps each label in an array of its own.
        values = [np.asarray(cell).item() if np.size(cell) == 1 else None for cell in array.flat]
    else:
        values = array.ravel().tolist()
    for label in map(label_of, values):
        yield rows.label(label) if is_text(label or "") else rows.label(None, "its label is not Unicode text")


def one_hot(row: NDArray[Any]) -> str | None:
    """Return the position of a row's only 1 as a label, or None if the row is not one-hot."""
    [places] = np.nonzero(row)
    return str(places[0]) if len(places) == 1 and row[places[0]] == 1 else None
