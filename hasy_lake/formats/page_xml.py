"""PAGE XML of any year, as Transkribus, eScriptorium, Aletheia and OCR-D write it: a sample for each `TextLine`.

Few real files are valid by their schema, so only what is needed is looked at, and in any namespace.
"""

import math
import re
from collections.abc import Iterator
from typing import ClassVar, NamedTuple
from xml.etree.ElementTree import Element

from hasy_lake.formats.base import text_lines
from hasy_lake.formats.base.text_lines import TextLine, Transcription
from hasy_lake.formats.base.transcriptions import TranscriptionReader
from hasy_lake.imaging.gray import BadSample
from hasy_lake.imaging.regions import Outline

_CUSTOM_INDEX = re.compile(r"\breadingOrder\s*\{[^{}]*?\bindex:\s*(-?\d+)")
_CUSTOM_TYPE = re.compile(r"\bstructure\s*\{[^{}]*?\btype:([^;{}]*)")
_CUSTOM_ESCAPE = re.compile(r"\\u(00[2-7][0-9a-fA-F])")
"""Transkribus writes the spaces and the punctuation within a value of `custom` as `\\u0020` and so on."""


class _Placed(NamedTuple):
    """A line, with what it inherits from the regions around it."""

    rank: float
    """The place in the `ReadingOrder` of the line, or else of the innermost region around it that has one."""
    element: Element
    region_type: str | None


class PageXmlReader(TranscriptionReader):
    root: ClassVar[str] = "PcGts"
    labelled_by: ClassVar[str] = "each line's `TextEquiv`"

    def transcriptions(self, root: Element) -> Iterator[Transcription]:
        pages = root.findall("Page")
        if len(pages) != 1:
            raise BadSample(f"it has {len(pages)} `Page` elements, and PAGE allows only one")
        [page] = pages
        ranks: dict[str, int] = {}
        for order in page.findall("ReadingOrder"):
            for region_id in _references(order):
                ranks.setdefault(region_id, len(ranks))
        # The sort is stable, so what the reading order leaves out follows it in the order of the file.
        placed = sorted(_lines_within(page, ranks, math.inf, None), key=lambda line: line.rank)
        yield Transcription(
            scan=page.get("imageFilename"),
            size=text_lines.page_size(page.get("imageWidth"), page.get("imageHeight")),
            lines=[_line(line.element, line.region_type) for line in placed],
            texts_without_lines=[
                region.get("id", region.tag)
                for tag in ("TextRegion", "TableCell")
                for region in page.iter(tag)
                if region.find(".//TextLine") is None and _own_text(region).strip()
            ],
        )


def _references(group: Element) -> Iterator[str]:
    """Yield the ids that a group of the reading order names, in its order and through the groups within it."""
    if region_id := group.get("regionRef"):
        yield region_id
    for member in _in_order(list(group)):
        yield from _references(member)


def _lines_within(parent: Element, ranks: dict[str, int], rank: float, region_type: str | None) -> Iterator[_Placed]:
    """Yield the lines within an element, however deep its regions and table cells are nested."""
    for child in _in_order([child for child in parent if next(child.iter("TextLine"), None) is not None]):
        its_rank = ranks.get(child.get("id", ""), rank)
        if child.tag == "TextLine":
            yield _Placed(its_rank, child, region_type)
            yield from _lines_within(child, ranks, its_rank, region_type)
        else:
            yield from _lines_within(child, ranks, its_rank, _type_of(child) or region_type)


def _in_order(siblings: list[Element]) -> list[Element]:
    """Sort elements by their indexes, if they all have one."""
    indexes = list(map(_index, siblings))
    if math.inf in indexes:
        return siblings
    return [siblings[place] for place in sorted(range(len(siblings)), key=indexes.__getitem__)]


def _index(element: Element) -> float:
    """Return an element's `index`, or the one in Transkribus's `custom`, or infinity."""
    custom = _CUSTOM_INDEX.search(element.get("custom", ""))
    index = text_lines.numbers([element.get("index") or (custom[1] if custom else None)])
    return math.inf if index is None else float(index[0])


def _type_of(region: Element) -> str | None:
    """Return a region's type. The schema allows only a few, so both Transkribus and eScriptorium use `custom`."""
    custom = _CUSTOM_TYPE.search(region.get("custom", ""))
    stated = _CUSTOM_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), custom[1].strip()) if custom else None
    return stated or region.get("type") or ("table" if region.tag == "TableRegion" else None)


def _line(line: Element, region_type: str | None) -> TextLine:
    words = line.findall("Word")
    text = _own_text(line)
    if not text.strip():
        text = text_lines.joined([_word_text(word) for word in _in_order(words)])
    polygon = _points(line.find("Coords"))
    baseline = _points(line.find("Baseline"))
    box = text_lines.box_around(_points(word.find("Coords")) for word in words)
    # Two points are the corners of a box, unless they only repeat the baseline.
    if polygon is not None and len(polygon) == 2 and (baseline is None or baseline.tolist() != polygon.tolist()):
        corners = text_lines.box_around([polygon])
        box = box if corners is None else corners
    return TextLine(line.get("id"), text, region_type, polygon, box, baseline)


def _word_text(word: Element) -> str:
    return _own_text(word) or "".join(map(_own_text, word.findall("Glyph")))


def _own_text(element: Element) -> str:
    """Return the text of an element's `TextEquiv` with the lowest index, and never that of the elements within it."""
    main = min(element.findall("TextEquiv"), key=_index, default=None)
    if main is None:
        return ""
    texts = ("".join(text.itertext()) for tag in ("Unicode", "PlainText") for text in main.findall(tag))
    return next((text for text in texts if text.strip()), "")


def _points(element: Element | None) -> Outline | None:
    """Return the points of a `Coords` or a `Baseline`. Until 2013, each was an element of its own."""
    if element is None:
        return None
    elements = (f"{point.get('x')},{point.get('y')}" for point in element.findall("Point"))
    return text_lines.points(element.get("points") or " ".join(elements))


READER = PageXmlReader
