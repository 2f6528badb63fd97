"""The printable collection form, and finding it again by its four markers. Lengths are in millimetres."""

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from fontTools.ttLib import TTFont, TTLibError
from PIL import Image, ImageDraw, ImageFont

from hasy_lake.errors import LakeError
from hasy_lake.imaging.sheets.page import Array, Page, Refusal

PAPERS = {"a4": (210, 297), "letter": (215.9, 279.4)}
MOST_ROWS, MOST_COLUMNS = 30, 22

_DPI = 300
# The printed area fits on either paper, so reading a form does not depend on which was used.
_PRINTED_SIZE = np.array([186, 254])
_MARKER_SIDE = 16
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_MARKER_CORNERS = (_UNIT_SQUARE * (_PRINTED_SIZE - _MARKER_SIDE))[:, None] + _UNIT_SQUARE * _MARKER_SIDE
"""The four corners of each of the four markers, all clockwise from the top left."""
_GRID_CORNERS = _UNIT_SQUARE * (170, 208) + (14, 26)
_NUMBERS_PER_CORNER = 50
"""A marker's number is this times its corner (0 to 3), plus the grid's rows at the top or its columns at the bottom."""
_DICTIONARY = cv2.aruco.DICT_5X5_250


def draw(labels: Sequence[str], columns: int, title: str, paper: str, font: Path | None) -> bytes:
    """Return the PDF of an empty form with a row for each of `labels`."""
    dots_per_mm = _DPI / 25.4
    paper_size = np.array(PAPERS[paper])
    sheet = Image.new("L", tuple(np.rint(paper_size * dots_per_mm).astype(int)), 255)
    pen = ImageDraw.Draw(sheet)

    def to_pixels(x: float, y: float) -> tuple[int, int]:
        left, top = np.rint(((paper_size - _PRINTED_SIZE) / 2 + (x, y)) * dots_per_mm)
        return int(left), int(top)

    def write(text: str, x: float, y: float, height: float, width: float, anchor: str) -> None:
        """Write text at `x` and `y`, with letters of `height`, or smaller if it would be wider than `width`."""
        face = ImageFont.truetype(font) if font else ImageFont.load_default(10)
        assert isinstance(face, ImageFont.FreeTypeFont)
        fitted = min(height, width * face.size / max(face.getlength(text), 1))
        pen.text(to_pixels(x, y), text, 0, face.font_variant(size=max(1, fitted * dots_per_mm)), anchor)

    dictionary = cv2.aruco.getPredefinedDictionary(_DICTIONARY)
    for corner, count in enumerate((len(labels), len(labels), columns, columns)):
        marker = dictionary.generateImageMarker(corner * _NUMBERS_PER_CORNER + count, round(_MARKER_SIDE * dots_per_mm))
        sheet.paste(Image.fromarray(marker), to_pixels(*_MARKER_CORNERS[corner, 0]))
    (left, top), (right, bottom) = _GRID_CORNERS[0], _GRID_CORNERS[2]
    ys = np.linspace(top, bottom, len(labels) + 1)
    for y in ys:
        pen.line([to_pixels(left, y), to_pixels(right, y)], 90, 3)
    for x in np.linspace(left, right, columns + 1):
        pen.line([to_pixels(x, top), to_pixels(x, bottom)], 90, 3)
    for label, y in zip(labels, (ys[1:] + ys[:-1]) / 2, strict=True):
        write(label, left - 3, y, 5, 11, "rm")
    write(title, _PRINTED_SIZE[0] / 2, 4, 6, 140, "mm")
    write(
        "Write each row's symbol once in every box, without touching the lines.",
        _PRINTED_SIZE[0] / 2,
        13,
        3.5,
        140,
        "mm",
    )
    file = io.BytesIO()
    sheet.save(file, "PDF", resolution=_DPI, quality=95, title=title)
    return file.getvalue()


def require_letters(text: str, font: Path | None) -> None:
    """Refuse a font that lacks a letter of `text`, since it would draw an empty box for that letter."""
    try:
        known = (TTFont(font, fontNumber=0).getBestCmap() or {}) if font else range(128)
    except (OSError, TTLibError):
        raise LakeError("it cannot be read as a font", "Name a .ttf or .otf file.", str(font)) from None
    for letter in text:
        if ord(letter) not in known:
            cause = f"{font or 'the built-in font'} has no `{letter}`"
            raise LakeError(cause, "Name a font that has this script with --font.")


def locate(page: Page, shape: tuple[int, int]) -> tuple[Array, float] | None:
    """Return the grid's corners, clockwise from its own top left, and its width over its height.

    The result is None unless three of the form's markers can be seen. Markers of another `shape` raise a `Refusal`.
    """
    detector = cv2.aruco.ArucoDetector(cv2.aruco.getPredefinedDictionary(_DICTIONARY))
    half_size = cv2.resize(page.gray, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    outlines, numbers, _ = detector.detectMarkers(half_size)
    if len(outlines) < 3:
        return None
    corners, counts = np.divmod(numbers.ravel(), _NUMBERS_PER_CORNER)
    if corners.max() > 3:
        return None
    if len(set(corners)) < len(corners):
        raise Refusal("it shows more than one form")
    if not np.array_equal(counts, np.array(shape)[corners // 2]):
        rows, columns = counts[corners.argmin()], counts[corners.argmax()]
        raise Refusal(f"its markers are those of a form with {rows} rows and {columns} columns")
    on_form = _MARKER_CORNERS[corners].reshape(-1, 2).astype(float)
    on_page = 2 * np.reshape(outlines, (-1, 2)) + 0.5  # The markers were found at half the size.
    matrix = cv2.findHomography(on_form, on_page)[0]
    width, height = _GRID_CORNERS[2] - _GRID_CORNERS[0]
    return cv2.perspectiveTransform(_GRID_CORNERS[None].astype(float), matrix)[0], width / height
