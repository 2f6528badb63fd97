"""A page's text lines as PAGE and ALTO both state them, and the region that is cut for each."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeGuard

import cv2
import numpy as np

from hasy_lake.imaging import baselines
from hasy_lake.imaging.regions import Outline
from hasy_lake.records.regions import Region

_FARTHEST = 1e9
_PUNCTUATION_OF_POINTS = str.maketrans(",;()", "    ")
_UNSPACED_SCRIPT = re.compile("[\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
"""A character of Chinese or Japanese, which have no spaces between words and are often written downwards."""


@dataclass
class TextLine:
    """One line, with whichever of its polygon, its box and its baseline the file gives."""

    id: str | None
    text: str
    region_type: str | None
    polygon: Outline | None
    box: Outline | None
    baseline: Outline | None


@dataclass
class Transcription:
    """What one file says of its page."""

    scan: str | None
    """What the file calls the scan."""
    size: tuple[float, float] | None
    lines: list[TextLine]
    """The lines in reading order."""
    in_pixels: bool = True
    texts_without_lines: list[str] = field(default_factory=list)
    """The ids of the regions that have a text of their own, and no line."""
    frame: int | None = None
    """The page's place in its scan, counted from 0, if that holds several."""

    def regions(self) -> Iterator[Region | None]:
        """Yield the region of each line: its polygon, its box or a band around its baseline, or else None."""
        stated = [line.baseline for line in self.lines if _has_length(line.baseline)]
        spacing = None
        for line in self.lines:
            baseline = line.baseline if _has_length(line.baseline) else None
            outlines = line.polygon if _has_area(line.polygon) else None, line.box
            outline = next((each for each in outlines if each is not None and not _is_around(each, baseline)), None)
            if outline is None and baseline is not None:
                spacing = spacing or baselines.line_spacing(stated, self.size)
                outline = baselines.band(baseline, spacing)
            if outline is None:
                yield None
            else:
                yield Region(
                    outline, self.size, self.in_pixels, frame=self.frame, turn=_turn(line.text, outline, baseline)
                )


def numbers(texts: Iterable[str | None]) -> Outline | None:
    """Return texts as numbers, or None if one is missing or is no place on a page."""
    try:
        values = np.array([float(text or "") for text in texts])
    except ValueError:
        return None
    return values if (np.abs(values) < _FARTHEST).all() else None


def points(text: str | None) -> Outline | None:
    """Return the points in `1,2 3,4` or `1 2 3 4`, or None if the text has none or is something else."""
    values = numbers((text or "").translate(_PUNCTUATION_OF_POINTS).split())
    return None if values is None or not len(values) or len(values) % 2 else values.reshape(-1, 2)


def page_size(width: str | None, height: str | None) -> tuple[float, float] | None:
    """Return the declared size of a page. Some programs write 0 where they know none."""
    size = numbers([width, height])
    return None if size is None or size.min() <= 0 else (float(size[0]), float(size[1]))


def box_around(outlines: Iterable[Outline | None]) -> Outline | None:
    """Return the box around all the points of some outlines, or None if it is empty."""
    stated = [outline for outline in outlines if outline is not None]
    if not stated:
        return None
    corners = np.concatenate(stated)
    box = np.stack([corners.min(axis=0), corners.max(axis=0)])
    return box if (box[1] > box[0]).all() else None


def joined(words: Sequence[str]) -> str:
    """Join the words of a line whose file does not mark the spaces between them."""
    parts: list[str] = []
    for word in filter(None, words):
        if parts and _needs_space(parts[-1][-1], word[0]):
            parts.append(" ")
        parts.append(word)
    return "".join(parts)


def _needs_space(before: str, after: str) -> bool:
    return not (before.isspace() or after.isspace() or all(map(_UNSPACED_SCRIPT.match, (before, after))))


def _has_length(baseline: Outline | None) -> TypeGuard[Outline]:
    return baseline is not None and bool(np.abs(baseline[0] - baseline[-1]).max() > 1e-6)


def _has_area(polygon: Outline | None) -> bool:
    return polygon is not None and len(polygon) > 2 and cv2.contourArea(cv2.convexHull(polygon.astype(np.float32))) > 0


def _is_around(outline: Outline, baseline: Outline | None) -> bool:
    """Return whether an outline only bounds its baseline, as eScriptorium writes it for a line that has no mask."""
    if baseline is None:
        return False
    return all(np.abs(end(outline, axis=0) - end(baseline, axis=0)).max() <= 1 for end in (np.min, np.max))


def _turn(text: str, outline: Outline, baseline: Outline | None) -> int:
    """Return by how many degrees a line's crop is turned clockwise. A column is laid down with its top on the left."""
    if baseline is not None:
        runs_leftwards = baseline[-1, 0] < baseline[0, 0]
        return baselines.turn_upright(baseline, outline, runs_leftwards and _is_right_to_left(text))
    width, height = np.ptp(outline, axis=0)
    return 270 if height > 1.5 * width and len(_UNSPACED_SCRIPT.findall(text)) > 1 else 0


def _is_right_to_left(text: str) -> bool:
    """Return whether a text may be in a script that is written leftwards. One of digits alone may."""
    kinds = set(map(unicodedata.bidirectional, text))
    return "L" not in kinds or not kinds.isdisjoint(("R", "AL"))
