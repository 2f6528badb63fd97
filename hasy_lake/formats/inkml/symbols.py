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
"""The extent of the smallest letter, as a share of the usual symbol in its file.

The value was chosen on CROHME's training set.
"""


@dataclass
class Symbol:
    """One sample of a file, with either its drawing or the reason why it has none."""

    label: str | None
    writer: str | None
    drawing: Drawing | None = None
    fault: str | None = None


def symbols_in(document: Document, labels: Sequence[str], writers: Sequence[str] = ()) -> list[Symbol]:
    """Return a symbol for each labelled group that holds no other, or else one symbol for the whole file.

    `labels` and `writers` are the types of annotation that may hold the label and the writer.
    """
    file_writer = annotation(document.root, writers)

    def symbol_of(element: Element, writer: str | None) -> Symbol:
        try:
            return Symbol(annotation(element, labels), writer, document.drawing(element))
        except BadSample as error:
            return Symbol(annotation(element, labels), writer, fault=str(error))

    groups = list(_innermost_groups(document.root, labels, writers, file_writer))
    symbols = [symbol_of(group, writer) for group, writer in groups if annotation(group, labels)]
    if not symbols:
        symbols = [symbol_of(document.root, file_writer)]
    # A group with no label may be a store of traces that the others show. If it is not, it is a sample that lacks one.
    for group, writer in groups:
        if annotation(group, labels):
            continue
        shown_before = len(document.shown)
        unlabelled = symbol_of(group, writer)
        if unlabelled.drawing and len(document.shown) > shown_before:
            symbols.append(unlabelled)
    _set_full_sizes([symbol for symbol in symbols if symbol.drawing], document.is_rescaled)
    return symbols


def whole_file(document: Document, writers: Sequence[str]) -> Symbol:
    """Return all the ink of a file as one symbol without a label, whatever groups it has."""
    symbol = Symbol(None, annotation(document.root, writers), document.drawing(document.root))
    _set_full_sizes([symbol], document.is_rescaled)
    return symbol


def whole_expression(document: Document, labels: Sequence[str], writers: Sequence[str]) -> Symbol:
    """Return all the ink of a file, with the file's own annotation and never that of a group."""
    root = ink = document.root
    # Views add ink only if they show what is defined apart. Otherwise a faulty one must not cost the expression.
    if root.find("definitions//trace") is None:
        ink = Element("traceGroup")
        ink.extend(root.iter("trace"))
    return Symbol(annotation(root, labels), annotation(root, writers), document.drawing(ink))


def _innermost_groups(
    parent: Element, labels: Sequence[str], writers: Sequence[str], writer: str | None
) -> Iterator[tuple[Element, str | None]]:
    """Yield the groups that hold no labelled group, each with its writer."""
    for group in parent.findall("traceGroup"):
        group_writer = annotation(group, writers) or writer
        if any(annotation(inner, labels) for inner in group.iterfind(".//traceGroup")):
            yield from _innermost_groups(group, labels, writers, group_writer)
        else:
            yield group, group_writer


def _set_full_sizes(symbols: list[Symbol], is_rescaled: bool) -> None:
    """Give each drawing the `full_size` at which a letter fills its image, and a smaller mark does not.

    Units differ from file to file, so only the other symbols of its file can tell a full stop from an `o`.
    """
    drawings = [symbol.drawing for symbol in symbols if symbol.drawing]
    extents = [drawing.extent for drawing in drawings]
    usual = _usual_extent(drawings, extents, is_rescaled)
    for symbol, drawing, extent in zip(symbols, drawings, extents, strict=True):
        # Below a letter's size, a symbol shrinks with the cube. So a comma is still seen, and a full stop is a dot.
        shrinking = min(SMALLEST_LETTER * usual / extent, 1000) if extent else 1
        full_size = extent * max(shrinking, 1) ** 3
        symbol.drawing = replace(drawing, full_size=full_size or 1)


def _usual_extent(drawings: list[Drawing], extents: list[float], is_rescaled: bool) -> float:
    """Return the extent of an ordinary symbol in a file, or 0 if the file does not tell.

    It is a median without the dots and other marks that are far smaller than the large symbols. `is_rescaled` says that
    the document converted some coordinates, and then only X is looked at for fractions.
    """
    if len(extents) > 4:
        upper_quartile = sorted(extents)[(len(extents) - 1) * 3 // 4]
        return median(extent for extent in extents if extent >= upper_quartile / 4)
    if len(extents) > 1:  # Among so few, the median may be a root's or a fraction bar's size.
        return median_low(extent for extent in extents if extent >= max(extents) / 10)
    # A lone symbol has only its coordinates to go by. Whole numbers are pixels or finer, so HASY's size serves.
    axes_as_written = slice(1 if is_rescaled else 2)
    has_fractions = any(np.any(drawing.points[:, axes_as_written] % 1) for drawing in drawings)
    return 0 if has_fractions else HASY_SIZE
