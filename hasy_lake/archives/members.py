"""Folders and archives as one stream of members. Containers are recognised by content and never unpacked."""

import io
import lzma
import re
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, NamedTuple

from hasy_lake.archives import tar, unpack
from hasy_lake.archives.streams import COMPRESSED, Decompressed, is_tar
from hasy_lake.errors import LakeError, is_out_of_space
from hasy_lake.storage import Location

MAX_NESTING = 4
"""How many containers, which are archives and compressed files, may lie one within another."""
_HEAD_BYTES = 512

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_RAR = b"Rar!\x1a\x07"
_SEVEN_ZIP = b"7z\xbc\xaf"
_CONTAINERS = (*COMPRESSED, *_ZIP, _RAR)
COMPRESSION_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)
_ARCHIVE_SUFFIX = re.compile(r"\.(zip|rar|tar|tgz|tbz2?|txz)$", re.IGNORECASE)
_ARCHIVE_NAMES = (".zip", ".rar", ".tar", ".tgz", ".tbz", ".tbz2", ".txz", ".npz", ".7z")
"""The endings that promise an archive. Such a file is refused if its content is not one that can be read."""
_DOCUMENT = re.compile(r"\.(xls[xm]|docx|pptx|od[tsp])$", re.IGNORECASE)
_LITTER = re.compile(
    r"/(\.(git|hg|svn|dvc|cache|venv|ds_store|ipynb_checkpoints|thumbnails|appledouble|trash[^/]*|~lock[^/]*)"
    r"|__macosx|__pycache__|@eadir|\$recycle\.bin|system volume information"
    r"|(eh)?thumbs\.db|desktop\.ini|icon\r|~\$[^/]*|[^/]*:zone\.identifier)/"
)
_PLAIN_NAME = re.compile(r"(\w[\w .-]*/)*\w[\w .-]*", re.ASCII)
"""A member's name that is plainly relative and ASCII, and so needs none of the work of `_relative_name`."""
READ_ERRORS = (LakeError, EOFError, OSError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
"""The errors that reading a cut, corrupt or unreachable file can raise."""


class Member(NamedTuple):
    """One file of a source, which may lie in a folder or in an archive."""

    origin: str
    """The path through every container, such as `data.zip/train/3/a.png`."""
    path: str
    """The path that the file would have once the archives were unpacked, such as `train/3/a.png`."""
    stream: IO[bytes]


@dataclass(frozen=True)
class Part:
    """One task's share of a source: some of its files, or one of several slices of a zip."""

    files: tuple[tuple[str, Location], ...]
    """Each file's name within the source, and its location."""
    alone: bool
    """Whether the source is this one file, whose name is then no part of its members' paths."""
    slice: tuple[int, int] = (0, 1)
    """The share of a zip's members to read. `(2, 5)` is the third of five slices."""
    task: tuple[int, int] = (0, 1)
    """This task's index and the number of tasks, where several read the same files and take turns at the work."""
    skipped: tuple[tuple[str, str], ...] = ()
    """The names of files that are not opened, each with the reason."""


def is_litter(path: str) -> bool:
    """Return whether a path is something that an operating system or a tool leaves behind, such as `.DS_Store`."""
    return _LITTER.search(f"/{path.lower()}/") is not None


def is_hidden(path: str) -> bool:
    return path.startswith(".") or "/." in path


def is_zip(file: Location) -> bool:
    """Return whether a file is a zip archive. An office document, which is a zip inside, does not count."""
    with file.open() as stream:
        return stream.read(4) in _ZIP and not _DOCUMENT.search(file.name)


def walk(part: Part, encoding: str = "utf-8") -> Iterator[Member]:
    """Yield each member of a part. A member's stream can be read until the next member is asked for.

    `encoding` is the encoding of the names within archives.
    """
    for name, file in part.files:
        name = unicodedata.normalize("NFC", name)
        with reading(name), file.open() as stream:
            yield from _members_in(Member(name, name, stream), encoding, 0, part.alone, part.slice)


@contextmanager
def reading(origin: str) -> Iterator[None]:
    """Turn the faults of reading the file `origin` into a `LakeError` that names it."""
    try:
        yield
    except READ_ERRORS as error:
        raise fault_of(error, origin) from None


def fault_of(error: Exception, origin: str) -> LakeError:
    """Return a `LakeError` that names the file, for whatever error a library raised while reading it."""
    if isinstance(error, LakeError):
        error.file = error.file or origin
        return error
    if is_out_of_space(error):  # Reading writes nothing but scratch copies.
        return LakeError.full_temporary_folder()
    if isinstance(error, PermissionError | FileNotFoundError):
        return LakeError(f"it cannot be opened ({error})", "Make it readable where the tasks run.", origin)
    if "AWS Error" in str(error):  # pyarrow has no exception type for the errors of S3.
        return LakeError(f"S3 failed ({error})", "Check your access, and run the command again.", origin)
    return LakeError(f"it is truncated or damaged ({error})", "Download or copy it again.", origin)


def _members_in(
    member: Member, encoding: str, depth: int, alone: bool, share: tuple[int, int] = (0, 1)
) -> Iterator[Member]:
    """Yield a plain file itself, or the members of a container and of the containers within it.

    `depth` counts the containers around `member`. `alone` and `share` are the `alone` and `slice` of its `Part`.
    """
    origin, path, stream = member
    if depth > MAX_NESTING:
        raise LakeError(f"containers are nested more than {MAX_NESTING} deep", "Unpack the outer ones.", origin)
    head = head_of(stream)
    seems_container = is_tar(head) or head.startswith(_CONTAINERS) or path.lower().endswith(_ARCHIVE_NAMES)
    if not seems_container or is_litter(path) or is_hidden(path) or _DOCUMENT.search(path):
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
                name = name if _PLAIN_NAME.fullmatch(name) else _relative_name(name)
                yield from _members_in(
                    Member(f"{origin}/{name}", folder + name, inner), encoding, depth + 1, alone=False
                )
    elif head.startswith(COMPRESSED):
        # A tar's limit is on each of its members, so the stream as a whole is limited only if it is not a tar.
        with reading(origin), Decompressed(stream, head) as plain:
            buffered = io.BufferedReader(plain, 1 << 20)
            plain.limited = not is_tar(head_of(buffered))
            yield from _members_in(
                Member(origin, COMPRESSION_SUFFIX.sub("", path), buffered), encoding, depth + 1, alone
            )
    elif head.startswith(_SEVEN_ZIP):
        raise LakeError("it is a 7z archive, which no format reads", "Unpack it, and use the folder.", origin)
    else:
        raise LakeError(
            "it is named as an archive, but is not a zip, tar or RAR" if head else "the archive is empty",
            "Download or copy it again, or repack it as a zip.",
            origin,
        )


def head_of(stream: IO[bytes]) -> bytes:
    """Return the first bytes of a stream, without consuming them."""
    if isinstance(stream, io.BytesIO):
        return stream.getvalue()[:_HEAD_BYTES]
    return stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]  # type: ignore[attr-defined]


def _relative_name(name: str) -> str:
    """Return a member's name with forward slashes and in composed Unicode. Refuse one that leaves the archive."""
    segments = [segment for segment in name.replace("\\", "/").split("/") if segment != "."]
    if ".." in segments or not segments or not segments[0] or re.fullmatch("[A-Za-z]:", segments[0]):
        raise LakeError(f"the member {name!r} lies outside the archive's folder", "Repack it with relative names.")
    return unicodedata.normalize("NFC", "/".join(segments))
