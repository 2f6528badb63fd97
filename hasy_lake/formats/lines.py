"""One image file for each word or line. Its text is in a `.gt.txt` or `.txt` beside it, or in a table."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import filterfalse, groupby
from operator import attrgetter, itemgetter
from pathlib import PurePosixPath
from typing import ClassVar, Literal, Self

from pydantic import Field

from hasy_lake.archives.members import Member, head_of
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.files import FileLabels, FilesReader
from hasy_lake.labels import text, transcripts
from hasy_lake.labels.carried import CarriedColumns
from hasy_lake.labels.listings import Line
from hasy_lake.labels.naming import IMAGE_EXTENSIONS
from hasy_lake.labels.workbooks import Sheet
from hasy_lake.params import Ink, Texts
from hasy_lake.records.record import Kind, Record, ignored, image_file, table_folder

MAX_TEXT_BYTES = 64 << 10
NO_IMAGE = "no image has its name"
_SEVERAL_LINES = "its text file has several lines"

_EXTENSION = rf"\.({IMAGE_EXTENSIONS})"
_IMAGE = re.compile(f"{_EXTENSION}$", re.IGNORECASE)
_ENDINGS = re.compile(rf"(\.(bin|nrm))?(({_EXTENSION})?(\.gt)?\.txt|{_EXTENSION})$", re.IGNORECASE)
"""What follows a stem. OCRopus, and Calamari after it, call an image `.bin.png` or `.nrm.png` by how it was cleaned."""
_FOLDER_OF_A_KIND = re.compile(r"images?|imgs?|png|gt|ground.?truth|labels?|texts?|txt|transcriptions?", re.IGNORECASE)
_DOCUMENTATION = re.compile(r"(^|/)(readme|licen[cs]e|notice|copying|citation)[^/]*$", re.IGNORECASE)
_JSON_OF_TEXTS = re.compile(rf'\s*\{{\s*"[^"]+\.({IMAGE_EXTENSIONS})"\s*:', re.IGNORECASE)


class LineLabels(FileLabels):
    """The setting `labels`, which names the table of the texts, and says what a file's name tells of its line."""

    label_column: Texts = Field(
        ["text", "transcription", "transcript", "ground_truth", "gt", "sentence", "latex", "formula", "word", "label"]
    )
    page_column: str | None = None
    """The column that names the page of each line."""
    folders: None = None
    one_hot: Literal[False] = False

    group: ClassVar[str] = "page"
    example: ClassVar[str] = "(?P<page>.*)_line"

    def lines(self, member: Member, carrier: CarriedColumns) -> Iterator[Line | Record]:
        """Return the lines of a table, each with its page among the carried columns."""
        if _JSON_OF_TEXTS.match(head_of(member.stream).decode("utf-8-sig", "replace")):
            fix = "Make JSON Lines of it with `jq -c 'to_entries[] | {file: .key, text: .value}'`."
            raise LakeError("it is one JSON object, and not JSON Lines", fix)
        if self.page_column:
            carrier = carrier.model_copy(update={"columns": carrier.columns | {"page": self.page_column}})
        return super().lines(member, carrier)

    def _from_text(
        self, numbered: text.Lines, carrier: CarriedColumns, sheet: Sheet | None = None
    ) -> Iterator[Line | Record]:
        if not sheet:
            numbered = transcripts.as_csv(numbered, {"file": self.file_column, "label": self.label_column})
        return super()._from_text(numbered, carrier, sheet)


class LinesReader(FilesReader):
    ink: Ink = "dark"
    labels: LineLabels = Field(default_factory=LineLabels)
    _table_folders: frozenset[str] = frozenset()
    """The folders in which tables lie, each with a slash at its end."""

    extension: ClassVar[re.Pattern[str]] = _IMAGE
    file_kind: ClassVar[str] = "image"

    @property
    def gives_texts(self) -> bool:
        return True

    @property
    def states(self) -> tuple[str, ...]:
        return ("page",) if self.labels.page_column or "(?P<page>" in (self.labels.pattern or "") else ()

    @property
    def reads_files_apart(self) -> bool:
        return False

    @property
    def labelled_by(self) -> str:  # type: ignore[override]
        return self.labels.table or "the text files beside the images"

    @property
    def label_fix(self) -> str:  # type: ignore[override]
        if self.labels.table:
            return "Give each image a line in the table, and name the column of the texts with `labels.label_column`."
        return "Put a NAME.gt.txt beside each NAME.png, or name a table of the texts with `labels.table`."

    @property
    def _has_class_folders(self) -> bool:
        return False

    @property
    def _is_by_folder(self) -> bool:
        return False

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        yield from super().idle_settings()
        if self.labels.page_column and not self.labels.table:
            yield "labels.page_column", "`labels.table`"

    def wants(self, path: str) -> bool:
        return bool(_IMAGE.search(path)) or self._is_table(path) or (not self.labels.table and _is_text_file(path))

    def expects(self) -> str:
        return super().expects() + ("" if self.labels.table else ", each with a .gt.txt or .txt of the same name")

    def survey(self, paths: Iterable[str]) -> Self:
        if not self.labels.table:
            return super().survey(paths)
        listed = list(paths)
        surveyed = super().survey(listed)
        surveyed._table_folders = frozenset(f"{posixpath.dirname(path)}/" for path in filter(self._is_table, listed))
        return surveyed

    def read(self, member: Member) -> Iterator[Record]:
        if self._is_table(member.path):
            return map(_with_text, self._read_table(member))
        if _is_text_file(member.path):
            return iter([_text_file(member)])
        return self.read_sample_file(member)

    def read_sample_file(self, member: Member) -> Iterator[Record]:
        key = self._stem(member.path) if self.labels.table else _key(member.path)
        if not self.is_sample_file(member.path):
            # The record meets the image's text, which is then left out with it.
            yield Record(Kind.IGNORED, key, member.path, member.origin, member.path, reason=self.why_not(member.path))
            return
        sample = self.described_by_path(image_file(key, self.key_and_name(member)[1], member), member.path)
        if pattern := self.labels.pattern:
            subject = member.path if "/" in pattern else posixpath.basename(member.path)
            match = re.search(pattern, subject, re.IGNORECASE)
            sample.page = match.groupdict().get("page") if match else None
        yield sample

    def join(self, records: Iterable[Record], draw: bool = False) -> Iterator[Record]:
        """Give each image its text file, and account for the texts that have no image."""
        namesakes: defaultdict[str, list[Record]] = defaultdict(list)
        for record in records:
            namesakes[record.key].append(record)
        for group in namesakes.values():
            group.sort(key=attrgetter("origin"))
            texts = [record for record in group if record.kind == Kind.ANNOTATION]
            images = [record for record in group if record.kind != Kind.ANNOTATION and record.path]
            yield from (record for record in group if record.kind != Kind.ANNOTATION)
            yield from self._lines_of_tables(texts, images) if self.labels.table else _paired(texts, images)

    def _lines_of_tables(self, texts: list[Record], images: list[Record]) -> Iterator[Record]:
        """Pair each table's lines with images, but not with those of a folder elsewhere that has a table of its own."""
        by_owner: defaultdict[str, list[Record]] = defaultdict(list)
        for image in images:
            above = (f"{folder}/" for folder in PurePosixPath(image.path or "").parents)
            by_owner[next(filter(self._table_folders.__contains__, above), "")].append(image)
        for folder, lines in groupby(sorted(texts, key=table_folder), table_folder):
            owners = (owner for owner in by_owner if owner.startswith(folder) or folder.startswith(owner))
            yield from _lines_of_table(list(lines), [image for owner in owners for image in by_owner[owner]])


def _is_text_file(path: str) -> bool:
    return path.lower().endswith(".txt")


def _key(path: str) -> str:
    """Return what an image and its text file have in common, also if they lie in `images` and `labels`."""
    *folders, stem = _ENDINGS.sub("", path).split("/")
    return posixpath.join(*filterfalse(_FOLDER_OF_A_KIND.fullmatch, folders), stem.casefold())


def _text_file(member: Member) -> Record:
    annotation = Record(Kind.ANNOTATION, _key(member.path), member.path, member.origin, member.path)
    data = member.stream.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        annotation.reason = f"its text file is past the limit of {MAX_TEXT_BYTES >> 10} KiB"
        return annotation
    try:
        annotation.text = data.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        annotation.text = None
    if annotation.text is None or "\0" in annotation.text:  # UTF-16 without its mark may pass for UTF-8.
        annotation.text, annotation.reason = None, "its text file is not UTF-8"
    elif re.search("[\r\n]", annotation.text):
        annotation.reason = _SEVERAL_LINES
    return annotation


def _paired(texts: list[Record], images: list[Record]) -> Iterator[Record]:
    """Copy the text files of one key into their images, and yield a record for each that is left over."""
    by_stem: defaultdict[str, tuple[list[Record], list[Record]]] = defaultdict(lambda: ([], []))
    for side, records in enumerate((texts, images)):
        for record in records:
            by_stem[_ENDINGS.sub("", record.path or "")][side].append(record)
    groups = list(by_stem.values())
    if len(groups) == 2 and not any(map(all, groups)):
        groups = [(texts, images)] if texts and images else groups
    for its_texts, its_images in groups:
        samples = [image for image in its_images if image.kind == Kind.SAMPLE]
        if not samples:
            yield from (_without_image(annotation, its_images) for annotation in its_texts)
        elif its_texts:
            yield from _give_text(its_texts, samples)


def _give_text(texts: list[Record], samples: list[Record]) -> Iterator[Record]:
    """Give the one sample its text. Beside a `.gt.txt`, a `.txt` is what a program read, and is ignored."""
    truths = [annotation for annotation in texts if _is_ground_truth(annotation)] or texts
    if len(samples) > 1:
        ending = re.escape(_ENDINGS.search(samples[0].path or "")[0])  # type: ignore[index]
        cause = f"its image could be {samples[0].origin} or {samples[1].origin}"
        raise LakeError(cause, f"Keep one of those, or choose with `only: '{ending}$'`.", truths[0].origin)
    [sample] = samples
    if len({truth.text for truth in truths}) > 1:
        cause = f"its text could be in {truths[0].origin} or {truths[-1].origin}"
        raise LakeError(cause, "Keep one of those.", sample.origin)
    sample.text = truths[0].text
    sample.reason = sample.reason or truths[0].reason
    for annotation in texts:
        if annotation is not truths[0]:
            yield ignored(annotation.origin, f"its image has its text from {posixpath.basename(truths[0].name)}")


def _is_ground_truth(annotation: Record) -> bool:
    return annotation.name.lower().endswith(".gt.txt")


def _without_image(annotation: Record, left_out: list[Record]) -> Record:
    """Return the record of a text file that has no image. It is a lost line, unless it looks like something else."""
    if left_out:
        return ignored(annotation.origin, "`only` leaves its image out")
    if not _is_ground_truth(annotation) and (annotation.reason or _DOCUMENTATION.search(annotation.name)):
        return ignored(annotation.origin, NO_IMAGE)
    return Record(Kind.SAMPLE, annotation.key, annotation.name, annotation.origin, reason=NO_IMAGE)


def _lines_of_table(texts: list[Record], images: list[Record]) -> Iterator[Record]:
    """Yield the annotations of one key that have an image, and a reject for each that has none."""
    read = {image.path for image in images if image.kind == Kind.SAMPLE}
    left_out = {image.path for image in images} - read
    endings = [(_endings(image.name), image.kind == Kind.SAMPLE) for image in images]
    # An image fits if its path is an end of the listed one, or the listed one is an end of its path.
    is_read_by_path = {ends[0]: is_read for ends, is_read in sorted(endings, key=itemgetter(1))}
    is_read_by_end = {end: is_read for ends, is_read in sorted(endings, key=itemgetter(1)) for end in ends}
    for annotation in texts:
        listed = _endings(annotation.name)
        fits = {is_read_by_end.get(listed[0]), *map(is_read_by_path.get, listed)} - {None}
        if annotation.path in read or (True in fits and annotation.path not in left_out):
            yield annotation
        elif not fits and annotation.path not in left_out:
            reason = f"its image `{annotation.name}` is missing"
            yield Record(Kind.SAMPLE, annotation.origin, annotation.origin, annotation.origin, reason=reason)


def _endings(path: str) -> list[str]:
    """Return each end of an image's path, the longest first, without letter case or the extension."""
    steps = _IMAGE.sub("", path).casefold().split("/")
    return ["/".join(steps[start:]) for start in range(len(steps))]


def _with_text(record: Record) -> Record:
    """Turn the label of a table's line into its text, and take its page out of the carried columns."""
    if record.kind == Kind.ANNOTATION:
        record.text, record.label = record.label, None
        if record.columns:
            columns = json.loads(record.columns)
            record.page = columns.pop("page", None)
            record.columns = json.dumps(columns) if columns else None
    return record


READER = LinesReader
