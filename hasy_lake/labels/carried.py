"""The further columns of a table, which the setting `columns` carries into a dataset.

Their values travel as text in JSON. A column gets its type at the end, when all its values have been seen.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from hasy_lake.errors import DataWarning, LakeError
from hasy_lake.labels import text
from hasy_lake.labels.spelling import is_text, label_of, without_zero_fraction
from hasy_lake.params import Settings, listed
from hasy_lake.records.record import Record, observation

_RESERVED_NAMES = """
    id image label symbol_id fold digit language source origin writer duplicate_group leaked suggested_label
    suggested_by given_label original strokes split label_name side row shard copies pixels columns content_hash png
    released official_split official_fold draw before first count unicode package full_size
"""
"""The names of the lake's own columns, which a carried column must not take."""
_KINDS = {
    "int64": re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII),
    "double": re.compile(r"-?(0|[1-9]\d*)\.\d+(e[+-]?\d+)?|-?\de[+-]\d\d", re.ASCII | re.IGNORECASE),
    "bool": re.compile("true|false", re.IGNORECASE),
    # These two stay text: a code such as `007`, and a number such as `1.234,5` or `.5`.
    "code": re.compile(r"0\d+|\d{19,}", re.ASCII),
    "other-number": re.compile(r"[-+\u2212]?(\d{1,3}([.,'\s]\d{3})+([.,]\d+)?|\d*[.,]?\d+)(e[-+]?\d+)?", re.IGNORECASE),
}
"""The pattern of each kind of value. The first that matches counts, and any other value is a `string`."""
_NUMBER_KINDS = {"int64", "double"}
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def _headings_by_name(value: Any) -> Any:
    """Turn the setting `columns` into a mapping from each column's new name to its heading, and check the names.

    In a list of headings, each is named after itself: `Age (years)` becomes `Age_years`.
    """
    value = listed(value)
    if isinstance(value, list):
        value = {re.sub(r"\W+", "_", str(heading)).strip("_"): heading for heading in value}
    if not isinstance(value, dict):
        return value
    for name in value:
        if name.lower() in _RESERVED_NAMES.split() or not re.fullmatch(r"[^\W_]\w*", name):
            raise ValueError(f"a column cannot be called `{name}`: give it another name, as in `{{my_name: {name}}}`")
    return value


class CarriedColumns(Settings):
    """The settings of a format that can carry further columns."""

    columns: Annotated[dict[str, str], BeforeValidator(_headings_by_name)] = Field(default_factory=dict)
    """The heading of each column to carry, by the name that the column gets in the dataset."""
    decimal_comma: bool | None = None
    """Whether `0,5` in those columns is a number. If this is unset, it is a number only in delimited text."""

    def find(self, headings: Iterable[str], used: Collection[str | None], required: bool = True) -> dict[str, str]:
        """Return the heading of each column to carry, as the table spells it, by the column's new name.

        `used` are the headings that are read already, as the file, the label, the writer and so on. A column that the
        table lacks is an error if `required`, and is otherwise left out, as it may be on one line of JSON.
        """
        headings = list(headings)
        matched = {name: text.key_among(headings, [heading]) for name, heading in self.columns.items()}
        for name, heading in matched.items():
            if heading is None and required:
                cause = f"it has no column `{self.columns[name]}`, but {', '.join(headings[:20])}"
                raise LakeError(cause, "Correct `columns`.")
            if heading is not None and heading in used:  # A writer's name or a file's must not get out this way.
                raise LakeError(f"the column `{heading}` is read already", "Take it out of `columns`.")
        return {name: heading for name, heading in matched.items() if heading is not None}


def delimited() -> Record:
    """Return the observation that a file is delimited text, such as CSV, in which `0,5` may be a number."""
    return observation("delimited text", "")


def left_out(headings: Iterable[str], *used: Collection[str | None]) -> Iterator[Record]:
    """Yield an observation for each heading that is in none of `used`, to tell the user what `columns` could add."""
    others = (heading for heading in headings if heading and not any(heading in collection for collection in used))
    return (observation("other columns", heading) for heading in others if is_text(heading))


def pack_values(values: Mapping[str, object]) -> str | None:
    """Return one sample's carried values as a JSON object of texts, or None if it has none."""
    cells = {
        name: json.dumps(value) if isinstance(value, list | dict) else label_of(value) for name, value in values.items()
    }
    if not all(map(is_text, filter(None, cells.values()))):
        raise LakeError("a value has half of a surrogate pair, which is not text", "Correct it.")
    return json.dumps(cells) if cells else None


def kinds_in(packs: Iterable[str]) -> tuple[Counter[str], dict[str, str]]:
    """Return the number of values of each kind in each column, and as an example the value that sorts first.

    `packs` are results of `pack_values`. The keys of both results are a column's name and a kind, such as `age int64`.
    """
    cells: Counter[tuple[str, str]] = Counter()
    for pack, count in Counter(packs).items():
        cells.update({cell: count for cell in json.loads(pack).items() if cell[1] is not None})
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for (name, value), count in sorted(cells.items()):
        key = f"{name} {_kind_of(value)}"
        counts[key] += count
        examples.setdefault(key, value)
    return counts, examples


def _kind_of(value: str) -> str:
    """Return the kind of a value: a key of `_KINDS`, `string`, or a kind of number with a prefix.

    `0,5` is a `comma-double`. `1,234` is an `unsure-double`, since its comma may separate thousands.
    """
    if "," in value:
        kind_with_point = _kind_of(value.replace(",", "."))
        if kind_with_point in _NUMBER_KINDS:
            prefix = "unsure" if _MAYBE_THOUSANDS.fullmatch(value) else "comma"
            return f"{prefix}-{kind_with_point}"
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(without_zero_fraction(value))), "string")


class ColumnType(NamedTuple):
    """The type that a carried column gets."""

    type: str
    has_decimal_commas: bool = False
    warning: DataWarning | None = None


def column_type(name: str, counts: Counter[str], examples: Mapping[str, str], decimal_comma: bool | None) -> ColumnType:
    """Choose the type of the carried column `name`, with a warning if what look like numbers must stay text.

    `counts` and `examples` are what `kinds_in` gave for the whole source. A column is numbers only if all its values
    are. Commas count as decimal if `decimal_comma` is True, or if it is None and one cannot separate thousands. A text
    column gets the warning if over half of its values look like numbers, and none is a code such as `007`.
    """
    kind_counts = Counter({key.split()[1]: count for key, count in counts.items() if key.split()[0] == name})
    with_comma = {kind for kind in kind_counts if kind.startswith(("comma-", "unsure-"))}

    def warning(kinds: Iterable[str], why: str, fix: str) -> DataWarning:
        value = min(examples[f"{name} {kind}"] for kind in kinds)
        return DataWarning("text-column", f"the column `{name}` is carried as text, since `{value[:40]}` {why}", fix)

    if with_comma and decimal_comma is not False and kind_counts.keys() <= {*with_comma, *_NUMBER_KINDS}:
        if "double" in kind_counts:
            fix = "Write every number in it the same way, with no separator of thousands."
            return ColumnType("string", warning=warning(["double"], "has a point, and other values have a comma", fix))
        if decimal_comma or any(kind.startswith("comma-") for kind in kind_counts):
            return ColumnType(common_type(kind.rpartition("-")[2] for kind in kind_counts), has_decimal_commas=True)
        fix = "For a decimal comma, set `decimal_comma: true`. Otherwise save the numbers without the separator."
        return ColumnType(
            "string", warning=warning(with_comma, "may have a decimal comma or a separator of thousands", fix)
        )

    numeric = {*_NUMBER_KINDS, "other-number"}
    if decimal_comma is not False:
        numeric |= with_comma
    if kind_counts.keys() <= _NUMBER_KINDS or kind_counts.keys() == {"bool"}:
        return ColumnType(common_type(kind_counts))
    if "code" in kind_counts or sum(kind_counts[kind] for kind in numeric) <= kind_counts.total() / 2:
        return ColumnType("string")
    fix = "Write its numbers plainly, as in `1234.5`, and leave a cell empty where there is none."
    odd_kinds = (kind_counts.keys() - _NUMBER_KINDS - with_comma) or with_comma
    return ColumnType(
        "string", warning=warning(odd_kinds, "is no plain number, though most of its values look like numbers", fix)
    )


def common_type(kinds: Iterable[str]) -> str:
    """Return the one type that can hold values of all these types."""
    kinds = set(kinds)
    if len(kinds) == 1:
        return kinds.pop()
    return "double" if kinds == _NUMBER_KINDS else "string"
