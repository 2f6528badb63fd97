"""What the browser knows of a dataset of texts: its reading order, its search, and the audit's word on a line."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hasy_lake.hub.texts import named_characters
from hasy_lake.lake.rows import DatasetRows

_ROOM_FOR = 0.9
"""A tile is made for all but the longest tenth of the lines. Those are shrunk."""


@dataclass(frozen=True)
class Lines:
    """The lines of one build. `table` has their small columns, and `audited` gives a part of their audit."""

    rows: DatasetRows
    table: pa.Table
    audited: Callable[[str], pa.Table | None]

    @cached_property
    def widths(self) -> NDArray[np.int32]:
        return np.concatenate([self.rows.read(number, ["line_width"])["line_width"] for number in self.rows.shards])

    @cached_property
    def lengths(self) -> NDArray[np.int32]:
        return pc.utf8_length(self.table["text"]).to_numpy()

    def tile(self) -> dict[str, float]:
        """Return the width, in heights, and the number of characters for which a gallery's tile needs room."""
        aspect = np.quantile(self.widths, _ROOM_FOR) / self.rows.normalized.summary.size
        return {"aspect": float(aspect), "characters": float(np.quantile(self.lengths, _ROOM_FOR))}

    @cached_property
    def reading_order(self) -> NDArray[np.int32]:
        """Every position, page by page and line by line. Lines without a page go by their ids."""
        names = [name for name in ("source", "page", "reading_order", "id") if name in self.table.column_names]
        keys = pa.table({name: _in_natural_order(self.table[name]) for name in names})
        return pc.sort_indices(keys, [(name, "ascending") for name in names]).to_numpy().astype(np.int32)

    def having(self, sought: str, corrected: dict[int, str]) -> NDArray[np.bool_]:
        """Mark the rows whose text, or whose `corrected` one, has a piece of text in any letter case."""

        def search(texts: pa.ChunkedArray) -> NDArray[np.bool_]:
            return np.array(pc.match_substring(texts, unicodedata.normalize("NFC", sought), ignore_case=True))

        found = search(self.table["text"])
        found[list(corrected)] |= search(pa.chunked_array([list(corrected.values())], pa.string()))
        return found

    def findings(self) -> dict[str, list[str]]:
        """Return the ids that have each of the findings which only texts can have."""
        odd = {kind: [id for id, row in self._odd.items() if row[kind]] for kind in ("unseen", "rare")}
        return {"misfit": list(self._misfits)} | {f"{kind}-characters": ids for kind, ids in odd.items()}

    def notes(self, id: str) -> Iterator[str]:
        """Say in words what the audit has found about a line."""
        if misfit := self._misfits.get(id):
            yield f"It is {misfit['width']:,} pixels wide, and its text should take {misfit['expected_width']:,}."
        for kind, opening in (("unseen", "Training never sees"), ("rare", "Few rows have")):
            if characters := self._odd.get(id, {}).get(kind):
                yield f"{opening} {named_characters(characters)}."

    def shifted_text(self, id: str, position: int) -> tuple[int, str] | None:
        """For a line in a shifted run, return how many lines on the text is that fits it, and that text."""
        if not (shift := self._misfits.get(id, {}).get("shift")):
            return None
        place = int(np.argmax(self.reading_order == position)) + shift
        if not 0 <= place < len(self.table):
            return None
        own, other = self.table.take([position, self.reading_order[place]]).to_pylist()
        return (shift, other["text"]) if all(own.get(key) == other.get(key) for key in ("source", "page")) else None

    @cached_property
    def _misfits(self) -> dict[str, dict[str, Any]]:
        return self._by_id("misfits", ["width", "expected_width", "shift"])

    @cached_property
    def _odd(self) -> dict[str, dict[str, Any]]:
        return self._by_id("odd-characters", ["unseen", "rare"])

    def _by_id(self, part: str, columns: list[str]) -> dict[str, dict[str, Any]]:
        rows = self.audited(part)
        return {} if rows is None else {row["id"]: row for row in rows.select(["id", *columns]).to_pylist()}


def _in_natural_order(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return keys by which 9 comes before 10, also inside a name. Each number in a text is padded to 12 digits."""
    if not pa.types.is_string(values.type):
        return values
    padded = pc.replace_substring_regex(values, r"\d+", "0" * 12 + r"\0")
    return pc.replace_substring_regex(padded, r"0*(\d{12,})", r"\1")
