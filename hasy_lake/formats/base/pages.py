"""The base of the formats whose samples are regions of scanned pages, which other files describe.

Such a reader yields each scan undecoded, and a record for each region. Both have the scan's path as their key, so they
meet in one task wherever their files lie. That task cuts them, in `cutting.py`.
"""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Annotated, ClassVar, Self

from hasy_lake.archives.members import Member
from hasy_lake.formats.base.cutting import Cutting, Exif, cut_pages
from hasy_lake.formats.base.page_index import IMAGE, PageIndex
from hasy_lake.formats.base.patterns import Pattern
from hasy_lake.formats.base.reader import NOT_WANTED, Reader
from hasy_lake.labels.naming import split_of_folder
from hasy_lake.params import AnyCase
from hasy_lake.records.record import Kind, Record, image_file
from hasy_lake.records.regions import PageLink


class PagesReader(Reader):
    """A format of pages must define `describes_pages`, `expects` and `read_regions`."""

    exif: Annotated[Exif, AnyCase] | None = None
    """What to do with a scan that its EXIF data turns or mirrors, unless the declared size shows what was meant.

    `turn-page` is for regions that were drawn on the turned page. The others cut the page as it is stored.
    """
    rescale: bool | None = None
    """What to do with a scan that has another size than the declared one.

    True scales the regions to it, if it has the declared shape. False takes them as they are.
    """
    scans: Pattern | None = None
    """A regular expression. A scan is ignored unless this is found in its path."""

    scales_itself: ClassVar[bool] = True
    least_on_page: ClassVar[float] = 0.5
    """The share of a region that has to be on its page. It is cut off at the page's edge, or else is a reject."""
    guesses_scale: ClassVar[bool] = False
    """Whether regions are scaled, with a warning, where `rescale` is not set. If not, they are rejects."""
    twice_fix: ClassVar[str] = "Keep one description of each page, or add the scan that is missing."
    """The advice to give when two files describe one page."""

    _index: PageIndex = PageIndex((), ())
    _has_split_folders: bool = False

    @property
    def states(self) -> tuple[str, ...]:
        return ("page", "box")

    @abstractmethod
    def describes_pages(self, path: str) -> bool:
        """Return whether the file at `path` is one that `read_regions` should be given."""

    @abstractmethod
    def read_regions(self, member: Member) -> Iterator[Record]:
        """Yield a `region_record` for each region in one file of annotations."""

    def wants(self, path: str) -> bool:
        if IMAGE.search(path):
            return not self.scans or re.search(self.scans, path, re.IGNORECASE) is not None
        return self.describes_pages(path)

    def why_not(self, path: str) -> str:
        return "`scans` leaves it out" if IMAGE.search(path) else NOT_WANTED

    def survey(self, paths: Iterable[str]) -> Self:
        """Note where the scans lie, so that a task that reads annotations can say which scan they mean."""
        wanted = list(filter(self.wants, paths))
        scans = [path for path in wanted if IMAGE.search(path)]
        surveyed = self.model_copy()
        surveyed._index = PageIndex(scans, [path for path in wanted if not IMAGE.search(path)])
        # A folder such as `test` that lies above every scan is packaging.
        surveyed._has_split_folders = len(set(map(split_of_path, scans))) > 1
        return surveyed

    def read(self, member: Member) -> Iterator[Record]:
        if not IMAGE.search(member.path):
            yield from self.read_regions(member)
            return
        scan = image_file(member.path, member.path, member)
        scan.kind = Kind.PAGE
        scan.split = self.split_of_scan(member.path)
        yield scan

    def split_of_scan(self, path: str) -> str | None:
        """Return the split of those regions of a scan that state none."""
        return split_of_path(path) if self._has_split_folders else None

    def join(self, records: Iterable[Record], draw: bool = False) -> Iterable[Record]:
        how = Cutting(*attrgetter(*Cutting._fields)(self))
        return cut_pages(records, how, draw)

    def find_page(self, member: Member, named: str | None = None) -> PageLink:
        """Return the scan of a file that describes one page. `named` is what the file calls it, if anything."""
        return self._index.beside(member.path, named)

    def find_listed_page(self, member: Member, named: str) -> PageLink:
        """Return one of the scans of a file that describes many."""
        return self._index.listed(member.path, named)


def split_of_path(path: str) -> str | None:
    """Return the split of the nearest folder above a file that stands for one."""
    return next(filter(None, map(split_of_folder, reversed(path.split("/")[:-1]))), None)
