"""InkML: a sample for each labelled `traceGroup`, or for the file if it has none."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import ClassVar, Literal, Self

from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.errors import DataWarning, LakeError
from hasy_lake.formats.base.reader import NOT_WANTED, Reader, changing_ids
from hasy_lake.formats.inkml.document import Document
from hasy_lake.formats.inkml.symbols import LABEL_ANNOTATIONS, symbols_in
from hasy_lake.imaging.gray import BadSample
from hasy_lake.labels import naming
from hasy_lake.labels.folders import Folders
from hasy_lake.params import Split, Texts
from hasy_lake.records.record import Kind, Record

_EXTENSION = re.compile(r"\.inkml$", re.IGNORECASE)


class InkmlReader(Reader):
    ink: Literal["dark"] = "dark"
    max_value: None = None
    label_annotation: Texts = Field(default=list(LABEL_ANNOTATIONS))
    writer_annotation: Texts = Field(default=["writer", "writerID", "writer_id"])
    full_size: float | None = Field(default=None, gt=0)
    """The extent at which a drawing fills its image, if all files have one unit.

    By default, the symbols of each file give that file's scale.
    """
    folders: dict[str, Split] = Field(default_factory=dict)
    """The only folders to read, each with its split."""
    top_folders: int | None = Field(default=None, ge=0)
    """How many folders at the start of each path are packaging, and are left out of ids.

    By default, those are the folders that lie above every file.
    """
    _found_folders: list[str] = []
    """The folders that `survey` took as packaging, where `top_folders` was not set."""

    tasks_per_part: ClassVar[int] = 2
    """Two tasks share each part, since parsing takes ten times as long as unpacking."""
    labelled_by: ClassVar[str] = "the annotations"
    label_fix: ClassVar[str] = "Name the type of the annotation that holds the label with `label_annotation`."
    has_strokes: ClassVar[bool] = True
    salts_names: ClassVar[bool] = True

    @property
    def full_extent(self) -> float | None:
        return self.full_size

    @property
    def reads_files_apart(self) -> bool:
        return True

    def growth_warning(self) -> DataWarning | None:
        return changing_ids(self._found_folders, "Set `top_folders: 0` before you use the dataset.")

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        if self.folders and self.top_folders:
            yield "top_folders", "an empty `folders`"

    def conceals(self, sample: Record) -> bool:
        """Return `private` if it is set, and otherwise whether the origin contains the writer, as `90_carlos` does."""
        is_named = sample.writer is not None and sample.writer.casefold() in sample.origin.casefold()
        return is_named if self.private is None else self.private

    def wants(self, path: str) -> bool:
        return _EXTENSION.search(path) is not None and self._path_and_split(path) is not None

    def why_not(self, path: str) -> str:
        return "`folders` leaves it out" if _EXTENSION.search(path) else NOT_WANTED

    def expects(self) -> str:
        return f".inkml files in {', '.join(self.folders)}" if self.folders else ".inkml files"

    def survey(self, paths: Iterable[str]) -> Self:
        if self.folders or self.top_folders is not None:
            return self
        found = naming.shared_folders(filter(self.wants, paths))[0]
        surveyed = self.model_copy(update={"top_folders": len(found)})
        surveyed._found_folders = found
        return surveyed

    def read(self, member: Member) -> Iterator[Record]:
        path_and_split = self._path_and_split(member.path)
        assert path_and_split is not None  # `wants` has checked this.
        path, split = path_and_split
        name = _EXTENSION.sub("", path)
        try:
            document = Document(member.stream)
            symbols = symbols_in(document, self.label_annotation, self.writer_annotation)
        except BadSample as error:
            yield Record(Kind.SAMPLE, name, name, member.origin, split=split, reason=str(error))
            return
        # A private sample's name is hashed with its data. With this digest in the data, which is never published,
        # nobody can test a guess at the name, even if the strokes are published.
        file_digest = hashlib.sha256(document.data).hexdigest()[:20]
        for number, symbol in enumerate(symbols):
            key = f"{name}/{number:03d}"
            sample = Record(Kind.SAMPLE, key, key, f"{member.origin}#{number}", label=symbol.label, split=split)
            sample.writer = symbol.writer
            sample.reason = symbol.fault
            if drawing := symbol.drawing:
                drawing = replace(drawing, full_size=self.full_size) if self.full_size else drawing
                sample.encoding = "strokes"
                sample.data = drawing.as_json(file=file_digest)
            yield sample

    def _path_and_split(self, path: str) -> tuple[str, str | None] | None:
        """Return a file's path within the source and its split, or None if `folders` leaves it out."""
        steps = path.split("/")
        if not self.folders:
            packaging = self.top_folders or 0
            if len(steps) <= packaging:
                cause = f"it lies in fewer folders than the {packaging} that `top_folders` leaves out"
                raise LakeError(cause, "Lower `top_folders`, or move the file.", path)
            _, split = Folders(packaging, False).read("/".join(steps[:-1]), ())
            return "/".join(steps[packaging:]), split
        splits = {folder.casefold(): split for folder, split in self.folders.items()}
        # The path starts at the innermost folder that `folders` lists.
        start = next((n for n in reversed(range(len(steps) - 1)) if steps[n].casefold() in splits), None)
        return None if start is None else ("/".join(steps[start:]), splits[steps[start].casefold()])


READER = InkmlReader
