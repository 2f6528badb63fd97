"""Telling by its content whether a file lists boxes on pages, and in which dialect."""

import re
from collections.abc import Sequence
from typing import IO, Literal, NamedTuple

from hasy_lake.labels import text

Dialect = Literal["COCO", "Label Studio", "LabelMe", "CreateML", "Pascal VOC", "CVAT", "YOLO", "Tesseract", "table"]
BoxForm = Literal["corners", "xywh", "center", "polygon"]

_HEAD_BYTES = 64 << 10
_JSON_MARKS: dict[Dialect, bytes] = {
    "COCO": rb'"category_id"\s*:',
    "Label Studio": rb'"original_width"\s*:',
    "LabelMe": rb'"shapes"\s*:\s*\[',
    "CreateML": rb'"coordinates"\s*:\s*\{',
}
_XML_MARKS: dict[Dialect, str] = {
    "Pascal VOC": r"<annotation[\s>](?s:.*)<(size|object|filename)[\s>]",
    "CVAT": r"<annotations[\s>]",
}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_YOLO_LINE = re.compile(rf"\s*\d+(\.0*)?(?=.*\d*\.\d)([ \t]+{_NUMBER}){{4,}}\s*")
BOXES_IN_CELL = re.compile(rf"\S+( +{_NUMBER}){{4}}( +\S+( +{_NUMBER}){{4}})*")
"""A cell that repeats a label and four numbers for each box on its page, as Kuzushiji's do."""

_CORNERS = ("xmin ymin xmax ymax", "minx miny maxx maxy", "left top right bottom", "xtl ytl xbr ybr")
_NAMED_CORNERS = ("topleftx toplefty bottomrightx bottomrighty", "tlx tly brx bry", "xleft ytop xright ybottom")
_NUMBERED_CORNERS = ("x0 y0 x1 y1", "x1 y1 x2 y2", "startx starty endx endy", "xstart ystart xend yend")
_CENTERS = ("xcenter ycenter", "centerx centery", "xcentre ycentre", "centrex centrey", "cx cy", "xc yc")
_TOP_LEFTS = ("x y", "left top", "xmin ymin", "minx miny", "x0 y0", "x1 y1", "topleftx toplefty", "xleft ytop")
_HEADINGS: list[tuple[BoxForm, str]] = [
    ("polygon", "x0 y0 x1 y1 x2 y2 x3 y3"),
    ("polygon", "x1 y1 x2 y2 x3 y3 x4 y4"),
    *(("corners", headings) for headings in (*_CORNERS, *_NAMED_CORNERS, *_NUMBERED_CORNERS)),
    # A table that has both `w` and `width` means the box by the first, and the page by the second.
    *(("center", f"{place} {size}") for size in ("w h", "width height") for place in _CENTERS),
    *(("xywh", f"{place} {size}") for size in ("w h", "width height") for place in _TOP_LEFTS),
]
"""The usual headings of a box's columns. The first set that a table has counts."""
_WHOLE_BOX = ("bbox", "box", "boundingbox")
_PREFIX = re.compile(r"^(boundingbox|bbox|box|bb|rect)\.?")
_UNIT = re.compile(r"[(\[]?(px|pixels?)[)\]]?$")


class BoxColumns(NamedTuple):
    """The columns of a table that hold a box, and what their numbers mean, if the headings say so."""

    positions: list[int]
    form: BoxForm | None


def dialect_of(path: str, stream: IO[bytes]) -> Dialect | None:
    """Return the dialect in which a file lists boxes, or None if it lists none. This consumes the stream."""
    extension = path.rpartition(".")[2].lower()
    if extension == "box":
        return "Tesseract"
    if extension == "json":
        return _json_dialect(stream)
    if extension not in ("xml", "txt", "csv", "tsv"):
        return None
    data = stream.read(_HEAD_BYTES)
    head = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", errors="replace")
    if extension == "xml":
        return next((dialect for dialect, mark in _XML_MARKS.items() if re.search(mark, head)), None)
    lines = [line for line in head.splitlines() if line.strip()]
    if extension == "txt" and lines and _YOLO_LINE.fullmatch(lines[0]):
        return "YOLO"
    return "table" if is_box_table(lines) else None


def is_box_table(lines: Sequence[str]) -> bool:
    """Return whether the first lines of a delimited table have the headings of a box, or a cell full of boxes."""
    for line in lines[: text.TITLE_LINES]:
        for separator in text.SEPARATORS:
            cells = text.cells(line, separator)
            if len(cells) > 1 and (box_columns(cells) or any(BOXES_IN_CELL.fullmatch(cell.strip()) for cell in cells)):
                return True
    return False


def box_columns(header: Sequence[str]) -> BoxColumns | None:
    """Return the columns that hold a box, going by their headings."""
    headings = [_UNIT.sub("", text.heading(cell)) for cell in header]
    # Where some headings have a prefix, as `bbox_width` has, those are the box's and any others are the page's.
    prefixed = [_PREFIX.sub("", heading) if _PREFIX.match(heading) else "" for heading in headings]
    for names in (prefixed, headings, [short or heading for short, heading in zip(prefixed, headings, strict=True)]):
        present = set(names)
        for form, usual in _HEADINGS:
            if present.issuperset(usual.split()):
                return BoxColumns([names.index(name) for name in usual.split()], form)
    return next((BoxColumns([headings.index(name)], None) for name in _WHOLE_BOX if name in headings), None)


def _json_dialect(stream: IO[bytes]) -> Dialect | None:
    """Look through a JSON file for a key that only one dialect has. COCO's may come after all of its images."""
    tail = b""
    while chunk := stream.read(1 << 20):
        for dialect, mark in _JSON_MARKS.items():
            if re.search(mark, tail + chunk):
                return dialect
        tail = chunk[-64:]
    return None
