"""Which files are skipped whatever the format: system litter, hidden files, and names that are not text."""

from hasy_lake.archives.members import Member, head_of, is_hidden, is_litter
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.reader import NOT_WANTED, Reader
from hasy_lake.labels.spelling import is_text

LITTER = "system litter"
HIDDEN = "its name starts with a dot"
_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8", b"BM", b"II*", b"MM\0*", b"GIF8", b"RIFF")


def reason_to_skip(member: Member, reader: Reader) -> str | None:
    """Return why a file is not offered to the reader, or None if it is offered."""
    path = member.path
    if is_litter(path):
        return LITTER
    if is_hidden(path):
        # macOS keeps a file's attributes in `._NAME`, but `._0.png` may be the first image of a full stop.
        if "/._" in f"/{path}" and not head_of(member.stream).startswith(_IMAGE_STARTS):
            return LITTER
        if not reader.read_hidden:
            return HIDDEN if reader.wants(path) else LITTER
    if not is_text(member.origin):
        if not reader.wants(path):
            return NOT_WANTED
        fix = "Set `name_encoding` to the code page of the system that packed it: gbk, cp932, cp949, cp866, cp850..."
        raise LakeError(f"its name is not {reader.name_encoding}", fix, printable(member.origin))
    return None


def printable(name: str) -> str:
    """Return a file's name with a backslash escape for each byte that is not text."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
