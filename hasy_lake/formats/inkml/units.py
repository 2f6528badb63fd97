"""How much one step of a channel is, by its `units` and by the `resolution` that its ink source states."""

import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

from hasy_lake.imaging.gray import BadSample

_MILLIMETRES = {"m": 1000, "cm": 10, "mm": 1, "himetric": 0.01, "in": 25.4, "pc": 25.4 / 6, "pt": 25.4 / 72}
_MILLISECONDS = {"s": 1000, "ms": 1}


class Step(NamedTuple):
    """What a change of 1 in a channel's value measures.

    Lengths are in `mm` and times in `ms`. Any other unit, such as a device's own, keeps its name.
    """

    size: float = 1
    unit: str = ""

    @classmethod
    def of(cls, size: float, unit: str) -> "Step":
        """Return a step of `size` in `unit`, converted to `mm` or `ms` if the unit is a known one."""
        for common, factors in (("mm", _MILLIMETRES), ("ms", _MILLISECONDS)):
            if unit in factors:
                return cls(size * factors[unit], common)
        return cls(size, unit)


def with_resolutions(steps: dict[str, Step], source: Element) -> dict[str, Step]:
    """Return the step of each channel, once the resolutions of the `inkSource` element `source` are applied."""
    stated = {}
    for entry in source.iterfind("channelProperties/channelProperty[@name='resolution']"):
        name = entry.get("channel", "").upper()
        if name not in ("X", "Y", "T") or name not in steps:
            continue
        value = _resolution(entry)
        if value == 0:  # Microsoft Office writes 0 for a resolution that it does not know.
            continue
        unit = entry.get("units", "").replace(" ", "")
        # A resolution is steps per unit (`1/mm`), the size of a step (`mm`), or steps per the channel's own unit.
        if unit.startswith("1/"):
            stated[name] = Step.of(1 / value, unit.removeprefix("1/"))
        elif unit:
            stated[name] = Step.of(value, unit)
        else:
            stated[name] = Step(steps[name].size / value, steps[name].unit)
    if ("X" in stated) != ("Y" in stated):
        raise BadSample("only one of X and Y has a `resolution`, so the shape of its ink is not known")
    return steps | stated


def _resolution(entry: Element) -> float:
    try:
        value = float(entry.get("value", ""))
    except ValueError:
        value = math.nan
    if not (value == 0 or 1e-12 < value < 1e12):
        raise BadSample(f"the `resolution` of {entry.get('channel')} is not a usable number")
    return value
