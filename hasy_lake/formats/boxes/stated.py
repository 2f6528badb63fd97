"""What a file says of one box, in whichever dialect, and the arithmetic that the dialects share."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hasy_lake.formats.base.box_files import BoxForm
from hasy_lake.records.regions import Region

Size = tuple[float, float]


class StatedBox(NamedTuple):
    """One box, as its file states it."""

    where: str
    """Its place in the file, such as `line 3`."""
    page: str | None
    """What the file calls the page, or None if the page has the file's own name."""
    label: object
    region: Region | str
    """Where the box is, or the reason why that is not known."""
    split: str = ""
    writer: str = ""
    columns: str | None = None
    """The carried values, as `pack_values` writes them."""


class NoSample(NamedTuple):
    """An entry of a file that is sound, but is not meant as a sample."""

    where: str
    reason: str


def region_of(values: Any, form: BoxForm, size: Size | None = None, degrees: Any = 0) -> Region | str:
    """Return the region that some numbers stand for, or the reason why they stand for none.

    A box may be turned clockwise about its middle by some `degrees`.
    """
    try:
        numbers = [float(value) for value in values]
        angle = float(degrees or 0)
    except (TypeError, ValueError, OverflowError):
        return "its coordinates are not numbers"
    if form == "polygon":
        is_whole = len(numbers) >= 6 and len(numbers) % 2 == 0
        return Region(numbers, size) if is_whole else "its polygon does not have three or more corners"
    if len(numbers) != 4:
        return f"its box has {len(numbers)} numbers, and not 4"
    x, y, width, height = numbers
    if form == "xywh":
        numbers = [x, y, x + width, y + height]
    elif form == "center":
        numbers = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    middle = (numbers[0] + numbers[2]) / 2, (numbers[1] + numbers[3]) / 2
    return Region(turned(numbers, angle, middle), size)


def turned(box: Sequence[float], degrees: float, about: tuple[float, float]) -> Sequence[float]:
    """Return the corners of a box that is turned clockwise about a point. A box that is not turned stays a box."""
    if not degrees % 360:
        return box
    # An infinite angle becomes NaN here, and so makes a reject.
    cosine, sine = math.cos(math.radians(degrees % 360)), math.sin(math.radians(degrees % 360))
    offsets = [(box[x] - about[0], box[y] - about[1]) for x, y in ((0, 1), (2, 1), (2, 3), (0, 3))]
    return flat((about[0] + x * cosine - y * sine, about[1] + x * sine + y * cosine) for x, y in offsets)


def flat(points: Iterable[Iterable[Any]]) -> list[Any]:
    return [value for point in points for value in point]


def size_of(width: Any, height: Any) -> Size | None:
    """Return a page's declared size, or None if the file gives no numbers for it."""
    try:
        return float(width), float(height)
    except (TypeError, ValueError, OverflowError):
        return None
