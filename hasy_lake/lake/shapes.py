"""The shape of a dataset's images: squares of one size, or lines of one height. Each knows how it is stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from hasy_lake.catalog.entries import DatasetEntry
from hasy_lake.imaging import gray, montage
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.recipes import LineRecipe, Recipe
from hasy_lake.lake.manifest import Shard


@dataclass(frozen=True)
class Square:
    """Images of `size` x `size` pixels. The column `pixels` holds their gray bytes, row after row."""

    size: int

    key: ClassVar[str] = "size"
    """The dataset's key that sets the shape."""
    row_group_rows: ClassVar[int] = 2000
    """The number of rows in a published row group. The Hub's viewer reads one group at a time."""

    @property
    def side(self) -> int:
        """The value of `key`, in pixels."""
        return self.size

    def with_recipe(self, name: str, spec: DatasetEntry) -> str:
        """Return a dataset's name as a card lists it, with its recipe if the shape has a choice of them."""
        return f"{name} (recipe {spec.recipe})"

    def recipe(self, spec: DatasetEntry, fit_ink: bool) -> Recipe:
        """Return the way to bring a source's samples to this shape."""
        return Recipe(spec.recipe, self.size, spec.ink, fit_ink)

    def most_rows(self, pixels: int) -> int:
        """Return the most rows that one task normalizes, if a shard may hold this many pixels."""
        return pixels // self.size**2

    def stored(self, image: Pixels) -> dict[str, Any]:
        """Return an image as the values of the normalized table's columns."""
        return {"pixels": image.tobytes()}

    def weight(self, normalized: Shard) -> float:
        """Return what a row of this shard counts for in the size of a published one, in pixels."""
        return self.size**2

    def images(self, pixels: pa.ChunkedArray) -> Pixels:
        """Return the image of each value of the column `pixels`."""
        area = self.size**2
        values = pixels.cast(pa.binary(area)).combine_chunks()
        flat = np.frombuffer(values.buffers()[1] or b"", np.uint8, len(values) * area, values.offset * area)
        return flat.reshape(-1, self.size, self.size)

    def pngs(self, pixels: pa.ChunkedArray) -> pa.ChunkedArray:
        """Return the published file of each value of the column `pixels`."""
        return pa.chunked_array([list(map(gray.encode_png, self.images(pixels)))], pa.binary())

    def sheet(self, images: list[Pixels]) -> Pixels:
        """Lay a few images out as one picture."""
        return montage.tile(images, 20)


@dataclass(frozen=True)
class Line:
    """Images that are `height` pixels high, and of any width. The members mean what they mean in `Square`.

    A line has hundreds of times the pixels of a symbol. So the column `pixels` holds the PNG that is published, which
    is encoded only once, and `line_width` spares a reader the decoding of it.
    """

    height: int

    key: ClassVar[str] = "height"
    row_group_rows: ClassVar[int] = 100

    @property
    def side(self) -> int:
        return self.height

    def with_recipe(self, name: str, spec: DatasetEntry) -> str:
        return name

    def recipe(self, spec: DatasetEntry, fit_ink: bool) -> LineRecipe:
        return LineRecipe(self.height, spec.ink)

    def most_rows(self, pixels: int) -> int:
        # The widths are not known beforehand, so a task may have to write these rows as several shards.
        return 2000

    def stored(self, image: Pixels) -> dict[str, Any]:
        return {"pixels": gray.encode_png(image), "line_width": image.shape[1]}

    def weight(self, normalized: Shard) -> float:
        # A task holds a shard's files several times over, and a scan's PNG is not much smaller than its pixels.
        return 4 * normalized.bytes / normalized.rows

    def images(self, pixels: pa.ChunkedArray) -> Iterator[Pixels]:
        return (gray.decode(file.as_py(), "dark") for file in pixels)

    def pngs(self, pixels: pa.ChunkedArray) -> pa.ChunkedArray:
        return pixels

    def sheet(self, images: list[Pixels]) -> Pixels:
        return montage.stack(images)


Shape = Square | Line


def of(spec: DatasetEntry) -> Shape:
    return Line(spec.height) if spec.height else Square(spec.size)
