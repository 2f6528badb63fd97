"""A sample as the raw table stores it, and the way from there to pixels."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from hasy_lake.imaging import expressions, gray, strokes
from hasy_lake.imaging.defects import in_normalized
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.recipes import LineRecipe, Recipe
from hasy_lake.params import Ink
from hasy_lake.records.crops import unpack_crop
from hasy_lake.records.record import Record

_DRAWN_HEIGHT = 128
"""Strokes have no size of their own, and are drawn this high where they are shown as they were released."""
WIDEST_LINE = 150
"""A line may be this many times as wide as it is high. Scaling a wider one to a dataset's height has no bound."""


class Encoded(NamedTuple):
    """A sample's data as it was released, with what is needed to decode it."""

    encoding: str
    """What `data` is: `image` for an image file, `pixels` for height x width gray bytes, or `strokes` for JSON.

    A `crop` has its gray bytes in `pixels`, packed. Its `data` is an image file in the page's colours, or is empty.
    """
    data: bytes
    height: int | None
    width: int | None
    pixels: bytes | None = None
    """The gray bytes of an image file, if ingest kept them to spare decoding it again."""

    @classmethod
    def of(cls, sample: Record) -> Self:
        assert sample.encoding is not None and sample.data is not None
        return cls(sample.encoding, sample.data, sample.height, sample.width, sample.pixels)

    @classmethod
    def in_table(cls, rows: pa.Table) -> list[Self]:
        """Return the sample of each row of a raw table. A table of format version 1 has no column `pixels`."""
        return list(map(cls, *(rows[name].to_pylist() for name in cls._fields if name in rows.column_names)))

    def gray(self, ink: Ink | None, is_line: bool = False) -> Pixels:
        """Return the image as it was released, in its own `ink`. Strokes have no size, and are drawn large."""
        if self.encoding == "strokes":
            if is_line:
                return self._drawn_line(_DRAWN_HEIGHT, transposed=False)
            return strokes.render(strokes.parse(self.data), _DRAWN_HEIGHT, enlarge=True)
        if self.encoding == "crop":
            return unpack_crop(self.pixels or b"", self.height or 0, self.width or 0)
        if self.encoding == "pixels" or self.pixels:
            return np.frombuffer(self.pixels or self.data, np.uint8).reshape(self.height or 0, self.width or 0)
        return gray.decode(self.data, ink)

    def as_file(self, ink: Ink, transposed: bool, is_line: bool = False) -> bytes:
        """Return the image file that was released, or a PNG if the sample was not a file of its own."""
        if self.encoding in ("image", "crop") and self.data:
            return self.data
        if self.encoding == "strokes" and is_line:
            return gray.encode_png(self._drawn_line(_DRAWN_HEIGHT, transposed))
        return gray.encode_png(np.ascontiguousarray(self.gray(ink).T if transposed else self.gray(ink)))

    def normalized(
        self, ink: Ink, transposed: bool, recipe: Recipe | LineRecipe, full_size: float = strokes.HASY_SIZE
    ) -> Pixels:
        """Return the image as `recipe` makes it. `full_size` is the extent at which strokes fill the image."""
        if self.encoding != "strokes":
            pixels = self.gray(ink)
        elif isinstance(recipe, LineRecipe):
            return recipe.apply(self._drawn_line(recipe.height, transposed), "dark")
        elif recipe.crops:
            pixels = self.gray(ink)
        else:
            pixels = strokes.render(strokes.parse(self.data), recipe.size, full_size=full_size)
        return recipe.apply(np.ascontiguousarray(pixels.T) if transposed else pixels, ink)

    def examined(
        self, ink: Ink, transposed: bool, recipe: Recipe | LineRecipe, full_size: float
    ) -> tuple[Pixels, list[str]]:
        """Return the normalized image, and the names of its defects.

        The list always starts with `seen`, so that a count of the names also says how many images were examined.
        """
        if isinstance(recipe, LineRecipe):  # Scaling a line adds no defect to those that ingest has looked for.
            return self.normalized(ink, transposed, recipe), ["seen"]
        sample = self
        light = None
        if self.encoding != "strokes":
            # The image is decoded once, for both the normalizing and the comparison.
            before = self.gray(ink)
            sample = type(self)("pixels", before.tobytes(), *before.shape)
            light = before if ink == "light" else ~before
        result = sample.normalized(ink, transposed, recipe, full_size)
        return result, ["seen", *in_normalized(light, result, recipe)]

    def require_line(self, transposed: bool) -> None:
        """Raise BadSample if a sample that can be decoded is too long to be a line, whichever way up it is stored."""
        sides = self.width or 0, self.height or 0
        if self.encoding == "strokes":
            sides = expressions.line_width(self._drawing(transposed), _DRAWN_HEIGHT), _DRAWN_HEIGHT
        elif not all(sides):
            with gray.decoding(gray.MAX_PIXELS):
                sides = gray.open_image(self.data).size
        if max(sides) > WIDEST_LINE * min(sides):
            size = "{:,} x {:,} pixels".format(*sides)
            raise gray.BadSample(
                f"it is too wide for a line: at {size}, one side is over {WIDEST_LINE} times the other"
            )

    def _drawing(self, transposed: bool) -> strokes.Drawing:
        drawing = strokes.parse(self.data)
        return replace(drawing, points=drawing.points[:, [1, 0, 2]]) if transposed else drawing

    def _drawn_line(self, height: int, transposed: bool) -> Pixels:
        return expressions.render_line(self._drawing(transposed), height)
