"""RAR archives, through RARLAB's own library. It comes in a wheel, so there is no program to install."""

import io
import tempfile
from collections.abc import Callable, Iterator
from typing import IO

from unrar.cffi import unrarlib

from hasy_lake.errors import LakeError

_END_OF_ARCHIVE = 10
_MAX_BYTES_IN_MEMORY = 1 << 20


def _unpack(header: unrarlib.RarHeader, content: IO[bytes]) -> None:
    """Write one member's bytes to `content`, and raise any error of the writing.

    The library only prints an error of its callback, so that a full disk would pass for a damaged archive.
    """
    failures: list[OSError] = []

    def write(piece: bytes) -> None:
        try:
            content.write(piece)
        except OSError as error:
            failures.append(error)

    header.test(write)  # The library's "test" unpacks a member to the callback, and writes no file.
    if failures:
        raise failures[0]


def members(path: str, check_size: Callable[[int, str], None]) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the name and content of each file in a RAR archive. `check_size` may refuse one before it is unpacked."""
    try:
        with unrarlib.RarArchive.open_for_processing(path) as archive:
            # The library's own iterator takes a damaged header for the end of the archive.
            while True:
                header_data = unrarlib.RARHeaderDataEx()
                code = unrarlib.RARReadHeaderEx(archive.handle, header_data)
                if code != 0:
                    break
                header = unrarlib.RarHeader(archive, header_data)
                if header.Flags & unrarlib.FLAGS_RHDF_DIRECTORY:
                    header.skip()
                    continue
                size = header.UnpSize + (header.UnpSizeHigh << 32)
                check_size(size, header.FileNameW)
                with io.BytesIO() if size <= _MAX_BYTES_IN_MEMORY else tempfile.TemporaryFile() as content:
                    _unpack(header, content)
                    if content.tell() != size:
                        raise EOFError(f"{header.FileNameW} is not whole")
                    content.seek(0)
                    yield header.FileNameW, content
            if code != _END_OF_ARCHIVE:
                raise EOFError(f"RAR error {code}")
    except unrarlib.BadRarPassword:
        raise LakeError("it is encrypted", "Unpack it, and use the folder.") from None
    except unrarlib.BadRarFile as error:
        raise EOFError(f"RAR error {error.code}") from None
