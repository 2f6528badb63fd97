"""The base of PAGE and ALTO: an XML file for each scanned page, and a sample for each of its text lines."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from typing import Annotated, ClassVar, Literal, Self
from xml.etree.ElementTree import Element

from pydantic import Field, field_validator

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base import mets, xml
from hasy_lake.formats.base.page_index import stem_of, word_apart
from hasy_lake.formats.base.pages import PagesReader, split_of_path
from hasy_lake.formats.base.patterns import Pattern
from hasy_lake.formats.base.reader import Listing
from hasy_lake.formats.base.text_lines import Transcription
from hasy_lake.imaging.gray import BadSample
from hasy_lake.labels import naming
from hasy_lake.labels.carried import CarriedColumns, pack_values
from hasy_lake.params import AnyCase, Ink, Settings
from hasy_lake.records.record import NO_TEXT, Kind, Record, ignored
from hasy_lake.records.regions import region_record

NO_GEOMETRY = "it has no polygon, box or baseline"
_FORMAT_OF_ROOT = {"PcGts": "page-xml", "alto": "alto"}
_XML = re.compile(r"\.(xml|page|alto)$", re.IGNORECASE)


class PageLabels(Settings):
    """The setting `labels`, which says what a scan's path tells of its lines."""

    pattern: Pattern | None = None
    """A regular expression with the groups `writer` or `split`. Any other named group becomes a column.

    It is searched for in each scan's name, or in its whole path if the expression has a slash.
    """

    @field_validator("pattern")
    @classmethod
    def _has_groups(cls, pattern: str | None) -> str | None:
        if pattern is not None and not re.compile(pattern).groupindex:
            raise ValueError("name its groups, as in `(?P<writer>[^/]+)/[^/]+$`")
        if pattern is not None:
            _carrier_of(pattern)  # This refuses the name of one of the lake's own columns.
        return pattern


class TranscriptionReader(PagesReader):
    """A format of transcribed pages declares its `root`, and defines `transcriptions`."""

    ink: Ink = "dark"
    unlabelled: Annotated[Literal["reject", "ignore"], AnyCase] = "ignore"
    """Most corpora have lines that were found and never transcribed, so by default those fail no build."""
    labels: PageLabels = Field(default_factory=PageLabels)
    only: Pattern | None = None
    """A regular expression. An XML file is ignored unless this is found in its path."""

    root: ClassVar[str]
    """The tag of the files' outermost element."""
    least_on_page: ClassVar[float] = 0.25
    """A polygon that a program found may reach far beyond the page, while its writing is all there."""
    guesses_scale: ClassVar[bool] = True
    """Both standards tie the coordinates to the declared size, and corpora are often shared with smaller scans."""

    _files_of_page: dict[str, list[str]] = {}
    """The files that a METS lists together with each XML file."""
    _has_split_transcriptions: bool = False
    """Whether the XML files lie in the folders of several splits, which their scans need not."""

    @abstractmethod
    def transcriptions(self, root: Element) -> Iterator[Transcription]:
        """Yield what a file says of each of its pages. A file that cannot be understood raises `BadSample`."""

    @property
    def gives_texts(self) -> bool:
        return True

    @property
    def states(self) -> tuple[str, ...]:
        return (*super().states, "region_type", "reading_order")

    @property
    def label_fix(self) -> str:  # type: ignore[override]
        others = " or ".join(f"`<{root}>` needs `format: {name}`" for root, name in _FORMAT_OF_ROOT.items())
        return f"Export the pages with their transcriptions, and check `format`: a file that opens with {others}."

    @property
    def may_name_writers(self) -> bool:
        return "(?P<writer>" in (self.labels.pattern or "")

    @property
    def hides_names(self) -> bool:
        return self.may_name_writers if self.private is None else self.private

    @property
    def carrier(self) -> CarriedColumns:
        return _carrier_of(self.labels.pattern or "")

    def describes_pages(self, path: str) -> bool:
        return bool(_XML.search(path) and (not self.only or re.search(self.only, path, re.IGNORECASE)))

    def why_not(self, path: str) -> str:
        return "`only` leaves it out" if _XML.search(path) else super().why_not(path)

    def expects(self) -> str:
        whose_path = f" whose path has `{self.only}`" if self.only else ""
        [other] = (f"<{root}> needs `format: {name}`" for root, name in _FORMAT_OF_ROOT.items() if root != self.root)
        return f"scans, and .xml files{whose_path} that open with <{self.root}> ({other})"

    def survey_files(self, listing: Listing) -> Self:
        paths: list[str] = []
        pages: list[list[str]] = []
        for member in listing():
            paths.append(member.path)
            if mets.NAME.search(member.path):
                pages += mets.files_of_pages(member)
        surveyed = self.survey(paths)
        surveyed._files_of_page = {path: files for files in pages for path in files if _XML.search(path)}
        described = (path for path in paths if self.describes_pages(path) and not mets.NAME.search(path))
        surveyed._has_split_transcriptions = len(set(map(split_of_path, described))) > 1
        return surveyed

    def read_regions(self, member: Member) -> Iterator[Record]:
        data = xml.read(member.stream)
        # An export has METS and metadata beside the pages, and often both formats. None of those is parsed.
        if (tag := xml.root_tag(data)) not in (self.root, None):
            other = _FORMAT_OF_ROOT.get(tag or "")
            yield ignored(member.origin, f"it is for `format: {other}`" if other else f"it is XML of `{tag}`, no page")
            return
        try:
            root = xml.parse(data)
            if root.tag != self.root:
                raise BadSample(f"its root is `{root.tag[:40]}`, and not `{self.root}`")
            transcriptions = list(self.transcriptions(root))
        except BadSample as error:
            yield Record(Kind.SAMPLE, member.path, member.path, member.origin, reason=str(error))
            return
        numbers = count(1)
        for transcription in transcriptions:
            yield from self._records_of(transcription, member, numbers)

    def join(self, records: Iterable[Record], draw: bool = False) -> Iterable[Record]:
        gathered = list(records)
        first_lines = [record for record in gathered if record.kind == Kind.REGION and record.reading_order == 0]
        for earlier, later in pairwise(sorted((line.key, line.path or "") for line in first_lines)):
            if earlier[0] == later[0] and earlier != later:
                raise _described_twice(*earlier, later[1])
        return super().join(gathered, draw)

    def _records_of(self, transcription: Transcription, member: Member, numbers: Iterator[int]) -> Iterator[Record]:
        """Yield the records of one page. `numbers` counts the lines of all the file's pages."""
        for region_id in transcription.texts_without_lines:
            yield ignored(f"{member.origin}#{region_id}", "the region has a text, but no lines")
        if not transcription.lines:
            which = "" if transcription.frame is None else f"#p{transcription.frame + 1}"
            yield ignored(member.origin + which, "it has no lines")
            return
        named = mets.path_in(transcription.scan or "").strip().replace("\\", "/")
        page = self.find_page(member, named)
        if page.is_missing:
            page = self._index.among(self._files_of_page.get(member.path, ())) or page
        stated = self._stated_by_path(page.path)
        if page.is_missing and named and stem_of(named) != stem_of(page.path):
            stated["reason"] = f"its page `{named}` is missing, and no scan has the name of its XML file"
        if self._has_split_transcriptions:
            stated["split"] = stated.get("split") or split_of_path(member.path)
        for place, (line, region) in enumerate(zip(transcription.lines, transcription.regions(), strict=True)):
            number = next(numbers)
            origin = f"{member.origin}#{line.id or number}"
            record = region_record(page, number, origin, region, text=line.text, **stated)
            record.path, record.region_type, record.reading_order = member.path, line.region_type, place
            if not line.text.strip():
                record.reason = NO_TEXT
            elif region is None:
                record.reason = record.reason or NO_GEOMETRY
            yield record

    def _stated_by_path(self, path: str) -> dict[str, str | None]:
        """Return the fields that `labels.pattern` gives to each line of the scan at `path`."""
        if not (pattern := self.labels.pattern):
            return {}
        match = re.search(pattern, path if "/" in pattern else path.rpartition("/")[2], re.IGNORECASE)
        if not match:
            return {"reason": f"the name of its scan `{path}` does not fit `labels.pattern`"}
        groups = match.groupdict()
        writer, split = groups.pop("writer", None), groups.pop("split", None)
        return {"writer": writer, "split": naming.split_named(split or ""), "columns": pack_values(groups)}


def _described_twice(scan: str, first: str, second: str) -> LakeError:
    """Return the error for two files about one scan, with the values of `only` that choose between their kinds."""
    fix = "Keep one of them, or add the scan that is missing."
    if word := word_apart(second, first) or word_apart(first, second):
        fix += f" `only: '{word}'` reads the files with that word, and `only: '^(?!.*{word})'` the others."
    return LakeError(f"its page `{scan}` is described twice; the other is {first}", fix, second)


def _carrier_of(pattern: str) -> CarriedColumns:
    """Return the columns that the further groups of `labels.pattern` make."""
    names = [name for name in re.compile(pattern).groupindex if name not in ("writer", "split")]
    return CarriedColumns.model_validate({"columns": names})
