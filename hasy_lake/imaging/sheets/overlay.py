"""A picture of what was found on a page."""

from collections.abc import Mapping

import cv2
import numpy as np

from hasy_lake.imaging.sheets.grid import Grid
from hasy_lake.imaging.sheets.page import Array, Page

_GREEN, _RED, _BLUE = (60, 160, 0), (40, 40, 230), (220, 110, 0)


def draw_refusal(page: Page, lines: Array) -> bytes:
    """Return a PNG of a refused page, with the marks that were taken for ink and the lines that were counted."""
    picture = _faded(page)
    picture[page.marks > 0] = 0
    cv2.polylines(picture, list(np.rint(lines).astype(np.int32)), False, _RED, 3, cv2.LINE_AA)
    return _png(picture)


def draw_cells(page: Page, grid: Grid, labels: Mapping[tuple[int, int], str], spoilt: set[tuple[int, int]]) -> bytes:
    """Return a PNG of a page with its cells in blue, the written ones in green with their label, and rejects in red."""
    picture = _faded(page)
    boxes = grid.boxes
    outlines = np.rint(grid.view.to_page(boxes[..., [[0, 1], [2, 1], [2, 3], [0, 3]]])).astype(np.int32)
    cv2.polylines(picture, list(outlines.reshape(-1, 4, 2)), True, _BLUE, 2)
    cv2.polylines(picture, [outlines[place] for place in labels], True, _GREEN, 2)
    cv2.polylines(picture, [outlines[place] for place in spoilt], True, _RED, 6)
    # The labels' font grows with the height of a cell, up to a limit.
    scale = min(float(np.median(boxes[..., 3] - boxes[..., 1])) / 110, 1.2)
    for place, label in labels.items():
        x, y = outlines[place][0].tolist()
        text = label.encode("ascii", "backslashreplace").decode()[:8]
        cv2.putText(
            picture, text, (x + 3, y + round(26 * scale)), cv2.FONT_HERSHEY_SIMPLEX, scale, _RED, 2, cv2.LINE_AA
        )
    return _png(picture)


def _faded(page: Page) -> Array:
    """Return the page in lighter grays and with colour channels, so that what is drawn on it stands out."""
    return cv2.cvtColor(page.gray // 4 * 3 + 63, cv2.COLOR_GRAY2BGR)


def _png(picture: Array) -> bytes:
    """Encode a picture as a PNG, at two thirds of its size."""
    return cv2.imencode(".png", cv2.resize(picture, None, fx=2 / 3, fy=2 / 3))[1].tobytes()
