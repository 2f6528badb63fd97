"""Many small images as one picture."""

import math
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hasy_lake.imaging.gray import Pixels

GAP = 2
"""The width of the line between two images, in pixels."""
CELL = 56
"""The side of the square in which an image of any size is shown, in pixels."""


def tile(images: Sequence[Pixels], columns: int) -> Pixels:
    """Lay out square images of one size row by row, with gray lines between them."""
    pitch = len(images[0]) + GAP
    rows = math.ceil(len(images) / columns)
    sheet = np.full((rows * pitch + GAP, min(columns, len(images)) * pitch + GAP), 128, np.uint8)
    for index, image in enumerate(images):
        top, left = (place * pitch + GAP for place in divmod(index, columns))
        sheet[top : top + len(image), left : left + len(image)] = image
    return sheet


def stack(lines: Sequence[Pixels], height: int = 48, widest: int = 960) -> Pixels:
    """Lay out lines one below the other on gray. Each is shrunk to `height`, or further if it would pass `widest`."""
    shrunk = [shrunk_to_fit(line, height, widest) for line in lines]
    width = max(line.shape[1] for line in shrunk) + GAP
    padded = [np.pad(line, ((GAP, 0), (GAP, width - line.shape[1])), constant_values=128) for line in shrunk]
    return np.pad(np.concatenate(padded), ((0, GAP), (0, 0)), constant_values=128).astype(np.uint8)


def fit(image: Pixels) -> Pixels:
    """Return an image of any shape in the middle of a gray square of `CELL` pixels, with its aspect kept."""
    scale = CELL / max(image.shape)
    height, width = (max(1, round(side * scale)) for side in image.shape)
    cell = np.full((CELL, CELL), 128, np.uint8)
    top, left = (CELL - height) // 2, (CELL - width) // 2
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_NEAREST
    cell[top : top + height, left : left + width] = cv2.resize(image, (width, height), interpolation=method)
    return cell


def before_and_after(rows: Mapping[str, Sequence[tuple[Pixels, Pixels]]], before: str, after: str) -> Pixels:
    """Draw a captioned row for each label, with two blocks of images under the headings `before` and `after`."""
    pitch = CELL + GAP
    caption_width = 150
    heading_height = 30
    block_width = max(4, *map(len, rows.values())) * pitch + 20
    page = Image.new("L", (caption_width + 2 * block_width, heading_height + len(rows) * pitch + 10), 255)
    draw = ImageDraw.Draw(page)
    font = ImageFont.load_default(15)
    for side, heading in enumerate((before, after)):
        draw.text((caption_width + side * block_width, 6), heading, fill=0, font=font)
    for number, (label, pairs) in enumerate(rows.items()):
        top = heading_height + number * pitch
        # The font has Latin letters only, and a code point says more than an empty box.
        caption = " ".join(label.split()).encode("ascii", "backslashreplace").decode()[-18:]
        draw.text((caption_width - 8, top + pitch // 2), caption, fill=0, font=font, anchor="rm")
        for side, images in enumerate(zip(*pairs, strict=True)):
            block = tile(list(map(fit, images)), len(images))
            page.paste(Image.fromarray(block), (caption_width + side * block_width, top))
    return np.asarray(page)


def shrunk_to_fit(image: Pixels, most_high: int, most_wide: int) -> Pixels:
    """Return an image in its own proportions, made smaller if it is higher or wider than these."""
    height, width = image.shape
    scale = min(1, most_high / height, most_wide / width)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
