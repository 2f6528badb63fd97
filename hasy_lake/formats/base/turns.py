"""A base for formats whose files take far longer to read than to unpack."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from typing import ClassVar

from hasy_lake.archives.members import Member, Part
from hasy_lake.formats.base.reader import Reader
from hasy_lake.records.record import Record


class TurnReader(Reader):
    """Several tasks each unpack the same part, and take turns at the work in it."""

    tasks_per_part: ClassVar[int]

    @abstractmethod
    def read(self, member: Member, is_own: Callable[[], bool] = lambda: True) -> Iterator[Record]:
        """`is_own` is asked once for each piece of work, and says whether it is this task's turn."""

    def share_out(self, parts: list[Part]) -> list[Part]:
        tasks = self.tasks_per_part
        return [replace(part, turn=(turn, tasks)) for part in parts for turn in range(tasks)]

    def scan(self, part: Part) -> Iterator[Record]:
        (turn, tasks), turns = part.turn, count()
        return self.scan_with(part, partial(self.read, is_own=lambda: next(turns) % tasks == turn), others=turn == 0)
