"""Folders and archives as one stream of members. Containers are recognised by content and never unpacked."""

import io
import lzma
import math
import re
import shutil
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from hasy_lake.errors import LakeError
from hasy_lake.formats.core import tar
from hasy_lake.formats.core.streams import COMPRESSED, Decompressed, check_size, is_tar
from hasy_lake.storage import Location

MAX_NESTING = 4
PART_BYTES = 16 << 20
PART_FILES = 10_000
_HEAD = 512

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_RAR = b"Rar!\x1a\x07"
_CONTAINERS = (*COMPRESSED, *_ZIP, _RAR)
_COMPRESSION_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
_ARCHIVE_SUFFIX = re.compile(r"\.(zip|rar|tar|tgz|tbz2?|txz)$", re.IGNORECASE)
_ARCHIVE_NAMES = (".zip", ".rar", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".npz", ".7z")
_DOCUMENT = re.compile(r"\.(xlsx|docx|pptx|od[tsp])$", re.IGNORECASE)
_LITTER = re.compile(
    r"/(\.[^/]*|__macosx|__pycache__|@eadir|\$recycle\.bin|system volume information"
    r"|(eh)?thumbs\.db|desktop\.ini|icon\r|~\$[^/]*|[^/]*:zone\.identifier)/"
)
_PLAIN_NAME = re.compile(r"(\w[\w .-]*/)*\w[\w .-]*", re.ASCII)
FAULTS = (LakeError, EOFError, OSError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


class Member(NamedTuple):
    origin: str
    """Where it is, through every container: `data.zip/train/3/a.png`."""
    path: str
    """Where it would be if each archive were a folder of the same name: `train/3/a.png`."""
    stream: IO[bytes]


@dataclass(frozen=True)
class Part:
    """One task's share of a source: some of its files, or one of several slices of a zip."""

    files: tuple[tuple[str, Location], ...]
    alone: bool
    """The source is this one file, whose name is then no part of its members' paths."""
    slice: tuple[int, int] = (0, 1)
    turn: tuple[int, int] = (0, 1)
    """Which of how many tasks this is, where all of them read these files and take turns at the pages."""


def parts_of(folder: Location, sizes: Mapping[str, int], alone: bool) -> list[Part]:
    """Small files go together, a large zip is sliced, and any other large file is one task's to stream."""
    parts: list[Part] = []
    batch: list[tuple[str, Location]] = []
    held = 0
    for name, size in sizes.items():
        file = (name, folder / name)
        if size >= PART_BYTES:
            slices = math.ceil(size / PART_BYTES) if is_zip(file[1]) and not is_litter(name) else 1
            parts += [Part((file,), alone, (index, slices)) for index in range(slices)]
            continue
        batch.append(file)
        held += size
        if held >= PART_BYTES or len(batch) >= PART_FILES:
            parts.append(Part(tuple(batch), alone))
            batch, held = [], 0
    return [*parts, Part(tuple(batch), alone)] if batch else parts


def is_litter(path: str) -> bool:
    return _LITTER.search(f"/{path.lower()}/") is not None


def is_zip(file: Location) -> bool:
    with file.open() as stream:
        return stream.read(4) in _ZIP and not _DOCUMENT.search(file.name)


def walk(part: Part) -> Iterator[Member]:
    """Yield each member in turn. Its stream is good until the next is asked for."""
    for name, file in part.files:
        name = unicodedata.normalize("NFC", name)
        with reading(name), file.open() as stream:
            yield from _open(Member(name, name, stream), 0, part.alone, part.slice)


@contextmanager
def reading(origin: str) -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise fault_of(error, origin) from None


def fault_of(error: Exception, origin: str) -> LakeError:
    """Whatever a cut or corrupt file makes a library raise, as an error that names the file."""
    if isinstance(error, LakeError):
        error.file = error.file or origin
        return error
    if isinstance(error, PermissionError | FileNotFoundError):
        return LakeError(f"it cannot be opened ({error})", "Make it readable where the tasks run.", origin)
    if "AWS Error" in str(error):  # pyarrow has no type of its own for these.
        return LakeError(f"S3 failed ({error})", "Check your access, and run the command again.", origin)
    return LakeError(f"it is truncated or damaged ({error})", "Download or copy it again.", origin)


@contextmanager
def on_disk(stream: IO[bytes]) -> Iterator[str]:
    """The path of a scratch copy, for a library that has to seek."""
    with tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.flush()
        yield copy.name


def _open(member: Member, depth: int, alone: bool, share: tuple[int, int] = (0, 1)) -> Iterator[Member]:
    origin, path, stream = member
    if depth > MAX_NESTING:
        raise LakeError(f"containers are nested more than {MAX_NESTING} deep", "Unpack the outer ones.", origin)
    head = _head(stream)
    if not (is_tar(head) or head.startswith(_CONTAINERS) or path.lower().endswith(_ARCHIVE_NAMES)) or (
        is_litter(path) or _DOCUMENT.search(path)
    ):
        yield member
    elif is_tar(head) or head.startswith((*_ZIP, _RAR)):
        # An npz is a file of named arrays, not packaging, so its own name stays in their paths.
        folder = "" if alone and not path.lower().endswith(".npz") else _ARCHIVE_SUFFIX.sub("", path) + "/"
        if is_tar(head):
            members = tar.members(stream)
        else:
            members = _unrar(stream) if head.startswith(_RAR) else _unzip(stream, share, spool=depth > 0)
        with reading(origin):
            for name, inner in members:
                name = name if _PLAIN_NAME.fullmatch(name) else _inside(name)
                yield from _open(Member(f"{origin}/{name}", folder + name, inner), depth + 1, alone=False)
    elif head.startswith(COMPRESSED):
        # A tar's limit is on each of its members, so the limit here is lifted once that is known.
        with reading(origin), Decompressed(stream, head) as plain:
            buffered = io.BufferedReader(plain, 1 << 20)
            plain.limited = not is_tar(_head(buffered))
            yield from _open(Member(origin, _COMPRESSION_SUFFIX.sub("", path), buffered), depth + 1, alone)
    else:
        raise LakeError(
            "it is named as an archive, but is not a zip, tar or RAR" if head else "the archive is empty",
            "Download or copy it again, or repack it as a zip.",
            origin,
        )


def _head(stream: IO[bytes]) -> bytes:
    if isinstance(stream, io.BytesIO):
        return stream.getvalue()[:_HEAD]
    return stream.peek(_HEAD)[:_HEAD]  # type: ignore[attr-defined]


def _inside(name: str) -> str:
    steps = [step for step in name.replace("\\", "/").split("/") if step != "."]
    if ".." in steps or not steps or not steps[0] or re.fullmatch("[A-Za-z]:", steps[0]):
        raise LakeError(f"the member {name!r} lies outside the archive's folder", "Repack it with relative names.")
    return unicodedata.normalize("NFC", "/".join(steps))


def _unrar(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        from hasy_lake.formats.core import rar
    except ImportError:
        fix = "Run `pip install unrar2-cffi`, or unpack the archive and use the folder."
        raise LakeError("a RAR archive needs unrar2-cffi, which is not installed", fix) from None
    with on_disk(stream) as path:
        yield from rar.members(path, check_size)


def _unzip(stream: IO[bytes], share: tuple[int, int], spool: bool) -> Iterator[tuple[str, IO[bytes]]]:
    with ExitStack() as stack:
        if spool:  # A zip is read from its end, which a stream out of another archive cannot reach.
            stream = stack.enter_context(Path(stack.enter_context(on_disk(stream))).open("rb"))
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream, metadata_encoding="utf-8"))
            members = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
            index, count = share
            for info in members[len(members) * index // count : len(members) * (index + 1) // count]:
                check_size(info.file_size, info.filename)
                with archive.open(info) as inner:
                    yield info.filename, inner
        except UnicodeDecodeError:
            raise LakeError("its members' names are not UTF-8", "Unpack it, and use the folder.") from None
        except RuntimeError as error:  # Encrypted, or a compression method that Python lacks.
            raise LakeError(f"it cannot be read ({error})", "Unpack it, and use the folder.") from None
