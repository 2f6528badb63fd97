"""The kinds of file that people have, how each is recognised, and which format reads it."""

import io
import re
from typing import Literal, NamedTuple, get_args

from hasy_lake.archives.members import COMPRESSION_SUFFIX, Member
from hasy_lake.formats.base import xml
from hasy_lake.formats.base.box_files import Dialect, dialect_of
from hasy_lake.labels import text
from hasy_lake.labels.listings import LabelTable
from hasy_lake.labels.naming import IMAGE_EXTENSIONS

HEAD_BYTES = 1 << 20
"""How much of a text file is looked at."""
TEXT_FILE = re.compile(r"\.(txt|[ct]sv|data?|json|jsonl|ndjson|xml|box|html?|hocr|cls|label)$", re.IGNORECASE)

Role = Literal["samples", "annotations", "companion", "notes", "labels"]
"""What a file may be to the images near it.

`samples` are nothing to them. `annotations` describe the images that they name, or whose stem they have. A `companion`
is a label or a text, but only if it lies beside an image of its stem. `notes` lie so too, and may say anything.
`labels` are a table of images with their classes or their texts.
"""


class FileKind(NamedTuple):
    """A kind of file, and the way to read it."""

    name: str
    """What such files are called, in the plural."""
    format: str | None
    """The format that reads them, if there is one."""
    role: Role = "samples"
    advice: str = ""
    """What to do, if that is more than to set `format`. `GLOB` stands for a glob that fits the files."""

    def fix(self, glob: str = "") -> str:
        return self.advice.replace("GLOB", glob) or f"Set `format: {self.format}`."


_AS_IMAGES = "Save the samples as PNG files in a folder for each class, and read those with `format: images`."
_AS_ARRAYS = "Load them in Python, save them with `numpy.savez(FILE, images=X, labels=y)`, and set `format: arrays`."
_AS_STROKES = "Save them as InkML, or as JSON Lines with `label` and `strokes` for `format: strokes`."
_AS_BOXES = "Save them as a CSV file headed `file,label,xmin,ymin,xmax,ymax`, and set `format: boxes`."
_AS_TABLE = "Save them as `CSV UTF-8`."

BOXES = {
    dialect: FileKind("tables of boxes" if dialect == "table" else f"{dialect} boxes", "boxes", "annotations")
    for dialect in get_args(Dialect)
}
OTHER_BOXES = FileKind("boxes in another layout", None, "annotations", _AS_BOXES)
UNUSUAL_BOXES = FileKind(
    "tables of boxes under unusual headings",
    "boxes",
    "annotations",
    "Set `format: boxes`, and name the four columns with `labels.box_columns`.",
)
PAGE = FileKind("PAGE transcriptions", "page-xml", "annotations")
ALTO = FileKind("ALTO transcriptions", "alto", "annotations")
HOCR = FileKind("hOCR transcriptions", None, "annotations", "Convert them to ALTO, and set `format: alto`.")
TRANSCRIPTIONS = FileKind("transcriptions", "lines", "annotations")
WEBDATASET_LABELS = FileKind("WebDataset labels", "webdataset", "companion")
TEXTS = FileKind(
    "text files", "lines", "companion", "Set `format: lines` for transcriptions, or `format: webdataset` for classes."
)
LONG_TEXTS = FileKind("text files of many lines", None, "notes", _AS_BOXES.replace("Save", "If they list boxes, save"))
LISTS_OF_IMAGES = FileKind(
    "files that list images",
    None,
    "notes",
    "If they give labels, save them as a CSV file headed `file,label`, and name that with `labels.table`. "
    + LONG_TEXTS.advice,
)
IN_SHARDS = FileKind(
    "further files in shards",
    None,
    "notes",
    "If they hold the labels as text, set `format: webdataset`, and name them with `labels.extension`.",
)
JSON = FileKind("JSON files", None, "notes", "If each has the label of the image beside it, set `format: webdataset`.")
XML = FileKind("XML files", None, "notes", "List the labels in a CSV file, and name that with `labels.table`.")
LABEL_TABLES = FileKind(
    "tables of labels", "images", "labels", "Read the images with `format: images, labels: {table: GLOB}`."
)
TEXT_TABLES = FileKind(
    "tables of transcriptions", "lines", "labels", "Read the images with `format: lines, labels: {table: GLOB}`."
)
OF_ONE_IMAGE = (WEBDATASET_LABELS, TEXTS, LONG_TEXTS, JSON, XML)
"""The kinds that are taken to be about the image of their own stem, unless they name several."""
IMAGES = FileKind("images", "images")
INKML = FileKind("InkML files", "inkml")
DRAWINGS = FileKind("pen strokes", "strokes")
PIXEL_TABLES = FileKind("tables of pixels", "pixel-table")
IDX = FileKind("IDX files", "idx")
LIBSVM = FileKind("libsvm files", None, advice=f"`sklearn.datasets.load_svmlight_file` reads them. {_AS_ARRAYS}")
UNIPEN = FileKind("UNIPEN files", None, advice=_AS_STROKES)

_BY_EXTENSION = {
    IMAGE_EXTENSIONS: IMAGES,
    r"gt\.txt": TRANSCRIPTIONS,
    "cls2?|class|label": WEBDATASET_LABELS,
    "hocr": HOCR,
    "inkml": INKML,
    "np[yz]": FileKind("NumPy arrays", "arrays"),
    "mat": FileKind("MATLAB files", "arrays"),
    "h5|hdf5?|he5": FileKind("HDF5 files", "arrays"),
    "arff": FileKind("ARFF files", "pixel-table"),
    "parquet|pq": FileKind("Parquet files", "parquet"),
    "cdb": FileKind("Hoda's cdb files", "cdb"),
    "gnt": FileKind("CASIA's gnt files", "gnt"),
    "pdf": FileKind("PDF files", "sheets", advice="If they are scans of forms, set `format: sheets` and their `grid`."),
    "xls[xm]": FileKind("workbooks", "images", "labels", LABEL_TABLES.advice),
    "xls|ods": FileKind("old or OpenDocument workbooks", None, advice=_AS_TABLE),
    "pot|wptt": FileKind("CASIA's pen files", None, advice=_AS_STROKES),
    "dgrl?": FileKind("CASIA's page files", None, advice=_AS_IMAGES),
    "jp2|jxl|svg|psd|tga|dng|cr2|nef": FileKind("images of a kind that is not decoded", None, advice=_AS_IMAGES),
    "pkl|pickle|pth?|joblib": FileKind("pickles", None, advice=_AS_ARRAYS),
    r"tfrecords?(-[\w-]+)?|arrow|feather|mdb|rds|rdata|safetensors": FileKind(
        "records of another library", None, advice=_AS_ARRAYS
    ),
}
_EXTENSIONS = re.compile(f"\\.(?:{'|'.join(f'(?P<_{n}>{key})' for n, key in enumerate(_BY_EXTENSION))})$", re.I)
_KINDS = list(_BY_EXTENSION.values())
_XML_ROOTS = {"PcGts": PAGE, "alto": ALTO, "ink": INKML}
_JSON_KEYS = {
    'images"\\s*:\\s*\\[\\s*\\{[^{}]*"file_name|supercategory': BOXES["COCO"],
    "strokes|drawing|penColor": DRAWINGS,
    "bbox|boxes|regions|polygon|xmin|bounding_?box": OTHER_BOXES,
}
_LIBSVM = re.compile(r"[-+\d.,]+( +\d+:[-+\d.e]+){3}")
_UNIPEN = re.compile(r"^\.(PEN_DOWN|VERSION|COORD|HIERARCHY|SEGMENT|INCLUDE|DATA_SOURCE)\b", re.MULTILINE)
_BOX_WITHOUT_HEADER = re.compile(r"([^,]+\.[a-z]\w+,)?(-?\d+[, ]+){4}((-?\d+[, ]+){4})?(?(1)|[^\d\s,.-])", re.I)
"""The start of a line with an image and a box, or with a box and then its text, as ICDAR's have."""
_NEARLY_YOLO = re.compile(r"\s*\S+(\s+[01][.,]\d+){4}\s*")
"""A line of YOLO's with a name for its class, or with decimal commas."""
_IN_SHARD = re.compile(r"\.(tar(\.\w+)?|tgz)/[^/]+$", re.IGNORECASE)
_LISTED_IMAGE = re.compile(rf"\.({IMAGE_EXTENSIONS})\"?([,;|\t ]|$)", re.IGNORECASE)
_TABLE = LabelTable()
FILE_HEADINGS = [*_TABLE.file_column, "page"]
_MAY_HOLD_DATA = re.compile(r"(\.([ct]sv|jsonl|ndjson)|ubyte)$", re.IGNORECASE)

BY_NAME = {
    kind.name: kind
    for kind in (
        *_KINDS, *BOXES.values(), OTHER_BOXES, PAGE, ALTO, TEXTS, JSON, XML, LABEL_TABLES, DRAWINGS, PIXEL_TABLES, IDX,
        LIBSVM, UNIPEN, TEXT_TABLES, UNUSUAL_BOXES, LONG_TEXTS, LISTS_OF_IMAGES, IN_SHARDS,
    )
}  # fmt: skip


def head_of_unread(member: Member) -> bytes:
    """Consume as much of a file as `kind_of` needs."""
    if TEXT_FILE.search(member.path):
        return member.stream.read(HEAD_BYTES)
    return b"" if _EXTENSIONS.search(member.path) else member.stream.read(4096)


def kind_of(member: Member, head: bytes) -> FileKind | None:
    """Return the kind of a file that begins with `head`, or None if it is of no known kind."""
    path = member.path.lower()
    if kind := _kind_of_name(path):
        return kind
    if re.match(rb"\0\0[\x08\x09\x0b\x0c][\x01-\x03]", head):
        return IDX
    content = as_text(head)
    if "\0" in content:
        return None
    if _LIBSVM.match(content):
        return LIBSVM
    if _UNIPEN.search(content):
        return UNIPEN
    if not TEXT_FILE.search(path) or re.search(r"(read_?me|licen[cs]e)[^/]*$", path):
        return None
    lines = [line for line in content[: 1 << 16].splitlines() if line.strip()][: text.TITLE_LINES]
    if path.endswith((".txt", "sv", ".dat", ".data")) and _is_pixel_table(lines):
        return PIXEL_TABLES
    if dialect := dialect_of(path, io.BytesIO(head)):
        return BOXES[dialect]
    if path.endswith((".xml", ".html", ".htm")):
        return _kind_of_markup(path, head)
    if path.endswith(("json", ".jsonl")):
        return _kind_of_json(member, content)
    return _kind_of_lines(path, lines)


def may_hold_data(origin: str) -> bool:
    """Return whether a file's name alone suggests that it holds samples or their labels."""
    name = COMPRESSION_SUFFIX.sub("", origin)
    if kind := _kind_of_name(name):
        return kind.role in ("samples", "labels") and kind.format != "sheets"
    return _MAY_HOLD_DATA.search(name) is not None


def as_text(head: bytes) -> str:
    return head.decode("utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", errors="replace")


def other_kind(member: Member) -> FileKind:
    """Return a kind for a file that is of no known one. Outside a numbered tar, it is named after its extension."""
    if re.search(r"\d" + _IN_SHARD.pattern, member.origin, re.IGNORECASE):
        return IN_SHARDS
    extension = re.search(r"\.\w{1,8}$", member.path.lower())
    return named(f"{extension[0]} files" if extension else "files without an extension")


def named(name: str) -> FileKind:
    return BY_NAME.get(name) or FileKind(name, None)


def _kind_of_name(path: str) -> FileKind | None:
    extension = _EXTENSIONS.search(path)
    return _KINDS[int(str(extension.lastgroup)[1:])] if extension else None


def _is_pixel_table(lines: list[str]) -> bool:
    """Return whether one of the first lines is a long row of numbers. A polygon has fewer, or none that is 0."""
    for line in lines[:5]:
        cells = re.split(r"[\s,;|]+", line.strip())
        numbers = [cell for cell in cells if re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", cell)]
        if len(numbers) >= max(35, len(cells) - 4) and len(set(numbers)) < 0.7 * len(numbers):
            return True
    return False


def _kind_of_markup(path: str, head: bytes) -> FileKind | None:
    if kind := _XML_ROOTS.get(xml.root_tag(head) or ""):
        return kind
    if re.search(b"class=.ocr_page", head):
        return HOCR
    return XML if path.endswith(".xml") else None


def _kind_of_json(member: Member, content: str) -> FileKind:
    for marks, kind in _JSON_KEYS.items():
        if re.search(f'"({marks})"\\s*:', content):
            return kind
    keys = " ".join(map(text.heading, re.findall(r'"([^"\n]{1,30})"\s*:', content[:4096]))).split()
    has_label = text.key_among(keys, _TABLE.label_column) is not None
    if not member.path.lower().endswith(".json"):
        return _kind_of_table(keys) or JSON
    return WEBDATASET_LABELS if has_label or _IN_SHARD.search(member.origin) else JSON


def _kind_of_table(headings: list[str]) -> FileKind | None:
    """Return the kind of a table with these headings, if it lists images with their classes or their texts."""
    if not text.key_among(headings, _TABLE.file_column):
        return None
    if heading := text.key_among(headings, [*_TABLE.label_column, "transcription"]):
        return TEXT_TABLES if text.heading(heading) in ("text", "transcription") else LABEL_TABLES
    return None


def _kind_of_lines(path: str, lines: list[str]) -> FileKind | None:
    """Return the kind of a table or a plain text that begins with these lines."""
    if lines and all(_BOX_WITHOUT_HEADER.match(line) or _NEARLY_YOLO.fullmatch(line) for line in lines[:5]):
        return OTHER_BOXES
    if any(re.search(r"\[\s*\[\s*[\[{]", line) for line in lines[:5]):
        return DRAWINGS
    for line in lines:
        if kind := _kind_of_table(re.split("[,;|\t]", line.replace('"', ""))):
            return kind
        if _LISTED_IMAGE.search(line) and len(re.split(r"[\s,;|]+", line.strip())) == 2:
            return LABEL_TABLES
    if not path.endswith(".txt"):
        return None
    return TEXTS if len(lines) < 3 else LONG_TEXTS
