"""A dataset's images as arrays, a shard at a time, with light ink."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import pyarrow as pa

from hasy_lake.imaging.gray import Pixels
from hasy_lake.lake.rows import DatasetRows, images_in
from hasy_lake.params import Ink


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
        """Return the `columns` of the shard with this number, and its images with light ink."""
        rows = self.rows.read(number, [*columns, "pixels"])
        stored = images_in(rows["pixels"], self.size)
        light = stored if self.ink == "light" else ~stored  # On bytes, `~` gives 255 minus the value.
        return rows.select(columns), light


def shrunk(images: Pixels, largest: int) -> Pixels:
    """Return square images whose side is at most `largest`. Smaller ones are left as they are."""
    if images.shape[1] <= largest:
        return images
    return np.array([cv2.resize(image, (largest, largest), interpolation=cv2.INTER_AREA) for image in images])


def is_blank(light: Pixels) -> np.typing.NDArray[np.bool_]:
    """Return, for each image, whether its lightest and darkest pixels differ by no more than JPEG's noise."""
    return np.ptp(light, axis=(1, 2)) < 32
