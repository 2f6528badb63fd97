"""A dataset's images as arrays, a shard at a time, with light ink."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import pyarrow as pa

from hasy_lake.imaging.gray import Pixels
from hasy_lake.lake.rows import DatasetRows, images_in
from hasy_lake.lake.shapes import Line
from hasy_lake.params import Ink

_LEAST_CONTRAST = 32
_LINE_HEIGHT = 64
"""A line is shrunk to this height before it is searched for ink. That averages the grain of its paper away, and at
half of it a pencil's thin strokes would go too."""


@dataclass(frozen=True)
class Images:
    """A reader of a dataset's images that always gives light ink on dark paper, whichever ink is stored."""

    rows: DatasetRows
    ink: Ink
    """The ink of the stored pixels."""

    @property
    def size(self) -> int:
        return self.rows.normalized.summary.size

    def read(self, number: int, columns: Sequence[str] = ()) -> tuple[pa.Table, Pixels]:
        """Return the `columns` of the shard with this number, and its images with light ink. They must be squares."""
        rows = self.rows.read(number, [*columns, "pixels"])
        stored = images_in(rows["pixels"], self.size)
        light = stored if self.ink == "light" else ~stored  # On bytes, `~` gives 255 minus the value.
        return rows.select(columns), light

    def blank(self, number: int, columns: Sequence[str]) -> pa.Table:
        """Return the `columns` of those rows of a shard whose image is blank."""
        rows, shape = self.rows.read(number, [*columns, "pixels"]), self.rows.shape
        if isinstance(shape, Line):
            flags = np.fromiter(map(is_blank_line, shape.images(rows["pixels"])), np.bool_)
        else:
            flags = is_blank(shape.images(rows["pixels"]))
        return rows.select(columns).filter(flags)


def shrunk(images: Pixels, largest: int) -> Pixels:
    """Return square images whose side is at most `largest`. Smaller ones are left as they are."""
    if images.shape[1] <= largest:
        return images
    return np.array([cv2.resize(image, (largest, largest), interpolation=cv2.INTER_AREA) for image in images])


def is_blank(light: Pixels) -> np.typing.NDArray[np.bool_]:
    """Return, for each image, whether its lightest and darkest pixels differ by no more than JPEG's noise."""
    return np.ptp(light, axis=(1, 2)) < _LEAST_CONTRAST


def is_blank_line(line: Pixels) -> bool:
    """Return whether a line has no stroke. Only nearby pixels are compared, since the light varies along it."""
    height, width = line.shape
    if height > _LINE_HEIGHT:
        size = max(1, width * _LINE_HEIGHT // height), _LINE_HEIGHT
        line = np.asarray(cv2.resize(line, size, interpolation=cv2.INTER_AREA))
    return bool(cv2.morphologyEx(line, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)).max() < _LEAST_CONTRAST)
