"""InkML: a sample for each labelled `traceGroup`, or for the file if it has none or is labelled from outside.

With `unit: expression`, each file is one sample, and its annotation is a text.
"""

import hashlib
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from hasy_lake.archives.members import Member, reading
from hasy_lake.errors import DataWarning
from hasy_lake.formats.base.files import FilesReader
from hasy_lake.formats.base.reader import Listing, Reader, changing_ids
from hasy_lake.formats.base.xml import MAX_BYTES, ROOT_BYTES
from hasy_lake.formats.inkml.document import Document
from hasy_lake.formats.inkml.sniffing import has_annotation, has_ink_root
from hasy_lake.formats.inkml.symbols import LABEL_ANNOTATIONS, Symbol, symbols_in, whole_expression, whole_file
from hasy_lake.imaging.gray import BadSample
from hasy_lake.labels import naming
from hasy_lake.params import AnyCase, Split, Texts
from hasy_lake.records.record import Kind, Record, ignored

_LETTER = r"[^\W\d_]"


class InkmlReader(FilesReader):
    ink: Literal["dark"] = "dark"
    max_value: None = None
    unit: Annotated[Literal["symbol", "expression"], AnyCase] = "symbol"
    label_annotation: Texts = Field(default=list(LABEL_ANNOTATIONS))
    """The types of annotation that may hold a label. With none, each file is one sample, labelled as an image is."""
    writer_annotation: Texts = Field(default=["writer", "writerID", "writer_id"])
    full_size: float | None = Field(default=None, gt=0)
    """The extent at which a drawing fills its image, if all files have one unit.

    By default, the symbols of each file give that file's scale.
    """
    folders: dict[str, Split] = Field(default_factory=dict)
    """The only folders to read, each with its split."""

    extension: ClassVar[re.Pattern[str]] = re.compile(r"\.(inkml|xml)$", re.IGNORECASE)
    file_kind: ClassVar[str] = ".inkml"
    is_for_models: ClassVar[bool] = False
    tasks_per_part: ClassVar[int] = 2
    """Two tasks share each part, since parsing takes ten times as long as unpacking."""
    has_strokes: ClassVar[bool] = True
    salts_names: ClassVar[bool] = True

    @model_validator(mode="before")
    @classmethod
    def _labels_replace_annotations(cls, data: Any) -> Any:
        if "labels" not in data or _only_names_writers_or_splits(data["labels"]):
            return data
        if data.get("label_annotation"):
            raise ValueError("`labels` and `label_annotation` both say where the labels are; remove one of them")
        return {**data, "label_annotation": []}

    @model_validator(mode="after")
    def _expressions_are_annotated(self) -> Self:
        if self.gives_texts and not self.label_annotation:
            raise ValueError("an expression's text is its file's annotation: name its type with `label_annotation`")
        return self

    @property
    def gives_texts(self) -> bool:
        return self.unit == "expression"

    @property
    def full_extent(self) -> float | None:
        return self.full_size

    @property
    def may_name_writers(self) -> bool:
        return True

    @property
    def labelled_by(self) -> str:  # type: ignore[override]
        return "the annotations" if self.label_annotation else super().labelled_by

    @property
    def label_fix(self) -> str:  # type: ignore[override]
        if not self.label_annotation:
            return super().label_fix
        if self.gives_texts:
            return "Name the type of the annotation that holds the file's text with `label_annotation`."
        return (
            "Name the type of the annotation that holds the label with `label_annotation`. If each file is one sample, "
            "`labels: folder` takes its folder's name; see also `labels.folders`, `labels.pattern` and `labels.table`. "
            "For whole words or formulas with their texts, set `unit: expression`."
        )

    def growth_warning(self) -> DataWarning | None:
        if not self.label_annotation:
            return super().growth_warning()
        return changing_ids(self._found_folders, "Set `top_folders: 0` before you use the dataset.")

    def warnings(self, folders: Collection[str], splits: Collection[str]) -> Iterator[DataWarning]:
        return iter(()) if self.label_annotation else super().warnings(folders, splits)

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        yield from super().idle_settings()
        if self.folders and self.top_folders and self.label_annotation:
            yield "top_folders", "an empty `folders`"
        if self.full_size and self.gives_texts:
            yield "full_size", "`unit: symbol`"

    def conceals(self, sample: Record) -> bool:
        """Return whether the source is private, or else whether the origin has the writer's name, as `90_carlos` has.

        A number, initials or a part of a word may be there by chance. Those are left to the rule for every format,
        which looks at all the samples.
        """
        if self.hides_names or self.private is not None:
            return self.hides_names
        writer = sample.writer or ""
        if writer.casefold() == (sample.label or "").casefold() or naming.split_named(writer):
            return False
        as_word = rf"(?<!{_LETTER}){re.escape(writer)}(?![^\W_])"
        return bool(re.search(_LETTER * 3, writer) and re.search(as_word, sample.origin, re.IGNORECASE))

    def is_sample_file(self, path: str) -> bool:
        return super().is_sample_file(path) and (not self.folders or self._listed_folder(path) is not None)

    def why_not(self, path: str) -> str:
        return "`folders` leaves it out" if super().is_sample_file(path) else super().why_not(path)

    def expects(self) -> str:
        where = f" in {', '.join(self.folders)}" if self.folders else ""
        return f"{super().expects()}{where}, which may also be named .xml"

    def survey_files(self, listing: Listing) -> Reader:
        """Survey the files that are InkML. If none has an annotation, their folders give the labels."""

        def paths() -> Iterator[str]:
            return (member.path for member in listing() if not self._is_other_xml(member))

        may_label_by_folder = not ("label_annotation" in self.model_fields_set or self.folders or self.gives_texts)
        if may_label_by_folder and not any(map(self._is_annotated, listing())):
            _, has_own_folders = naming.shared_folders(filter(self.is_sample_file, paths()))
            if has_own_folders:
                return self.model_copy(update={"label_annotation": []}).survey(paths())
        return self.survey(paths())

    def _is_other_xml(self, member: Member) -> bool:
        with reading(member.origin):
            return _is_xml(member) and not has_ink_root(member.stream.read(ROOT_BYTES))

    def _is_annotated(self, member: Member) -> bool:
        if not self.is_sample_file(member.path):
            return False
        with reading(member.origin):
            data = member.stream.read(MAX_BYTES)
        return has_annotation(data) and has_ink_root(data)

    def survey(self, paths: Iterable[str]) -> Self:
        if not self.label_annotation:
            return super().survey(paths)
        if self.folders or self.top_folders is not None:
            return self
        found = naming.shared_folders(filter(self.wants, paths))[0]
        surveyed = self.model_copy(update={"top_folders": len(found)})
        surveyed._found_folders = found
        return surveyed

    def read_sample_file(self, member: Member) -> Iterator[Record]:
        data = member.stream.read(MAX_BYTES + 1)
        if _is_xml(member) and not has_ink_root(data):
            yield ignored(member.origin, "it is XML, but not InkML")
            return
        try:
            document = Document(io.BytesIO(data))
            if self.gives_texts:
                symbols = [whole_expression(document, self.label_annotation, self.writer_annotation)]
            elif self.label_annotation:
                symbols = symbols_in(document, self.label_annotation, self.writer_annotation)
            else:
                symbols = [whole_file(document, self.writer_annotation)]
        except BadSample as error:
            yield self._sample(member, None, Symbol(None, None, fault=str(error)))
            return
        # A private sample's name is hashed with its data. With this digest in the data, which is never published,
        # nobody can test a guess at the name, even if the strokes are published.
        file_digest = hashlib.sha256(data).hexdigest()[:20]
        is_divided = bool(self.label_annotation) and not self.gives_texts
        for number, symbol in enumerate(symbols):
            sample = self._sample(member, number if is_divided else None, symbol)
            if drawing := symbol.drawing:
                drawing = replace(drawing, full_size=self.full_size) if self.full_size else drawing
                sample.encoding = "strokes"
                sample.data = drawing.as_json(file=file_digest)
            yield sample

    def _sample(self, member: Member, number: int | None, symbol: Symbol) -> Record:
        """Return the record of the symbol that has this `number` in its file, or of the whole file, without its ink."""
        listed = self._listed_folder(member.path)
        if listed and self.label_annotation:
            key = name = listed[0]
        else:
            key, name = self.key_and_name(member)
        origin = member.origin
        if self.label_annotation:
            key = name = self.extension.sub("", name)
        if number is not None:
            key = name = f"{name}/{number:03d}"
            origin += f"#{number}"
        # The column of writers that a user has named counts in place of the annotations.
        writer = None if "writer_column" in self.labels.model_fields_set else symbol.writer
        sample = Record(Kind.SAMPLE, key, name, origin, writer=writer, reason=symbol.fault)
        self.described_by_path(sample, member.path)
        if self.gives_texts:
            sample.text = symbol.label
        elif self.label_annotation:
            sample.label = symbol.label
        if listed:
            sample.split = self.split or listed[1]
        return sample

    @property
    def _is_by_folder(self) -> bool:
        return not self.label_annotation and super()._is_by_folder

    def _listed_folder(self, path: str) -> tuple[str, str] | None:
        """Return a file's path from the innermost folder that `folders` lists, and that folder's split."""
        steps = path.split("/")
        splits = {folder.casefold(): split for folder, split in self.folders.items()}
        start = next((n for n in reversed(range(len(steps) - 1)) if steps[n].casefold() in splits), None)
        return None if start is None else ("/".join(steps[start:]), splits[steps[start].casefold()])


def _only_names_writers_or_splits(labels: object) -> bool:
    """Return whether the setting `labels`, as it was typed, is just a pattern that has no group `label`."""
    return isinstance(labels, dict) and labels.keys() == {"pattern"} and "(?P<label>" not in str(labels["pattern"])


def _is_xml(member: Member) -> bool:
    return member.path.lower().endswith(".xml")


READER = InkmlReader
