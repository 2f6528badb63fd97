"""A dataset's characters, and those among them that a recognizer cannot learn: the unseen and the rare.

A character is one of Unicode's code points, as recognizers count them.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import pyarrow as pa
from pydantic import BaseModel
from pyspark.sql import DataFrame, SparkSession

from hasy_lake.engine import tasks
from hasy_lake.lake import schemas
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.summaries import TextCounts
from hasy_lake.lake.targets import Tally

RARE_ROWS = 2
"""A character is rare if it is in no more rows than this,"""
RARE_SHARE = 1 / 10_000
"""or in no more than this share of the rows."""
_MOST_TASKS = 64
"""The shards are counted in at most this many tasks, each of which sends its counts to the driver."""


class _Counted(BaseModel):
    """What a task has counted in its shards."""

    tally: Tally
    rows: dict[str, Counter[str]]
    """For each split or fold, the number of its rows that have each character."""


@dataclass(frozen=True)
class Alphabet:
    """The characters of a dataset's texts, with where they occur."""

    counts: TextCounts
    rows: dict[str, Counter[str]]
    """For each split or fold, in their order, the number of its rows that have each character."""

    @classmethod
    def of(cls, spark: SparkSession, stored: DatasetRows) -> Self:
        shares = [stored.shards[start::_MOST_TASKS] for start in stored.shards[:_MOST_TASKS]]
        counted = tasks.for_each(spark, shares, partial(_count, stored), _Counted)
        sides = schemas.in_order(side for each in counted for side in each.rows)
        rows = {side: sum((each.rows.get(side, Counter()) for each in counted), Counter[str]()) for side in sides}
        counts = Tally.total(each.tally for each in counted).texts
        assert counts
        return cls(counts, rows)

    @property
    def unseen(self) -> set[str]:
        """The characters that train lacks, or that are in only one of several folds.

        A dataset with nothing to train on has a warning of that, and no unseen characters.
        """
        if "train" in self.rows:
            return self.counts.characters.keys() - self.rows["train"].keys()
        folds = [rows for side, rows in self.rows.items() if side.startswith("fold-")]
        in_folds = Counter(character for rows in folds for character in rows)
        return {character for character, count in in_folds.items() if count == 1 < len(folds)}

    @property
    def rare(self) -> set[str]:
        most = max(RARE_ROWS, RARE_SHARE * sum(self.counts.lengths.values()))
        return {character for character, rows in sum(self.rows.values(), Counter[str]()).items() if rows <= most}

    def as_table(self) -> pa.Table:
        """Return the audit's part `characters`."""
        unseen, rare = self.unseen, self.rare
        listed = [
            {
                "character": character,
                "code": f"U+{ord(character):04X}",
                "name": unicodedata.name(character, ""),
                "count": count,
                "rows": sum(rows[character] for rows in self.rows.values()),
                "sides": [side for side, rows in self.rows.items() if character in rows],
                "unseen": character in unseen,
                "rare": character in rare,
            }
            for character, count in self.counts.characters.items()
        ]
        return pa.Table.from_pylist(listed, schemas.TEXT_FINDINGS["characters"])

    def odd_rows(self, spark: SparkSession, stored: DatasetRows) -> DataFrame:
        """Return the rows that have an unseen or a rare character, with those characters."""
        find = partial(_odd_rows, stored, {"unseen": self.unseen, "rare": self.rare})
        return tasks.spread(spark, stored.shards, find, schemas.TEXT_FINDINGS["odd-characters"])


def _count(stored: DatasetRows, numbers: range) -> _Counted:
    tallies = []
    rows = defaultdict[str, Counter[str]](Counter)
    for number in numbers:
        shard = stored.read(number, ["side", "text"])
        tallies.append(stored.target.tally(shard))
        for side, text in zip(shard["side"].to_pylist(), shard["text"].to_pylist(), strict=True):
            rows[side].update(set(text))
    return _Counted(tally=Tally.total(tallies), rows=rows)


def _odd_rows(stored: DatasetRows, odd: dict[str, set[str]], number: int) -> Iterator[pa.Table]:
    """Yield one shard's rows that have odd characters. `odd` has the characters of each kind, by its column."""
    found = []
    for row in stored.read(number, ["id", "source", "side", "text"]).to_pylist():
        own = {kind: "".join(sorted(characters.intersection(row["text"]))) for kind, characters in odd.items()}
        if any(own.values()):
            found.append(row | own)
    yield pa.Table.from_pylist(found, schemas.TEXT_FINDINGS["odd-characters"])
