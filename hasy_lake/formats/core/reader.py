"""What a format has to provide, and what it gets for free."""

import fnmatch
import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import ClassVar, Self

from pydantic import Field

from hasy_lake.errors import LakeError
from hasy_lake.formats.core.containers import FAULTS, Member, Part, fault_of, is_litter, walk
from hasy_lake.formats.core.record import Record, ignored
from hasy_lake.params import Ink, Settings


class Reader(Settings):
    """A format with its settings. It sees one member at a time, so any task can read any part of a source."""

    format: str
    ink: Ink
    transposed: bool = False
    official_split: bool = True
    rename: dict[str, str] = Field(default_factory=dict)
    private: bool | None = None

    pairs_by_row: ClassVar[bool] = False
    """Then a sample without a label means that every label may be shifted, and the source fails."""

    @abstractmethod
    def wants(self, path: str) -> bool:
        """Whether the member at `path` is one of this format's files."""

    @abstractmethod
    def expects(self) -> str:
        """What `wants` looks for, in words."""

    @abstractmethod
    def read(self, member: Member) -> Iterator[Record]: ...

    def survey(self, paths: Iterable[str]) -> Self:
        """Settle what depends on the source as a whole. Listing a tar is a pass over it, so most do not."""
        return self

    @property
    def hides_names(self) -> bool:
        """Whether file names may describe a person, and so are published as hashes."""
        return bool(self.private)

    @property
    def may_name_writers(self) -> bool:
        return True

    @property
    def lists_classes(self) -> bool:
        """Whether labels are numbers that a `symbols.csv` has to name."""
        return False

    def share_out(self, parts: list[Part]) -> list[Part]:
        """One for each task."""
        return parts

    def scan(self, part: Part) -> Iterator[Record]:
        return self.scan_with(part, self.read, others=True)

    def scan_with(self, part: Part, read: Callable[[Member], Iterator[Record]], others: bool) -> Iterator[Record]:
        """With `others`, the files that are not read are accounted for as well."""
        for member in walk(part):
            litter = is_litter(member.path)
            if not litter and self.wants(member.path):
                try:
                    yield from read(member)
                except FAULTS as error:
                    raise fault_of(error, member.origin) from None
            elif others:
                yield ignored(member.origin, "system litter" if litter else "not one of the source's files")


def choose(layouts: Sequence[Reader], parts: Sequence[Part]) -> Reader:
    """The first of a source's layouts whose files are present, ready to read."""

    def paths() -> Iterator[str]:
        return (member.path for part in parts for member in walk(part) if not is_litter(member.path))

    if len(layouts) == 1:
        return layouts[0].survey(paths())
    best = len(layouts)
    for path in paths():
        best = next((index for index in range(best) if layouts[index].wants(path)), best)
        if best == 0:
            break
    if best == len(layouts):
        raise nothing_found(layouts)
    return layouts[best].survey(paths())


def nothing_found(layouts: Sequence[Reader]) -> LakeError:
    expected = "; or ".join(layout.expects() for layout in layouts)
    return LakeError(f"it holds no samples. Expected: {expected}", "Check `path` and `format`.")


def too_few_writers(count: int) -> LakeError:
    return LakeError(
        f"it is to be split by writer, and has {count} known writers",
        "Name the writers (a `writer` column, a `writer` group in `labels.pattern`, or for forms in one file "
        "`writer_per: page`), or remove `split_by`.",
    )


def matches(pattern: str, path: str) -> bool:
    """Whether the end of `path` fits a glob, in any letter case and below any folder."""
    return _glob(pattern).match(path) is not None


@cache
def _glob(pattern: str) -> re.Pattern[str]:
    return re.compile("(?:.*/)?" + fnmatch.translate(pattern.removeprefix("./")), re.IGNORECASE)
