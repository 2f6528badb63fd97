"""A region as a file of annotations states it, and the record that takes it to its page."""

import struct
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from hasy_lake.records.record import Kind, Record

_HEAD = struct.Struct("<2dih3?7x")


class Region(NamedTuple):
    """The place of a sample on its page."""

    outline: ArrayLike
    """The left, top, right and bottom of a box, or the x and y of three or more corners of a polygon."""
    page_size: tuple[float, float] | None = None
    """The width and height that the file declares for the page, in the unit of `outline`."""
    in_pixels: bool = True
    """Whether that unit is the scan's pixel. If it is not, the outline is scaled from `page_size` to the scan."""
    in_shares: bool = False
    """Whether the outline is in shares of the page's width and height, from 0 to 1."""
    from_bottom: bool = False
    """Whether y counts up from the page's bottom. The outline of a box is then its left, bottom, right and top."""
    frame: int | None = None
    """The page within a file that holds several, counted from 0."""
    turn: int = 0
    """By how many degrees the crop is turned clockwise, so that it reads upright: 0, 90, 180 or 270."""

    def pack(self) -> bytes:
        frame = -1 if self.frame is None else self.frame
        flags = self.in_pixels, self.in_shares, self.from_bottom
        head = _HEAD.pack(*(self.page_size or (0, 0)), frame, self.turn, *flags)
        return head + np.asarray(self.outline, np.float64).tobytes()

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        width, height, frame, turn, in_pixels, in_shares, from_bottom = _HEAD.unpack_from(data)
        outline = np.frombuffer(data, np.float64, offset=_HEAD.size).reshape(-1, 2)
        # Some programs write a size of 0 where they know none.
        page_size = (width, height) if 0 < width < np.inf and 0 < height < np.inf else None
        return cls(outline, page_size, in_pixels, in_shares, from_bottom, None if frame < 0 else frame, turn)


class PageLink(NamedTuple):
    """The page that a file of annotations means."""

    path: str
    """The scan's path within the source. If `is_missing`, it is the path at which the scan was expected."""
    is_missing: bool = False


def region_record(page: PageLink, number: int, origin: str, region: Region | None, **stated: Any) -> Record:
    """Return the record of a page's region `number`, counted from 1. It becomes a sample once it is cut.

    `stated` are fields of the sample, such as its `label`. A `reason` makes it a reject, which needs no `region`.
    """
    record = Record(Kind.REGION, page.path, f"{page.path}/{number:04d}", origin, **stated)
    record.data = region.pack() if region else None
    if page.is_missing:
        record.reason = record.reason or f"its page `{page.path}` is missing"
    return record
