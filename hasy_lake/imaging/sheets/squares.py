"""Forms whose cells are separate squares, with paper between them: finding the squares, and rubbing them out.

A square is found as the hole that its edges close. Any rectangle counts, and so does a row of them that share their
sides, if there is paper between the rows.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from hasy_lake.imaging.sheets.page import Array

_BRIDGES = (5, 21)
"""The breaks in an edge that are closed before holes are looked for, in pixels. The second is for dashed edges."""
_SMALLEST_SIDE = 30
_LEAST_FILL = 0.9
"""The share of its bounding box that a square fills. A circle fills 0.79."""
_SIZE_TOLERANCE = 0.1
"""The share by which the sides of a form's squares may differ."""
_THICKEST = 40
_BLUR = 3
"""The pixels on both sides of an edge that are rubbed out with it."""


@dataclass(frozen=True)
class Squares:
    """Rows and columns of equal squares, on a levelled page."""

    outlines: list[Array]
    """The inner outline of each square, row by row."""
    row_sides: Array
    """The top and the bottom of each row."""
    column_sides: Array
    thickness: int

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.row_sides), len(self.column_sides)

    @property
    def ys(self) -> Array:
        """The bounds of the rows, which run midway between the squares."""
        return _bounds(self.row_sides)

    @property
    def xs(self) -> Array:
        return _bounds(self.column_sides)

    def erase(self, marks: Array) -> tuple[Array, Array]:
        """Return the writing in the squares, and a mask of where their edges ran.

        A stroke that crosses an edge stays whole. What lies between the squares, such as a printed prompt, is left out.
        """
        holes = np.zeros_like(marks)
        for outline in self.outlines:
            cv2.fillConvexPoly(holes, outline, (1,))
        inside = cv2.erode(holes, _block(2 * _BLUR + 1))
        edges: Array = cv2.dilate(holes, _block(2 * (self.thickness + _BLUR) + 1)) - inside
        rest: Array = marks & ~edges
        writing: Array = rest.copy()
        for line in _lines(2 * (self.thickness + 2 * _BLUR) + 1):
            writing |= cv2.morphologyEx(rest, cv2.MORPH_CLOSE, line) & marks
        pieces = cv2.connectedComponents(writing)[1].astype(np.int32)
        is_inside = np.bincount(pieces[(rest & inside) > 0], minlength=pieces.max() + 1) > 0
        return is_inside[pieces].view(np.uint8), edges


def find_squares(marks: Array) -> Squares | None:
    """Return the separate squares on a levelled page, or None if it has none. The cells of a ruled grid are none."""
    closings = [cv2.morphologyEx(marks, cv2.MORPH_CLOSE, _block(bridge)) for bridge in _BRIDGES]
    tries = sorted(((closed, _equal_holes(closed)) for closed in closings), key=lambda pair: -len(pair[1]))
    for closed, holes in tries:
        if len(holes) >= 2 and (squares := _arranged(closed, holes)):
            return squares
    return None


def _equal_holes(closed: Array) -> list[Array]:
    """Return the convex outlines of the rectangular holes that have the commonest size."""
    contours, hierarchy = cv2.findContours(closed, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes, sizes = [], []
    for number, contour in enumerate(contours):
        _, _, width, height = cv2.boundingRect(contour)
        if hierarchy[0, number, 3] >= 0 and min(width, height) >= _SMALLEST_SIDE:
            hull = cv2.convexHull(contour)
            if cv2.contourArea(hull) >= _LEAST_FILL * (width - 1) * (height - 1):
                holes.append(hull[:, 0])
                sizes.append((width, height))
    if not holes:
        return []
    logs = np.log(sizes)
    are_alike = abs(logs[:, None] - logs).max(axis=2) < _SIZE_TOLERANCE
    # Many cells outweigh one large frame, and large cells outweigh as many small boxes for ticks.
    usual = (are_alike.sum(axis=1) * np.exp(logs.mean(axis=1))).argmax()
    return [hole for hole, is_alike in zip(holes, are_alike[usual], strict=True) if is_alike]


def _arranged(closed: Array, holes: list[Array]) -> Squares | None:
    """Put holes into rows and columns. Return None unless they are separate squares that hold the page's marks."""
    lows, highs = (np.array([end(hole, axis=0) for hole in holes]) for end in (np.min, np.max))
    columns, column_sides = _lined_up(lows[:, 0], highs[:, 0])
    rows, row_sides = _lined_up(lows[:, 1], highs[:, 1])
    if len(holes) < 0.4 * len(row_sides) * len(column_sides):
        return None
    thickness = min(_thickness(closed, lows, highs), _thickness(closed.T, lows[:, ::-1], highs[:, ::-1]))
    if not (
        _are_apart(closed, row_sides, column_sides, thickness)
        or _are_apart(closed.T, column_sides, row_sides, thickness)
    ):
        return None
    (top, bottom), (left, right) = (_bounds(sides)[[0, -1]].astype(int).clip(0) for sides in (row_sides, column_sides))
    if closed[top:bottom, left:right].sum() < 0.4 * closed.sum():  # These may be the boxes for a date, above a grid.
        return None

    found = dict(zip(zip(rows.tolist(), columns.tolist(), strict=True), holes, strict=True))
    model = sorted(holes, key=cv2.contourArea)[len(holes) // 2]
    outlines = []
    for row, column in np.ndindex(len(row_sides), len(column_sides)):
        # A stroke from edge to edge, or a break in an edge, spoils a hole. Its place follows from its row and column.
        middle = np.array([column_sides[column].mean(), row_sides[row].mean()])
        outlines.append(found[row, column] if (row, column) in found else _fitted(closed, model, middle, thickness))
    return Squares(outlines, row_sides, column_sides, thickness)


def _lined_up(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Group spans that are level with each other. Return the group of each, and each group's start and end."""
    order = np.argsort(starts, kind="stable")
    groups = np.empty(len(starts), int)
    groups[order] = np.r_[0, np.cumsum(np.diff(starts[order]) > np.median(ends - starts) / 2)]
    spans = np.stack([starts, ends], axis=1)
    return groups, np.array([np.median(spans[groups == group], axis=0) for group in range(groups.max() + 1)])


def _thickness(closed: Array, lows: Array, highs: Array) -> int:
    """Return how thick the edges above the holes usually are. `lows` and `highs` are the holes' corners."""
    xs = (lows[:, 0] + highs[:, 0]) // 2
    ys = (lows[:, 1, None] - np.arange(_THICKEST)).clip(0)
    is_edge = closed[ys, xs[:, None]] > 0
    return int(np.median(np.cumprod(is_edge, axis=1).sum(axis=1))) + 1


def _are_apart(closed: Array, row_sides: Array, column_sides: Array, thickness: int) -> bool:
    """Return whether there is paper between the rows, which the squares' upright edges do not cross."""
    bottoms, tops = row_sides[:-1, 1], row_sides[1:, 0]
    has_room = tops - bottoms > 2 * thickness
    if not has_room.any() or has_room.mean() < 0.5:
        return False
    ys = np.rint((bottoms + tops)[has_room] / 2).astype(int)
    reach = np.arange(-_BLUR, thickness + _BLUR)
    xs = np.rint([column_sides[:, :1] - reach, column_sides[:, 1:] + reach]).astype(int).clip(0, closed.shape[1] - 1)
    return bool(closed[ys][:, xs].any(axis=-1).mean() < 0.3)


def _fitted(closed: Array, model: Array, middle: Array, thickness: int) -> Array:
    """Return the outline `model`, moved to where near `middle` its edges cover the most marks."""
    outline = model + np.rint(middle - (model.min(axis=0) + model.max(axis=0)) / 2).astype(np.int32)
    reach = max(4, int(np.ptp(model, axis=0).min()) // 12)
    start, end = outline.min(axis=0) - thickness, outline.max(axis=0) + thickness + 1
    hole = cv2.fillConvexPoly(np.zeros((end - start)[::-1], np.uint8), outline - start, (1,))
    edges = cv2.dilate(hole, _block(2 * thickness - 1)) - cv2.erode(hole, _block(3))
    size = end - start + 2 * reach
    near = cv2.getRectSubPix(closed, size.tolist(), (start - reach + (size - 1) / 2).tolist())
    shift = cv2.minMaxLoc(cv2.matchTemplate(near, edges, cv2.TM_CCORR))[3]
    return (outline + shift - reach).astype(np.int32)


def _bounds(sides: Array) -> Array:
    """Return the bounds midway between spans, with the first and the last as far outside as the others are."""
    gaps = sides[1:, 0] - sides[:-1, 1]
    margin = np.median(gaps) / 2 if len(gaps) else np.ptp(sides) / 8
    return np.r_[sides[0, 0] - margin, sides[:-1, 1] + gaps / 2, sides[-1, 1] + margin]


def _block(side: int) -> Array:
    return np.ones((side, side), np.uint8)


def _lines(length: int) -> list[Array]:
    """Return kernels that are straight lines of an odd `length`, in eight directions."""
    reach = length // 2
    kernels = []
    for angle in np.arange(8) * np.pi / 8:
        x, y = np.rint(np.outer([np.cos(angle), np.sin(angle)], np.arange(-reach, reach + 1))).astype(int) + reach
        kernel = np.zeros((length, length), np.uint8)
        kernel[y, x] = 1
        kernels.append(kernel)
    return kernels
