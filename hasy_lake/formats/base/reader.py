"""What a format has to provide, and what it gets for free."""

import codecs
import fnmatch
import re
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, field_validator

from hasy_lake.archives.members import FAULTS, Member, Part, fault_of, head_of, is_hidden, is_litter, walk
from hasy_lake.errors import DataWarning, LakeError
from hasy_lake.labels.naming import IMAGE_EXTENSIONS
from hasy_lake.labels.spelling import by_label, is_text, label_of
from hasy_lake.params import AnyCase, Ink, Settings, Split
from hasy_lake.records.record import Record, ignored

LITTER = "system litter"
HIDDEN = "its name starts with a dot"
NOT_WANTED = "not one of the source's files"
UNREADABLE = "it is no table of pixels"
_DATA = re.compile(
    rf"(\.({IMAGE_EXTENSIONS}|jp2|jxl|svg|psd|tga|dng|cr2|nef|[ct]sv|xlsx?|jsonl|ndjson|inkml|np[yz]|mat|h(df)?5|pkl|pt"
    r"|parquet|arrow|cdb)|ubyte)(\.(gz|bz2|xz|zst))?$",
    re.IGNORECASE,
)
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8", b"BM", b"II*", b"MM\0*", b"GIF8", b"RIFF")


def _renames(typed: dict[str, str | None]) -> dict[str, str | None]:
    return {label: label_of(new) for label, new in by_label(typed).items()}


class Reader(Settings):
    """A format with its settings. It sees one member at a time, so any task can read any part of a source."""

    format: str
    ink: Ink
    transposed: bool = False
    official_split: bool = True
    default_split: Split | None = None
    """Of the samples for which the files state none."""
    rename: Annotated[dict[str, str | None], AfterValidator(_renames)] = Field(default_factory=dict)
    """None leaves that label's samples out."""
    unlabelled: Annotated[Literal["reject", "ignore"], AnyCase] = "reject"
    max_value: float | None = Field(default=None, gt=0)
    private: bool | None = None
    fit_ink: bool = False
    """Whatever a dataset's recipe, crop each image to its ink and bring it to full contrast."""
    read_hidden: bool = False
    name_encoding: str = "utf-8"

    labelled_by: ClassVar[str] = "the files"
    """Where the labels come from, unless a remark says more."""
    label_fix: ClassVar[str] = "Check where the labels come from."
    scales_itself: ClassVar[bool] = False
    """It applies `max_value` as it reads."""
    pairs_by_row: ClassVar[bool] = False
    """Then a sample without a label means that every label may be shifted, and the source fails."""
    has_strokes: ClassVar[bool] = False
    salts_names: ClassVar[bool] = False
    """`keep` publishes nothing of this format's files that could hold a name, so a private source may be kept."""

    @field_validator("name_encoding")
    @classmethod
    def _is_an_encoding(cls, name: str) -> str:
        try:
            return "".encode(name).decode() or codecs.lookup(name).name
        except (LookupError, UnicodeError):
            raise ValueError(f"`{name}` is no encoding; try gbk, cp932, cp949, cp866 or cp850") from None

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
        """Whether file names may describe a person, so that nothing published may depend on them."""
        return bool(self.private)

    def conceals(self, sample: Record) -> bool:
        """Whether this sample's name may describe a person. One such sample makes the whole source private."""
        return self.hides_names

    @property
    def may_name_writers(self) -> bool:
        return True

    @property
    def lists_classes(self) -> bool:
        """Whether labels are numbers that a `symbols.csv` has to name."""
        return False

    @property
    def full_extent(self) -> float | None:
        """From which a drawing fills its image, if a setting says."""
        return None

    def warnings(self, folders: Collection[str], splits: Collection[str]) -> Iterable[DataWarning]:
        """Of its own guesses, given the folders and the splits of all the samples."""
        return ()

    def idle_settings(self) -> Iterable[tuple[str, str]]:
        """Each setting that does nothing, with what it would need."""
        return ()

    def share_out(self, parts: list[Part]) -> list[Part]:
        """One for each task."""
        return parts

    def scan(self, part: Part) -> Iterator[Record]:
        return self.scan_with(part, self.read, others=True)

    def scan_with(self, part: Part, read: Callable[[Member], Iterator[Record]], others: bool) -> Iterator[Record]:
        """With `others`, the files that are not read are accounted for as well."""
        yield from (ignored(name, reason) for name, reason in part.skipped if others)
        for member in walk(part, self.name_encoding):
            if not (reason := self.passes_over(member)) and self.wants(member.path):
                try:
                    yield from read(member)
                except FAULTS as error:
                    raise fault_of(error, member.origin) from None
            elif others:
                yield ignored(_shown(member.origin), reason or self.why_not(member.path))

    def why_not(self, path: str) -> str:
        return NOT_WANTED

    def passes_over(self, member: Member) -> str | None:
        """Why a member is not looked at, whatever its kind."""
        if is_litter(path := member.path):
            return LITTER
        if is_hidden(path):
            # macOS keeps a file's attributes in `._NAME`, but `._0.png` may be the first full stop.
            if "/._" in f"/{path}" and not head_of(member.stream).startswith(_IMAGE_STARTS):
                return LITTER
            if not self.read_hidden:
                return HIDDEN if self.wants(path) else LITTER
        if not is_text(member.origin):
            if not self.wants(path):
                return NOT_WANTED
            fix = (
                "Set `name_encoding` to the code page of the system that packed it: gbk, cp932, cp949, cp866, cp850..."
            )
            raise LakeError(f"its name is not {self.name_encoding}", fix, _shown(member.origin))
        return None

    def paths(self, parts: Sequence[Part]) -> Iterator[str]:
        members = (member for part in parts for member in walk(part, self.name_encoding))
        return (member.path for member in members if not self.passes_over(member))


def looks_like_data(file: Record) -> bool:
    """Of one that was ignored."""
    return file.reason in (HIDDEN, UNREADABLE) or (file.reason == NOT_WANTED and bool(_DATA.search(file.origin)))


def _shown(name: str) -> str:
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def choose(layouts: Sequence[Reader], parts: Sequence[Part]) -> Reader:
    """The first of a source's layouts whose files are present, ready to read."""
    paths = partial(layouts[0].paths, parts)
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
