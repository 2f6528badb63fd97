"""What a glyph is made of, whatever its script: loops, arcs, ends, junctions, cusps and lines, and where they lie.

Positions run from -1 to 1 across the glyph's square, rightwards and downwards. A feature that is absent lies at 0.
"""

from collections.abc import Iterator
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from hasy_lake.imaging.gray import Pixels

Mask = NDArray[np.bool_]
Features = Iterator[tuple[str, float]]

SIDE = 40
"""The side of the square into which every glyph is fitted. Lengths and areas here are in its pixels."""
_MARGIN = 2
_SMALLEST_LOOP, _SMALLEST_ARC = 5, 10
_CUSP_COSINE = np.cos(np.radians(65))
"""A stroke has a cusp where its two arms meet at under 65 degrees."""
_AXIS = np.linspace(-1, 1, SIDE, dtype=np.float32)
_ZONES = [f"{row}_{column}" for row in ("top", "middle", "bottom") for column in ("left", "centre", "right")]
# Zones overlap, so that a stroke does not jump from one feature to another when it moves by a pixel.
_BANDS = np.exp(-(((_AXIS - np.array([[-0.6], [0], [0.6]], np.float32)) / 0.4) ** 2))
_DIRECTIONS = {"vertical": 0, "rising": 45, "horizontal": 90, "falling": 135}
"""The angle of the gradient across a stroke that runs in each direction, in degrees."""


def binarize(light: Pixels) -> Mask:
    """Return a mask of the ink, by Otsu's threshold and without specks.

    A dot stays unless it is tiny beside the largest stroke.
    """
    if light.min() == light.max():
        return np.zeros(light.shape, bool)
    ink = cv2.threshold(light, 0, 1, cv2.THRESH_OTSU)[1]
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(ink)
    areas = stats[:, cv2.CC_STAT_AREA]
    areas[0] = 0
    return (areas > 0.025 * areas.max())[pieces]


def describe(light: Pixels) -> dict[str, float]:
    """Return the features of one image of light ink, by name."""
    glyph, box = _fitted(light)
    ink = glyph > 127
    skeleton = skeletonize(ink)
    ends, junctions = _ends_and_junctions(skeleton)
    # Thinning gives a sharp point a short spur, which is no stroke of its own.
    spurs = ends & _grown(junctions, 5)
    cusps = _cusps(skeleton, ends | junctions) | _grown(spurs, 7)
    ends, junctions = ends & ~spurs, junctions & ~_grown(spurs, 15)
    pieces = cv2.connectedComponents(ink.view(np.uint8))[0] - 1
    shape = {"pieces": pieces, "width": box[0], "height": box[1], "stroke_length": skeleton.sum() / SIDE}
    holes = _holes(ink)
    return shape | dict(
        [
            *_region_features("loops", holes, _SMALLEST_LOOP),
            *_arc_features(ink, holes),
            *_region_features("ends", ends, 1, spread=True),
            *_region_features("junctions", junctions, 1),
            *_region_features("cusps", cusps, 1),
            *_line_features(glyph),
        ]
    )


def _fitted(light: Pixels) -> tuple[Pixels, tuple[float, float]]:
    """Return the glyph centred in a square with its aspect kept, and its width and height as shares of that square."""
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    ink = binarize(light)
    left, top, width, height = cv2.boundingRect(ink.view(np.uint8))
    if not width:
        return canvas, (0, 0)
    scale = (SIDE - 2 * _MARGIN) / max(width, height)
    across, down = max(1, round(width * scale)), max(1, round(height * scale))
    crop = ink[top : top + height, left : left + width] * np.uint8(255)
    x, y = (SIDE - across) // 2, (SIDE - down) // 2
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    canvas[y : y + down, x : x + across] = cv2.resize(crop, (across, down), interpolation=method)
    # A thin stroke that was shrunk is faint, and must not break at the threshold.
    glyph = cv2.multiply(canvas, 1.3) if scale >= 1 else (canvas > 40) * np.uint8(255)
    return cast(Pixels, glyph), (across / SIDE, down / SIDE)


def _holes(ink: Mask) -> Mask:
    """Return a mask of the paper that ink encloses."""
    flooded = ink.astype(np.uint8)
    cv2.floodFill(flooded, None, (0, 0), (1,))
    return cast(Mask, flooded == 0)


def _region_features(name: str, mask: Mask, smallest: int, spread: bool = False) -> Features:
    """Yield the number of regions of at least `smallest` pixels in a mask, and where they lie.

    Where they lie is their common centre or, with `spread`, the amount in each zone. Loops and arcs, whose `smallest`
    is above 1, have their size as a feature too. Ends, junctions and cusps are only points, and have none.
    """
    _, _, stats, centres = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    kept = areas >= smallest
    area = areas[kept].sum()
    x, y = (areas[kept] @ centres[1:][kept] / area * 2 / (SIDE - 1) - 1) if area else (0, 0)
    yield name, kept.sum()
    if spread:
        yield from _zone_features(name, mask)
    else:
        yield f"{name}_x", x
        yield f"{name}_y", y
    if smallest > 1:
        yield f"{name}_size", np.sqrt(area) / SIDE


def _zone_features(name: str, amounts: NDArray[Any]) -> Features:
    """Return a feature for each of the nine zones, which is the square root of the amount in that zone."""
    return zip(
        (f"{name}_{zone}" for zone in _ZONES), np.sqrt(_BANDS @ amounts @ _BANDS.T).ravel().tolist(), strict=True
    )


def _arc_features(ink: Mask, holes: Mask) -> Features:
    """Yield the features of arcs and corners, by the directions in which they open.

    The paper within an arc meets ink in three directions, and is open in the fourth. The paper within a corner meets
    ink in two.
    """
    # Each of `walls` is a mask of the pixels from which a straight walk in that direction meets ink.
    reach = np.logical_or.accumulate
    walls = {
        "up": reach(ink, 0),
        "left": reach(ink, 1),
        "down": reach(ink[::-1], 0)[::-1],
        "right": reach(ink[:, ::-1], 1)[:, ::-1],
    }
    walls_met = np.sum(list(walls.values()), axis=0) * ~(ink | holes)
    for opening, wall in walls.items():
        yield from _region_features(f"arcs_{opening}", (walls_met == 3) & ~wall, _SMALLEST_ARC)
    for vertical in ("up", "down"):
        for horizontal in ("left", "right"):
            corner = (walls_met == 2) & ~walls[vertical] & ~walls[horizontal]
            yield f"corner_{vertical}_{horizontal}", np.sqrt(corner.sum()) / SIDE


def _ends_and_junctions(skeleton: Mask) -> tuple[Mask, Mask]:
    """Return masks of the strokes' ends and junctions.

    A walk round a pixel of the skeleton crosses one stroke at an end, and three or more at a junction.
    """
    padded = np.zeros((SIDE + 2, SIDE + 2), bool)
    padded[1:-1, 1:-1] = skeleton
    offsets = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0))
    ring = np.array([padded[y : y + SIDE, x : x + SIDE] for y, x in offsets])
    crossings = (ring[1:] > ring[:-1]).sum(axis=0)
    # Thinning makes two near forks of one crossing, or a small block of it.
    forks = skeleton & ((crossings >= 3) | (ring[0] & ring[1] & ring[7]))
    return skeleton & (crossings == 1), _grown(forks, 5)


def _cusps(skeleton: Mask, ends_and_junctions: Mask) -> Mask:
    """Return a mask of the places where a stroke turns sharply back.

    The outline of the skeleton does that at ends and junctions too, so those are left out.
    """
    cusps = np.zeros_like(skeleton)
    for outline in cv2.findContours(skeleton.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        corners: Any = cv2.approxPolyDP(outline, 2, closed=True)[:, 0]
        if len(corners) > 2:
            # With points as complex numbers, the angle of each of `turns` is the one between a corner's two arms.
            points = corners @ [1, 1j]
            turns = (np.roll(points, 1) - points) * np.conj(np.roll(points, -1) - points)
            x, y = corners[turns.real > _CUSP_COSINE * np.abs(turns)].T
            cusps[y, x] = True
    return _grown(cusps & ~_grown(ends_and_junctions, 3), 7)


def _line_features(glyph: Pixels) -> Features:
    """Yield how much of the strokes' edges runs in each of four directions, in all and in each zone."""
    smooth = cv2.GaussianBlur(glyph, (5, 5), 0)
    strength, angle = cv2.cartToPolar(cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1))
    strength /= max(strength.sum(), 1)
    for direction, degrees in _DIRECTIONS.items():
        along = strength * np.maximum(np.cos(2 * (angle - np.float32(np.radians(degrees)))), 0) ** 2
        yield f"lines_{direction}", float(along.sum())
        yield from _zone_features(f"lines_{direction}", along)


def _grown(mask: Mask, side: int) -> Mask:
    """Return the mask dilated by a square of `side` pixels."""
    return cast(Mask, cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool))
