"""WebDataset: tars in which the files of one stem are one sample, such as `0001.png` with `0001.cls`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, Field

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import NOT_WANTED, Reader
from hasy_lake.labels import naming, text
from hasy_lake.labels.carried import CarriedColumns, left_out, pack_values
from hasy_lake.labels.spelling import is_text, label_of, without_zero_fraction
from hasy_lake.params import Settings, Split, Texts
from hasy_lake.records.record import Kind, Record, ignored, image_file, observation

MAX_LABEL_BYTES = 1 << 20
_SURVEYED_FILES = 1000
"""The number of files at the start of a source from which its samples' extensions are learnt."""
_LABEL_EXTENSIONS = ("cls", "class", "cls2", "label", "json", "txt")
"""The extensions of the files that may hold the label. The first that a source has is used."""
_IMAGE = re.compile(rf"(.*\.)?({naming.IMAGE_EXTENSIONS})")
_SHARD = re.compile(r"\.(tar(\.\w+)?|tgz)$", re.IGNORECASE)

Extension = Annotated[str, AfterValidator(lambda typed: typed.lstrip("*.").lower())]


class SampleLabels(Settings):
    """The setting `labels`, which says which of a sample's files holds its label."""

    extension: Extension | None = None
    """The extension of that file. By default it is `cls` if the source has such files, and otherwise `json`."""
    key: Texts = Field(["label", "class", "cls", "digit", "category", "target"])
    """The key of the label in a JSON file. Dots lead into nested objects, as in `meta.char`."""


class WebDatasetReader(Reader, CarriedColumns):
    labels: SampleLabels = Field(default_factory=SampleLabels)
    image_extension: Extension | None = None
    """The extension of the image to read, if a sample has several, as `input.png` and `mask.png`."""
    split: Split | None = None

    label_fix: ClassVar[str] = (
        "Name the files that hold the labels with `labels: {extension: NAME}`, or their key in the .json files with "
        "`labels: {key: NAME}`."
    )

    @property
    def carrier(self) -> CarriedColumns:
        return self

    @property
    def labelled_by(self) -> str:  # type: ignore[override]
        return f"the .{self.labels.extension} files"

    def wants(self, path: str) -> bool:
        extension = _stem_and_extension(path)[1]
        return self._is_image(extension) or extension in ("json", self.labels.extension)

    def why_not(self, path: str) -> str:
        return "`image_extension` leaves it out" if _IMAGE.fullmatch(_stem_and_extension(path)[1]) else NOT_WANTED

    def expects(self) -> str:
        return f"tars of {f'.{self.image_extension} files' if self.image_extension else 'images'} with their labels"

    def idle_settings(self) -> Iterator[tuple[str, str]]:
        if "key" in self.labels.model_fields_set and not self._has_json_labels:
            yield "labels.key", "`labels: {extension: json}`"

    def survey(self, paths: Iterable[str]) -> Self:
        """Find which files hold the labels, and refuse samples that have several images."""
        by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for stem, extension in map(_stem_and_extension, islice(paths, _SURVEYED_FILES)):
            by_stem[stem].append(extension)
        beside_images: set[str] = set()
        for stem, extensions in by_stem.items():
            images = sorted(set(filter(self._is_image, extensions)))
            if len(images) > 1:
                fix = f"Choose one, with {' or '.join(f'`image_extension: {image}`' for image in images[:3])}."
                raise LakeError(f"the sample `{stem}` has several images", fix)
            if images:
                beside_images.update(extensions)
        if self.labels.extension:
            return self
        likely = ("json",) if "key" in self.labels.model_fields_set else _LABEL_EXTENSIONS
        extension = next((extension for extension in likely if extension in beside_images), likely[0])
        return self.model_copy(update={"labels": self.labels.model_copy(update={"extension": extension})})

    def read(self, member: Member) -> Iterator[Record]:
        stem, extension = _stem_and_extension(member.path)
        if self._is_image(extension):
            sample = image_file(stem, f"{stem}.{extension}", member)
            sample.split = self.split or _split_of_shard(member.origin)
            yield sample
            return
        annotation = Record(Kind.ANNOTATION, stem, stem, member.origin)
        content = _content(member)
        if extension.endswith("json"):
            yield from self._read_json(content, annotation, has_label=extension == self.labels.extension)
            return
        if len(content.strip().splitlines()) > 1:
            annotation.reason = f"its .{extension} file has several lines, and not one label"
        else:
            annotation.label = _label(content)
        yield annotation

    def _read_json(self, content: str, annotation: Record, has_label: bool) -> Iterator[Record]:
        """Yield what a JSON file states of its sample. One that states nothing may be about the whole source."""
        try:
            parsed = json.loads(content)
        except (ValueError, RecursionError):
            raise LakeError("it is not JSON", "Correct or remove the file.") from None
        fields = dict(_flattened(parsed)) if isinstance(parsed, dict) else {self.labels.key[0]: parsed}
        roles = (self.labels.key if has_label else [], ["split"], ["writer", "writer_id"])
        used = [text.key_among(fields, names) for names in roles]
        label, split, writer = (fields.get(key) if key else None for key in used)
        carried = self.find(fields, used, required=False)
        is_listing = isinstance(parsed, list) and len(parsed) > 0 and isinstance(parsed[0], dict)
        if is_listing or not (any(used) or carried):
            yield ignored(annotation.origin, "it states nothing of a sample that is read")
            yield from left_out(islice(fields, 50) if _SHARD.search(annotation.origin.rpartition("/")[0]) else ())
            return
        if not is_text(f"{label}{split}{writer}{''.join(fields)}"):
            raise LakeError("it has half of a surrogate pair, which is not text", "Correct the file.")
        if used[0]:
            yield observation("labels", f"the key `{used[0]}` of the .json files")
        yield from left_out(fields, used, carried.values())
        if isinstance(label, list):
            annotation.reason = "its label is neither text nor a number"
        else:
            annotation.label = _label(label)
        annotation.split = None if self.split else naming.split_stated(str(split or ""))
        annotation.writer = _label(writer)
        annotation.columns = pack_values({name: fields[key] for name, key in carried.items()})
        yield annotation

    @property
    def _has_json_labels(self) -> bool:
        return (self.labels.extension or "").endswith("json")

    def _is_image(self, extension: str) -> bool:
        return extension == self.image_extension if self.image_extension else bool(_IMAGE.fullmatch(extension))


def _stem_and_extension(path: str) -> tuple[str, str]:
    """Cut a path at the first dot of the file's name, as WebDataset does: `a/1.input.png` gives `a/1`, `input.png`."""
    folder, slash, name = path.rpartition("/")
    stem, _, extension = name.partition(".")
    return folder + slash + stem, extension.lower()


def _split_of_shard(origin: str) -> str | None:
    """Return the split that a file's shard is named for, as `digits-train-003.tar` is, or else its nearest folder."""
    steps = reversed(origin.split("/")[:-1])
    splits = (naming.split_named(step) if _SHARD.search(step) else naming.split_of_folder(step) for step in steps)
    return next(filter(None, splits), None)


def _content(member: Member) -> str:
    data = member.stream.read(MAX_LABEL_BYTES + 1)
    if len(data) > MAX_LABEL_BYTES:
        raise LakeError(f"it is past the limit of {MAX_LABEL_BYTES >> 20} MiB for a sample's label", "Remove the file.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise LakeError(
            "it is not UTF-8 text", "Save it as UTF-8, or name other files in `labels.extension`."
        ) from None


def _flattened(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value that is not null, with its keys joined by dots."""
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


def _label(value: object) -> str | None:
    label = label_of(value)
    return label and without_zero_fraction(label)


READER = WebDatasetReader
