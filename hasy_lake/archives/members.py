"""Folders and archives as one stream of members. Containers are recognised by content and never unpacked."""

import hashlib
import io
import lzma
import math
import re
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, NamedTuple

from hasy_lake.archives import tar, unpack
from hasy_lake.archives.streams import COMPRESSED, Decompressed, is_tar
from hasy_lake.errors import LakeError, is_out_of_space
from hasy_lake.storage import Listing, Location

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
    r"/(\.(git|hg|svn|dvc|cache|venv|ds_store|ipynb_checkpoints|thumbnails|appledouble|trash[^/]*|~lock[^/]*)"
    r"|__macosx|__pycache__|@eadir|\$recycle\.bin|system volume information"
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
    skipped: tuple[tuple[str, str], ...] = ()
    """What is there and is not opened, each with the reason."""


def parts_of(folder: Location, listing: Listing, alone: bool) -> list[Part]:
    """Small files go together, a large zip is sliced, and any other large file is one task's to stream."""
    skipped = listing.skipped | dict(_packed_copies(folder, listing.sizes))
    sizes = {name: size for name, size in listing.sizes.items() if name not in skipped}
    parts = [Part((), alone, skipped=tuple(skipped.items()))] if skipped else []
    batch: list[tuple[str, Location]] = []
    held = 0
    for name, size in sizes.items():
        file = (name, folder / name)
        if size >= PART_BYTES:
            slices = math.ceil(size / PART_BYTES) if is_zip(file[1]) and not (is_litter(name) or is_hidden(name)) else 1
            parts += [Part((file,), alone, (index, slices)) for index in range(slices)]
            continue
        batch.append(file)
        held += size
        if held >= PART_BYTES or len(batch) >= PART_FILES:
            parts.append(Part(tuple(batch), alone))
            batch, held = [], 0
    return [*parts, Part(tuple(batch), alone)] if batch else parts


def _packed_copies(folder: Location, sizes: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """`gunzip --keep` and torchvision leave each file beside what was unpacked from it."""
    for name in sizes:
        if (plain := _COMPRESSION_SUFFIX.sub("", name)) != name and plain in sizes:
            with reading(name), (folder / name).open() as stream:
                if (head := head_of(stream)).startswith(COMPRESSED):
                    with Decompressed(stream, head) as content:
                        content.limited = not plain.lower().endswith(".tar")
                        if hashlib.file_digest(content, "sha256").hexdigest() == (folder / plain).sha256():
                            yield name, "a packed copy of the file beside it"


def is_litter(path: str) -> bool:
    """What an operating system or a tool leaves behind."""
    return _LITTER.search(f"/{path.lower()}/") is not None


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def is_zip(file: Location) -> bool:
    with file.open() as stream:
        return stream.read(4) in _ZIP and not _DOCUMENT.search(file.name)


def walk(part: Part, encoding: str = "utf-8") -> Iterator[Member]:
    """Yield each member in turn. Its stream is good until the next is asked for. `encoding` is of archives' names."""
    for name, file in part.files:
        name = unicodedata.normalize("NFC", name)
        with reading(name), file.open() as stream:
            yield from _open(Member(name, name, stream), encoding, 0, part.alone, part.slice)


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
    if is_out_of_space(error):  # Reading writes nothing but scratch copies.
        return LakeError.full_temporary_folder()
    if isinstance(error, PermissionError | FileNotFoundError):
        return LakeError(f"it cannot be opened ({error})", "Make it readable where the tasks run.", origin)
    if "AWS Error" in str(error):  # pyarrow has no type of its own for these.
        return LakeError(f"S3 failed ({error})", "Check your access, and run the command again.", origin)
    return LakeError(f"it is truncated or damaged ({error})", "Download or copy it again.", origin)


def _open(member: Member, encoding: str, depth: int, alone: bool, share: tuple[int, int] = (0, 1)) -> Iterator[Member]:
    origin, path, stream = member
    if depth > MAX_NESTING:
        raise LakeError(f"containers are nested more than {MAX_NESTING} deep", "Unpack the outer ones.", origin)
    head = head_of(stream)
    if not (is_tar(head) or head.startswith(_CONTAINERS) or path.lower().endswith(_ARCHIVE_NAMES)) or (
        is_litter(path) or is_hidden(path) or _DOCUMENT.search(path)
    ):
        yield member
    elif is_tar(head) or head.startswith((*_ZIP, _RAR)):
        # An npz is a file of named arrays, not packaging, so its own name stays in their paths.
        folder = "" if alone and not path.lower().endswith(".npz") else _ARCHIVE_SUFFIX.sub("", path) + "/"
        if is_tar(head):
            members = tar.members(stream, encoding)
        elif head.startswith(_RAR):
            members = unpack.unrar(stream)
        else:
            members = unpack.unzip(stream, share, depth > 0, encoding)
        with reading(origin):
            for name, inner in members:
                name = name if _PLAIN_NAME.fullmatch(name) else _inside(name)
                yield from _open(Member(f"{origin}/{name}", folder + name, inner), encoding, depth + 1, alone=False)
    elif head.startswith(COMPRESSED):
        # A tar's limit is on each of its members, so the limit here is lifted once that is known.
        with reading(origin), Decompressed(stream, head) as plain:
            buffered = io.BufferedReader(plain, 1 << 20)
            plain.limited = not is_tar(head_of(buffered))
            yield from _open(Member(origin, _COMPRESSION_SUFFIX.sub("", path), buffered), encoding, depth + 1, alone)
    else:
        raise LakeError(
            "it is named as an archive, but is not a zip, tar or RAR" if head else "the archive is empty",
            "Download or copy it again, or repack it as a zip.",
            origin,
        )


def head_of(stream: IO[bytes]) -> bytes:
    if isinstance(stream, io.BytesIO):
        return stream.getvalue()[:_HEAD]
    return stream.peek(_HEAD)[:_HEAD]  # type: ignore[attr-defined]


def _inside(name: str) -> str:
    steps = [step for step in name.replace("\\", "/").split("/") if step != "."]
    if ".." in steps or not steps or not steps[0] or re.fullmatch("[A-Za-z]:", steps[0]):
        raise LakeError(f"the member {name!r} lies outside the archive's folder", "Repack it with relative names.")
    return unicodedata.normalize("NFC", "/".join(steps))
