"""Files that a source's format does not read: what they are, and whether they say more of its images than was read."""

import heapq
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from glob import escape
from pathlib import PurePosixPath
from statistics import median
from typing import Self

from pydantic import BaseModel, Field

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.box_files import box_columns
from hasy_lake.labels import text
from hasy_lake.labels.naming import IMAGE_EXTENSIONS
from hasy_lake.records.record import Kind, Record
from hasy_lake.sources import kinds
from hasy_lake.sources.kinds import FileKind
from hasy_lake.sources.skipping import printable

TOPIC = "unread file"
_COMPARED_NAMES = 200
"""How many names of images are compared. Every task keeps those with the lowest hashes, and so keeps the same ones."""
_NAMED_IMAGE = re.compile(rf"[\"'>/\\,;|\t\n]([^\"'<>/\\,;|\t\n]{{1,200}})\.(?:{IMAGE_EXTENSIONS})\b", re.IGNORECASE)
_LABEL_IN_JSON = re.compile(r'"(label|class|cls|digit|category|target)"\s*:\s*("[^"]*"|\d+)', re.IGNORECASE)


class UnreadFiles(BaseModel):
    """The files of one kind that were not read, or not for their boxes."""

    count: int = 1
    origin: str
    """The origin of one of them."""
    first: str
    """The path that sorts first. `last` is the one that sorts last."""
    last: str
    images: set[int] = Field(default_factory=set)
    """Hashes of the names of the images that they may describe, as `image_names` makes them."""
    may_describe_any: bool = False
    """Whether one of them was too long to be searched for all the images that it names."""
    is_named: bool = False
    """Whether they are the source's `labels.table`."""
    box_area: float | None = None
    """The area of the usual box where each image has one box. Up to 1, it is a share of the image."""

    @classmethod
    def total(cls, parts: list[Self]) -> Self:
        areas = [part.box_area for part in parts if part.box_area is not None]
        return cls(
            count=sum(part.count for part in parts),
            origin=min(part.origin for part in parts),
            first=min(part.first for part in parts),
            last=max(part.last for part in parts),
            images=lowest(name for part in parts for name in part.images),
            may_describe_any=any(part.may_describe_any for part in parts),
            is_named=any(part.is_named for part in parts),
            box_area=min(areas) if len(areas) == len(parts) else None,
        )

    @property
    def glob(self) -> str:
        """A glob for the files, as it is written in YAML."""
        first, last = PurePosixPath(self.first), PurePosixPath(self.last)
        glob = escape(self.first if self.count == 1 else first.name) if first.name == last.name else f"*{first.suffix}"
        return glob if re.fullmatch(r"\w[\w./-]*", glob) else json.dumps(glob, ensure_ascii=False)

    def in_words(self, kind: FileKind) -> str:
        """Describe the files, as in `IDX files (a-ubyte and 3 more)`."""
        return f"{kind.name} ({self.origin}{f' and {self.count - 1:,} more' if self.count > 1 else ''})"


def note(member: Member, kind: FileKind, head: bytes, is_named: bool = False) -> Record:
    """Return the observation that a file of this kind was not read. `is_named` says that a setting names the file."""
    path = printable(member.path)
    files = UnreadFiles(origin=printable(member.origin), first=path, last=path, is_named=is_named)
    stem = _stem(member.path)
    content = kinds.as_text(head)
    if kind in (kinds.JSON, kinds.XML):  # These often lie in a folder of their own.
        files.images = {_hash(stem.rpartition("/")[2])}
    elif kind.role in ("companion", "notes") and kind != kinds.LISTS_OF_IMAGES:
        files.images = set() if _repeats_folder(member.path, content) else {_hash(f"/{stem}")}
    elif kind.role in ("annotations", "notes"):
        names = {re.sub(r"^gt_|_gt$", "", stem.rpartition("/")[2]), *_named_images(content)}
        if kind == kinds.BOXES["table"]:
            listed, files.box_area = _in_table(content)
            names |= listed
        elif kind == kinds.BOXES["YOLO"] and len(numbers := content.split()) == 5:
            files.box_area = next(_areas([numbers[1:]], are_corners=False), None)
        files.images = lowest(_hash(name.strip().casefold()) for name in names)
        files.may_describe_any = len(head) >= kinds.HEAD_BYTES
    return Record(Kind.OBSERVATION, path, TOPIC, "", label=kind.name, reason=files.model_dump_json())


def note_unopened(member: Member) -> Record:
    """Look into a file that the format has not opened, and return the observation of what it is."""
    head = kinds.head_of_unread(member)
    kind = kinds.kind_of(member, head) or kinds.other_kind(member)
    if kind in kinds.OF_ONE_IMAGE and len(_named_images(kinds.as_text(head))) > 2:
        kind = kinds.LISTS_OF_IMAGES
    return note(member, kind, head)


def noted(observations: Iterable[Record]) -> dict[str, UnreadFiles]:
    """Add up what `note` has returned, by the name of each kind."""
    by_kind: dict[str, list[UnreadFiles]] = {}
    for record in observations:
        if record.name == TOPIC:
            by_kind.setdefault(record.label or "", []).append(UnreadFiles(**json.loads(record.reason or "")))
    return {name: UnreadFiles.total(parts) for name, parts in by_kind.items()}


def with_found(error: LakeError, format: str, found: Mapping[str, UnreadFiles]) -> LakeError:
    """Add to the error of a source that has no samples in this format what it does have, and what would read that."""
    if not found:
        return error
    images = found[kinds.IMAGES.name].count if kinds.IMAGES.name in found else 0

    def is_telling(kind: FileKind) -> bool:
        """Return whether files of this kind say something about the right format."""
        if kind.role in ("companion", "notes"):
            return 0 < images <= 2 * found[kind.name].count and kind.format is not None
        return kind.name in kinds.BY_NAME and (images > 0 or kind.role != "labels")

    def rank(kind: FileKind) -> tuple[object, ...]:
        # What describes the images says more about the right format than the images do.
        is_description = images > 0 and kind.role != "samples"
        return not is_telling(kind), not is_description, kind.format == "sheets", -found[kind.name].count, kind.name

    ranked = sorted(map(kinds.named, found), key=rank)
    clauses = []
    for kind in ([*filter(is_telling, ranked)] or ranked)[:4]:
        clauses.append(found[kind.name].in_words(kind))
        # Some format may well read a text file whose content was not recognised.
        is_known = is_telling(kind) or not kinds.TEXT_FILE.search(found[kind.name].first)
        if is_known and (kind.format != format or kind.role != "samples"):
            clauses[-1] += f", which `format: {kind.format}` reads" if kind.format else ", which no format reads"
    error.cause += f". Found: {'; '.join(clauses)}"
    if is_telling(first := ranked[0]) and (first.format != format or first.role == "labels"):
        error.fix = first.fix(found[first.name].glob)
        if first.role == "annotations" and not images:
            error.fix = f"Let `path` hold the images too. {error.fix}"
    return error


def image_names(paths: Iterable[str]) -> set[int]:
    """Return some hashes by which `UnreadFiles` may know these images: of their stems, with and without the folder."""
    return lowest(_hash(name) for stem in map(_stem, paths) for name in (f"/{stem}", stem.rpartition("/")[2]))


def lowest(hashes: Iterable[int]) -> set[int]:
    return set(heapq.nsmallest(_COMPARED_NAMES, set(hashes)))


def _stem(path: str) -> str:
    """Cut a path at the first dot of the file's name, so that `a.gt.txt` and `a.bin.png` have one stem."""
    folder, slash, name = path.casefold().rpartition("/")
    return folder + slash + name.partition(".")[0]


def _named_images(content: str) -> set[str]:
    """Return the stems of the image files that a text names."""
    return {name.partition(".")[0] for name in _NAMED_IMAGE.findall(f"\n{content}")}


def _repeats_folder(path: str, content: str) -> bool:
    """Return whether a file gives its folder's name as the label, and so says nothing that was not read."""
    folder = PurePosixPath(path).parent.name
    stated = _LABEL_IN_JSON.search(content)
    return bool(folder) and (stated[2] if stated else content).strip().strip('"') == folder


def _hash(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))


def _in_table(content: str) -> tuple[set[str], float | None]:
    """Return the stems of the images in a table of boxes, and the usual box's area if each image has only one."""
    separator = max(text.SEPARATORS, key=content.count)
    rows = [text.cells(line, separator) for line in content.splitlines() if line.strip()]
    for place, header in enumerate(rows[: text.TITLE_LINES]):
        if file := text.key_among(header, kinds.FILE_HEADINGS):
            whole = [row for row in rows[place + 1 :] if len(row) == len(header)]
            files = [row[header.index(file)].replace("\\", "/") for row in whole]
            areas = []
            if (box := box_columns(header)) and len(box.positions) == 4 and len(set(files)) == len(files):
                areas = list(_areas(([row[at] for at in box.positions] for row in whole), box.form == "corners"))
            return {_stem(file).rpartition("/")[2] for file in files}, median(areas) if areas else None
    return set(), None


def _areas(boxes: Iterable[list[str]], are_corners: bool) -> Iterator[float]:
    for cells in boxes:
        with suppress(ValueError):
            left, top, across, down = (float(cell.replace(",", ".")) for cell in cells)
            area = abs((across - left) * (down - top) if are_corners else across * down)
            if area < 1e18:
                yield area
