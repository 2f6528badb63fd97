"""Finding the writing in a photo, a scan or a drawing, whatever the ink, the light and the paper."""

from dataclasses import dataclass

import cv2
import numpy as np

from hasy_lake.imaging.framing.pieces import Box, Mask, Pieces, box_gaps, box_of, stroke_width, within
from hasy_lake.imaging.framing.ruling import without_ruling
from hasy_lake.imaging.gray import Pixels
from hasy_lake.imaging.paper import Array, absorbed, closed, sheet_outline, square
from hasy_lake.params import Ink

FAINTEST_INK = 16
"""The least contrast that counts as ink, and not as the grain of blank paper."""
_WORKING_SIDE = 1400
"""A larger image is reduced to this many pixels along its longer side."""
_GLANCE_SIDE = 256
"""What concerns the whole picture, such as its ink and its light, is judged on a copy with this longer side."""
_MOST_PIECES = 2000


@dataclass(frozen=True)
class Writing:
    """The writing in an image, without its paper."""

    light: Pixels
    """The writing at full contrast, light on black. It is all black if the image is blank."""
    ink: Ink
    """The ink that it had in the image."""
    scale: float
    """The factor from the image's pixels to those of `light`."""
    origin: tuple[float, float] = (0, 0)
    """The place in the image of the top left corner of `light`."""

    def in_image(self, box: Box) -> Box:
        """Return where a box in `light` lies in the image."""
        left, top, right, bottom = np.rint(np.divide(box, self.scale) + np.tile(self.origin, 2)).astype(int).tolist()
        return left, top, right, bottom


def find_writing(image: Pixels, ink: Ink | None = None) -> Writing:
    """Return the writing in a gray image, without shadows, ruling, specks and the table around the paper.

    Unless `ink` says whether the strokes are dark or light, that is found too.
    """
    working = _reduced(image, _WORKING_SIDE)
    glance = _reduced(working, _GLANCE_SIDE)
    ink = ink or ink_of(glance)
    if ink == "light":
        working, glance = ~working, ~glance
    reach = max(3 * _widest_stroke(glance), max(glance.shape) / 16) / max(glance.shape)
    return Writing(_dark_writing(working, reach), ink, max(working.shape) / max(image.shape))


def _dark_writing(image: Pixels, reach: float) -> Pixels:
    """Return the writing of an image with dark ink, as light on black.

    In most pictures, what reaches in from the edges is a table, a finger, a neighbour or a printed line. In a tight
    crop it is the writing itself. So a picture with anything at its edges is read both ways.
    """
    inner, is_ruled = _amid_surroundings(image, reach)
    inked = inner > 127
    is_clear = _sides_reached(inked, 0.01) == 0 and max(within(inked, box_of(inked)).shape) > 4 * stroke_width(inked)
    if is_clear and (is_ruled or np.ptp(_rim(image)) < FAINTEST_INK):
        return inner
    darkness, grain = _darkness(image, reach, continues=False)
    whole = _strokes(darkness, float(grain.min()))
    pieces = Pieces.of(whole > 127)
    is_scrap = pieces.areas[pieces.sums(inked) > 0].sum() > 1.2 * np.count_nonzero(inked)
    is_tight = _sides_reached(whole > 127, 0.06) >= 3 and (is_scrap or not is_clear)
    return whole if is_tight or not inked.any() else inner


def _rim(image: Pixels) -> Pixels:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _reduced(image: Array, side: int) -> Array:
    """Return an image with at most `side` pixels along its longer side."""
    scale = side / max(image.shape)
    if scale >= 1:
        return np.ascontiguousarray(image)
    size = [max(1, round(length * scale)) for length in image.shape[::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _evidence_by_width(image: Pixels) -> dict[int, float]:
    """Return, for each of several widths, how much of the image's sharp edges belongs to narrower dark marks.

    The edge of a shadow is not sharp, and a table is not narrow, so neither counts.
    """
    sharpness = np.square(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, square(3)), dtype=np.float32)
    widths = [width for width in (3, 5, 7, 11, 17, 25, 37, 55, 83) if width <= max(5, max(image.shape) / 2.5)]
    return {width: float((sharpness * (closed(image, width, continues=True) - image)).sum()) for width in widths}


def ink_of(image: Pixels) -> Ink:
    """Return whether the strokes are dark or light. They are narrower than the paper between them, and cover less."""
    dark, light = (
        sum(evidence / width for width, evidence in _evidence_by_width(each).items()) for each in (image, ~image)
    )
    middle = (int(image.min()) + int(image.max())) / 2
    for paper, weight in ((image, 1.4), (_rim(image), 2)):
        dark *= weight if np.median(paper) >= middle else 1 / weight
    return "dark" if dark >= light else "light"


def _widest_stroke(image: Pixels) -> int:
    """Return a width, in pixels, that few of the dark strokes exceed."""
    evidence = _evidence_by_width(image)
    return next(width for width in evidence if evidence[width] >= 0.75 * max(evidence.values()))


def _darkness(image: Pixels, reach: float, continues: bool) -> tuple[Array, Array]:
    """Return how much darker each pixel is than the paper near it, and the darkness that the grain there stays under.

    Whatever is wider than `reach`, as a share of the image's longer side, is taken for paper.
    """
    smooth = cv2.GaussianBlur(image, (0, 0), 0.8) if max(image.shape) > _GLANCE_SIDE else image
    paper = closed(smooth, reach * max(image.shape), continues)
    darkness = absorbed(smooth, paper) * (paper > 0)
    # The paper's estimate follows the brightest grains, so bare paper seems darker the rougher it is.
    stride = max(1, max(image.shape) // 128)
    samples = np.ascontiguousarray(darkness[::stride, ::stride])
    usual = np.percentile(samples, 35).astype(np.uint8)
    local = np.full_like(samples, usual)
    if stride > 1:
        # Thick strokes that lie close together cover most of their surroundings, and would pass for rough paper.
        without_ink = np.where(samples > samples.max() / 2, usual, samples)
        local = cv2.dilate(cv2.medianBlur(without_ink, 21), square(5))
        is_dim = paper[::stride, ::stride] < 0.7 * np.percentile(paper[::stride, ::stride], 90)
        if is_dim.mean() > 0.01:  # A table has its grain right up to the paper's edge.
            local = np.maximum(local, cv2.dilate(is_dim.view(np.uint8), square(3)) * (1.5 * np.median(samples[is_dim])))
    grain = np.maximum(3 * np.maximum(local, usual).astype(np.float32) - usual, FAINTEST_INK * 0.75)
    return cv2.subtract(darkness, np.full_like(darkness, usual)), cv2.resize(grain, image.shape[::-1])


def _amid_surroundings(image: Pixels, reach: float) -> tuple[Pixels, bool]:
    """Return the writing of a picture that shows more than the writing, and whether its paper is ruled."""
    if max(image.shape) < 48:
        return np.zeros_like(image), False
    darkness, grain = _darkness(image, reach, continues=True)
    on_paper = _sheet(image, reach)
    is_edge = _edge_of(on_paper)
    least_grain = float(grain.min())
    darkness = darkness * (on_paper & (darkness > np.where(grain > 1.5 * least_grain, grain, 0)))
    unruled = without_ruling(darkness, darkness > least_grain, on_paper)
    return _strokes(_without_intruders(unruled, least_grain, is_edge), least_grain), unruled is not darkness


def _sides_reached(inked: Mask, margin: float) -> int:
    """Return how many of the picture's sides the ink reaches, to within `margin` as a share of the shorter side."""
    left, top, right, bottom = box_of(inked)
    gaps = np.array([left, top, inked.shape[1] - right, inked.shape[0] - bottom])
    return int(np.count_nonzero(gaps <= 1 + margin * min(inked.shape)))


def _sheet(image: Pixels, reach: float) -> Mask:
    """Return a mask of the sheet of paper, which is the whole picture unless a darker table lies around it."""
    glance = _reduced(image, _GLANCE_SIDE)
    outline = sheet_outline(closed(glance, reach * max(glance.shape), continues=True))
    if outline is None:
        return np.ones(image.shape, bool)
    sheet = cv2.erode(cv2.fillConvexPoly(np.zeros_like(glance), outline, (1,)), square(5))
    return cv2.resize(sheet, image.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0


def _edge_of(on_paper: Mask) -> Mask:
    """Return a mask of the pixels that are off the paper, or at the edge of the paper or of the picture."""
    rim = square(2 + max(on_paper.shape) / 100)
    return cv2.erode(on_paper.view(np.uint8), rim, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)) == 0


def _without_intruders(darkness: Array, grain: float, is_edge: Mask) -> Array:
    """Return `darkness` without what reaches in from the edges, unless that has the writing's size and pen."""
    pieces = Pieces.of(darkness > max(grain, 0.25 * darkness.max()))
    touches = pieces.sums(is_edge) > 0
    if not touches.any():
        return darkness
    # Sharp edges count, so that a broad, soft shadow does not outweigh a pencil.
    weights = pieces.sums(np.square(cv2.morphologyEx(darkness, cv2.MORPH_GRADIENT, square(3)), dtype=np.float32))
    main = np.where(touches, weights / 5, weights).argmax()
    outlines = pieces.sums(cv2.erode((pieces.numbers > 0).view(np.uint8), square(3)) == 0)
    pens, grays = pieces.areas / outlines.clip(1), pieces.sums(darkness) / pieces.areas
    is_alike = np.ones(len(pieces), bool)
    for values, factor in ((pieces.extents, 2.2), (pens, 2), (grays, 1.5)):
        is_alike &= (values < factor * values[main]) & (values > values[main] / factor)
    return darkness * (cv2.dilate(pieces.mask(touches & ~is_alike).view(np.uint8), square(5)) == 0)


def _strokes(darkness: Array, grain: float) -> Pixels:
    """Return the strokes in an image of darkness at full contrast, without specks and whatever is much fainter."""
    level = _ink_level(darkness, grain)
    if level < FAINTEST_INK:
        return np.zeros_like(darkness)
    # Pencil and chalk leave holes in a stroke, and breaks along it.
    low = max(min(grain, 0.5 * level), 0.25 * level)
    pen = stroke_width(np.pad(darkness > low, 1))
    pieces = Pieces.of(cv2.morphologyEx((darkness > low).view(np.uint8), cv2.MORPH_CLOSE, square(pen / 2)) > 0)
    is_kept = pieces.mask(_is_writing(pieces, darkness > 0.55 * level, pen))
    table = np.interp(np.arange(256), [0.6 * low, max(0.7 * level, 1.4 * low)], [0, 255]).astype(np.uint8)
    return table[darkness] * (cv2.dilate(is_kept.view(np.uint8), square(3)) > 0)


def _ink_level(darkness: Array, grain: float) -> float:
    """Return how dark the middle of a stroke is, in the piece that stands out the most, or 0 if there is none."""
    pieces = Pieces.of(darkness > max(grain, 0.3 * darkness.max()))
    if not len(pieces):
        return 0
    strongest = pieces.sums(np.square(darkness, dtype=np.float32)).argmax()
    return float(np.percentile(darkness[pieces.numbers == strongest + 1], 85))


def _is_writing(pieces: Pieces, is_dark: Mask, pen: float) -> Mask:
    """Return whether each piece is writing: a stroke, a dot near the strokes, or a fragment right beside them."""
    dark_areas = pieces.sums(is_dark)
    if not dark_areas.any():
        return dark_areas > 0
    is_candidate = np.argsort(np.argsort(-pieces.areas, kind="stable")) < _MOST_PIECES
    largest = dark_areas.argmax()
    size = pieces.extents[largest]
    is_writing = is_candidate & (dark_areas > 0.12 * dark_areas[largest]) & (pieces.extents > 0.25 * size)

    def gaps_to_writing() -> Array:
        gaps = np.full(len(pieces), np.inf)
        gaps[is_candidate] = box_gaps(pieces.boxes[is_candidate], pieces.boxes[is_writing]).max(axis=2).min(axis=1)
        return gaps

    # If specks lie all over the paper, then a dot has to be larger than they are.
    is_far = gaps_to_writing() > 0.7 * size
    dust = dark_areas[is_far & (dark_areas > 0)]
    least_dot = max(0.35 * pen**2, 1.3 * np.percentile(dust, 90) if len(dust) >= 3 else 0)
    is_writing |= ~is_far & (dark_areas > least_dot)
    is_fragment = pieces.areas > least_dot
    for _ in range(3):  # A faint stroke may break into a chain of fragments.
        is_writing |= is_fragment & (gaps_to_writing() < min(2.5 * pen, 0.15 * size))
    return is_writing
