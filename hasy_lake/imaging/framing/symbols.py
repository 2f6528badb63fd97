"""Parting writing into its symbols, by where its pieces lie."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from hasy_lake.imaging.framing.pieces import Box, Pieces, box_around, box_gaps, box_of, stroke_width, within
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.paper import Array, square


@dataclass(frozen=True)
class Symbol:
    """Some of the writing in an image."""

    box: Box
    light: Pixels
    """The image within `box`, light on black, without the ink of any other symbol."""

    @classmethod
    def of(cls, light: Pixels, left: int = 0, top: int = 0) -> "Symbol":
        """Crop to the ink in `light`, which is the part of an image that starts at `left` and `top`."""
        box = box_of(light > 63)
        return cls((box[0] + left, box[1] + top, box[2] + left, box[3] + top), within(light, box))

    @classmethod
    def joined(cls, symbols: "list[Symbol]") -> "Symbol":
        left, top, right, bottom = box_around(np.array([symbol.box for symbol in symbols])).tolist()
        light = np.zeros((bottom - top, right - left), np.uint8)
        for symbol in symbols:
            place = light[symbol.box[1] - top :, symbol.box[0] - left :][: symbol.height, : symbol.width]
            np.maximum(place, symbol.light, out=place)
        return cls((left, top, right, bottom), light)

    @property
    def width(self) -> int:
        return self.box[2] - self.box[0]

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]


def symbols_in(light: Pixels, widest: float | None = None) -> list[Symbol]:
    """Return the symbols in light writing on black, in reading order: row by row, and from left to right.

    Pieces that lie over each other are one symbol, as in `=` and `i`, and so are dots in a row and the ends of a broken
    stroke. What is more than `widest` times as wide as it is high is cut, as symbols that touch.
    """
    whole = Symbol.of(light)
    if not whole.width:
        return []
    pieces = Pieces.of(whole.light > 63)
    symbols = []
    for members in _groups(pieces, stroke_width(np.pad(whole.light > 127, 1))):
        left, top, right, bottom = box = box_around(pieces.boxes[members]).tolist()
        is_own = np.isin(pieces.numbers[top:bottom, left:right], members + 1)
        own = within(whole.light, box) * (cv2.dilate(is_own.view(np.uint8), square(3)) > 0)
        symbols += _cut(Symbol.of(own, whole.box[0] + left, whole.box[1] + top), widest)
    return _in_reading_order(symbols)


def without_dots(light: Pixels) -> Pixels:
    """Return light writing without its dots. The fragments of a broken stroke, which lie close together, stay."""
    pen = stroke_width(np.pad(light > 127, 1))
    near = Pieces.of(cv2.dilate((light > 63).view(np.uint8), square(2 * pen + 1)) > 0)
    return light * near.mask(~near.are_dots())


def _groups(pieces: Pieces, pen: float) -> list[Array]:
    """Return the indices of the pieces of each symbol."""
    if len(pieces) == 1:
        return [np.array([0])]
    boxes, extents = pieces.boxes, pieces.extents
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    size = np.quantile(extents, 0.5, weights=pieces.areas, method="inverted_cdf")
    across, down = np.moveaxis(box_gaps(boxes, boxes), 2, 0)
    overlap = -across / np.minimum.outer(widths, widths)
    is_dot = (extents < 3.5 * pen) & ((extents < 0.35 * size) | (size < 3.5 * pen))
    is_minor = is_dot | (heights < 0.5 * size)

    is_linked = (overlap > 0.7) & (down < 0.2 * size)
    if is_dot.all():
        is_linked[:] = True
    is_linked |= np.outer(is_dot, is_dot) & (np.maximum(across, down) < 0.7 * size)
    is_over = (across < pen * is_dot[:, None]) & (down < 0.9 * size)
    is_fragment = (extents < 0.35 * size)[:, None] & (np.maximum(across, down) < 0.3 * size)
    # A bar, a dot or a fragment goes with one neighbour only, or it would tie two rows or two symbols together.
    distances = np.where(is_over | is_fragment, down.clip(0) + across, np.inf)
    np.fill_diagonal(distances, np.inf)
    for piece in np.flatnonzero(is_minor & np.isfinite(distances).any(axis=1)):
        is_linked[piece, distances[piece].argmin()] = True
    for one, other in np.argwhere(np.triu(np.maximum(across, down) < 0.1 * size, 1) & ~is_linked):
        is_linked[one, other] = _is_break(pieces, one, other)

    groups = np.arange(len(pieces))
    for one, other in np.argwhere(is_linked):
        groups[groups == groups[other]] = groups[one]
    return [np.flatnonzero(groups == group) for group in np.unique(groups)]


def _is_break(pieces: Pieces, one: int, other: int) -> bool:
    """Return whether two pieces nearly touch, and are together no wider than one symbol."""
    left, top, right, bottom = box_around(pieces.boxes[[one, other]])
    if right - left > 1.1 * (bottom - top):
        return False
    numbers = pieces.numbers[top:bottom, left:right]
    distances = cv2.distanceTransform((numbers != one + 1).view(np.uint8), cv2.DIST_L2, 3)
    return bool(distances[numbers == other + 1].min() < max(2.5, 0.09 * (bottom - top)))


def _cut(symbol: Symbol, widest: float | None) -> list[Symbol]:
    """Cut what is too wide to be one symbol into about equal parts, each time through the column with the least ink."""
    is_flat = symbol.height < 3 * stroke_width(np.pad(symbol.light > 127, 1))
    if not widest or symbol.width <= widest * symbol.height or is_flat:
        return [symbol]
    count = max(2, round(symbol.width / symbol.height / 0.75))
    pitch = symbol.width / count
    ink = symbol.light.sum(axis=0) / 255
    columns = np.arange(symbol.width)
    cuts = [int((ink + symbol.height * ((columns / pitch - place) ** 2)).argmin()) for place in range(1, count)]
    parts = [
        Symbol.of(symbol.light[:, start:end], symbol.box[0] + start, symbol.box[1])
        for start, end in pairwise([0, *cuts, symbol.width])
        if end > start
    ]
    # A flat part is no symbol but a tail, such as that of a 2, and does not count towards the width.
    if sum(part.width for part in parts if part.height > symbol.height / 2) <= widest * symbol.height:
        return [symbol]
    return [part for part in parts if part.width]


def _in_reading_order(symbols: list[Symbol]) -> list[Symbol]:
    """Put the symbols in rows, each of which follows its own last symbols so that it may slope, and order those."""
    size = np.median([max(symbol.width, symbol.height) for symbol in symbols])
    rows: list[list[Symbol]] = []
    for symbol in sorted(symbols, key=lambda symbol: symbol.box):
        offsets = [abs(_middle(row[-2:]) - _middle([symbol])) for row in rows]
        if offsets and min(offsets) < 0.8 * size:
            rows[np.argmin(offsets)].append(symbol)
        else:
            rows.append([symbol])
    return [symbol for row in sorted(rows, key=_middle) for symbol in row]


def _middle(symbols: list[Symbol]) -> float:
    """Return the mean height at which the symbols' middles lie."""
    return sum(symbol.box[1] + symbol.box[3] for symbol in symbols) / (2 * len(symbols))
