"""An InkML file as a tree: its contexts, its groups, and the views by which one part refers to another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO, TypeAlias
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from hasy_lake.formats.inkml.mappings import moves_ink
from hasy_lake.formats.inkml.traces import Channels, touching
from hasy_lake.formats.inkml.units import Step, with_resolutions
from hasy_lake.imaging.gray import BadSample
from hasy_lake.imaging.strokes import Drawing, Points
from hasy_lake.labels.spelling import label_of

MAX_BYTES = 16 << 20
MAX_DEPTH = 50
MAX_REFERENCES = 100_000
MAX_POINTS_SHOWN = 5_000_000
"""Views can show one trace any number of times, so a small file could stand for any amount of ink."""

INK = ("trace", "traceGroup", "traceView")
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"

Ink: TypeAlias = "tuple[Element, Points] | list[Ink]"
"""A trace with the points that are meant of it, or a group."""


class Document:
    def __init__(self, stream: IO[bytes]) -> None:
        if len(data := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise BadSample(f"the file is past the limit of {MAX_BYTES >> 20} MiB")
        try:
            self.root: Element = ElementTree.fromstring(data)
        except DefusedXmlException:
            raise BadSample("it declares XML entities, which are never expanded") from None
        except (ParseError, ValueError, LookupError) as error:
            raise BadSample(f"it is not well-formed XML ({error})" if data else "the file is empty") from None
        self.data = data
        self.shown: set[Element] = set()
        """The traces that have been in a drawing."""
        self.is_rescaled = False
        """Whether some points were brought to the unit of X, so that whole numbers may have become fractions."""
        self._units: dict[str, float] = {}
        self._has_mapping = False
        self._by_id: dict[str, list[Element]] = {}
        self._channels: dict[Element, Channels] = {}
        self._points: dict[Element, Points] = {}
        self._references = self._points_shown = 0
        self._index(self.root, 0)
        if self.root.tag != "ink":
            raise BadSample(f"it is not InkML: its root is `{self.root.tag[:40]}`")
        if self._has_mapping and moves_ink(self.root, lambda reference: self._find(reference, ["mapping"])):
            raise BadSample("it maps X or Y to other coordinates, and a `mapping` is not applied")
        self._place(self.root, Channels())

    def drawing(self, element: Element) -> Drawing:
        """All the ink of a group, or of the whole file."""
        strokes: list[Points] = []
        last, drawn = None, set()
        for trace, points in _traces(self._ink(element, 0)):
            self.shown.add(trace)
            self._points_shown += len(points)
            if self._points_shown > MAX_POINTS_SHOWN:
                raise BadSample(f"its file shows more than {MAX_POINTS_SHOWN:,} points")
            # A whole file has its traces, and may have views of them too.
            if trace.get("type") != "penUp" and (part := (trace, points.tobytes())) not in drawn:
                drawn.add(part)
                goes_on = last is not None and trace.get("priorRef", "").lstrip("#") == _id(last)
                last = None
                for start, end in touching(points):
                    run = points[start:end, :3]
                    strokes.append(Drawing.of([strokes.pop(), run]).points if goes_on and not start else run)
                    last = trace if end == len(points) else None
        if not (drawing := Drawing.of(strokes)).lengths:
            raise BadSample("it has no trace")
        return drawing

    def _index(self, element: Element, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise BadSample(f"its elements are nested more than {MAX_DEPTH} deep")
        element.tag = element.tag.rpartition("}")[2]
        self._has_mapping |= element.tag == "mapping"
        if (name := _id(element)) is not None:
            self._by_id.setdefault(name, []).append(element)
        for child in element if element.tag != "annotationXML" else ():
            self._index(child, depth + 1)

    def _place(self, parent: Element, channels: Channels) -> None:
        """Give each trace its channels: those of the context that it names, or else the last that came before it."""
        for element in parent:
            if element.tag in ("traceFormat", "context") and parent is self.root:
                channels = self._context(element, channels, 0)
            elif element.tag == "trace":
                self._channels[element] = self._context(element, channels, 0)
            elif element.tag in ("traceGroup", "definitions"):
                self._place(element, self._context(element, channels, 0) if element.tag in INK else channels)

    def _context(self, element: Element, channels: Channels, depth: int) -> Channels:
        if depth > MAX_DEPTH:
            raise BadSample("its contexts refer to each other in a circle")
        if element.tag == "traceFormat":
            return _channels_of(element)
        source = element if element.tag == "inkSource" else None
        for tag in ("context", "inkSource", "traceFormat"):  # Each overrides what it inherits from the one before.
            inner, name = element.find(tag) if element.tag not in INK else None, element.get(f"{tag}Ref")
            if name in ("#DefaultContext", "#DefaultTraceFormat"):
                channels = Channels()
            elif inner is not None or name:
                inner = self._find(name or "", [tag]) if inner is None else inner
                channels = self._context(inner, channels, depth + 1)
                source = inner if tag == "inkSource" else source
        return channels if source is None else replace(channels, steps=with_resolutions(channels.declared, source))

    def _find(self, reference: str, tags: Sequence[str]) -> Element:
        found = [element for element in self._by_id.get(reference.removeprefix("#"), ()) if element.tag in tags]
        # CROHME numbers its traces and its groups apart, so a trace comes before a group of the same name.
        found = [element for element in found if element.tag == tags[0]] or found
        if len(found) != 1:
            raise BadSample(f"the {tags[0]} `{reference[:40]}` is {'there twice' if found else 'not in the file'}")
        return found[0]

    def _ink(self, element: Element, depth: int) -> Ink:
        self._references += 1
        if depth > MAX_DEPTH or self._references > MAX_REFERENCES:
            raise BadSample(f"its traceViews go in a circle, or its file has more than {MAX_REFERENCES:,}")
        if element.tag == "trace":
            if element not in self._points:
                self._points[element] = self._read(element, self._channels.get(element, Channels()))
            return element, self._points[element]
        if (reference := element.get("traceDataRef")) is None:
            return [self._ink(child, depth + 1) for child in element if child.tag in INK]
        return _cut(self._ink(self._find(reference, INK), depth + 1), *(_place(element, end) for end in ("from", "to")))

    def _read(self, trace: Element, channels: Channels) -> Points:
        """Its points, with X and Y in the unit that X has in the first trace read, and times in the unit of T."""
        points = channels.read(trace.text or "")
        x, y, time = (channels.steps.get(name, Step()) for name in "XYT")
        if x.unit and y.unit and x.unit != y.unit:
            raise BadSample(f"X is in `{x.unit[:20]}` and Y in `{y.unit[:20]}`, so the shape of its ink is not known")
        if bool(x.unit) == bool(y.unit):
            unit = self._units.setdefault(x.unit, x.size)
            if x.size != unit or y.size != unit:
                points[:, :2] *= x.size / unit, y.size / unit
                self.is_rescaled = True
        if not channels.has_own_clock:
            # An offset is always in milliseconds. So is a time that names no unit of time.
            points[:, 2] += _time_offset(trace) / (time.size if time.unit == "ms" else 1)
        return points


def annotation(element: Element, kinds: Sequence[str]) -> str | None:
    """The text of the first of these kinds that it has."""
    texts = {(own.get("type") or "").casefold(): label_of(own.text) for own in element if own.tag == "annotation"}
    return next(filter(None, (texts.get(kind.casefold()) for kind in kinds)), None)


def _id(element: Element) -> str | None:
    return element.get(_XML_ID, element.get("id"))


def _time_offset(trace: Element) -> float:
    try:
        return float(trace.get("timeOffset", 0))
    except ValueError:
        raise BadSample("a trace's `timeOffset` is not a number") from None


def _channels_of(trace_format: Element) -> Channels:
    regular = trace_format.findall("channel")
    channels = regular + trace_format.findall("intermittentChannels/channel")
    names = [channel.get("name", "").upper() for channel in channels]
    flipped = (name for name, channel in zip(names, channels, strict=True) if channel.get("orientation") == "-ve")
    steps = {name: Step.of(1, channel.get("units", "")) for name, channel in zip(names, channels, strict=True)}
    has_own_clock = "T" in names and channels[names.index("T")].get("respectTo") is not None
    return Channels(tuple(names), len(regular), tuple(flipped), steps, steps, has_own_clock)


def _place(view: Element, end: str) -> list[int]:
    """`2:5` is the fifth part of the second, counted from 1."""
    steps = view.get(end, "").split(":") if view.get(end) else []
    if not all(step.strip().isdecimal() and len(step) < 10 for step in steps):
        raise BadSample(f"a traceView's `{end}` is not a place such as 2:5")
    return list(map(int, steps))


def _cut(ink: Ink, start: list[int], end: list[int]) -> Ink:
    if not (start or end):
        return ink
    count = len(ink if isinstance(ink, list) else ink[1])
    first, last = start[0] if start else 1, end[0] if end else count
    if not 1 <= first <= last <= count or (isinstance(ink, tuple) and (start[1:] or end[1:])):
        raise BadSample("a traceView's `from` and `to` are not within what it refers to")
    if isinstance(ink, tuple):
        return ink[0], ink[1][first - 1 : last]
    return [_cut(ink[n - 1], start[1:] * (n == first), end[1:] * (n == last)) for n in range(first, last + 1)]


def _traces(ink: Ink) -> Iterator[tuple[Element, Points]]:
    if isinstance(ink, tuple):
        yield ink
    else:
        for part in ink:
            yield from _traces(part)
