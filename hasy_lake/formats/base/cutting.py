"""Cutting regions from their pages, in the task where both have met. Each page is decoded once, and one at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import attrgetter
from typing import Literal, NamedTuple, cast

import numpy as np
from PIL import Image

from hasy_lake.errors import LakeError
from hasy_lake.imaging import regions
from hasy_lake.imaging.gray import BadSample, Pixels
from hasy_lake.imaging.regions import Box, Drawn, Outline
from hasy_lake.imaging.scans import Scan, ScanFile, oriented
from hasy_lake.params import Ink
from hasy_lake.records.crops import put_crop
from hasy_lake.records.record import NO_REGIONS, Kind, Record, ignored, observation
from hasy_lake.records.regions import Region

_SHAPE_TOLERANCE = 0.01
"""Two sizes have the same shape if the ratios of their sides differ by less than this share."""
MOST_CUT = 200_000_000
"""The most pixels in all the regions of one page, since a task holds them all. A huge page may give twice its own."""
_EXIF_FIX = "set `exif` to `turn-page`, `turn-crops` or `ignore`"
_AS_STATED = "`rescale: false`"


Exif = Literal["turn-page", "turn-crops", "ignore"]


class Cutting(NamedTuple):
    """How a source's pages are cut. Each field is the reader's of the same name."""

    ink: Ink
    max_value: float | None
    exif: Exif | None
    rescale: bool | None
    least_on_page: float
    in_colour: bool
    twice_fix: str
    guesses_scale: bool = False


def cut_pages(records: Iterable[Record], how: Cutting, draw: bool = False) -> Iterator[Record]:
    """Yield the records, with a sample or a reject in place of each region. The pages themselves are used up.

    With `draw`, also yield a picture of each page with its regions.
    """
    pages: dict[str, Record] = {}
    on_pages: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        if record.kind == Kind.REGION:
            on_pages[record.key].append(record)
        elif record.kind != Kind.PAGE:
            yield record
        elif (other := pages.setdefault(record.key, record)) is not record:
            first, second = sorted([other.origin, record.origin])
            fix = "Keep one copy: an archive or what was unpacked from it, not both."
            raise LakeError(f"it is there twice; the other is {first}", fix, second)
    for path in sorted(pages.keys() | on_pages.keys()):
        page = pages.get(path)
        if path in on_pages:
            yield from _cut_file(page, on_pages[path], how, draw)
        elif page:
            yield ignored(page.origin, NO_REGIONS)
        if page:
            page.data = None  # The caller may still hold the record.


def _cut_file(page: Record | None, samples: list[Record], how: Cutting, draw: bool) -> Iterator[Record]:
    """Turn the regions of one file's pages into samples, and yield them."""
    _refuse_second_description(samples, how.twice_fix)
    by_frame: defaultdict[int | None, list[tuple[Record, Region]]] = defaultdict(list)
    for sample in samples:
        if sample.data:
            region = Region.unpack(sample.data)
            by_frame[region.frame].append((sample, region))
        else:
            sample.reason = sample.reason or "it has no outline"
        sample.kind, sample.page, sample.key, sample.data = Kind.SAMPLE, sample.key, sample.name, None
        sample.split = sample.split or (page.split if page else None)

    file = None
    for frame, placed in by_frame.items():
        try:
            if page is None or page.reason:
                raise BadSample(page.reason if page else "it is missing")
            file = file or ScanFile(page.data or b"")
            number = _page_number(file, frame)
            scan = file.decode(number, how.ink, how.max_value, in_colour=False)
            # A JPEG's gray is its own luma, which differs a little from the gray of its colours. So those come apart.
            colour = ScanFile(page.data or b"").decode(number, how.ink, how.max_value) if how.in_colour else None
        except BadSample as error:
            for sample, _ in placed:
                sample.reason = sample.reason or f"its page `{sample.page}` cannot be used: {error}"
            continue
        name = page.name if frame is None or file.page_count == 1 else f"{page.name}/p{frame + 1}"
        for sample, _ in placed:
            sample.page = name
        image, drawn = _cut_page(scan, colour, placed, how)
        if note := _guessed_scale(placed[0][1], image.size, how):
            yield observation("rescaled", f"{name}, where {note}")
        if draw:
            yield Record(Kind.PICTURE, name, name, page.origin, data=regions.draw(image, drawn))
    yield from samples


def _refuse_second_description(samples: list[Record], fix: str) -> None:
    """Fail the source if two regions have the same number on their page, since each would be cut twice."""
    samples.sort(key=attrgetter("name", "origin"))
    for earlier, later in pairwise(samples):
        if earlier.name == later.name:
            cause = f"its page `{later.key}` is described twice; the other is {earlier.origin}"
            raise LakeError(cause, fix, later.origin)


def _page_number(file: ScanFile, frame: int | None) -> int:
    """Return which of a file's pages is meant. Without a `frame`, the file has to have only one."""
    if frame is not None:
        if frame >= file.page_count:
            raise BadSample(f"there is no page {frame + 1}, since the file has {file.page_count}")
        return frame
    numbers = [number for number in range(file.page_count) if not file.is_thumbnail(number)]
    if len(numbers) != 1:
        raise BadSample("the file holds several pages, and the annotations do not say which they are about")
    return numbers[0]


def _cut_page(
    scan: Scan, colour: Scan | None, placed: list[tuple[Record, Region]], how: Cutting
) -> tuple[Image.Image, list[Drawn]]:
    """Give each sample its image and its box, or a reason. Return the page as it was cut, and the regions on it."""
    is_stored = how.exif in ("turn-crops", "ignore")
    image, *in_colour = (each.as_stored() if is_stored else each.image for each in (scan, colour) if each)
    orientation = scan.orientation if how.exif == "turn-crops" else 1
    outlines = [_place(sample, region, image.size, scan.orientation, how) for sample, region in placed]
    boxes = [sample.box for sample, _ in placed if sample.box]
    area = sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)
    limit = max(MOST_CUT, 2 * image.width * image.height)
    drawn = []
    for (sample, region), outline in zip(placed, outlines, strict=True):
        try:
            if sample.box:
                if area > limit:
                    raise BadSample(f"the regions of its page are together past the limit of {limit:,} pixels")
                crops = [regions.cut(page, outline, cast(Box, sample.box)) for page in (image, *in_colour)]
                gray, *original = (_upright(crop, region.turn, orientation) for crop in crops)
                put_crop(sample, gray, regions.encode(original[0]) if original else None)
        except BadSample as error:
            sample.reason, sample.box = str(error), None
        caption = sample.label or ("" if sample.reading_order is None else str(sample.reading_order + 1))
        drawn.append(Drawn(outline, caption, is_rejected=bool(sample.reason)))
    return image, drawn


def _place(sample: Record, region: Region, size: tuple[int, int], orientation: int, how: Cutting) -> Outline:
    """Give a sample its box on a page of `size`, or a reason. Return its outline there, as far as that is known."""
    outline = np.asarray(region.outline)
    try:
        outline = _in_pixels(region, size, orientation, how)
        if not sample.reason:
            sample.box = regions.bounds(outline, size, how.least_on_page)
    except BadSample as error:
        scaled = f". It was scaled, which {_AS_STATED} turns off" if _guessed_scale(region, size, how) else ""
        sample.reason = sample.reason or f"{error}{scaled}"
    return outline


def _upright(crop: Pixels, turn: int, orientation: int) -> Pixels:
    """Return a crop turned clockwise by `turn` degrees. If there is no such turn, it takes the EXIF `orientation`."""
    if turn:
        return np.ascontiguousarray(np.rot90(crop, -turn // 90))
    return crop if orientation == 1 else np.asarray(oriented(Image.fromarray(crop), orientation))


def _in_pixels(region: Region, size: tuple[int, int], orientation: int, how: Cutting) -> Outline:
    """Return a region's outline in the pixels of a page of `size`. Refuse a page that is not the declared one."""
    outline = np.asarray(region.outline)
    declared = region.page_size
    if orientation != 1 and not how.exif:
        # A quarter turn swaps the sides, so the declared shape shows which way up the page was. No other turn shows.
        shows_turn = orientation >= 5 and declared and not _same_shape(declared, size[::-1])
        if not shows_turn:
            raise BadSample(f"its page is turned by EXIF, and the annotations may be of the unturned page: {_EXIF_FIX}")
    if region.in_shares:
        outline = outline * size
    elif declared is None and not region.in_pixels:
        raise BadSample("its outline is not in pixels, and no size of the page is declared")
    elif declared and (not region.in_pixels or (how.rescale is not False and _differ(declared, size))):
        sizes = _sizes(declared, size)
        if not _same_shape(declared, size):
            sizes += ", so it has been turned" if _same_shape(declared, size[::-1]) else ""
            raise BadSample(f"{sizes}. If only that size is wrong, set {_AS_STATED}" if region.in_pixels else sizes)
        if region.in_pixels and not (how.rescale or how.guesses_scale):
            raise BadSample(f"{sizes}: if it is the same scan in another size, set `rescale: true`")
        outline = outline * np.divide(size, declared)
    if region.from_bottom:
        outline = np.stack([outline[:, 0], size[1] - outline[:, 1]], axis=1)
        if len(outline) == 2:
            outline[:, 1] = outline[::-1, 1].copy()
    return outline


def _guessed_scale(region: Region, size: tuple[int, int], how: Cutting) -> str | None:
    """Describe the two sizes of a page, if a region is scaled between them though no setting asks for that."""
    declared = region.page_size
    may_guess = how.guesses_scale and how.rescale is None and region.in_pixels
    if may_guess and declared and _differ(declared, size) and _same_shape(declared, size):
        return _sizes(declared, size)
    return None


def _sizes(declared: tuple[float, float], size: tuple[int, int]) -> str:
    return "its page is {} x {}, but is declared as {:g} x {:g}".format(*size, *declared)


def _differ(declared: tuple[float, float], size: tuple[int, int]) -> bool:
    """Return whether two sizes are further apart than rounding puts them."""
    return max(abs(declared[0] - size[0]), abs(declared[1] - size[1])) > 1


def _same_shape(declared: tuple[float, float], size: tuple[int, int]) -> bool:
    return abs(declared[0] * size[1] / (declared[1] * size[0]) - 1) < _SHAPE_TOLERANCE
