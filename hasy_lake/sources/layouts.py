"""Choosing among the layouts in which a source may come, and making that layout's reader ready to read."""

from collections.abc import Iterator, Sequence

from hasy_lake.archives.members import Member, Part, reading, walk
from hasy_lake.errors import LakeError
from hasy_lake.formats.base.globs import matches
from hasy_lake.formats.base.reader import Reader, nothing_found
from hasy_lake.sources import unread
from hasy_lake.sources.skipping import reason_to_skip


def choose_reader(layouts: Sequence[Reader], parts: Sequence[Part]) -> Reader:
    """Return the reader of the first layout whose files are present, ready to read any of the parts."""
    try:
        reader = layouts[0] if len(layouts) == 1 else _first_present(layouts, parts)
        reader = reader.survey_files(lambda: _members(parts, layouts[0]))
    except LakeError as error:
        raise _with_other_files(error, layouts, parts) from None
    return _read_ahead(reader, parts)


def paths_in(parts: Sequence[Part], reader: Reader) -> Iterator[str]:
    """Yield the path of each file that is not skipped. No file is opened before its path is asked for."""
    return (member.path for member in _members(parts, reader))


def _first_present(layouts: Sequence[Reader], parts: Sequence[Part]) -> Reader:
    best = len(layouts)
    for path in paths_in(parts, layouts[0]):
        best = next((index for index in range(best) if layouts[index].wants(path)), best)
        if best == 0:
            break
    if best == len(layouts):
        raise nothing_found(layouts)
    return layouts[best]


def _with_other_files(error: LakeError, layouts: Sequence[Reader], parts: Sequence[Part]) -> LakeError:
    """If no layout wants any of the files, add to the error what kinds of file they are."""
    notes = []
    for member in _members(parts, layouts[0]):
        if any(layout.wants(member.path) for layout in layouts):
            return error
        with reading(member.origin):
            notes.append(unread.note_unopened(member))
    return unread.with_found(error, layouts[0].format, unread.noted(notes))


def _read_ahead(reader: Reader, parts: Sequence[Part]) -> Reader:
    """Give the reader the files that lie in one part but that the task of every part needs."""
    if glob := reader.read_ahead:
        for member in _members(parts, reader):
            if matches(glob, member.path):
                reader = reader.having_read(member)
    return reader


def _members(parts: Sequence[Part], reader: Reader) -> Iterator[Member]:
    for part in parts:
        for member in walk(part, reader.name_encoding):
            if not reason_to_skip(member, reader):
                yield member
