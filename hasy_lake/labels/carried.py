"""A table's further columns, which `columns` carries along. They travel as JSON, and get their types at the end."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from hasy_lake.errors import DataWarning, LakeError
from hasy_lake.labels import text
from hasy_lake.labels.spelling import is_text, label_of, whole
from hasy_lake.params import Settings, listed
from hasy_lake.records.record import Record, remark

_TAKEN = """
    id image label symbol_id fold digit language source origin writer duplicate_group leaked suggested_label
    suggested_by given_label original strokes split label_name side row shard copies pixels columns content_hash png
    released official_split official_fold draw before first count unicode package full_size
"""
_KINDS = {
    "int64": re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII),
    "double": re.compile(r"-?(0|[1-9]\d*)\.\d+(e[+-]?\d+)?|-?\de[+-]\d\d", re.ASCII | re.IGNORECASE),
    "bool": re.compile("true|false", re.IGNORECASE),
    # These two stay text: a code such as `007`, and a number such as `1.234,5` or `.5`.
    "code": re.compile(r"0\d+|\d{19,}", re.ASCII),
    "other-number": re.compile(r"[-+\u2212]?(\d{1,3}([.,'\s]\d{3})+([.,]\d+)?|\d*[.,]?\d+)(e[-+]?\d+)?", re.IGNORECASE),
}
_NUMBERS = {"int64", "double"}
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def _named(value: Any) -> Any:
    """A list of headings, or each under the name that it is to have."""
    if isinstance(value := listed(value), list):
        value = {re.sub(r"\W+", "_", str(heading)).strip("_"): heading for heading in value}
    for name in value if isinstance(value, dict) else ():
        if name.lower() in _TAKEN.split() or not re.fullmatch(r"[^\W_]\w*", name):
            raise ValueError(f"a column cannot be called `{name}`: give it another name, as in `{{my_name: {name}}}`")
    return value


class Carrier(Settings):
    columns: Annotated[dict[str, str], BeforeValidator(_named)] = Field(default_factory=dict)
    decimal_comma: bool | None = None
    """Whether `0,5` in those columns is a number. Left out, it is one in delimited text alone."""

    def find(self, headings: Iterable[str], used: Collection[str | None], required: bool = True) -> dict[str, str]:
        """The heading of each column to carry. `used` are those of the file, the label, the writer and so on."""
        headings = list(headings)
        found = {name: text.key_among(headings, [heading]) for name, heading in self.columns.items()}
        for name, heading in found.items():
            if heading is None and required:
                cause = f"it has no column `{self.columns[name]}`, but {', '.join(headings[:20])}"
                raise LakeError(cause, "Correct `columns`.")
            if heading is not None and heading in used:  # A writer's name or a file's must not get out this way.
                raise LakeError(f"the column `{heading}` is read already", "Take it out of `columns`.")
        return {name: heading for name, heading in found.items() if heading is not None}


def delimited() -> Record:
    """A remark that the values come from a table that has no types, so that a number may have a decimal comma."""
    return remark("delimited text", "")


def left_out(headings: Iterable[str], *used: Collection[str | None]) -> Iterator[Record]:
    others = (heading for heading in headings if heading and not any(heading in each for each in used))
    return (remark("other columns", heading) for heading in others if is_text(heading))


def packed(values: Mapping[str, object]) -> str | None:
    cells = {name: json.dumps(v) if isinstance(v, list | dict) else label_of(v) for name, v in values.items()}
    if not all(map(is_text, filter(None, cells.values()))):
        raise LakeError("a value has half of a surrogate pair, which is not text", "Correct it.")
    return json.dumps(cells) if cells else None


def kinds_in(packs: Iterable[str]) -> tuple[Counter[str], dict[str, str]]:
    """The number of values of each kind in each column, and the first of them, under keys such as `age int64`."""
    cells: Counter[tuple[str, str]] = Counter()
    for pack, count in Counter(packs).items():
        cells.update({cell: count for cell in json.loads(pack).items() if cell[1] is not None})
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for (name, value), count in sorted(cells.items()):
        counts[key := f"{name} {_kind_of(value)}"] += count
        examples.setdefault(key, value)
    return counts, examples


def _kind_of(value: str) -> str:
    if "," in value and (kind := _kind_of(value.replace(",", "."))) in _NUMBERS:
        return f"{'unsure' if _THOUSANDS.fullmatch(value) else 'comma'}-{kind}"
    return next((kind for kind, form in _KINDS.items() if form.fullmatch(whole(value))), "string")


class Typed(NamedTuple):
    """The type that a carried column gets."""

    type: str
    has_decimal_commas: bool = False
    warning: DataWarning | None = None


def column_type(name: str, counts: Counter[str], examples: Mapping[str, str], decimal_comma: bool | None) -> Typed:
    """`counts` and `examples` are what `kinds_in` gave for the whole source."""
    own = Counter({key.split()[1]: count for key, count in counts.items() if key.split()[0] == name})
    with_comma = {kind for kind in own if kind.startswith(("comma-", "unsure-"))}

    def warning(kinds: Iterable[str], why: str, fix: str) -> DataWarning:
        value = min(examples[f"{name} {kind}"] for kind in kinds)
        return DataWarning("text-column", f"the column `{name}` is carried as text, since `{value[:40]}` {why}", fix)

    if with_comma and decimal_comma is not False and own.keys() <= {*with_comma, *_NUMBERS}:
        if "double" in own:
            fix = "Write every number in it the same way, with no separator of thousands."
            return Typed("string", warning=warning(["double"], "has a point, and other values have a comma", fix))
        if decimal_comma or any(kind.startswith("comma-") for kind in own):
            return Typed(common_type(kind.rpartition("-")[2] for kind in own), has_decimal_commas=True)
        fix = "For a decimal comma, set `decimal_comma: true`. Otherwise save the numbers without the separator."
        return Typed("string", warning=warning(with_comma, "may have a decimal comma or a separator of thousands", fix))

    numeric = {*_NUMBERS, "other-number", *(() if decimal_comma is False else with_comma)}
    if own.keys() <= _NUMBERS or own.keys() == {"bool"}:
        return Typed(common_type(own))
    if "code" in own or sum(own[kind] for kind in numeric) <= own.total() / 2:
        return Typed("string")
    fix = "Write its numbers plainly, as in `1234.5`, and leave a cell empty where there is none."
    odd = own.keys() - _NUMBERS - with_comma or with_comma
    return Typed("string", warning=warning(odd, "is no plain number, though most of its values look like numbers", fix))


def common_type(kinds: Iterable[str]) -> str:
    kinds = set(kinds)
    return kinds.pop() if len(kinds) == 1 else "double" if kinds == _NUMBERS else "string"
