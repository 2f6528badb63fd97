"""How a label is spelt, whichever format or setting it comes from."""

import math
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain
from typing import TypeVar

from hasy_lake.records.record import Record

Value = TypeVar("Value")

# pandas writes 3 as 3.0 in a column that has a gap, and `numpy.savetxt` as 3.000000000000000000e+00.
_FLOAT = re.compile(r"-?((0|[1-9]\d*)\.\d+|\d\.\d+e[+-]\d\d)", re.ASCII)
_NUMBERED_FILE = re.compile(r"(?<![^/])0*(\d+)(?:\.0+|(\.[a-z]\w*))?$", re.ASCII)
_LOOK_AHEAD = 10_000
_MONTH = "(Jan|Feb|M[aä]r|Mrz|Apr|Ma[yi]|Jun|Jul|Aug|Sep|O[ck]t|Nov|De[cz])"
_SPREADSHEET_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}|{_MONTH}[- ]\d\d|\d\d?[./]\d\d?[./]20\d\d|20\d\d-\d\d-\d\d( 00:00:00)?"
)
# A spreadsheet names its errors in the user's language, as in `#NAME?`, `#WERT!`, `#¿NOMBRE?` and `#NOM ?`.
_SPREADSHEET_ERROR = re.compile(
    r"#[¡¿]?[^\W\d_][\w/.]+( \w+)?\s?[!?]|#(\w\.?/\w\.?|NV|NB|N\.A\.|YOK|SAKNAS|PUUTTUU|BRAK|GETTING_DATA)"
    r"|Err:5\d\d|#{4,}"
)


def label_of(value: object) -> str | None:
    """Return a value as a label, which is stripped text in Unicode's composed form. An empty cell gives None."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text.strip()) or None


def without_zero_fraction(label: str) -> str:
    """Return `1` for `1.0`. Any other label, such as `007`, `1.5` or `NA`, stays as it is."""
    return str(int(float(label))) if _FLOAT.fullmatch(label) and float(label).is_integer() else label


def as_plain_number(path: str) -> str:
    """Spell the name of a numbered file as a spreadsheet would: `a/011.png` gives `a/11.png`, and `11.0` gives `11`."""
    return _NUMBERED_FILE.sub(r"\1\2", path)


def with_whole_labels(records: Iterable[Record]) -> Iterator[Record]:
    """Yield the records of one file, with a label such as `1.0` spelt `1` unless another has a fraction, as `1.5` has.

    From the first label that is written as a float, up to `_LOOK_AHEAD` records are held back to look for a fraction.
    """
    held: list[Record] = []
    records = iter(records)
    has_fraction = False
    for record in records:
        label = record.label or ""
        is_float = _FLOAT.fullmatch(label)
        if not (held or is_float):
            yield record
            continue
        held.append(record)
        has_fraction = bool(is_float) and without_zero_fraction(label) == label
        if has_fraction or len(held) >= _LOOK_AHEAD:
            break
    for record in chain(held, records):
        if record.label and not has_fraction:
            record.label = without_zero_fraction(record.label)
        yield record


def by_label(typed: Mapping[str, Value]) -> dict[str, Value]:
    """Return a mapping whose keys a person typed, with those keys spelt as labels. The key `1.0` also finds `1`."""
    exact = {unicodedata.normalize("NFC", key): value for key, value in typed.items()}
    return {without_zero_fraction(key): value for key, value in exact.items()} | exact


def spelt_as(typed: str, names: Container[str]) -> str:
    """Return a label that a person typed, spelt to match `names`. `1.0` becomes `1` unless `names` has `1.0`."""
    label = label_of(typed) or ""
    return label if label in names else without_zero_fraction(label)


def is_spreadsheet_error(label: str) -> bool:
    """Return whether a label is what a spreadsheet shows in place of a formula that it cannot work out."""
    return _SPREADSHEET_ERROR.fullmatch(label) is not None and (label.startswith("Err") or label == label.upper())


def is_spreadsheet_date(label: str) -> bool:
    """Return whether a label is a date as a spreadsheet saves it. It takes `1/2` and `3-4` for dates."""
    return _SPREADSHEET_DATE.fullmatch(label) is not None


def is_text(value: str) -> bool:
    """Return whether a string can be written as UTF-8. JSON and NumPy can hold half a surrogate pair, which cannot."""
    return value.isascii() or not re.search("[\ud800-\udfff]", value)
