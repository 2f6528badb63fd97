"""Checking a page's cells against their labels: which cells are spoilt, and whether the labels run the right way."""

from collections.abc import Sequence

import cv2
import numpy as np

from hasy_lake.imaging.sheets.cells import Cell
from hasy_lake.imaging.sheets.page import Array, Refusal

_FEWEST_PEERS = 4
"""The number of cells that a label needs before they are compared with each other, and not with the whole page."""
_FEWEST_PAIRS = 20
"""The number of ordered pairs of cells that it takes for their mean likeness to be trusted."""
_LIKENESS_MARGIN = 0.15
"""By how much, as a cosine, the cells of a line must be more alike than those of a label for a page to be refused."""


def flaws(cells: Sequence[Cell], labels: Sequence[str]) -> list[str | None]:
    """Return the reason why each cell is spoilt, or None for a sound one.

    A cell is compared with the others of its label where there are enough, since some digits are a solid dot.
    """
    measures = np.array([(cell.depth, cell.ink, cell.side) for cell in cells])
    names = np.array(labels)
    overall = np.median(measures, axis=0)
    _, overall_ink, overall_side = overall
    usual = {
        label: np.median(measures[names == label], axis=0)
        for label in set(labels)
        if labels.count(label) >= _FEWEST_PEERS
    }

    def flaw(cell: Cell, label: str) -> str | None:
        depth, ink, side = usual.get(label, overall)
        # A blot is over twice as thick as the usual stroke, is thick for a glyph's size too, and adds ink.
        if cell.depth > max(2.1 * depth, 0.14 * overall_side) and cell.ink > ink:
            return "it is blotted"
        # Symbols differ in their ink, so a cell that is compared with the whole page is allowed more.
        tolerance = 2.3 if label in usual else 4
        if cell.ink > tolerance * max(ink, 0.7 * overall_ink):
            return "it has far more ink than the others: it is struck out, or holds two"
        if label in usual and cell.ink < 0.2 * ink and cell.side < 0.5 * side:
            return "it holds only a trace of ink"
        return None

    return list(map(flaw, cells, labels))


def require_direction(cells: Sequence[Cell], labels: Sequence[str]) -> None:
    """Refuse a page on which the cells of a row or column look more alike than the cells of a label do.

    That happens when `labels` run by row on a page that was filled in by column, or the other way round.
    """
    names = np.array(labels)
    same_label = (names[:, None] == names) & ~np.eye(len(names), dtype=bool)
    other_label = names[:, None] != names
    if same_label.sum() < _FEWEST_PAIRS or not other_label.any():
        return
    thumbnails = np.array([_thumbnail(cell) for cell in cells])
    thumbnails -= thumbnails.mean(axis=0)
    thumbnails /= np.linalg.norm(thumbnails, axis=1, keepdims=True).clip(1e-6)
    likeness = thumbnails @ thumbnails.T
    for direction in ("row", "column"):
        lines = np.array([getattr(cell, direction) for cell in cells])
        in_line = (lines[:, None] == lines) & other_label
        if in_line.sum() < _FEWEST_PAIRS:
            continue
        if likeness[in_line].mean() > max(likeness[same_label].mean(), 0) + _LIKENESS_MARGIN:
            raise Refusal(f"each {direction} seems to hold one symbol, which is not what `labels` says")


def _thumbnail(cell: Cell) -> Array:
    """Return a small, blurred copy of a cell's image as a unit vector."""
    small = cv2.resize(cell.image, (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32)
    blurred = cv2.GaussianBlur(small, (0, 0), 1)
    return blurred.ravel() / np.linalg.norm(blurred).clip(1)
