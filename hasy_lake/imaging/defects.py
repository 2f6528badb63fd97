"""What may be wrong with an image. One odd image says nothing, so these are counted over a sample of a source."""

from collections.abc import Iterator

import cv2
import numpy as np

from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.recipes import Recipe, stroke_width
from hasy_lake.params import WarningName

SAMPLE = 100
"""How many images of a shard are looked at."""


def as_released(light: Pixels) -> Iterator[WarningName]:
    """`light` has light ink, if the source's `ink` is right."""
    darkest, brightest = int(light.min()), int(light.max())
    edge = np.concatenate([light[0], light[-1], light[:, 0], light[:, -1]])
    paper, mean = np.median(edge), light.mean()
    if brightest - darkest < 64:
        yield "faint"
    # A tight crop has ink on its edge too, but more of it inside.
    elif paper - darkest > 2 * (brightest - paper) and edge.mean() > mean:
        yield "inverted"
    elif mean > 0.8 * 255:
        yield "full"


def as_normalized(light: Pixels | None, result: Pixels, recipe: Recipe) -> Iterator[WarningName]:
    """`light` is the image before the recipe, unless it was drawn from strokes."""
    result = result if recipe.ink == "light" else ~result
    # Bilinear resizing samples the image, and so steps over a stroke that is much thinner than its stride.
    stride = max(light.shape) / recipe.size if light is not None and not recipe.crops else 0
    if (
        light is not None
        and stride > 2
        and 0 < stroke_width(light > (int(light.min()) + int(light.max())) // 2) < stride / 3
    ):
        yield "thin-strokes"
    elif np.ptp(result) < 32:
        yield "blank"
    elif (
        max(cv2.boundingRect((result > (int(result.min()) + int(result.max())) // 2).view(np.uint8))[2:])
        <= recipe.size / 5
    ):
        yield "dots"
