"""The loop that walks a source's files and hands each one to the format's reader."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count

from hasy_lake.archives.members import READ_ERRORS, Part, fault_of, walk
from hasy_lake.formats.base.reader import Reader
from hasy_lake.records.record import Record, ignored
from hasy_lake.sources.skipping import printable, reason_to_skip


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
                yield ignored(printable(member.origin), reason or reader.why_not(member.path))
            continue
        try:
            if task_count == 1:
                yield from reader.read(member)
            else:
                for read_piece in reader.pieces(member):
                    if next(piece_numbers) % task_count == task:
                        yield from read_piece()
        except READ_ERRORS as error:
            raise fault_of(error, member.origin) from None
