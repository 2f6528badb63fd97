"""The members of a zip or a RAR."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from hasy_lake.archives.streams import check_size, on_disk
from hasy_lake.errors import LakeError

_UTF8_FLAG = 1 << 11


def unrar(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the name and content of each file in a RAR archive."""
    try:
        from hasy_lake.archives import rar
    except ImportError:
        fix = "Run `pip install unrar2-cffi`, or unpack the archive and use the folder."
        raise LakeError("a RAR archive needs unrar2-cffi, which is not installed", fix) from None
    with on_disk(stream) as path:
        yield from rar.members(path, check_size)


def unzip(stream: IO[bytes], share: tuple[int, int], spool: bool, encoding: str) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the name and content of each file in one slice of a zip.

    `share` is the slice's index and the number of slices. `spool` copies the stream to disk first. Bytes of a name that
    are not in `encoding` become lone surrogates, since only a wanted member's name matters.
    """
    with ExitStack() as stack:
        if spool:  # A zip is read from its end, which a stream out of another archive cannot reach.
            stream = stack.enter_context(Path(stack.enter_context(on_disk(stream))).open("rb"))
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream, metadata_encoding="latin-1"))
            members = archive.infolist()
            index, count = share
            for info in members[len(members) * index // count : len(members) * (index + 1) // count]:
                name = info.filename
                if not info.flag_bits & _UTF8_FLAG:
                    name = name.encode("latin-1").decode(encoding, "surrogateescape")
                if not name.endswith(("/", "\\")):
                    check_size(info.file_size, info.filename)
                    with archive.open(info) as inner:
                        yield name, inner
        except (RuntimeError, UnicodeDecodeError) as error:
            # The zip is encrypted, uses a compression method that Python lacks, or has a damaged name.
            raise LakeError(f"it cannot be read ({error})", "Unpack it, and use the folder.") from None
