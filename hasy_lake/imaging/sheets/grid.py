"""Finding a page's cells. Rows and columns are counted on the page, and then held against the settings."""

from dataclasses import dataclass

import cv2
import numpy as np

from hasy_lake.imaging.sheets import form, ruling, writing
from hasy_lake.imaging.sheets.page import Array, Page, Refusal
from hasy_lake.imaging.sheets.view import View, leveling, squaring

Shape = tuple[int, int]

_MOST_ASTRAY = 0.12
_CORNER_SLACK = 0.35
"""The share of a cell by which given corners may be off."""


@dataclass(frozen=True)
class Grid:
    view: View
    ys: Array
    """(rows + 1, columns): where each horizontal bound runs in each column."""
    xs: Array
    """(rows, columns + 1)"""
    marks: Array
    """In the view, without the ruling."""
    ruled: Array
    """Where the ruling ran."""
    is_freehand: bool = False
    """Then the view's shear is the drift of a hand, and no distortion of the glyphs."""

    @property
    def boxes(self) -> Array:
        """(rows, columns, 4): left, top, right and bottom."""
        return np.stack([self.xs[:, :-1], self.ys[:-1], self.xs[:, 1:], self.ys[1:]], axis=2)


def find_grid(page: Page, shape: Shape, corners: Array | None = None, needs_markers: bool = False) -> Grid:
    marks, matrix = page.marks, np.eye(3)
    marked = form.locate(page, shape) if corners is None else None
    if marked:
        corners = marked[0]
    elif needs_markers and corners is None:
        raise Refusal("fewer than three of the form's four markers can be seen")
    if corners is not None:
        matrix = squaring(corners, marked[1] if marked else None)
        marks = marks * _around(corners, matrix, shape, marks)
    points = np.argwhere(marks[::2, ::2])[:, ::-1] * 2.0
    if len(points) < 50:
        raise Refusal("it is blank")

    moved = View(matrix, (0, 0)).from_page(points)
    view = View.around(points, leveling(moved, finest=2) @ matrix, margin=30)
    flat = view.of(marks)
    found = ruling.lattice(flat)
    if found and found.shape == shape and found.seen >= 0.5:
        return _ruled(view, flat, found)
    if found and found.seen >= 0.7 and min(found.shape) > 1 and _share_within(flat, found) > 0.7:
        raise Refusal(f"its ruling has {_in_words(*found.shape)}", view.lines(found.ys, found.xs))

    within_frame = _within_frame(flat)
    _erase_long_lines(flat)
    flat *= within_frame
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    glyphs = writing.Glyphs.of(cv2.warpPerspective(flat, view.matrix, marks.shape[::-1], flags=flags))
    if not len(glyphs.centres):
        raise Refusal("it is blank")
    if corners is not None and (grid := _even(glyphs, shape, corners, matrix, is_certain=bool(marked))):
        return grid
    return _freehand(glyphs, shape, matrix)


def _ruled(view: View, flat: Array, found: ruling.Lattice) -> Grid:
    turned = cv2.transpose(flat)
    ys = ruling.follow(flat, found.ys, found.xs, 0.2 * np.diff(found.ys).min())
    xs = ruling.follow(turned, found.xs, found.ys, 0.2 * np.diff(found.xs).min())
    ruled = ruling.erase(flat, ys, found.xs)
    turned = cv2.transpose(flat)
    ruled |= ruling.erase(turned, xs, found.ys).T
    return Grid(view, ys, xs.T, cv2.transpose(turned), ruled)


def _erase_long_lines(flat: Array) -> None:
    """A frame, the lines of a notebook, and the edges of the paper."""
    for image in (flat, flat.T):
        peaks, cover = ruling.lines(image)
        strips = np.linspace(0, image.shape[1], 17)
        ruling.erase(image, ruling.follow(image, peaks[cover > ruling.SOLID], strips, 8), strips)


def _even(glyphs: writing.Glyphs, shape: Shape, corners: Array, matrix: Array, is_certain: bool) -> Grid | None:
    """Equal cells between the corners, if the writing bears them out. Whole rows may then be empty."""
    view = View.around(corners, matrix, margin=60)
    (left, top), _, (right, bottom), _ = view.from_page(corners)
    ys, xs = np.linspace(top, bottom, shape[0] + 1), np.linspace(left, right, shape[1] + 1)
    x, y = view.from_page(glyphs.centres).T
    if not (is_certain or (writing.fits_evenly(y, glyphs.weights, ys) and writing.fits_evenly(x, glyphs.weights, xs))):
        return None
    flat = view.of(glyphs.marks)
    return Grid(
        view, writing.through_gaps(flat, ys, xs), writing.through_gaps(flat.T, xs, ys).T, flat, np.zeros_like(flat)
    )


def _freehand(glyphs: writing.Glyphs, shape: Shape, matrix: Array) -> Grid:
    size, weights = glyphs.size, glyphs.weights
    whole = View(matrix, (0, 0)).from_page(glyphs.centres[weights >= np.median(weights) * 0.6])
    view = View.around(glyphs.centres, leveling(whole, 0.25 * size, shape) @ matrix, margin=2 * size)
    x, y = view.from_page(glyphs.centres).T
    rows = writing.bands(y, weights, size)
    ys = writing.edges(rows, size)
    in_rows = (y > ys[0]) & (y < ys[-1])
    columns = writing.bands(x[in_rows], weights[in_rows], size)
    xs = writing.edges(columns, size)

    def refusal(cause: str) -> Refusal:
        return Refusal(cause, view.lines(ys, xs))

    if len(rows) != shape[0]:
        raise refusal(f"its writing stands in {_in_words(len(rows), len(columns))}")
    if not writing.is_even(rows) or writing.astray(y, weights, ys) > _MOST_ASTRAY:
        raise refusal("its rows are unevenly spaced, or run into each other")
    has_columns = len(columns) == shape[1] and writing.is_even(columns)
    flat, bounds = view.of(glyphs.marks), []
    for row in range(shape[0]):
        own = (y > ys[row]) & (y <= ys[row + 1])
        middles = writing.bands(x[own], weights[own], size)
        # A row that does not keep to the columns is still certain if it has one glyph for each of them.
        if has_columns and writing.astray(x[own], weights[own], xs) <= _MOST_ASTRAY * (1 + (shape[1] > 15)):
            chosen = xs
        elif len(middles) == shape[1] and writing.is_even(middles):
            chosen = writing.edges(middles, size)
        elif has_columns:
            raise refusal(f"row {row} does not keep to the columns")
        else:
            raise refusal(f"its writing stands in {_in_words(len(rows), len(columns))}")
        bounds.append(writing.through_gaps(flat.T, chosen, ys[row : row + 2])[:, 0])
    tops = writing.through_gaps(flat, ys, np.median(bounds, axis=0))
    return Grid(view, tops, np.array(bounds), flat, np.zeros_like(flat), is_freehand=True)


def _around(corners: Array, matrix: Array, shape: Shape, like: Array) -> Array:
    view = View(matrix, (0, 0))
    square = view.from_page(corners)
    wider = square + (square - square.mean(axis=0)) * 2 * _CORNER_SLACK / np.array(shape[::-1]).clip(3)
    return cv2.fillConvexPoly(np.zeros_like(like), np.rint(view.to_page(wider)).astype(np.int32), (1,))


def _within_frame(flat: Array) -> Array:
    """1 within a rectangle that is drawn around most of the ink, or everywhere if there is none."""
    joined = cv2.morphologyEx(flat, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    outline = max(cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    inside = cv2.fillPoly(np.zeros_like(flat), [outline], (1,))
    is_frame = cv2.contourArea(outline) > 0.9 * np.prod(cv2.boundingRect(outline)[2:])
    return inside if is_frame and (flat & inside).sum() > 0.7 * flat.sum() else np.ones_like(flat)


def _share_within(flat: Array, found: ruling.Lattice) -> float:
    (top, bottom), (left, right) = ((lines[[0, -1]] + (-9, 9)).astype(int).clip(0) for lines in (found.ys, found.xs))
    return float(flat[top:bottom, left:right].sum() / flat.sum())


def _in_words(rows: int, columns: int) -> str:
    return f"{rows} row{'s' * (rows != 1)} and {columns} column{'s' * (columns != 1)}"
