"""One page from its pixels to its cells, or to the reason why not."""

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
    picture: bytes
    refusal: str | None = None
    cells: dict[Place, Cell] = field(default_factory=dict)
    flaws: dict[Place, str | None] = field(default_factory=dict)


def read_page(
    rgb: Pixels,
    shape: Place,
    labels: Mapping[Place, str],
    corners: Sequence[tuple[float, float]] | None = None,
    markers: bool = False,
    turn: int = 0,
    pen: Pen | None = None,
) -> Reading:
    """Only the cells that have a label. `corners` and the cells' boxes are in `rgb`, before its clockwise `turn`."""
    page = Page.of(np.ascontiguousarray(np.rot90(rgb, -turn // 90)))
    try:
        outline = None if corners is None else _turned(np.array(corners), rgb.shape, turn) * page.scale
        if outline is not None and turn:
            # They may start at the top left of the file or of the turned page, and must not turn it back.
            outline = np.roll(outline, -outline.sum(axis=1).argmin(), axis=0)
        grid = find_grid(page, shape, outline, markers)
        cells = {(cell.row, cell.column): cell for cell in cut(page, grid, pen) if (cell.row, cell.column) in labels}
        if not cells:
            raise Refusal(f"no cell is written in with a {pen} pen" if pen else "no cell is written in")
        written = {place: labels[place] for place in cells}
        checks.require_direction([*cells.values()], [*written.values()])
    except Refusal as refusal:
        return Reading(overlay.refused(page, refusal.lines), str(refusal))
    flaws = dict(zip(cells, checks.flaws([*cells.values()], [*written.values()]), strict=True))
    picture = overlay.found(page, grid, written, {place for place in flaws if flaws[place]})
    for place, cell in cells.items():
        box = np.sort(_turned(np.reshape(cell.box, (2, 2)), np.rot90(rgb, turn // 90).shape, -turn % 360), axis=0)
        cells[place] = replace(cell, box=tuple(box.ravel().tolist()))
    return Reading(picture, None, cells, flaws)


def _turned(points: Array, shape: tuple[int, ...], turn: int) -> Array:
    height, width = shape[:2]
    for _ in range(turn // 90):
        points, height, width = np.stack([height - points[:, 1], points[:, 0]], axis=1), width, height
    return points
