"""An InkML file as a tree: its contexts, its groups, and the views by which one part refers to another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import IO, TypeAlias
from xml.etree.ElementTree import Element

from hasy_lake.formats.base import xml
from hasy_lake.formats.base.xml import MAX_DEPTH
from hasy_lake.formats.inkml.mappings import moves_ink
from hasy_lake.formats.inkml.traces import Channels, pen_down_runs
from hasy_lake.formats.inkml.units import Step, with_resolutions
from hasy_lake.imaging.gray import BadSample
from hasy_lake.imaging.strokes import Drawing, Points
from hasy_lake.labels.spelling import label_of

MAX_REFERENCES = 100_000
MAX_POINTS_SHOWN = 5_000_000
"""The most points in all the drawings of one file.

Views can show one trace any number of times, so a small file could stand for any amount of ink.
"""

_INK_TAGS = ("trace", "traceGroup", "traceView")
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"

Ink: TypeAlias = "tuple[Element, Points] | list[Ink]"
"""A trace with those of its points that are selected, or a group of such traces and further groups."""


class Document:
    """One parsed InkML file, of which any group can be made into a drawing. A faulty file raises `BadSample`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.data = xml.read(stream)
        self.root = xml.parse(self.data, opaque="annotationXML")
        self.shown: set[Element] = set()
        """The traces that have been in a drawing."""
        self.is_rescaled = False
        """Whether some points were brought to the unit of X, so that whole numbers may have become fractions."""
        self._first_step_of_unit: dict[str, float] = {}
        """For each unit, the step of X in the first trace that was read in it. Later traces are scaled to that."""
        self._has_mapping = False
        self._by_id: dict[str, list[Element]] = {}
        self._channels: dict[Element, Channels] = {}
        self._points: dict[Element, Points] = {}
        self._references = self._points_shown = 0
        self._index(self.root)
        if self.root.tag != "ink":
            raise BadSample(f"it is not InkML: its root is `{self.root.tag[:40]}`")
        if self._has_mapping and moves_ink(self.root, lambda reference: self._find(reference, ["mapping"])):
            raise BadSample("it maps X or Y to other coordinates, and a `mapping` is not applied")
        self._assign_channels(self.root, Channels())

    def drawing(self, element: Element) -> Drawing:
        """Return all the ink of a group, or of the whole file, as one drawing."""
        strokes: list[Points] = []
        drawn = set()
        unfinished = None  # This is the last trace if it ended with the pen down, so that the next may continue it.
        for trace, points in _traces(self._resolve(element, 0)):
            self.shown.add(trace)
            self._points_shown += len(points)
            if self._points_shown > MAX_POINTS_SHOWN:
                raise BadSample(f"its file shows more than {MAX_POINTS_SHOWN:,} points")
            # A whole file has its traces, and may have views of them too. Each is drawn only once.
            part = (trace, points.tobytes())
            if trace.get("type") == "penUp" or part in drawn:
                continue
            drawn.add(part)
            continues = unfinished is not None and trace.get("priorRef", "").lstrip("#") == _id(unfinished)
            unfinished = None
            for start, end in pen_down_runs(points):
                stroke = points[start:end, :3]
                if continues and start == 0:
                    stroke = Drawing.of([strokes.pop(), stroke]).points
                strokes.append(stroke)
                unfinished = trace if end == len(points) else None
        drawing = Drawing.of(strokes)
        if not drawing.lengths:
            raise BadSample("it has no trace")
        return drawing

    def _index(self, element: Element) -> None:
        """Record an element and all below it by their ids."""
        self._has_mapping |= element.tag == "mapping"
        if (name := _id(element)) is not None:
            self._by_id.setdefault(name, []).append(element)
        if element.tag != "annotationXML":
            for child in element:
                self._index(child)

    def _assign_channels(self, parent: Element, channels: Channels) -> None:
        """Give each trace its channels: those of the context that it names, or else the last that came before it."""
        for element in parent:
            if element.tag in ("traceFormat", "context") and parent is self.root:
                channels = self._channels_in_context(element, channels, 0)
            elif element.tag == "trace":
                self._channels[element] = self._channels_in_context(element, channels, 0)
            elif element.tag == "traceGroup":
                self._assign_channels(element, self._channels_in_context(element, channels, 0))
            elif element.tag == "definitions":
                self._assign_channels(element, channels)

    def _channels_in_context(self, element: Element, channels: Channels, depth: int) -> Channels:
        """Return the inherited `channels`, as changed by the context that an element holds or refers to."""
        if depth > MAX_DEPTH:
            raise BadSample("its contexts refer to each other in a circle")
        if element.tag == "traceFormat":
            return _channels_of(element)
        source = element if element.tag == "inkSource" else None
        for tag in ("context", "inkSource", "traceFormat"):  # Each overrides what it inherits from the one before.
            reference = element.get(f"{tag}Ref")
            if reference in ("#DefaultContext", "#DefaultTraceFormat"):
                channels = Channels()
                continue
            definition = None if element.tag in _INK_TAGS else element.find(tag)
            if definition is None and reference:
                definition = self._find(reference, [tag])
            if definition is not None:
                channels = self._channels_in_context(definition, channels, depth + 1)
                if tag == "inkSource":
                    source = definition
        return channels if source is None else replace(channels, steps=with_resolutions(channels.declared, source))

    def _find(self, reference: str, tags: Sequence[str]) -> Element:
        """Return the one element that `reference` names and that has one of `tags`. The first tag is preferred."""
        matches = [element for element in self._by_id.get(reference.removeprefix("#"), ()) if element.tag in tags]
        # CROHME numbers its traces and its groups apart, so a trace comes before a group of the same name.
        matches = [element for element in matches if element.tag == tags[0]] or matches
        if len(matches) != 1:
            raise BadSample(f"the {tags[0]} `{reference[:40]}` is {'there twice' if matches else 'not in the file'}")
        return matches[0]

    def _resolve(self, element: Element, depth: int) -> Ink:
        """Return the ink that a trace, a group or a view stands for, following every reference."""
        self._references += 1
        if depth > MAX_DEPTH or self._references > MAX_REFERENCES:
            raise BadSample(f"its traceViews go in a circle, or its file has more than {MAX_REFERENCES:,}")
        if element.tag == "trace":
            if element not in self._points:
                self._points[element] = self._read_trace(element, self._channels.get(element, Channels()))
            return element, self._points[element]
        if (reference := element.get("traceDataRef")) is None:
            return [self._resolve(child, depth + 1) for child in element if child.tag in _INK_TAGS]
        viewed = self._resolve(self._find(reference, _INK_TAGS), depth + 1)
        return _cut(viewed, _view_bound(element, "from"), _view_bound(element, "to"))

    def _read_trace(self, trace: Element, channels: Channels) -> Points:
        """Return a trace's points, with X and Y in the unit of X in the first trace read, and times in T's unit."""
        points = channels.read(trace.text or "")
        x, y, time = (channels.steps.get(name, Step()) for name in "XYT")
        if x.unit and y.unit and x.unit != y.unit:
            raise BadSample(f"X is in `{x.unit[:20]}` and Y in `{y.unit[:20]}`, so the shape of its ink is not known")
        if bool(x.unit) == bool(y.unit):  # If only one of them has a unit, both are taken as they are written.
            common_step = self._first_step_of_unit.setdefault(x.unit, x.size)
            if x.size != common_step or y.size != common_step:
                points[:, :2] *= x.size / common_step, y.size / common_step
                self.is_rescaled = True
        if not channels.has_own_clock:
            # An offset is always in milliseconds. So is a time that names no unit of time.
            points[:, 2] += _time_offset(trace) / (time.size if time.unit == "ms" else 1)
        return points


def annotation(element: Element, kinds: Sequence[str]) -> str | None:
    """Return the text of an element's annotation, for the first type among `kinds` that it has one of."""
    texts = {
        (child.get("type") or "").casefold(): label_of(child.text) for child in element if child.tag == "annotation"
    }
    return next(filter(None, (texts.get(kind.casefold()) for kind in kinds)), None)


def _id(element: Element) -> str | None:
    return element.get(_XML_ID, element.get("id"))


def _time_offset(trace: Element) -> float:
    try:
        return float(trace.get("timeOffset", 0))
    except ValueError:
        raise BadSample("a trace's `timeOffset` is not a number") from None


def _channels_of(trace_format: Element) -> Channels:
    """Return the channels that a `traceFormat` declares."""
    regular = trace_format.findall("channel")
    channels = regular + trace_format.findall("intermittentChannels/channel")
    names = [channel.get("name", "").upper() for channel in channels]
    flipped = (name for name, channel in zip(names, channels, strict=True) if channel.get("orientation") == "-ve")
    steps = {name: Step.of(1, channel.get("units", "")) for name, channel in zip(names, channels, strict=True)}
    has_own_clock = "T" in names and channels[names.index("T")].get("respectTo") is not None
    return Channels(tuple(names), len(regular), tuple(flipped), steps, steps, has_own_clock)


def _view_bound(view: Element, attribute: str) -> list[int]:
    """Parse the `from` or `to` of a traceView. `2:5` gives `[2, 5]`, which is the fifth part of the second part."""
    numbers = view.get(attribute, "").split(":") if view.get(attribute) else []
    if not all(number.strip().isdecimal() and len(number) < 10 for number in numbers):
        raise BadSample(f"a traceView's `{attribute}` is not a place such as 2:5")
    return list(map(int, numbers))


def _cut(ink: Ink, start: list[int], end: list[int]) -> Ink:
    """Return the ink from `start` to `end`, both included and counted from 1. An empty bound cuts nothing off."""
    if not (start or end):
        return ink
    count = len(ink if isinstance(ink, list) else ink[1])
    first = start[0] if start else 1
    last = end[0] if end else count
    if not 1 <= first <= last <= count or (isinstance(ink, tuple) and (start[1:] or end[1:])):
        raise BadSample("a traceView's `from` and `to` are not within what it refers to")
    if isinstance(ink, tuple):
        return ink[0], ink[1][first - 1 : last]
    parts = []
    for number in range(first, last + 1):
        inner_start = start[1:] if number == first else []
        inner_end = end[1:] if number == last else []
        parts.append(_cut(ink[number - 1], inner_start, inner_end))
    return parts


def _traces(ink: Ink) -> Iterator[tuple[Element, Points]]:
    """Yield every trace in the ink with its points, however deep the groups are."""
    if isinstance(ink, tuple):
        yield ink
    else:
        for part in ink:
            yield from _traces(part)
