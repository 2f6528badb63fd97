"""Scans or photos of forms: a grid on each page, and a sample in each cell."""

import glob
import re
from collections.abc import Callable, Iterable, Iterator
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
from hasy_lake.formats.sheets.grids import Exclusion, FilesLayout, Layout
from hasy_lake.imaging.gray import BadSample, Pixels, encode_png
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
    """By a pattern of file names. Any other file is a writer of its own."""
    writer_per: Annotated[Literal["file", "page"], AnyCase] = "file"

    tasks_per_part: ClassVar[int] = 8
    """A page is a second's work in few bytes, and one file may hold them all."""
    labelled_by: ClassVar[str] = "the cells' places"

    @model_validator(mode="after")
    def _complete_layouts(self) -> Self:
        self.layouts[:] = [layout.over(self) for layout in self.layouts]
        for layout in self.layouts:
            layout.cell_labels()
        for earlier, later in combinations(self.layouts, 2):
            if all(_fits(earlier, name, page) for name in later.files for page in later.pages or [0]):
                raise ValueError(f"the layout of `{later.files[0]}` is never used: put it before `{earlier.files[0]}`")
        if not self.layouts:
            self.cell_labels()
        return self

    @property
    def hides_names(self) -> bool:
        return self.private is not False

    def wants(self, path: str) -> bool:
        return _EXTENSION.search(path) is not None

    def expects(self) -> str:
        return "scans or photos, as PNG, JPEG, TIFF or PDF"

    def survey(self, paths: Iterable[str]) -> Self:
        """A misspelt file name would leave that file under another layout's labels."""
        unused = {*self.writers, *(name for entry in (*self.layouts, *self.exclude) for name in entry.files)}  # type: ignore[attr-defined]
        for path in paths if unused else ():
            unused -= {pattern for pattern in unused if _names(pattern, path)}
        if unused:
            raise LakeError(f"no file fits `{min(unused)}`", "Correct that name in `layouts`, `exclude` or `writers`.")
        return self

    def read(self, member: Member) -> Iterator[Record]:
        for read_page in self.pieces(member):
            yield from read_page()

    def pieces(self, member: Member) -> Iterator[Piece]:
        """Yield a function for each page, which decodes the page and cuts it into samples."""
        # Imported here and below, since checking any source's settings imports every format.
        from hasy_lake.imaging.sheets import documents

        if any(_is_whole(e) and e.pages is None and _fits(e, member.path, 1) for e in self.exclude):
            yield lambda: iter([ignored(member.origin, "excluded")])
            return
        with _refusing(member):
            data = member.stream.read(MAX_FILE_BYTES + 1)
            if len(data) > MAX_FILE_BYTES:
                raise BadSample(f"the file is past the limit of {MAX_FILE_BYTES >> 30} GiB")
            pages = documents.pages(data, self.ink)
        entries: list[Exclusion | FilesLayout] = [*self.layouts, *self.exclude]
        for entry in entries:
            is_named = any(matches(glob.escape(name), member.path) for name in entry.files)
            if is_named and entry.pages and min(entry.pages) > len(pages):
                cause = f"there is no page {min(entry.pages)}: it has {len(pages)}"
                raise LakeError(cause, "Correct `layouts` or `exclude`.", member.origin)
        for number, page in enumerate(pages, 1):
            yield partial(self._page, member, number, len(pages) > 1, page)

    def _page(
        self, member: Member, number: int, is_one_of_many: bool, decode: Callable[[], Pixels]
    ) -> Iterator[Record]:
        from hasy_lake.imaging.sheets.reading import read_page

        name, origin = f"{member.path}/p{number}", member.origin + f", page {number}" * is_one_of_many
        exclusions = [entry for entry in self.exclude if _fits(entry, member.path, number)]
        if any(map(_is_whole, exclusions)):
            yield ignored(origin, "excluded")
            return
        layout: Layout = next((entry for entry in self.layouts if _fits(entry, member.path, number)), self)
        try:
            labels = layout.cell_labels()
            for entry in exclusions:
                entry.require_within(layout.grid)  # type: ignore[arg-type]
        except ValueError as error:
            raise LakeError(str(error), "Correct `layouts` or `exclude` for this page.", origin) from None
        wanted = {place: label for place, label in labels.items() if not any(e.holds(*place) for e in exclusions)}
        with _refusing(member):
            rgb = decode()
        cut = read_page(rgb, layout.shape, wanted, **layout.model_dump(include={"corners", "markers", "turn", "pen"}))
        yield Record(Kind.PICTURE, name, name, origin, data=cut.picture, reason=cut.refusal)
        if cut.refusal:
            return

        unnamed = name if self.writer_per == "page" else member.path
        writer = next((writer for pattern, writer in self.writers.items() if _names(pattern, member.path)), unnamed)
        for place in np.ndindex(layout.shape):
            cell_name, cell_origin = "{}/r{}c{}".format(name, *place), "{}, row {}, column {}".format(origin, *place)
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
                )
            else:
                yield ignored(
                    cell_origin, "empty cell" if place in wanted else "excluded" if place in labels else "skipped"
                )


def _names(pattern: str, path: str) -> bool:
    return matches(pattern, path) or matches(glob.escape(pattern), path)


def _fits(entry: Exclusion | FilesLayout, path: str, page: int) -> bool:
    return any(_names(pattern, path) for pattern in entry.files) and (entry.pages is None or page in entry.pages)


def _is_whole(entry: Exclusion) -> bool:
    return entry.rows is None and entry.columns is None


@contextmanager
def _refusing(member: Member) -> Iterator[None]:
    """A file that cannot be read is hundreds of samples, too many to pass as one reject."""
    try:
        yield
    except BadSample as error:
        raise LakeError(
            str(error), "Save it again as PNG, JPEG, TIFF or PDF, or `exclude` it.", member.origin
        ) from None


READER = SheetsReader
