"""Pages, and files that list a box and a class for each symbol on them. A sample is a box."""

import io
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import ClassVar, Self

from pydantic import Field

from hasy_lake.archives.members import Member, reading
from hasy_lake.errors import DataWarning, LakeError
from hasy_lake.formats.base.box_files import Dialect, dialect_of
from hasy_lake.formats.base.globs import matches
from hasy_lake.formats.base.page_index import IMAGE, PageIndex, stem_of
from hasy_lake.formats.base.pages import PagesReader
from hasy_lake.formats.base.reader import Listing
from hasy_lake.formats.boxes import json_files, text_files, xml_files
from hasy_lake.formats.boxes.names import NAMES_FILE, Names, nearest, read_names
from hasy_lake.formats.boxes.splits import SPLIT_LIST, Splits
from hasy_lake.formats.boxes.stated import NoSample, StatedBox
from hasy_lake.formats.boxes.tables import BoxTable
from hasy_lake.labels.carried import CarriedColumns
from hasy_lake.labels.naming import split_stated
from hasy_lake.labels.spelling import as_plain_number, is_text, label_of, with_whole_labels
from hasy_lake.labels.workbooks import is_workbook, sheets_of
from hasy_lake.params import Ink
from hasy_lake.records.record import Record, ignored, observation
from hasy_lake.records.regions import PageLink, region_record

_FOR_ONE_PAGE: dict[str, Dialect] = {"txt": "YOLO", "box": "Tesseract", "xml": "Pascal VOC", "json": "LabelMe"}
"""The dialects that have a file for each page, by their extension."""
_MAX_LIST_BYTES = 256 << 20
_TABLE = re.compile(r"\.([ct]sv|xls[xm])$", re.IGNORECASE)
_MAY_LIST_BOXES = re.compile(r"(?!.*(read_?me|licen[cs]e)[^/]*$).*\.([ct]sv|xls\w?|txt|jsonl?|xml|parquet)", re.I)
_UPLOAD_PREFIX = re.compile(r"(?<![^/\\])[0-9a-f]{8}(-|__)(?=[^/\\]+$)")
"""What Label Studio puts before the name of each file that is uploaded to it."""


class BoxLabels(BoxTable):
    """The setting `labels`, which says where the boxes and their classes are."""

    table: str | None = None
    """A glob for the files of boxes. By default, every file that looks like one is read."""
    names: str | list[str] | None = None
    """The names of YOLO's classes, or a glob for the file that has them. By default, the nearest such file counts."""


class BoxesReader(PagesReader, CarriedColumns):
    ink: Ink = "dark"
    labels: BoxLabels = Field(default_factory=BoxLabels)

    least_on_page: ClassVar[float] = 0.8
    labelled_by: ClassVar[str] = "the boxes"
    label_fix: ClassVar[str] = "Check the files of boxes, or name the right ones with `labels.table`."

    _dialects: dict[str, Dialect] = {}
    """The dialect of each file of boxes."""
    _names: dict[str, Names] = {}
    _helpers: dict[str, str] = {}
    """What each file was read for that has neither a page nor boxes."""
    _splits: Splits = Splits()
    _spellings: dict[str, set[str]] = {}
    """The stems of the scans, by what a spreadsheet makes of them: `11` for `011`."""

    @property
    def twice_fix(self) -> str:  # type: ignore[override]
        extensions = sorted({posixpath.splitext(path)[1].lower() for path in self._dialects})
        if len(extensions) > 1:
            settings = (f"`labels: {{table: '*{extension}'}}`" for extension in extensions)
            return f"Choose one kind of file, with {' or '.join(settings)}."
        return "Move one of those files away, or give `labels.table` a glob that fits only the files to read."

    @property
    def label_table(self) -> str | None:
        return self.labels.table

    @property
    def carrier(self) -> CarriedColumns:
        return self

    def with_label_table(self, glob: str) -> Self:
        return self.model_copy(update={"labels": self.labels.model_copy(update={"table": glob})})

    def expects(self) -> str:
        return "pages, with COCO, YOLO, Pascal VOC or Tesseract files, or with a table of boxes"

    def describes_pages(self, path: str) -> bool:
        return path in self._dialects

    def why_not(self, path: str) -> str:
        return self._helpers.get(path) or super().why_not(path)

    def split_of_scan(self, path: str) -> str | None:
        return self._splits.of_scans.get(path)

    def survey_files(self, listing: Listing) -> Self:
        """Find the scans, the dialect of each file of boxes, the names of the classes and the splits."""
        surveyed = self.model_copy()
        surveyed._dialects, surveyed._names, surveyed._helpers = dialects, names, helpers = {}, {}, {}
        scans, others, lists, faults = [], [], {}, []
        for member in listing():
            path = member.path
            if IMAGE.search(path):
                if self.wants(path):
                    scans.append(path)
                continue
            with reading(member.origin):
                if self._may_name_classes(path):
                    try:
                        if found := read_names(member):
                            names[path], helpers[path] = found, "it names the classes"
                    except LakeError as fault:  # This matters only if YOLO's files are found.
                        fault.file = member.origin
                        faults.append(fault)
                    continue
                data = member.stream.read(_MAX_LIST_BYTES) if SPLIT_LIST.fullmatch(path) else None
                if dialect := self._dialect_of(member if data is None else member._replace(stream=io.BytesIO(data))):
                    dialects[path] = dialect
                elif data is not None:
                    lists[path], helpers[path] = data.decode("utf-8-sig", "replace").splitlines(), "it lists a split"
                elif self._is_chosen(path):
                    others.append(path)
        dialects |= _namesakes_of_scans(others, scans, dialects.values())
        surveyed._require_files(bool(scans), others, faults)
        surveyed._index = PageIndex(scans, dialects)
        surveyed._spellings = defaultdict(set)
        for stem in map(stem_of, scans):
            surveyed._spellings[as_plain_number(stem)].add(stem)
        if self.official_split:
            is_listing = {path: dialect not in _FOR_ONE_PAGE.values() for path, dialect in dialects.items()}
            surveyed._splits = Splits.find(is_listing, scans, lists, surveyed._index)
        return surveyed

    def _may_name_classes(self, path: str) -> bool:
        if isinstance(self.labels.names, str):
            return matches(self.labels.names, path)
        is_table = self.labels.table is not None and "*" not in self.labels.table and self._is_chosen(path)
        return self.labels.names is None and not is_table and NAMES_FILE.fullmatch(path) is not None

    def _is_chosen(self, path: str) -> bool:
        return self.labels.table is None or matches(self.labels.table, path)

    def _dialect_of(self, member: Member) -> Dialect | None:
        path = member.path
        if not self._is_chosen(path):
            return None
        # A table that the settings describe is read whatever it looks like, so that the user is told what it lacks.
        is_described = self.labels.table or self.labels.box_columns
        if is_described and (_TABLE.search(path) or (self.labels.table and self.labels.box_columns)):
            return "table"
        if is_workbook(path):
            with suppress(LakeError):  # One that cannot be opened is ignored, with a warning.
                return "table" if any(map(self.labels.has_boxes, sheets_of(member))) else None
        return dialect_of(path, member.stream)

    def _require_files(self, has_scans: bool, others: list[str], faults: list[LakeError]) -> None:
        """Fail unless the survey has found boxes and pages, and the names that the settings or YOLO's files need."""
        if not self._dialects and self.labels.table:
            cause = "no such file lists boxes, under the source's `path` or beside the params file"
            raise LakeError(cause, "Correct `labels.table`.", self.labels.table)
        if has_scans and not self._dialects:
            cause = f"no file lists boxes. Expected: {self.expects()}"
            fix = "Let `path` hold both the pages and their boxes, or name the file with `labels.table`."
            if unknown := sorted(filter(_MAY_LIST_BOXES.fullmatch, others)):
                cause += f". Not recognised: {unknown[0]}{f' and {len(unknown) - 1:,} more' if unknown[1:] else ''}"
                fix = (
                    "Save the boxes as a CSV file with a header, such as `file,label,xmin,ymin,xmax,ymax`. "
                    "If a table has other headings, name them with `labels.box_columns`."
                )
            raise LakeError(cause, fix)
        if self._dialects and not has_scans:
            raise LakeError("it has boxes, but no image of a page", "Let `path` hold both the pages and their boxes.")
        if "YOLO" in self._dialects.values():
            if faults:
                raise faults[0]
            if isinstance(self.labels.names, str) and not self._names:
                raise LakeError("no such file under `path` names classes", "Correct `labels.names`.", self.labels.names)

    def read_regions(self, member: Member) -> Iterator[Record]:
        records = self._records(member)
        return with_whole_labels(records) if self._dialects[member.path] == "table" else records

    def _records(self, member: Member) -> Iterator[Record]:
        dialect = self._dialects[member.path]
        if self._splits.tests_on_validation:
            yield observation("splits", "its validation set is the test set, since it has no other")
        pages: dict[str | None, PageLink] = {}
        counts: Counter[str | None] = Counter()
        is_empty = True
        for entry in self._entries(member, dialect):
            if isinstance(entry, Record):
                yield entry
                continue
            is_empty = False
            origin = f"{member.origin}, {entry.where}"
            if isinstance(entry, NoSample):
                yield ignored(origin, entry.reason)
                continue
            if not is_text(f"{entry.where}{entry.page}{entry.label}") or isinstance(entry.label, list | dict):
                raise LakeError(f"the page or the label of {entry.where!r} is not text", "Correct it.")
            if entry.page not in pages:
                pages[entry.page] = self._page(member, dialect, entry.page)
            counts[entry.page] += 1
            region, fault = (None, entry.region) if isinstance(entry.region, str) else (entry.region, None)
            yield region_record(
                pages[entry.page],
                counts[entry.page],
                origin,
                region,
                label=label_of(entry.label),
                split=split_stated(entry.split) or self._splits.of_files.get(member.path),
                writer=entry.writer or None,
                columns=entry.columns,
                reason=fault,
            )
        if is_empty:
            yield ignored(member.origin, "it lists no box")

    def _entries(self, member: Member, dialect: Dialect) -> Iterator[StatedBox | NoSample | Record]:
        """Yield what a file says, after an observation on how it is read."""
        if dialect == "table":
            yield from self.labels.boxes(member, self)
        elif dialect == "YOLO":
            names, named_by = self._names_for(member.path)
            yield observation("labels", f"YOLO boxes{named_by}")
            yield from text_files.read_yolo(member.stream, names)
        else:
            yield observation("labels", f"{dialect} boxes")
            if dialect == "Tesseract":
                yield from text_files.read_tesseract(member.stream)
            elif dialect == "Pascal VOC":
                yield from xml_files.read_voc(member.stream)
            elif dialect == "CVAT":
                yield from xml_files.read_cvat(member.stream)
            else:
                yield from json_files.read_json(member.stream, dialect)

    def _names_for(self, path: str) -> tuple[Names | None, str]:
        """Return the names of the classes in a YOLO file, and a phrase that says where they are from."""
        if isinstance(self.labels.names, list):
            return {str(number): name for number, name in enumerate(self.labels.names)}, ", named by `labels.names`"
        file = nearest(path, self._names)
        return (self._names[file], f", named by {file}") if file else (None, "")

    def _page(self, member: Member, dialect: Dialect, named: str | None) -> PageLink:
        if named is None or dialect in _FOR_ONE_PAGE.values():
            # Such files are copied and renamed with their scans, and the programs that read them go by their names.
            page = self.find_page(member)
            if page.is_missing and named:
                page = self.find_page(member, str(named))
            own = posixpath.splitext(member.path.rpartition("/")[2])[0]
            further = (self.find_page(member, name) for name in self._other_names(own, dialect))
        else:
            page = self.find_listed_page(member, named)
            further = (self.find_listed_page(member, name) for name in self._other_names(named, dialect))
        return next((other for other in further if not other.is_missing), page) if page.is_missing else page

    def _other_names(self, named: str, dialect: Dialect) -> Iterator[str]:
        """Yield the names that a scan may have had, before Label Studio or a spreadsheet changed them."""
        if _UPLOAD_PREFIX.search(named):
            yield _UPLOAD_PREFIX.sub("", named)
        stem = stem_of(named)
        if dialect == "table" and len(stems := self._spellings.get(as_plain_number(stem), ())) == 1:
            yield posixpath.join(posixpath.dirname(named), *stems)

    def warnings(self, folders: Collection[str], splits: Collection[str]) -> Iterator[DataWarning]:
        if "YOLO" in self._dialects.values() and not (self._names or self.labels.names):
            cause = "no file names YOLO's classes, so their numbers are the labels"
            fix = "Add its data.yaml or classes.txt, or list them in order, as in `labels: {names: [a, b]}`."
            yield DataWarning("unnamed-labels", cause, fix)
        if not splits and (only := self._splits.only) and only != "train":
            cause = f"all its boxes are named for {only}, which is taken as packaging, so a split is drawn"
            yield DataWarning("split-folder", cause, f"If they are all for {only}, set `default_split: {only}`.")

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        given = self.labels.model_fields_set
        if "names" in given and "YOLO" not in self._dialects.values():
            yield "labels.names", "YOLO's files"
        if "table" not in self._dialects.values():
            yield from ((f"labels.{key}", "a table of boxes") for key in sorted(given & BoxTable.model_fields.keys()))


def _namesakes_of_scans(others: list[str], scans: list[str], found: Collection[Dialect]) -> dict[str, Dialect]:
    """Return the files that did not look like boxes, but are named as the files that did. They are empty or damaged."""
    stems = set(map(stem_of, scans))
    dialects = {f".{extension}": dialect for extension, dialect in _FOR_ONE_PAGE.items() if dialect in found}
    parts = {path: posixpath.splitext(path.lower()) for path in others}
    return {path: dialects[end] for path, (start, end) in parts.items() if end in dialects and stem_of(start) in stems}


READER = BoxesReader
