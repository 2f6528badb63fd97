"""A sample as the raw table stores it, and the way from there to pixels."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from hasy_lake.imaging import gray, strokes
from hasy_lake.imaging.defects import as_normalized
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.params import Ink
from hasy_lake.records.record import Record


class Encoded(NamedTuple):
    encoding: str
    """`image` for the bytes of an image file, `pixels` for height x width gray bytes, `strokes` for JSON."""
    data: bytes
    height: int | None
    width: int | None
    pixels: bytes | None = None

    @classmethod
    def of(cls, sample: Record) -> Self:
        assert sample.encoding is not None and sample.data is not None
        return cls(sample.encoding, sample.data, sample.height, sample.width, sample.pixels)

    @classmethod
    def in_table(cls, rows: pa.Table) -> list[Self]:
        """A raw table of format version 1 has no `pixels`."""
        return list(map(cls, *(rows[name].to_pylist() for name in cls._fields if name in rows.column_names)))

    def gray(self, ink: Ink) -> Pixels:
        """As released, in its own `ink`. Strokes have no size, and are drawn large."""
        if self.encoding == "strokes":
            return strokes.render(strokes.parse(self.data), 128, enlarge=True)
        if self.encoding == "pixels" or self.pixels:
            return np.frombuffer(self.pixels or self.data, np.uint8).reshape(self.height or 0, self.width or 0)
        return gray.decode(self.data, ink)

    def as_file(self, ink: Ink, transposed: bool) -> bytes:
        """The file that was released, or a PNG of what was no file of its own."""
        if self.encoding == "image":
            return self.data
        return gray.encode_png(np.ascontiguousarray(self.gray(ink).T if transposed else self.gray(ink)))

    def normalized(self, ink: Ink, transposed: bool, recipe: Recipe, full_size: float = strokes.HASY_SIZE) -> Pixels:
        if self.encoding == "strokes" and not recipe.crops:
            pixels = strokes.render(strokes.parse(self.data), recipe.size, full_size=full_size)
        else:
            pixels = self.gray(ink)
        return recipe.apply(np.ascontiguousarray(pixels.T) if transposed else pixels, ink)

    def examined(self, ink: Ink, transposed: bool, recipe: Recipe, full_size: float) -> tuple[Pixels, list[str]]:
        """It normalized, and what is odd about the result."""
        sample, light = self, None
        if self.encoding != "strokes":
            before = self.gray(ink)
            sample, light = type(self)("pixels", before.tobytes(), *before.shape), before if ink == "light" else ~before
        result = sample.normalized(ink, transposed, recipe, full_size)
        return result, ["seen", *as_normalized(light, result, recipe)]
