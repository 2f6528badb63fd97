"""`Framing`: how the symbols of a dataset sit in their images, and the drawing of a new symbol in the same way."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import cv2
import numpy as np
from pydantic import BaseModel

from hasy_lake.imaging.framing.pieces import Pieces, box_gaps, box_of, stroke_width, within
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.paper import Array, square
from hasy_lake.params import Ink

_DRAWING_SIDE = 192
"""The pen is changed on a copy of the symbol with this longer side, where it can be set to a fraction of a pixel."""
_MEASURED_IMAGES = 3000
_LEAST_OF_A_LABEL = 16


class Spread(NamedTuple):
    """The values that one measure takes in a dataset's images. 96% of them lie between `low` and `high`."""

    least: float
    low: float
    median: float
    high: float
    most: float

    @classmethod
    def of(cls, values: Array) -> Self:
        return cls(*np.percentile(values, [0, 2, 50, 98, 100]).round(3).tolist())


class Measures(NamedTuple):
    """The measures of one image with light ink. Lengths are shares of the image's side."""

    extent: float
    """The longer side of the box around the ink."""
    aspect: float
    """The width of that box over its height."""
    pen: float
    box_x: float
    box_y: float
    mass_x: float
    mass_y: float
    paper: float
    """The mean gray of what lies clear of the strokes."""
    ink: float
    """The brightest gray."""
    softness: float
    """The share of the pixels that are neither as dark as the paper nor as bright as the ink."""

    @classmethod
    def of(cls, light: Pixels) -> Self | None:
        """Measure a square image, or return None if it is blank."""
        darkest, brightest = int(light.min()), int(light.max())
        if darkest == brightest:
            return None
        inked = light > (darkest + brightest) / 2
        left, top, right, bottom = np.array(box_of(inked)) / len(light)
        mass = cv2.moments(light * inked)
        is_clear = cv2.dilate(inked.view(np.uint8), square(5)) == 0
        return cls(
            extent=max(right - left, bottom - top),
            aspect=(right - left) / (bottom - top),
            pen=stroke_width(np.pad(inked, 1)) / len(light),
            box_x=(left + right) / 2,
            box_y=(top + bottom) / 2,
            mass_x=(mass["m10"] / mass["m00"] + 0.5) / len(light),
            mass_y=(mass["m01"] / mass["m00"] + 0.5) / len(light),
            paper=light[is_clear].mean() if is_clear.any() else darkest,
            ink=brightest,
            softness=np.count_nonzero((light > darkest) & (light < brightest)) / light.size,
        )


class Framing(BaseModel, frozen=True):
    """How large a dataset's symbols are, where they lie, and what they are drawn with. `Measures` has the units."""

    extent: Spread
    aspect: Spread
    pen: Spread
    x: Spread
    y: Spread
    paper: Spread
    ink: Spread
    centre: Literal["box", "mass"]
    """What `x` and `y` are the place of: the middle of the ink's box or its centre of mass, whichever varies less."""
    is_binary: bool
    """Whether the images have only the paper's gray and the ink's."""
    has_dots: bool
    """Whether any label is usually written with a dot, as `i` is. If none is, a dot is taken for a speck."""
    parted: dict[str, int]
    """The labels that are often written in parts that look like several symbols, as `\\ll` is, and their most parts."""

    @classmethod
    def of(cls, images: Array, labels: Sequence[str], ink: Ink) -> Self | None:
        """Measure an even sample of each label's images. Return None if those are all blank."""
        rows: list[Measures] = []
        parted, has_dots = {}, False
        names, numbers = np.unique(labels, return_inverse=True)
        count = max(_LEAST_OF_A_LABEL, _MEASURED_IMAGES // len(names))
        for number, name in enumerate(names.tolist()):
            members = np.flatnonzero(numbers == number)
            chosen = images[members[:: math.ceil(len(members) / count)]]
            lights = chosen if ink == "light" else ~chosen
            rows += filter(None, map(Measures.of, lights))
            pieces = [Pieces.of(cv2.threshold(light, 0, 1, cv2.THRESH_OTSU)[1] > 0) for light in lights]
            has_dots |= bool(np.mean([each.are_dots().any() for each in pieces]) > 0.4)
            if (parts := np.quantile([_parts_side_by_side(each) for each in pieces], 0.75, method="lower")) > 1:
                parted[name] = int(parts)
        if not rows:
            return None
        values = dict(zip(Measures._fields, np.array(rows).T, strict=True))
        variances = {centre: values[f"{centre}_x"].var() + values[f"{centre}_y"].var() for centre in ("box", "mass")}
        centre: Literal["box", "mass"] = "box" if variances["box"] <= variances["mass"] else "mass"
        values |= {"x": values[f"{centre}_x"], "y": values[f"{centre}_y"]}
        spreads = {name: Spread.of(values[name]) for name in ("extent", "aspect", "pen", "x", "y", "paper", "ink")}
        is_binary = bool(np.median(values["softness"]) == 0)
        return cls(**spreads, centre=centre, is_binary=is_binary, has_dots=has_dots, parted=parted)

    @property
    def fills(self) -> bool:
        """Whether the usual symbol reaches from edge to edge."""
        return self.extent.median > 0.98

    @property
    def stretches(self) -> bool:
        """Whether the symbols were cropped and then stretched to the square, whatever their shape."""
        return self.extent.median > 0.9 and self.aspect.low > 0.7 and self.aspect.high < 1 / 0.7

    @property
    def is_tidy(self) -> bool:
        """Whether the symbols were centred and kept their shape, so that `draw` can match them closely."""
        return max(self.x.high - self.x.low, self.y.high - self.y.low) < 0.12 and not self.stretches

    def admits(self, light: Pixels, strictly: bool) -> bool:
        """Return whether an image could be one of the dataset's, or `strictly`, whether it is like the usual ones."""
        if not (measures := Measures.of(light)):
            return False
        x, y = (measures.box_x, measures.box_y) if self.centre == "box" else (measures.mass_x, measures.mass_y)
        pixel = 1 / len(light)
        # Each measure has its spread, and a margin for the images that were not measured.
        checks = [
            (measures.extent, self.extent, 2 * pixel),
            (measures.pen, self.pen, pixel / 2),
            (x, self.x, 2 * pixel),
            (y, self.y, 2 * pixel),
            (measures.paper, self.paper, 12),
            (measures.ink, self.ink, 40),
        ]
        if strictly:
            return all(spread.low - margin / 8 <= value <= spread.high + margin / 8 for value, spread, margin in checks)
        return all(spread.least - margin <= value <= spread.most + margin for value, spread, margin in checks)

    def is_one_symbol(self, parts: int, labels: Sequence[str], probabilities: Array) -> bool:
        """Return whether writing in so many parts is one symbol, given a model's probabilities for it as a whole."""
        return parts <= 1 or probabilities[[self.parted.get(label, 1) >= parts for label in labels]].sum() > 0.5

    def draw(self, symbol: Pixels, size: int, picture_side: int) -> Pixels:
        """Return a symbol with the usual size, place, pen and grays, in a square of `size` pixels with light ink.

        `symbol` is light on black, at full contrast and at any size. `picture_side` is the shorter side of the picture
        that it was cut from.
        """
        canvas: Array = np.zeros((size, size), np.uint8)
        # A dot fills a tight crop too, so a disc that is large must be so both in its picture and in pixels.
        is_small = max(symbol.shape) <= max(picture_side / 5, size)
        if symbol.any() and self.extent.least < 0.25 and is_small and _is_disc(symbol):  # The dataset's dots are small.
            canvas = self._placed(_resized(symbol, 32, False).astype(np.uint8) * 255, 3 * self.pen.median, size)
        elif symbol.any():
            # A symbol that was drawn from edge to edge has half of its outer strokes beyond the edges.
            extent = self.extent.median + (self.pen.median / 2 if self.fills and self.is_binary else 0)
            glyph = _with_pen(_resized(symbol, _DRAWING_SIDE, self.stretches), self.pen.median / extent)
            canvas = self._placed(glyph, extent, size)
        if self.is_binary:
            canvas = (canvas > 127) * 255
        return np.interp(canvas, [0, 255], [self.paper.median, self.ink.median]).round().astype(np.uint8)

    def _placed(self, glyph: Pixels, extent: float, size: int) -> Array:
        """Put a large glyph in its place on a canvas that is large too, and reduce that to `size`."""
        sides = np.array(glyph.shape[::-1])
        side = round(sides.max() / extent)
        mass = cv2.moments(glyph)
        centre = sides / 2 if self.centre == "box" else np.array([mass["m10"], mass["m01"]]) / mass["m00"] + 0.5
        corner = np.array([self.x.median, self.y.median]) * side - centre
        # A lopsided glyph stops at the edge, so that no ink is lost.
        spare = side - sides
        left, top = np.where(spare > 0, corner.clip(0, spare), spare / 2).round()
        canvas = cv2.warpAffine(glyph, np.array([[1, 0, left], [0, 1, top]]), (side, side), flags=cv2.INTER_NEAREST)
        return cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA)


def _parts_side_by_side(pieces: Pieces) -> int:
    """Return the number of pieces that do not lie almost wholly above, below or within a wider piece."""
    widths = pieces.boxes[:, 2] - pieces.boxes[:, 0]
    order = np.argsort(-widths, kind="stable")
    overlaps = -box_gaps(pieces.boxes[order], pieces.boxes[order])[..., 0]
    return int(np.count_nonzero(~np.tril(overlaps > 0.7 * widths[order, None], -1).any(axis=1)))


def _is_disc(symbol: Pixels) -> bool:
    # A mark of a few pixels has no shape to judge.
    is_round = max(symbol.shape) <= 7 or 0.65 < np.mean(symbol > 127) < 0.9
    return bool(max(symbol.shape) < 1.5 * min(symbol.shape) and is_round)


def _resized(symbol: Pixels, side: int, stretch: bool) -> Array:
    """Return a mask of a symbol whose longer side is `side`, and with `stretch` its shorter side too."""
    scale = side / max(symbol.shape)
    size = [side if stretch else max(1, round(length * scale)) for length in symbol.shape[::-1]]
    # A hairline would fade away as it is reduced, so every pixel that it touches counts.
    is_hairline = stroke_width(np.pad(symbol > 127, 1)) * scale < 2
    resized = cv2.resize(symbol, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    inked = resized > resized.max() * (0.2 if is_hairline else 0.45)
    return cv2.morphologyEx(np.pad(inked, 2).view(np.uint8), cv2.MORPH_CLOSE, square(3)) > 0


def _with_pen(inked: Array, pen: float) -> Pixels:
    """Redraw a mask's strokes so that their width is the share `pen` of the symbol's extent, and crop to them."""
    pen = min(pen, 0.4)
    inked = np.pad(inked, _DRAWING_SIDE // 3)
    outside = cv2.distanceTransform((~inked).view(np.uint8), cv2.DIST_L2, 5)
    inside = cv2.distanceTransform(inked.view(np.uint8), cv2.DIST_L2, 5)
    width = stroke_width(inked)
    # A stroke is thinned no further than to its middle, so a part that is thin already does not break.
    middles = cv2.dilate(inside, square(width))
    redrawn, growth = inked, 0.0
    for _ in range(3):  # Ragged edges and strokes that merge make the first estimate wrong.
        left, top, right, bottom = box_of(redrawn)
        wanted = pen * max(right - left, bottom - top)
        growth = min(growth + (wanted - stroke_width(redrawn)) / 1.6, _DRAWING_SIDE / 3)
        redrawn = outside <= growth if growth >= 0 else inside > np.minimum(-growth, middles - wanted / 2).clip(0)
    return within(redrawn, box_of(redrawn)).astype(np.uint8) * 255
