"""Regions of a page, which are boxes and polygons: where they lie, what they hold, and a picture of them."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hasy_lake.imaging.gray import BadSample, Pixels

Box = tuple[int, int, int, int]
"""A left, top, right and bottom in pixels. The right and the bottom are just outside."""
Outline = NDArray[np.float64]
"""The x and y of a box's top left and bottom right, or of three or more corners of a polygon."""

PICTURE_SIDE = 2000
"""The longest side of a picture of a page's regions."""
_FARTHEST = 1 << 24
"""No page reaches this far, and OpenCV cannot draw much farther."""
_SPARE_PIXELS = 2
"""A region may always overhang its page by this much, since programs round and count in different ways."""
_GREEN, _RED, _BLUE = (60, 160, 0), (40, 40, 230), (220, 90, 0)


class Drawn(NamedTuple):
    """A region as it is drawn on a picture of its page."""

    outline: Outline
    caption: str
    is_rejected: bool


def bounds(outline: Outline, size: tuple[int, int], least_on_page: float) -> Box:
    """Return the box around a region, within a page whose width and height are `size`.

    Raise `BadSample` if the region is empty, or if less than the share `least_on_page` of that box is on the page.
    """
    if not (np.abs(outline) < _FARTHEST).all():  # This is false for NaN too.
        raise BadSample("its coordinates are not places on a page")
    is_polygon = len(outline) > 2
    if len(outline) < 2 or (is_polygon and not cv2.contourArea(cv2.convexHull(outline.astype(np.float32)))):
        raise BadSample("its outline is empty")
    values = np.concatenate([outline.min(axis=0), outline.max(axis=0)] if is_polygon else outline).tolist()
    left, top, right, bottom = (int((value + 0.5) // 1) for value in values)
    stated = f"its box {left} {top} {right} {bottom}"
    if right <= left or bottom <= top:
        raise BadSample(f"{stated} is empty")
    width, height = size
    box = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
    if box[2] <= box[0] or box[3] <= box[1]:
        raise BadSample(f"{stated} is off the page, which is {width} x {height}")
    overhang = max(-left, -top, right - width, bottom - height)
    share = (box[2] - box[0]) * (box[3] - box[1]) / ((right - left) * (bottom - top))
    if overhang > _SPARE_PIXELS and share < least_on_page:
        raise BadSample(f"{stated} is {1 - share:.0%} off the page, which is {width} x {height}")
    return box


def cut(page: Image.Image, outline: Outline, box: Box) -> Pixels:
    """Return the pixels of `box`, in the page's colours. Where the region is a polygon, there is paper around it."""
    if len(outline) == 2:
        return np.asarray(page.crop(box))
    pixels = np.array(page.crop(box))
    inside = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.rint(outline - box[:2]).astype(np.int32)], (1,))
    # Most of what a polygon holds is paper, and some thousand pixels are enough to find its colour.
    step = max(1, int((inside.size / 4000) ** 0.5))
    held = pixels[::step, ::step][inside[::step, ::step] > 0]
    held = held if len(held) else pixels[inside > 0]
    if not len(held):
        raise BadSample("its outline is off the page")
    paper = np.empty_like(pixels)
    paper[0] = np.median(held, axis=0)
    paper[1:] = paper[0]
    return np.asarray(cv2.copyTo(pixels, inside, paper))


def encode(pixels: Pixels) -> bytes:
    """Return gray or RGB pixels as a PNG."""
    return cv2.imencode(".png", pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


def draw(page: Image.Image, regions: Sequence[Drawn]) -> bytes:
    """Return a PNG of a page with its regions outlined: the kept ones in green, and the rejects in red."""
    scale = min(PICTURE_SIDE / max(page.size), 2)
    size = max(1, round(page.width * scale)), max(1, round(page.height * scale))
    faded = np.asarray(page.convert("L").resize(size, Image.Resampling.BILINEAR)) // 4 * 3 + 63
    picture = cv2.cvtColor(faded, cv2.COLOR_GRAY2BGR)
    for outline, caption, is_rejected in regions:
        if len(outline) < 2 or not (np.abs(outline) < _FARTHEST).all():
            continue
        corners = outline.ravel()[[[0, 1], [2, 1], [2, 3], [0, 3]]] if len(outline) == 2 else outline
        points = np.rint(corners * scale).astype(np.int32)
        cv2.polylines(picture, [points], True, _RED if is_rejected else _GREEN, 4 if is_rejected else 2)
        left, top = points.min(axis=0).tolist()
        text = caption.encode("ascii", "backslashreplace").decode()[:10]
        cv2.putText(picture, text, (left, max(top - 4, 14)), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _BLUE, 1, cv2.LINE_AA)
    return cv2.imencode(".png", picture)[1].tobytes()
