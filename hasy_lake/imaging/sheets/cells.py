"""From a grid to each cell's own ink. A stroke that leaves its cell goes with it, and a neighbour's stays out."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import find_objects
from skimage.segmentation import watershed

from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.sheets.grid import Grid
from hasy_lake.imaging.sheets.page import Array, Page, Pen
from hasy_lake.imaging.sheets.view import View

_OWNED = 0.8
"""A mark with this share of its ink in one cell is wholly that cell's."""
_RIM, _CORE = 0.13, 0.25
_MARGIN = 1.3


@dataclass(frozen=True)
class Cell:
    row: int
    column: int
    image: Pixels
    """Square, light on black."""
    box: tuple[int, int, int, int]
    """Around the ink, in the file's pixels: left, top, right and bottom."""
    ink: int
    depth: float
    """Half the width of its thickest part."""
    side: int


def cut(page: Page, grid: Grid, pen: Pen | None) -> list[Cell]:
    """The cells that are written in."""
    view, marks = grid.view, grid.marks
    darkness = view.of(page.darkness, smooth=True)
    if pen:
        marks = marks & view.of(page.written_with(pen).view(np.uint8))
    level = page.ink_level(darkness[(marks > 0) & (grid.ruled == 0)])
    owners = _owners(grid, marks & (darkness > 0.25 * level), darkness > 0.45 * level)
    if grid.is_freehand:
        upright = _upright(view)
        owners = (
            View(upright.matrix @ np.linalg.inv(view.matrix), upright.size)
            .of(owners.astype(np.float32))
            .astype(np.int32)
        )
        view, darkness = upright, upright.of(page.darkness, smooth=True)

    places = {number: place for number, place in enumerate(find_objects(owners)) if place}
    sides = {number: max(part.stop - part.start for part in place) for number, place in places.items()}
    typical = np.median(list(sides.values())) if sides else 0
    cells = []
    for number, place in places.items():
        own = (owners[place] == number + 1).view(np.uint8)
        # A dot stays a dot: a small glyph is not enlarged to fill its square.
        side = round(_MARGIN * max(sides[number], 0.7 * typical)) + 2
        ink = np.minimum(darkness[place] * (255 / level), 255).astype(np.uint8) * own
        spare = side - np.array(own.shape)
        image = np.pad(ink, np.stack([spare // 2, spare - spare // 2], axis=1))
        depth = cv2.distanceTransform((image > 127).view(np.uint8), cv2.DIST_L2, 3).max()
        outline = view.to_page(np.argwhere(own)[:, ::-1] + (place[1].start, place[0].start)) / page.scale
        (left, top), (right, bottom) = outline.min(axis=0).clip(0), outline.max(axis=0) + 1
        box = int(left), int(top), int(right), int(bottom)
        row, column = divmod(number, grid.ys.shape[1])
        cells.append(Cell(row, column, image, box, int(own.sum()), float(depth), sides[number]))
    return cells


def _owners(grid: Grid, marks: Array, is_dark: Array) -> Array:
    """For each pixel of ink, the number of its cell, from 1."""
    cells, inner, cores = np.zeros((3, *marks.shape), np.int32)
    for number, box in enumerate(grid.boxes.reshape(-1, 2, 2), 1):
        for canvas, inset in ((cells, 0), (inner, _RIM * (box[1] - box[0])), (cores, _CORE * (box[1] - box[0]))):
            (left, top), (right, bottom) = np.rint([box[0] + inset, box[1] - inset]).astype(int).clip(0)
            canvas[top:bottom, left:right] = number

    count, pieces = cv2.connectedComponents(marks)
    at = np.nonzero(marks)
    piece, cell, base = pieces[at].astype(np.int64), cells[at], cells.max() + 1
    areas = np.bincount(piece, minlength=count)
    pairs, shared = np.unique(piece * base + cell, return_counts=True)
    order = np.argsort(shared, kind="stable")
    home, held = np.zeros((2, count), np.int64)
    home[pairs[order] // base], held[pairs[order] // base] = pairs[order] % base, shared[order]

    def share(where: Array) -> Array:
        return np.bincount(piece, where[at] > 0, count) / areas.clip(1)

    per_cell = np.bincount(cell, minlength=2)[1:]
    typical = np.percentile(per_cell[per_cell > 0], 60) if per_cell.any() else 0
    in_core = share(cores)
    # What is left of a line lies along it, and dust is small. A dot in the middle of a cell is writing.
    is_writing = (share(is_dark) > 0) & (share(grid.ruled) < 0.6)
    is_writing &= areas >= np.maximum(6, typical * np.where(in_core > 0, 0.012, 0.04))
    if not grid.is_freehand:
        is_writing &= share(inner) > 0
    is_shared = is_writing & (held < _OWNED * areas) & (in_core > 0)

    owners = np.zeros_like(cells)
    owners[at] = np.where(is_writing, home, 0)[piece]
    # Glyphs that touch are parted along their strokes, halfway between the middles of their cells.
    for number, place in enumerate(find_objects(pieces), 1):
        if is_shared[number]:
            own = pieces[place] == number
            owners[place][own] = watershed(np.zeros(own.shape), cores[place] * own, connectivity=2, mask=own)[own]
    # A cell that holds nothing but dust is empty.
    inked = np.bincount(owners[at], minlength=base)
    owners[at] *= (inked >= 0.06 * typical)[owners[at]]
    return owners


def _upright(view: View) -> View:
    """Only turned, by the mean of the angles of the rows and the columns."""
    middle = np.array(view.size) / 2
    origin, right, down = view.to_page(middle + np.array([(0, 0), (1, 0), (0, 1)]))
    cosine, sine = (turn := (right - origin) + (down - origin)[::-1] * (1, -1)) / np.linalg.norm(turn)
    outline = view.to_page(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * view.size)
    return View.around(outline, np.array([[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]]), margin=0)
