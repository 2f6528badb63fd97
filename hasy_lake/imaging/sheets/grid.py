"""Finding a page's cells. Rows and columns are counted on the page, and then compared with the settings."""

from dataclasses import dataclass

import cv2
import numpy as np

from hasy_lake.imaging.sheets import form, ruling, writing
from hasy_lake.imaging.sheets.page import Array, Page, Refusal
from hasy_lake.imaging.sheets.squares import Squares, find_squares
from hasy_lake.imaging.sheets.view import View, leveling, squaring

Shape = tuple[int, int]

_MOST_STRAY_SHARE = 0.12
"""The share of an unruled page's glyphs that may sit on or near the bound between two cells."""
_CORNER_SLACK = 0.35
"""The share of a cell by which given corners may be off."""


@dataclass(frozen=True)
class Grid:
    """The bounds of a page's cells, in a view in which rows run level and columns upright."""

    view: View
    ys: Array
    """Where each horizontal bound runs in each column. The shape is (rows + 1, columns)."""
    xs: Array
    """Where each vertical bound runs in each row. The shape is (rows, columns + 1)."""
    marks: Array
    """A mask of the marks in the view, without the ruling."""
    ruled: Array
    """A mask of where the ruling ran."""
    is_freehand: bool = False
    """Whether the cells come from the writing alone.

    The view's shear is then the drift of a hand, and no distortion of the glyphs.
    """

    @property
    def boxes(self) -> Array:
        """The left, top, right and bottom of each cell. The shape is (rows, columns, 4)."""
        return np.stack([self.xs[:, :-1], self.ys[:-1], self.xs[:, 1:], self.ys[1:]], axis=2)


def find_grid(page: Page, shape: Shape, corners: Array | None = None, needs_markers: bool = False) -> Grid:
    """Find a grid of `shape` on the page, or raise a `Refusal`.

    Separate squares are tried first, then the ruling, then equal cells between the given or marked corners, and last
    the writing alone. With `needs_markers`, a page is refused if it has neither `corners` nor the form's markers.
    """
    located = form.locate(page, shape) if corners is None else None
    aspect = None
    if located:
        corners, aspect = located
    elif needs_markers and corners is None:
        raise Refusal("fewer than three of the form's four markers can be seen")
    marks = page.marks
    matrix = np.eye(3)
    if corners is not None:
        matrix = squaring(corners, aspect)
        marks = marks * _mask_around(corners, matrix, shape, marks)
    points = np.argwhere(marks[::2, ::2])[:, ::-1] * 2.0  # These are the x and y of a quarter of the marked pixels.
    if len(points) < 50:
        raise Refusal("it is blank")

    moved = View(matrix, (0, 0)).from_page(points)
    view = View.around(points, leveling(moved, finest=2) @ matrix, margin=30)
    levelled = view.warp(marks)
    squares = find_squares(levelled)
    if squares and squares.shape == shape:
        return _grid_of_squares(view, levelled, squares)
    # The edges of squares are a ruling only to settings that count the gaps between them as cells, and skip those.
    may_be_ruled = not squares or any(n >= max(2 * found - 1, 2) for n, found in zip(shape, squares.shape, strict=True))
    lattice = ruling.find_lattice(levelled) if may_be_ruled else None
    if lattice and lattice.shape == shape and lattice.seen >= 0.5:
        return _ruled_grid(view, levelled, lattice)
    if squares:
        raise Refusal(f"its squares stand in {_in_words(*squares.shape)}", view.lines(squares.ys, squares.xs))
    # A clear ruling around most of the marks is the page's grid, so a wrong shape is a fault. A faint one is ignored.
    if lattice and lattice.seen >= 0.7 and min(lattice.shape) > 1 and _share_within(levelled, lattice) > 0.7:
        raise Refusal(f"its ruling has {_in_words(*lattice.shape)}", view.lines(lattice.ys, lattice.xs))

    within_frame = _mask_within_frame(levelled)
    _erase_long_lines(levelled)
    levelled *= within_frame
    # What is left is the writing. It is warped back onto the page, since each grid below makes a view of its own.
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    glyphs = writing.Glyphs.of(cv2.warpPerspective(levelled, view.matrix, marks.shape[::-1], flags=flags))
    if not len(glyphs.centres):
        raise Refusal("it is blank")
    if corners is not None:
        grid = _even_grid(glyphs, shape, corners, matrix, is_certain=bool(located))
        if grid:
            return grid
    return _freehand_grid(glyphs, shape, matrix)


def _grid_of_squares(view: View, levelled: Array, squares: Squares) -> Grid:
    """Return the grid that has a square in each cell, with the squares rubbed out of its marks."""
    rows, columns = squares.shape
    return Grid(view, np.tile(squares.ys[:, None], columns), np.tile(squares.xs, (rows, 1)), *squares.erase(levelled))


def _ruled_grid(view: View, levelled: Array, lattice: ruling.Lattice) -> Grid:
    """Return the grid that follows the printed lines, with those lines rubbed out of its marks."""
    transposed = cv2.transpose(levelled)
    ys = ruling.follow(levelled, lattice.ys, lattice.xs, 0.2 * np.diff(lattice.ys).min())
    xs = ruling.follow(transposed, lattice.xs, lattice.ys, 0.2 * np.diff(lattice.xs).min())
    ruled = ruling.erase(levelled, ys, lattice.xs)
    transposed = cv2.transpose(levelled)
    ruled |= ruling.erase(transposed, xs, lattice.ys).T
    return Grid(view, ys, xs.T, cv2.transpose(transposed), ruled)


def _erase_long_lines(levelled: Array) -> None:
    """Rub out, in place, such long lines as a frame, the lines of a notebook, and the edges of the paper."""
    for image in (levelled, levelled.T):
        peaks, cover = ruling.line_candidates(image)
        strips = np.linspace(0, image.shape[1], 17)
        ruling.erase(image, ruling.follow(image, peaks[cover > ruling.SOLID], strips, 8), strips)


def _even_grid(glyphs: writing.Glyphs, shape: Shape, corners: Array, matrix: Array, is_certain: bool) -> Grid | None:
    """Return equal cells between the corners, or None if the writing does not bear them out.

    Whole rows of such a grid may be empty. With `is_certain`, the writing is not checked.
    """
    view = View.around(corners, matrix, margin=60)
    (left, top), _, (right, bottom), _ = view.from_page(corners)
    rows, columns = shape
    ys = np.linspace(top, bottom, rows + 1)
    xs = np.linspace(left, right, columns + 1)
    x, y = view.from_page(glyphs.centres).T
    if not (is_certain or (writing.fits_evenly(y, glyphs.weights, ys) and writing.fits_evenly(x, glyphs.weights, xs))):
        return None
    levelled = view.warp(glyphs.marks)
    horizontal = writing.through_gaps(levelled, ys, xs)
    vertical = writing.through_gaps(levelled.T, xs, ys).T
    return Grid(view, horizontal, vertical, levelled, np.zeros_like(levelled))


def _freehand_grid(glyphs: writing.Glyphs, shape: Shape, matrix: Array) -> Grid:
    """Return the grid in which the glyphs stand, or raise a `Refusal` if it is unclear or not of `shape`."""
    size, weights = glyphs.size, glyphs.weights
    # Dots and other small marks lie off the middles of their rows, so only the larger glyphs level the page.
    large_centres = View(matrix, (0, 0)).from_page(glyphs.centres[weights >= np.median(weights) * 0.6])
    view = View.around(glyphs.centres, leveling(large_centres, 0.25 * size, shape) @ matrix, margin=2 * size)
    x, y = view.from_page(glyphs.centres).T
    rows = writing.cluster_middles(y, weights, size)
    ys = writing.bounds_around(rows, size)
    in_rows = (y > ys[0]) & (y < ys[-1])
    columns = writing.cluster_middles(x[in_rows], weights[in_rows], size)
    xs = writing.bounds_around(columns, size)

    def refusal(cause: str) -> Refusal:
        return Refusal(cause, view.lines(ys, xs))

    if len(rows) != shape[0]:
        raise refusal(f"its writing stands in {_in_words(len(rows), len(columns))}")
    if not writing.is_even(rows) or writing.stray_share(y, weights, ys) > _MOST_STRAY_SHARE:
        raise refusal("its rows are unevenly spaced, or run into each other")
    has_columns = len(columns) == shape[1] and writing.is_even(columns)
    most_stray_in_row = 2 * _MOST_STRAY_SHARE if shape[1] > 15 else _MOST_STRAY_SHARE
    levelled = view.warp(glyphs.marks)
    vertical = []  # This gets the x of each vertical bound, for each row.
    for row in range(shape[0]):
        in_row = (y > ys[row]) & (y <= ys[row + 1])
        middles = writing.cluster_middles(x[in_row], weights[in_row], size)
        # A row that does not keep to the columns is still certain if it has one glyph for each of them.
        if has_columns and writing.stray_share(x[in_row], weights[in_row], xs) <= most_stray_in_row:
            row_xs = xs
        elif len(middles) == shape[1] and writing.is_even(middles):
            row_xs = writing.bounds_around(middles, size)
        elif has_columns:
            raise refusal(f"row {row} does not keep to the columns")
        else:
            raise refusal(f"its writing stands in {_in_words(len(rows), len(columns))}")
        vertical.append(writing.through_gaps(levelled.T, row_xs, ys[row : row + 2])[:, 0])
    horizontal = writing.through_gaps(levelled, ys, np.median(vertical, axis=0))
    return Grid(view, horizontal, np.array(vertical), levelled, np.zeros_like(levelled), is_freehand=True)


def _mask_around(corners: Array, matrix: Array, shape: Shape, like: Array) -> Array:
    """Return a mask, shaped as `like`, that is 1 within the corners and for `_CORNER_SLACK` of a cell around them.

    `matrix` makes a rectangle of the corners, and `shape` is the grid's rows and columns.
    """
    view = View(matrix, (0, 0))
    square = view.from_page(corners)
    wider = square + (square - square.mean(axis=0)) * 2 * _CORNER_SLACK / np.array(shape[::-1]).clip(3)
    return cv2.fillConvexPoly(np.zeros_like(like), np.rint(view.to_page(wider)).astype(np.int32), (1,))


def _mask_within_frame(levelled: Array) -> Array:
    """Return a mask that is 1 within a rectangle drawn around most of the ink, or everywhere if there is none."""
    joined = cv2.morphologyEx(levelled, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    outline = max(cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    inside = cv2.fillPoly(np.zeros_like(levelled), [outline], (1,))
    is_frame = cv2.contourArea(outline) > 0.9 * np.prod(cv2.boundingRect(outline)[2:])
    return inside if is_frame and (levelled & inside).sum() > 0.7 * levelled.sum() else np.ones_like(levelled)


def _share_within(levelled: Array, lattice: ruling.Lattice) -> float:
    """Return the share of the marks that lie within the lattice's outer lines, or on them."""
    margin = (-9, 9)
    top, bottom = (lattice.ys[[0, -1]] + margin).astype(int).clip(0)
    left, right = (lattice.xs[[0, -1]] + margin).astype(int).clip(0)
    return float(levelled[top:bottom, left:right].sum() / levelled.sum())


def _in_words(rows: int, columns: int) -> str:
    row_word = "row" if rows == 1 else "rows"
    column_word = "column" if columns == 1 else "columns"
    return f"{rows} {row_word} and {columns} {column_word}"
