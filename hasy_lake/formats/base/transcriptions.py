"""The base of PAGE and ALTO: an XML file for each scanned page, and a sample for each of its text lines."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Annotated, ClassVar, Literal
from urllib.parse import unquote, urlsplit
from xml.etree.ElementTree import Element

from pydantic import AfterValidator, Field, field_validator

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base import xml
from hasy_lake.formats.base.pages import PagesReader
from hasy_lake.formats.base.reader import NOT_WANTED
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


def _regular_expression(pattern: str) -> str:
    try:
        return re.compile(pattern).pattern
    except re.error as error:
        raise ValueError(f"not a regular expression ({error})") from None


Pattern = Annotated[str, AfterValidator(_regular_expression)]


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
    """A format of transcribed pages declares its `root`, and defines `transcription`."""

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

    @abstractmethod
    def transcription(self, root: Element) -> Transcription:
        """Return what a file says of its page. A file that cannot be understood raises `BadSample`."""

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
        return "`only` leaves it out" if _XML.search(path) else NOT_WANTED

    def expects(self) -> str:
        whose_path = f" whose path has `{self.only}`" if self.only else ""
        return f"scans, and .xml files{whose_path} that open with <{self.root}>"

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
            transcription = self.transcription(root)
        except BadSample as error:
            yield Record(Kind.SAMPLE, member.path, member.path, member.origin, reason=str(error))
            return
        yield from self._records_of(transcription, member)

    def join(self, records: Iterable[Record], draw: bool = False) -> Iterable[Record]:
        gathered = list(records)
        first_lines = [record for record in gathered if record.kind == Kind.REGION and record.reading_order == 0]
        for earlier, later in pairwise(sorted((line.key, line.path or "") for line in first_lines)):
            if earlier[0] == later[0] and earlier != later:
                raise _described_twice(*earlier, later[1])
        return super().join(gathered, draw)

    def _records_of(self, transcription: Transcription, member: Member) -> Iterator[Record]:
        for region_id in transcription.texts_without_lines:
            yield ignored(f"{member.origin}#{region_id}", "the region has a text, but no lines")
        if not transcription.lines:
            yield ignored(member.origin, "it has no lines")
            return
        page = self.find_page(member, _file_in(transcription.scan or ""))
        stated = self._stated_by_path(page.path)
        for place, (line, region) in enumerate(zip(transcription.lines, transcription.regions(), strict=True)):
            origin = f"{member.origin}#{line.id or place + 1}"
            record = region_record(page, place + 1, origin, region, text=line.text, **stated)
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
    for one, other in ((second, first), (first, second)):
        if word := next((word for word in re.findall(r"[^\W_]+", one) if word.lower() not in other.lower()), None):
            fix += f" `only: '{word}'` reads the files with that word, and `only: '^(?!.*{word})'` the others."
            break
    return LakeError(f"its page `{scan}` is described twice; the other is {first}", fix, second)


def _carrier_of(pattern: str) -> CarriedColumns:
    """Return the columns that the further groups of `labels.pattern` make."""
    names = [name for name in re.compile(pattern).groupindex if name not in ("writer", "split")]
    return CarriedColumns.model_validate({"columns": names})


def _file_in(named: str) -> str:
    """Return the path of a scan that is named by an address, as OCR-D names it. Nothing is ever fetched."""
    if not re.match(r"\s*(file|https?)://", named):
        return named
    try:
        return unquote(urlsplit(named.strip()).path)
    except ValueError:
        return ""
