"""The ways to bring a gray image of any shape to a dataset's square, or to the height of its lines."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from hasy_lake.imaging.framing.pieces import box_of, stroke_width, within
from hasy_lake.imaging.framing.writing import FAINTEST_INK, find_writing
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.paper import closed
from hasy_lake.params import Ink, RecipeName


@dataclass(frozen=True)
class Recipe:
    """How a dataset normalizes images: by which method, to which size, and with light or dark ink."""

    method: RecipeName
    size: int
    ink: Ink
    fit_ink: bool = False
    """Whether to crop to the ink and brighten it. This is a source's own setting, and overrides `method`."""

    @property
    def crops(self) -> bool:
        return self.fit_ink or self.method == "center"

    def apply(self, gray: Pixels, ink: Ink) -> Pixels:
        """Normalize the image `gray`. The argument `ink` says whether its ink is light or dark."""
        if not self.crops:
            return resize(gray if ink == self.ink else ~gray, self.size)
        light = gray if ink == "light" else ~gray
        centred = _brightened(center(_writing_alone(light), self.size)) if self.fit_ink else center(light, self.size)
        return centred if self.ink == "light" else ~centred


@dataclass(frozen=True)
class LineRecipe:
    """How a dataset of texts normalizes images: to which height, and with light or dark ink. The aspect is kept."""

    height: int
    ink: Ink

    def apply(self, gray: Pixels, ink: Ink) -> Pixels:
        """Normalize the image `gray`. The argument `ink` says whether its ink is light or dark."""
        height, width = gray.shape
        if height != self.height:
            size = max(1, round(width * self.height / height)), self.height
            # Averaging areas is several times slower, and is needed only where interpolation would step over pixels.
            method = cv2.INTER_AREA if height > 1.5 * self.height else cv2.INTER_LINEAR
            gray = cast(Pixels, cv2.resize(gray, size, interpolation=method))
        return gray if ink == self.ink else ~gray


def resize(gray: Pixels, size: int) -> Pixels:
    """Resize by the MNIST-MIX paper's recipe, which is OpenCV's bilinear interpolation, whatever the aspect."""
    if gray.shape == (size, size):
        return gray
    return cast(Pixels, cv2.resize(gray, (size, size), interpolation=cv2.INTER_LINEAR))


def center(light: Pixels, size: int) -> Pixels:
    """Apply MNIST's recipe to light ink: crop to the ink, fit it in 20/28 of the square, and centre it by mass."""
    canvas = np.zeros((size, size), np.uint8)
    ink = _without_paper(light)
    # Specks of JPEG noise and paper grain must not stretch the box.
    inked = ink > ink.max() // 4
    left, top, width, height = cv2.boundingRect(inked.view(np.uint8))
    if not width:
        return canvas
    glyph = ink[top : top + height, left : left + width]
    side = round(size * 20 / 28)
    reduction = max(width, height) / side
    if reduction > 4:
        glyph = _thickened(glyph, stroke_width(inked), reduction)
        height, width = glyph.shape
    scale = side / max(width, height)
    box = (max(1, round(width * scale)), max(1, round(height * scale)))
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    glyph = cast(Pixels, cv2.resize(glyph, box, interpolation=method))
    mass = cv2.moments(glyph)
    if not mass["m00"]:
        return canvas
    # MNIST's centres of mass lie on pixel (14, 14). A lopsided glyph stops at the edge, so no ink is lost.
    x = min(max(round(size / 2 - mass["m10"] / mass["m00"]), 0), size - box[0])
    y = min(max(round(size / 2 - mass["m01"] / mass["m00"]), 0), size - box[1])
    canvas[y : y + box[1], x : x + box[0]] = glyph
    return canvas


def _writing_alone(light: Pixels) -> Pixels:
    """Return the writing without the shadows, lines and specks that would mislead `center`.

    An image that has none of those is returned as it is, and so keeps the grays of its strokes.
    """
    if _has_no_paper(light):
        return light
    writing = find_writing(light, "light")
    ink = _without_paper(light)
    if not writing.light.any():
        return light if ink.max() < 2 * FAINTEST_INK else np.zeros_like(light)
    inked = ink > ink.max() // 4
    box, found = box_of(inked), writing.in_image(box_of(writing.light > 63))
    is_same_box = np.abs(np.subtract(box, found)).max() <= 2 + 0.08 * max(within(inked, box).shape)
    # Faint edges belong to their strokes, so the two may differ in area, but not by a shadow or a ruled line.
    is_same_ink = within(ink > ink.max() // 6, box).sum() * writing.scale**2 < 2 * np.count_nonzero(writing.light)
    return light if is_same_box and is_same_ink else writing.light


def _has_no_paper(light: Pixels) -> bool:
    """Return whether the writing lies on pure black, as on a canvas or a cleaned scan, where every mark is meant."""
    small = cv2.resize(~light, (64, 64), interpolation=cv2.INTER_AREA)
    return bool(255 - closed(small, 21, continues=True).min() < FAINTEST_INK / 2)


def _thickened(glyph: Pixels, pen_width: float, reduction: float) -> Pixels:
    """Widen strokes that shrinking by the factor `reduction` would average to a faint gray line.

    A stroke that would end up under half a pixel wide is widened to end up one and a half pixels wide.
    """
    if pen_width >= reduction / 2:
        return glyph
    reach = round((1.5 * reduction - pen_width) / 2)
    return cast(Pixels, cv2.dilate(np.pad(glyph, reach), np.ones((2 * reach + 1,) * 2, np.uint8)))


def _brightened(light: Pixels) -> Pixels:
    """Stretch the contrast so that the middle of a stroke is white, as in MNIST, and the paper's grain is black."""
    if (brightest := int(light.max())) < FAINTEST_INK:
        return light
    return np.interp(light, [0.1 * brightest, 0.7 * brightest], [0, 255]).round().astype(np.uint8)


def _without_paper(light: Pixels) -> Pixels:
    """Make off-white paper black, so that the crop does not show as a box on the canvas."""
    # The paper is the median of the pixels under 128. If there are none, or one is pure black, nothing is taken off.
    dark = light[light < 128]
    paper = np.uint8(np.median(dark)) if dark.size and light.min() else np.uint8(0)
    return np.maximum(light, paper) - paper
