"""Tables that list files with their labels: delimited text, workbooks, JSON Lines, or lines of a path and a label."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from pydantic import Field

from hasy_lake.archives.members import Member
from hasy_lake.errors import LakeError
from hasy_lake.labels import naming, text
from hasy_lake.labels.carried import CarriedColumns, delimited, left_out, pack_values
from hasy_lake.labels.naming import IMAGE_EXTENSIONS
from hasy_lake.labels.spelling import label_of
from hasy_lake.labels.workbooks import Sheet, is_workbook, sheets_of
from hasy_lake.params import Settings, Texts
from hasy_lake.records.record import Record, ignored

_FILE = rf'"?(?P<file>.*?\.(?:{IMAGE_EXTENSIONS}|inkml|xml|json|npy|mat|h5))"?'
_LABEL = r'(?P<label>[^\s,;|]+|"[^"]+"|\S)'
_GAP = r"(?: *[,;|\t] *| +)"
_BARE_LINES = [re.compile(f"{line}[\\s,;]*", re.IGNORECASE) for line in (_FILE + _GAP + _LABEL, _LABEL + _GAP + _FILE)]
"""The patterns of a line in a table without a header: a file and then its label, or the other way round."""


class _NoTable(LakeError):
    """The error for text that has neither the header of a label table, nor lines of a file and a label."""


class Line(NamedTuple):
    """What one line of a table says about an image file."""

    number: int
    file: str
    label: str | None
    split: str = ""
    writer: str = ""
    columns: str | None = None
    """The carried values, as `pack_values` writes them."""
    fault: str | None = None
    """The reason why the line gives no usable label."""
    sheet: str = ""
    """The name of the sheet that has the line, if the table is a workbook."""

    def origin_in(self, table: str) -> str:
        """Say where the line is, for messages. `table` is the table's own origin."""
        return f"{table}, sheet {self.sheet}, row {self.number}" if self.sheet else f"{table}, line {self.number}"


class LabelTable(Settings):
    """The settings that say which columns of a table hold the file, the label and the writer."""

    file_column: Texts = Field(
        # `id` is last: beside any of the others, it is a row number.
        ["file", "filename", "path", "filepath", "image", "imagepath", "imagename", "img", "imageid", "name", "id"]
    )
    label_column: Texts = Field(["label", "class", "digit", "category", "target", "labels", "text"])
    writer_column: Texts = Field(["writer", "writer_id"])
    one_hot: bool = False
    """Whether every column but those of the file, the split and the writer is a class, with 0 or 1 in each row."""
    sheet: Texts = Field(default_factory=list)
    """The sheets of a workbook to read. By default, they are all that have the table's columns and are not hidden."""

    def lines(self, member: Member, carrier: CarriedColumns) -> Iterator[Line | Record]:
        """Return the lines of the table `member`, and observations on the columns that are left out.

        `carrier` has the setting `columns`, which names the further columns whose values each line takes along.
        """
        if is_workbook(member.path):
            return self._from_workbook(member, carrier)
        if self.sheet:
            raise LakeError("it is no workbook, and has no sheets", "Remove `labels.sheet`.")
        numbered = text.lines(member.stream)
        if member.path.lower().endswith((".jsonl", ".ndjson", ".json")):
            return self._from_json(numbered, carrier)
        return self._from_text(numbered, carrier)

    def _from_workbook(self, member: Member, carrier: CarriedColumns) -> Iterator[Line | Record]:
        """Yield the lines of each sheet that is such a table, and a record for each other sheet."""
        sheets = sheets_of(member)
        names = ", ".join(f"`{sheet.name}`" for sheet in sheets) or "none"
        chosen = {text.key_among((sheet.name for sheet in sheets), [name]) for name in self.sheet}
        if None in chosen:
            raise LakeError(f"`labels.sheet` is not among its sheets with values: {names}", "Correct `labels.sheet`.")
        first_error = None
        is_any_read = False
        for sheet in sheets:
            origin = f"{member.origin}, sheet {sheet.name}"
            if sheet.name not in chosen and (chosen or sheet.is_hidden):
                yield ignored(origin, "`labels.sheet` leaves it out" if chosen else "a hidden sheet")
                continue
            try:
                lines = self._from_text(iter(sheet.lines), carrier, sheet)
            except _NoTable as error:
                error.file = origin
                if chosen:
                    raise
                first_error = first_error or error
                yield ignored(origin, "the sheet has no columns of files and labels")
                continue
            is_any_read = True
            split = naming.split_of_folder(sheet.name) or ""
            for line in lines:
                yield line if isinstance(line, Record) else line._replace(sheet=sheet.name, split=line.split or split)
        if not is_any_read:
            raise first_error or LakeError("it has no visible sheet with values", "Name one with `labels.sheet`.")

    def _from_text(
        self, numbered: text.Lines, carrier: CarriedColumns, sheet: Sheet | None = None
    ) -> Iterator[Line | Record]:
        """Return the lines of a delimited table, which may be made from a `sheet`. Its header is found at once."""
        top = list(islice(numbered, text.TITLE_LINES))
        try:
            table = text.Table(chain(top, numbered), {"file": self.file_column} | self._label_role)
        except LakeError as error:
            first_line = top[0][1].strip() if top else ""
            for pattern in _BARE_LINES:
                if pattern.fullmatch(first_line):
                    if sheet:
                        sheet.refuse_dates(sheet.last_dates)
                    return _from_bare_lines(chain(top, numbered), pattern)
            fix = (
                "Add a header, or name your columns with `labels.file_column` and `labels.label_column`. "
                "For a column of 0 and 1 for each class, set `one_hot: true` under `labels`."
            )
            raise _NoTable(error.cause, fix) from None
        if sheet:
            roles = {"file": self.file_column} | self._label_role
            sheet.refuse_dates((table.position(role, names) for role, names in roles.items()), table.header_line)
        return self._from_table(table, carrier)

    @property
    def _label_role(self) -> dict[str, list[str]]:
        """The headings that the label's column may have. A one-hot table has no such column."""
        return {} if self.one_hot else {"label": self.label_column}

    def _from_table(self, table: text.Table, carrier: CarriedColumns) -> Iterator[Line | Record]:
        roles = {"file": self.file_column, "split": ["split"], "writer": self.writer_column} | self._label_role
        positions = {role: table.position(role, names) for role, names in roles.items()}
        if positions["writer"] < 0 and "writer_column" in self.model_fields_set:
            raise LakeError(f"it has no column `{self.writer_column[0]}`", "Correct `labels.writer_column`.")
        used = [table.header[position] for position in positions.values() if position >= 0]
        carried = carrier.find(table.header, used)
        # Each row is read as the carried cells, the file, the split, the writer, and then the label or the classes.
        picked = [*map(table.header.index, carried.values()), *positions.values()]
        yield delimited()
        if self.one_hot:
            classes = {index: heading for index, heading in enumerate(table.header) if heading and index not in picked}
        else:
            classes = {}
            yield from left_out(table.header, used, carried.values())
        for number, row in table.pick([*picked, *classes]):
            columns = pack_values(dict(zip(carried, row, strict=False)))
            file, split, writer, *cells = row[len(carried) :]
            if not self.one_hot:
                yield Line(number, file, label_of(cells[0]), split, writer, columns)
                continue
            marks = [(name, cell) for name, cell in zip(classes.values(), cells, strict=True) if not _is_zero(cell)]
            if not marks:
                yield Line(number, file, None, split, writer, columns)
            elif len(marks) == 1 and _is_one(marks[0][1]):
                yield Line(number, file, label_of(marks[0][0]), split, writer, columns)
            else:
                fault = f"line {number} of its table is not a one-hot row"
                yield Line(number, file, None, split, writer, columns, fault)

    def _from_json(self, numbered: text.Lines, carrier: CarriedColumns) -> Iterator[Line | Record]:
        for index, (number, fields) in enumerate(text.objects(numbered)):
            if fields is None:
                raise LakeError(f"line {number} is not a JSON object", "Correct or remove the line.")
            roles = (self.file_column, self.label_column, ["split"], self.writer_column)
            used = [text.key_among(fields, names) for names in roles]
            file, label, split, writer = (fields.get(key or "", "") for key in used)
            carried = carrier.find(fields, used, required=False)
            if index == 0:
                yield from left_out(fields, used, carried.values())
            columns = pack_values({name: fields[key] for name, key in carried.items()})
            if not file:
                raise LakeError(f"line {number} names no file", "Name its key with `labels.file_column`.")
            fault = "its label is neither text nor a number" if isinstance(label, list | dict) else None
            yield Line(number, str(file), None if fault else label_of(label), str(split), str(writer), columns, fault)


def _is_zero(cell: str) -> bool:
    """Return whether a cell of a one-hot row is unmarked: 0, `false` or empty."""
    return re.fullmatch(r"0?(\.0*)?|false", cell, re.IGNORECASE) is not None


def _is_one(cell: str) -> bool:
    return re.fullmatch(r"1(\.0*)?|true", cell, re.IGNORECASE) is not None


def _from_bare_lines(numbered: text.Lines, pattern: re.Pattern[str]) -> Iterator[Line]:
    for number, line in numbered:
        match = pattern.fullmatch(line.strip())
        if not match:
            raise LakeError(f"line {number} is not a file and one label", "Correct it, or give the table a header.")
        # Reading the label as a row of one cell takes off its quotes.
        unquoted = text.cells(match["label"], "\0")[0]
        yield Line(number, match["file"], label_of(unquoted))
