"""A sample as the raw table stores it, and the way from there to pixels."""

from typing import NamedTuple

import numpy as np

from hasy_lake.imaging import gray
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.params import Ink


class Encoded(NamedTuple):
    encoding: str
    """`image` for the bytes of an image file, or `pixels` for height x width gray bytes."""
    data: bytes
    height: int | None
    width: int | None

    def gray(self, ink: Ink) -> Pixels:
        """As released, in its own `ink`. Raises `BadSample` if it cannot be used."""
        if self.encoding == "pixels":
            return np.frombuffer(self.data, np.uint8).reshape(self.height or 0, self.width or 0)
        return gray.decode(self.data, ink)

    def normalized(self, ink: Ink, transposed: bool, recipe: Recipe) -> Pixels:
        pixels = self.gray(ink)
        return recipe.apply(np.ascontiguousarray(pixels.T) if transposed else pixels, ink)
