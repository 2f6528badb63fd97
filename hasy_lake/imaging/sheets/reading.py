"""Reading one page, from its pixels to its cells or to the reason why it cannot be cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.sheets import checks, overlay
from hasy_lake.imaging.sheets.cells import Cell, cut
from hasy_lake.imaging.sheets.grid import find_grid
from hasy_lake.imaging.sheets.page import Array, Page, Pen, Refusal

Place = tuple[int, int]


@dataclass(frozen=True)
class Reading:
    """The written cells of one page, or the reason why the page was refused."""

    picture: bytes
    """A PNG that shows what was found on the page."""
    refusal: str | None = None
    cells: dict[Place, Cell] = field(default_factory=dict)
    flaws: dict[Place, str | None] = field(default_factory=dict)
    """The reason why each cell is spoilt, or None for a sound one."""


def read_page(
    rgb: Pixels,
    shape: Place,
    labels: Mapping[Place, str],
    corners: Sequence[tuple[float, float]] | None = None,
    markers: bool = False,
    turn: int = 0,
    pen: Pen | None = None,
) -> Reading:
    """Cut out the cells of a page that are written in and have a label.

    `shape` is the grid's rows and columns, and the last four arguments are the settings of the same names. The page is
    first turned clockwise by `turn` degrees. `corners` and the cells' boxes are in `rgb`, before that turn.
    """
    page = Page.of(np.ascontiguousarray(np.rot90(rgb, -turn // 90)))
    try:
        outline = None if corners is None else _turned(np.array(corners), rgb.shape, turn) * page.scale
        if outline is not None and turn:
            # The corners may start at the top left of the file or of the turned page, and must not turn it back.
            outline = np.roll(outline, -outline.sum(axis=1).argmin(), axis=0)
        grid = find_grid(page, shape, outline, markers)
        cells = {(cell.row, cell.column): cell for cell in cut(page, grid, pen) if (cell.row, cell.column) in labels}
        if not cells:
            raise Refusal(f"no cell is written in with a {pen} pen" if pen else "no cell is written in")
        written = {place: labels[place] for place in cells}
        checks.require_direction([*cells.values()], [*written.values()])
    except Refusal as refusal:
        return Reading(overlay.draw_refusal(page, refusal.lines), str(refusal))
    flaws = dict(zip(cells, checks.flaws([*cells.values()], [*written.values()]), strict=True))
    picture = overlay.draw_cells(page, grid, written, {place for place in flaws if flaws[place]})
    turned_shape = np.rot90(rgb, turn // 90).shape
    for place, cell in cells.items():
        turned_back = _turned(np.reshape(cell.box, (2, 2)), turned_shape, -turn % 360)
        box = np.sort(turned_back, axis=0)
        cells[place] = replace(cell, box=tuple(box.ravel().tolist()))
    return Reading(picture, None, cells, flaws)


def _turned(points: Array, shape: tuple[int, ...], turn: int) -> Array:
    """Return where the points of an image of `shape` lie once it is turned clockwise by `turn` degrees."""
    height, width = shape[:2]
    for _ in range(turn // 90):
        points = np.stack([height - points[:, 1], points[:, 0]], axis=1)
        height, width = width, height
    return points
