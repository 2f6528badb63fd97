"""The layout of the HASY archive: images, their labels, ten folds and the verification task."""

import re
from collections.abc import Iterator
from typing import ClassVar

import pyarrow as pa

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import Reader
from hasy_lake.labels import text
from hasy_lake.labels.classes import read_classes
from hasy_lake.labels.spelling import without_zero_fraction
from hasy_lake.params import Ink
from hasy_lake.records.record import Kind, Record, ignored, image_file, side_table

_FILE = re.compile(
    r"(?:^|/)(?:hasy-data/(?P<image>[^/]+)\.png"
    r"|(?P<labels>hasy-data-labels)\.csv"
    r"|(?P<symbols>symbols)\.csv"
    r"|classification-task/fold-(?:(?P<fold>\d+)/test|(?P<fold_train>\d+)/train)\.csv"
    r"|verification-task/(?:(?P<verification_train>train)|test-(?P<pairs>v\d+))\.csv)$",
    re.IGNORECASE,
)
"""The path of any of HASY's files. Each kind of file has a named group of its own."""
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


class HasyReader(Reader):
    ink: Ink = "dark"

    labelled_by: ClassVar[str] = "hasy-data-labels.csv"

    @property
    def lists_classes(self) -> bool:
        return True

    def wants(self, path: str) -> bool:
        return _FILE.search(path) is not None

    def expects(self) -> str:
        return "hasy-data/*.png with hasy-data-labels.csv and symbols.csv"

    def read(self, member: Member) -> Iterator[Record]:
        named = _FILE.search(member.path)
        assert named and named.lastgroup
        # The group that matched says which kind of file this is, and holds an image's name or a fold's number.
        captured = named[named.lastgroup]
        match named.lastgroup:
            case "image":
                yield image_file(captured, captured, member)
            case "symbols":
                yield read_classes(member)
            case "labels":
                yield from _labels(member)
            case "fold":
                for line, (path,) in text.rows(member.stream, {"path": ["path"]}):
                    yield _annotation(member, line, path, fold=int(captured))
            case "fold_train":
                yield ignored(member.origin, "a fold's training set is the other folds")
            case "verification_train":
                yield from _verification_train(member)
            case "pairs":
                yield from _pairs(member, captured.lower())


def _labels(member: Member) -> Iterator[Record]:
    columns = {"path": ["path"], "symbol": ["symbol_id"]}
    for line, (path, symbol, user) in text.rows(member.stream, columns, {"user": ["user_id"]}):
        yield _annotation(member, line, path, label=without_zero_fraction(symbol) or None, writer=user or None)


def _verification_train(member: Member) -> Iterator[Record]:
    """Yield the table of the verification task's training images, and an annotation that each must exist."""
    annotations = [_annotation(member, line, path) for line, (path,) in text.rows(member.stream, {"path": ["path"]})]
    yield from annotations
    names = pa.array([annotation.name for annotation in annotations], pa.string())
    yield side_table("verification-train", member.origin, pa.table({"id": names}))


def _pairs(member: Member, task: str) -> Iterator[Record]:
    """Yield the table of one verification test's pairs, and an annotation that each of their images must exist."""
    columns = {"first": ["path1"], "second": ["path2"], "answer": ["is_same"]}
    pairs: dict[str, list[str | bool]] = {"id1": [], "id2": [], "is_same": []}
    # An annotation that states nothing still has to find its image, so a pair cannot name a missing one.
    mentions: dict[str, Record] = {}
    for line, (first, second, answer) in text.rows(member.stream, columns):
        if answer.lower() not in _TRUTH:
            raise LakeError(f"line {line} has `{answer}` under is_same", "Write True or False.")
        pairs["is_same"].append(_TRUTH[answer.lower()])
        for column, path in (("id1", first), ("id2", second)):
            if path not in mentions:
                mentions[path] = _annotation(member, line, path)
            pairs[column].append(mentions[path].name)
    yield from mentions.values()
    yield side_table(f"verification-{task}", member.origin, pa.table(pairs))


def _annotation(
    member: Member, line: int, path: str, label: str | None = None, writer: str | None = None, fold: int | None = None
) -> Record:
    """Return the record of what one line of a table says about the image at `path`."""
    name = path.replace("\\", "/").rpartition("/")[2].rsplit(".", 1)[0]
    return Record(Kind.ANNOTATION, name, name, f"{member.origin}, line {line}", label=label, writer=writer, fold=fold)


READER = HasyReader
