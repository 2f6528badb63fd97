"""The base class of every format: the settings that all formats share, and all that a format can declare.

A format must define `wants`, `expects` and `read`. Everything else has a default. A reader never opens a file itself:
`hasy_lake.sources` walks the folders and archives, and hands it one file at a time.
"""

import codecs
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, PrivateAttr, field_validator

from hasy_lake.archives.members import Member
from hasy_lake.errors import DataWarning, LakeError
from hasy_lake.labels.carried import CarriedColumns
from hasy_lake.labels.spelling import by_label, label_of
from hasy_lake.params import AnyCase, Ink, Settings, Split
from hasy_lake.records.record import Record

# A reader gives these two reasons for ignoring a file, and the source's warnings look for them.
NOT_WANTED = "not one of the source's files"
UNREADABLE = "it is no table of pixels"

Piece = Callable[[], Iterator[Record]]
"""A function that reads one piece of a file, such as a page."""
Listing = Callable[[], Iterator[Member]]
"""A function that walks all the files of a source, anew at each call."""


def _spelt_as_labels(rename: dict[str, str | None]) -> dict[str, str | None]:
    return {old: label_of(new) for old, new in by_label(rename).items()}


class Reader(Settings):
    """A format with its settings. A reader sees one file at a time, so any task can read any part of a source."""

    # These are the settings that a params file can give to a source of any format.

    format: str
    ink: Ink
    transposed: bool = False
    official_split: bool = True
    default_split: Split | None = None
    """The split of samples whose files do not name one."""
    rename: Annotated[dict[str, str | None], AfterValidator(_spelt_as_labels)] = Field(default_factory=dict)
    """The new name of each label. None in place of a name leaves that label's samples out."""
    unlabelled: Annotated[Literal["reject", "ignore"], AnyCase] = "reject"
    max_value: float | None = Field(default=None, gt=0)
    other_ink: Annotated[Literal["keep", "invert", "ignore"], AnyCase] = "keep"
    """What becomes of the images that are plainly in the other ink."""
    private: bool | None = None
    fit_ink: bool = False
    """Whether each image is cropped to its ink and brought to full contrast, whatever a dataset's recipe is."""
    read_hidden: bool = False
    name_encoding: str = "utf-8"

    # These are the facts that a format declares about itself, whatever its settings are.

    labelled_by: ClassVar[str] = "the files"
    """Where the labels come from, in words. The user sees it unless `read` reports something more exact."""
    label_fix: ClassVar[str] = "Check where the labels come from."
    """The advice to give when the labels look wrong."""
    scales_itself: ClassVar[bool] = False
    """Whether `read` applies `max_value` to the pixels that it yields, so that it must not be applied again."""
    pairs_by_row: ClassVar[bool] = False
    """Whether images and labels pair by position. If so, one missing label may shift all, and the source fails."""
    has_strokes: ClassVar[bool] = False
    """Whether the samples are pen strokes, not images."""
    takes_whole_images: ClassVar[bool] = False
    """Whether each image file is one sample with a class, so that annotations beside it are a sign of a misread."""
    salts_names: ClassVar[bool] = False
    """Whether `keep` publishes nothing of the files that could hold a name, so that a private source may be kept."""
    tasks_per_part: ClassVar[int] = 1
    """How many tasks unpack the same part and share its `pieces`. More than one pays if reading is the slow work."""
    read_ahead: ClassVar[str | None] = None
    """A glob for files whose content every task needs. Each is given to `having_read` before any task starts."""

    _in_colour: bool = PrivateAttr(default=False)

    @field_validator("name_encoding")
    @classmethod
    def _is_an_encoding(cls, name: str) -> str:
        try:
            # Encoding some text refuses codecs such as `hex`, which `lookup` knows but which are not for text.
            return "".encode(name).decode() or codecs.lookup(name).name
        except (LookupError, UnicodeError):
            raise ValueError(f"`{name}` is no encoding; try gbk, cp932, cp949, cp866 or cp850") from None

    @classmethod
    def class_for(cls, settings: Mapping[str, Any]) -> "type[Reader]":
        """Return the reader that these settings ask for, where a format has more than one."""
        return cls

    # These say which files belong to the format.

    @abstractmethod
    def wants(self, path: str) -> bool:
        """Return whether the file at `path` is one that `read` should be given."""

    @abstractmethod
    def expects(self) -> str:
        """Describe the files that `wants` looks for, for messages."""

    def why_not(self, path: str) -> str:
        """Return the reason to record for a file that `wants` has turned down."""
        return NOT_WANTED

    # These run once for the whole source, before any task starts. Each returns the reader to go on with.

    def survey(self, paths: Iterable[str]) -> Self:
        """Return a reader that has settled what depends on all the paths, such as which files form a pair.

        Listing a tar takes a pass over it, so a format takes no more from `paths` than it needs.
        """
        return self

    def survey_files(self, listing: Listing) -> "Reader":
        """Do what `survey` does. A format that has to look inside some files for that overrides this."""
        return self.survey(member.path for member in listing())

    def having_read(self, member: Member) -> Self:
        """Return a reader that knows the content of a file that `read_ahead` matches."""
        raise NotImplementedError

    def with_label_table(self, glob: str) -> Self:
        """Return a reader whose `label_table` is `glob`. Only a format that has a `label_table` is asked."""
        raise NotImplementedError

    def with_colour(self) -> Self:
        """Return a reader that is `in_colour`."""
        reader = self.model_copy()
        reader._in_colour = True
        return reader

    @property
    def in_colour(self) -> bool:
        """Whether a dataset keeps the originals, so that what is cut from a page is needed in its own colours too."""
        return self._in_colour

    # These read one file.

    @abstractmethod
    def read(self, member: Member) -> Iterator[Record]:
        """Yield the records of one file."""

    def pieces(self, member: Member) -> Iterable[Piece]:
        """Divide the work of `read` into pieces that different tasks can do. See `tasks_per_part`."""
        return [partial(self.read, member)]

    @property
    def reads_files_apart(self) -> bool:
        """Whether a file's samples follow from that file and the reader's fields alone, once `survey` has set those.

        Such a reader yields no annotation and no table, and gives each sample its name as its key. A build can then
        read only the files that have changed.
        """
        return False

    def join(self, records: Iterable[Record], draw: bool = False) -> Iterable[Record]:
        """Make samples of records that several files gave under one key, such as a page and its regions.

        `records` has all the records of each of its keys. With `draw`, pictures of how they were joined are added.
        """
        return records

    # These say what is known of each sample, given the source's settings.

    @property
    def gives_texts(self) -> bool:
        """Whether each sample has a `text`, and no `label`."""
        return False

    @property
    def states(self) -> tuple[str, ...]:
        """Which of `page`, `box`, `region_type` and `reading_order` the samples may have. Only these are stored."""
        return ()

    @property
    def keeps_pages_together(self) -> bool:
        """Whether a drawn split keeps the samples of a page on one side, unless `split_by` says otherwise."""
        return "page" in self.states

    # These say what a source has besides its samples, given its settings.

    @property
    def label_table(self) -> str | None:
        """A glob for the table that lists the labels. The table may lie outside the source's `path`."""
        return None

    @property
    def label_model(self) -> str | None:
        """The folder of the model that labels the samples, which the reader then leaves without labels."""
        return None

    @property
    def writers_path(self) -> str | None:
        """The place of further files that must name the writer of every sample. It may lie outside `path`."""
        return None

    @property
    def may_name_writers(self) -> bool:
        """Whether the samples can have writers at all. If not, a split by writer is refused before any is read."""
        return True

    @property
    def lists_classes(self) -> bool:
        """Whether the labels are ids, each of which `classes_file` has to name."""
        return False

    @property
    def classes_file(self) -> str:
        """The file that names the classes, if the source has one."""
        return "symbols.csv"

    @property
    def carrier(self) -> CarriedColumns | None:
        """The settings `columns` and `decimal_comma`, if the format can carry a table's further columns along."""
        return None

    @property
    def full_extent(self) -> float | None:
        """The extent at which a drawing fills its image, if a setting gives it."""
        return None

    # These keep people's names out of what is published.

    @property
    def hides_names(self) -> bool:
        """Whether file names may describe a person, so that nothing published may depend on them."""
        return bool(self.private)

    def conceals(self, sample: Record) -> bool:
        """Return whether this sample's name may describe a person. One such sample makes the whole source private."""
        return self.hides_names

    # These warn the user, once the whole source has been read.

    def warnings(self, folders: Collection[str], splits: Collection[str]) -> Iterable[DataWarning]:
        """Return warnings about the format's own guesses, given the folders and the splits of all the samples."""
        return ()

    def growth_warning(self) -> DataWarning | None:
        """Return a warning if files that are added to the source could change the ids of those that are there."""
        return None

    def idle_settings(self) -> Iterable[tuple[str, str]]:
        """Return each setting that has no effect, with the setting that it would need."""
        return ()


def nothing_found(layouts: Sequence[Reader]) -> LakeError:
    """Return the error for a source that has no file of any of these layouts."""
    expected = "; or ".join(layout.expects() for layout in layouts)
    return LakeError(f"it holds no samples. Expected: {expected}", "Check `path` and `format`.")


def changing_ids(left_out: Sequence[str], fix: str) -> DataWarning | None:
    """Return the warning for ids that leave out these folders above every sample, or None if they leave out none."""
    if not left_out:
        return None
    cause = (
        f"its ids leave out `{'/'.join(left_out)}`, since every sample lies there. If samples are added beside that, "
        "every id will change, and the stable split with it"
    )
    return DataWarning("changing-ids", cause, fix)


def too_few_writers(count: int) -> LakeError:
    """Return the error for a source that is to be split by writer, and has only `count` of them."""
    return LakeError(
        f"it is to be split by writer, and has {count} known writers",
        "Name the writers (a `writer` column, a `writer` group in `labels.pattern`, or for forms in one file "
        "`writer_per: page`), or remove `split_by`.",
    )
