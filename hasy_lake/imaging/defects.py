"""What may be wrong with an image. One odd image says nothing, so these are counted over a sample of a source."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from hasy_lake.imaging.framing.pieces import stroke_width
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.paper import closed
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.params import Ink, WarningName

IMAGES_PER_SHARD = 100
"""The number of images in each shard that are checked for defects."""
LINES_PER_SHARD = 20
"""The same for lines of text, which are far larger, so that a source has far more shards."""
FAINT = 64
"""An image is faint if its lowest and its highest gray differ by less than this."""


def in_original(light: Pixels) -> Iterator[WarningName]:
    """Yield the name of the defect that an image has before it is normalized, if it has one.

    The image `light` has light ink on dark paper, provided that the source's `ink` setting is right.
    """
    darkest, brightest = int(light.min()), int(light.max())
    edge = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]])
    paper = np.median(edge)
    mean = light.mean()
    if brightest - darkest < FAINT:
        yield "faint"
    # Paper that is bright means that `ink` is wrong. A tight crop has a bright edge too, but is brighter still inside.
    elif paper - darkest > 2 * (brightest - paper) and edge.mean() > mean:
        yield "inverted"
    elif mean > 0.8 * 255:
        yield "full"
    elif _is_unevenly_lit(light):
        yield "uneven-light"


def has_other_ink(image: Pixels, ink: Ink) -> bool:
    """Return whether an image plainly has paper in the colour of `ink`. This is quick enough to ask of every image.

    That colour has to fill most of the image, and even more of its edge. A bold symbol that is cropped tightly has
    more of it inside.
    """
    corners = (image.item(0, 0), image.item(0, -1), image.item(-1, 0), image.item(-1, -1))
    if sorted(corners)[1] < FAINT if ink == "light" else sorted(corners)[2] > 255 - FAINT:
        return False
    light = image if ink == "light" else ~image
    darkest, brightest = int(light.min()), int(light.max())
    inked = _inked(light)
    share = np.count_nonzero(inked) / inked.size
    if brightest - darkest < FAINT or share <= 0.5:
        return False
    edge = np.concatenate([inked[0], inked[-1], inked[:, 0], inked[:, -1]])
    return bool(edge.mean() > max(0.6, share))


def _is_unevenly_lit(light: Pixels) -> bool:
    """Return whether some of the paper is so much darker than the rest that a recipe would take it for ink."""
    if min(light.shape) < 64:  # A stroke can be as broad as a shadow in so small an image.
        return False
    small = cv2.resize(~light, (64, 64), interpolation=cv2.INTER_AREA)
    dim, bright = np.percentile(closed(small, 31), [5, 95])
    return bool(bright - dim > max(32, (int(light.max()) - int(light.min())) / 4))


def in_normalized(light: Pixels | None, result: Pixels, recipe: Recipe) -> Iterator[WarningName]:
    """Yield the name of the defect that the normalized image `result` has, if it has one.

    `light` is the image before the recipe, with light ink. It is None for an image that was drawn from strokes.
    """
    result = result if recipe.ink == "light" else ~result
    if light is not None and not recipe.crops and _loses_thin_strokes(light, recipe.size):
        yield "thin-strokes"
    elif np.ptp(result) < 32:
        yield "blank"
    elif _ink_extent(result) <= recipe.size / 5:
        yield "dots"


def _loses_thin_strokes(light: Pixels, size: int) -> bool:
    """Return whether bilinear resizing, which samples the image, has a stride that steps over its strokes."""
    stride = max(light.shape) / size
    return stride > 2 and 0 < stroke_width(_inked(light)) < stride / 3


def _ink_extent(light: Pixels) -> int:
    """Return the longer side of the box around the ink."""
    _, _, width, height = cv2.boundingRect(_inked(light).view(np.uint8))
    return max(width, height)


def _inked(light: Pixels) -> NDArray[np.bool_]:
    """Return a mask of the pixels in the brighter half of the image's range."""
    return light > (int(light.min()) + int(light.max())) // 2
