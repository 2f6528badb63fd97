"""The check that no `mapping` of an InkML file changes X or Y. None is applied, so its ink would be drawn wrongly."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

_AXES = ("X", "Y")


def moves_ink(root: Element, find: Callable[[str], Element]) -> bool:
    """Return whether any mapping of a file may change X or Y. `find` returns the mapping that a reference names."""
    waiting = list(_mappings_in_use(root))
    seen = set()
    while waiting:
        mapping = waiting.pop()
        if mapping in seen:
            continue
        seen.add(mapping)
        kind = mapping.get("type", "unknown")
        if reference := mapping.get("mappingRef"):
            waiting.append(find(reference))
        elif kind == "product":
            waiting += mapping.findall("mapping")
        elif kind not in ("identity", "unknown") and _may_change_axes(mapping, root):
            return True
    return False


def _mappings_in_use(parent: Element) -> Iterator[Element]:
    """Yield the outermost mappings, without those of other channels and those that are only defined."""
    for element in parent:
        is_other_channel = element.tag == "channel" and element.get("name", "").upper() not in _AXES
        if element.tag == "mapping":
            if parent.tag != "definitions":
                yield element
        elif not is_other_channel and element.tag != "annotationXML":
            yield from _mappings_in_use(element)


def _may_change_axes(mapping: Element, root: Element) -> bool:
    """Return False only if a mapping writes to neither X nor Y, or has a matrix that copies them unchanged."""
    sources, targets = _bound_channels(mapping, "source"), _bound_channels(mapping, "target")
    if targets and not set(targets) & set(_AXES):
        return False
    if not (sources or targets):
        # Without bindings, the rows and columns of a matrix follow the order of the channels.
        for trace_format in root.iter("traceFormat"):
            first_two = tuple(channel.get("name", "").upper() for channel in trace_format.findall("channel")[:2])
            if first_two != _AXES:
                return True
        sources = targets = {"X": 0, "Y": 1}
    try:
        rows = [list(map(float, row.split())) for row in mapping.findtext("affine", "").split(",")]
        # An axis is copied unchanged if its row of the matrix has a 1 in that axis's column, and nothing else.
        return not all(
            rows[targets[axis]][sources[axis]] == 1 and sum(map(abs, rows[targets[axis]])) == 1
            for axis in _AXES
            if axis in targets or not targets
        )
    except (ValueError, LookupError):
        return True


def _bound_channels(mapping: Element, role: str) -> dict[str, int]:
    """Return the channels that are a mapping's sources or targets, each with its column counted from 0."""
    columns = {}
    for index, bind in enumerate(bind for bind in mapping.findall("bind") if bind.get(role)):
        column = bind.get("column", "")
        columns[bind.get(role, "").upper()] = int(column) - 1 if column.isdecimal() and len(column) < 5 else index
    return columns
