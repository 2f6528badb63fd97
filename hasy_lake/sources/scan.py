"""The loop that walks a source's files and hands each one to the format's reader."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from hasy_lake.archives.members import READ_ERRORS, Member, Part, fault_of, reading, walk
from hasy_lake.formats.base.reader import NOT_WANTED, Reader
from hasy_lake.records.record import Record, ignored
from hasy_lake.sources.mistaken import read_with_care
from hasy_lake.sources.skipping import printable, reason_to_skip
from hasy_lake.sources.unread import note_unopened


def share_out(parts: Iterable[Part], reader: Reader) -> list[Part]:
    """Return one part for each task. A part is repeated if the format has several tasks share its pieces."""
    task_count = reader.tasks_per_part
    return [replace(part, task=(task, task_count)) for part in parts for task in range(task_count)]


def scan(part: Part, reader: Reader) -> Iterator[Record]:
    """Yield the records of a part's files, and a record with the reason for each file that is not read.

    Where tasks share a part, each reads every nth piece, and the first task alone accounts for the unread files.
    """
    task, task_count = part.task
    piece_numbers = count()
    if task == 0:
        yield from (ignored(name, reason) for name, reason in part.skipped)
    for member in walk(part, reader.name_encoding):
        reason = reason_to_skip(member, reader)
        if reason or not reader.wants(member.path):
            if task == 0:
                yield from _unread(member, reason, reader)
            continue
        try:
            if task_count == 1:
                yield from read_with_care(member, reader)
            else:
                for read_piece in reader.pieces(member):
                    if next(piece_numbers) % task_count == task:
                        yield from read_piece()
        except READ_ERRORS as error:
            raise fault_of(error, member.origin) from None


def _unread(member: Member, skipped_for: str | None, reader: Reader) -> Iterator[Record]:
    """Account for a file that is not read. If it is foreign to the format, also say what kind of file it is."""
    reason = skipped_for or reader.why_not(member.path)
    yield ignored(printable(member.origin), reason)
    if reason == NOT_WANTED:
        with reading(member.origin):
            yield note_unopened(member)
