"""A table's further columns, which `columns` carries along. They travel as JSON, and get their types at the end."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from hasy_lake.errors import LakeError
from hasy_lake.formats.core import text
from hasy_lake.formats.core.labels import is_text, label_of, whole
from hasy_lake.formats.core.record import Record, remark
from hasy_lake.params import Settings, listed

_TAKEN = """
    id image label symbol_id fold digit language source origin writer duplicate_group leaked suggested_label
    suggested_by given_label original strokes split label_name side row shard copies pixels columns content_hash png
    released official_split official_fold draw before first count unicode package full_size
"""
_KINDS = {
    "int64": re.compile(r"0|-?[1-9]\d{0,17}", re.ASCII),
    "double": re.compile(r"-?(0|[1-9]\d*)\.\d+(e[+-]?\d+)?|-?\de[+-]\d\d", re.ASCII | re.IGNORECASE),
    "bool": re.compile("true|false", re.IGNORECASE),
}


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


def left_out(headings: Iterable[str], *used: Collection[str | None]) -> Iterator[Record]:
    others = (heading for heading in headings if heading and not any(heading in each for each in used))
    return (remark("other columns", heading) for heading in others if is_text(heading))


def packed(values: Mapping[str, object]) -> str | None:
    cells = {name: json.dumps(v) if isinstance(v, list | dict) else label_of(v) for name, v in values.items()}
    if not all(map(is_text, filter(None, cells.values()))):
        raise LakeError("a value has half of a surrogate pair, which is not text", "Correct it.")
    return json.dumps(cells) if cells else None


def kinds_in(packs: Iterable[str]) -> set[tuple[str, str]]:
    """Each column with each type that one of its values has."""
    cells = {cell for pack in set(packs) for cell in json.loads(pack).items() if cell[1] is not None}
    return {(name, next((k for k, form in _KINDS.items() if form.fullmatch(whole(v))), "string")) for name, v in cells}


def common_type(kinds: Iterable[str]) -> str:
    kinds = set(kinds)
    return kinds.pop() if len(kinds) == 1 else "double" if kinds == {"int64", "double"} else "string"
