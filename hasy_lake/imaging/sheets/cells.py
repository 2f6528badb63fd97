"""Cutting each cell's ink out of a page. A stroke that leaves its cell goes with it, and a neighbour's stays out."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import find_objects
from skimage.segmentation import watershed

from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.sheets.grid import Grid
from hasy_lake.imaging.sheets.page import Array, Page, Pen
from hasy_lake.imaging.sheets.view import View

_OWNING_SHARE = 0.8
"""A mark with this share of its ink in one cell is wholly that cell's."""
_RIM, _CORE = 0.13, 0.25
"""How far a cell's inner part and its core lie within its bounds, as shares of its width and height."""
_MARGIN = 1.3
"""The side of a cell's image over the side of its glyph."""


@dataclass(frozen=True)
class Cell:
    """The writing in one cell of a grid."""

    row: int
    column: int
    image: Pixels
    """A square image of the writing, with light ink on black."""
    box: tuple[int, int, int, int]
    """The left, top, right and bottom of the ink, in the file's pixels."""
    ink: int
    """The number of inked pixels."""
    depth: float
    """Half the width of the glyph's thickest part."""
    side: int
    """The longer side of the box around the ink, in the page's pixels."""


def cut(page: Page, grid: Grid, pen: Pen | None) -> list[Cell]:
    """Return the cells that are written in. With a `pen`, only the ink of that colour counts."""
    view, marks = grid.view, grid.marks
    darkness = view.warp(page.darkness, smooth=True)
    if pen:
        marks = marks & view.warp(page.written_with(pen).view(np.uint8))
    level = page.ink_level(darkness[(marks > 0) & (grid.ruled == 0)])
    # A mark includes its faint edges, but counts as writing only if some of it is nearly half as dark as a stroke.
    owners = _owners(grid, marks & (darkness > 0.25 * level), darkness > 0.45 * level)
    if grid.is_freehand:
        # The view's shear follows the drift of a hand and would slant the glyphs, so they are cut from one without it.
        upright = _rotation_only(view)
        to_upright = View(upright.matrix @ np.linalg.inv(view.matrix), upright.size)
        owners = to_upright.warp(owners.astype(np.float32)).astype(np.int32)
        view = upright
        darkness = upright.warp(page.darkness, smooth=True)

    regions = {number: region for number, region in enumerate(find_objects(owners)) if region}
    sides = {number: max(part.stop - part.start for part in region) for number, region in regions.items()}
    typical_side = np.median(list(sides.values())) if sides else 0
    cells = []
    for number, region in regions.items():
        mask = (owners[region] == number + 1).view(np.uint8)
        # A dot stays a dot: a small glyph is not enlarged to fill its square.
        side = round(_MARGIN * max(sides[number], 0.7 * typical_side)) + 2
        ink = np.minimum(darkness[region] * (255 / level), 255).astype(np.uint8) * mask
        spare = side - np.array(mask.shape)
        image = np.pad(ink, np.stack([spare // 2, spare - spare // 2], axis=1))
        depth = cv2.distanceTransform((image > 127).view(np.uint8), cv2.DIST_L2, 3).max()
        outline = view.to_page(np.argwhere(mask)[:, ::-1] + (region[1].start, region[0].start)) / page.scale
        (left, top), (right, bottom) = outline.min(axis=0).clip(0), outline.max(axis=0) + 1
        box = int(left), int(top), int(right), int(bottom)
        row, column = divmod(number, grid.ys.shape[1])
        cells.append(Cell(row, column, image, box, int(mask.sum()), float(depth), sides[number]))
    return cells


def _owners(grid: Grid, marks: Array, is_dark: Array) -> Array:
    """Return an image that has the number of its cell, from 1, at each pixel of writing, and 0 elsewhere.

    A piece is a connected mark, and its home is the cell that holds most of it. A piece goes whole to its home, unless
    it is glyphs of several cells that touch. A piece with no pixel in the mask `is_dark` is a smudge, and is dropped.
    """
    cells, inner, cores = _numbered_cells(grid, marks.shape)
    piece_count, pieces = cv2.connectedComponents(marks)
    inked = np.nonzero(marks)
    piece_of_pixel = pieces[inked].astype(np.int64)
    cell_of_pixel = cells[inked]
    cell_limit = cells.max() + 1
    areas = np.bincount(piece_of_pixel, minlength=piece_count)
    home, area_at_home = _home_cells(piece_of_pixel, cell_of_pixel, piece_count, cell_limit)

    def share_within(mask: Array) -> Array:
        """Return the share of each piece's pixels that lie where `mask` is not 0."""
        return np.bincount(piece_of_pixel, mask[inked] > 0, piece_count) / areas.clip(1)

    ink_per_cell = np.bincount(cell_of_pixel, minlength=2)[1:]
    typical_ink = np.percentile(ink_per_cell[ink_per_cell > 0], 60) if ink_per_cell.any() else 0
    reaches_core = share_within(cores) > 0
    # What is left of a line lies along it, and dust is small. A dot in the middle of a cell is writing.
    is_writing = (share_within(is_dark) > 0) & (share_within(grid.ruled) < 0.6)
    is_writing &= areas >= np.maximum(6, typical_ink * np.where(reaches_core, 0.012, 0.04))
    if not grid.is_freehand:  # In a drawn or marked grid, what keeps to a cell's rim is a remnant of its bounds.
        is_writing &= share_within(inner) > 0
    is_shared = is_writing & (area_at_home < _OWNING_SHARE * areas) & reaches_core

    owners = np.zeros_like(cells)
    owners[inked] = np.where(is_writing, home, 0)[piece_of_pixel]
    # Glyphs that touch are parted along their strokes, halfway between the middles of their cells.
    for number, region in enumerate(find_objects(pieces), 1):
        if is_shared[number]:
            mask = pieces[region] == number
            parted = watershed(np.zeros(mask.shape), cores[region] * mask, connectivity=2, mask=mask)
            owners[region][mask] = parted[mask]
    # A cell that holds nothing but dust is empty.
    has_writing = np.bincount(owners[inked], minlength=cell_limit) >= 0.06 * typical_ink
    owners[inked] = np.where(has_writing[owners[inked]], owners[inked], 0)
    return owners


def _numbered_cells(grid: Grid, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Return three images in which each cell's number fills the whole cell, its inner part, and its core."""
    cells, inner, cores = np.zeros((3, *shape), np.int32)
    for number, (top_left, bottom_right) in enumerate(grid.boxes.reshape(-1, 2, 2), 1):
        size = bottom_right - top_left
        for canvas, inset in ((cells, 0), (inner, _RIM * size), (cores, _CORE * size)):
            (left, top), (right, bottom) = np.rint([top_left + inset, bottom_right - inset]).astype(int).clip(0)
            canvas[top:bottom, left:right] = number
    return cells, inner, cores


def _home_cells(piece_of_pixel: Array, cell_of_pixel: Array, piece_count: int, cell_limit: int) -> tuple[Array, Array]:
    """Return the cell that holds the most pixels of each piece, and the number of pixels that it holds.

    Every cell's number is below `cell_limit`, so that a piece and a cell can be counted together as one integer.
    """
    pairs, overlaps = np.unique(piece_of_pixel * cell_limit + cell_of_pixel, return_counts=True)
    order = np.argsort(overlaps, kind="stable")
    pieces, cells = np.divmod(pairs[order], cell_limit)
    home, area_at_home = np.zeros((2, piece_count), np.int64)
    # A piece's largest overlap is assigned last, and so it is the one that stays.
    home[pieces] = cells
    area_at_home[pieces] = overlaps[order]
    return home, area_at_home


def _rotation_only(view: View) -> View:
    """Return a view of the same area that is only rotated, by the mean of the angles of the rows and the columns."""
    middle = np.array(view.size) / 2
    origin, right, down = view.to_page(middle + np.array([(0, 0), (1, 0), (0, 1)]))
    # The step down is turned by a right angle to point rightwards too, so that the sum has the mean angle.
    direction = (right - origin) + (down - origin)[::-1] * (1, -1)
    cosine, sine = direction / np.linalg.norm(direction)
    outline = view.to_page(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * view.size)
    return View.around(outline, np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]), margin=0)
