"""How a label is spelt, whichever format or setting it comes from."""

import math
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import TypeVar

from hasy_lake.records.record import Record

Value = TypeVar("Value")

# pandas writes 3 as 3.0 in a column that has a gap, and `numpy.savetxt` as 3.000000000000000000e+00.
_FLOAT = re.compile(r"-?((0|[1-9]\d*)\.\d+|\d\.\d+e[+-]\d\d)", re.ASCII)
_LOOK_AHEAD = 10_000


def label_of(value: object) -> str | None:
    """Text in Unicode's composed form. None for an empty cell."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text.strip()) or None


def whole(label: str) -> str:
    """`1.0` as `1`. Any other label, such as `007`, `1.5` or `NA`, stays as it is."""
    return str(int(float(label))) if _FLOAT.fullmatch(label) and float(label).is_integer() else label


def as_column(records: Iterable[Record]) -> Iterator[Record]:
    """The records of one file, with `1.0` as `1` unless its column also has a fraction, such as `1.5`."""
    held: list[Record] = []
    records, has_fraction = iter(records), False
    for record in records:
        is_float = _FLOAT.fullmatch(label := record.label or "")
        if not (held or is_float):
            yield record
            continue
        held.append(record)
        has_fraction = bool(is_float) and whole(label) == label
        if has_fraction or len(held) >= _LOOK_AHEAD:
            break
    for rest in (held, records):
        for record in rest:
            if record.label and not has_fraction:
                record.label = whole(record.label)
            yield record


def by_label(typed: Mapping[str, Value]) -> dict[str, Value]:
    """A mapping whose keys a person typed, to be looked up by label. The key `1.0` also finds `1`."""
    exact = {unicodedata.normalize("NFC", key): value for key, value in typed.items()}
    return {whole(key): value for key, value in exact.items()} | exact


def spelt_as(typed: str, names: Container[str]) -> str:
    """A label that a person typed, as it stands among `names` if it does."""
    label = label_of(typed) or ""
    return label if label in names else whole(label)


def is_text(value: str) -> bool:
    """JSON and NumPy can hold half of a surrogate pair, which UTF-8 cannot."""
    return value.isascii() or not re.search("[\ud800-\udfff]", value)
