"""Scans or photos of forms: a grid on each page, and a sample in each cell."""

import glob
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import combinations
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.globs import matches
from hasy_lake.formats.base.reader import Piece, Reader
from hasy_lake.formats.sheets.layouts import Exclusion, FilesLayout, Layout, Place
from hasy_lake.imaging.gray import BadSample, encode_png
from hasy_lake.imaging.scans import ScanFile
from hasy_lake.labels.naming import IMAGE_EXTENSIONS
from hasy_lake.labels.spelling import label_of
from hasy_lake.params import AnyCase, Ink
from hasy_lake.records.record import Kind, Record, ignored

MAX_FILE_BYTES = 1 << 30
_EXTENSION = re.compile(rf"\.({IMAGE_EXTENSIONS}|pdf)$", re.IGNORECASE)


class SheetsReader(Reader, Layout):
    ink: Ink = "dark"
    layouts: list[FilesLayout] = Field(default_factory=list)
    exclude: list[Exclusion] = Field(default_factory=list)
    writers: dict[str, str] = Field(default_factory=dict)
    """The writer of the files that fit each glob. Any other file counts as a writer of its own."""
    writer_per: Annotated[Literal["file", "page"], AnyCase] = "file"

    tasks_per_part: ClassVar[int] = 8
    """Eight tasks share each part, since a page is a second's work and one file may hold all the pages."""
    labelled_by: ClassVar[str] = "the cells' places"

    @model_validator(mode="after")
    def _complete_layouts(self) -> Self:
        """Fill in each of `layouts` from the source's own settings, and refuse one that cannot be used."""
        self.layouts[:] = [layout.over(self) for layout in self.layouts]
        for layout in self.layouts:
            layout.cell_labels()  # This raises an error if the labels do not fit the grid.
        for earlier, later in combinations(self.layouts, 2):
            # There is no page 0, so only an entry for all pages covers it. It stands here for "every page".
            if all(_covers_page(earlier, name, page) for name in later.files for page in later.pages or [0]):
                raise ValueError(f"the layout of `{later.files[0]}` is never used: put it before `{earlier.files[0]}`")
        if not self.layouts:
            self.cell_labels()
        return self

    @property
    def hides_names(self) -> bool:
        return self.private is not False

    @property
    def states(self) -> tuple[str, ...]:
        return ("page", "box")

    @property
    def keeps_pages_together(self) -> bool:
        """A collection may be a single form, and `split_by: writer` keeps together what matters more."""
        return False

    @property
    def _entries(self) -> list[Exclusion | FilesLayout]:
        """The entries of the settings that name files and pages."""
        return [*self.layouts, *self.exclude]

    def wants(self, path: str) -> bool:
        return _EXTENSION.search(path) is not None

    def expects(self) -> str:
        return "scans or photos, as PNG, JPEG, TIFF or PDF"

    def survey(self, paths: Iterable[str]) -> Self:
        """Refuse a file name that fits no file. If it is misspelt, that file would get another layout's labels."""
        unused = {*self.writers, *(pattern for entry in self._entries for pattern in entry.files)}
        if not unused:
            return self
        for path in paths:
            unused -= {pattern for pattern in unused if _names_file(pattern, path)}
        if unused:
            raise LakeError(f"no file fits `{min(unused)}`", "Correct that name in `layouts`, `exclude` or `writers`.")
        return self

    def read(self, member: Member) -> Iterator[Record]:
        for read_page in self.pieces(member):
            yield from read_page()

    def pieces(self, member: Member) -> Iterator[Piece]:
        """Yield a function for each page, which decodes the page and cuts it into samples."""
        exclusions = [entry for entry in self.exclude if entry.pages is None and _covers_page(entry, member.path, 1)]
        if any(map(_excludes_whole_pages, exclusions)):
            yield lambda: iter([ignored(member.origin, "excluded")])
            return
        with _refusing_bad_file(member):
            data = member.stream.read(MAX_FILE_BYTES + 1)
            if len(data) > MAX_FILE_BYTES:
                raise BadSample(f"the file is past the limit of {MAX_FILE_BYTES >> 30} GiB")
            file = ScanFile(data)
        # A page that does not exist is an error only for a file that is named in full. A glob may fit shorter files.
        for entry in self._entries:
            is_named = any(matches(glob.escape(name), member.path) for name in entry.files)
            if is_named and entry.pages and min(entry.pages) > file.page_count:
                cause = f"there is no page {min(entry.pages)}: it has {file.page_count}"
                raise LakeError(cause, "Correct `layouts` or `exclude`.", member.origin)
        for number in range(1, file.page_count + 1):
            yield partial(self._read_page, member, file, number)

    def _read_page(self, member: Member, file: ScanFile, number: int) -> Iterator[Record]:
        """Yield a picture of how one page was cut, and then a record for each of its cells."""
        # The imaging code is imported only when needed, since checking a source's settings may import every format.
        from hasy_lake.imaging.sheets.reading import read_page

        name = f"{member.path}/p{number}"
        origin = f"{member.origin}, page {number}" if file.page_count > 1 else member.origin
        exclusions = [entry for entry in self.exclude if _covers_page(entry, member.path, number)]
        if any(map(_excludes_whole_pages, exclusions)):
            yield ignored(origin, "excluded")
            return
        layout: Layout = next((entry for entry in self.layouts if _covers_page(entry, member.path, number)), self)
        try:
            labels = layout.cell_labels()
            for entry in exclusions:
                entry.require_within(layout.grid)  # type: ignore[arg-type]
        except ValueError as error:
            raise LakeError(str(error), "Correct `layouts` or `exclude` for this page.", origin) from None
        wanted = {place: label for place, label in labels.items() if not any(e.holds(*place) for e in exclusions)}
        with _refusing_bad_file(member):
            rgb = file.decode(number - 1, self.ink).dark_rgb(self.ink)
        cut = read_page(rgb, layout.shape, wanted, **layout.model_dump(include={"corners", "markers", "turn", "pen"}))
        yield Record(Kind.PICTURE, name, name, origin, data=cut.picture, reason=cut.refusal)
        if cut.refusal:
            return

        default_writer = name if self.writer_per == "page" else member.path
        writers = (writer for pattern, writer in self.writers.items() if _names_file(pattern, member.path))
        writer = next(writers, default_writer)
        for place in np.ndindex(layout.shape):
            cell_name = "{}/r{}c{}".format(name, *place)
            cell_origin = "{}, row {}, column {}".format(origin, *place)
            if cell := cut.cells.get(place):
                yield Record(
                    Kind.SAMPLE,
                    key=cell_name,
                    name=cell_name,
                    origin="{}, box {} {} {} {}".format(cell_origin, *cell.box),
                    label=label_of(wanted[place]),
                    writer=writer,
                    encoding="image",
                    data=encode_png(~cell.image if self.ink == "dark" else cell.image),
                    reason=cut.flaws[place],
                    page=name if file.page_count > 1 else member.path,
                    box=cell.box,
                )
            else:
                yield ignored(cell_origin, _why_no_sample(place, labels, wanted))


def _why_no_sample(place: Place, labelled: Container[Place], wanted: Container[Place]) -> str:
    """Return why a cell is ignored. `labelled` are the cells not skipped, and `wanted` those of them not excluded."""
    if place in wanted:
        return "empty cell"
    return "excluded" if place in labelled else "skipped"


def _names_file(pattern: str, path: str) -> bool:
    """Return whether `pattern` fits `path`, as a glob or as a plain name such as `scan[1].png`."""
    return matches(pattern, path) or matches(glob.escape(pattern), path)


def _covers_page(entry: Exclusion | FilesLayout, path: str, page: int) -> bool:
    return any(_names_file(pattern, path) for pattern in entry.files) and (entry.pages is None or page in entry.pages)


def _excludes_whole_pages(entry: Exclusion) -> bool:
    return entry.rows is None and entry.columns is None


@contextmanager
def _refusing_bad_file(member: Member) -> Iterator[None]:
    """Fail the source if a file cannot be decoded. It is hundreds of samples, too many to pass as one reject."""
    try:
        yield
    except BadSample as error:
        raise LakeError(
            str(error), "Save it again as PNG, JPEG, TIFF or PDF, or `exclude` it.", member.origin
        ) from None


READER = SheetsReader
