"""ALTO of any version, as eScriptorium, Transkribus and libraries' OCR write it: a sample for each `TextLine`."""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import ClassVar
from xml.etree.ElementTree import Element

import numpy as np

from hasy_lake.errors import LakeError
from hasy_lake.formats.base import text_lines
from hasy_lake.formats.base.text_lines import TextLine, Transcription
from hasy_lake.formats.base.transcriptions import TranscriptionReader
from hasy_lake.imaging.gray import BadSample
from hasy_lake.imaging.regions import Outline

_PIXELS = ("", "pixel", "pixels", "px")
"""The schema's default unit was once `mm10`, but the files that state none are in pixels, or else declare a size."""
_LENGTHS = ("mm10", "inch1200")


class AltoReader(TranscriptionReader):
    root: ClassVar[str] = "alto"
    labelled_by: ClassVar[str] = "each line's `String` elements"

    def transcriptions(self, root: Element) -> Iterator[Transcription]:
        unit = root.findtext("Description/MeasurementUnit", "").strip().lower()
        if unit not in (*_PIXELS, *_LENGTHS):
            raise BadSample(f"its unit is `{unit[:20]}`, and ALTO has only pixel, mm10 and inch1200")
        pages = list(root.iter("Page"))
        scan = root.findtext("Description/sourceImageInformation/fileName", "")
        if len(pages) > 1 and not scan.strip().lower().endswith((".tif", ".tiff")):
            cause = f"it describes {len(pages)} pages, and ALTO does not say which scan each is"
            raise LakeError(cause, "Export a file for each page, or leave this one out with `only`.")
        types = {tag.get("ID"): tag.get("LABEL") for tag in root.iterfind("Tags/*") if tag.tag != "NamedEntityTag"}
        ranks: dict[str | None, int] = {}
        for reference in root.iterfind("ReadingOrder//ElementRef"):
            for element_id in reference.get("REF", "").split():
                ranks.setdefault(element_id, len(ranks))
        marks_spaces = root.find(".//SP") is not None
        for frame, page in enumerate(pages or [root]):
            # The sort is stable, so what the reading order leaves out follows it in the order of the file.
            placed = sorted(_lines_within(page, ranks, types, math.inf, None), key=lambda line: line[0])
            yield Transcription(
                scan=scan,
                size=text_lines.page_size(page.get("WIDTH"), page.get("HEIGHT")),
                lines=[_line(line, region_type, marks_spaces) for _, line, region_type in placed],
                in_pixels=unit in _PIXELS,
                frame=frame if len(pages) > 1 else None,
            )


def _lines_within(
    parent: Element,
    ranks: dict[str | None, int],
    types: dict[str | None, str | None],
    rank: float,
    region_type: str | None,
) -> Iterator[tuple[float, Element, str | None]]:
    """Yield each line within an element, with its place in the reading order and the type of its innermost block."""
    for child in parent:
        its_rank = ranks.get(child.get("ID"), rank)
        if child.tag == "TextLine":
            yield its_rank, child, region_type
        elif len(child):
            tagged = next(filter(None, map(types.get, child.get("TAGREFS", "").split())), None)
            yield from _lines_within(child, ranks, types, its_rank, tagged or child.get("TYPE") or region_type)


def _line(line: Element, region_type: str | None, marks_spaces: bool) -> TextLine:
    shape = line.find("Shape/Polygon")
    polygon = None if shape is None else text_lines.points(shape.get("POINTS"))
    box = _box(line)
    if box is None:
        box = text_lines.box_around(map(_box, line.findall("String")))
    baseline = text_lines.points(line.get("BASELINE"))
    # Until version 4.2, a baseline was only its height on the page.
    if box is None and (level := text_lines.numbers(map(line.get, ("HPOS", "WIDTH", "BASELINE")))) is not None:
        left, width, y = level
        baseline = np.array([[left, y], [left + width, y]])
    return TextLine(line.get("ID"), _text(line, marks_spaces), region_type, polygon, box, baseline)


def _box(element: Element) -> Outline | None:
    values = text_lines.numbers(map(element.get, ("HPOS", "VPOS", "WIDTH", "HEIGHT")))
    if values is None or values[2:].min() <= 0:
        return None
    return np.stack([values[:2], values[:2] + values[2:]])


def _text(line: Element, marks_spaces: bool) -> str:
    """Return a line's text as it is written, and never the whole word that `SUBS_CONTENT` gives for a divided one.

    Where a file marks its spaces, two strings without an `SP` between them are parts of a word, or a word and its
    punctuation. Other files have a string for each word, and no `SP`.
    """
    strings = [string.get("CONTENT", "") for string in line.findall("String")]
    has_loose_punctuation = not all(any(map(str.isalnum, string)) for string in strings)
    is_spaced = line.find("SP") is not None or (marks_spaces and has_loose_punctuation)
    text = ""
    for tag, run in groupby(line, key=lambda child: child.tag):
        contents = [child.get("CONTENT", "") for child in run]
        if tag == "String":
            text += "".join(contents) if is_spaced else text_lines.joined(contents)
        elif tag == "SP":
            text += " " * len(contents)
        elif tag == "HYP":
            # Some programs write a character's code in place of the hyphen, and some end the last string with it too.
            hyphen = "-" if not contents[0] or contents[0].isdigit() else contents[0]
            text += "" if text.endswith(hyphen) else hyphen
    return text


READER = AltoReader
