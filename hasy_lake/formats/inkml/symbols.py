"""The samples in an InkML file, and the size at which each is drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median, median_low
from xml.etree.ElementTree import Element

import numpy as np

from hasy_lake.formats.inkml.document import Document, annotation
from hasy_lake.imaging.gray import BadSample
from hasy_lake.imaging.strokes import HASY_SIZE, Drawing

LABEL_ANNOTATIONS = ("truth", "normalizedLabel", "label")
SMALLEST_LETTER = 0.35
"""As a share of the usual symbol in its file. It was chosen on CROHME's training set."""


@dataclass
class Symbol:
    label: str | None
    writer: str | None
    drawing: Drawing | None = None
    fault: str | None = None


def symbols_in(document: Document, labels: Sequence[str], writers: Sequence[str] = ()) -> list[Symbol]:
    """One for each labelled group that holds no other, or else one for the file."""
    root, writer = document.root, annotation(document.root, writers)

    def symbol(element: Element, writer: str | None) -> Symbol:
        try:
            return Symbol(annotation(element, labels), writer, document.drawing(element))
        except BadSample as error:
            return Symbol(annotation(element, labels), writer, fault=str(error))

    groups = list(_innermost(root, labels, writers, writer))
    found = [symbol(*group) for group in groups if annotation(group[0], labels)]
    if not found:
        found = [symbol(root, writer)]
    # A group with no label may be a store of traces that the others show. If it is not, it is a sample that lacks one.
    for group in (group for group in groups if not annotation(group[0], labels)):
        shown = len(document.shown)
        if (unlabelled := symbol(*group)).drawing and len(document.shown) > shown:
            found.append(unlabelled)
    _scale([each for each in found if each.drawing], document.is_rescaled)
    return found


def _innermost(
    parent: Element, labels: Sequence[str], writers: Sequence[str], writer: str | None
) -> Iterator[tuple[Element, str | None]]:
    """The groups that hold no labelled group, each with its writer."""
    for group in parent.findall("traceGroup"):
        own = annotation(group, writers) or writer
        if any(annotation(inner, labels) for inner in group.iterfind(".//traceGroup")):
            yield from _innermost(group, labels, writers, own)
        else:
            yield group, own


def _scale(symbols: list[Symbol], is_rescaled: bool) -> None:
    """Units differ from file to file, so only the other symbols of its file can tell a full stop from an `o`."""
    drawings = [symbol.drawing for symbol in symbols if symbol.drawing]
    extents = [drawing.extent for drawing in drawings]
    if len(extents) > 4:
        large = sorted(extents)[(len(extents) - 1) * 3 // 4]
        usual = median(extent for extent in extents if extent >= large / 4)
    elif len(extents) > 1:  # Among so few, the median may be a root's or a fraction bar's size.
        usual = median_low(extent for extent in extents if extent >= max(extents) / 10)
    else:  # Whole numbers are pixels, or finer.
        as_written = slice(1 if is_rescaled else 2)
        usual = 0 if any(np.any(drawing.points[:, as_written] % 1) for drawing in drawings) else HASY_SIZE
    for symbol, drawing, extent in zip(symbols, drawings, extents, strict=True):
        # Below a letter's size, it shrinks with the cube. So a comma is still seen, and a full stop is a dot.
        shrinking = min(SMALLEST_LETTER * usual / extent, 1000) if extent else 1
        symbol.drawing = replace(drawing, full_size=extent * max(shrinking, 1) ** 3 or 1)
