"""Holding a page's cells against their labels: which are spoilt, and whether the labels run the right way."""

from collections.abc import Sequence

import cv2
import numpy as np

from hasy_lake.imaging.sheets.cells import Cell
from hasy_lake.imaging.sheets.page import Array, Refusal

_FEWEST_PEERS = 4


def flaws(cells: Sequence[Cell], labels: Sequence[str]) -> list[str | None]:
    """Why each cell is spoilt, if it is. It is judged beside others of its label, since some digits are a solid dot."""
    measures, names = np.array([(cell.depth, cell.ink, cell.side) for cell in cells]), np.array(labels)
    overall = np.median(measures, axis=0)
    usual = {
        label: np.median(measures[names == label], axis=0)
        for label in set(labels)
        if labels.count(label) >= _FEWEST_PEERS
    }

    def flaw(cell: Cell, label: str) -> str | None:
        depth, ink, side = usual.get(label, overall)
        if cell.depth > max(2.1 * depth, 0.14 * overall[2]) and cell.ink > ink:
            return "it is blotted"
        if cell.ink > (2.3 if label in usual else 4) * max(ink, 0.7 * overall[1]):
            return "it has far more ink than the others: it is struck out, or holds two"
        if label in usual and cell.ink < 0.2 * ink and cell.side < 0.5 * side:
            return "it holds only a trace of ink"
        return None

    return list(map(flaw, cells, labels))


def require_direction(cells: Sequence[Cell], labels: Sequence[str]) -> None:
    """Refuse a page whose rows or columns hold cells that are more alike than those with one label."""
    names = np.array(labels)
    is_same, is_other = (names[:, None] == names) & ~np.eye(len(names), dtype=bool), names[:, None] != names
    if is_same.sum() < 20 or not is_other.any():
        return
    thumbnails = np.array([_thumbnail(cell) for cell in cells])
    thumbnails -= thumbnails.mean(axis=0)
    thumbnails /= np.linalg.norm(thumbnails, axis=1, keepdims=True).clip(1e-6)
    likeness = thumbnails @ thumbnails.T
    for direction in ("row", "column"):
        places = np.array([getattr(cell, direction) for cell in cells])
        in_line = (places[:, None] == places) & is_other
        if in_line.sum() >= 20 and likeness[in_line].mean() > max(likeness[is_same].mean(), 0) + 0.15:
            raise Refusal(f"each {direction} seems to hold one symbol, which is not what `labels` says")


def _thumbnail(cell: Cell) -> Array:
    small = cv2.GaussianBlur(
        cv2.resize(cell.image, (16, 16), interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), 1
    )
    return small.ravel() / np.linalg.norm(small).clip(1)
